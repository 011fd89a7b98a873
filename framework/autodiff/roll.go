package autodiff

import (
	"cmp"
	"slices"
)

// A density that was written a number at a time, as many scalar priors or a loop are, is a sum of terms
// of a few forms. The terms of one form are rolled up into one computation on vectors.
const (
	fewestRolled = 8   // terms of one form; for fewer, the calls would cost more than they save
	largestForm  = 256 // operations, so that the steps of a recurrence are left alone
)

// rolled returns the scalar y with its like terms rolled up.
func rolled(y Value) Value {
	values := y.graph.reachable([]Value{y})
	terms, weights := summands(values)
	forms := formsOf(values)
	var groups [][]Value
	places := map[*form]int{}
	for _, term := range terms {
		place, known := places[forms[term.id]]
		if !known || forms[term.id] == nil {
			place, groups = len(groups), append(groups, nil)
			places[forms[term.id]] = place
		}
		groups[place] = append(groups[place], term)
	}
	worthRolling := func(group []Value) bool { return len(group) >= fewestRolled && group[0].varies() }
	if !slices.ContainsFunc(groups, worthRolling) {
		return y
	}
	result := y.graph.Const(0)
	for _, group := range groups {
		scales := make([]float64, len(group))
		for i, term := range group {
			scales[i] = weights[term.id]
		}
		if worthRolling(group) || !group[0].varies() {
			result = result.Add(Sum(y.graph.Vector(scales).Mul(sideBySide(group, forms))))
			continue
		}
		for i, term := range group {
			result = result.Add(term.Scale(scales[i]))
		}
	}
	return result
}

// summands writes the last of the values, which are all that it depends on, as Σ weights[term.id] × term.
func summands(values []Value) (terms []Value, weights []float64) {
	last := values[len(values)-1]
	weights, reached := make([]float64, last.id+1), make([]bool, last.id+1)
	add := func(v Value, weight float64) { weights[v.id], reached[v.id] = weights[v.id]+weight, true }
	add(last, 1)
	for _, v := range slices.Backward(values) {
		switch weight := weights[v.id]; {
		case !reached[v.id]:
		case v.made(fnAdd):
			add(v.args[0], weight)
			add(v.args[1], weight)
		case v.made(fnSub):
			add(v.args[0], weight)
			add(v.args[1], -weight)
		case v.made(fnNeg):
			add(v.args[0], -weight)
		case v.made(fnMul) && !v.args[0].varies():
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

// formsOf gives the form of each scalar by its id, or nil for one that is too large.
func formsOf(values []Value) []*form {
	forms, known := make([]*form, values[len(values)-1].id+1), map[form]*form{}
	for _, v := range values {
		f := form{constant: !v.varies()}
		_, isElementwise := v.op.(elementwise)
		if (isElementwise || v.made(softened{size: 1})) && v.rank == 0 && len(v.args) <= len(f.args) {
			f.op, f.size = v.op, 1
			for i, a := range v.args {
				f.args[i] = forms[a.id]
				f.size += cmp.Or(f.args[i], &form{size: largestForm}).size
			}
		}
		if f.size <= largestForm && known[f] == nil {
			known[f] = new(f)
		}
		forms[v.id] = known[f]
	}
	return forms
}

// sideBySide returns the vector of some scalars of one form, or the scalar if they are all the same.
func sideBySide(scalars []Value, forms []*form) Value {
	first := scalars[0]
	switch {
	case !slices.ContainsFunc(scalars, func(v Value) bool { return v != first }):
		return first
	case forms[first.id].op == nil:
		return Concat(scalars...)
	}
	args := make([]Value, len(first.args))
	for i := range args {
		args[i] = sideBySide(mapped(scalars, func(v Value) Value { return v.args[i] }), forms)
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
	case softened{size: 1}:
		if len(args) == 1 {
			return Softplus(a)
		}
		return LogAddExp(a, b)
	}
	return each(first.op, nil, args...)
}
