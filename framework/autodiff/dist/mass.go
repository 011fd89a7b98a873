package dist

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// CanTruncate reports whether f has [Family.LogMass], as nearly all the normalised laws of one number do.
func (f *Family) CanTruncate() bool { return f.logTail != nil || f.logMass != nil }

// LogMass returns log P(lower ≤ X ≤ upper), by which a truncated density must be lessened. Either
// bound may be infinite. Derivatives in the shape of a gamma, beta or Student t law, and in kappa, rest
// on central differences and are good to about 6 digits. The others are exact.
func (f *Family) LogMass(lower, upper ad.Value, args ...ad.Value) ad.Value {
	g := lower.Graph()
	switch {
	case !f.accepts(g, args) || !upper.Valid():
		return ad.Value{}
	case !f.CanTruncate():
		return g.Fail("%s cannot be truncated, since it has no distribution function here", f.Name)
	case f.Kind == framework.Integer:
		lower, upper = ad.Ceil(lower), ad.Floor(upper).Shift(1)
	}
	return g.Seamless(func() ad.Value { return f.checkedMass(lower, upper, args) })
}

// LogAbove returns log P(X > x), which leaves out any probability of x itself.
func (f *Family) LogAbove(x ad.Value, args ...ad.Value) ad.Value {
	g := x.Graph()
	if f.Kind == framework.Integer {
		x = ad.Floor(x).Shift(1)
	}
	mass := f.LogMass(x, g.Const(inf), args...)
	if !f.Atom || !mass.Valid() {
		return mass
	}
	_, rest := logChances(args[0])
	return ad.Where(isZero(x), rest, mass)
}

func (f *Family) checkedMass(lower, upper ad.Value, args []ad.Value) ad.Value {
	g := lower.Graph()
	var mass ad.Value
	switch {
	case f.logTail != nil:
		mass = f.massFromTails(lower, upper, args)
	case f.Atom:
		mass = f.logMass(lower, upper, args)
	default:
		from, to := f.clip(lower, upper, args)
		mass = ad.Where(to.AtMost(from), g.Const(-inf), f.logMass(from, to, args))
	}
	mass = like(lower, like(upper, mass))
	for i, a := range args {
		mass = like(a, mass)
		if d := f.Args[i].Domain; d != Real && d != LogOdds && d != Whole {
			mass = mass.Add(ad.Where(d.roughlyHolds(a), g.Const(0), g.Const(math.NaN())))
		}
	}
	return mass
}

// clip narrows bounds to the support. For an angle, a missing bound is that of the usual turn.
func (f *Family) clip(lower, upper ad.Value, a []ad.Value) (from, to ad.Value) {
	g := lower.Graph()
	least, most := f.Support(g, a...)
	if f.Kind == framework.Periodic {
		return ad.Where(lower.Equal(least), g.Const(-math.Pi), lower), ad.Where(upper.Equal(most), g.Const(math.Pi), upper)
	}
	return ad.Max(lower, least), ad.Min(upper, most)
}

// ends is the support as the tails see it, for which a count x takes up the room from x to x + 1.
func (f *Family) ends(g *ad.Graph, a []ad.Value) (least, most ad.Value) {
	least, most = f.Support(g, a...)
	return least, most.Shift(f.step())
}

// step is the distance between neighbouring outcomes.
func (f *Family) step() float64 {
	if f.Kind == framework.Integer {
		return 1
	}
	return 0
}

// massFromTails takes one tail from another, on the side where they keep their digits.
func (f *Family) massFromTails(lower, upper ad.Value, a []ad.Value) ad.Value {
	g := lower.Graph()
	least, most := f.ends(g, a)
	noLower, noUpper := always(lower.AtMost(least)), always(most.AtMost(upper))
	switch {
	case f.symmetric && (noUpper && lower == f.middle(a) || noLower && upper == f.middle(a)):
		return g.Const(-math.Ln2)
	case noLower:
		return f.tail(upper, g.Const(1), a)
	case noUpper:
		return f.tail(lower, g.Const(0), a)
	}
	below := lower.Less(f.middle(a))
	whole, cut := f.tail(ad.Where(below, upper, lower), below, a), f.tail(ad.Where(below, lower, upper), below, a)
	// Bounds that cross hold nothing, and nor do two that are past one end of the support.
	logRatio := ad.Min(cut.Sub(ad.Max(whole, g.Const(-math.MaxFloat64))), g.Const(0))
	mass := whole.Add(Log1mExp(logRatio))
	// Two tails that are nearly equal leave no digits. If the density is level between them, the midpoint rule does.
	narrow := g.Const(-1e-5).Less(logRatio)
	if never(narrow) {
		return mass
	}
	from, to := ad.Max(lower, least), ad.Min(upper, most)
	middle := f.density(from.Add(to).Shift(-f.step()).Scale(0.5), a)
	level := ad.Abs(f.density(to.Shift(-f.step()), a).Sub(middle)).Less(g.Const(1e-4)).Mul(from.Less(to))
	return ad.Fallback(ad.Greatest(narrow), mass, ad.Where(narrow.Mul(level), ad.Log(to.Sub(from)).Add(middle), mass))
}

// tail is logTail for any x. Its formula never sees an x outside the support, which could spoil the gradient.
func (f *Family) tail(x, below ad.Value, a []ad.Value) ad.Value {
	g := x.Graph()
	least, most := f.ends(g, a)
	under := x.AtMost(least)
	outside := under.Add(most.AtMost(x))
	limit := ad.Where(under.Equal(below), g.Const(-inf), g.Const(0))
	switch {
	case always(outside):
		return limit
	case never(outside): // x itself, so that the density can share its logarithm
		return f.logTail(x, below, a)
	}
	standIn := g.Const(0.5)
	if f.lower != zero && f.lower.set {
		standIn = f.middle(a)
	}
	return ad.Where(outside, limit, f.logTail(ad.Where(outside, standIn, x), below, a))
}
