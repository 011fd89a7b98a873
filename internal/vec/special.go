package vec

import "math"

// Sin sets dst = sin x.
func Sin(dst, x []float64) { within(dst, x, -0x1p40, 0x1p40, sin, math.Sin) }

// Cos sets dst = cos x.
func Cos(dst, x []float64) { within(dst, x, -0x1p40, 0x1p40, cos, math.Cos) }

// NormalCDF sets dst = Φ(x), within 8 ulp.
func NormalCDF(dst, x []float64) { normalCDF(dst, x) }

// LogNormalCDF sets dst = log Φ(x), as closely.
func LogNormalCDF(dst, x []float64) {
	within(dst, x, -40, math.Inf(1), logNormalCDF, func(x float64) float64 {
		if x > 0 {
			return 0
		}
		w := 1 / (x * x) // DLMF 7.12.1
		return -x*x/2 - math.Log(-x*math.Sqrt2*math.SqrtPi) + math.Log1p(-w*(1-3*w*(1-5*w*(1-7*w))))
	})
}

// Expm1 sets dst = eˣ - 1.
func Expm1(dst, x []float64) { within(dst, x, -700, 700, expm1, math.Expm1) }

// Sinh sets dst = sinh x.
func Sinh(dst, x []float64) { within(dst, x, -700, 700, sinh, math.Sinh) }

// Cosh sets dst = cosh x.
func Cosh(dst, x []float64) { within(dst, x, -700, 700, cosh, math.Cosh) }

// Pow sets dst = xʸ. For positive x that is exp(y log x), which loses an ulp for each unit of y log x.
func Pow(dst, x, y []float64) {
	const least, most = 0x1p-1022, math.MaxFloat64
	if x, y = x[:len(dst)], y[:len(dst)]; countOutside(x, least, most)+countOutside(y, -most, most) == 0 {
		pow(dst, x, y)
		return
	}
	for i, base := range x {
		if least < base && base < most && math.Abs(y[i]) < most {
			pow(dst[i:i+1], x[i:], y[i:])
		} else {
			dst[i] = math.Pow(base, y[i])
		}
	}
}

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
