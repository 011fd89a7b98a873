package learn

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// neighbourhood is where further modes are likeliest: they tend to lie as the known ones do. A prior is often
// several times as wide as that, and in ten values a narrow mode then dominates next to none of it.
type neighbourhood struct {
	centre, scatter []float64
}

// newNeighbourhood pools the coordinates' scatters with each other and with a guess, since a few modes say little of them.
func newNeighbourhood(coordinates []framework.Coordinate, modes []*mode) neighbourhood {
	var places [][]float64
	for _, m := range modes {
		places = append(places, m.place())
	}
	h, values, pooled := neighbourhood{}, make([]float64, len(modes)), 0.0
	for i, c := range coordinates {
		for k, place := range places {
			values[k] = c.Difference(place[i], places[0][i])
		}
		mean, variance := stat.PopMeanVariance(values, nil)
		variance = (variance*float64(len(modes)) + usualScatter*usualScatter*c.Spread*c.Spread) / float64(len(modes))
		h.centre, h.scatter = append(h.centre, places[0][i]+mean), append(h.scatter, variance)
		pooled += variance / c.Spread / c.Spread / float64(len(coordinates))
	}
	for i, c := range coordinates {
		h.scatter[i] = math.Sqrt(ownScatter*h.scatter[i] + (1-ownScatter)*pooled*c.Spread*c.Spread)
	}
	return h
}

func (h neighbourhood) draw(rng *framework.Stream) Point {
	x, widening := make([]float64, len(h.centre)), narrowestNeighbours*math.Pow(widestNeighbours/narrowestNeighbours, rng.Float64())
	linalg.FillNormal(rng, x)
	for i := range x {
		x[i] = h.centre[i] + widening*h.scatter[i]*x[i]
	}
	return Point{X: x}
}

// lead is a point with the known modes that might account for it, likeliest first.
type lead struct {
	Point
	modes []*mode
	// pull is the steepest slope towards one of them, as a share of the mean slope up to its top. It is 2 about a Gaussian, at
	// least 1 under any log-concave mode, and above 0 under heavier tails. It is often negative where another mode dominates.
	pull float64
}

// findStrays keeps, as starts, those of the points that do not rise towards any known mode as the rest do, least first.
// One further call for each tells that, where a climb would take hundreds.
func (s *search) findStrays(points []Point) error {
	var all candidates
	var leads []*lead
	all.add(points, s.modes)
	for _, c := range all.list {
		likeliest := s.likeliestModes(c.X)
		likeliest[0].dominated++
		if c.surprise() > leastSurprise {
			leads = append(leads, &lead{c.Point, likeliest, math.Inf(-1)})
		}
	}
	usual := 2.0 // where few points are surprising, the modes are Gaussian
	for rank := 0; len(leads) > 0 && rank < len(leads[0].modes); rank++ {
		if err := s.measurePulls(leads, rank); err != nil {
			return err
		}
		slices.SortStableFunc(leads, func(a, b *lead) int { return cmp.Compare(a.pull, b.pull) })
		if rank == 0 && float64(len(leads)) > fewLeads*float64(len(all.list)) {
			usual = min(leads[len(leads)/2].pull, usualPull)
		}
		leads = slices.DeleteFunc(leads, func(l *lead) bool { return l.pull >= weakPull*usual })
	}
	s.strays = candidates{}
	for _, l := range leads[:min(len(leads), mostStrays)] {
		s.strays.add([]Point{l.Point}, nil)
	}
	return nil
}

func (s *search) likeliestModes(x []float64) []*mode {
	heights, order, scratch := make([]float64, len(s.modes)), make([]int, len(s.modes)), make([]float64, len(x))
	for k, m := range s.modes {
		heights[k], _ = m.predict(x, scratch)
	}
	floats.ArgsortStable(heights, order)
	var modes []*mode
	for _, k := range slices.Backward(order[max(0, len(order)-mostPulling):]) {
		modes = append(modes, s.modes[k])
	}
	return modes
}

func (s *search) measurePulls(leads []*lead, rank int) error {
	steps, logSlopes := make([]Point, len(leads)), make([]float64, len(leads))
	for i, l := range leads {
		y, q := make([]float64, len(l.X)), l.modes[rank].laplace
		logSlopes[i] = q.Forward(y, l.X)
		vec.Scale(y, 1-pullStep, y)
		logSlope, _ := q.Inverse(y)
		steps[i].X, logSlopes[i] = y, logSlopes[i]-logSlope
	}
	if err := s.evaluateWithProbes(steps); err != nil {
		return err
	}
	for i, l := range leads {
		_, peak := l.modes[rank].predict(l.X, steps[i].X)
		if drop := peak - l.LogDensity; drop > -coreTolerance {
			rise := (steps[i].LogDensity - l.LogDensity + logSlopes[i]) / pullStep
			l.pull = max(l.pull, (rise+coreTolerance)/(max(drop, 0)+coreTolerance))
		}
	}
	return nil
}

// foundByLuck reports whether a mode that matters turned up late, and has since dominated next to no draws. Others as
// rare are then likely.
func (s *search) foundByLuck() bool {
	return slices.ContainsFunc(s.within(mattersWithin), func(m *mode) bool { return m.late && m.peaked && m.dominated < fewestDominated })
}

// wantsNeighbours asks for a quiet sweep for each mode that matters. Among many minor modes the probes do better.
func (s *search) wantsNeighbours() bool {
	major, minor := s.countModes()
	quiet := float64(s.neighbourSweeps-s.sweepsAtNews) / s.effort()
	return len(s.modes) > 0 && minor < ruggedModes && !s.spent() && (quiet < float64(min(max(2*major-1, 1), mostQuietSweeps)) || s.foundByLuck() && quiet < mostLuckySweeps)
}

// drawNeighbours draws from the neighbourhood, and from well inside the modes, where a spike may stand on a broad base.
func (s *search) drawNeighbours(points []Point) {
	modes := s.within(mattersWithin)
	h := newNeighbourhood(s.posterior.Coordinates(), modes)
	for i := range points {
		points[i] = h.draw(s.rng)
		inner, narrowing := make([]float64, len(h.centre)), math.Pow(narrowestCore, s.rng.Float64())
		if s.rng.IntN(1+len(modes)) == 0 && modes[s.rng.IntN(len(modes))].draw(s.rng, narrowing, inner) {
			points[i].X = inner
		}
		if !s.posterior.Reach().Contains(points[i].X) {
			points[i].X = modes[0].place()
		}
	}
}

// sweepNeighbours looks for strays among those that have filled up batches, and as many more as make a sweep.
func (s *search) sweepNeighbours() error {
	points := make([]Point, s.wholeBatches(max(neighbourDraws-len(s.neighbours), 0)))
	s.drawNeighbours(points)
	if err := s.evaluate(points); err != nil {
		return err
	}
	points, s.neighbours = append(points, s.neighbours...), nil
	s.neighbourSweeps, s.owed = s.neighbourSweeps+1, climbsAtOnce(len(points[0].X), s.Batch)
	return s.findStrays(points)
}
