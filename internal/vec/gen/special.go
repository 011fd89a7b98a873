package main

import "math"

// Each of these holds only for some arguments. Package vec sends the others elsewhere.

// Interpolants at Chebyshev points, as mpmath.chebyfit gives them.
var (
	// (sin r / r - 1) / r² and (cos r - 1) / r², in r², for |r| ≤ 1.001 π/4, to 2e-19.
	sinSeries = []float64{
		-0.16666666666666666, 0.008333333333333331, -0.00019841269841265017, 2.755731921930192e-06,
		-2.5052106219521895e-08, 1.6058529572267877e-10, -7.586576588171073e-13,
	}
	cosSeries = []float64{
		-0.5, 0.04166666666666664, -0.0013888888888880693, 2.4801587293630193e-05,
		-2.7557315544387844e-07, 2.087588326175103e-09, -1.1367793938832811e-11,
	}
	// (a + 5) exp(a²/2) Φ(-a), in (a - 5) / (a + 5), for 0 ≤ a ≤ 40, to 5e-19.
	tailSeries = []float64{
		0.769193049750063, -0.6653825028900568, 0.4953056159699761, -0.31353315667128745, 0.16502036617040755,
		-0.06911863870687827, 0.020795066799251923, -0.0029933767618711546, -0.0007978693892060231, 0.0005448989928207337,
		-5.937580789806318e-05, -4.9762456719378356e-05, 1.668164148733726e-05, 3.979807458462373e-06, -2.770724172517054e-06,
		-3.345807048082705e-07, 4.3629597769055444e-07, 4.0188502351482565e-08, -7.014151855271518e-08, -8.56412008240974e-09,
		1.0793477810959656e-08, 2.2231550232580247e-09, -1.158706706841708e-09, -3.8115912168599914e-10,
	}
)

// sine is sin(x + quarters × π/2) for |x| < 2⁴⁰. It writes x = n π/2 + r + low, with π/2 in three parts.
func sine(x *value, quarters float64) *value {
	const halfPiMiddle, halfPiLow = 6.123233995736766e-17, -1.4973849048591698e-33
	n := sub(fma(x, number(2/math.Pi), number(rounder)), number(rounder))
	exact := fnma(n, number(math.Pi/2), x)
	r := fnma(n, number(halfPiMiddle), exact)
	low := fnma(n, number(halfPiLow), fnma(n, number(halfPiMiddle), sub(exact, r)))
	z := mul(r, r)
	sin := add(r, fma(mul(polynomial(z, sinSeries), z), r, low))
	cos := add(fnma(r, low, mul(polynomial(z, cosSeries), z)), number(1))
	quadrant := apply(opUp, fma(n, number(1024), number(rounder+1024*quarters))) // in the top two bits
	y := ifEqual(apply(opAnd, quadrant, pattern(signBit>>1)), number(0), sin, cos)
	return apply(opPlus, y, apply(opAnd, quadrant, pattern(signBit)))
}

// normalTail writes Φ(-|x|) as ratio × exp(exponent). The rounding of x² would cost digits, so it is put back.
func normalTail(x *value) (ratio, exponent *value) {
	a := atMost(abs(x), 40)
	inverse := div(number(1), add(a, number(5)))
	ratio = mul(polynomial(mul(sub(a, number(5)), inverse), tailSeries), inverse)
	half := mul(a, number(-0.5))
	exponent = mul(half, a)
	return fnma(fnma(half, a, exponent), ratio, ratio), exponent
}

// normalCDF is Φ(x).
func normalCDF(x *value, hasScale bool) *value {
	ratio, exponent := normalTail(x)
	tail := mul(boundedExp(exponent, hasScale), ratio)
	return ifLess(x, number(0), tail, sub(number(1), tail))
}

// logNormalCDF is log Φ(x) for x above -40.
func logNormalCDF(x *value, hasScale bool) *value {
	ratio, exponent := normalTail(x)
	tail := mul(boundedExp(exponent, hasScale), ratio)
	rest := sub(number(1), tail)
	small := ifLess(x, number(0), exponent, div(sub(sub(number(1), rest), tail), rest))
	k, m := split(ifLess(x, number(0), ratio, rest))
	return logOfParts(k, m, small)
}

// sinh |x| = (E + E / (E + 1)) / 2, where E = e^|x| - 1, for |x| < 700.
func sinh(x *value) *value {
	e := expm1(abs(x))
	return apply(opOr, mul(add(e, div(e, add(e, number(1)))), number(0.5)), apply(opAnd, x, pattern(signBit)))
}

func cosh(x *value, hasScale bool) *value {
	e := boundedExp(abs(x), hasScale)
	return fma(e, number(0.5), div(number(0.5), e))
}

// The asymptotic series of log Γ and ψ (DLMF 5.11.1 and 5.11.2) are exact to rounding from 8 on.
// A smaller x is raised by Γ(x + 8) = Γ(x) x (x + 1) … (x + 7).
func raised(x *value) *value { return ifLess(x, number(8), add(x, number(8)), x) }

// rising gives that product as t (t + 12) times (t + 6) (t + 10), where t = x (x + 7).
func rising(x *value) (t, outer, inner *value) {
	t = mul(x, add(x, number(7)))
	return t, mul(t, add(t, number(12))), mul(add(t, number(6)), add(t, number(10)))
}

func normalLog(x *value) *value {
	k, m := split(x)
	return logOfParts(k, m, nil)
}

// lgamma is log Γ(x) for x between 2⁻¹⁰⁰⁰ and 2¹⁰⁰⁰.
func lgamma(x *value) *value {
	_, outer, inner := rising(x)
	divisor := normalLog(ifLess(x, number(8), mul(outer, inner), number(1)))
	y := raised(x)
	leading := fma(sub(normalLog(y), number(1)), sub(y, number(0.5)), sub(number(0.5*math.Log(2*math.Pi)-0.5), divisor))
	w := div(number(1), y)
	series := polynomial(mul(w, w), []float64{1.0 / 12, -1.0 / 360, 1.0 / 1260, -1.0 / 1680, 1.0 / 1188, -691.0 / 360360, 1.0 / 156, -3617.0 / 122400})
	return ifEqual(abs(sub(x, number(1.5))), number(0.5), number(0), fma(series, w, leading))
}

// digamma is ψ(x) for the same x.
func digamma(x *value) *value {
	t, outer, inner := rising(x)
	reciprocals := div(mul(fma(add(t, number(6)), inner, mul(add(t, number(8)), outer)), fma(x, number(4), number(14))), mul(outer, inner))
	reciprocals = ifLess(x, number(8), reciprocals, number(0))
	y := raised(x)
	leading := sub(normalLog(y), reciprocals)
	w := div(number(1), y)
	series := polynomial(mul(w, w), []float64{1.0 / 12, -1.0 / 120, 1.0 / 252, -1.0 / 240, 1.0 / 132, -691.0 / 32760, 1.0 / 12, -3617.0 / 8160})
	return fnma(fma(series, w, number(0.5)), w, leading)
}
