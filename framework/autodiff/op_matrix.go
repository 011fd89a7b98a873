package autodiff

import (
	"slices"

	"temper.example/temper/framework/vec"
)

type transpose struct{ rows, cols int }

// T returns the transpose of a matrix. It leaves a vector or a scalar as it is.
func (v Value) T() Value {
	switch factor, rest := v.split(); {
	case !v.Valid() || v.rank < 2:
		return v
	case v.rows == 1 || v.cols == 1 || v.isOp(fill{}):
		return v.view(0, matrix(v.cols, v.rows))
	case rest != v:
		return factor.Mul(rest.T())
	}
	if _, ok := v.op.(transpose); ok {
		return v.args[0]
	}
	return apply(transpose{v.rows, v.cols}, matrix(v.cols, v.rows), v)
}

func (op transpose) bind(out []float64, in [][]float64) func() {
	x := in[0]
	if len(x) <= mostGathered {
		at := make([]int32, len(x))
		for i := range at {
			at[i] = int32(i%op.rows*op.cols + i/op.rows)
		}
		return vec.NewIndex(at, len(x)).Gather(out, x)
	}
	return func() {
		for first := 0; first < op.rows; first += transposedBand {
			for j := range op.cols {
				column := out[j*op.rows+first:][:min(transposedBand, op.rows-first)]
				for i := range column {
					column[i] = x[(first+i)*op.cols+j]
				}
			}
		}
	}
}

func (transpose) vjp(_, adjoint Value, _ int) Value { return adjoint.T() }

// MatMul returns the matrix product. A vector is a row on the left and a column on the right, so two
// vectors give their inner product.
func MatMul(a, b Value) Value {
	if !usable(a, b) {
		return Value{}
	}
	inside := a.cols
	if a.rank == 1 {
		inside = a.rows
	}
	switch {
	case a.rank == 0 || b.rank == 0:
		return a.graph.Fail("a matrix product takes vectors and matrices, not %v and %v; multiply by a number with *", a, b)
	case inside != b.rows:
		return a.graph.Fail("%v cannot multiply %v: %d columns do not match %d rows", a, b, inside, b.rows)
	case a.rank == 1 && b.rank == 1:
		return Sum(a.Mul(b))
	case a.rank == 1:
		return multiply(b, true, a, false, vector(b.cols))
	case !a.varies() && b.varies() && b.rank == 1 && a.rows >= a.cols: // long columns suit the kernels
		return multiply(a.T(), true, b, false, vector(a.rows))
	}
	if v := multiplyColumns(a, b); v.Valid() {
		return v
	}
	return multiply(a, false, b, false, shape{b.rank, a.rows, b.cols})
}

// Combine returns Σ coefficients[j] × columns[j], which is MatMul(Columns(columns...), coefficients)
// without a second copy of columns that are large.
func Combine(columns []Value, coefficients Value) Value {
	if !usable(append(slices.Clone(columns), coefficients)...) {
		return Value{}
	}
	if coefficients.shape != vector(len(columns)) {
		return coefficients.graph.Fail("%d columns cannot be combined by %v", len(columns), coefficients)
	}
	if len(columns)*columns[0].size() < mostCombined && !slices.ContainsFunc(columns, Value.varies) {
		return MatMul(coefficients, Rows(columns...))
	}
	return combine(coefficients, func(j int) Value { return columns[j] })
}

// product multiplies two values, either of which it may read transposed. A vector is one column.
type product struct{ left, right factor }

// factor is how a product reads an argument.
type factor struct {
	rows, cols int // as stored
	transposed bool
	from, to   int // a run of its longer side, unless to is 0
}

func (f factor) of(data []float64) vec.Matrix {
	m := vec.NewMatrix(f.rows, f.cols, data)
	if f.to > 0 && f.rows > f.cols {
		m = m.Rows(f.from, f.to)
	} else if f.to > 0 {
		m = m.T().Rows(f.from, f.to).T()
	}
	if f.transposed {
		return m.T()
	}
	return m
}

func multiply(a Value, transposeA bool, b Value, transposeB bool, s shape) Value {
	if !usable(a, b) {
		return Value{}
	}
	scaleA, a := a.split()
	scaleB, b := b.split()
	if _, ok := a.op.(transpose); ok {
		a, transposeA = a.args[0], !transposeA
	}
	if _, ok := b.op.(transpose); ok {
		b, transposeB = b.args[0], !transposeB
	}
	if b.isOp(fill{}) { // ones can be folded
		scaleB, b = b.args[0], b.graph.Const(1).widen(b.shape)
	}
	op := product{factor{rows: a.rows, cols: a.cols, transposed: transposeA}, factor{rows: b.rows, cols: b.cols, transposed: transposeB}}
	return scaleA.Mul(scaleB).Mul(apply(op, s, a, b))
}

func (op product) bind(out []float64, in [][]float64) func() {
	a, b := op.left.of(in[0]), op.right.of(in[1])
	rows, _ := a.Dims()
	_, cols := b.Dims()
	if x := in[1]; cols == 1 {
		return func() { vec.MatVec(out, a, x) }
	}
	dst := vec.NewMatrix(rows, cols, out)
	return func() { vec.MatMul(dst, a, b) }
}

// For C = A B, the adjoint of A is C̄ Bᵀ and that of B is Aᵀ C̄.
func (op product) vjp(v, adjoint Value, arg int) Value {
	a, b, s := v.args[0], v.args[1], v.args[arg].shape
	switch {
	case arg == 0 && op.left.transposed:
		return multiply(b, op.right.transposed, adjoint, true, s)
	case arg == 0:
		return multiply(adjoint, false, b, !op.right.transposed, s)
	case op.right.transposed:
		return multiply(adjoint, true, a, op.left.transposed, s)
	}
	return multiply(a, !op.left.transposed, adjoint, false, s)
}

func (product) byRows(v Value) rowPlan {
	switch {
	case !isDesign(v) || min(v.rows, v.args[1].rows) > tileRows:
		return rowPlan{}
	case v.rows > v.args[1].rows:
		return rowPlan{rows: v.rows, whole: 2}
	}
	return rowPlan{rows: v.args[1].rows, whole: 1, summed: true}
}

func (op product) onRows(from, to int) operation {
	op.left.from, op.left.to = from, to
	if op.right.rows == max(op.left.rows, op.left.cols) {
		op.right.rows = to - from
	}
	return op
}

// isDesign reports whether v is a constant matrix times a vector.
func isDesign(v Value) bool {
	op, ok := v.op.(product)
	return ok && v.rank == 1 && v.args[1].rank == 1 && !op.right.transposed && !v.args[0].varies()
}

// designColumn returns column j of that matrix, as every stride-th of the entries.
func (op product) designColumn(v Value, j int) (entries []float64, stride int) {
	if op.left.transposed {
		return v.args[0].data[j*op.left.cols:], 1
	}
	return v.args[0].data[j:], op.left.cols
}

// Eye returns the n by n identity matrix.
func (g *Graph) Eye(n int) Value {
	s, ok := g.shapeOf([]int{n, n})
	if !ok {
		return Value{}
	}
	data := make([]float64, n*n)
	for i := range n {
		data[i*n+i] = 1
	}
	return g.constant(data, s)
}

// isSquare reports whether v is a square matrix, and else records that the named function needs one.
func isSquare(v Value, name string) bool {
	if usable(v) && (v.rank != 2 || v.rows != v.cols) {
		v.graph.Fail("%s needs a square matrix, not %v", name, v)
		return false
	}
	return v.Valid()
}

// Diagonal returns the diagonal of a square matrix.
func Diagonal(v Value) Value {
	if !isSquare(v, "a diagonal") {
		return Value{}
	}
	at := make([]int, v.rows)
	for i := range at {
		at[i] = i * (v.cols + 1)
	}
	return v.Reshape(v.size()).Gather(at)
}

// ExpQuadCov returns the covariance amplitude² × exp(-‖xᵢ - xⱼ‖² / (2 length²)) of the entries of a
// vector, or of the rows of a matrix. For a matrix, length may also have an entry for each column.
func ExpQuadCov(x, amplitude, length Value) Value {
	switch {
	case !usable(x, amplitude, length):
		return Value{}
	case x.rank == 0 || amplitude.rank != 0 || length.rank != 0 && length.shape != vector(x.cols):
		return x.graph.Fail("exp_quad_cov takes points, a number, and a length or one for each column, not %v, %v and %v",
			x, amplitude, length)
	}
	coordinates, distances := x.Reshape(x.rows, x.cols).T(), x.graph.Const(0)
	for j := range x.cols {
		across := coordinates.At(j).Broadcast(x.rows, x.rows)
		squares := Square(across.Sub(across.T()))
		if length.rank == 1 {
			squares = squares.Div(Square(length.At(j)))
		}
		distances = distances.Add(squares)
	}
	if length.rank == 0 {
		distances = distances.Div(Square(length))
	}
	return Square(amplitude).Mul(Exp(distances.Scale(-0.5)))
}
