package dist

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// linked returns the family that takes argument number arg of f through the inverse of a link.
func (f *Family) linked(name, help string, arg int, as Arg, inverse func(ad.Value) ad.Value, logDensity formula) *Family {
	linked := *f
	linked.Name, linked.Help, linked.logDensity, linked.unlinked = name, help, logDensity, f
	linked.Args = slices.Replace(slices.Clone(f.Args), arg, arg+1, as)
	linked.natural = func(a []ad.Value) []ad.Value { return slices.Replace(slices.Clone(a), arg, arg+1, inverse(a[arg])) }
	if f.carefulDensity != nil {
		linked.carefulDensity = func(x ad.Value, a []ad.Value) ad.Value { return f.carefulDensity(x, linked.natural(a)) }
	}
	linked.logTail = func(x, below ad.Value, a []ad.Value) ad.Value { return f.logTail(x, below, linked.natural(a)) }
	linked.middle = func(a []ad.Value) ad.Value { return f.middle(linked.natural(a)) }
	return &linked
}

// Bernoulli gives 1 with probability p, and else 0.
var Bernoulli = &Family{
	Name: "bernoulli", Help: "1 with probability p, and else 0.",
	Args: []Arg{{"p", Probability}}, Kind: framework.Integer, lower: zero, upper: one,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		if odds, ok := ad.LogOdds(a[0]); ok {
			return bernoulliLogit(x, []ad.Value{odds})
		}
		if z, ok := ad.Probit(a[0]); ok {
			return ad.LogNormalCDF(sign(x).Mul(z))
		}
		if a[0].Size() == 1 {
			return timesLog(x, a[0]).Add(timesLogRest(not(x), a[0]))
		}
		return ad.Log(sign(x).Mul(a[0]).Add(not(x)))
	},
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value { // the one x inside the support is 1
		yes, no := logChances(a[0])
		return like(x, ad.Where(below, no, yes))
	},
	middle:   func(a []ad.Value) ad.Value { return a[0] },
	sizeBias: func(a []float64) { a[0] = 0 },
	mean:     func(a []float64) float64 { return a[0] },
	draw: func(rng *framework.Stream, a []float64) float64 {
		if rng.Float64() < a[0] {
			return 1
		}
		return 0
	},
}

// BernoulliLogit is bernoulli(logistic(log_odds)).
var BernoulliLogit = func() *Family {
	f := Bernoulli.linked("bernoulli_logit", "bernoulli(logistic(log_odds)).",
		0, Arg{"log_odds", LogOdds}, ad.Logistic, bernoulliLogit)
	f.logTail = func(x, below ad.Value, a []ad.Value) ad.Value { return like(x, bernoulliLogit(not(below), a)) }
	return f
}()

func bernoulliLogit(x ad.Value, a []ad.Value) ad.Value {
	return ad.Softplus(sign(not(x)).Mul(a[0])).Neg()
}

// Binomial counts the successes in a number of trials.
var Binomial = &Family{
	Name: "binomial", Help: "The number of successes in some trials, each with probability p.",
	Args: []Arg{{"trials", Count}, {"p", Probability}}, Kind: framework.Integer, lower: zero, upper: arg1,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		if odds, ok := ad.LogOdds(a[1]); ok {
			return binomialLogit(x, []ad.Value{a[0], odds})
		}
		if z, ok := ad.Probit(a[1]); ok {
			return logChoose(a[0], x).Add(x.Mul(ad.LogNormalCDF(z))).Add(a[0].Sub(x).Mul(ad.LogNormalCDF(z.Neg())))
		}
		return logChoose(a[0], x).Add(timesLog(x, a[1])).Add(timesLogRest(a[0].Sub(x), a[1]))
	},
	size:           firstArgument,
	carefulDensity: func(x ad.Value, a []ad.Value) ad.Value { return logBinomial(x, a[0].Sub(x), a[1], complement(a[1])) },
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return logBetaTailAt(x, a[0].Sub(x).Shift(1), a[1], complement(a[1]), not(below))
	},
	middle:   func(a []ad.Value) ad.Value { return a[0].Mul(a[1]) },
	sizeBias: func(a []float64) { a[0]-- },
	mean:     func(a []float64) float64 { return a[0] * a[1] },
	draw: func(rng *framework.Stream, a []float64) float64 {
		if a[0] == 0 || a[1] == 0 || a[1] == 1 {
			return a[0] * a[1]
		}
		return distuv.Binomial{N: a[0], P: a[1], Src: rng}.Rand()
	},
}

// complement is 1 - p, with all its digits if p is a logistic.
func complement(p ad.Value) ad.Value {
	if odds, ok := ad.LogOdds(p); ok {
		return ad.Logistic(odds.Neg())
	}
	return not(p)
}

// BinomialLogit is binomial(trials, logistic(log_odds)).
var BinomialLogit = func() *Family {
	f := Binomial.linked("binomial_logit", "binomial(trials, logistic(log_odds)).",
		1, Arg{"log_odds", Real}, ad.Logistic, binomialLogit)
	// The logistic of data would be rounded before its complement was taken.
	f.carefulDensity = func(x ad.Value, a []ad.Value) ad.Value {
		return logBinomial(x, a[0].Sub(x), ad.Logistic(a[1]), ad.Logistic(a[1].Neg()))
	}
	return f
}()

func binomialLogit(x ad.Value, a []ad.Value) ad.Value {
	return logChoose(a[0], x).Add(x.Mul(a[1])).Sub(a[0].Mul(ad.Softplus(a[1])))
}

func logFactorial(n ad.Value) ad.Value { return ad.Lgamma(n.Shift(1)) }

func logChoose(n, k ad.Value) ad.Value {
	return logFactorial(n).Sub(logFactorial(k)).Sub(logFactorial(n.Sub(k)))
}

// Poisson counts independent events.
var Poisson = &Family{
	Name: "poisson", Help: "A count of independent events, whose variance equals its mean.",
	Args: []Arg{{"mean", NonNegative}}, Kind: framework.Integer, lower: zero,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value {
		if logMean, ok := ad.Exponent(a[0]); ok {
			return poissonLog(x, []ad.Value{logMean})
		}
		return timesLog(x, a[0]).Sub(a[0]).Sub(logFactorial(x))
	},
	size:           outcome,
	carefulDensity: func(x ad.Value, a []ad.Value) ad.Value { return logPoisson.Of(x, a[0], x.Graph().Const(1)) },
	logTail:        func(x, below ad.Value, a []ad.Value) ad.Value { return logGammaTail(x, a[0], ad.Log(a[0]), not(below)) },
	middle:         func(a []ad.Value) ad.Value { return a[0] },
	sizeBias:       func([]float64) {},
	mean:           func(a []float64) float64 { return a[0] },
	draw:           func(rng *framework.Stream, a []float64) float64 { return drawPoisson(rng, a[0]) },
}

func drawPoisson(rng *framework.Stream, mean float64) float64 {
	if mean > 1e12 { // the normal limit is as exact as the rejection test would be
		return math.Round(mean * (1 + rng.NormFloat64()/math.Sqrt(mean)))
	}
	return distuv.Poisson{Lambda: mean, Src: rng}.Rand()
}

// PoissonLog is poisson(exp(log_mean)).
var PoissonLog = Poisson.linked("poisson_log", "poisson(exp(log_mean)).", 0, Arg{"log_mean", Real}, ad.Exp, poissonLog)

func poissonLog(x ad.Value, a []ad.Value) ad.Value {
	return x.Mul(a[0]).Sub(ad.Exp(a[0])).Sub(logFactorial(x))
}

// NegBinomial is a Poisson count whose mean is gamma(shape, rate).
var NegBinomial = &Family{
	Name: "neg_binomial",
	Help: "A Poisson count whose mean is gamma(shape, rate), as in Stan. To give the mean itself, use neg_binomial_2.",
	Args: []Arg{{"shape", Positive}, {"rate", Scale}}, Kind: framework.Integer, lower: zero,
	logDensity:     func(x ad.Value, a []ad.Value) ad.Value { return negBinomial(x, a[0], ad.Log(a[1]).Neg()) },
	size:           outcome,
	carefulDensity: func(x ad.Value, a []ad.Value) ad.Value { return carefulNegBinomial(x, a[0], x.Graph().Const(1), a[1]) },
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return negBinomialTail(x, below, a[0], x.Graph().Const(1), a[1])
	},
	middle:   func(a []ad.Value) ad.Value { return a[0].Div(a[1]) },
	sizeBias: func(a []float64) { a[0]++ },
	mean:     func(a []float64) float64 { return a[0] / a[1] },
	draw:     func(rng *framework.Stream, a []float64) float64 { return drawPoisson(rng, drawGamma(rng, a[0])/a[1]) },
}

// NegBinomial2 is the negative binomial with variance mean + mean² / phi.
var NegBinomial2 = &Family{
	Name: "neg_binomial_2", Help: "An overdispersed count, with variance mean + mean^2 / phi.",
	Args: []Arg{{"mean", Scale}, {"phi", Scale}}, Kind: framework.Integer, lower: zero,
	logDensity:     func(x ad.Value, a []ad.Value) ad.Value { return negBinomialLog(x, []ad.Value{ad.Log(a[0]), a[1]}) },
	size:           outcome,
	carefulDensity: func(x ad.Value, a []ad.Value) ad.Value { return carefulNegBinomial(x, a[1], a[0], a[1]) },
	logTail:        func(x, below ad.Value, a []ad.Value) ad.Value { return negBinomialTail(x, below, a[1], a[0], a[1]) },
	middle:         func(a []ad.Value) ad.Value { return a[0] },
	sizeBias:       func(a []float64) { a[0], a[1] = a[0]+a[0]/a[1], a[1]+1 },
	mean:           func(a []float64) float64 { return a[0] },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return drawPoisson(rng, drawGamma(rng, a[1])*a[0]/a[1])
	},
}

// The log form of the negative binomial, under Stan's name and a shorter one.
var (
	NegBinomial2Log = NegBinomial2.linked("neg_binomial_2_log", "neg_binomial_2(exp(log_mean), phi).",
		0, Arg{"log_mean", Real}, ad.Exp, negBinomialLog)
	NegBinomialLog = NegBinomial2.linked("neg_binomial_log", "The same as neg_binomial_2_log.",
		0, Arg{"log_mean", Real}, ad.Exp, negBinomialLog)
)

func negBinomialLog(x ad.Value, a []ad.Value) ad.Value {
	return negBinomial(x, a[1], a[0].Sub(ad.Log(a[1])))
}

// negBinomial is log(Γ(x + r) / (Γ(r) x!) × q^x (1 - q)^r), where q = logistic(logOdds).
func negBinomial(x, r, logOdds ad.Value) ad.Value {
	return ad.LogRising(r, x).Sub(logFactorial(x)).Add(x.Mul(logOdds)).Sub(x.Add(r).Mul(ad.Softplus(logOdds)))
}

// carefulNegBinomial is the same by way of the binomial, for the odds q / (1 - q) = u / v.
func carefulNegBinomial(x, r, u, v ad.Value) ad.Value {
	return logBinomial(x, r, u.Div(u.Add(v)), v.Div(u.Add(v))).Add(ad.Log(r)).Sub(ad.Log(x.Add(r)))
}

func negBinomialTail(x, below, r, u, v ad.Value) ad.Value {
	return logBetaTailAt(x, r, u.Div(u.Add(v)), v.Div(u.Add(v)), not(below))
}

// DiscreteUniform gives each whole number between its bounds, both included, the same probability.
var DiscreteUniform = &Family{
	Name: "discrete_uniform", Help: "Equal probability for each whole number between the bounds, both included.",
	Args: []Arg{{"lower", Whole}, {"upper", Whole}}, Kind: framework.Integer, lower: arg1, upper: arg2,
	logDensity: func(x ad.Value, a []ad.Value) ad.Value { return like(x, ad.Log(a[1].Sub(a[0]).Shift(1)).Neg()) },
	logTail: func(x, below ad.Value, a []ad.Value) ad.Value {
		return ad.Log(ad.Where(below, x.Sub(a[0]), a[1].Sub(x).Shift(1)).Div(a[1].Sub(a[0]).Shift(1)))
	},
	middle: func(a []ad.Value) ad.Value { return a[0].Add(a[1]).Scale(0.5) },
	mean:   func(a []float64) float64 { return (a[0] + a[1]) / 2 },
	draw: func(rng *framework.Stream, a []float64) float64 {
		return a[0] + float64(rng.Int64N(int64(a[1]-a[0])+1))
	},
}
