package autodiff

import (
	"slices"

	"gonum.org/v1/gonum/floats"
)

// term is one summand of a vector that is linear in values that vary:
//
//	scale × coefficient × weights[0] ∘ weights[1] ∘ … ∘ source
//
// The coefficient is a scalar that varies, or 1. The weights are constant vectors. The source is
// a vector that varies, or unset for all ones.
type term struct {
	scale       float64
	coefficient Value
	weights     []Value
	source      Value
}

// termsOf writes the vector v as a sum of terms, and counts the vector operations that make the sum.
// It does not look inside parts that are closed.
func termsOf(v Value, closed func(part Value) bool) (terms []term, passes int, ok bool) {
	var visit func(v Value, t term) bool
	visit = func(v Value, t term) bool {
		switch {
		case passes > mostTerms:
			return false
		case v.rank == 0:
			t = t.times(v)
		case !v.varies():
			t.weights = append(slices.Clone(t.weights), v)
		case closed(v):
			t.source = v
		case v.isOp(fill{}):
			return visit(v.args[0], t)
		case v.isOp(fnAdd):
			passes++
			return visit(v.args[0], t) && visit(v.args[1], t)
		case v.isOp(fnMul) && v.args[0].rank == 0:
			return visit(v.args[1], t.times(v.args[0]))
		case v.isOp(fnMul) && !v.args[0].varies():
			passes++
			t.weights = append(slices.Clone(t.weights), v.args[0])
			return visit(v.args[1], t)
		default:
			t.source = v
		}
		terms = append(terms, t)
		return len(terms) <= mostTerms
	}
	ok = v.rank == 1 && visit(v, term{scale: 1, coefficient: v.graph.Const(1)})
	return terms, passes, ok
}

// linearTerms is termsOf for a vector whose every source is a gather or a design. They are treated as
// matrices, so the levels that a gather passes over must be finite.
func linearTerms(v Value) ([]term, bool) {
	terms, _, ok := termsOf(v, func(Value) bool { return false })
	return terms, ok && !slices.ContainsFunc(terms, func(t term) bool {
		pick, picks := t.picks()
		return t.source.Valid() && !picks && !isDesign(t.source) || picks && !pick.covers && !t.source.finite()
	})
}

func (t term) times(s Value) term {
	switch {
	case !s.varies():
		t.scale *= s.data[0]
	case s.isOp(fnNeg):
		t.scale = -t.scale
		return t.times(s.args[0])
	default:
		t.coefficient = t.coefficient.Mul(s)
	}
	return t
}

// isConstant reports whether t depends on data alone.
func (t term) isConstant() bool { return !t.source.Valid() && !t.coefficient.varies() }

// weigh multiplies column by the constant part of t at the given rows.
func (t term) weigh(column []float64, rows []int32) {
	for i := range column {
		column[i] *= t.scale
	}
	for _, w := range t.weights {
		for i, row := range rows {
			column[i] *= w.data[row]
		}
	}
}

// weightedSum returns Σ weight ∘ t, with the work on rows done now.
func (t term) weightedSum(weight Value) Value {
	for _, w := range t.weights {
		weight = weight.Mul(w)
	}
	var v Value
	if t.source.Valid() { // the source is linear in its last argument, so its adjoint is the sum of its rows
		last := len(t.source.args) - 1
		v = dot(t.source.op.vjp(t.source, weight, last), t.source.args[last])
	} else {
		v = total(weight)
	}
	return v.Mul(t.coefficient.Scale(t.scale))
}

// column adds its entries at the given rows to out. It may overwrite scratch.
type column func(out, scratch []float64, rows []int32)

// picks returns the index of a term that is a gather.
func (t term) picks() (*index, bool) {
	if !t.source.Valid() {
		return nil, false
	}
	op, ok := t.source.op.(gather)
	return op.index, ok
}

// vector returns the varying argument of the source.
func (t term) vector() Value { return t.source.args[len(t.source.args)-1] }

// width is the number of columns that t has when they are shared by all rows.
func (t term) width() int {
	if !t.source.Valid() {
		return 1
	}
	return t.vector().size()
}

// column returns column j of t.
func (t term) column(j int) column {
	return func(out, scratch []float64, rows []int32) {
		if pick, ok := t.picks(); ok {
			for i, row := range rows {
				scratch[i] = truth(int(pick.at[row]) == j)
			}
		} else if t.source.Valid() {
			entries, stride := t.source.op.(product).designColumn(t.source, j)
			for i, row := range rows {
				scratch[i] = entries[int(row)*stride]
			}
		} else {
			for i := range scratch {
				scratch[i] = 1
			}
		}
		t.weigh(scratch, rows)
		floats.Add(out, scratch)
	}
}
