package stan

import (
	"math"

	"gonum.org/v1/gonum/mathext"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/vec"
)

func (l library) addSpecial() {
	l.addOp("owens_t", "T, T -> each", trace.Binary(dist.OwensT, nil))
	l.addOp("log_modified_bessel_first_kind", "T, T -> each", opOf(logBesselI()))
	l.addOp("bessel_first_kind", "I, T -> each", bessel(math.Jn, 1, -1))
	l.addOp("bessel_second_kind", "I, T -> each", bessel(math.Yn, 1, -1))
	l.addOp("modified_bessel_first_kind", "I, T -> each", bessel(besselI, 1, 1))
	l.addOp("modified_bessel_second_kind", "I, T -> each", bessel(besselK, -1, -1))
	lambertSlope := func(_, w ad.Value) ad.Value { return ad.Exp(w.Neg()).Div(w.Shift(1)) }
	l.addOp("lambert_w0", "T -> each", special(func(x float64) float64 { return lambertW(x, 1) }, lambertSlope))
	l.addOp("lambert_wm1", "T -> each", special(func(x float64) float64 { return lambertW(x, -1) }, lambertSlope))
	l.addOp("trigamma", "T -> each", special(trigamma, func(x, _ ad.Value) ad.Value { return tetragamma.Of(x) }))
	l.addOp("std_normal_log_qf", "T -> each", special(normalQuantileOfLog, func(logP, z ad.Value) ad.Value {
		return ad.Exp(logP.Add(ad.Square(z).Scale(0.5))).Scale(math.Sqrt2 * math.SqrtPi)
	}))
	l.addOp("inv_inc_beta", "real, real, real -> real", &trace.Op{Build: betaQuantile})
	for name, step := range map[string]float64{"rising_factorial": 1, "falling_factorial": -1} {
		l.addBinary(name, "T, I -> exact", func(m *machine, x, n float64) float64 { return m.factorialPower(x, m.integer(n), step) })
	}
}

func opOf(f *ad.Function) *trace.Op {
	return &trace.Op{Build: func(a []ad.Value) ad.Value { return f.Of(a...) }}
}

// factorialPower is x (x + step) (x + 2 step) ..., with n factors.
func (m *machine) factorialPower(x float64, n int, step float64) float64 {
	if n < 0 {
		m.rejectf("the number of factors must be 0 or more, not %v", float64(n))
	}
	product := 1.0
	for k := range min(n, 400) { // by when it is 0 or has overflowed
		product = m.mul(product, m.add(x, step*float64(k)))
	}
	return product
}

// bessel makes an operation of a whole order and a number, whose derivative is (below f(n-1) + above f(n+1)) / 2.
func bessel(eval func(n int, x float64) float64, below, above float64) *trace.Op {
	const highestOrder = 1e6 // the work grows with it
	f := &ad.Function{Eval: func(a []float64) float64 {
		if !(math.Abs(a[0]) <= highestOrder) {
			return math.NaN()
		}
		return eval(int(a[0]), a[1])
	}}
	f.Partial = func(_ ad.Value, a []ad.Value, arg int) ad.Value {
		if arg == 0 {
			return ad.Value{}
		}
		return f.Of(a[0].Shift(-1), a[1]).Scale(below / 2).Add(f.Of(a[0].Shift(1), a[1]).Scale(above / 2))
	}
	return opOf(f)
}

func besselI(n int, x float64) float64 {
	logI, _ := sumBesselI(math.Abs(float64(n)), math.Abs(x))
	if x < 0 && n%2 != 0 {
		return -math.Exp(logI)
	}
	return math.Exp(logI)
}

func logBesselI() *ad.Function {
	inOrder := &ad.Function{Eval: func(a []float64) float64 {
		_, slope := sumBesselI(a[0], a[1])
		return slope
	}}
	f := &ad.Function{Eval: func(a []float64) float64 {
		logI, _ := sumBesselI(a[0], a[1])
		return logI
	}}
	f.Partial = func(y ad.Value, a []ad.Value, arg int) ad.Value {
		if arg == 0 {
			return inOrder.Of(a...)
		}
		return ad.Exp(f.Of(a[0].Shift(1), a[1]).Sub(y)).Add(ad.Where(a[0], a[0].Div(a[1]), constant(y, 0)))
	}
	return f
}

// sumBesselI gives log I_v(x) and its derivative in v. It sums (x/2)^(2k+v) / (k! Γ(k+v+1)) both ways from the
// largest term, or for large arguments takes Debye's expansion (DLMF 10.41.3).
func sumBesselI(v, x float64) (logI, slope float64) {
	r := math.Hypot(v, x)
	switch {
	case !(v >= 0 && x >= 0):
		return math.NaN(), math.NaN()
	case x == 0:
		return math.Log(truth(v == 0)), 0
	case r > 1e5:
		logRatio := math.Log(x) - math.Log(v+r)
		return r + v*logRatio - math.Log(2*math.Pi*r)/2 + (3-5*v/r*v/r)/(24*r), logRatio - v/r/r/2
	}
	peak, sum, shift := math.Floor((r-v)/2), 1.0, 0.0
	for k, term, harmonic := peak+1, 1.0, 0.0; term > 1e-17; k++ {
		term, harmonic = term*x*x/(4*k*(k+v)), harmonic+1/(k+v)
		sum, shift = sum+term, shift+term*harmonic
	}
	for k, term, harmonic := peak, 1.0, 0.0; k > 0 && term > 1e-17; k-- {
		term, harmonic = term*4*k*(k+v)/(x*x), harmonic-1/(k+v)
		sum, shift = sum+term, shift+term*harmonic
	}
	logHalf := math.Log(x / 2)
	return (2*peak+v)*logHalf - logGamma(peak+1) - logGamma(peak+v+1) + math.Log(sum), logHalf - mathext.Digamma(peak+v+1) - shift/sum
}

// besselK is ∫ exp(-x cosh t) cosh(n t) dt from 0 on, for which the trapezoid rule converges exponentially.
func besselK(n int, x float64) float64 {
	order := math.Abs(float64(n))
	if !dist.Positive.Holds(x) {
		return 1 / math.Sqrt(x) // which has the same limits
	}
	step, peak := min(0.2, 0.5/math.Sqrt(math.Hypot(order, x))), math.Asinh(order/x)
	exponent := func(t float64) float64 { return order*t - x*math.Cosh(t) }
	sum := 1.0 // of exp(n t - x cosh t) over the whole line, which is twice that integral
	for _, h := range [2]float64{step, -step} {
		for k, term := 1.0, 1.0; term > 1e-18; k++ {
			term = math.Exp(order*k*h - 2*x*math.Sinh(peak+k*h/2)*math.Sinh(k*h/2))
			sum += term
		}
	}
	return math.Exp(exponent(peak) + math.Log(sum*step/2))
}

// lambertW solves w exp(w) = x, on the side of w = -1 that the sign gives.
func lambertW(x, side float64) float64 {
	p := side * math.Sqrt(2*math.FMA(math.E, x, 1))
	w := -1 + p*(1-p*(1.0/3-p*11/72)) // the series about the branch point
	switch {
	case x == -1/math.E:
		return -1
	case side < 0 && x >= 0:
		return math.Log(-x)
	case math.Abs(p) < 1e-4:
		return w
	case x == 0 || math.IsInf(x, 1):
		return x
	case x > -0.25 && side < 0:
		w = math.Log(-x) - math.Log(-math.Log(-x))
	case x > -0.25:
		w = math.Log1p(x)
	}
	for range 8 { // Newton's method on w + log(w / x)
		logRatio := math.Log(w / x)
		if math.IsInf(logRatio, 1) {
			logRatio = math.Log(-w) - math.Log(-x)
		}
		w -= w * (w + logRatio) / (1 + w)
	}
	return w
}

var tetragamma = &ad.Function{Eval: func(a []float64) float64 {
	switch x := a[0]; {
	case x > 0:
		return -2 * mathext.Zeta(3, x)
	case x < 0:
		ratio := math.Pi / math.Sin(math.Pi*x)
		return -2*mathext.Zeta(3, 1-x) - 2*math.Cos(math.Pi*x)*ratio*ratio*ratio
	}
	return math.NaN()
}}

func normalQuantileOfLog(logP float64) float64 {
	switch {
	case logP > -math.Ln2:
		return -normalQuantile(-math.Expm1(logP))
	case logP > -700 || math.IsInf(logP, -1):
		return normalQuantile(math.Exp(logP))
	}
	z, logCDF := []float64{-math.Sqrt2 * math.Sqrt(-logP)}, []float64{0}
	for range 5 { // Newton's method, with the slope that log Φ has far out
		vec.LogNormalCDF(logCDF, z)
		z[0] += (logCDF[0] - logP) / (z[0] + 1/z[0])
	}
	return z[0]
}

var roughBetaQuantile = &ad.Function{Eval: func(a []float64) float64 {
	if !dist.Positive.Holds(a[0]) || !dist.Positive.Holds(a[1]) || !dist.Probability.Holds(a[2]) {
		return math.NaN()
	}
	return mathext.InvRegIncBeta(a[0], a[1], a[2])
}}

// betaQuantile takes a, b and p. It ends with a step of Newton's method, whose derivatives are those of the root.
func betaQuantile(a []ad.Value) ad.Value {
	x := roughBetaQuantile.Of(a...)
	below := ad.Exp(dist.Beta.LogMass(constant(x, 0), x, a[0], a[1]))
	step := a[2].Sub(below).Div(ad.Exp(dist.Beta.LogDensity(x, a[0], a[1])))
	return x.Graph().Seamless(func() ad.Value {
		return x.Add(ad.Where(ad.Abs(step).Less(ad.Min(x, x.Neg().Shift(1))), step, constant(x, 0)))
	})
}
