package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// like gives v the shape of x as well as its own.
func like(x, v ad.Value) ad.Value {
	if len(x.Shape()) > len(v.Shape()) {
		return v.Broadcast(x.Shape()...)
	}
	return v
}

// Flat has the log density 0 everywhere, so it is not normalised and cannot be drawn from.
var Flat = &Family{
	Name: "flat", Help: "Log density 0 whatever the bounds. It is not normalised, so it gives no evidence.",
	logDensity: func(x ad.Value, _ []ad.Value) ad.Value { return like(x, x.Graph().Const(0)) },
}

// Uniform has a constant density between its bounds.
var Uniform = &Family{
	Name: "uniform", Help: "Equal density between the bounds.",
	Args: []Arg{{"lower", Real}, {"upper", Real}}, lower: arg1, upper: arg2,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value { return like(x, ad.Log(a[1].Sub(a[0])).Neg()) },
	mean:       func(a []float64) float64 { return (a[0] + a[1]) / 2 },
	draw:       func(rng *framework.Stream, a []float64) float64 { return a[0] + (a[1]-a[0])*open(rng) },
	logMass: func(lower, upper ad.Value, a []ad.Value) ad.Value {
		return ad.Log(upper.Sub(lower).Div(a[1].Sub(a[0])))
	},
}

// LogUniform has a density proportional to 1 / x between its bounds.
var LogUniform = &Family{
	Name: "log_uniform", Help: "Density proportional to 1 / x between the bounds.",
	Args: []Arg{{"lower", Scale}, {"upper", Scale}}, lower: arg1, upper: arg2,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(x).Add(ad.Log(logWidth(a[0], a[1]))).Neg()
	},
	mean: func(a []float64) float64 { return (a[1] - a[0]) / logRatio(a[1], a[0]) },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return math.Exp(math.Log(a[0]) + logRatio(a[1], a[0])*open(rng))
	},
	logMass: func(lower, upper ad.Value, a []ad.Value) ad.Value {
		return ad.Log(logWidth(lower, upper).Div(logWidth(a[0], a[1])))
	},
}

func logWidth(lower, upper ad.Value) ad.Value {
	growth := upper.Sub(lower).Div(lower)
	return ad.Where(ad.Abs(growth).Less(lower.Graph().Const(1e-3)), ad.Log1p(growth), ad.Log(upper).Sub(ad.Log(lower)))
}

func logRatio(a, b float64) float64 { return math.Log(a) - math.Log(b) }

// PowerLaw has a density proportional to x^power between its bounds.
var PowerLaw = &Family{
	Name: "power_law", Help: "Density proportional to x^power between the bounds.",
	Constraint: "the lower bound may be 0 only if the power is above -1",
	Args:       []Arg{{"power", Real}, {"lower", NonNegative}, {"upper", Scale}}, lower: arg2, upper: arg3,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return timesLog(a[0], x).Sub(logPowerIntegral(a[0], a[1], a[2]))
	},
	mean: func(a []float64) float64 {
		width := logRatio(a[2], a[1])
		logIntegral := func(b float64) float64 { // as below, over upper^b
			if b == 0 {
				return math.Log(width)
			}
			return max(-b*width, 0) + math.Log(-math.Expm1(-math.Abs(b)*width)/math.Abs(b))
		}
		return a[2] * math.Exp(logIntegral(a[0]+2)-logIntegral(a[0]+1))
	},
	draw: func(rng *framework.Stream, a []float64) float64 {
		b, heavy := a[0]+1, a[2]
		if b == 0 {
			return LogUniform.draw(rng, a[1:])
		} else if b < 0 {
			heavy = a[1]
		}
		return heavy * math.Exp(math.Log1p(open(rng)*math.Expm1(-math.Abs(b)*logRatio(a[2], a[1])))/b)
	},
	logMass: func(lower, upper ad.Value, a []ad.Value) ad.Value {
		return logPowerIntegral(a[0], lower, upper).Sub(logPowerIntegral(a[0], a[1], a[2]))
	},
}

// logPowerIntegral is log ∫ x^power dx. With b = power + 1 and t = b log(upper / lower), the integral is upper^b (1 - exp(-t)) / b.
func logPowerIntegral(power, lower, upper ad.Value) ad.Value {
	g, b, width := power.Graph(), power.Shift(1), logWidth(lower, upper)
	t := b.Mul(width)
	series := ad.Log(width).Sub(t.Scale(0.5)).Add(ad.Square(t).Scale(1.0 / 24))
	exact := ad.Max(t.Neg(), g.Const(0)).Add(Log1mExp(ad.Abs(t).Neg())).Sub(ad.Log(ad.Abs(b)))
	return b.Mul(ad.Log(upper)).Add(ad.Where(ad.Abs(t).Less(g.Const(1e-3)), series, exact))
}

// Sine has the density sin(x) / 2 on [0, π].
var Sine = &Family{
	Name: "sine", Help: "Density sin(x) / 2 on [0, pi]: the polar angle of a random direction.",
	lower: zero, upper: limit{set: true, value: math.Pi},
	logDensity: func(x ad.Value, _ []ad.Value) ad.Value { return ad.Log(ad.Sin(x)).Shift(-math.Ln2) },
	mean:       func([]float64) float64 { return math.Pi / 2 },
	draw:       func(rng *framework.Stream, _ []float64) float64 { return math.Acos(1 - 2*open(rng)) },
	logMass: func(lower, upper ad.Value, _ []ad.Value) ad.Value {
		return ad.Log(ad.Sin(upper.Add(lower).Scale(0.5)).Mul(ad.Sin(upper.Sub(lower).Scale(0.5))))
	},
}

// Cosine has the density cos(x) / 2 on [-π/2, π/2].
var Cosine = &Family{
	Name: "cosine", Help: "Density cos(x) / 2 on [-pi/2, pi/2]: the latitude of a random direction.",
	lower: limit{set: true, value: -math.Pi / 2}, upper: limit{set: true, value: math.Pi / 2},
	logDensity: func(x ad.Value, _ []ad.Value) ad.Value { return ad.Log(ad.Cos(x)).Shift(-math.Ln2) },
	mean:       func([]float64) float64 { return 0 },
	draw:       func(rng *framework.Stream, _ []float64) float64 { return math.Asin(1 - 2*open(rng)) },
	logMass: func(lower, upper ad.Value, _ []ad.Value) ad.Value {
		return ad.Log(ad.Cos(upper.Add(lower).Scale(0.5)).Mul(ad.Sin(upper.Sub(lower).Scale(0.5))))
	},
}
