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

// joint lists Stan's distributions that take vectors or matrices, named as in [univariate]. With each go
// the types of its outcome and arguments, and the signatures of its draws.
var joint = []struct{ name, params, draws string }{
	{"multi_normal", "vectors, vectors, matrix", drawnVectors},
	{"multi_normal_cholesky", "vectors, vectors, matrix", drawnVectors},
	{"multi_normal_prec", "vectors, vectors, matrix", ""},
	{"multi_student_t", "vectors, real, vectors, matrix", drawnStudentVectors},
	{"multi_student_t_cholesky", "vectors, real, vectors, matrix", drawnStudentVectors},
	{"dirichlet", "vectors, vectors", "vector -> vector"},
	{"categorical", "ints, vector", "vector -> int"},
	{"categorical_logit", "ints, vector", "vector -> int"},
	{"ordered_logistic", "ints, real|vector, vector|vector[]", "real, vector -> int"},
	{"ordered_probit", "ints, real|vector, vector|vector[]", "real, vector -> int"},
	{"multinomial", "int[], int, vector", "vector, int -> int[]"},
	{"multinomial_logit", "int[], int, vector", "vector, int -> int[]"},
	{"dirichlet_multinomial", "int[], int, vector", "vector, int -> int[]"},
	{"lkj_corr:lkj", "matrix, real", "int, real -> matrix"},
	{"lkj_corr_cholesky:lkj_cholesky", "matrix, real", "int, real -> matrix"},
	{"wishart", "matrix, real, matrix", "real, matrix -> matrix"},
	{"wishart_cholesky", "matrix, real, matrix", "real, matrix -> matrix"},
	{"inv_wishart", "matrix, real, matrix", "real, matrix -> matrix"},
	{"inv_wishart_cholesky", "matrix, real, matrix", "real, matrix -> matrix"},
}

const (
	drawnVectors        = "vector|row, matrix -> vector; vector[]|row[], matrix -> vector[]"
	drawnStudentVectors = "real, vector|row, matrix -> vector; real, vector[]|row[], matrix -> vector[]"
)

var roles = map[string]trace.Role{
	"int": trace.Entry, "ints": trace.Entry, "real|vector": trace.Entry, "real": trace.Whole, "matrix": trace.Whole,
	"vectors": trace.Row, "vector": trace.Row, "vector|vector[]": trace.Row, "int[]": trace.Row,
}

// eachCase visits the cases of a vectorised call, with one entry or row of each argument that has many.
func (m *machine) eachCase(roles []trace.Role, args []value, visit func(own []value)) (many bool) {
	lists := func(i int) bool {
		return roles[i] != trace.Whole && len(args[i].Dims) > int(truth(roles[i] == trace.Row))
	}
	cases, own := 1, slices.Clone(args)
	for i, a := range args {
		if lists(i) && many {
			m.sameSize(cases, a.Dims[0])
		} else if lists(i) {
			cases, many = a.Dims[0], true
		}
	}
	for k := range cases {
		for i, a := range args {
			if lists(i) {
				own[i] = a.row(k)
			}
		}
		visit(own)
	}
	return many
}

// checkSizes builds the density of one case, to have the family's own word on the sizes.
func (m *machine) checkSizes(d *distribution, args []value) {
	g, inputs := ad.NewGraph(), make([]ad.Value, len(args))
	for i, a := range args {
		inputs[i] = g.Input(a.Dims...)
	}
	if d.density.Build(inputs); g.Err() != nil {
		m.failf("%v", g.Err())
	}
}

func (m *machine) jointDensity(d *distribution, args ...value) value {
	var terms []float64
	arrays := make([]trace.Array, len(args))
	m.eachCase(d.density.Roles, args, func(own []value) {
		last := own[len(own)-1]
		if len(own[0].Data) == 0 || len(own) == 2 && len(last.Dims) == 1 && len(last.Data) == 1 && own[0].x() == 1 {
			return // there is only one possible outcome
		}
		if terms == nil {
			m.sized(d, own)
		}
		for i, a := range own {
			arrays[i] = a.Array
			for k := 0; i > 0 && k < len(a.Data) && (terms == nil || len(args[i].Dims) > len(a.Dims)); k++ {
				m.checkArgument(d, i-1, a.Data[k], false)
			}
		}
		var term float64
		if m.goesRowwise(d, args) {
			term = m.rowwiseTerm(d, arrays)
		} else {
			term = m.Call(d.density, arrays...)
		}
		if terms = append(terms, term); d.wary {
			m.checkJoint(d, own, term)
		}
	})
	return m.scalar(m.Sum(terms))
}

// checkJoint rejects an outcome or arguments that are not valid, where their density does not go straight into the target.
func (m *machine) checkJoint(d *distribution, args []value, density float64) {
	constrained := d.Kind != framework.Integer && d.Kind != framework.Continuous && d.Kind != framework.CorrelationFactor
	wishart := d.Kind >= framework.Covariance // whose nu must be large enough
	if constrained && (!m.sureOfKind(d.Kind, args[0].Data) || wishart && trace.Unknown(args[1].x())) &&
		!m.holds(m.Apply(opCheckLess, math.Inf(-1), density)) {
		m.rejectf("the outcome or an argument of %s is not valid", d.Name)
	}
	switch {
	case d.Family == dist.MultiNormalCholesky: // whose factor Stan does not check
		m.checkUnlessUsed(density, refuseNaN, args[0].Data)
		m.checkUnlessUsed(density, refuseNaN, args[1].Data)
	case !m.records() || !m.sureValid(d, args):
		m.checkUnlessUsed(density, d.rest, []float64{density})
	}
}

// sureValid reports whether an outcome is not NaN, and the arguments after it are valid, wherever the parameters are.
func (m *machine) sureValid(d *distribution, args []value) bool {
	for i, a := range args[1:] {
		var sure bool
		switch arg := d.Args[i]; {
		case d.Rank(i) == 2:
			sure = m.sureDefinite(a.Array, strings.HasSuffix(d.Name, "_cholesky"))
		case arg.Domain == dist.Probability:
			sure = m.sureOfKind(framework.Simplex, a.Data)
		case arg.Name == "cutpoints":
			sure = m.sureOfKind(framework.Ordered, a.Data)
		default: // a Wishart's nu must also be large enough
			doubted := func(x float64) bool {
				return trace.Unknown(x) && (!m.sureIn(arg.Domain, x) || d.Kind >= framework.Covariance)
			}
			sure = !slices.ContainsFunc(a.Data, doubted)
		}
		if !sure {
			return false
		}
	}
	return !slices.ContainsFunc(args, func(a value) bool { return slices.ContainsFunc(a.Data, m.mayBeNaN) })
}

// sized is checkSizes, unless the sizes are those that the site had last time.
func (m *machine) sized(d *distribution, args []value) {
	var sizes []int
	for _, a := range args {
		sizes = append(sizes, a.Dims...)
	}
	if last, seen := m.checked[m.Site]; !seen || !slices.Equal(last, sizes) {
		m.checkSizes(d, args)
		m.checked[m.Site] = sizes
	}
}

func (m *machine) jointDraw(d *distribution, args []value) value {
	var draws []value
	many := m.eachCase(d.density.Roles[1:], args, func(own []value) {
		var x []float64
		dims := make([][]int, len(own))
		for i, a := range own {
			if d.Args[i].Domain == dist.Probability {
				m.requireSimplex("the vector of probabilities", a)
			}
			x, dims[i] = append(x, a.Data...), a.Dims
		}
		draws = append(draws, m.draw(d.Family, dims, x))
	})
	switch {
	case !many:
		return draws[0]
	case draws == nil:
		return m.zeros(0, 0)
	}
	return m.stack(draws)
}

// talliesDensity supplies the number of trials, which Stan takes from the counts.
func (m *machine) talliesDensity(d *distribution, args ...value) value {
	if len(args[0].Data) == 1 && len(args[1].Data) == 1 {
		return m.scalar(0)
	}
	return m.jointDensity(d, args[0], m.scalar(m.Sum(args[0].Data)), args[1])
}

// talliesDraw takes the trials last.
func (m *machine) talliesDraw(d *distribution, args []value) value {
	if len(args[0].Data) == 1 {
		return m.list(1, func(int) float64 { return args[1].x() })
	}
	return m.jointDraw(d, []value{args[1], args[0]})
}

// correlationDraw takes the size first.
func (m *machine) correlationDraw(d *distribution, args []value) value {
	size := m.count(m.integer(args[0].x()))
	if size == 0 {
		m.rejectf("the size of a correlation matrix must be positive")
	}
	return m.draw(d.Family, nil, args[1].Data, size, size)
}

// madeWary returns d with a density that is undefined for invalid arguments, and so rejects the point even in a mixture.
func (d *distribution) madeWary() *distribution {
	wary, op := *d, *d.density
	op.Build = func(a []ad.Value) ad.Value { return d.density.Build(a).Add(d.Undefined(a[1:]...)) }
	wary.density, wary.rest, wary.wary, densities[&op] = &op, mustBeDefined(d.Name), true, d
	return &wary
}

// compiling returns the compiler of a density, which is wary unless it goes straight into the target.
func (d *distribution) compiling(density func(*machine, *distribution, ...value) value) func(*program, *stanlang.Expr) func(*machine, []value) value {
	wary := d.madeWary()
	return func(p *program, e *stanlang.Expr) func(*machine, []value) value {
		if p.added[e] {
			return func(m *machine, a []value) value { return density(m, d, a...) }
		}
		return func(m *machine, a []value) value { return density(m, wary, a...) }
	}
}

func (l library) addJointDistributions() {
	for _, j := range joint {
		names := strings.Split(j.name, ":")
		family := dist.Find(names[len(names)-1])
		var own []trace.Role
		for param := range strings.SplitSeq(j.params, ", ") {
			own = append(own, roles[param])
		}
		d := newDistribution(family, own...)
		distributions[names[0]], densities[d.density], d.rowwise = d, d, rowwiseDensity(d)
		params, density, draw := j.params, (*machine).jointDensity, (*machine).jointDraw
		cases := func(m *machine, a []value, visit func([]value)) { m.eachCase(own, a, visit) }
		switch {
		case family.Args[0].Domain == dist.Count:
			params, density, draw, cases = "int[], vector", (*machine).talliesDensity, (*machine).talliesDraw, nil
		case family == dist.LKJ || family == dist.LKJCholesky:
			draw = (*machine).correlationDraw
		}
		l.define(names[0]+densitySuffix(family), params+" -> real", builtin{compile: d.compiling(density), cases: cases})
		if j.draws != "" {
			l.add(names[0]+"_rng", j.draws, func(m *machine, a []value) value { return draw(m, d, a) })
		}
	}
	addRegression := func(family, signature string, density func(*machine, *distribution, ...value) value) {
		l.define(family+"_glm_lpmf", signature+" -> real", builtin{compile: distributions[family].compiling(density)})
	}
	addRegression("categorical_logit", "ints, matrix|row, vector, matrix", func(m *machine, d *distribution, a ...value) value {
		if len(a[1].Dims) == 1 {
			return m.jointDensity(d, a[0], m.predictor(m.transpose(a[3]), a[2], a[1]))
		}
		return m.jointDensity(d, a[0], m.combine(trace.Add, m.repeat(a[2], m.scalar(float64(a[1].Dims[0]))), m.product(a[1], a[3])))
	})
	addRegression("ordered_logistic", "ints, matrix|row, vector, vector", func(m *machine, d *distribution, a ...value) value {
		return m.jointDensity(d, a[0], m.predictor(a[1], m.scalar(0), a[2]), a[3])
	})
	l.addMarkov()
}

var opMarkov = trace.Block(3, func(a []ad.Value) ad.Value { return ad.HMMMarginal(a[0], a[1], a[2]) })

func (l library) addMarkov() {
	const model = "matrix, matrix, vector"
	fit := func(m *machine, a []value) (states, steps int) {
		m.sameSize(a[0].Dims[0], m.side(a[1]))
		m.sameSize(a[0].Dims[0], len(a[2].Data))
		return a[0].Dims[0], m.notEmpty(a[0]).Dims[1]
	}
	l.add("hmm_marginal", model+" -> real", func(m *machine, a []value) value {
		states, _ := fit(m, a)
		for i := range states {
			m.requireSimplex("a row of the transition matrix", a[1].row(i))
		}
		m.requireSimplex("the initial distribution", a[2])
		return m.whole(opMarkov, nil, a...)
	})
	normalised := func(m *machine, v value) value { return m.combine(trace.Div, v, m.scalar(m.Sum(v.Data))) }
	// smooth goes back through the filtered distributions, and gives each to visit, conditioned on what that returned last.
	smooth := func(m *machine, a []value, visit func(t int, p value) value) {
		_, steps := fit(m, a)
		emissions, onward := m.transpose(a[0]), m.transpose(a[1])
		predicted, filtered := []value{a[2]}, make([]value, steps)
		for t := range steps {
			filtered[t] = m.mapped(m.logSoftmax(m.combine(trace.Add, m.mapped(predicted[t], m.log), emissions.row(t))), m.exp)
			predicted = append(predicted, m.product(onward, filtered[t]))
		}
		later := predicted[steps]
		for t := steps - 1; t >= 0; t-- {
			ratios := m.list(len(later.Data), func(k int) float64 {
				return m.where(later.Data[k], m.div(later.Data[k], predicted[t+1].Data[k]), 0)
			})
			later = visit(t, normalised(m, m.combine(trace.Mul, filtered[t], m.product(a[1], ratios))))
		}
	}
	l.add("hmm_hidden_state_prob", model+" -> matrix", func(m *machine, a []value) value {
		all := m.zeros(a[0].Dims[1], a[0].Dims[0])
		smooth(m, a, func(t int, p value) value {
			copy(all.row(t).Data, p.Data)
			return p
		})
		return m.transpose(all)
	})
	l.add("hmm_latent_rng", model+" -> int[]", func(m *machine, a []value) value {
		path := m.zeros(a[0].Dims[1])
		smooth(m, a, func(t int, p value) value {
			path.Data[t] = m.draw(dist.Categorical, [][]int{p.Dims}, p.Data).x()
			return m.list(len(p.Data), func(k int) float64 { return m.Apply(opEqual, float64(k+1), path.Data[t]) })
		})
		return path
	})
}
