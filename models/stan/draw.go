package stan

import (
	"math"
	"math/bits"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
)

// sampler draws from one family, for arguments of some sizes.
type sampler struct {
	*dist.Sampler
	shape []int
	op    *trace.Op // takes a seed, a serial number and the arguments; nil until a draw is recorded
}

type samplerKey struct {
	family *dist.Family
	sizes  [8]int32 // those of the outcome if they are given, and then of the arguments
}

// draw gives an outcome of a family whose arguments, end to end in x, have these sizes; or with no sizes are scalars.
// The shape is given if the arguments do not say it.
func (m *machine) draw(family *dist.Family, dims [][]int, x []float64, shape ...int) value {
	s := m.sampler(family, dims, shape)
	v := m.zeros(s.shape...)
	switch {
	case m.records():
		m.recordDraw(s, family, dims, x, v.Data)
	case len(m.drawn) >= len(v.Data):
		m.drawn = m.drawn[copy(v.Data, m.drawn):]
	default:
		s.Draw(m.rng, x, v.Data)
	}
	for _, y := range v.Data {
		if math.IsNaN(y) && !m.holds(m.Apply(opCheckAtMost, y, y)) {
			m.rejectf("%s cannot be drawn from with these arguments: %s", family.Name, family.Requirements())
		}
	}
	return v
}

func (m *machine) sampler(family *dist.Family, dims [][]int, shape []int) *sampler {
	key := samplerKey{family: family}
	sizes := key.sizes[:0]
	for _, n := range shape {
		sizes = append(sizes, int32(n))
	}
	for _, own := range dims {
		for _, n := range own {
			sizes = append(sizes, int32(n))
		}
	}
	s := m.samplers[key]
	if s == nil {
		source, inputs, err := compileDraws(family, dims)
		if err != nil {
			m.failf("%v", err)
		}
		s = &sampler{Sampler: source.NewSampler(), shape: slices.Clone(shape)}
		if shape == nil {
			s.shape = family.Shape(inputs...)
		}
		m.samplers[key] = s
	}
	return s
}

func compileDraws(family *dist.Family, dims [][]int) (*dist.Source, []ad.Value, error) {
	g, inputs := ad.NewGraph(), make([]ad.Value, len(family.Args))
	if dims == nil {
		dims = make([][]int, len(inputs))
	}
	for i := range inputs {
		inputs[i] = g.Input(dims[i]...)
	}
	source, err := dist.Law{Family: family, Values: inputs}.Compile(g, inputs)
	return source, inputs, err
}

// recordDraw records an outcome as a function of the seed, its own serial number, and the arguments.
// Outcomes of one number that do not wait for each other are then drawn together.
func (m *machine) recordDraw(s *sampler, family *dist.Family, dims [][]int, x, out []float64) {
	m.draws++
	args := []trace.Array{m.scalar(m.seed).Array, m.scalar(m.draws).Array}
	if dims == nil {
		dims = make([][]int, len(x))
	}
	for _, own := range dims {
		n := m.count(own...)
		args, x = append(args, trace.Array{Dims: own, Data: x[:n]}), x[n:]
	}
	if s.op == nil {
		s.op = trace.Block(len(args), func(a []ad.Value) ad.Value { return drawn(family, a, s.shape) })
		for i := 0; len(s.shape) == 0 && i < len(args); i++ {
			s.op.Roles[i] = []trace.Role{trace.Entry, trace.Row}[len(args[i].Dims)]
		}
	}
	m.CallInto(out, s.op, args...)
	for _, y := range out {
		m.drawn = append(m.drawn, m.live, y)
	}
}

// drawn builds an outcome of a shape for each serial number. It is NaN where the arguments are not valid.
func drawn(family *dist.Family, a []ad.Value, shape []int) ad.Value {
	seed, serials, args := a[0], a[1], a[2:]
	dims, size := make([][]int, len(args)), serials.Size()
	for i, arg := range args {
		dims[i] = arg.Shape()
	}
	for _, n := range shape {
		size *= n
	}
	source, _, err := compileDraws(family, dims)
	if err != nil {
		return seed.Graph().Fail("%v", err)
	}
	routine := &ad.Routine{Size: size, Forward: func() func(in, out, _ []float64) {
		s, rng := source.NewSampler(), framework.NewStream(0)
		return func(in, out, _ []float64) {
			rng.SetWords(streamWords(0, in[:2]))
			s.Draw(rng, in[2:], out)
		}
	}}
	all := routine.Of(append([]ad.Value{ad.Concat(seed).At(0), ad.Concat(serials).At(0)}, args...)...)
	if len(shape) == 0 && serials.Shape() == nil {
		return all.At(0)
	}
	return all
}

// streamWords seeds a stream from a seed and the bits of some numbers. Generated quantities draw from that of their
// draw and point, so they are the same after a resume, in a shard, or behind a plugin, with no state to save.
func streamWords(seed uint64, x []float64) (high, low uint64) {
	mix := func(h uint64) uint64 { // the finaliser of SplitMix64 (Steele, Lea and Flood 2014)
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		return h ^ h>>31
	}
	seed = mix(seed + 0x9e3779b97f4a7c15)
	for _, entry := range x {
		seed = bits.RotateLeft64(seed, 27)*5 + mix(math.Float64bits(entry))
	}
	return mix(seed), mix(^seed)
}
