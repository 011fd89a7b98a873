package stan

import (
	"math"
	"slices"

	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
)

// Stan rejects the point where a function's arguments are outside its domain, whatever becomes of the result. Here the
// result is NaN, which does the same at no cost if it reaches the target. So only the other calls get a check of their
// own, and only if it can fail.

// A rule rejects the point unless some numbers are valid.
type rule func(m *machine, x []float64)

// pendingCheck waits until it is known whether its result reaches the target.
type pendingCheck struct {
	rule
	site         int
	live, result float64
	x            []float64
}

// checkUnlessUsed applies a rule to some numbers, given a result that is NaN if they break it.
func (m *machine) checkUnlessUsed(result float64, r rule, x []float64) float64 {
	switch {
	case !m.records() || !trace.Unknown(result):
		if m.known(m.Apply(opCheckEqual, result, result)) == 0 {
			r(m, x)
		}
	case !trace.Unknown(m.seed): // generated quantities do not move the posterior
		m.pending = append(m.pending, pendingCheck{r, m.Site, m.live, result, append(m.alloc(len(x))[:0], x...)})
	}
	return result
}

// hidesNaN lists the operations that can give a number although an operand is NaN.
var hidesNaN = []*trace.Op{trace.Where, opEqual, opLess, opAtMost, opCheckEqual, opCheckLess, opCheckAtMost, opMin, opMax, opPow}

// checkUnused ends a recording, with the checks whose results would otherwise be dropped or hidden.
// A NaN among the outputs also rejects the point.
func (m *machine) checkUnused(outputs ...float64) {
	if len(m.pending) == 0 {
		return
	}
	used := m.Reaching(func(op *trace.Op) bool { return !slices.Contains(hidesNaN, op) }, outputs, &m.target, &m.jacobian)
	unused := slices.DeleteFunc(m.pending, func(c pendingCheck) bool { return used(c.result) })
	for _, c := range unused {
		m.Site, m.live = c.site, c.live
		c.rule(m, c.x)
	}
	m.pending, m.live = nil, 1
}

// leavesDomain reports whether an operation that Stan does not check may make a NaN of these operands.
func (m *machine) leavesDomain(op *trace.Op, x []float64) bool {
	switch op {
	case trace.Sqrt, trace.Log, opLog2, opLog10, opPow:
		return !(op == opPow && x[1] == math.Trunc(x[1])) && !m.sureWithin(x[0], 0, math.Inf(1))
	case opAsin, opAcos:
		return !m.sureWithin(x[0], -1, 1)
	}
	return op == opLog1mExp
}

// mayBeNaN is false only if x is known to be a number.
func (m *machine) mayBeNaN(x float64) bool {
	if !m.records() || !trace.Unknown(x) {
		return math.IsNaN(x)
	}
	if m.stemsFromNaN == nil {
		m.stemsFromNaN = m.Stemming(m.leavesDomain)
	}
	return m.stemsFromNaN(x)
}

// areNumbers is [machine.holds] for the condition that none is NaN.
func (m *machine) areNumbers(x ...float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return m.mayBeNaN(x) && !m.holds(m.Apply(opCheckEqual, x, x)) })
}

// notOutside is [machine.holds] for the condition that x is between two bounds, or NaN.
func (m *machine) notOutside(x, lower, upper float64) bool {
	least, most := m.span(x, lookBack)
	notBelow := func(a, b float64) bool { return m.holds(m.Apply(opCheckEqual, m.Apply(opCheckLess, a, b), 0)) }
	return (least >= lower || notBelow(x, lower)) && (most <= upper || notBelow(upper, x))
}

// domain says where Stan lets a function of entries be called.
type domain struct {
	holds func(m *machine, x []float64) bool
	// continued says that the formula here gives numbers outside it too, so that the check is always needed.
	continued bool
}

// firstWithin is a domain that bounds only the first argument.
func firstWithin(lower, upper float64) domain {
	return domain{holds: func(m *machine, x []float64) bool { return m.notOutside(x[0], lower, upper) }}
}

// withoutNaN also rejects an argument that is NaN, which other functions pass on.
func (d domain) withoutNaN() domain {
	return domain{func(m *machine, x []float64) bool { return m.areNumbers(x...) && d.holds(m, x) }, d.continued}
}

func (m *machine) atLeast(lower float64, x ...float64) bool {
	return !slices.ContainsFunc(x, func(x float64) bool { return !m.notOutside(x, lower, math.Inf(1)) })
}

var (
	anywhere       = firstWithin(math.Inf(-1), math.Inf(1))
	probability    = firstWithin(0, 1).withoutNaN()
	firstPositive  = domain{firstWithin(0, math.Inf(1)).holds, true}
	secondPositive = domain{func(m *machine, x []float64) bool { return m.atLeast(0, x[1]) }, true}
	allPositive    = domain{func(m *machine, x []float64) bool { return m.atLeast(0, x...) }, true}
	thirdPositive  = domain{func(m *machine, x []float64) bool { return m.atLeast(0, x[2]) }, true}
	betaDomain     = domain{func(m *machine, x []float64) bool { return m.atLeast(0, x[:2]...) && m.notOutside(x[2], 0, 1) }, true}
	chooseDomain   = domain{func(m *machine, x []float64) bool { return m.atLeast(-1, x[0], x[1], m.sub(x[0], x[1])) }, true}
)

// domains has the functions that reject where others give NaN.
var domains = map[string]domain{
	"log1m": firstWithin(math.Inf(-1), 1), "log1p": firstWithin(-1, math.Inf(1)),
	"acosh": firstWithin(1, math.Inf(1)), "atanh": firstWithin(-1, 1),
	"Phi": anywhere.withoutNaN(), "inv_Phi": probability, "std_normal_qf": probability, "log_mix": probability,
	"std_normal_log_qf": firstWithin(math.Inf(-1), 0).withoutNaN(), "inv_erfc": firstWithin(0, 2),
	"lambert_w0": firstWithin(-1/math.E, math.Inf(1)).withoutNaN(), "lambert_wm1": firstWithin(-1/math.E, 0).withoutNaN(),
	"rising_factorial": anywhere.withoutNaN(), "falling_factorial": anywhere.withoutNaN(),
	"log_rising_factorial": firstPositive, "log_falling_factorial": firstPositive,
	"lbeta": allPositive, "lchoose": chooseDomain, "binomial_coefficient_log": chooseDomain,
	"inc_beta": betaDomain.withoutNaN(), "inv_inc_beta": betaDomain.withoutNaN(), "gamma_p": secondPositive, "gamma_q": secondPositive,
	"bessel_second_kind": secondPositive, "modified_bessel_second_kind": secondPositive,
	"log_modified_bessel_first_kind": domain{func(m *machine, x []float64) bool {
		return m.atLeast(-1, x[0]) && m.atLeast(0, x[1])
	}, true}.withoutNaN(),
	"offset_multiplier_constrain": thirdPositive, "offset_multiplier_jacobian": thirdPositive, "offset_multiplier_unconstrain": thirdPositive,
}

// guarded gives a function of entries the check of its domain, if it has one.
func guarded(name string, f func(*machine, []float64) float64) func(*machine, []float64) float64 {
	d, limited := domains[name]
	if f == nil || !limited {
		return f
	}
	check := func(m *machine, x []float64) {
		if !d.holds(m, x) {
			m.rejectf("%s is undefined at %s", name, m.format(m.vector(x)))
		}
	}
	if d.continued {
		return func(m *machine, x []float64) float64 {
			check(m, x)
			return f(m, x)
		}
	}
	return func(m *machine, x []float64) float64 { return m.checkUnlessUsed(f(m, x), check, x) }
}

// mustBeDefined is the rule for a function whose domain shows only in its result, which is the number given.
func mustBeDefined(name string) rule {
	return func(m *machine, x []float64) {
		if !m.holds(m.Apply(opCheckEqual, x[0], x[0])) {
			m.rejectf("an argument of %s is not valid", name)
		}
	}
}

// refuseNaN is the rule that none of the numbers is NaN.
func refuseNaN(m *machine, x []float64) {
	if !m.areNumbers(x...) {
		m.rejectf("this cannot take NaN")
	}
}

// checkRest is the rule for what [machine.checkArguments] leaves to a NaN. It takes the arguments after any outcomes.
func (d *distribution) checkRest(m *machine, x []float64) {
	refuseNaN(m, x)
	for i, x := range x[len(x)-len(d.Args):] {
		if d.Args[i].Domain == dist.Scale && !m.sureIn(dist.Scale, x) {
			m.positive(d.Args[i].Name+" of "+d.Name, m.scalar(x))
		}
	}
}
