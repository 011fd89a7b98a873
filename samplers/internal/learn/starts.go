package learn

import (
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/optimize"
)

// startClimbs keeps enough climbs going to fill most of a batch, as long as the search should last.
func (s *search) startClimbs() error {
	coordinates := s.posterior.Coordinates()
	for len(s.climbs) < climbsAtOnce(len(coordinates), s.Batch) {
		var start *candidate
		var err error
		surprised := s.owed > 0 && len(s.modes) > 0
		switch {
		case len(s.modes) == 0 && s.started >= firstClimbs && len(s.climbs) > 0:
		case surprised && s.neighbourSweeps > 0:
			s.owed--
			if start = s.strays.take(func(*candidate) float64 { return 0 }); start == nil || s.spent() {
				continue
			}
		case surprised && s.fromPrior.mostly(heavy):
			s.owed = 0
			continue
		case surprised:
			s.owed--
			start = s.fromPrior.take(mostSurprising)
			if start == nil || s.spent() {
				continue
			}
			start, err = s.newtonStart(start)
		case len(s.modes) > 0 && s.searched < s.wanted: // the next sweep comes first
		case s.unsettled() && !s.spent():
			start, err = s.nextStart()
		}
		if start == nil {
			return err
		}
		c := climb{optimize.NewSearch(coordinates, start.X, mostClimbCalls(len(coordinates))), surprised}
		c.Speculate, c.Noise = true, s.noise
		if surprised && s.neighbourSweeps > 0 {
			c.Stride = strayStride
		}
		vec.Scale(c.Widths, firstWidth, spreads(coordinates))
		s.climbs, s.started = append(s.climbs, c), s.started+1
	}
	return nil
}

// nextStart takes turns among the ways to choose, since each is blind to some modes.
func (s *search) nextStart() (start *candidate, err error) {
	_, minor := s.countModes()
	switch turn := s.started % 4; {
	case minor >= ruggedModes && (turn == 0 || s.started%8 >= 5):
		start = s.fromProbes.takeFromFamily(s.rng)
	case turn == 3:
	case turn%2 == 0 && len(s.modes) > 0:
		start = s.fromProbes.take(highestUnexplained)
	case len(s.modes) == 0 && turn == 0:
		return s.newtonStart(s.fromPrior.take(highestUnexplained))
	default:
		start = s.fromPrior.take(highestUnexplained)
	}
	if start == nil {
		start = s.fromPrior.take(func(*candidate) float64 { return s.rng.Float64() })
	}
	return start, nil
}

// newtonStart moves a start towards the top of the quadratic that fits there, if it is higher there.
// A mode that dominates only a sliver of the prior shows in the curvature there, and a climb by the gradient
// would leave the sliver for another mode's slopes.
func (s *search) newtonStart(start *candidate) (*candidate, error) {
	if start == nil {
		return nil, nil
	}
	coordinates := s.posterior.Coordinates()
	widths := spreads(coordinates)
	vec.Scale(widths, newtonShare, widths)
	m, err := expand(coordinates, start.X, widths, s.noise, s.evaluateWithProbes)
	if m == nil {
		return start, err
	}
	points := m.newtonPoints(s.posterior.Reach())
	if err := s.evaluateWithProbes(points); err != nil {
		return nil, err
	}
	for _, p := range points {
		if p.LogDensity > start.LogDensity {
			start.Point = p
		}
	}
	return start, nil
}
