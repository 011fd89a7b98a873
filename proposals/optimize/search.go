package optimize

import (
	"iter"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// Search finds a mode without a gradient, by L-BFGS on central differences. It calls nothing itself, so
// that many can share one batch of calls: evaluate the points of Ask and Tell the results, until Done.
//
// Progress is judged by log density plus the log of the local widths, a rough log mass. That stops
// it at the mouth of a funnel, down which the density alone rises for ever.
type Search struct {
	// Best is the point of most mass so far, and LogDensity the value there, or -Inf if the start has zero density.
	Best       []float64
	LogDensity float64
	// Widths are those of each coordinate given the others, at the latest point.
	Widths []float64
	Done   bool
	// Speculate asks for a line search's likely next points along with the present one. That takes
	// more calls and fewer batches.
	Speculate bool
	// Noise is the jitter in the log density, if any is known.
	Noise float64
	// Stride is the longest step, in spreads. It is not saved.
	Stride float64

	coordinates []framework.Coordinate
	mostCalls   int
	history     lbfgsHistory
	firstWidths []float64 // when the history began
	// x is the highest point reached, and last the point whose gradient was taken last.
	x    []float64
	last iterate
	// direction is that of the line search in progress. It is empty while differences are awaited.
	direction []float64
	line      lineSearch
	bestMass  float64
	// stale counts the iterations without progress, and level those in which none was even forecast.
	iterations, stale, level int
}

// NewSearch begins a search that takes about mostCalls calls at most. No step is longer than a coordinate's Spread.
func NewSearch(coordinates []framework.Coordinate, start []float64, mostCalls int) *Search {
	s := &Search{
		Stride: 1, Best: slices.Clone(start), LogDensity: math.Inf(-1), Widths: make([]float64, len(start)),
		coordinates: coordinates, mostCalls: mostCalls, x: slices.Clone(start), bestMass: math.Inf(-1),
	}
	for i, c := range coordinates {
		s.Widths[i] = c.Spread / spreadPerDifference
	}
	return s
}

// Ask yields the points whose log densities are needed next: 2n+1 for a gradient, or those of a line search.
// It changes nothing, and the caller may keep the points.
func (s *Search) Ask() iter.Seq[[]float64] {
	return func(yield func([]float64) bool) {
		if len(s.direction) > 0 {
			for _, length := range s.lengths() {
				if !yield(s.onLine(length)) {
					break
				}
			}
			return
		}
		for k := range 2*len(s.x) + 1 {
			point := slices.Clone(s.x)
			if i := k / 2; i < len(point) {
				point[i] += float64(1-k%2*2) * s.difference(i)
			}
			if !yield(point) {
				return
			}
		}
	}
}

func (s *Search) lengths() []float64 {
	if s.Speculate {
		return s.line.likelyLengths()
	}
	return []float64{s.line.length}
}

// Iterations counts the gradients taken.
func (s *Search) Iterations() int { return s.iterations }

// Point is the highest point reached, and its log density.
func (s *Search) Point() ([]float64, float64) { return s.x, s.line.highest }

func (s *Search) onLine(length float64) []float64 {
	point := make([]float64, len(s.x))
	vec.AddScaled(point, s.last.x, length, s.direction)
	return point
}

// difference is a share of a width: small against the third derivative, large against a solver's noise and rounding.
func (s *Search) difference(i int) float64 {
	share := max(differenceShare, roundingShare*math.Sqrt(math.Abs(s.line.highest)), NoisyShare(s.Noise))
	return min(share*s.Widths[i], s.coordinates[i].Spread/spreadPerDifference)
}

// NoisyShare is the share of a width over which a second difference stands out of the given noise.
func NoisyShare(noise float64) float64 { return min(math.Sqrt(overNoise*noise), longestShare) }

// Tell takes the log densities at the points of Ask, in order.
func (s *Search) Tell(logDensities []float64) {
	if len(s.direction) == 0 {
		s.tellDifferences(logDensities)
		return
	}
	lengths, more := s.lengths(), true
	for k := 0; more && k >= 0; k = slices.Index(lengths, s.line.length) {
		var higher bool
		point := s.onLine(s.line.length)
		higher, more = s.line.tell(logDensities[k])
		if higher {
			s.x = point
		}
		more = more && linalg.IsFinite(s.line.longest) // which it is not on a plateau
	}
	switch n := len(s.x); {
	case more:
	case !s.line.moved() && len(s.history.moves) > 0:
		s.forget()
		s.aim()
	default:
		s.direction = nil
		stuck := !s.line.moved() && s.iterations >= settling
		s.Done = stuck || s.stale >= patience+n || s.iterations*(2*n+2) >= s.mostCalls
	}
}

// tellDifferences takes the gradient from the first differences, and renews the widths from the second.
func (s *Search) tellDifferences(logDensities []float64) {
	here := iterate{x: slices.Clone(s.x), gradient: make([]float64, len(s.x)), logDensity: logDensities[2*len(s.x)]}
	if !linalg.IsFinite(here.logDensity) {
		s.Done = true
		return
	}
	mass := here.logDensity
	for i, c := range s.coordinates {
		h, ahead, behind := s.difference(i), logDensities[2*i]-here.logDensity, logDensities[2*i+1]-here.logDensity
		if bend := math.Abs(ahead + behind); linalg.IsFinite(bend) {
			here.gradient[i], s.Widths[i] = (ahead-behind)/(2*h), linalg.Clamp(min(h/math.Sqrt(bend), c.Spread))
		} else if max(ahead, behind) > 0 { // a wall is near, and the density rises away from it
			here.gradient[i] = math.Copysign(max(ahead, behind)/h, ahead-behind)
		} else if !linalg.IsFinite(max(ahead, behind)) {
			s.Widths[i] = linalg.Clamp(h)
		}
		mass += math.Log(s.Widths[i])
	}
	s.stale++
	if mass > s.bestMass+progress || s.iterations < settling {
		s.Best, s.LogDensity, s.bestMass, s.stale = slices.Clone(s.x), here.logDensity, mass, 0
	}
	// What was learned where the curvature was quite different, as on an exponential wall, only misleads.
	if slices.EqualFunc(s.Widths, s.firstWidths, func(now, then float64) bool { return max(now/then, then/now) < widthDrift }) {
		s.history.add(s.coordinates, s.last, here, searchMemory)
	} else {
		s.forget()
	}
	s.last = here
	s.iterations++
	s.aim()
	// Half of this product is what a Newton step would gain. One small forecast may only mean that a valley has turned.
	s.level++
	if s.stale == 0 || vec.Dot(here.gradient, s.direction) > 2*converged {
		s.level = 0
	}
	if s.level >= levelIterations {
		s.Done, s.direction = true, nil
		if mass > s.bestMass {
			s.Best, s.LogDensity = here.x, here.logDensity
		}
	}
}

// forget falls back on the widths.
func (s *Search) forget() { s.history, s.firstWidths = lbfgsHistory{}, slices.Clone(s.Widths) }

// aim begins a line search from the last gradient.
func (s *Search) aim() {
	s.direction = s.history.direction(s.last.gradient, func(d []float64) {
		vec.Mul(d, d, s.firstWidths)
		vec.Mul(d, d, s.firstWidths)
	})
	longest := math.Inf(1)
	for i, d := range s.direction {
		longest = min(longest, s.Stride*s.coordinates[i].Spread/math.Abs(d))
	}
	s.line = newLineSearch(s.last.logDensity, longest)
}

// Iterate takes a gradient and a line search on a chain's target, which may change between iterations.
// The chain is left at the point reached, or at Best once the search is done.
func (s *Search) Iterate(t framework.Target) error {
	for more := true; more; more = len(s.direction) > 0 {
		logDensities, err := Evaluate(t, s.Ask())
		if err != nil {
			return err
		}
		s.Tell(logDensities)
	}
	if s.Done {
		return moveTo(t, s.Best)
	}
	return moveTo(t, s.x)
}

// Evaluate returns a target's log density at each point.
func Evaluate(t framework.Target, points iter.Seq[[]float64]) (logDensities []float64, err error) {
	for point := range points {
		logDensity, err := t.Try(point, nil)
		if err != nil {
			return nil, err
		}
		logDensities = append(logDensities, logDensity)
	}
	return logDensities, nil
}

// State may be taken at any time. It loads into any search made on the same coordinates.
func (s *Search) State(a *framework.Archive) {
	a.Floats(s.Best, s.Widths, s.x)
	a.Growing(&s.firstWidths, &s.last.x, &s.last.gradient, &s.direction)
	a.Float(&s.Noise, &s.LogDensity, &s.bestMass, &s.last.logDensity, &s.line.length, &s.line.longest, &s.line.start, &s.line.highest)
	a.Int(&s.mostCalls, &s.iterations, &s.stale, &s.level, &s.line.doublings, &s.line.cuts)
	a.Bool(&s.Done, &s.Speculate)
	s.history.State(a)
}
