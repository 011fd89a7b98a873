package main

import "math"

const (
	ln2Low   = 2.3190468138462996e-17 // log 2 - float64(log 2)
	rounder  = 0x1.8p52               // adding it leaves the nearest whole number in the low bits
	bias     = 1023
	signBit  = 1 << 63
	fraction = 1<<52 - 1
)

// Interpolants at Chebyshev points, as mpmath.chebyfit gives them.
var (
	// (eʳ - 1 - r) / r² for |r| ≤ ½ log 2, to 1.4e-18.
	expSeries = []float64{
		0.5, 0.1666666666666667, 0.04166666666666667, 0.008333333333326136, 0.0013888888888883748, 0.00019841269874820627,
		2.4801587325547743e-05, 2.7557255400206422e-06, 2.75572736431103e-07, 2.5105217004720745e-08, 2.0914686968086876e-09,
	}
	// (2 atanh(s) / s - 2) / s², in s², for |s| ≤ 3 - 2√2, to 3.1e-16.
	logSeries = []float64{
		0.666666666666667, 0.39999999999899444, 0.2857142862600327, 0.22222211130259878,
		0.18182889455674947, 0.15331710618210773, 0.14616585424888623,
	}
)

func abs(x *value) *value         { return apply(opAnd, x, pattern(signBit-1)) }
func negativeAbs(x *value) *value { return apply(opOr, x, pattern(signBit)) }

// reduce writes x = n log 2 + r with n whole and |r| ≤ ½ log 2 (Cody and Waite 1980). The low bits
// of biased hold the exponent field of 2ⁿ.
func reduce(x *value) (n, r, biased *value) {
	biased = fma(x, number(math.Log2E), number(rounder+bias))
	n = sub(biased, number(rounder+bias))
	return n, fnma(n, number(ln2Low), fnma(n, number(math.Ln2), x)), biased
}

// boundedExp is eˣ for x up to 710.
func boundedExp(x *value, hasScale bool) *value {
	n, r, _ := reduce(atLeast(x, -746))
	p := polynomial(r, append([]float64{1, 1}, expSeries...))
	if hasScale {
		return apply(opScale, p, n)
	}
	// 2ⁿ may be out of range, and its two halves are not. Only the second product rounds.
	half := fma(n, number(0.5), number(rounder+bias))
	rest := add(sub(n, sub(half, number(rounder+bias))), number(rounder+bias))
	return mul(mul(p, apply(opUp, half)), apply(opUp, rest))
}

// quotient is a / (d + low), given the inverse of d, with one step of Newton's method.
func quotient(a, d, low, inverse *value) *value {
	q := mul(a, inverse)
	return fma(fnma(q, low, fnma(q, d, a)), inverse, q)
}

// expm1 is eˣ - 1 = 2ⁿ (eʳ - 1) + (2ⁿ - 1), for |x| < 700.
func expm1(x *value) *value {
	_, r, biased := reduce(x)
	q := fma(polynomial(r, expSeries), mul(r, r), r)
	power := apply(opUp, biased)
	return fma(q, power, sub(power, number(1)))
}

// tanh x = E / (E + 2) for x ≥ 0, where E = e²ˣ - 1.
func tanh(x *value) *value {
	a := atMost(abs(x), 20)
	e := expm1(add(a, a))
	d := add(e, number(2))
	t := quotient(e, d, sub(e, sub(d, number(2))), div(number(1), d))
	return apply(opOr, t, apply(opAnd, x, pattern(signBit)))
}

// quickTanh trades an ulp or two for a third of the time. With 2|x| = n log 2 + r and the Padé
// approximant eʳ = (E + O) / (E - O), of even and odd parts E and O,
// tanh |x| = ((2ⁿ - 1) E + (2ⁿ + 1) O) / ((2ⁿ + 1) E + (2ⁿ - 1) O).
func quickTanh(x *value) *value {
	a := atMost(abs(x), 20)
	biased := fma(a, number(2*math.Log2E), number(rounder+bias))
	h := fnma(sub(biased, number(rounder+bias)), number(math.Ln2/2), a) // r / 2
	z := mul(h, h)
	even := polynomial(z, []float64{1, 5.0 / 11, 2.0 / 99, 1.0 / 10395})
	odd := mul(polynomial(z, []float64{1, 4.0 / 33, 1.0 / 495}), h)
	power := apply(opUp, biased)
	less, more := sub(power, number(1)), add(power, number(1))
	t := div(fma(less, even, mul(more, odd)), fma(more, even, mul(less, odd)))
	return apply(opOr, t, apply(opAnd, x, pattern(signBit)))
}

// sigmoid holds what the logistic function and softplus share: 1 + e^-|x| = d + low.
type sigmoid struct{ numerator, d, low, inverse *value }

func newSigmoid(x *value, hasScale bool) sigmoid {
	e := boundedExp(negativeAbs(x), hasScale)
	d := add(e, number(1))
	return sigmoid{ifLess(x, number(0), e, number(1)), d, sub(e, sub(d, number(1))), div(number(1), d)}
}

func (s sigmoid) logistic() *value { return quotient(s.numerator, s.d, s.low, s.inverse) }

// split writes a positive normal number as 2ᵏ m, with √½ ≤ m < √2.
func split(x *value) (k, m *value) {
	lowest := math.Float64bits(math.Sqrt2 / 2)
	shifted := apply(opPlus, x, pattern(math.Float64bits(1)-lowest))
	k = sub(apply(opOr, apply(opDown, shifted), number(0x1p52)), number(0x1p52+bias))
	return k, apply(opPlus, apply(opAnd, shifted, pattern(fraction)), pattern(lowest))
}

// logOfParts is log(2ᵏ m) + small, where small may be nil. With f = m - 1 and s = f / (2 + f),
// log m = 2 atanh s = f - s (f - R), where R = 2s²/3 + 2s⁴/5 + ...
func logOfParts(k, m, small *value) *value {
	f := sub(m, number(1))
	s := div(f, add(m, number(1)))
	z := mul(s, s)
	if small == nil {
		small = mul(k, number(ln2Low))
	} else {
		small = fma(k, number(ln2Low), small)
	}
	rest := fnma(s, fnma(polynomial(z, logSeries), z, f), small)
	return fma(k, number(math.Ln2), add(f, rest))
}

// logLimits returns y, or else log x where x is zero, negative, infinite or NaN.
func logLimits(x, y *value) *value {
	y = ifLess(x, number(math.Inf(1)), y, x)
	y = ifLess(x, number(0), number(math.NaN()), y)
	return ifEqual(x, number(0), number(math.Inf(-1)), y)
}

func logarithm(x *value) *value {
	k, m := split(ifLess(x, number(0x1p-1022), mul(x, number(0x1p54)), x))
	return logLimits(x, logOfParts(ifLess(x, number(0x1p-1022), sub(k, number(54)), k), m, nil))
}

// log(1 + x) = log u + (1 + x - u) / u, where u is 1 + x rounded.
func log1p(x *value) *value {
	u := add(x, number(1))
	small := div(sub(x, sub(u, number(1))), u)
	k, m := split(u)
	return ifEqual(x, number(0), x, logLimits(u, logOfParts(k, m, small)))
}

// log(1 + eˣ) = max(x, 0) + log(1 + e^-|x|).
func softplus(x *value, s sigmoid) *value { return add(s.logOfD(), atLeast(x, 0)) }

func (s sigmoid) logOfD() *value {
	small := mul(s.low, s.inverse)
	k, m := split(s.d)
	return logOfParts(k, m, small)
}

// contest gives the parts of log(eˣ + eʸ) = max(x, y) + log(1 + e^-|x - y|). Equal infinities differ by 0.
func contest(x, y *value, hasScale bool) (peak *value, s sigmoid) {
	peak = apply(opMax, x, y)
	return peak, newSigmoid(ifEqual(x, y, number(0), sub(x, y)), hasScale)
}
