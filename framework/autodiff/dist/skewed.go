package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// standardised is (x - location) / scale, for a family whose first two arguments those are.
func standardised(x ad.Value, a []ad.Value) ad.Value { return x.Sub(a[0]).Div(a[1]) }

// SkewNormal has the density 2 φ(z) Φ(alpha z) / scale (Azzalini 1985).
var SkewNormal = &Family{
	Name: "skew_normal", Help: "A normal that leans to the right if alpha is positive. The location is the mean only if alpha is 0.",
	Args: []Arg{{"location", Real}, {"scale", Scale}, {"alpha", Real}},
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return Normal.logDensity(x, a).Add(ad.LogNormalCDF(a[2].Mul(standardised(x, a)))).Shift(math.Ln2)
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return logSkewBelow.Of(standardised(x, a).Mul(sign(below)), a[2].Mul(sign(below)))
	},
	middle: func(a []ad.Value) ad.Value { return a[0].Add(a[1].Mul(ad.Tanh(a[2])).Scale(0.7)) },
	mean:   func(a []float64) float64 { return a[0] + a[1]*a[2]/math.Hypot(1, a[2])*math.Sqrt2/math.SqrtPi },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return a[0] + a[1]*(a[2]*math.Abs(rng.NormFloat64())+rng.NormFloat64())/math.Hypot(1, a[2])
	},
}

// ExpModNormal is the law of normal(mean, sd) + exponential(rate).
var ExpModNormal = &Family{
	Name: "exp_mod_normal", Help: "The ex-Gaussian: the sum of normal(mu, sigma) and exponential(rate).",
	Args: []Arg{{"mu", Real}, {"sigma", Positive}, {"rate", Scale}},
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(a[2]).Add(logDelayed(standardised(x, a), a[1].Mul(a[2])))
	},
	size: func(_ ad.Value, a []ad.Value) []ad.Value { return []ad.Value{ad.Square(a[1].Mul(a[2]))} },
	carefulDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(a[2]).Add(carefulDelayed(standardised(x, a), a[1].Mul(a[2])))
	},
	// The upper tail is Φ(-z) and the delayed share; the lower is Φ(z) less that share.
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		g, z, k := x.Graph(), standardised(x, a), a[1].Mul(a[2])
		delayed := carefulDelayed(z, k)
		logAbove := ad.Min(ad.LogAddExp(ad.LogNormalCDF(z.Neg()), delayed), g.Const(0))
		if never(below) {
			return logAbove
		}
		logRatio := ad.Where(z.Less(g.Const(0)), logMills(z.Sub(k)).Sub(logMills(z)), delayed.Sub(ad.LogNormalCDF(z)))
		middle := z.Sub(k.Scale(0.5)) // over a short step, the slope of logMills here keeps more digits
		logRatio = ad.Where(k.Less(g.Const(1e-4)), k.Mul(middle.Add(ad.Exp(logMills(middle).Neg()))).Neg(), logRatio)
		return ad.Where(below, ad.LogNormalCDF(z).Add(Log1mExp(logRatio)), logAbove)
	},
	middle: func(a []ad.Value) ad.Value { return a[0].Add(a[0].Graph().Const(math.Ln2).Div(a[2])) },
	mean:   func(a []float64) float64 { return a[0] + 1/a[2] },
	draw:   func(rng *framework.Stream, a []float64) float64 { return Normal.draw(rng, a) + rng.ExpFloat64()/a[2] },
}

// logDelayed is the log probability that a standard normal is below z, and above it once exponential(k) is added.
func logDelayed(z, k ad.Value) ad.Value {
	return k.Mul(k.Scale(0.5).Sub(z)).Add(ad.LogNormalCDF(z.Sub(k)))
}

// carefulDelayed is the same without the terms in k², which cancel.
func carefulDelayed(z, k ad.Value) ad.Value {
	return ad.Where(z.Less(k), standardNormal.logDensity(z, nil).Add(logMills(z.Sub(k))), logDelayed(z, k))
}

// millsFrom is the distance from which six terms of the series for a normal tail are exact to rounding.
const millsFrom = 30

// logMills is log(Φ(z) / φ(z)). Far below 0 it is the asymptotic series.
func logMills(z ad.Value) ad.Value {
	g := z.Graph()
	isFar := z.Less(g.Const(-millsFrom))
	distance := ad.Where(isFar, z.Neg(), g.Const(millsFrom))
	w, series := g.Const(1).Div(ad.Square(distance)), g.Const(0)
	for odd := 11.0; odd > 0; odd -= 2 {
		series = series.Shift(1).Mul(w).Scale(-odd)
	}
	return ad.Where(isFar, ad.Log1p(series).Sub(ad.Log(distance)), ad.LogNormalCDF(z).Sub(standardNormal.logDensity(z, nil)))
}

// SkewDoubleExponential is the asymmetric Laplace law of quantile regression.
var SkewDoubleExponential = &Family{
	Name: "skew_double_exponential", Help: "The asymmetric Laplace, with the share tau of its mass below the location.",
	Args:       []Arg{{"location", Real}, {"scale", Scale}, {"tau", Probability}},
	Constraint: "tau may not be 0 or 1",
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(a[2].Mul(not(a[2])).Scale(2)).Sub(ad.Log(a[1])).Sub(pinball(x, a))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		right := a[0].Less(x)
		return otherTail(right.Equal(below), ad.Where(right, ad.Log1p(a[2].Neg()), ad.Log(a[2])).Sub(pinball(x, a)))
	},
	middle: func(a []ad.Value) ad.Value {
		return a[0].Add(a[1].Mul(a[2].Scale(-0.5).Shift(0.25)).Div(a[2].Mul(not(a[2]))))
	},
	mean: func(a []float64) float64 { return a[0] + a[1]*(0.5/a[2]-0.5/(1-a[2])) },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return a[0] + a[1]/2*(rng.ExpFloat64()/a[2]-rng.ExpFloat64()/(1-a[2]))
	},
}

// pinball is 2 tau z above the location, and 2 (tau - 1) z elsewhere.
func pinball(x ad.Value, a []ad.Value) ad.Value {
	left := x.Graph().Seamless(func() ad.Value { return x.AtMost(a[0]) })
	return standardised(x, a).Mul(a[2].Sub(left)).Scale(2)
}
