package autodiff

import "slices"

// A tall, narrow matrix, such as a row of effects or of classes for each observation, is worked on a
// column at a time. A vector that goes with each row is then a scalar for each column, and all that is
// done for vectors applies. Such a matrix is the transpose of its columns laid end to end, and is put
// together only if something needs its rows.

func (g *Graph) tall(s shape) bool {
	return g.uses(rewriteColumns) && s.rank == 2 && 2 <= s.cols && s.cols <= mostColumns && s.rows >= leastRowsPerColumn*s.cols
}

// hasColumns reports whether v is a tall matrix that varies, and whose columns are there for the taking.
func (v Value) hasColumns() bool {
	_, transposed := v.op.(transpose)
	return v.graph.tall(v.shape) && (transposed || v.isOp(repeat{}))
}

// joinsColumns reports whether v is a tall matrix whose columns were made one by one.
func (v Value) joinsColumns() bool {
	if !v.hasColumns() || v.isOp(repeat{}) {
		return false
	}
	whole, _ := owner(v.args[0])
	return whole.isOp(concat{})
}

// column returns a column of a matrix, or a scalar that stands for each of its entries.
func (v Value) column(j int) Value {
	switch {
	case v.rank == 0:
		return v
	case v.isOp(repeat{}):
		return v.row().At(j)
	}
	return v.T().At(j)
}

// row returns the vector that a matrix repeats. It leaves a scalar as it is.
func (v Value) row() Value {
	if v.rank == 0 {
		return v
	}
	return v.args[0]
}

// fromColumns makes a matrix of columns, any of which may be a scalar.
func fromColumns(s shape, column func(j int) Value) Value {
	columns := make([]Value, s.cols)
	for j := range columns {
		columns[j] = column(j).widen(vector(s.rows))
	}
	return Columns(columns...)
}

// byColumns applies an elementwise function to each column of its arguments, which are scalars or of
// the shape s, or to one row if their rows are all the same. It reports false if that would take apart
// a matrix that lies in rows.
func byColumns(s shape, args []Value, f func(args ...Value) Value) (Value, bool) {
	if s.rank < 2 {
		return Value{}, false
	}
	if !slices.ContainsFunc(args, func(a Value) bool { return a.rank > 0 && !a.isOp(repeat{}) }) {
		return f(mapped(args, Value.row)...).spread(s), true
	}
	inRows := func(a Value) bool { return a.rank > 0 && a.varies() && !a.hasColumns() }
	if !slices.ContainsFunc(args, Value.hasColumns) || slices.ContainsFunc(args, inRows) {
		return Value{}, false
	}
	return fromColumns(s, func(j int) Value { return f(mapped(args, func(a Value) Value { return a.column(j) })...) }), true
}

// undoParts applies a function that undoes another to the row, levels or columns that v is made of, if it can undo them all.
func undoParts(v Value, undo func(Value) (Value, bool)) (Value, bool) {
	if !v.Valid() {
		return v, false
	}
	if op, ok := v.op.(gather); ok {
		if levels, ok := undo(v.args[0]); ok {
			return levels.pick(op.index), true
		}
	}
	if v.isOp(repeat{}) {
		row, ok := undo(v.row())
		return row.spread(v.shape), ok
	}
	if !v.joinsColumns() {
		return Value{}, false
	}
	columns := make([]Value, v.cols)
	for j := range columns {
		var ok bool
		if columns[j], ok = undo(v.column(j)); !ok {
			return Value{}, false
		}
	}
	return Columns(columns...), true
}

// multiplyColumns returns a b by way of the columns of a or of the result, or the zero Value if it has none.
func multiplyColumns(a, b Value) Value {
	switch s := matrix(a.rows, b.cols); {
	case b.rank == 1 && a.joinsColumns():
		return combine(b, a.column)
	case b.rank == 1 || !a.graph.tall(s):
		return Value{}
	case !a.varies() && b.varies() && b.size() <= fewCoefficients: // each column is then a linear predictor
		return fromColumns(s, func(j int) Value { return MatMul(a, b.T().At(j)) })
	case !a.varies() && b.varies() || a.hasColumns():
		return multiply(b, true, a.T(), false, matrix(s.cols, s.rows)).T()
	}
	return Value{}
}

// combine returns Σ coefficients[j] × column(j).
func combine(coefficients Value, column func(j int) Value) Value {
	result := coefficients.graph.Const(0)
	for j := range coefficients.rows {
		result = result.Add(coefficients.At(j).Mul(column(j)))
	}
	return result
}

// solveColumns is [SolveLower] for the transpose of a few separate columns, or else the zero Value. Each
// row of the result is linear in them, so that a multivariate normal is reduced as a univariate one is.
func solveColumns(l, b Value) Value {
	if b.rank != 2 || b.rows > mostSolved || !b.T().joinsColumns() {
		return Value{}
	}
	inverse, rows := SolveLower(l, l.graph.Eye(l.rows)), make([]Value, b.rows)
	for i := range rows {
		rows[i] = combine(inverse.At(i).Slice(0, i+1), b.At)
	}
	return Rows(rows...)
}
