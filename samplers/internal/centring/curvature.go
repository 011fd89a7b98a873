package centring

import (
	"math"
	"slices"
)

// measure gives D where it has ties, as the mean of the likelihood's curvature at some of the draws. A regression
// would not do: where effects can stand in for each other D is singular, and its noise would swamp their priors.
func (l *layer) measure(draws []draw, gradients Gradients) []float64 {
	n, colours := len(l.members), l.pairs.colours(len(l.members))
	places, neighbours := map[pair]int{}, l.pairs.neighbours(n)
	for k, t := range l.pairs {
		places[t] = n + k
	}
	var widths []float64
	for _, e := range l.effects {
		widths = append(widths, e.widths...)
	}
	sums, counts := make([]float64, n+len(l.pairs)), make([]float64, n+len(l.pairs))
	g, x, step := newGradient(len(draws[0].x)), slices.Clone(draws[0].x), make([]float64, n)
	slopes := func(x []float64) []float64 {
		if !gradients(x, g.prior, g.like) {
			return nil
		}
		return l.inward(g.like)
	}
	sites := max(fewestCurvatures, min(mostCurvatures, curvatureCalls/len(colours)))
	for site := range sites {
		d := draws[len(draws)-1-site*len(draws)/sites]
		l.locate(d.x)
		h, level := picked(l.machine.values, l.seen), slopes(d.x)
		for c := 0; c < len(colours) && level != nil; c++ {
			clear(step)
			copy(x, d.x)
			for _, j := range colours[c] {
				if step[j] = curvatureStep * widths[j] / h[j]; !finite(step[j]) {
					step[j] = 0
				}
				x[l.members[j]] += step[j]
			}
			for k, t := range l.outward {
				x[l.members[t.i]] += l.machine.values[l.outwardSlots[k]] * step[t.j]
			}
			moved := slopes(x)
			add := func(place, i, j int) {
				if curvature := (level[i] - moved[i]) / h[i] / (h[j] * step[j]); finite(curvature) {
					sums[place], counts[place] = sums[place]+curvature, counts[place]+1
				}
			}
			for k := 0; k < len(colours[c]) && moved != nil; k++ {
				j := colours[c][k]
				add(j, j, j)
				for _, i := range neighbours[j] {
					add(places[pairOf(i, j)], i, j)
				}
			}
		}
	}
	for k := range sums {
		sums[k] /= max(1, counts[k])
	}
	l.makePositive(sums)
	return sums
}

// makePositive raises the diagonal of D until it has a Cholesky factor (Gill and Murray 1974).
func (l *layer) makePositive(weights []float64) {
	n, rest := len(l.members), map[pair]float64{}
	for i := range n {
		weights[i] = math.Abs(weights[i]) * (1 + ridge)
		rest[pair{i, i}] = weights[i]
	}
	for k, t := range l.pairs {
		rest[t] = weights[n+k]
	}
	for _, c := range l.columns {
		j := c.pivot
		pivot := math.Abs(rest[pair{j, j}])
		for _, i := range c.later {
			if tie := rest[pairOf(i, j)]; weights[i] > 0 {
				pivot = max(pivot, tie*tie/weights[i])
			}
		}
		weights[j] += pivot - rest[pair{j, j}]
		for k := 0; k < len(c.later) && pivot > 0; k++ {
			for _, other := range c.later[:k+1] {
				rest[pairOf(c.later[k], other)] -= rest[pairOf(c.later[k], j)] / pivot * rest[pairOf(other, j)]
			}
		}
	}
}
