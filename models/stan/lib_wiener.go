package stan

import (
	"math"
	"strings"
	"sync"

	"gonum.org/v1/gonum/integrate/quad"
)

// addWiener adds the forms of that density in which the drift, and then the start and the delay, vary between trials.
// Each may end in a precision for Stan's derivatives, which has no use here.
func (l library) addWiener() {
	for _, n := range []int{6, 8} {
		term := func(m *machine, x []float64, _ bool) float64 {
			var own [8]float64
			copy(own[:n], x)
			return m.variedWiener(own)
		}
		for _, kind := range []string{"real", "vector"} {
			params := strings.Fields(strings.Repeat(kind+" ", n))
			l.addSummed("wiener_lpdf", params, term)
			l.addSummed("wiener_lpdf", append(params, "real"), term)
		}
	}
}

// driftingWiener has no delay, and a drift that is normal with the standard deviation sv (Blurton, Kesselmeier and Gondan 2017).
func (m *machine) driftingWiener(t, a, w, v, sv float64) float64 {
	distance, variance := m.mul(a, m.sub(1, w)), m.mul(sv, sv)
	spread := m.mul(variance, t)
	tilt := m.sub(m.mul(distance, m.add(m.mul(variance, distance), m.mul(2, v))), m.mul(m.mul(v, v), t))
	still := m.Apply(distributions["wiener"].density, t, a, 0, w, 0)
	return m.add(still, m.mul(0.5, m.sub(m.div(tilt, m.add(1, spread)), m.Apply(opLog1p, spread))))
}

// node is one of a rule for the mean of a function over (0, 1).
type node struct{ at, weight float64 }

func legendre(n int) func() []node {
	return sync.OnceValue(func() (nodes []node) {
		for i := range n {
			at, weight := quad.Legendre{}.FixedLocationSingle(n, i, 0, 1)
			nodes = append(nodes, node{at, weight})
		}
		return nodes
	})
}

// These give about eight digits, and four where starts come very near the boundary.
var startNodes, delayNodes, oneNode = legendre(10), legendre(20), legendre(1)

// variedWiener averages over a start that is uniform in a width sw about w, and a delay that is uniform from t0 to t0 + st0.
// The integral in time is taken in its square root, since the density rises steeply from 0.
func (m *machine) variedWiener(x [8]float64) float64 {
	y, a, t0, w, v, sv, sw, st0 := x[0], x[1], x[2], x[3], x[4], x[5], x[6], x[7]
	for _, margin := range []float64{t0, sv, sw, st0} {
		if !m.holds(m.Apply(opCheckAtMost, 0, margin)) {
			m.rejectf("the delay and the variabilities of wiener cannot be negative, as %v is", margin)
		}
	}
	t := m.sub(y, t0)
	for _, margin := range []float64{t, a, m.sub(w, m.mul(sw, 0.5)), m.sub(m.sub(1, w), m.mul(sw, 0.5))} {
		if !m.holds(m.Apply(opCheckLess, 0, margin)) {
			m.rejectf("wiener needs a time past its delay, a positive separation, and every start between 0 and 1")
		}
	}
	starts, delays := startNodes(), delayNodes()
	if sw == 0 {
		starts = oneNode()
	}
	if st0 == 0 {
		delays = oneNode()
	}
	whole := m.Apply(opCheckLess, st0, t) // else the longest delays end after y
	first, last := m.where(whole, m.sqrt(m.where(whole, m.sub(t, st0), 1)), 0), m.sqrt(t)
	scale := m.div(2, m.mul(m.add(first, last), m.Apply(opMax, 1, m.div(st0, t))))
	var terms []float64
	for _, delay := range delays {
		root := m.add(first, m.mul(m.sub(last, first), delay.at))
		time, weight := m.mul(root, root), m.log(m.mul(m.mul(root, scale), delay.weight))
		for _, start := range starts {
			own := m.driftingWiener(time, a, m.add(w, m.mul(sw, start.at-0.5)), v, sv)
			terms = append(terms, m.add(own, m.add(weight, math.Log(start.weight))))
		}
	}
	return m.LogSumExp(terms)
}
