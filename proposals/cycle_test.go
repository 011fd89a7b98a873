package proposals

import (
	"math"
	"testing"

	"temper.example/temper/framework"
)

// The fit is made by hand, so that it has every part of a chart at once, and so poor that many points are strays.
func TestCycleIsInvariantOnEveryKindOfChart(t *testing.T) {
	line := framework.Coordinate{Lower: math.Inf(-1), Upper: math.Inf(1), Spread: 1}
	coordinates := []framework.Coordinate{{Lower: -math.Pi, Upper: math.Pi, Periodic: true, Spread: 1}, line, line}
	fit := &studentMixture{
		chart: chart{
			coordinates: coordinates, centre: []float64{2, 0.3, -0.2},
			windings: []winding{{angle: 0, slopes: []float64{0, 1.5, -0.5}, offset: 0.4}},
			shears:   []shear{{along: []float64{0, 1, 0}, bend: []float64{0.3, 0, 0.4}, middle: 0.1}},
			skews:    []skew{{0, 0.2, 1, 0.5}, {1, -0.3, 0.7, -0.8}, {2, 0, 1.5, 0.8}},
		},
		freedom: 12, weights: []float64{0.3, 0.7},
		components: []component{
			{mean: []float64{1, 0.5, 0}, factor: triangle{1.2, 0.1, 0.4, 0, 0.2, 0.5}},
			{mean: []float64{-1, -0.5, 0.3}, factor: triangle{0.8, 0, 0.5, -0.2, 0, 0.4}},
		},
	}
	fit.prepare()
	c := &cycle{
		walk: &walk{width: width{coordinates: coordinates, scale: 1, std: []float64{1, 1, 1}}}, fit: fit, crank: 0.7,
		weights: [jumpKinds]float64{0.05, 0.05, 0.4, 0.5}, jump: make([]float64, 3), from: make([]float64, 3), charted: make([]float64, 3),
	}
	// Exact draws from a uniform angle and two normals must stay so, which leaves no mean change in any function of them.
	const draws = 100_000
	measure := func(x []float64) [6]float64 {
		return [6]float64{math.Sin(x[0]), math.Cos(x[0]), x[1], x[2], x[1] * x[1], x[2] * x[2]}
	}
	var sums, squares [6]float64
	rng, to := framework.NewStream(1), make([]float64, 3)
	for range draws {
		from := []float64{math.Pi * (2*rng.Float64() - 1), rng.NormFloat64(), rng.NormFloat64()}
		logHastings := c.proposeWithFit(rng, from, to)
		before, after := measure(from), measure(to)
		accepted := min(1, math.Exp(logHastings+(before[4]+before[5]-after[4]-after[5])/2))
		for i := range sums {
			change := accepted * (after[i] - before[i])
			sums[i], squares[i] = sums[i]+change, squares[i]+change*change
		}
	}
	for i := range sums {
		if z := sums[i] / math.Sqrt(squares[i]); !(math.Abs(z) < 4) {
			t.Errorf("the mean of function %d moves by %.1f standard errors", i, z)
		}
	}
}
