package hmc

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// A regression on few rows has a stiff direction for each row, and its prior's variance in all the rest.
func TestAFewStiffDirectionsAreFoundAmongMany(t *testing.T) {
	const n, stiff, draws, precision = 600, 20, 100, 300.0
	rng := framework.NewStream(1)
	directions := mat.NewDense(stiff, n, nil)
	linalg.FillNormal(rng, directions.RawMatrix().Data)
	orthonormalise(directions)
	stretch := func(x []float64, factor float64) {
		for k := range stiff {
			vec.Axpy(x, (factor-1)*vec.Dot(x, directions.RawRowView(k)), directions.RawRowView(k))
		}
	}
	l, m := newLowRankAdapter(make([]framework.Coordinate, n)), newMetric(n)
	for k := range draws {
		x, g := make([]float64, n), make([]float64, n)
		linalg.FillNormal(rng, x)
		stretch(x, 1/math.Sqrt(precision))
		vec.Scale(g, -1, x)
		stretch(g, precision)
		l.history.Add(k, x, g, []float64{0})
	}
	l.fit(&m, l.fitDiagonal(&m), rng, draws)
	if len(m.eigenvalues) != stiff {
		t.Errorf("the rank is %d, want %d", len(m.eigenvalues), stiff)
	}
	var left []float64
	for k := range stiff {
		variance := make([]float64, n)
		m.apply(variance, directions.RawRowView(k))
		left = append(left, precision*vec.Dot(variance, directions.RawRowView(k)))
	}
	if bulk := vec.Sum(m.variance) / n; slices.Max(left) > 8 || math.Abs(bulk-1) > 0.2 {
		t.Errorf("the metric is too wide by %.1f along the stiff directions, and is %.2f elsewhere", left, bulk)
	}
}
