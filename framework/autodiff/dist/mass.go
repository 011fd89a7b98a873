package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"gonum.org/v1/gonum/mathext"
)

// CanTruncate reports whether f has [Family.LogMass], as the normalised laws of one real number do.
func (f *Family) CanTruncate() bool { return f.logMass != nil }

// LogMass returns log P(lower < X < upper), by which a truncated density must be lessened. Either
// bound may be infinite. Derivatives in the bounds, and in a centre or its scale, are exact; those in
// other arguments are central differences, good to about 8 digits.
func (f *Family) LogMass(lower, upper ad.Value, args ...ad.Value) ad.Value {
	g := lower.Graph()
	switch {
	case !f.accepts(g, args):
		return ad.Value{}
	case !f.CanTruncate():
		return g.Fail("%s cannot be truncated; only continuous distributions of one number can", f.Name)
	case f.logAbove != nil && upper == g.Const(inf) && isPositive(lower):
		return f.logAbove(lower, args)
	case f.symmetric:
		centre, scale := args[len(args)-2], args[len(args)-1]
		if lower == centre && upper == g.Const(inf) || upper == centre && lower == g.Const(-inf) {
			return g.Const(-math.Ln2).Broadcast(f.Shape(args...)...)
		}
		tail := func(distance ad.Value) ad.Value {
			return ad.Where(g.Const(0).Less(scale), f.logBelow(distance.Div(scale)), g.Const(math.NaN()))
		}
		if f.logBelow != nil && upper == g.Const(inf) && isFinite(lower) {
			return tail(centre.Sub(lower))
		} else if f.logBelow != nil && lower == g.Const(-inf) && isFinite(upper) {
			return tail(upper.Sub(centre))
		}
	}
	mass := &ad.Function{Eval: f.massAt, Partial: f.massPartial}
	return mass.Of(append([]ad.Value{lower, upper}, args...)...)
}

func isPositive(v ad.Value) bool {
	least, _ := v.Range()
	return least > 0
}

func isFinite(v ad.Value) bool {
	least, most := v.Range()
	return least > -inf && most < inf
}

// clip narrows bounds to the support. For an angle, a missing bound is that of the usual turn.
func (f *Family) clip(lower, upper float64, a []float64) (float64, float64) {
	if f.Kind == framework.Periodic && math.IsInf(lower, -1) {
		lower = -math.Pi
	}
	if f.Kind == framework.Periodic && math.IsInf(upper, 1) {
		upper = math.Pi
	}
	return max(lower, f.lower.at(a, -inf)), min(upper, f.upper.at(a, inf))
}

// massAt takes the two bounds and then the arguments.
func (f *Family) massAt(all []float64) float64 {
	a := all[2:]
	lower, upper := f.clip(all[0], all[1], a)
	switch {
	case !f.allows(a) || math.IsNaN(lower) || math.IsNaN(upper):
		return math.NaN()
	case lower >= upper:
		return -inf
	}
	return f.logMass(lower, upper, a)
}

func (f *Family) massPartial(logMass ad.Value, all []ad.Value, arg int) ad.Value {
	g, a := logMass.Graph(), all[2:]
	// flux is the derivative in a bound, times a factor that may be infinite when the bound is.
	flux := func(side int, factor ad.Value) ad.Value {
		density := ad.Exp(f.LogDensity(all[side], a...).Sub(logMass)).Scale(float64(2*side - 1))
		return ad.Where(ad.Abs(all[side]).Less(g.Const(inf)), density.Mul(factor), g.Const(0))
	}
	switch one, last := g.Const(1), len(all)-1; {
	case arg < 2:
		return flux(arg, one)
	case f.symmetric && arg == last-1:
		return flux(0, one).Add(flux(1, one)).Neg()
	case f.symmetric && arg == last:
		return flux(0, all[0].Sub(all[last-1])).Add(flux(1, all[1].Sub(all[last-1]))).Div(all[last]).Neg()
	}
	difference := &ad.Function{Eval: func(all []float64) float64 {
		centre, h := all[arg], f.step(all[2:], arg-2)
		at := func(steps float64) float64 {
			all[arg] = centre + steps*h
			return f.massAt(all)
		}
		return (8*(at(1)-at(-1)) - (at(2) - at(-2))) / (12 * h)
	}}
	return difference.Of(all...)
}

// step is small beside the distance over which argument i changes the law.
func (f *Family) step(a []float64, i int) float64 {
	const share = 1e-4
	switch {
	case f.Args[i].Domain != Real:
		return share * a[i]
	case f.lower.arg == i+1 || f.upper.arg == i+1:
		return share * (f.upper.at(a, inf) - f.lower.at(a, -inf))
	}
	return share
}

// fromTails makes a log mass from the logs of P(X < x) and P(X > x), using the smaller for its digits.
func fromTails(tails func(x float64, a []float64) (logBelow, logAbove float64)) func(lower, upper float64, a []float64) float64 {
	return func(lower, upper float64, a []float64) float64 {
		belowLower, aboveLower, belowUpper, aboveUpper := -inf, 0.0, 0.0, -inf
		if lower > -inf {
			belowLower, aboveLower = tails(lower, a)
		}
		if upper < inf {
			belowUpper, aboveUpper = tails(upper, a)
		}
		whole, cut := belowUpper, belowLower
		if aboveLower < belowUpper {
			whole, cut = aboveLower, aboveUpper
		}
		if math.IsInf(cut, -1) {
			return whole
		}
		return whole + logOneLess(min(0, cut-whole))
	}
}

// logOneLess is log(1 - exp(x)), after Mächler (2012).
func logOneLess(x float64) float64 {
	if x > -math.Ln2 {
		return math.Log(-math.Expm1(x))
	}
	return math.Log1p(-math.Exp(x))
}

// logNormalAbove is log P(Z > z) for z ≥ 0. Where erfc would underflow it uses Laplace's continued
// fraction for the Mills ratio (DLMF 7.9.1).
func logNormalAbove(z float64) float64 {
	if z < 30 {
		return math.Log(math.Erfc(z/math.Sqrt2) / 2)
	}
	fraction := z
	for k := 8.0; k > 0; k-- {
		fraction = z + k/fraction
	}
	return -z*z/2 - logRootTwoPi - math.Log(fraction)
}

// underflowing is the probability below which a tail is found in logs, from its leading factor and a series.
const underflowing = 1e-280

// gammaTails gives the logs of the regularised incomplete gamma functions P(a, x) and Q(a, x).
func gammaTails(a, x float64) (logBelow, logAbove float64) {
	if math.IsInf(x, 1) {
		return 0, -inf
	}
	logGamma, _ := math.Lgamma(a)
	logFactor := a*math.Log(x) - x - logGamma
	if x < a+1 {
		if p := mathext.GammaIncReg(a, x); p > underflowing {
			return math.Log(p), math.Log(mathext.GammaIncRegComp(a, x))
		}
		return logFactor + math.Log(series(func(k float64) float64 { return x / (a + k) })/a), 0 // DLMF 8.7.1
	}
	if q := mathext.GammaIncRegComp(a, x); q > underflowing {
		return math.Log1p(-q), math.Log(q)
	}
	return 0, logFactor + math.Log(series(func(k float64) float64 { return (a - k) / x })/x) // DLMF 8.11.2
}

// betaTails gives the logs of I_x(a, b) and 1 - I_x(a, b), where y = 1 - x.
func betaTails(a, b, x, y float64) (logBelow, logAbove float64) {
	if y < b/(a+b) {
		logAbove = logBetaBelow(b, a, y)
		return logOneLess(logAbove), logAbove
	}
	logBelow = logBetaBelow(a, b, x)
	return logBelow, logOneLess(logBelow)
}

func logBetaBelow(a, b, x float64) float64 {
	if p := mathext.RegIncBeta(a, b, x); p > underflowing {
		return math.Log(p)
	}
	sum := series(func(k float64) float64 { return x * (a + b + k - 1) / (a + k) }) // DLMF 8.17.8
	return a*math.Log(x) + b*math.Log1p(-x) - mathext.Lbeta(a, b) + math.Log(sum/a)
}

// series sums 1 + r(1) + r(1) r(2) + … until the terms no longer count.
func series(ratio func(k float64) float64) float64 {
	term, sum := 1.0, 1.0
	for k := 1.0; math.Abs(term) > 1e-17*sum && k < 1e5; k++ {
		term *= ratio(k)
		sum += term
	}
	return sum
}

// allows reports whether the numbers are valid arguments of a family that takes one of each.
func (f *Family) allows(a []float64) bool {
	for i, x := range a {
		if !f.Args[i].Domain.Holds(x) {
			return false
		}
	}
	lower, upper := f.lower.at(a, -inf), f.upper.at(a, inf)
	return lower < upper || lower == upper && f.Kind == framework.Integer
}
