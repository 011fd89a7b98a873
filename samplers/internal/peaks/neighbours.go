package peaks

import (
	"cmp"
	"math"
	"slices"
)

// An integer that is tied to a continuous value, as a count of whole cycles is to a distance, cuts a ridge into a row
// of modes. Scattered starts find only some of them, so a climb also begins one step to each side of every high peak.

// queueNeighbours notes the points beside a new peak, each with that peak's height, and its place for a foot.
func (s *search) queueNeighbours(k *peak) {
	for _, i := range s.rough {
		if !s.sites[0].coordinates[i].Integer || s.crowded() {
			continue
		}
		for _, way := range []float64{-1, 1} {
			beside := &peak{u: slices.Clone(k.u), foot: k.u, height: k.height}
			beside.u[i] += way
			s.neighbours = append(s.neighbours, beside)
		}
	}
	slices.SortStableFunc(s.neighbours, func(a, b *peak) int { return cmp.Compare(b.height, a.height) })
	s.neighbours = slices.DeleteFunc(s.neighbours, func(k *peak) bool { return k.height < s.peaks[0].height-jumpsWithin })
}

// takeNeighbours removes a round's share of them, which leaves one climb for a chain's own start.
func (s *search) takeNeighbours() []*peak {
	n := min(len(s.neighbours), atOnce-1)
	taken := slices.Clone(s.neighbours[:n])
	s.neighbours = s.neighbours[n:]
	return taken
}

// originAt has no u if the point has no density.
func (c *climber) originAt(k *peak) (origin, error) {
	from := origin{u: k.u, gradient: make([]float64, len(k.u)), beside: k.foot}
	var err error
	if from.logDensity, err = c.evaluate(k.u, from.gradient); err != nil || math.IsInf(from.logDensity, -1) {
		return origin{}, err
	}
	return from, nil
}

// followStep lets the other rough coordinates follow a step from a peak, which a scan of its own would only undo.
func (c *climber) followStep(k *peak, from origin) error {
	for _, i := range c.rough {
		if from.u[i] != from.beside[i] {
			continue
		}
		if _, err := c.scan(k, i, true); err != nil {
			return err
		}
	}
	return nil
}

// locked reports whether a line moves several integers, of which one cannot leave a peak alone without so deep a dip.
// The chains move them one at a time, so they could not follow even a level line, as that of a fixed sum is.
func (c *climber) locked(k *peak, line []float64, nats float64) (bool, error) {
	moved := slices.DeleteFunc(slices.Clone(c.rough), func(i int) bool { return !c.coordinates[i].Integer || math.Abs(line[i]) < 0.5 })
	if len(moved) < 2 {
		return false, nil
	}
	for _, i := range moved {
		u := slices.Clone(k.u)
		u[i] += math.Copysign(1, line[i])
		if logDensity, err := c.evaluate(u, nil); err != nil || logDensity < k.height-nats {
			return true, err
		}
	}
	return false, nil
}
