package vec

import "math"

// Sin sets dst = sin x.
func Sin(dst, x []float64) { within(dst, x, -0x1p40, 0x1p40, sin, math.Sin) }

// Cos sets dst = cos x.
func Cos(dst, x []float64) { within(dst, x, -0x1p40, 0x1p40, cos, math.Cos) }

// NormalCDF sets dst = Φ(x), within 8 ulp.
func NormalCDF(dst, x []float64) { normalCDF(dst, x) }

// Lgamma sets dst = log |Γ(x)|, within 1e-14 of the larger of 1 and its size.
func Lgamma(dst, x []float64) {
	within(dst, x, 0x1p-1000, 0x1p1000, lgamma, func(x float64) float64 {
		y, _ := math.Lgamma(x)
		return y
	})
}

// Digamma sets dst to the derivative of [Lgamma], as closely for positive x.
func Digamma(dst, x []float64) { within(dst, x, 0x1p-1000, 0x1p1000, digamma, farDigamma) }

// farDigamma uses ψ(1 - x) - ψ(x) = π cot πx (DLMF 5.5.4).
func farDigamma(x float64) float64 {
	switch {
	case math.Abs(x) <= 0x1p-1000:
		return -1 / x
	case x > 0:
		return math.Log(x)
	case x < -0x1p52 || x == math.Floor(x) || math.IsNaN(x):
		return math.NaN()
	}
	y := [1]float64{1 - x}
	digamma(y[:], y[:])
	return y[0] - math.Pi/math.Tan(math.Pi*(x-math.Round(x)))
}

// within applies a kernel where lower < x < upper, and another function elsewhere.
func within(dst, x []float64, lower, upper float64, kernel func(dst, x []float64), elsewhere func(float64) float64) {
	if x = x[:len(dst)]; countOutside(x, lower, upper) == 0 {
		kernel(dst, x)
		return
	}
	for i, value := range x {
		if lower < value && value < upper {
			kernel(dst[i:i+1], x[i:])
		} else {
			dst[i] = elsewhere(value)
		}
	}
}
