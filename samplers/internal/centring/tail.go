package centring

import (
	"cmp"
	"math"
	"slices"
)

// tail draws in a logarithm or logit whose density falls very slowly, as under dirichlet(0.01) or gamma(0.01, 0.01).
// That tail is hundreds of times as long as the wall on its other side is steep, and no one step size suits both. With
//
//	x = centre + y + reach × [logistic(y - right) - logistic(-y - left)]
//
// each is about a unit wide in y, and trajectories turn before the value underflows.
type tail struct {
	at                  int
	centre, left, right float64 // a side with no tail is at infinity
	slope, bend         float64 // the first two derivatives at the point that was mapped last
}

func (t *tail) value(y float64) float64 {
	up, down := 1/(1+math.Exp(t.right-y)), 1/(1+math.Exp(t.left+y))
	t.slope = 1 + tailReach*(up*(1-up)+down*(1-down))
	t.bend = tailReach * (up*(1-up)*(1-2*up) - down*(1-down)*(1-2*down))
	return t.centre + y + tailReach*(up-down)
}

func (t *tail) forward(x []float64) (logJacobian float64) {
	x[t.at] = t.value(x[t.at])
	return math.Log(t.slope)
}

func (t *tail) inverse(x []float64) (logJacobian float64) {
	const halvings = 62 // of the reach, down to rounding
	root, step := x[t.at]-t.centre, float64(tailReach)
	for range halvings {
		step /= 2
		root -= math.Copysign(step, t.value(root)-x[t.at])
	}
	x[t.at] = root
	return math.Log(t.slope)
}

func (t *tail) pull(grad []float64) { grad[t.at] = grad[t.at]*t.slope + t.bend/t.slope }

// fitTail returns the map of a coordinate, or nil if the draws show no long tail. In one, the gradient is the rate of its fall.
func fitTail(draws []draw, at int) *tail {
	sorted := slices.SortedFunc(slices.Values(draws), func(a, b draw) int { return cmp.Compare(a.x[at], b.x[at]) })
	lowest, highest := sorted[0], sorted[len(sorted)-1]
	left, right := lowest.x[at] < -tailStart, highest.x[at] > tailStart
	// A tail that falls more slowly yet has weight where values underflow, which divergences must go on showing.
	long := func(rate float64) bool { return slowestRate < rate && rate < fastestRate }
	if left && !long(lowest.total[at]) || right && !long(-highest.total[at]) {
		return nil
	}
	switch far := math.Inf(1); {
	case left && right:
		return &tail{at: at}
	case left:
		return &tail{at: at, centre: max(highest.x[at], -farthestWall), left: math.Log(tailReach), right: far}
	case right:
		return &tail{at: at, centre: min(lowest.x[at], farthestWall), left: far, right: math.Log(tailReach)}
	}
	return nil
}
