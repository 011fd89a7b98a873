package proposals

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/vec"
)

// approach brings a chain in from a start very far out, where a trajectory would turn the whole fall
// into speed, and where rounding in the log density can pass for an energy error and freeze the
// step size. It climbs by line searches along the gradient, scaled for each coordinate by its last
// secant, and stops once a climb gains no more than a funnel's neck could give.
func (d *dynamics) approach(t framework.Target) error {
	const mostClimbs = 100
	n := len(d.coordinates)
	gradient, direction, scales := make([]float64, n), make([]float64, n), make([]float64, n)
	var last, lastGradient []float64
	for range mostClimbs {
		if err := t.Gradient(gradient); err != nil {
			return err
		}
		x, here := t.Current()
		if last == nil {
			vec.Fill(scales, 1/math.Sqrt(vec.Dot(gradient, gradient)))
		}
		for i := range last {
			if secant := math.Abs(d.coordinates[i].Difference(x[i], last[i]) / (gradient[i] - lastGradient[i])); secant > 0 && isFinite(secant) {
				scales[i] = secant
			}
		}
		last, lastGradient = slices.Clone(x), slices.Clone(gradient)
		vec.Mul(direction, scales, gradient)
		there, err := lineSearch(t, last, here, direction, math.Inf(1), nil)
		if enough := 30 + 10*float64(n); err != nil || there-here < enough {
			return err
		}
	}
	return nil
}
