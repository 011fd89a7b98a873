package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"gonum.org/v1/gonum/mathext"
	"gonum.org/v1/gonum/stat/distuv"
)

const logRootTwoPi = 0.91893853320467274178

// standard is a law that is symmetric about 0, with any arguments of shape in a.
type standard struct {
	logDensity func(z ad.Value, a []ad.Value) ad.Value
	logAbove   func(z float64, a []float64) float64 // for z ≥ 0
	logBelow   func(z ad.Value) ad.Value            // see [Family]
	draw       func(rng *framework.Stream, a []float64) float64
	meanAbs    func(a []float64) float64
}

var standardNormal = standard{
	logDensity: func(z ad.Value, _ []ad.Value) ad.Value { return ad.Square(z).Scale(-0.5).Shift(-logRootTwoPi) },
	logAbove:   func(z float64, _ []float64) float64 { return logNormalAbove(z) },
	logBelow:   ad.LogNormalCDF,
	draw:       func(rng *framework.Stream, _ []float64) float64 { return rng.NormFloat64() },
	meanAbs:    func([]float64) float64 { return math.Sqrt2 / math.SqrtPi },
}

var standardT = standard{
	// Γ((ν+1)/2) / (Γ(ν/2) √(νπ)) × (1 + z²/ν)^-((ν+1)/2)
	logDensity: func(z ad.Value, a []ad.Value) ad.Value {
		nu := a[0]
		power := nu.Shift(1).Scale(0.5)
		constant := logRising(nu.Scale(0.5), nu.Graph().Const(0.5)).Sub(ad.Log(nu.Scale(math.Pi)).Scale(0.5))
		return constant.Sub(power.Mul(ad.Log1p(ad.Square(z).Div(nu))))
	},
	logAbove: func(z float64, a []float64) float64 {
		_, logBelow := betaTails(0.5, a[0]/2, z*z/(a[0]+z*z), a[0]/(a[0]+z*z))
		return logBelow - math.Ln2
	},
	draw: func(rng *framework.Stream, a []float64) float64 {
		return distuv.StudentsT{Sigma: 1, Nu: a[0], Src: rng}.Rand()
	},
	meanAbs: func(a []float64) float64 {
		if a[0] <= 1 {
			return inf
		}
		return 2 * math.Sqrt(a[0]) / (a[0] - 1) * math.Exp(-mathext.Lbeta(a[0]/2, 0.5))
	},
}

var standardCauchy = standard{
	logDensity: func(z ad.Value, _ []ad.Value) ad.Value { return ad.Log1p(ad.Square(z)).Shift(math.Log(math.Pi)).Neg() },
	logAbove:   func(z float64, _ []float64) float64 { return math.Log(math.Atan2(1, z) / math.Pi) },
	draw:       func(rng *framework.Stream, _ []float64) float64 { return math.Tan(math.Pi * (open(rng) - 0.5)) },
	meanAbs:    func([]float64) float64 { return inf },
}

var standardLaplace = standard{
	logDensity: func(z ad.Value, _ []ad.Value) ad.Value { return ad.Abs(z).Shift(math.Ln2).Neg() },
	logAbove:   func(z float64, _ []float64) float64 { return -z - math.Ln2 },
	draw:       func(rng *framework.Stream, _ []float64) float64 { return rng.ExpFloat64() - rng.ExpFloat64() },
	meanAbs:    func([]float64) float64 { return 1 },
}

var standardLogistic = standard{
	logDensity: func(z ad.Value, _ []ad.Value) ad.Value { return z.Sub(ad.Softplus(z).Scale(2)) },
	logAbove:   func(z float64, _ []float64) float64 { return -z - math.Log1p(math.Exp(-z)) },
	logBelow:   func(z ad.Value) ad.Value { return ad.Softplus(z.Neg()).Neg() },
	draw: func(rng *framework.Stream, _ []float64) float64 {
		u := open(rng)
		return math.Log(u / (1 - u))
	},
	meanAbs: func([]float64) float64 { return 2 * math.Ln2 },
}

// open draws from (0, 1), ends excluded.
func open(rng *framework.Stream) float64 { return (float64(rng.Uint64()>>12) + 0.5) / (1 << 52) }

func (s *standard) tails(z float64, a []float64) (logBelow, logAbove float64) {
	far := s.logAbove(math.Abs(z), a)
	if z < 0 {
		return far, logOneLess(far)
	}
	return logOneLess(far), far
}

// centred makes the family of centre + scale × Z, whose last two arguments those are.
func (s *standard) centred(name, help string, args ...Arg) *Family {
	centre, scale := len(args)-2, len(args)-1
	return &Family{
		Name: name, Help: help, Args: args, symmetric: true, logBelow: s.logBelow,
		logDensity: func(x ad.Value, a []ad.Value) ad.Value {
			return s.logDensity(x.Sub(a[centre]).Div(a[scale]), a).Sub(ad.Log(a[scale]))
		},
		mean:    func(a []float64) float64 { return a[centre] + 0*s.meanAbs(a) }, // NaN if there is none
		draw:    func(rng *framework.Stream, a []float64) float64 { return a[centre] + a[scale]*s.draw(rng, a) },
		logMass: fromTails(func(x float64, a []float64) (float64, float64) { return s.tails((x-a[centre])/a[scale], a) }),
	}
}

// half makes the family of scale × |Z|, whose last argument is the scale.
func (s *standard) half(name, help string, args ...Arg) *Family {
	scale := len(args) - 1
	return &Family{
		Name: name, Help: help, Args: args, lower: zero,
		logDensity: func(x ad.Value, a []ad.Value) ad.Value {
			return s.logDensity(x.Div(a[scale]), a).Sub(ad.Log(a[scale]).Shift(-math.Ln2))
		},
		mean: func(a []float64) float64 { return a[scale] * s.meanAbs(a) },
		draw: func(rng *framework.Stream, a []float64) float64 { return a[scale] * math.Abs(s.draw(rng, a)) },
		logMass: fromTails(func(x float64, a []float64) (float64, float64) {
			above := min(0, s.logAbove(x/a[scale], a)+math.Ln2)
			return logOneLess(above), above
		}),
	}
}

// The families that are a symmetric law, or half of one.
var (
	Normal       = standardNormal.centred("normal", "The Gaussian.", Arg{"mean", Real}, Arg{"sd", Scale})
	HalfNormal   = standardNormal.half("half_normal", "The positive half of normal(0, scale).", Arg{"scale", Scale})
	StudentT     = standardT.centred("student_t", "A heavy-tailed normal, with nu degrees of freedom.", Arg{"nu", Scale}, Arg{"mean", Real}, Arg{"scale", Scale})
	HalfStudentT = standardT.half("half_student_t", "The positive half of student_t(nu, 0, scale).", Arg{"nu", Scale}, Arg{"scale", Scale})
	Cauchy       = standardCauchy.centred("cauchy", "The Lorentzian: student_t with nu = 1.", Arg{"centre", Real}, Arg{"scale", Scale})
	HalfCauchy   = standardCauchy.half("half_cauchy", "The positive half of cauchy(0, scale).", Arg{"scale", Scale})
	Laplace      = standardLaplace.centred("laplace", "The double exponential.", Arg{"mean", Real}, Arg{"scale", Scale})
	Logistic     = standardLogistic.centred("logistic", "The law whose distribution function is the logistic curve.", Arg{"mean", Real}, Arg{"scale", Scale})
)

// LogNormal is the law of exp(normal(mu, sigma)).
var LogNormal = &Family{
	Name: "lognormal", Help: "A positive value whose logarithm is normal(mu, sigma).",
	Args: []Arg{{"mu", Real}, {"sigma", Scale}}, lower: zero, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return withoutZero(x, Normal.logDensity(ad.Log(x), a).Sub(ad.Log(x)))
	},
	logAbove: func(x ad.Value, a []ad.Value) ad.Value { return Normal.LogMass(ad.Log(x), x.Graph().Const(inf), a...) },
	mean:     func(a []float64) float64 { return math.Exp(a[0] + a[1]*a[1]/2) },
	draw:     func(rng *framework.Stream, a []float64) float64 { return math.Exp(Normal.draw(rng, a)) },
	logMass: func(lower, upper float64, a []float64) float64 {
		return Normal.logMass(math.Log(lower), math.Log(upper), a)
	},
}

// withoutZero mends a density that tends to 0 at x = 0, where its formula is undefined.
func withoutZero(x, logDensity ad.Value) ad.Value {
	g := x.Graph()
	return ad.Where(g.Const(0).Less(x), logDensity, g.Const(-inf))
}

// Exponential has the density rate × exp(-rate × x).
var Exponential = &Family{
	Name: "exponential", Help: "A waiting time, with mean 1 / rate.",
	Args: []Arg{{"rate", Scale}}, lower: zero,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value { return ad.Log(a[0]).Sub(a[0].Mul(x)) },
	logAbove:   func(x ad.Value, a []ad.Value) ad.Value { return a[0].Mul(x).Neg() },
	mean:       func(a []float64) float64 { return 1 / a[0] },
	draw:       func(rng *framework.Stream, a []float64) float64 { return rng.ExpFloat64() / a[0] },
	logMass:    func(lower, upper float64, a []float64) float64 { return -a[0]*lower + logOneLess(a[0]*(lower-upper)) },
}

// Gamma has the density rate^shape × x^(shape-1) × exp(-rate × x) / Γ(shape).
var Gamma = &Family{
	Name: "gamma", Help: "A positive value with mean shape / rate.",
	Args: []Arg{{"shape", Positive}, {"rate", Scale}}, lower: zero, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return a[0].Mul(ad.Log(a[1])).Sub(ad.Lgamma(a[0])).Add(timesLog(a[0].Shift(-1), x)).Sub(a[1].Mul(x))
	},
	mean:    func(a []float64) float64 { return a[0] / a[1] },
	draw:    func(rng *framework.Stream, a []float64) float64 { return drawGamma(rng, a[0]) / a[1] },
	logMass: fromTails(func(x float64, a []float64) (float64, float64) { return gammaTails(a[0], a[1]*x) }),
}

func drawGamma(rng *framework.Stream, shape float64) float64 {
	return distuv.Gamma{Alpha: shape, Beta: 1, Src: rng}.Rand()
}

// InvGamma is the law of 1 / gamma(shape, scale).
var InvGamma = &Family{
	Name: "inv_gamma", Help: "A positive value whose reciprocal is gamma(shape, scale).",
	Args: []Arg{{"shape", Positive}, {"scale", Scale}}, lower: zero, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return withoutZero(x, a[0].Mul(ad.Log(a[1])).Sub(ad.Lgamma(a[0])).Sub(a[0].Shift(1).Mul(ad.Log(x))).Sub(a[1].Div(x)))
	},
	mean:    func(a []float64) float64 { return a[1] / max(a[0]-1, 0) },
	draw:    func(rng *framework.Stream, a []float64) float64 { return a[1] / drawGamma(rng, a[0]) },
	logMass: func(lower, upper float64, a []float64) float64 { return Gamma.logMass(1/upper, 1/lower, a) },
}

// Weibull has P(X > x) = exp(-(x / scale)^shape).
var Weibull = &Family{
	Name: "weibull", Help: "A lifetime that exceeds x with probability exp(-(x / scale)^shape).",
	Args: []Arg{{"shape", Scale}, {"scale", Scale}}, lower: zero, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		return ad.Log(a[0]).Sub(a[0].Mul(ad.Log(a[1]))).Add(timesLog(a[0].Shift(-1), x)).Add(weibullAbove(x, a))
	},
	logAbove: weibullAbove,
	mean:     func(a []float64) float64 { return a[1] * math.Gamma(1+1/a[0]) },
	draw:     func(rng *framework.Stream, a []float64) float64 { return a[1] * math.Pow(rng.ExpFloat64(), 1/a[0]) },
	logMass: func(lower, upper float64, a []float64) float64 {
		from, to := math.Pow(lower/a[1], a[0]), math.Pow(upper/a[1], a[0])
		return -from + logOneLess(from-to)
	},
}

func weibullAbove(x ad.Value, a []ad.Value) ad.Value {
	if isPositive(x) {
		return ad.Exp(a[0].Mul(ad.Log(x).Sub(ad.Log(a[1])))).Neg()
	}
	return x.Div(a[1]).Pow(a[0]).Neg()
}

// Beta has the density x^(a-1) × (1-x)^(b-1) / B(a, b).
var Beta = &Family{
	Name: "beta", Help: "A proportion with mean a / (a + b).",
	Args: []Arg{{"a", Positive}, {"b", Positive}}, lower: zero, upper: one, open: true,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		constant := ad.Lgamma(a[0].Add(a[1])).Sub(ad.Lgamma(a[0])).Sub(ad.Lgamma(a[1]))
		return constant.Add(timesLog(a[0].Shift(-1), x)).Add(timesLogRest(a[1].Shift(-1), x))
	},
	mean: func(a []float64) float64 { return a[0] / (a[0] + a[1]) },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return logistic(drawLogGamma(rng, a[0]) - drawLogGamma(rng, a[1]))
	},
	logMass: fromTails(func(x float64, a []float64) (float64, float64) { return betaTails(a[0], a[1], x, 1-x) }),
}

// drawLogGamma stays finite for small shapes, whose draws underflow: G(a) is G(a+1) × U^(1/a).
func drawLogGamma(rng *framework.Stream, shape float64) float64 {
	return math.Log(drawGamma(rng, shape+1)) - rng.ExpFloat64()/shape
}

func logistic(x float64) float64 { return 1 / (1 + math.Exp(-x)) }
