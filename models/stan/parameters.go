package stan

import (
	"math"
	"slices"
	"sync"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

var kinds = map[string]framework.Kind{
	"ordered": framework.Ordered, "positive_ordered": framework.Ordered,
	"simplex": framework.Simplex, "row_stochastic_matrix": framework.Simplex, "column_stochastic_matrix": framework.ColumnSimplex,
	"unit_vector": framework.UnitVector, "sum_to_zero_vector": framework.ZeroSum, "sum_to_zero_matrix": framework.ZeroSumMatrix,
	"corr_matrix": framework.Correlation, "cholesky_factor_corr": framework.CorrelationFactor,
	"cov_matrix": framework.Covariance, "cholesky_factor_cov": framework.CovarianceFactor,
}

// parameter is a variable of the parameters block.
type parameter struct {
	*variable
	dims []int
	at   int // in a point; or -1 if it has only one possible value, as an empty vector or a simplex of one has
}

// declare works out the supports of the parameters, and binds each to unknowns of a model.
func (p *posterior) declare(m *machine, model *ad.Model) {
	at := 0
	m.inputs = map[uint64]*input{}
	for _, v := range p.variables[stanlang.Parameters] {
		own := parameter{v, v.sizes(m), at}
		param := framework.Real(v.Name, own.dims...).As(kinds[v.Sized.Word])
		if param.Size() == 0 || param.Kind != framework.UnitVector && param.Freedom() == 0 {
			own.at = -1
			p.parameters = append(p.parameters, own)
			own.bind(m, nil)
			continue
		}
		lower, upper := v.limits(m, own.dims)
		param.Lower, param.Upper = fixed(lower, param.Size(), -1), fixed(upper, param.Size(), 1)
		if v.Sized.Word == "positive_ordered" {
			param = param.Above(0)
		}
		moves := slices.ContainsFunc(slices.Concat(lower.Data, upper.Data), trace.Unknown)
		if moves {
			param.Moving = p.newMoving(own, v.limits)
		}
		if p.scalingMoves(m, own) {
			param.Scaling = p.newMoving(own, v.scaling)
		}
		if err := param.Validate(); err != nil {
			refuse(v.Pos, "%v", err)
		}
		x := m.Input(model.Param(asMatrix(param)))
		v.set(m, own.simplified(m, x))
		m.inputs[math.Float64bits(x[0])] = &input{param, v.get(m).Data}
		for i := 0; moves && i < len(x); i++ { // for callers that do not know of moving bounds
			m.increment(&m.jacobian, m.where(m.inside(x[i], lower.cycle(i), upper.cycle(i)), 0, math.Inf(-1)))
		}
		p.parameters, p.spec.Params, at = append(p.parameters, own), append(p.spec.Params, param), at+len(x)
	}
	if at == 0 && len(p.variables[stanlang.GeneratedQuantities]) > 0 { // a program that only simulates still needs something to sample
		p.spec.Params, p.spec.Unidentified = framework.Params{framework.Real("seed__")}, []string{"seed__"}
		m.increment(&m.jacobian, m.mul(-0.5, m.square(m.Input(model.Param(p.spec.Params[0]))[0])))
	}
}

// scalingMoves checks a parameter's offset and multiplier, and reports whether they depend on other parameters.
// Fixed ones matter only to the start, since warm-up finds any scale.
func (p *posterior) scalingMoves(m *machine, own parameter) bool {
	offset, multiplier := own.scaling(m, own.dims)
	if slices.ContainsFunc(multiplier.Data, func(x float64) bool { return x == 0 || !m.sureIn(dist.Scale, x) }) {
		m.positive("the multiplier of "+own.Name, multiplier)
		m.rejects = true
	}
	return slices.ContainsFunc(slices.Concat(offset.Data, multiplier.Data), trace.Unknown)
}

// asMatrix gives a parameter of many dimensions the two that a graph allows.
func asMatrix(p framework.Param) framework.Param {
	if len(p.Shape) > 2 {
		width := p.Shape[len(p.Shape)-1]
		p.Shape = []int{p.Size() / width, width}
		if p.Kind > framework.Simplex {
			p.Kind = framework.Continuous
		}
	}
	return p
}

// cycle is entry i of a value whose numbers repeat.
func (v value) cycle(i int) float64 { return v.Data[i%len(v.Data)] }

// fixed returns the bounds that are known, with an infinity of the given sign for the others.
func fixed(bound value, size, sign int) []float64 {
	if len(bound.Data) == 1 {
		size = 1
	}
	list := make([]float64, size)
	for i := range list {
		if list[i] = bound.cycle(i); trace.Unknown(list[i]) {
			list[i] = math.Inf(sign)
		}
	}
	if size == 1 && math.IsInf(list[0], sign) {
		return nil
	}
	return list
}

// simplified puts in the entries of a matrix that its type settles, so that no work is spent on them.
func (p parameter) simplified(m *machine, x []float64) value {
	v, kind := m.shaped(x, p.dims...), kinds[p.Sized.Word]
	symmetric := kind == framework.Correlation || kind == framework.Covariance
	if !symmetric && kind != framework.CorrelationFactor && kind != framework.CovarianceFactor {
		return v
	}
	v = m.clone(v)
	rows, cols := p.dims[len(p.dims)-2], p.dims[len(p.dims)-1]
	for k := range v.Data {
		switch i, j := k/cols%rows, k%cols; {
		case j > i && symmetric:
			v.Data[k] = x[k+(j-i)*(cols-1)]
		case j > i:
			v.Data[k] = 0
		case j == i && (kind == framework.Correlation || kind == framework.CorrelationFactor && i == 0):
			v.Data[k] = 1
		}
	}
	return v
}

func (p parameter) bind(m *machine, point []float64) {
	if kind := kinds[p.Sized.Word]; p.at < 0 {
		p.set(m, m.filled(truth(kind != framework.ZeroSum && kind != framework.ZeroSumMatrix), p.dims...))
		return
	}
	p.set(m, p.simplified(m, point[p.at:][:m.count(p.dims...)]))
}

// moving is the bounds of a parameter, or its offset and multiplier, if they depend on those before it.
type moving struct{ tapes sync.Pool }

// newMoving records the first of the pair for each entry, and then the second.
func (p *posterior) newMoving(own parameter, pair func(*machine, []int) (value, value)) *moving {
	earlier := slices.Clone(p.parameters)
	bounds := func(m *machine, x []float64) []float64 {
		for _, p := range earlier {
			p.bind(m, x)
		}
		lower, upper := pair(m, own.dims)
		return slices.Concat(m.list(m.count(own.dims...), lower.cycle).Data, m.list(m.count(own.dims...), upper.cycle).Data)
	}
	return &moving{sync.Pool{New: func() any { return p.newTape(slices.Repeat([]bool{true}, own.at), bounds) }}}
}

func (b *moving) At(x, lower, upper []float64) {
	tape := b.tapes.Get().(*trace.Tape)
	defer b.tapes.Put(tape)
	bounds := tape.Run(x)
	for i := range lower {
		if lower[i], upper[i] = math.NaN(), math.NaN(); bounds != nil {
			lower[i], upper[i] = bounds[i], bounds[len(lower)+i]
		}
	}
}

func (b *moving) Pull(x, dLower, dUpper, grad []float64) {
	tape := b.tapes.Get().(*trace.Tape)
	defer b.tapes.Put(tape)
	tape.Run(x)
	for i, slope := range tape.Pullback(dLower, dUpper) {
		grad[i] += slope
	}
}
