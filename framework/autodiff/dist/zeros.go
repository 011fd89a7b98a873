package dist

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// The families with more zeros than another has, or with a share of zeros that is all their own.
var (
	ZeroInflatedPoisson      = Poisson.zeroInflated()
	ZeroInflatedNegBinomial2 = NegBinomial2.zeroInflated()
	ZeroInflatedBinomial     = Binomial.zeroInflated()
	ZeroInflatedBetaBinomial = BetaBinomial.zeroInflated()

	HurdlePoisson      = Poisson.hurdle(func(a []float64) float64 { return -a[0] })
	HurdleNegBinomial2 = NegBinomial2.hurdle(func(a []float64) float64 { return -a[1] * math.Log1p(a[0]/a[1]) })
	HurdleBinomial     = Binomial.hurdle(func(a []float64) float64 { return a[0] * math.Log1p(-a[1]) })
	HurdleBetaBinomial = BetaBinomial.hurdle(func(a []float64) float64 { return logRising(a[2], a[0]) - logRising(a[1]+a[2], a[0]) })

	HurdleGamma      = Gamma.withAtom("hurdle_")
	HurdleLogNormal  = LogNormal.withAtom("hurdle_")
	ZeroInflatedBeta = Beta.withAtom("zero_inflated_")
)

// logChances gives log p and log(1 - p), with all their digits if p is a logistic.
func logChances(p ad.Value) (yes, no ad.Value) {
	if odds, ok := ad.LogOdds(p); ok {
		return ad.Softplus(odds.Neg()).Neg(), ad.Softplus(odds).Neg()
	}
	return ad.Log(p), ad.Log1p(p.Neg())
}

func isZero(x ad.Value) ad.Value { return x.Equal(x.Graph().Const(0)) }

// orZero starts the family that gives 0 with the probability p_zero, its first argument, and else follows f.
func (f *Family) orZero(prefix string) *Family {
	upper := f.upper
	if upper.arg > 0 {
		upper.arg++
	}
	return &Family{
		Name: prefix + f.Name, Help: "0 with probability p_zero, and else " + f.Signature() + ".",
		Args: slices.Concat([]Arg{{"p_zero", Probability}}, f.Args), Kind: f.Kind, lower: zero, upper: upper,
		middle: func(a []ad.Value) ad.Value {
			return ad.Where(a[0].Less(a[0].Graph().Const(0.5)), f.middle(a[1:]), a[0])
		},
		mean: func(a []float64) float64 { return (1 - a[0]) * f.mean(a[1:]) },
		draw: func(rng *framework.Stream, a []float64) float64 {
			if open(rng) < a[0] {
				return 0
			}
			return f.draw(rng, a[1:])
		},
	}
}

// plusZeros is the log of (1 - p) times a probability, and of p more where the condition holds.
func plusZeros(condition, p, logMass ad.Value) ad.Value {
	yes, no := logChances(p)
	return ad.Where(condition, ad.LogAddExp(yes, no.Add(logMass)), no.Add(logMass))
}

func (f *Family) zeroInflated() *Family {
	z := f.orZero("zero_inflated_")
	z.logDensity = func(x ad.Value, a []ad.Value) ad.Value { return plusZeros(isZero(x), a[0], f.density(x, a[1:])) }
	z.logTail = func(x, below ad.Value, a []ad.Value) ad.Value {
		return plusZeros(below, a[0], f.logTail(x, below, a[1:]))
	}
	z.sizeBias = func(a []float64) {
		a[0] = 0
		f.sizeBias(a[1:])
	}
	return z
}

// hurdle takes log P(X = 0) under f.
func (f *Family) hurdle(logZero func(a []float64) float64) *Family {
	z := f.orZero("hurdle_")
	z.Help = "0 with probability p_zero, and else " + f.Signature() + " given that it is not 0."
	// logs gives log p_zero, and the log of the factor on f's other probabilities.
	logs := func(a []ad.Value) (yes, factor ad.Value) {
		yes, no := logChances(a[0])
		return yes, no.Sub(Log1mExp(f.logDensity(a[0].Graph().Const(0), a[1:])))
	}
	z.logDensity = func(x ad.Value, a []ad.Value) ad.Value {
		yes, factor := logs(a)
		return ad.Where(isZero(x), yes, factor.Add(f.density(x, a[1:])))
	}
	z.logTail = func(x, below ad.Value, a []ad.Value) ad.Value {
		g := x.Graph()
		yes, factor := logs(a)
		some := factor.Add(f.massFromTails(g.Const(1), ad.Max(x, g.Const(2)), a[1:]))
		logBelow := ad.Where(x.AtMost(g.Const(1)), yes, ad.LogAddExp(yes, some))
		return ad.Where(below, logBelow, factor.Add(f.logTail(x, g.Const(0), a[1:])))
	}
	z.sizeBias = func(a []float64) {
		f.sizeBias(a[1:])
		a[0] = math.Exp(logZero(a[1:]))
	}
	z.mean = func(a []float64) float64 { return (1 - a[0]) * f.mean(a[1:]) / -math.Expm1(logZero(a[1:])) }
	z.draw = func(rng *framework.Stream, a []float64) float64 {
		if open(rng) < a[0] {
			return 0
		}
		return f.drawPositive(rng, a[1:])
	}
	return z
}

// drawPositive draws a count given that it is not 0. Plain rejection fails where nearly all are 0, so it takes
// turns with rejection from the size-biased law. It gives up with NaN if both fail.
func (f *Family) drawPositive(rng *framework.Stream, a []float64) float64 {
	if !(f.mean(a) > 0) {
		return math.NaN()
	}
	biased := slices.Clone(a)
	f.sizeBias(biased)
	for range 1 << 22 {
		if x := f.draw(rng, a); x > 0 {
			return x
		}
		if x := f.draw(rng, biased) + 1; open(rng)*x < 1 {
			return x
		}
	}
	return math.NaN()
}

// withAtom gives a positive, continuous family a mass at 0.
func (f *Family) withAtom(prefix string) *Family {
	z := f.orZero(prefix)
	z.DataOnly, z.open, z.Atom = true, f.open, true
	z.logDensity = func(x ad.Value, a []ad.Value) ad.Value {
		yes, no := logChances(a[0])
		inside := x.Add(isZero(x).Scale(0.5)) // f never sees a 0, which would spoil the gradient
		return ad.Where(isZero(x), yes, no.Add(f.density(inside, a[1:])))
	}
	z.logMass = func(lower, upper ad.Value, a []ad.Value) ad.Value {
		return plusZeros(between(lower, lower.Graph().Const(0), upper), a[0], f.massFromTails(lower, upper, a[1:]))
	}
	return z
}
