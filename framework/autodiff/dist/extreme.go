package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// The laws of extreme values, and those with a tail that is a power.

const eulerGamma = 0.57721566490153286061

// logHazardTail is -exp(t), or its complement where the condition holds. That is t itself once exp(t) is small.
func logHazardTail(other, t ad.Value) ad.Value {
	tail := ad.Exp(t).Neg()
	return ad.Where(other, ad.Where(t.Less(t.Graph().Const(-40)), t, Log1mExp(tail)), tail)
}

// Gumbel has P(X < x) = exp(-exp(-(x - location) / scale)).
var Gumbel = &Family{
	Name: "gumbel", Help: "The largest of many values with light tails. Its mode is the location.",
	Args: []Arg{{"location", Real}, {"scale", Scale}},
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		t := a[0].Sub(x).Div(a[1])
		return t.Sub(ad.Exp(t)).Sub(ad.Log(a[1]))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return logHazardTail(not(below), a[0].Sub(x).Div(a[1]))
	},
	middle: func(a []ad.Value) ad.Value { return a[0] },
	mean:   func(a []float64) float64 { return a[0] + eulerGamma*a[1] },
	draw:   func(rng *framework.Stream, a []float64) float64 { return a[0] - a[1]*math.Log(-math.Log(open(rng))) },
}

// logPower is log (x / scale)^shape.
func logPower(x, shape, scale ad.Value) ad.Value { return shape.Mul(ad.Log(x).Sub(ad.Log(scale))) }

// Frechet has P(X < x) = exp(-(x / scale)^-shape).
var Frechet = &Family{
	Name: "frechet", Help: "The largest of many values with heavy tails: below x with probability exp(-(x / scale)^-shape).",
	Args: []Arg{{"shape", Scale}, {"scale", Scale}}, lower: zero, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		t := logPower(x, a[0], a[1]).Neg()
		return withoutZero(x, ad.Log(a[0]).Sub(ad.Log(x)).Add(t).Sub(ad.Exp(t)))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return logHazardTail(not(below), logPower(x, a[0], a[1]).Neg())
	},
	middle: func(a []ad.Value) ad.Value { return a[1] },
	mean:   func(a []float64) float64 { return a[1] * math.Gamma(max(1-1/a[0], 0)) },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return a[1] * math.Pow(-math.Log(open(rng)), -1/a[0])
	},
}

// LogLogistic has P(X < x) = 1 / (1 + (x / scale)^-shape).
var LogLogistic = &Family{
	Name: "loglogistic", Help: "A positive value with the median scale, whose logarithm is logistic(log(scale), 1 / shape).",
	Args: []Arg{{"scale", Scale}, {"shape", Scale}}, lower: zero, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		kernel := timesLog(a[1].Shift(-1), x).Sub(ad.Softplus(logPower(x, a[1], a[0])).Scale(2))
		return kernel.Add(ad.Log(a[1])).Sub(a[1].Mul(ad.Log(a[0])))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return standardLogistic.logBelow(logPower(x, a[1], a[0]).Mul(sign(below)), nil)
	},
	middle: func(a []ad.Value) ad.Value { return a[0] },
	mean: func(a []float64) float64 {
		return a[0] * math.Gamma(1+1/a[1]) * math.Gamma(max(1-1/a[1], 0))
	},
	draw: func(rng *framework.Stream, a []float64) float64 {
		return a[0] * math.Exp(standardLogistic.draw(rng, nil)/a[1])
	},
}

// Pareto has P(X > x) = (x / minimum)^-shape.
var Pareto = &Family{
	Name: "pareto", Help: "A value that exceeds x with probability (x / minimum)^-shape.",
	Args: []Arg{{"minimum", Scale}, {"shape", Scale}}, lower: arg1,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(a[1]).Sub(ad.Log(x)).Sub(logPower(x, a[1], a[0]))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return otherTail(below, a[1].Mul(logWidth(a[0], x)).Neg())
	},
	middle: func(a []ad.Value) ad.Value { return a[0].Add(a[0].Div(a[1])) },
	mean:   func(a []float64) float64 { return a[0] * a[1] / max(a[1]-1, 0) },
	draw:   func(rng *framework.Stream, a []float64) float64 { return a[0] * math.Exp(rng.ExpFloat64()/a[1]) },
}

// ParetoType2 has P(X > x) = (1 + (x - minimum) / scale)^-shape.
var ParetoType2 = &Family{
	Name: "pareto_type_2", Help: "The Lomax law: above x with probability (1 + (x - minimum) / scale)^-shape.",
	Args: []Arg{{"minimum", Real}, {"scale", Positive}, {"shape", Scale}}, lower: arg1,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(a[2]).Sub(ad.Log(a[1])).Sub(a[2].Shift(1).Mul(ad.Log1p(x.Sub(a[0]).Div(a[1]))))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return otherTail(below, a[2].Mul(ad.Log1p(x.Sub(a[0]).Div(a[1]))).Neg())
	},
	middle: func(a []ad.Value) ad.Value { return a[0].Add(a[1].Div(a[2])) },
	mean:   func(a []float64) float64 { return a[0] + a[1]/max(a[2]-1, 0) },
	draw:   func(rng *framework.Stream, a []float64) float64 { return a[0] + a[1]*math.Expm1(rng.ExpFloat64()/a[2]) },
}
