package stan

import "math"

// An entryConstraint maps a free number between bounds as Stan does, and gives log |dx/dy| too.
type entryConstraint func(m *machine, a []float64) (x, logJacobian float64)

func (m *machine) between(y, lower, upper float64) (x, logJacobian float64) {
	switch noLower, noUpper := math.IsInf(lower, -1), math.IsInf(upper, 1); {
	case noLower && noUpper:
		return y, 0
	case noUpper:
		return m.add(lower, m.exp(y)), y
	case noLower:
		return m.sub(upper, m.exp(y)), y
	}
	width := m.sub(upper, lower)
	m.positive("the upper bound less the lower", m.scalar(width))
	return m.add(lower, m.mul(width, m.Apply(opLogistic, y))), m.add(m.log(width), m.add(m.logLogistic(y), m.logLogistic(m.neg(y))))
}

func (m *machine) unbounded(x, lower, upper float64) float64 {
	switch noLower, noUpper := math.IsInf(lower, -1), math.IsInf(upper, 1); {
	case noLower && noUpper:
		return x
	case noUpper:
		return m.log(m.sub(x, lower))
	case noLower:
		return m.log(m.sub(upper, x))
	}
	return m.log(m.div(m.sub(x, lower), m.sub(upper, x)))
}

func (l library) addEntryConstraint(name, signature string, forward entryConstraint, inverse func(m *machine, a []float64) float64) {
	inside := mustBeDefined(name + "_unconstrain")
	l.addEntries(name+"_unconstrain", signature, func(m *machine, a []float64) float64 {
		y := inverse(m, a)
		return m.checkUnlessUsed(y, inside, []float64{y})
	})
	l.addEntries(name+"_constrain", signature, func(m *machine, a []float64) float64 {
		x, _ := forward(m, a)
		return x
	})
	l.addEntries(name+"_jacobian", signature, func(m *machine, a []float64) float64 {
		x, logJacobian := forward(m, a)
		m.increment(&m.jacobian, logJacobian)
		return x
	})
}

func (l library) addConstraints() {
	const oneBound, two = "T, T -> each", "T, T, T -> each"
	infinity := math.Inf(1)
	l.addEntryConstraint("lower_bound", oneBound,
		func(m *machine, a []float64) (float64, float64) { return m.between(a[0], a[1], infinity) },
		func(m *machine, a []float64) float64 { return m.unbounded(a[0], a[1], infinity) })
	l.addEntryConstraint("upper_bound", oneBound,
		func(m *machine, a []float64) (float64, float64) { return m.between(a[0], -infinity, a[1]) },
		func(m *machine, a []float64) float64 { return m.unbounded(a[0], -infinity, a[1]) })
	l.addEntryConstraint("lower_upper_bound", two,
		func(m *machine, a []float64) (float64, float64) { return m.between(a[0], a[1], a[2]) },
		func(m *machine, a []float64) float64 { return m.unbounded(a[0], a[1], a[2]) })
	l.addEntryConstraint("offset_multiplier", two,
		func(m *machine, a []float64) (float64, float64) { return m.add(a[1], m.mul(a[2], a[0])), m.log(a[2]) },
		func(m *machine, a []float64) float64 { return m.div(m.sub(a[0], a[1]), a[2]) })
}
