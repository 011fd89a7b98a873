package dist

import (
	"math"
	"sync"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"gonum.org/v1/gonum/integrate/quad"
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
	logMass:    func(lower, upper float64, a []float64) float64 { return math.Log((upper - lower) / (a[1] - a[0])) },
}

// LogUniform has a density proportional to 1 / x between its bounds.
var LogUniform = &Family{
	Name: "log_uniform", Help: "Density proportional to 1 / x between the bounds.",
	Args: []Arg{{"lower", Scale}, {"upper", Scale}}, lower: arg1, upper: arg2,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(x).Add(ad.Log(ad.Log(a[1]).Sub(ad.Log(a[0])))).Neg()
	},
	mean: func(a []float64) float64 { return (a[1] - a[0]) / logRatio(a[1], a[0]) },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return math.Exp(math.Log(a[0]) + logRatio(a[1], a[0])*open(rng))
	},
	logMass: func(lower, upper float64, a []float64) float64 {
		return math.Log(logRatio(upper, lower) / logRatio(a[1], a[0]))
	},
}

func logRatio(a, b float64) float64 { return math.Log(a) - math.Log(b) }

// PowerLaw has a density proportional to x^power between its bounds. With b = power + 1 and
// t = b log(upper / lower), its integral is upper^b (1 - exp(-t)) / b.
var PowerLaw = &Family{
	Name: "power_law", Help: "Density proportional to x^power between the bounds.",
	Constraint: "the lower bound may be 0 only if the power is above -1",
	Args:       []Arg{{"power", Real}, {"lower", NonNegative}, {"upper", Scale}}, lower: arg2, upper: arg3,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		g, b, width := x.Graph(), a[0].Shift(1), ad.Log(a[2]).Sub(ad.Log(a[1]))
		t := b.Mul(width)
		series := ad.Log(width).Sub(t.Scale(0.5)).Add(ad.Square(t).Scale(1.0 / 24))
		exact := ad.Max(t.Neg(), g.Const(0)).Add(ad.Log(ad.Expm1(ad.Abs(t).Neg()).Neg())).Sub(ad.Log(ad.Abs(b)))
		return timesLog(a[0], x).Sub(b.Mul(ad.Log(a[2])).Add(ad.Where(ad.Abs(t).Less(g.Const(1e-3)), series, exact)))
	},
	mean: func(a []float64) float64 {
		return math.Exp(logPowerIntegral(a[0]+2, a[1], a[2]) - logPowerIntegral(a[0]+1, a[1], a[2]))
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
	logMass: func(lower, upper float64, a []float64) float64 {
		return logPowerIntegral(a[0]+1, lower, upper) - logPowerIntegral(a[0]+1, a[1], a[2])
	},
}

// logPowerIntegral is log ∫ x^(b-1) dx.
func logPowerIntegral(b, lower, upper float64) float64 {
	if b == 0 {
		return math.Log(logRatio(upper, lower))
	}
	return max(b*math.Log(lower), b*math.Log(upper)) + logOneLess(-math.Abs(b)*logRatio(upper, lower)) - math.Log(math.Abs(b))
}

// Sine has the density sin(x) / 2 on [0, π].
var Sine = &Family{
	Name: "sine", Help: "Density sin(x) / 2 on [0, pi]: the polar angle of a random direction.",
	lower: zero, upper: limit{set: true, value: math.Pi},
	logDensity: func(x ad.Value, _ []ad.Value) ad.Value { return ad.Log(ad.Sin(x)).Shift(-math.Ln2) },
	mean:       func([]float64) float64 { return math.Pi / 2 },
	draw:       func(rng *framework.Stream, _ []float64) float64 { return math.Acos(1 - 2*open(rng)) },
	logMass: func(lower, upper float64, _ []float64) float64 {
		return math.Log(math.Sin((upper+lower)/2) * math.Sin((upper-lower)/2))
	},
}

// Cosine has the density cos(x) / 2 on [-π/2, π/2].
var Cosine = &Family{
	Name: "cosine", Help: "Density cos(x) / 2 on [-pi/2, pi/2]: the latitude of a random direction.",
	lower: limit{set: true, value: -math.Pi / 2}, upper: limit{set: true, value: math.Pi / 2},
	logDensity: func(x ad.Value, _ []ad.Value) ad.Value { return ad.Log(ad.Cos(x)).Shift(-math.Ln2) },
	mean:       func([]float64) float64 { return 0 },
	draw:       func(rng *framework.Stream, _ []float64) float64 { return math.Asin(1 - 2*open(rng)) },
	logMass: func(lower, upper float64, _ []float64) float64 {
		return math.Log(math.Cos((upper+lower)/2) * math.Sin((upper-lower)/2))
	},
}

// VonMises has the density exp(kappa cos(x - mean)) / (2π I₀(kappa)) over any one turn.
var VonMises = &Family{
	Name: "von_mises", Help: "An angle near mean, with variance about 1 / kappa. As a prior it is periodic on [-pi, pi), or on bounds one turn apart.",
	Args: []Arg{{"mean", Real}, {"kappa", NonNegative}}, Kind: framework.Periodic,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Square(ad.Sin(x.Sub(a[0]).Scale(0.5))).Mul(a[1].Scale(-2)).Sub(logTurn.Of(a[1]))
	},
	mean:    func(a []float64) float64 { return math.Remainder(a[0], 2*math.Pi) },
	draw:    drawVonMises,
	logMass: vonMisesMass,
}

// logTurn is log(2π I₀(κ) exp(-κ)), whose derivative is I₁/I₀ - 1.
var logTurn = &ad.Function{
	Eval:    func(a []float64) float64 { return math.Log(2 * math.Pi * scaledBessel(0, a[0])) },
	Partial: func(_ ad.Value, a []ad.Value, _ int) ad.Value { return besselRatio.Of(a[0]).Shift(-1) },
}

var besselRatio = &ad.Function{Eval: func(a []float64) float64 { return scaledBessel(1, a[0]) / scaledBessel(0, a[0]) }}

// scaledBessel is I_order(x) exp(-x) for order 0 or 1, by the power series or, for large x, the
// asymptotic one (DLMF 10.25.2 and 10.40.1).
func scaledBessel(order, x float64) float64 {
	term, sum := 1.0, 1.0
	if x < 25 {
		for k := 1.0; term > 1e-17*sum && x >= 0; k++ {
			term *= x * x / (4 * k * (k + order))
			sum += term
		}
		return sum * math.Pow(x/2, order) * math.Exp(-x)
	}
	for k := 1.0; math.Abs(term) > 1e-17; k++ {
		term *= ((2*k-1)*(2*k-1) - 4*order*order) / (8 * k * x)
		sum += term
	}
	return sum / math.Sqrt(2*math.Pi*x)
}

// drawVonMises rejects from a wrapped Cauchy (Best and Fisher 1979), or, where that loses its
// digits, from a uniform or a normal.
func drawVonMises(rng *framework.Stream, a []float64) float64 {
	for kappa := a[1]; ; {
		var angle, logAccept float64
		switch {
		case kappa < 0.5:
			angle = math.Pi * (2*open(rng) - 1)
			logAccept = kappa * (math.Cos(angle) - 1)
		case kappa > 1e4: // s = 2√κ sin(angle/2) is standard normal but for the Jacobian 1/cos(angle/2)
			sine := rng.NormFloat64() / (2 * math.Sqrt(kappa))
			angle, logAccept = 2*math.Asin(sine), 0.5*(math.Log(0.9)-math.Log1p(-sine*sine))
		default:
			tau := 1 + math.Hypot(1, 2*kappa)
			rho := (tau - math.Sqrt(2*tau)) / (2 * kappa)
			r, u := (1+rho*rho)/(2*rho), 2*open(rng)-1
			z := math.Cos(math.Pi * u)
			cosine := (1 + r*z) / (r + z)
			c := kappa * (r - cosine)
			angle, logAccept = math.Copysign(math.Acos(max(-1, min(1, cosine))), u), math.Log(c)+1-c
		}
		if -rng.ExpFloat64() < logAccept {
			return math.Remainder(a[0]+angle, 2*math.Pi)
		}
	}
}

var legendre = sync.OnceValues(func() (x, weight []float64) {
	x, weight = make([]float64, 20), make([]float64, 20)
	quad.Legendre{}.FixedLocations(x, weight, 0, 1)
	return x, weight
})

// vonMisesMass integrates over panels short enough for the density to change little in each. It
// leaves out the angles where the density is below e⁻⁴⁰ of its peak between the bounds.
func vonMisesMass(lower, upper float64, a []float64) float64 {
	const panels = 6
	x, weight := legendre()
	kappa, start := a[1], math.Remainder(lower-a[0], 2*math.Pi)
	end := start + min(upper-lower, 2*math.Pi)
	logMass := -inf
	// On each half turn the density falls with the distance from the mean.
	for half := -1.0; half <= 2; half++ {
		from, to := max(start, half*math.Pi), min(end, (half+1)*math.Pi)
		if from >= to {
			continue
		}
		from, to = math.Abs(math.Remainder(from, 2*math.Pi)), math.Abs(math.Remainder(to, 2*math.Pi))
		near, far := min(from, to), max(from, to)
		drop := func(angle float64) float64 { return 2 * kappa * math.Sin(angle/2) * math.Sin(angle/2) }
		peak, sum := drop(near), 0.0
		if drop(far) > peak+40 {
			far = 2 * math.Asin(math.Sqrt((peak+40)/(2*kappa)))
		}
		width := (far - near) / panels
		for panel := range panels {
			for i := range x {
				sum += weight[i] * width * math.Exp(peak-drop(near+(float64(panel)+x[i])*width))
			}
		}
		if part := math.Log(sum) - peak; part > -inf {
			logMass = max(logMass, part) + math.Log1p(math.Exp(-math.Abs(logMass-part)))
		}
	}
	return logMass - logTurn.Eval(a[1:])
}
