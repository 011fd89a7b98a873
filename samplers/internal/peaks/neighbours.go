package peaks

import (
	"cmp"
	"math"
	"slices"
)

// An integer that is tied to a continuous value, as a count of whole cycles is to a distance, cuts a ridge into a row
// of modes. Scattered starts find only some of them, so a climb also begins one step to each side of every high peak.

// queueNeighbours notes the points beside a new peak, each with that peak's height.
func (s *search) queueNeighbours(k *peak) {
	for _, i := range s.rough {
		if !s.sites[0].coordinates[i].Integer || s.crowded() {
			continue
		}
		for _, way := range []float64{-1, 1} {
			beside := &peak{u: slices.Clone(k.u), height: k.height}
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
func (c *climber) originAt(u []float64) (origin, error) {
	from := origin{u: u, gradient: make([]float64, len(u)), beside: true}
	var err error
	if from.logDensity, err = c.evaluate(u, from.gradient); err != nil || math.IsInf(from.logDensity, -1) {
		return origin{}, err
	}
	return from, nil
}
