package stan

import (
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// univariate lists Stan's distributions of one number. Each is the family of its name in package dist,
// or of the name after its colon.
const univariate = `normal student_t cauchy logistic double_exponential:laplace lognormal exponential gamma inv_gamma weibull
	beta uniform von_mises beta_proportion chi_square inv_chi_square scaled_inv_chi_square frechet gumbel rayleigh loglogistic
	pareto pareto_type_2 skew_normal exp_mod_normal skew_double_exponential
	bernoulli bernoulli_logit binomial binomial_logit beta_binomial poisson poisson_log neg_binomial neg_binomial_2
	neg_binomial_2_log beta_neg_binomial hypergeometric yule_simon discrete_range:discrete_uniform`

// unnamed lists the functions that those families would give and Stan lacks, so that a program may define them.
const unnamed = `bernoulli_logit_cdf bernoulli_logit_lcdf bernoulli_logit_lccdf binomial_logit_cdf binomial_logit_lcdf
	binomial_logit_lccdf binomial_logit_rng poisson_log_cdf poisson_log_lcdf poisson_log_lccdf neg_binomial_2_log_cdf
	neg_binomial_2_log_lcdf neg_binomial_2_log_lccdf beta_proportion_cdf loglogistic_lcdf loglogistic_lccdf`

// distribution is a family as the machine uses it.
type distribution struct {
	*dist.Family
	density *trace.Op // of the outcome and the arguments
	mass    *trace.Op // log P(lower ≤ X ≤ upper), of those bounds and the arguments
	rowwise *trace.Op // see rowwiseDensity
	rest    rule      // checkRest, bound once
	wary    bool      // of a joint family; see madeWary
}

func newDistribution(family *dist.Family, roles ...trace.Role) *distribution {
	density := func(a []ad.Value) ad.Value {
		build := func() ad.Value {
			if family.Kind == framework.CorrelationFactor { // whose rows Stan does not check
				return dist.Law{Family: family, Values: a[1:]}.LogDensityInside(a[0])
			}
			return family.LogDensity(a[0], a[1:]...)
		}
		if a[0].Constant() != nil {
			return build()
		}
		// A prior narrower than the declared bounds is a wall, but seldom near the mass. NUTS reports one that is.
		return a[0].Graph().Seamless(build)
	}
	d := &distribution{
		Family:  family,
		density: &trace.Op{Roles: roles, Build: density, Reducible: family == dist.Normal || family == dist.LogNormal},
		mass:    &trace.Op{Build: func(a []ad.Value) ad.Value { return family.LogMass(a[0], a[1], a[2:]...) }},
	}
	d.rest = d.checkRest
	return d
}

// distributions are those of one number, by Stan's names, and densities the operations of all that are known.
var (
	distributions = map[string]*distribution{}
	densities     = map[*trace.Op]*distribution{}
)

// checkArguments rejects known arguments that are out of range. An unknown one makes the density -Inf or
// NaN, which is enough unless it is wary: in a mixture, another term would hide that.
func (m *machine) checkArguments(d *distribution, args []float64, wary bool) {
	for i, x := range args {
		m.checkArgument(d, i, x, wary)
	}
	if d.Family == dist.Uniform && (wary || !slices.ContainsFunc(args, trace.Unknown)) && !m.holds(m.Apply(opCheckLess, args[0], args[1])) {
		m.rejectf("the lower bound of uniform, %v, is not below its upper bound, %v", args[0], args[1])
	}
}

func (m *machine) checkArgument(d *distribution, i int, x float64, wary bool) {
	arg, valid := d.Args[i], 1.0
	switch {
	case !trace.Unknown(x):
		valid = truth(arg.Domain.Holds(x) || math.IsInf(x, 0) && arg.Domain.Holds(math.Copysign(math.MaxFloat64, x)))
	case !wary:
	case arg.Domain == dist.Positive:
		valid = m.Apply(opCheckLess, 0, x)
	case arg.Domain == dist.NonNegative:
		valid = m.Apply(opCheckAtMost, 0, x)
	case arg.Domain == dist.Probability:
		if valid = 0; m.holds(m.Apply(opCheckAtMost, x, 1)) {
			valid = m.Apply(opCheckAtMost, 0, x)
		}
	}
	if valid != 1 && !m.holds(valid) {
		m.rejectf("%s of %s must be %v, not %v", arg.Name, d.Name, arg.Domain, x)
	}
}

// logDensity is that at x[0], given the arguments after it.
func (m *machine) logDensity(d *distribution, x []float64, wary bool) float64 {
	m.checkArguments(d, x[1:], wary)
	y := m.Apply(d.density, x...)
	if wary {
		return m.checkUnlessUsed(y, d.rest, x)
	}
	if m.explaining && y-y != 0 {
		m.rejectf("the log density of %s at %v is %v", d.Name, x[0], y)
	}
	return y
}

// Stan rejects an outcome outside the support of these densities and tails, where others just give a probability of 0.
const (
	alwaysChecked    = " exponential lognormal gamma chi_square frechet rayleigh loglogistic beta beta_proportion "
	checkedTails     = alwaysChecked + "inv_gamma inv_chi_square scaled_inv_chi_square weibull pareto pareto_type_2 "
	checkedDensities = alwaysChecked + "bernoulli bernoulli_logit binomial binomial_logit poisson poisson_log " +
		"neg_binomial neg_binomial_2 neg_binomial_2_log beta_neg_binomial pareto_type_2 wiener "
)

// leastOutcome has those whose support begins at an argument, with its place.
var leastOutcome = map[string]int{"pareto_type_2": 1, "wiener": 2}

// outcomeCheck returns the check of an outcome, given the arguments after it. It does nothing unless the name is in the list.
func outcomeCheck(name, list string) func(m *machine, x []float64) {
	if !strings.Contains(list, " "+name+" ") {
		return func(*machine, []float64) {}
	}
	trials, least := strings.HasPrefix(name, "binomial"), leastOutcome[name]
	toOne := strings.HasPrefix(name, "bernoulli") || name == "beta" || name == "beta_proportion"
	return func(m *machine, x []float64) {
		lower := 0.0
		if least > 0 {
			lower = x[least]
		}
		if !m.holds(m.Apply(opCheckAtMost, lower, x[0])) || toOne && !m.holds(m.Apply(opCheckAtMost, x[0], 1)) ||
			trials && !m.holds(m.Apply(opCheckAtMost, x[0], x[1])) {
			m.rejectf("%v is outside the support of %s", x[0], name)
		}
	}
}

func (m *machine) logMass(d *distribution, lower, upper float64, args []float64) float64 {
	m.checkArguments(d, args, true)
	x := append([]float64{lower, upper}, args...)
	return m.checkUnlessUsed(m.Apply(d.mass, x...), d.rest, x)
}

// summed adds a function of entries over containers, which may be of different kinds.
func (m *machine) summed(f func(m *machine, x []float64) float64, args ...value) value {
	return m.scalar(m.Sum(m.entrywise(f, args...).Data))
}

// addSummed adds a function that has a term for each entry of its arguments.
func (l library) addSummed(name string, params []string, f func(m *machine, x []float64, wary bool) float64) {
	l.define(name, strings.Join(params, ", ")+" -> real", builtin{term: f})
}

func pattern(whole bool) string {
	if whole {
		return "ints"
	}
	return "reals"
}

func densitySuffix(family *dist.Family) string {
	if family.Kind == framework.Integer {
		return "_lpmf"
	}
	return "_lpdf"
}

func (l library) addDistributions() {
	for entry := range strings.FieldsSeq(univariate) {
		names := strings.Split(entry, ":")
		l.addFamily(names[0], dist.Find(names[len(names)-1]))
	}
	l.addFamily("wiener", dist.Wiener)
	l.addWiener()
	l.addUnivariate("std_normal", distributions["normal"], 0, 1)
	distributions["std_normal"] = distributions["normal"]
	for name := range strings.FieldsSeq(unnamed) {
		delete(l, name)
	}
	l.addRegressions()
	l.addRegularised()
	l.addSpecial()
}

func (l library) addFamily(name string, family *dist.Family) {
	d := newDistribution(family)
	distributions[name], densities[d.density] = d, d
	l.addUnivariate(name, d)
}

// addUnivariate adds the functions of a distribution, whose arguments may be fixed.
func (l library) addUnivariate(name string, d *distribution, fixed ...float64) {
	params := []string{pattern(d.Kind == framework.Integer)}
	for _, arg := range d.Args[len(fixed):] {
		params = append(params, pattern(arg.Domain == dist.Count || arg.Domain == dist.Whole))
	}
	complete := func(m *machine, x []float64) []float64 {
		if fixed == nil {
			return x
		}
		return append(append(m.alloc(len(x) + len(fixed))[:0], x...), fixed...)
	}
	checkOutcome, checkLimit, least := outcomeCheck(name, checkedDensities), outcomeCheck(name, checkedTails), leastOutcome[name]
	l.addSummed(name+densitySuffix(d.Family), params, func(m *machine, x []float64, wary bool) float64 {
		if wary || !trace.Unknown(x[0]) && !trace.Unknown(x[least]) {
			checkOutcome(m, x)
		}
		return m.logDensity(d, complete(m, x), wary)
	})
	if d.CanTruncate() {
		below := func(m *machine, x []float64) float64 {
			checkLimit(m, x)
			return m.logMass(d, math.Inf(-1), x[0], complete(m, x[1:]))
		}
		l.addSummed(name+"_lcdf", params, func(m *machine, x []float64, _ bool) float64 { return below(m, x) })
		l.addSummed(name+"_lccdf", params, func(m *machine, x []float64, _ bool) float64 {
			checkLimit(m, x)
			return m.logMass(d, m.add(x[0], truth(d.Kind == framework.Integer)), math.Inf(1), complete(m, x[1:]))
		})
		l.addNumber(name+"_cdf", strings.Join(params, ", ")+" -> real", func(m *machine, a []value) float64 {
			return m.exp(m.summed(below, a...).x())
		})
	}
	if d.CanDraw() {
		l.addEntries(name+"_rng", strings.Join(params[1:], ", ")+" -> "+params[0], func(m *machine, x []float64) float64 {
			x = complete(m, x)
			m.checkArguments(d, x, false)
			if d.Kind == framework.Periodic { // Stan's lie around the mean, which it first moves into [0, 2π)
				const turn = 2 * math.Pi
				return m.add(m.Apply(opMod, m.add(m.Apply(opMod, x[0], turn), turn), turn), m.draw(d.Family, nil, []float64{0, x[1]}).x())
			}
			return m.draw(d.Family, nil, x).x()
		})
	}
}

// addRegularised adds the incomplete beta and gamma functions, which are tails of those laws.
func (l library) addRegularised() {
	beta, gamma := distributions["beta"], distributions["gamma"]
	share := func(m *machine, d *distribution, x ...float64) float64 { // their domains say what Stan does with a NaN
		m.checkArguments(d, x[2:], true)
		return m.exp(m.Apply(d.mass, x...))
	}
	l.addEntries("inc_beta", "real, real, real -> real", func(m *machine, x []float64) float64 {
		return share(m, beta, math.Inf(-1), x[2], x[0], x[1])
	})
	l.addBinary("gamma_p", "T, T -> each", func(m *machine, a, z float64) float64 {
		return share(m, gamma, math.Inf(-1), z, a, 1)
	})
	l.addBinary("gamma_q", "T, T -> each", func(m *machine, a, z float64) float64 {
		return share(m, gamma, z, math.Inf(1), a, 1)
	})
}

// predictor is alpha + x beta. A row of x stands for all of them.
func (m *machine) predictor(x, alpha, beta value) value {
	if len(x.Dims) == 1 {
		return m.combine(trace.Add, alpha, m.scalar(m.dot(x, beta)))
	}
	return m.combine(trace.Add, alpha, m.product(x, beta))
}

// addRegressions adds the densities that take x, alpha and beta in place of one argument.
func (l library) addRegressions() {
	const linear = "matrix|row, real|vector, vector"
	for name, signature := range map[string]string{
		"normal_id_glm_lpdf normal":                      "real|vector, " + linear + ", real|vector",
		"bernoulli_logit_glm_lpmf bernoulli_logit":       "ints, " + linear,
		"binomial_logit_glm_lpmf binomial_logit":         "ints, ints, " + linear,
		"poisson_log_glm_lpmf poisson_log":               "ints, " + linear,
		"neg_binomial_2_log_glm_lpmf neg_binomial_2_log": "ints, " + linear + ", real|vector",
	} {
		name, family, _ := strings.Cut(name, " ")
		d, at := distributions[family], slices.Index(strings.Fields(signature), "matrix|row,")
		plain := func(m *machine, a []value) []value {
			return slices.Replace(slices.Clone(a), at, at+3, m.predictor(a[at], a[at+1], a[at+2]))
		}
		compile := func(p *program, e *stanlang.Expr) func(*machine, []value) value {
			term, wary := l[family+densitySuffix(d.Family)][0].term, !p.added[e]
			return func(m *machine, a []value) value {
				return m.summed(func(m *machine, x []float64) float64 { return term(m, x, wary) }, plain(m, a)...)
			}
		}
		cases := func(m *machine, a []value, visit func([]value)) {
			m.eachCase(make([]trace.Role, len(a)-2), plain(m, a), visit)
		}
		l.define(name, signature+" -> real", builtin{compile: compile, cases: cases, linear: at})
	}
	l.add("bernoulli_logit_glm_rng", "matrix|row, vector, vector -> int[]", func(m *machine, a []value) value {
		return m.mapped(m.predictor(a[0], a[1], a[2]), func(x float64) float64 { return m.draw(dist.BernoulliLogit, nil, []float64{x}).x() })
	})
}

func (p *program) tilde(s *stanlang.Tilde) statementCode {
	p.stated[s.Density] = true
	density := p.increment(s.Density, false)
	if s.Lower == nil && s.Upper == nil {
		return density
	}
	args, lower, upper, site := each(s.Density.Args, p.value), p.optional(s.Lower), p.optional(s.Upper), p.site(s.Pos)
	own, name := p.optional(s.LogMass), s.Density.Name[:len(s.Density.Name)-len("_lpdf")]
	d := distributions[name]
	return func(m *machine) flow {
		density(m)
		low, high, mass := lower(m, math.Inf(-1)), upper(m, math.Inf(1)), own(m, 0)
		list := m.push(args)
		m.pop(list)
		m.Site = site
		if s.LogMass != nil {
			list = list[:1]
		}
		m.entrywise(func(m *machine, x []float64) float64 {
			switch {
			case s.LogMass != nil:
			case name == "std_normal":
				mass = m.logMass(d, low, high, []float64{0, 1})
			default:
				mass = m.logMass(d, low, high, x[1:])
			}
			inside := 1.0
			if !m.sureWithin(x[0], low, high) {
				inside = m.inside(x[0], low, high)
			}
			m.increment(&m.target, m.sub(m.where(inside, 0, math.Inf(-1)), mass))
			return 0
		}, list...)
		return onward
	}
}
