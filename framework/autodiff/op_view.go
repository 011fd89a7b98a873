package autodiff

import (
	"slices"

	"temper.example/temper/framework/vec"
)

// view is a run of another value's storage. It costs nothing, and the gradient treats it specially.
type view struct {
	noSecondDerivative
	offset int
}

func (view) bind([]float64, [][]float64) func() { return nil }

func (v Value) view(offset int, s shape) Value {
	switch {
	case v.node == nil || offset == 0 && s == v.shape:
		return v
	case !v.varies():
		return v.graph.constant(v.data[offset:offset+s.size()], s)
	}
	switch op := v.op.(type) {
	case view:
		return v.args[0].view(op.offset+offset, s)
	case fill:
		return v.args[0].spread(s)
	case repeat:
		if offset%v.cols+s.size() <= v.cols {
			return v.args[0].view(offset%v.cols, s)
		}
	case concat:
		if len(v.args) <= fewPieces {
			at := 0
			for _, piece := range v.args {
				if at <= offset && offset+s.size() <= at+piece.size() {
					return piece.view(offset-at, s)
				}
				at += piece.size()
			}
		}
	}
	if factor, rest := v.split(); rest != v && s.size() == v.size() {
		return factor.Mul(rest.view(0, s))
	}
	return apply(view{offset: offset}, s, v)
}

// saved returns numbers that the operation of v kept for its derivative; see [saver].
func (v Value) saved(offset int, s shape) Value {
	return apply(view{offset: v.size() + offset}, s, v)
}

// Reshape returns the same numbers, in row-major order, in another shape.
func (v Value) Reshape(dims ...int) Value {
	if !usable(v) {
		return v
	}
	s, ok := v.graph.shapeOf(dims)
	if !ok || s.size() != v.size() {
		return v.graph.Fail("%v cannot be reshaped to %v", v, s)
	}
	return v.view(0, s)
}

// At returns an entry of a vector, or a row of a matrix.
func (v Value) At(i int) Value {
	v = v.Slice(i, i+1)
	if v.Valid() && v.rank == 2 {
		return v.view(0, vector(v.cols))
	}
	return v.view(0, scalar)
}

// Slice returns the entries of a vector, or the rows of a matrix, from one index up to but not including another.
func (v Value) Slice(from, to int) Value {
	switch {
	case !usable(v):
		return v
	case v.rank == 0 || from < 0 || to <= from || to > v.rows:
		return v.graph.Fail("%v has no entries [%d:%d]", v, from, to)
	}
	return v.view(from*v.cols, shape{v.rank, to - from, v.cols})
}

// fill repeats a scalar. Most operations see through it, so that it is seldom stored.
type fill struct{}

func (fill) bind(out []float64, in [][]float64) func() {
	x := &in[0][0]
	return func() { vec.Fill(out, *x) }
}

func (fill) vjp(_, adjoint Value, _ int) Value { return total(adjoint) }

// repeat makes a vector every row of a matrix.
type repeat struct{}

func (repeat) bind(out []float64, in [][]float64) func() {
	return func() {
		for at := copy(out, in[0]); at < len(out); {
			at += copy(out[at:], out[:at])
		}
	}
}

func (repeat) vjp(v, adjoint Value, _ int) Value {
	return MatMul(v.graph.Const(1).spread(vector(v.rows)), adjoint)
}

// spread broadcasts v to a shape that it is known to fit.
func (v Value) spread(s shape) Value {
	switch {
	case v.node == nil || v.shape == s:
		return v
	case v.rank == 1:
		return apply(repeat{}, s, v)
	case v.varies():
		return apply(fill{}, s, v)
	}
	// A constant is filled on demand too, or each derivative of a sum would hold a copy of one number.
	key := identity{op: fill{}, shape: s, first: [3]*node{v.node}}
	filled, ok := v.graph.known[key]
	if !ok {
		filled = v.graph.add(&node{shape: s, op: fill{}, args: []Value{v}})
		v.graph.known[key] = filled
	}
	return filled
}

// widen is spread for callers outside the gradient, for whom a constant must stay one.
func (v Value) widen(s shape) Value {
	if v.node != nil && v.rank == 0 && s.rank > 0 && !v.varies() {
		return v.graph.constant(slices.Repeat(v.data, s.size()), s)
	}
	return v.spread(s)
}

// Broadcast repeats a scalar, or a vector as rows, to fill the given shape.
func (v Value) Broadcast(dims ...int) Value {
	if !usable(v) {
		return v
	}
	s, ok := v.graph.shapeOf(dims)
	if !ok || !v.fits(s) {
		return v.graph.Fail("%v does not fit %v", v, s)
	}
	return v.widen(s)
}

// concat lays values end to end.
type concat struct{}

func (concat) bind(out []float64, in [][]float64) func() {
	return func() {
		at := 0
		for _, piece := range in {
			at += copy(out[at:], piece)
		}
	}
}

// The gradient cuts the adjoint up itself, in one pass.
func (concat) vjp(_, _ Value, _ int) Value { return Value{} }

// Concat returns a vector of the numbers of all the pieces, in order.
func Concat(pieces ...Value) Value {
	if !usable(pieces...) {
		return Value{}
	}
	n := 0
	for _, piece := range pieces {
		n += piece.size()
	}
	if whole, offset, ok := adjacent(pieces); ok {
		return whole.view(offset, vector(n))
	}
	return apply(concat{}, vector(n), pieces...)
}

// adjacent finds the value, if any, of which the pieces are one run.
func adjacent(pieces []Value) (whole Value, offset int, ok bool) {
	if len(pieces) == 1 {
		return pieces[0], 0, true
	}
	next := 0
	for i, piece := range pieces {
		op, isView := piece.op.(view)
		if isView && i == 0 {
			whole, offset, next = piece.args[0], op.offset, op.offset
		}
		if !isView || piece.args[0] != whole || op.offset != next {
			return Value{}, 0, false
		}
		next += piece.size()
	}
	return whole, offset, next <= whole.size()
}

// Rows returns the matrix whose rows are the given vectors.
func Rows(rows ...Value) Value {
	if !usable(rows...) {
		return Value{}
	}
	for _, row := range rows {
		if row.rank != 1 || row.shape != rows[0].shape {
			return row.graph.Fail("a matrix is made of vectors of one length, not of %v and %v", rows[0], row)
		}
	}
	return Concat(rows...).Reshape(len(rows), rows[0].rows)
}

// Columns returns the matrix whose columns are the given vectors.
func Columns(columns ...Value) Value { return Rows(columns...).T() }
