package solve

import (
	"fmt"
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// MaxPath is the most numbers that the steps of one ODE may hold. A step holds about seven for each state.
const MaxPath = 1 << 25

// ODE solves dy/dt = slope(t, y, params) from y = initial at the time start. It returns a matrix with a row of states
// for each of the times, which must be in order and not before the start.
//
// Each step's error in each state is kept under Absolute + Relative × |y|; both default to 1e-6. MaxSteps, by default
// a million, limits the steps from one of the times to the next. The method is explicit until the equation proves stiff.
func ODE(slope func(t, y ad.Value, params []ad.Value) ad.Value, initial, start, times ad.Value, o Options,
	params ...ad.Value,
) ad.Value {
	in := ad.Concat(append([]ad.Value{start, initial, times}, params...)...)
	switch {
	case !in.Valid():
		return in
	case start.Size() != 1:
		return in.Graph().Fail("the start of an ODE must be one number")
	}
	n := initial.Size()
	f := equation(in.Graph(), o, 1+n, n, params, func(x ad.Value, params []ad.Value) ad.Value {
		return slope(x.At(0), shapedLike(initial, x.Slice(1, 1+n)), params)
	})
	if f == nil {
		return ad.Value{}
	}
	return NewODE(f, times.Size(), o).Of(in).Reshape(times.Size(), n)
}

// NewODE is [ODE] for a function of the time, the states and then any parameters. The solver takes the start, the
// initial states, the times and the parameters.
func NewODE(slope *Function, times int, o Options) *Solver {
	const stepsSaved = 256 // a longer path is found again for the gradient
	n := slope.Out
	return newSolver(times*n, 1+min(stepsSaved*(stages*n+3), 1<<16), func() method {
		return &ode{
			Options: o.or(1e-6, 1e-6, 1_000_000), f: slope.New(), n: n, outputs: times,
			y: make([]float64, n), sums: make([]float64, slope.Varying), k: make([][stages]float64, n),
		}
	})
}

// ode takes steps forward, and then differentiates those same steps backward (the discrete adjoint; Sandu 2006).
// So the gradient is exact for the values given, and its cost hardly grows with the number of parameters.
type ode struct {
	Options
	f          Evaluator
	n, outputs int
	// path has each step's states at its stages, its time, its length, and its number of stages.
	path []float64
	// y is the states, and k the slopes of each at the stages. Going backward they are the adjoints of those.
	y []float64
	k [][stages]float64
	// sums gathers the derivatives in the function's arguments.
	sums     []float64
	within   [][stages]float64 // the interpolants of the times within a step
	implicit *radau
}

func (s *ode) split(in []float64) (initial, times, params []float64) {
	return in[1:][:s.n], in[1+s.n:][:s.outputs], in[1+s.n+s.outputs:]
}

func (s *ode) moveTo(t float64, y []float64) {
	s.f.X[0] = t
	copy(s.f.X[1:], y)
}

func (s *ode) solve(in, out, saved []float64) *Failure {
	initial, times, params := s.split(in)
	switch {
	case !allFinite(in[:1+s.n+s.outputs]):
		return &Failure{Reason: "the initial states and the times must be finite"}
	case times[0] < in[0] || !slices.IsSorted(times):
		return &Failure{Reason: "the times must be in order, and not before the initial time"}
	}
	copy(s.f.X[1+s.n:], params)
	copy(s.y, initial)
	failure := s.integrate(in[0], times, out)
	if saved[0] = float64(len(s.path)); len(s.path) < len(saved) {
		copy(saved[1:], s.path)
	}
	return failure
}

func (s *ode) integrate(t float64, times, out []float64) *Failure {
	s.path = s.path[:0]
	s.moveTo(t, s.y)
	slope, end, next := s.f.Value(), times[len(times)-1], 0
	if !allFinite(slope) {
		return &Failure{"the derivatives are not finite at the initial time", s.f.X}
	}
	for ; next < len(times) && times[next] == t; next++ {
		copy(out[next*s.n:], s.y)
	}
	if next == len(times) {
		return nil
	}
	for i, v := range slope {
		s.k[i][0] = v
	}
	h, stride, stiff := firstStep(s.y, slope, times[next]-t), (end-t)/32, s.Stiff
	for steps, strained := 0, 0; next < len(times); {
		if !stiff && steps == s.MaxSteps && strained > 0 { // the limit may have been set for an implicit method
			stiff, steps = true, 0
		}
		// An implicit step stops at each of the times. An explicit one passes few, lest it miss a pulse between them.
		limit := times[next]
		if !stiff {
			limit = min(end, max(times[min(next+1, len(times)-1)], t+stride))
		}
		to, first := min(t+h, limit), len(s.path)
		switch {
		case to == t:
			return &Failure{fmt.Sprintf("the steps shrank to nothing at time %.6g", t), s.f.X}
		case steps == s.MaxSteps:
			return &Failure{Reason: fmt.Sprintf("the limit of %d steps was reached at time %.6g", steps, t)}
		case first > MaxPath:
			return &Failure{Reason: fmt.Sprintf("the steps up to time %.6g hold more than the limit of %d numbers", t, MaxPath)}
		}
		var excess, factor float64
		if stiff {
			excess = s.radau().try(t, to-t)
			factor = stepFactor(excess, 4)
		} else {
			excess = s.tryExplicit(t, to-t)
			factor = stepFactor(excess, 5)
		}
		if !(excess <= 1) {
			s.path, h = s.path[:first], rounded(min(h, to-t)*factor)
			continue
		}
		reached := s.path[len(s.path)-3-s.n:][:s.n]
		for steps++; next < len(times) && times[next] <= to; next, steps = next+1, 0 {
			if row := out[next*s.n:][:s.n]; times[next] == to {
				copy(row, reached)
			} else {
				s.interpolate(row, (times[next]-t)/(to-t), to-t)
			}
		}
		// The implicit method takes over once stability has long held the steps back, and many remain.
		if !stiff && s.nearUnstable(to-t) {
			strained++
			stiff = strained > 15+s.n*s.n && end-t > h*float64(200+20*(len(times)-next))
		}
		for i, y := range reached {
			s.y[i], s.k[i][0] = y, s.k[i][stages-1]
		}
		if to < limit || factor < 1 || (to-t)*factor > h { // a step that was cut short says little
			h = rounded((to - t) * factor)
		}
		t = to
	}
	return nil
}

// allowance is the error that a step may make in a state of some size. However loose the absolute tolerance, a small
// state keeps three digits: models often take its logarithm.
func (s *ode) allowance(size float64) float64 {
	return min(s.Absolute, 1e-8+float64(1e-3*size)) + float64(s.Relative*size)
}

// firstStep is a tenth of the time in which the states would change by their own size.
func firstStep(y, slope []float64, gap float64) float64 {
	var size, speed float64
	for i := range y {
		size, speed = max(size, math.Abs(y[i])), max(speed, math.Abs(slope[i]))
	}
	if size == 0 || speed == 0 {
		return rounded(gap / 64)
	}
	return rounded(min(gap/4, max(gap/1024, 0.1*size/speed)))
}

// stepFactor is about 0.9 × excess^(-1/order), within bounds. The bits of a float are nearly its logarithm.
func stepFactor(excess float64, order int64) float64 {
	const one = 0x3ff << 52
	if !finite(excess) {
		return 0.25
	}
	root := math.Float64frombits(uint64(one - (int64(math.Float64bits(excess))-one)/order))
	return min(5, max(0.1, 0.9*root))
}

// rounded keeps three binary digits of a step's length. Nearby parameters then take the very same steps.
func rounded(h float64) float64 { return math.Float64frombits(math.Float64bits(h) &^ (1<<50 - 1)) }

// extend adds a step to the path, and returns room for its stages.
func (s *ode) extend(t, h float64, count int) []float64 {
	first := len(s.path)
	s.path = slices.Grow(s.path, count*s.n+3)[:first+count*s.n]
	s.path = append(s.path, t, h, float64(count))
	return s.path[first:][:count*s.n]
}

func (s *ode) pullback(in, out, saved, adjoint, gradient []float64) {
	initial, times, params := s.split(in)
	var path []float64
	if length := int(saved[0]); length < len(saved) {
		path = saved[1:][:length]
	} else {
		s.solve(in, make([]float64, len(out)), []float64{0})
		path = s.path
	}
	copy(s.f.X[1+s.n:], params)
	clear(s.y)
	clear(s.sums)
	byInitial, byTime, byParam := s.split(gradient)
	for i, t := range times {
		byTime[i] = s.drift(t, out[i*s.n:][:s.n], adjoint[i*s.n:])
	}
	for len(path) > 0 {
		last := len(path) - 3
		t, h, count := path[last], path[last+1], int(path[last+2])
		states, before := path[last-count*s.n:last], len(times)
		for before > 0 && times[before-1] > t {
			before--
		}
		if count == stages {
			s.reverseExplicit(t, h, states, times[before:], adjoint[before*s.n:])
		} else {
			s.addRows(adjoint[before*s.n:])
			s.radau().reverse(t, h, states)
		}
		path, times, adjoint = path[:last-len(states)], times[:before], adjoint[:before*s.n]
	}
	s.addRows(adjoint)
	gradient[0] = -s.drift(in[0], initial, s.y)
	copy(byInitial, s.y)
	copy(byParam, s.sums[1+s.n:])
}

func (s *ode) addRows(adjoint []float64) {
	for row := range slices.Chunk(adjoint, s.n) {
		addScaled(s.y, 1, row)
	}
}

// drift is the derivative in time of Σ weights[i] × y[i].
func (s *ode) drift(t float64, y, weights []float64) (sum float64) {
	s.moveTo(t, y)
	for i, slope := range s.f.Value() {
		sum += float64(weights[i] * slope)
	}
	return sum
}
