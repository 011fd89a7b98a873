package autodiff

import "math"

// Exp returns eᵛ.
func Exp(v Value) Value { return each(fnExp, nil, v) }

// Log returns the natural logarithm of v.
func Log(v Value) Value {
	return each(fnLog, func(args []Value) Value {
		v := args[0]
		if exponent, ok := Exponent(v); ok {
			return exponent
		}
		if odds, ok := LogOdds(v); ok {
			return Softplus(odds.Neg()).Neg()
		}
		if z, ok := Probit(v); ok {
			return LogNormalCDF(z)
		}
		if factor, rest := v.split(); rest != v && factor.bounds().lower > 0 {
			return Log(factor).Add(Log(rest))
		}
		if v.isOp(sum{}) && v.args[0].isOp(fnExp) { // which would underflow
			return LogSumExp(v.args[0].args[0].Reshape(v.args[0].size()))
		}
		if v.isOp(fnSqrt) {
			return Log(v.args[0]).Scale(0.5)
		}
		return Value{}
	}, v)
}

// Exponent returns log v if v is Exp(x), perhaps times positive data such as an exposure, so that a
// density can work with the logarithm.
func Exponent(v Value) (x Value, ok bool) {
	if v.isOp(fnMul) && v.args[0].rank > 0 && !v.args[0].varies() && v.args[1].isOp(fnExp) {
		if b := v.args[0].bounds(); b.lower > 0 && b.upper <= math.MaxFloat64 {
			return Log(v.args[0]).Add(v.args[1].args[0]), true
		}
	}
	if !v.isOp(fnExp) {
		return undoParts(v, Exponent)
	}
	return v.args[0], true
}

// LogOdds returns x if v is Logistic(x), so that a density can work with the log odds.
func LogOdds(v Value) (x Value, ok bool) {
	if !v.isOp(fnLogistic) {
		return undoParts(v, LogOdds)
	}
	return v.args[0], true
}

// Probit returns x if v is NormalCDF(x), so that a density can work in both tails.
func Probit(v Value) (x Value, ok bool) {
	if !v.isOp(fnNormalCDF) {
		return undoParts(v, Probit)
	}
	return v.args[0], true
}

// Expm1 returns eᵛ - 1, accurately for small v.
func Expm1(v Value) Value { return each(fnExpm1, nil, v) }

// Log1p returns log(1 + v), accurately for small v.
func Log1p(v Value) Value { return each(fnLog1p, nil, v) }

// Sqrt returns √v.
func Sqrt(v Value) Value {
	return each(fnSqrt, func(args []Value) Value {
		// The tail of a spectral density underflows, and the slope of its root would then need the careful pass.
		if factor, rest := args[0].split(); rest.isOp(fnExp) {
			return Sqrt(factor).Mul(Exp(rest.args[0].Scale(0.5)))
		}
		return Value{}
	}, v)
}

// Logistic returns 1 / (1 + e⁻ᵛ).
func Logistic(v Value) Value { return each(fnLogistic, nil, v) }

// Abs returns |v|.
func Abs(v Value) Value {
	return each(fnAbs, func(args []Value) Value {
		if args[0].bounds().lower >= 0 {
			return args[0]
		}
		if factor, rest := args[0].split(); rest != args[0] {
			return Abs(factor).Mul(Abs(rest))
		}
		return Value{}
	}, v)
}

// Floor rounds down.
func Floor(v Value) Value { return each(fnFloor, nil, v) }

// Ceil rounds up.
func Ceil(v Value) Value { return each(fnCeil, nil, v) }

// Sin returns the sine of v.
func Sin(v Value) Value { return each(fnSin, nil, v) }

// Cos returns the cosine of v.
func Cos(v Value) Value { return each(fnCos, nil, v) }

// Tan returns the tangent of v.
func Tan(v Value) Value { return each(fnTan, nil, v) }

// Asin returns the inverse sine of v.
func Asin(v Value) Value { return each(fnAsin, nil, v) }

// Acos returns the inverse cosine of v.
func Acos(v Value) Value { return each(fnAcos, nil, v) }

// Atan returns the inverse tangent of v.
func Atan(v Value) Value { return each(fnAtan, nil, v) }

// Atan2 returns the angle of the point (x, y).
func Atan2(y, x Value) Value { return each(fnAtan2, nil, y, x) }

// Sinh returns the hyperbolic sine of v.
func Sinh(v Value) Value { return each(fnSinh, nil, v) }

// Cosh returns the hyperbolic cosine of v.
func Cosh(v Value) Value { return each(fnCosh, nil, v) }

// Tanh returns the hyperbolic tangent of v.
func Tanh(v Value) Value { return each(fnTanh, nil, v) }

// Erf returns the error function of v.
func Erf(v Value) Value { return each(fnErf, nil, v) }

// NormalCDF returns the probability that a standard normal is below v.
func NormalCDF(v Value) Value { return each(fnNormalCDF, nil, v) }

// LogNormalCDF returns the logarithm of [NormalCDF], accurately in both tails.
func LogNormalCDF(v Value) Value { return each(fnLogNormalCDF, nil, v) }

// Lgamma returns log |Γ(v)|.
func Lgamma(v Value) Value { return each(fnLgamma, nil, v) }

// LogRising returns log Γ(r + x) - log Γ(r). It keeps its digits for large r, where that difference has none.
func LogRising(r, x Value) Value { return each(fnLogRising, nil, r, x) }

// Digamma returns the derivative of [Lgamma], for use in a [Function]'s. It has none of its own.
func Digamma(v Value) Value { return each(fnDigamma, nil, v) }

// Min returns the smaller of a and b, element by element.
func Min(a, b Value) Value { return each(fnMin, nil, a, b) }

// Max returns the larger of a and b, element by element. Max(v, 0) is the rectifier.
func Max(a, b Value) Value {
	if a.Size() < b.Size() {
		a, b = b, a
	}
	return each(fnMax, nil, a, b)
}
