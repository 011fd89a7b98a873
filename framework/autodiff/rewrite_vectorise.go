package autodiff

import (
	"cmp"
	"slices"
)

// A density that was written a number at a time, as many scalar priors or a loop are, is a sum of terms
// of a few forms. The terms of one form are vectorised into one computation on vectors.

// vectoriser remembers the forms of scalars.
type vectoriser struct {
	forms map[Value]*form
	known map[form]*form
}

// sum returns the scalar y with its like terms vectorised.
func (r vectoriser) sum(y Value) Value {
	terms, weights := summands(y)
	var groups [][]Value
	places := map[*form]int{}
	for _, term := range terms {
		f := r.formOf(term)
		place, known := places[f]
		if !known || f == nil {
			place, groups = len(groups), append(groups, nil)
			places[f] = place
		}
		groups[place] = append(groups[place], term)
	}
	worthVectorising := func(group []Value) bool { return len(group) >= fewestVectorised && group[0].varies() }
	if !slices.ContainsFunc(groups, worthVectorising) {
		return y
	}
	result := y.graph.Const(0)
	for _, group := range groups {
		scales := make([]float64, len(group))
		for i, term := range group {
			scales[i] = weights[term.id]
		}
		if worthVectorising(group) || !group[0].varies() {
			result = result.Add(Sum(y.graph.Vector(scales).Mul(r.sideBySide(group))))
			continue
		}
		for i, term := range group {
			result = result.Add(term.Scale(scales[i]))
		}
	}
	return result
}

// list returns v vectorised if it is a list of scalars that are computed alike, and else the zero Value.
func (r vectoriser) list(v Value) Value {
	if !v.graph.uses(rewriteVectorise) || !v.isOp(concat{}) || len(v.args) < fewestVectorised || v.size() != len(v.args) {
		return Value{}
	}
	f := r.formOf(v.args[0])
	if f == nil || f.op == nil || slices.ContainsFunc(v.args, func(a Value) bool { return r.formOf(a) != f }) {
		return Value{}
	}
	return r.sideBySide(v.args).spread(v.shape)
}

// summands writes the scalar y as Σ weights[term.id] × term.
func summands(y Value) (terms []Value, weights []float64) {
	weights, reached := make([]float64, y.id+1), make([]bool, y.id+1)
	add := func(v Value, weight float64) { weights[v.id], reached[v.id] = weights[v.id]+weight, true }
	add(y, 1)
	for _, v := range slices.Backward(y.graph.nodes[:y.id+1]) {
		switch weight := weights[v.id]; {
		case !reached[v.id]:
		case v.isOp(fnAdd):
			add(v.args[0], weight)
			add(v.args[1], weight)
		case v.isOp(fnSub):
			add(v.args[0], weight)
			add(v.args[1], -weight)
		case v.isOp(fnNeg):
			add(v.args[0], -weight)
		case v.isOp(fnMul) && !v.args[0].varies():
			add(v.args[1], weight*v.args[0].data[0])
		default:
			terms = append(terms, v)
		}
	}
	slices.Reverse(terms)
	return terms, weights
}

// form is how a scalar is computed from constants and from scalars that it takes as given. Equal forms
// are one object.
type form struct {
	op       operation // nil for a constant or a given scalar
	args     [3]*form
	constant bool
	size     int
}

// formOf returns nil for a form that is too large.
func (r vectoriser) formOf(v Value) *form {
	if f, seen := r.forms[v]; seen {
		return f
	}
	f := form{constant: !v.varies()}
	_, isElementwise := v.op.(elementwise)
	if (isElementwise || v.isOp(logAddExp{size: 1})) && v.rank == 0 && len(v.args) <= len(f.args) {
		f.op, f.size = v.op, 1
		for i, a := range v.args {
			f.args[i] = r.formOf(a)
			f.size += cmp.Or(f.args[i], &form{size: largestForm}).size
		}
	}
	if f.size <= largestForm && r.known[f] == nil {
		r.known[f] = new(f)
	}
	r.forms[v] = r.known[f]
	return r.forms[v]
}

// sideBySide returns the vector of some scalars of one form, or the scalar if they are all the same.
func (r vectoriser) sideBySide(scalars []Value) Value {
	first := scalars[0]
	switch {
	case !slices.ContainsFunc(scalars, func(v Value) bool { return v != first }):
		return first
	case r.formOf(first).op == nil:
		return Concat(scalars...)
	}
	args := make([]Value, len(first.args))
	for i := range args {
		args[i] = r.sideBySide(mapped(scalars, func(v Value) Value { return v.args[i] }))
	}
	// Arrays have a normal form of their own, which only these functions keep.
	switch a, b := args[0], args[len(args)-1]; first.op {
	case fnAdd:
		return a.Add(b)
	case fnSub:
		return a.Sub(b)
	case fnMul:
		return a.Mul(b)
	case fnDiv:
		return a.Div(b)
	case fnNeg:
		return a.Neg()
	case fnSquare:
		return Square(a)
	case logAddExp{size: 1}:
		if len(args) == 1 {
			return Softplus(a)
		}
		return LogAddExp(a, b)
	}
	return each(first.op, nil, args...)
}
