package autodiff

import (
	"math"

	"temper.example/temper/framework/vec"
)

type cholesky struct{ n int }

// Cholesky returns the lower triangle L for which L Lᵀ = v. It is NaN unless v is symmetric and positive definite.
func Cholesky(v Value) Value {
	if !isSquare(v, "cholesky") {
		return Value{}
	}
	return apply(cholesky{v.rows}, v.shape, v)
}

// It saves Lᵀ, whose rows are the columns that both directions work on.
func (op cholesky) saves() int { return op.n * op.n }

// panelWidth is how many columns share one product of matrices for their terms from all the other columns.
func panelWidth(n int) int {
	if n < leastPanelled {
		return n
	}
	return panelColumns
}

// part views some rows and columns of an n by n matrix.
func part(data []float64, n, top, bottom, left, right int) vec.Matrix {
	if top == bottom || left == right {
		return vec.NewMatrix(bottom-top, right-left, nil)
	}
	return vec.NewMatrix(n, n, data).Rows(top, bottom).T().Rows(left, right).T()
}

func (op cholesky) bind(out []float64, in [][]float64) func() {
	a, n, width := in[0], op.n, panelWidth(op.n)
	l, u, panel := out[:n*n], out[n*n:], make([]float64, width*n)
	left := make([]vec.Matrix, n) // L[j:, first:j], from the first column of the panel
	for j := range left {
		left[j] = part(u, n, j-j%width, j, j, n).T()
	}
	return func() {
		clear(l)
		for first := 0; first < n; first += width {
			end := min(first+width, n)
			if first > 0 {
				vec.MatMul(vec.NewMatrix(end-first, n-first, panel), part(l, n, first, end, 0, first), part(u, n, 0, first, first, n))
			}
			for j := first; j < end; j++ {
				known := panel[(j-first)*(n-first+1):][:n-j]
				if first > 0 {
					vec.MatVecAdd(known, left[j], l[j*n+first:])
				} else {
					vec.MatVec(known, left[j], l[j*n:])
				}
				if !op.column(u[j*n+j:], l[j*n+j:], a[j*n+j:], known) {
					vec.Fill(out, math.NaN())
					return
				}
			}
		}
	}
}

// column makes one of L, given what those before it account for. The matrices start at its place on the diagonal.
func (op cholesky) column(u, l, a, known []float64) (valid bool) {
	row, pivot := a[:len(known)], a[0]-known[0]
	inverse := math.Sqrt(pivot) * (1 / pivot) // the root and the division overlap
	valid, u = pivot > 0, u[:len(known)]
	for i, at := 0, 0; i < len(known); i, at = i+1, at+op.n {
		u[i] = (row[i] - known[i]) * inverse
		l[at] = u[i]
		if a[at] != row[i] {
			gap := a[at] - row[i]
			valid = valid && gap*gap <= 1e-16*row[0]*a[at+i]
		}
	}
	return valid
}

func (op cholesky) vjp(v, adjoint Value, _ int) Value {
	scale, rest := adjoint.split()
	return scale.Scale(0.5).Mul(apply(choleskyVJP{n: op.n}, v.shape, v.saved(0, v.shape), rest))
}

// choleskyVJP gives S, twice the symmetric adjoint of A = L Lᵀ. The lower triangle of L̄ is that of
// S L (Murray 2016, Differentiation of the Cholesky decomposition), which gives S from its last column back.
type choleskyVJP struct {
	noSecondDerivative
	n int
}

func (op choleskyVJP) bind(s []float64, in [][]float64) func() {
	u, adjoint, n, width := in[0], in[1], op.n, panelWidth(op.n)
	known, panel := make([]float64, n), make([]float64, width*n)
	panelEnd := func(j int) int { return n - (n-1-j)/width*width }
	near, far := make([]vec.Matrix, n), make([]vec.Matrix, n) // S[j+1:, j+1:end] and S[j+1:end, end:]
	for j := range n {
		near[j], far[j] = part(s, n, j+1, panelEnd(j), j+1, n).T(), part(s, n, j+1, panelEnd(j), panelEnd(j), n)
	}
	return func() {
		for j, first, end := n-1, n-width, n; j >= 0; j-- {
			if j < first {
				first, end = max(0, first-width), first
				vec.MatMul(vec.NewMatrix(end-first, n-end, panel), part(u, n, first, end, end, n), part(s, n, end, n, end, n))
			}
			known := known[:n-1-j]
			column, row, inverse := u[j*n+j+1:][:len(known)], s[j*n+j+1:][:len(known)], 1/u[j*n+j]
			if end == n {
				vec.MatVec(known, near[j], column)
			} else {
				vec.MatVec(known, far[j], column[end-j-1:])
				copy(known[end-j-1:], panel[(j-first)*(n-end):])
				vec.MatVecAdd(known, near[j], column)
			}
			diagonal := adjoint[j*n+j]
			for i, at := 0, j*n+j+n; i < len(known); i, at = i+1, at+n {
				entry := (adjoint[at] - known[i]) * inverse
				s[at], row[i] = entry, entry
				diagonal -= entry * column[i]
			}
			s[j*n+j] = diagonal * inverse
		}
	}
}

// solve is substitution with a lower triangle, or with its transpose.
type solve struct {
	n          int
	transposed bool
}

// SolveLower returns the x for which l x = b, a vector or a matrix. It reads only the lower triangle of l.
func SolveLower(l, b Value) Value {
	switch {
	case !isSquare(l, "a triangular solve") || !usable(l, b):
		return Value{}
	case b.rank == 0 || b.rows != l.rows:
		return l.graph.Fail("%v cannot be solved for %v", l, b)
	}
	if x := solveColumns(l, b); x.Valid() {
		return x
	}
	return apply(solve{l.rows, false}, b.shape, l, b)
}

func (op solve) bind(x []float64, in [][]float64) func() {
	l, n, m := in[0], op.n, len(x)/op.n
	column, known, solved := make([]float64, n), make([]float64, m), make([]vec.Matrix, n)
	for i := range solved {
		if solved[i] = vec.NewMatrix(i, m, x).T(); op.transposed {
			solved[i] = vec.NewMatrix(n-1-i, m, x[(i+1)*m:]).T()
		}
	}
	return func() {
		copy(x, in[1])
		for step := range n {
			i := step
			if op.transposed {
				i = n - 1 - step
			}
			row, own, inverse := l[i*n:i*n+i], x[i*m:][:m], 1/l[i*n+i]
			switch {
			case m == 1 && op.transposed:
				x[i] *= inverse
				vec.Axpy(x[:i], -x[i], row)
			case m == 1:
				x[i] = (x[i] - vec.Dot(row, x)) * inverse
			default:
				for k := 0; op.transposed && k < step; k++ {
					column[k], row = l[(i+1+k)*n+i], column
				}
				vec.MatVec(known, solved[i], row)
				vec.Sub(own, own, known)
				vec.Scale(own, inverse, own)
			}
		}
	}
}

// For X = L⁻¹ B, the adjoint of B is L⁻ᵀ X̄ and that of L is the lower triangle of -B̄ Xᵀ.
func (op solve) vjp(v, adjoint Value, arg int) Value {
	if op.transposed {
		return noSecondDerivative{}.vjp(v, adjoint, arg)
	}
	l := v.args[0]
	scale, rest := adjoint.split()
	propagated := scale.Mul(apply(solve{op.n, true}, v.shape, l, rest))
	if arg == 1 {
		return propagated
	}
	mask := make([]float64, l.size())
	for i := range op.n {
		vec.Fill(mask[i*op.n:][:i+1], -1)
	}
	return multiply(propagated, false, v, true, l.shape).Mul(v.graph.constant(mask, l.shape))
}
