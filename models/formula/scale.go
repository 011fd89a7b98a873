package formula

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/formulalang"
)

// onDataScale undoes any transformation of a left side. Through a curve, an expected value is an integral over the
// normal law whose standard deviations predict returns, or NaN for another law. They repeat if they are fewer than the means.
func onDataScale(f formulalang.Forecast, predict func(rng *framework.Stream, x, means, outcomes []float64) []float64) (framework.Predict, error) {
	if !f.Restored.Valid() {
		return func(rng *framework.Stream, x, means, outcomes []float64) { predict(rng, x, means, outcomes) }, nil
	}
	restore, err := compiled([]ad.Value{f.Transformed}, f.Restored)
	return func(rng *framework.Stream, x, means, outcomes []float64) {
		spreads := predict(rng, x, means, outcomes)
		copy(outcomes, restore(outcomes)[0])
		switch {
		case means == nil:
		case f.Curved:
			expect(restore, means, spreads)
		default:
			copy(means, restore(means)[0])
		}
	}, err
}

// expect replaces each mean with E f(Z) for normal Z, by the trapezoidal rule, whose error falls exponentially for a smooth f
// (Trefethen and Weideman 2014). It gives NaN where the sums over the even and the odd points disagree, as they do at a pole.
func expect(f func([]float64) [][]float64, means, spreads []float64) {
	const step, steps, negligible, tolerance = 0.5, 26, 1e-7, 0.05
	z, halves, sizes := make([]float64, len(means)), make([][2]float64, len(means)), make([]float64, len(means))
	for k := -steps; k <= steps; k++ {
		t := float64(k) * step
		weight := step * math.Exp(-t*t/2) / math.Sqrt(2*math.Pi)
		for first := 0; first < len(z); first += len(spreads) {
			floats.AddScaledTo(z[first:][:len(spreads)], means[first:][:len(spreads)], t, spreads)
		}
		for i, y := range f(z)[0] {
			if weight > negligible || !math.IsNaN(y) {
				halves[i][k&1] += weight * y
				sizes[i] += weight * math.Abs(y)
			}
		}
	}
	for i, half := range halves {
		means[i] = half[0] + half[1]
		if math.Abs(half[0]-half[1]) > tolerance*sizes[i] {
			means[i] = math.NaN()
		}
	}
}
