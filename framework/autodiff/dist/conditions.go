package dist

import ad "temper.example/temper/framework/autodiff"

// A condition is a value that is 1 where it holds and 0 elsewhere.

func not(condition ad.Value) ad.Value { return condition.Neg().Shift(1) }

// sign is 1 where the condition holds, and -1 elsewhere.
func sign(condition ad.Value) ad.Value { return condition.Scale(2).Shift(-1) }

// between is 1 where lower ≤ x ≤ upper. A side that always holds costs nothing, even on data.
func between(lower, x, upper ad.Value) ad.Value {
	inside := x.Graph().Const(1)
	least, most := x.Range()
	if _, bound := lower.Range(); bound > least {
		inside = lower.AtMost(x)
	}
	if bound, _ := upper.Range(); bound < most {
		inside = inside.Mul(x.AtMost(upper))
	}
	return inside
}

// require is 0 where the condition holds, and -Inf elsewhere.
func require(condition ad.Value) ad.Value {
	g := condition.Graph()
	if always(condition) {
		return g.Const(0)
	}
	return ad.Where(condition, g.Const(0), g.Const(-inf))
}

// timesLog returns y × log v, which is 0 where both are.
func timesLog(y, v ad.Value) ad.Value {
	g := y.Graph()
	if lower, _ := v.Range(); lower <= 0 {
		if isZero := y.Equal(g.Const(0)); !never(isZero) {
			v = v.Add(isZero)
		}
	}
	return y.Mul(ad.Log(v))
}

// timesLogRest returns y × log(1 - p), which is 0 where y and 1 - p are.
func timesLogRest(y, p ad.Value) ad.Value {
	g := y.Graph()
	if _, upper := p.Range(); upper >= 1 {
		if isZero := y.Equal(g.Const(0)); !never(isZero) {
			p = p.Sub(isZero)
		}
	}
	return y.Mul(ad.Log1p(p.Neg()))
}

func always(condition ad.Value) bool {
	lower, _ := condition.Range()
	return lower > 0
}

func never(condition ad.Value) bool {
	_, upper := condition.Range()
	return upper == 0
}
