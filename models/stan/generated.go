package stan

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// recordGenerated compiles the generated quantities to a graph, if their path allows. The program takes a
// seed, the point and the transformed parameters. It gives a number that is NaN after a rejection, and the quantities.
func (p *posterior) recordGenerated() *ad.Program {
	g := ad.NewGraph()
	m := p.newRecorder(g)
	transformed := sizeOf(p.stored[:p.transformed])
	input := g.Input(1 + p.spec.Params.Size() + transformed)
	x := m.Input(input)
	m.seed = x[0]
	var numbers []float64
	failure := m.try(func() {
		p.bind(m, x[1:])
		p.restore(m, x[len(x)-transformed:])
		p.blocks[stanlang.GeneratedQuantities](m)
		numbers = m.collect([]float64{m.Current(&m.target)}, p.stored[p.transformed:])
	})
	if failure != nil {
		return nil
	}
	program, _ := g.Compile([]ad.Value{input}, m.Values(numbers)) // if it is too large, the machine can still run it
	return program
}

func sizeOf(variables []stored) (size int) {
	for _, v := range variables {
		size += v.size
	}
	return size
}

// restore binds the transformed parameters to their numbers.
func (p *posterior) restore(m *machine, numbers []float64) {
	for _, v := range p.stored[:p.transformed] {
		v.set(m, m.shaped(numbers[:v.size], v.dims...))
		numbers = numbers[v.size:]
	}
}

// recordDraw records a random number as a function of the seed, its own serial number, and the arguments.
func (m *machine) recordDraw(args []value, draw func(m *machine, a []value) float64) float64 {
	m.draws++
	operands, shapes := flattened([]float64{m.seed, m.draws}, args)
	key, site := fmt.Sprint(m.Site), m.Site
	if len(operands) != 2+len(args) || slices.ContainsFunc(args, func(a value) bool { return len(a.Dims) > 0 }) {
		key = fmt.Sprint(site, shapes)
	}
	if m.routines[key] == nil {
		m.routines[key] = m.program.drawing(len(operands), func(m *machine, x []float64) float64 {
			list := m.unflattened(x, shapes)
			defer m.pop(list)
			m.Site = site
			return draw(m, list)
		})
	}
	y := m.Call(m.routines[key], trace.Vector(operands))
	m.holds(m.Apply(opCheckAtMost, y, y))
	return y
}

// drawing makes the operation of [machine.recordDraw]. Its result is NaN where the arguments are not valid.
func (p *program) drawing(width int, draw func(m *machine, x []float64) float64) *trace.Op {
	forward := func() func(in, out, _ []float64) {
		m := p.newMachine(trace.New(nil))
		m.rng = framework.NewStream(0)
		return func(in, out, _ []float64) {
			m.rng.SetWords(streamWords(0, in[:2]))
			for lane := 0; lane < len(out); lane++ {
				failure := m.try(func() {
					for ; lane < len(out); lane++ {
						out[lane] = draw(m, in[lane*width+2:][:width-2])
					}
				})
				if failure != nil {
					out[lane] = math.NaN()
				}
			}
		}
	}
	return byRows(width, 0, forward, func(_, _, _, _, gradient []float64) { clear(gradient) })
}

// streamWords seeds a stream from a seed and the bits of some numbers. Generated quantities draw from that of their
// draw and point, so they are the same after a resume, in a shard, or behind a plugin, with no state to save.
func streamWords(seed uint64, x []float64) (high, low uint64) {
	mix := func(h uint64) uint64 { // the finaliser of SplitMix64 (Steele, Lea and Flood 2014)
		h = (h ^ h>>30) * 0xbf58476d1ce4e5b9
		h = (h ^ h>>27) * 0x94d049bb133111eb
		return h ^ h>>31
	}
	for _, entry := range x {
		seed = mix(seed+0x9e3779b97f4a7c15) ^ math.Float64bits(entry)
	}
	return mix(seed), mix(^seed)
}

// derive completes the derived values. After a rejection the generated quantities are NaN, as in Stan.
func (in *instance) derive(seed uint32, x, derived []float64) error {
	m := in.machine
	m.restart()
	m.rng.SetWords(streamWords(uint64(seed), x))
	done := derived[:0]
	failure := m.try(func() {
		if in.traced {
			done = derived[:sizeOf(in.stored[:in.transformed])]
		} else {
			in.bind(m, x)
			in.blocks[stanlang.TransformedParameters](m)
			done = m.collect(done, in.stored[:in.transformed])
		}
		done = in.generate(x, done)
	})
	if failure != nil && failure.kind == mistake {
		return failure.Error
	}
	for i := len(done); i < len(derived); i++ {
		derived[i] = math.NaN()
	}
	for _, v := range in.spec.Pointwise {
		copy(derived[len(derived)-v.Size():], derived[in.pointwiseAt:])
	}
	return nil
}

// generate appends the generated quantities to the transformed parameters. The machine has the last word on a failure.
func (in *instance) generate(x, transformed []float64) []float64 {
	m := in.machine
	if g := in.generator; g != nil {
		g.Input[0] = m.rng.Float64()
		copy(g.Input[1+copy(g.Input[1:], x):], transformed)
		if numbers := g.Run(0)[0]; numbers[0] == 0 {
			return append(transformed, numbers[1:]...)
		}
	}
	in.bind(m, x)
	in.restore(m, transformed)
	if in.generatedPrinter.open(0) {
		m.output = in.generatedPrinter
		defer func() { m.output = nil }()
	}
	in.blocks[stanlang.GeneratedQuantities](m)
	return m.collect(transformed, in.stored[in.transformed:])
}
