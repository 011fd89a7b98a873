package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Law is a family with its arguments and any truncation.
type Law struct {
	*Family
	Values []ad.Value // the arguments
	// Lower and Upper truncate the law. They are both set, if need be to infinities, or both unset.
	Lower, Upper ad.Value
}

// LogDensity is that of the family, less the log mass between the bounds, and -Inf outside them.
func (l Law) LogDensity(x ad.Value) ad.Value {
	density := l.normalise(l.Family.LogDensity(x, l.Values...))
	if !l.Lower.Valid() {
		return density
	}
	return ad.Where(between(l.Lower, x, l.Upper), density, x.Graph().Const(-inf))
}

// LogDensityInside is [Law.LogDensity] for an x that is known to lie within the support and the bounds.
func (l Law) LogDensityInside(x ad.Value) ad.Value {
	return l.normalise(l.checkedDensity(x, l.Values, false))
}

func (l Law) normalise(density ad.Value) ad.Value {
	if !l.Lower.Valid() {
		return density
	}
	mass := l.LogMass(l.Lower, l.Upper, l.Values...)
	// Bounds that hold no mass must not make an infinite density.
	return density.Sub(mass).Add(require(mass.Graph().Const(-inf).Less(mass)))
}

// CanDraw reports whether f can be drawn from, as all but [Flat] can.
func (f *Family) CanDraw() bool { return f.draw != nil || f.vectors != nil }

// Sampler draws from a law, and gives its means. It serves one goroutine at a time.
type Sampler struct {
	source  *Source
	machine *ad.Machine
	args    []float64
	at      []int // in each argument
}

// Source is a law compiled for drawing. It never changes, so workers can share it.
type Source struct {
	family    *Family
	program   *ad.Program
	truncated bool
	width     int // of a row of the first argument
}

// Compile prepares to draw from l, whose arguments are computed from the given inputs of g.
func (l Law) Compile(g *ad.Graph, inputs []ad.Value) (*Source, error) {
	if !l.CanDraw() {
		g.Fail("%s cannot be drawn from", l.Name)
	}
	if !l.accepts(g, l.Values) || g.Err() != nil {
		return nil, g.Err()
	}
	s := &Source{family: l.Family, truncated: l.Lower.Valid()}
	values := l.Values
	if l.natural != nil {
		values = l.natural(values)
	}
	if l.vectors != nil {
		s.width = columns(values[0])
	}
	if s.truncated {
		values = append(values[:len(values):len(values)], l.Lower, l.Upper)
	}
	var err error
	s.program, err = g.Compile(inputs, values)
	return s, err
}

// NewSampler returns a sampler for one worker.
func (s *Source) NewSampler() *Sampler {
	n := len(s.family.Args) + 2
	return &Sampler{source: s, machine: s.program.NewMachine(), args: make([]float64, n), at: make([]int, n)}
}

// Draw fills out with independent draws, given the inputs x. The arguments are broadcast over out.
// Where they are not valid, the draw is NaN.
func (s *Sampler) Draw(rng *framework.Stream, x, out []float64) {
	f := s.source.family
	s.each(x, out,
		func(out, row []float64, others [][]float64) { f.vectors.draw(rng, out, row, others) },
		func(a []float64) float64 { return f.draw(rng, a) },
		func(lower, upper float64, a []float64) float64 { return f.drawBetween(rng, lower, upper, a) })
}

// Mean fills out with means as Draw does with draws. Where there is none it gives NaN or an infinity.
func (s *Sampler) Mean(x, out []float64) {
	f := s.source.family
	s.each(x, out, func(out, row []float64, _ [][]float64) { f.vectors.mean(out, row) }, f.mean, f.meanBetween)
}

func (s *Sampler) each(x, out []float64, ofRow func(out, row []float64, others [][]float64),
	whole func(a []float64) float64, truncated func(lower, upper float64, a []float64) float64) {
	copy(s.machine.Input, x)
	f, values := s.source.family, s.machine.Run(0)
	if f.vectors != nil {
		width, size := s.source.width, 1
		if f.Joint {
			size = width
		}
		for i := range len(out) / size {
			outcome, row := out[i*size:][:size], values[0][i*width%len(values[0]):][:width]
			for _, number := range row {
				if !f.Args[0].Domain.Holds(number) {
					row = nil
				}
			}
			for k := range outcome {
				outcome[k] = math.NaN()
			}
			if row != nil {
				ofRow(outcome, row, values[1:])
			}
		}
		return
	}
	n, at := len(f.Args), s.at
	clear(at)
	for i := range out {
		for k, v := range values {
			if at[k] == len(v) {
				at[k] = 0
			}
			s.args[k], at[k] = v[at[k]], at[k]+1
		}
		switch a := s.args[:n]; {
		case !f.allows(a):
			out[i] = math.NaN()
		case s.source.truncated:
			lower, upper := f.clip(s.args[n], s.args[n+1], a)
			if out[i] = math.NaN(); lower < upper {
				out[i] = truncated(lower, upper, a)
			}
		default:
			out[i] = whole(a)
		}
	}
}

// drawBetween tries rejection, which is quick unless the bounds hold little mass, and then inversion.
func (f *Family) drawBetween(rng *framework.Stream, lower, upper float64, a []float64) float64 {
	for range 30 {
		x := f.draw(rng, a)
		if f.Kind == framework.Periodic {
			x -= 2 * math.Pi * math.Floor((x-lower)/(2*math.Pi))
		}
		if lower <= x && x <= upper { // a draw that rounds onto a bound stands for the mass beside it
			return max(math.Nextafter(lower, upper), min(x, math.Nextafter(upper, lower)))
		}
	}
	return f.quantile(open(rng), lower, upper, a)
}

// quantile inverts the truncated distribution function. It halves the count of floating-point
// numbers between two ends, so 64 steps do whatever the scale.
func (f *Family) quantile(p, lower, upper float64, a []float64) float64 {
	// flip turns the bits of a number into an integer of the same order, and back.
	flip := func(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
	target := math.Log(p) + f.logMass(lower, upper, a)
	below, above := flip(int64(math.Float64bits(lower))), flip(int64(math.Float64bits(upper)))
	for {
		middle := below>>1 + above>>1 + below&above&1
		x := math.Float64frombits(uint64(flip(middle)))
		switch {
		case middle == below:
			return max(x, math.Nextafter(lower, upper))
		case f.logMass(lower, x, a) < target:
			below = middle
		default:
			above = middle
		}
	}
}

// meanBetween is m + ∫ P(X > x) dx above m, less ∫ P(X < x) dx below it, for the median m. Each
// side is integrated over the logarithm of the distance, by the double-exponential rule of Takahasi
// and Mori (1974), which copes with infinite bounds and heavy tails.
func (f *Family) meanBetween(lower, upper float64, a []float64) float64 {
	if mean := f.mean(a); math.IsInf(upper-lower, 1) && math.IsNaN(mean-mean) && (upper == inf || f.symmetric) {
		return mean
	}
	const step, steps = 1.0 / 12, 42
	total := f.logMass(lower, upper, a)
	median := f.quantile(0.5, lower, upper, a)
	spread := f.quantile(0.75, lower, upper, a) - median
	mean := median
	for side, room := range [2]float64{median - lower, upper - median} {
		for k := -steps; k <= steps; k++ {
			t := float64(k) * step
			u := spread * math.Exp(math.Pi/2*math.Sinh(t))
			squeeze := 1 / (1 + u/room) // takes (0, ∞) to (0, room)
			weight := u * math.Pi / 2 * math.Cosh(t) * squeeze * squeeze * step
			if x := median - u*squeeze; side == 0 && x > lower {
				mean -= weight * math.Exp(f.logMass(lower, x, a)-total)
			} else if x := median + u*squeeze; side == 1 && x < upper {
				mean += weight * math.Exp(f.logMass(x, upper, a)-total)
			}
		}
	}
	return mean
}
