package learn

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// candidate is an evaluated point from which a climb may start.
type candidate struct {
	Point
	// predicted is the highest log density that a known mode's quadratic gives here, and peak is that mode's top.
	predicted, peak float64
}

// surprise is the share of the predicted fall from the peak that did not happen. It is 0 where the known
// modes explain the point, and near 1 or above where another mode must lie.
func (c *candidate) surprise() float64 {
	if math.IsInf(c.predicted, -1) {
		return 1
	}
	return (c.LogDensity - c.predicted - coreTolerance) / (c.peak - c.predicted + coreTolerance)
}

// candidates holds the latest points of one origin.
type candidates struct {
	list []candidate
}

// add takes the points that have any density, and forgets the oldest past a limit.
func (cs *candidates) add(points []Point, modes []*mode) {
	first := len(cs.list)
	for _, p := range points {
		if p.possible() {
			cs.list = append(cs.list, candidate{Point: p, predicted: math.Inf(-1)})
		}
	}
	fresh := candidates{cs.list[first:]}
	for _, m := range modes {
		fresh.explain(m)
	}
	cs.list = cs.list[max(0, len(cs.list)-mostCandidates):]
}

// explain takes a new mode into the predictions.
func (cs *candidates) explain(m *mode) {
	scratch := make([]float64, len(m.expansion.Centre))
	for i := range cs.list {
		c := &cs.list[i]
		if predicted, peak := m.predict(c.X, scratch); predicted > c.predicted {
			c.predicted, c.peak = predicted, peak
		}
	}
}

// take removes and returns the candidate of highest score, or nil if none scores above -Inf.
func (cs *candidates) take(score func(c *candidate) float64) *candidate {
	best, highest := -1, math.Inf(-1)
	for i := range cs.list {
		if s := score(&cs.list[i]); s > highest {
			best, highest = i, s
		}
	}
	if best < 0 {
		return nil
	}
	taken := cs.list[best]
	cs.list = slices.Delete(cs.list, best, best+1)
	return &taken
}

// highestUnexplained scores by density those points that the known modes do not account for.
func highestUnexplained(c *candidate) float64 {
	if c.surprise() < unexplained {
		return math.Inf(-1)
	}
	return c.LogDensity
}

// takeFromFamily picks a family by its size, and takes its best. A probe that has half hit a narrow mode
// stands out among its like, and not beside probes in which another parameter explains the data away.
func (cs *candidates) takeFromFamily(rng *framework.Stream) *candidate {
	if len(cs.list) == 0 {
		return nil
	}
	family := cs.list[rng.IntN(len(cs.list))].family
	return cs.take(func(c *candidate) float64 {
		if c.family != family {
			return math.Inf(-1)
		}
		return highestUnexplained(c)
	})
}

// Among points in a heavy tail, or a steep one, those of another mode would not stand out.
func heavy(surprise float64) bool { return surprise >= unexplained }
func steep(surprise float64) bool { return surprise < -unexplained }

// mostly reports whether half the points lie in such a tail.
func (cs *candidates) mostly(tail func(surprise float64) bool) bool {
	count := 0
	for i := range cs.list {
		if tail(cs.list[i].surprise()) {
			count++
		}
	}
	return count > len(cs.list)/2
}

// mostSurprising scores the points that lie above what the known modes predict, by how far.
func mostSurprising(c *candidate) float64 {
	if surprise := c.surprise(); surprise > leastSurprise {
		return surprise
	}
	return math.Inf(-1)
}

func (cs *candidates) State(a *framework.Archive) {
	listState(a, &cs.list, func(c *candidate) {
		c.State(a)
		a.Float(&c.predicted, &c.peak)
	})
}
