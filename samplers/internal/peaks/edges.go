package peaks

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals/linalg"
)

// edge is a bound within rounding of which a coordinate has real mass. Half of beta(10, 0.02) is nearer to 1 than any
// floating-point number. Its density there is a power of the distance, which is a straight line in free coordinates.
type edge struct {
	coordinate int
	// lower and upper are the last values of the coordinate that can be told apart; one may be infinite.
	lower, upper float64
	// centre is about where the long tail begins.
	centre float64
}

// findEdges walks from a high point towards each bound, for as long as the density stays high.
func (c *climber) findEdges(top *peak) (edges []edge, err error) {
	first := 0
	for i, t := range transform.Singles(c.spec.Params) {
		p := c.spec.Params[i]
		for k := 0; p.Kind == framework.Continuous && p.Moving == nil && k < t.Size(); k++ {
			e := edge{first + k, math.Inf(-1), math.Inf(1), max(-farthestCentre, min(top.u[first+k], farthestCentre))}
			for _, last := range lastCoordinates(p.Bounds(k)) {
				reached, err := c.staysHigh(top, e.coordinate, last)
				switch {
				case err != nil:
					return nil, err
				case reached && last < 0:
					e.lower = last
				case reached && math.IsInf(e.lower, -1):
					e.upper = last
				case reached:
					e.upper, e.centre = last, 0
				}
			}
			if !math.IsInf(e.lower, -1) || !math.IsInf(e.upper, 1) {
				edges = append(edges, e)
			}
		}
		first += t.Size()
	}
	return edges, nil
}

// lastCoordinates returns the logarithm or the logits at which a value is a few roundings from its bounds.
func lastCoordinates(lower, upper float64) (last []float64) {
	logGap := func(bound float64) float64 { return math.Log(max(lastRoundings*math.Abs(bound)*0x1p-53, leastGap)) }
	switch hasLower, hasUpper := !math.IsInf(lower, -1), !math.IsInf(upper, 1); {
	case hasLower && hasUpper:
		return []float64{logGap(lower) - math.Log(upper-lower), math.Log(upper-lower) - logGap(upper)}
	case hasLower:
		return []float64{logGap(lower)}
	case hasUpper:
		return []float64{logGap(upper)}
	}
	return nil
}

// staysHigh reports whether the density is still high at a coordinate's last value, and falling in a straight line.
func (c *climber) staysHigh(top *peak, i int, last float64) (bool, error) {
	u, gradient, outward := slices.Clone(top.u), make([]float64, len(top.u)), math.Copysign(1, last)
	for stride := float64(firstEdgeStride); ; stride *= 2 {
		u[i] = outward * min(outward*top.u[i]+stride, outward*last)
		logDensity, err := c.evaluate(u, gradient)
		if err != nil || logDensity < top.height-edgeDrop || outward*gradient[i] < -steepestTail {
			return false, err
		}
		if u[i] == last {
			slope := gradient[i]
			u[i] -= outward * firstEdgeStride
			_, err := c.evaluate(u, gradient)
			return outward*slope < -flattestTail && math.Abs(gradient[i]/slope-1) < straightTail, err
		}
	}
}

// stretch returns the coordinate u for v, with du/dv and its derivative. A long tail in u is a short one in v.
func (e *edge) stretch(v float64) (u, slope, bend float64) {
	u, slope = e.centre+v, 1
	if !math.IsInf(e.lower, -1) {
		rise := math.Exp(-v)
		u, slope, bend = u+1-rise, slope+rise, bend-rise
	}
	if !math.IsInf(e.upper, 1) {
		rise := math.Exp(v)
		u, slope, bend = u+rise-1, slope+rise, bend+rise
	}
	return u, slope, bend
}

// shrink inverts stretch, by bisection.
func (e *edge) shrink(u float64) (v float64) {
	for step := 512.0; step > 1e-9; step /= 2 {
		at, _, _ := e.stretch(v)
		v += math.Copysign(step, u-at)
	}
	return v
}

// withEdges returns a gradient proposal that goes on past the edges. The model is asked at the edge, where the draw is
// stored too, and its log density is carried on along its slope there.
func withEdges(entry framework.ProposalEntry, edges []edge) framework.ProposalEntry {
	build := entry.New
	entry.Name += "+edges"
	entry.New = func(setup framework.ProposalSetup) (framework.Proposal, error) {
		n, k := len(setup.Coordinates), len(edges)
		inner, err := build(setup)
		return &extended{
			inner: inner, edges: edges, x: make([]float64, n), u: make([]float64, n), gradient: make([]float64, n),
			current: make([]float64, k), tried: make([]float64, k), held: make([]float64, k),
		}, err
	}
	return entry
}

// extended is that proposal, and the target that its inner one sees.
type extended struct {
	framework.Target
	inner          framework.Proposal
	edges          []edge
	x, u, gradient []float64
	// These hold v for each edge, which the point itself cannot.
	current, tried, held []float64
}

func (t *extended) Step(s *framework.Step) error {
	u, _ := s.Target.Current()
	for k, e := range t.edges {
		// The walker may have been placed from outside. Near an edge its coordinate is coarse.
		if at, _, _ := e.stretch(t.current[k]); math.Abs(max(e.lower, min(at, e.upper))-u[e.coordinate]) > coarsest {
			t.current[k] = e.shrink(u[e.coordinate])
		}
	}
	step := *s
	t.Target, step.Target = s.Target, t
	err := t.inner.Step(&step)
	s.Outcome = step.Outcome
	return err
}

// extend turns t.gradient into the gradient in v, and returns what v adds to the log density.
func (t *extended) extend(values []float64) (gain float64) {
	for k, e := range t.edges {
		u, slope, bend := e.stretch(values[k])
		gain += math.Log(slope) + t.gradient[e.coordinate]*(u-max(e.lower, min(u, e.upper)))
		t.gradient[e.coordinate] = t.gradient[e.coordinate]*slope + bend/slope
	}
	return gain
}

func (t *extended) Current() ([]float64, float64) {
	_ = t.Target.Gradient(t.gradient) // which the point holds already, since every try asks for it
	u, logDensity := t.Target.Current()
	copy(t.x, u)
	for k, e := range t.edges {
		t.x[e.coordinate] = t.current[k]
	}
	return t.x, logDensity + t.extend(t.current)
}

func (t *extended) Gradient(grad []float64) error {
	err := t.Target.Gradient(t.gradient)
	t.extend(t.current)
	copy(grad, t.gradient)
	return err
}

func (t *extended) Try(x, grad []float64) (float64, error) {
	copy(t.u, x)
	for k, e := range t.edges {
		u, _, _ := e.stretch(x[e.coordinate])
		t.tried[k], t.u[e.coordinate] = x[e.coordinate], max(e.lower, min(u, e.upper))
	}
	logDensity, err := t.Target.Try(t.u, t.gradient)
	if logDensity += t.extend(t.tried); !linalg.IsFinite(logDensity) {
		clear(grad)
		return math.Inf(-1), err
	}
	copy(grad, t.gradient)
	return logDensity, err
}

func (t *extended) Accept() {
	t.Target.Accept()
	copy(t.current, t.tried)
}

func (t *extended) Hold() {
	t.Target.Hold()
	copy(t.held, t.tried)
}

func (t *extended) AcceptHeld() {
	t.Target.AcceptHeld()
	copy(t.current, t.held)
}

// Tuning implements [framework.Tuned].
func (t *extended) Tuning() map[string][]float64 { return tuningOf(t.inner) }

func (t *extended) State(a *framework.Archive) {
	a.Floats(t.current)
	t.inner.State(a)
}

func edgesState(a *framework.Archive, edges *[]edge) {
	if n := a.Len(len(*edges)); a.Loading() {
		*edges = make([]edge, n)
	}
	for i := range *edges {
		e := &(*edges)[i]
		a.Int(&e.coordinate)
		a.Float(&e.lower, &e.upper, &e.centre)
	}
}
