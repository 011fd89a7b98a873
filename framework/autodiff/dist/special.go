package dist

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/vec"
)

// Log1mExp returns log(1 - eˣ), accurately for any negative x.
func Log1mExp(x ad.Value) ad.Value { return log1mExp.Of(x) }

var log1mExp = &ad.Function{
	EvalAll: func(out []float64, a [][]float64) { vec.LogOneLess(out, a[0]) },
	Partial: func(y ad.Value, a []ad.Value, _ int) ad.Value { return ad.Exp(a[0].Sub(y)).Neg() },
}

// otherTail turns the log of a probability into that of its complement, where the condition holds.
func otherTail(condition, logTail ad.Value) ad.Value {
	return ad.Where(condition, Log1mExp(logTail), logTail)
}

// betaPoint is a point x = 1 - y of beta(a, b). Each law that is a case of it has its own way to keep the digits of each part.
type betaPoint struct {
	a, b, x, y ad.Value
	// logOdds is log(x / y), give or take a constant. It carries the derivative in the point.
	logOdds ad.Value
	// logFactor is log(xᵃ yᵇ / B(a, b)).
	logFactor ad.Value
}

// logTail gives the log probability below or above the point. One tail is the factor over a continued fraction, and
// the other its complement. They change places a little past the mean, where the two fractions take equally long.
func (p betaPoint) logTail(below ad.Value) ad.Value {
	g, total := p.a.Graph(), p.a.Add(p.b)
	reach := func(a, b ad.Value) ad.Value { return a.Shift(1).Add(ad.Min(a.Scale(8), g.Const(3)).Mul(b.Div(total))) }
	above := p.y.Mul(reach(p.a, p.b)).Less(p.x.Mul(reach(p.b, p.a)))
	return otherTail(above.Equal(below), p.logFactor.Sub(ad.Log(fraction.Of(p.a, p.b, p.x, p.y, above, p.logOdds))))
}

// fraction takes the arguments of [vec.BetaFraction], and then the log odds t. The tail's derivative in t is
// ± its factor, so that of the fraction f is f (a y - b x ∓ f).
var fraction = &ad.Function{
	EvalAll: evalFraction,
	Partial: func(f ad.Value, all []ad.Value, arg int) ad.Value {
		switch a, b, x, y, above := all[0], all[1], all[2], all[3], all[4]; arg {
		case 0, 1:
			return difference(&ad.Function{EvalAll: evalFraction}, all[:5], arg, all[arg].Div(ad.Sqrt(ad.Min(a, b).Shift(1))))
		case 5:
			return f.Mul(a.Mul(y).Sub(b.Mul(x)).Add(sign(above).Mul(f)))
		}
		return ad.Value{}
	},
}

func evalFraction(out []float64, a [][]float64) { vec.BetaFraction(out, a[0], a[1], a[2], a[3], a[4]) }

// difference is the central difference of f in one argument, which changes it much only over the given distance.
func difference(f *ad.Function, args []ad.Value, arg int, distance ad.Value) ad.Value {
	h := distance.Scale(3e-5)
	at := func(x ad.Value) ad.Value { return f.Of(slices.Replace(slices.Clone(args), arg, arg+1, x)...) }
	return at(args[arg].Add(h)).Sub(at(args[arg].Sub(h))).Div(h.Scale(2))
}

// logGammaTail is that of gamma(shape, 1), which is the limit of b × beta(shape, b).
func logGammaTail(shape, x, logX, below ad.Value) ad.Value {
	const b = 0x1p200
	g := x.Graph()
	logFactor := shape.Mul(logX).Sub(x).Sub(ad.Lgamma(shape))
	logFactor = unlessLarge(logFactor, func() ad.Value { return logGammaFactor(shape, x, g.Const(1)) }, shape)
	return betaPoint{shape, g.Const(b), x.Scale(1 / b), g.Const(1), logX, logFactor}.logTail(below)
}

func logBetaTail(x, below ad.Value, a []ad.Value) ad.Value {
	return logBetaTailAt(a[0], a[1], x, not(x), below)
}

// logBetaTailAt is that of beta(a, b) at x = 1 - y.
func logBetaTailAt(a, b, x, y, below ad.Value) ad.Value {
	logX, logY := ad.Log(x), ad.Where(x.Less(y), ad.Log1p(x.Neg()), ad.Log(y))
	logFactor := a.Mul(logX).Add(b.Mul(logY)).Sub(logBeta(a, b))
	logFactor = unlessLarge(logFactor, func() ad.Value { return logBetaFactor(a, b, x, y) }, a, b)
	return betaPoint{a, b, x, y, logX.Sub(logY), logFactor}.logTail(below)
}

func logBeta(a, b ad.Value) ad.Value { return ad.Lgamma(a).Add(ad.Lgamma(b)).Sub(ad.Lgamma(a.Add(b))) }

func logRising(r, x float64) float64 {
	y := [2]float64{r, x}
	vec.LogRising(y[:1], y[:1], y[1:])
	return y[0]
}

// logStudentAbove is log P(T > z) for z ≥ 0, from T² / (ν + T²) ~ beta(½, ν/2).
func logStudentAbove(z, nu ad.Value) ad.Value {
	g := z.Graph()
	// The odds z² / ν may overflow. The parts have no derivative at z = 0, though the whole has.
	half, logOdds := g.Const(0.5), ad.Log(z.Shift(1e-100)).Scale(2).Sub(ad.Log(nu))
	logFactor := logOdds.Scale(0.5).Sub(nu.Shift(1).Scale(0.5).Mul(ad.Softplus(logOdds)))
	logFactor = logFactor.Add(ad.LogRising(nu.Scale(0.5), half).Shift(-math.Log(math.SqrtPi)))
	point := betaPoint{half, nu.Scale(0.5), ad.Logistic(logOdds), ad.Logistic(logOdds.Neg()), logOdds, logFactor}
	return point.logTail(g.Const(0)).Shift(-math.Ln2)
}
