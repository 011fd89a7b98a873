package stan

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// tolerance is how far Stan lets a sum, a norm or a symmetry be from exact.
const tolerance = 1e-8

// limits compiles the bounds of a declaration. Each gives a value whose numbers repeat over the variable's.
func (p *program) limits(s *stanlang.Sized) func(m *machine, dims []int) (lower, upper value) {
	return p.pair(s, s.Lower, s.Upper, math.Inf(-1), math.Inf(1))
}

// scaling does the same for its offset and multiplier.
func (p *program) scaling(s *stanlang.Sized) func(m *machine, dims []int) (offset, multiplier value) {
	return p.pair(s, s.Offset, s.Multiplier, 0, 1)
}

func (p *program) pair(s *stanlang.Sized, a, b *stanlang.Expr, withoutA, withoutB float64) func(*machine, []int) (value, value) {
	site := p.site(s.Pos)
	compile := func(e *stanlang.Expr, absent float64) func(*machine, []int) value {
		if e == nil {
			return func(m *machine, _ []int) value { return m.scalar(absent) }
		}
		code := p.value(e)
		return func(m *machine, dims []int) value {
			v := code(m)
			m.Site = site
			m.sameSizes(dims[len(dims)-len(v.Dims):], v.Dims)
			return v
		}
	}
	first, second := compile(a, withoutA), compile(b, withoutB)
	return func(m *machine, dims []int) (value, value) { return first(m, dims), second(m, dims) }
}

// validation compiles the check that a value meets its declaration.
func (p *program) validation(name string, s *stanlang.Sized) func(*machine, value) {
	limits, site := p.limits(s), p.site(s.Pos)
	return func(m *machine, v value) {
		lower, upper := limits(m, v.Dims)
		m.Site = site
		bounded := len(v.Data) > 0 && (s.Lower != nil || s.Upper != nil)
		doubted := bounded && (m.mayBeUndefined(v.x(), lookBack) || m.mayBeUndefined(v.Data[len(v.Data)-1], lookBack))
		for i := 0; bounded && i < len(v.Data); i++ {
			x, low, high := v.Data[i], lower.Data[i%len(lower.Data)], upper.Data[i%len(upper.Data)]
			if doubted { // the graph would take a root, say, to be at least 0 without looking
				m.holds(m.Apply(opCheckEqual, x, x))
			}
			if s.Lower != nil && !m.holds(m.Apply(opCheckAtMost, low, x)) {
				m.rejectf("%s is %v, but must be at least %v", framework.Variable{Name: name, Shape: v.Dims}.Label(i), x, low)
			}
			if s.Upper != nil && !m.holds(m.Apply(opCheckAtMost, x, high)) {
				m.rejectf("%s is %v, but must be at most %v", framework.Variable{Name: name, Shape: v.Dims}.Label(i), x, high)
			}
		}
		if check := structures[s.Word]; check != nil && len(v.Data) > 0 {
			outer := framework.Variable{Name: name, Shape: v.Dims[:s.Type.Arrays]}
			elements := m.shaped(v.Data, append([]int{outer.Size()}, v.Dims[s.Type.Arrays:]...)...)
			repeats := m.repeats
			m.repeats *= float64(outer.Size())
			for i := range outer.Size() {
				check(m, outer.Label(i), elements.row(i))
			}
			m.repeats = repeats
		}
	}
}

func (m *machine) require(condition float64, name, what string) {
	if !m.holds(condition) {
		m.rejectf("%s is not %s", name, what)
	}
}

func (m *machine) near(x, y float64) float64 {
	if trace.Same(x, y) && trace.Unknown(x) {
		return 1
	}
	return m.Apply(opCheckAtMost, m.Apply(opAbs, m.sub(x, y)), tolerance)
}

func (m *machine) requireSimplex(name string, v value) {
	for _, x := range v.Data {
		m.require(m.Apply(opCheckAtMost, 0, x), name, "a simplex: an entry is negative or undefined")
	}
	m.require(m.near(m.Sum(v.Data), 1), name, "a simplex: its entries do not sum to 1")
}

func (m *machine) requireOrdered(name string, v value) {
	for i := 1; i < len(v.Data); i++ {
		m.require(m.Apply(opCheckLess, v.Data[i-1], v.Data[i]), name, "strictly increasing")
	}
}

func (m *machine) requireZeroSum(name string, v value) {
	m.require(m.near(m.Sum(v.Data), 0), name, "of sum 0")
}

func (m *machine) requireUnit(name string, v value) {
	m.require(m.near(m.dotSelf(v), 1), name, "of length 1")
}

func (m *machine) requireCovariance(name string, v value) {
	var valid float64
	if m.byEntries(v) {
		_, valid = m.choleskyByEntries(v)
	} else {
		valid = m.Apply(opCheckLess, 0, m.whole(opCholesky, v.Dims, v).Data[len(v.Data)-1])
	}
	m.require(valid, name, "symmetric and positive definite")
}

func (m *machine) requireFactor(name string, v value) {
	m.require(truth(v.Dims[0] >= v.Dims[1]), name, "a Cholesky factor: it has more columns than rows")
	for i := range min(v.Dims[0], v.Dims[1]) {
		m.require(m.Apply(opCheckLess, 0, v.entry(i, i)), name, "a Cholesky factor: its diagonal is not positive")
		for _, x := range v.row(i).Data[i+1:] {
			m.require(m.Apply(opCheckAtMost, m.Apply(opAbs, x), 0), name, "a Cholesky factor: it is not lower triangular")
		}
	}
}

func (m *machine) eachRow(prefix, name string, v value, check func(*machine, string, value)) {
	for i := range v.Dims[0] {
		check(m, prefix+name, v.row(i))
	}
}

// structures check the types that are more than bounds.
var structures = map[string]func(m *machine, name string, v value){
	"simplex":             (*machine).requireSimplex,
	"ordered":             (*machine).requireOrdered,
	"unit_vector":         (*machine).requireUnit,
	"sum_to_zero_vector":  (*machine).requireZeroSum,
	"cov_matrix":          (*machine).requireCovariance,
	"cholesky_factor_cov": (*machine).requireFactor,
	"positive_ordered": func(m *machine, name string, v value) {
		m.require(m.Apply(opCheckAtMost, 0, v.x()), name, "positive")
		m.requireOrdered(name, v)
	},
	"corr_matrix": func(m *machine, name string, v value) {
		for _, x := range m.diagonal(v).Data {
			m.require(m.near(x, 1), name, "a correlation matrix: its diagonal is not 1")
		}
		m.requireCovariance(name, v)
	},
	"cholesky_factor_corr": func(m *machine, name string, v value) {
		m.requireFactor(name, v)
		m.eachRow("a row of ", name, v, (*machine).requireUnit)
	},
	"row_stochastic_matrix": func(m *machine, name string, v value) { m.eachRow("a row of ", name, v, (*machine).requireSimplex) },
	"column_stochastic_matrix": func(m *machine, name string, v value) {
		m.eachRow("a column of ", name, m.transpose(v), (*machine).requireSimplex)
	},
	"sum_to_zero_matrix": func(m *machine, name string, v value) {
		m.eachRow("a row of ", name, v, (*machine).requireZeroSum)
		m.eachRow("a column of ", name, m.transpose(v), (*machine).requireZeroSum)
	},
}
