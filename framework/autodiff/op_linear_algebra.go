package autodiff

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/blas"
	"gonum.org/v1/gonum/blas/blas64"
	"gonum.org/v1/gonum/lapack/lapack64"
	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework/vec"
)

// factorisation is an operation on matrices that gonum computes.
type factorisation struct {
	kind       factorKind
	rows, cols int // of the first argument
}

type factorKind int

const (
	solution factorKind = iota
	logDeterminant
	symmetricEigen
	thinQR
	thinSVD
)

// Solve returns the x for which a x = b, a vector or a matrix. It is NaN if a is singular.
func Solve(a, b Value) Value {
	switch {
	case !isSquare(a, "a linear system") || !usable(a, b):
		return Value{}
	case b.rank == 0 || b.rows != a.rows:
		return a.graph.Fail("%v cannot be solved for %v", a, b)
	}
	return apply(factorisation{solution, a.rows, a.cols}, b.shape, a, b)
}

func factorise(kind factorKind, name string, v Value, result func(n int) shape) Value {
	if !isSquare(v, name) {
		return Value{}
	}
	return apply(factorisation{kind, v.rows, v.cols}, result(v.rows), v)
}

// LogDeterminant returns a vector of log |det v| and the sign of det v.
func LogDeterminant(v Value) Value {
	return factorise(logDeterminant, "a determinant", v, func(int) shape { return vector(2) })
}

// SymmetricEigen returns a matrix whose first row holds the eigenvalues of v in increasing order, each
// above its eigenvector. The signs of those are arbitrary. It is NaN unless v is symmetric.
func SymmetricEigen(v Value) Value {
	return factorise(symmetricEigen, "an eigendecomposition", v, func(n int) shape { return matrix(n+1, n) })
}

// ThinQR returns Q above R, where v = Q R, Q has the shape of v, and the diagonal of R is not negative.
func ThinQR(v Value) Value { return factoriseTall(thinQR, v, 0) }

// ThinSVD returns a row of the singular values in decreasing order, above U, above V, where v = U S Vᵀ and U
// has the shape of v. The sign of each pair of singular vectors is arbitrary.
func ThinSVD(v Value) Value { return factoriseTall(thinSVD, v, 1) }

func factoriseTall(kind factorKind, v Value, extraRows int) Value {
	if !usable(v) {
		return v
	}
	if v.rank != 2 || v.rows < v.cols {
		return v.graph.Fail("this decomposition takes a matrix with no more columns than rows, not %v", v)
	}
	return apply(factorisation{kind, v.rows, v.cols}, matrix(extraRows+v.rows+v.cols, v.cols), v)
}

func (op factorisation) bind(out []float64, in [][]float64) func() {
	a, n := mat.NewDense(op.rows, op.cols, in[0]), op.cols
	var factors blas64.General
	var pivots []int
	if op.kind == solution || op.kind == logDeterminant {
		factors, pivots = mat.NewDense(n, n, nil).RawMatrix(), make([]int, n)
	}
	// mat.LU would also estimate the condition number, which takes several times as long for a small matrix.
	decomposeLU := func() (regular bool) {
		copy(factors.Data, in[0])
		return lapack64.Getrf(factors, pivots)
	}
	compute := func() (ok bool) {
		switch op.kind {
		case solution:
			if !decomposeLU() {
				return false
			}
			copy(out, in[1])
			lapack64.Getrs(blas.NoTrans, factors, blas64.General{Rows: n, Cols: len(out) / n, Stride: len(out) / n, Data: out}, pivots)
		case logDeterminant:
			decomposeLU()
			out[0], out[1] = 0, 1
			for i, swapped := range pivots {
				pivot := factors.Data[i*n+i]
				if out[0] += math.Log(math.Abs(pivot)); (pivot < 0) != (swapped != i) {
					out[1] = -out[1]
				}
			}
		case symmetricEigen:
			return decomposeSymmetric(out, a)
		case thinQR:
			decomposeQR(out, a)
		case thinSVD:
			return decomposeSingular(out, a)
		}
		return true
	}
	return func() {
		if firstNotFinite(in[0]) >= 0 || !compute() {
			vec.Fill(out, math.NaN())
		}
	}
}

func decomposeSymmetric(out []float64, a *mat.Dense) bool {
	n, _ := a.Dims()
	var eigen mat.EigenSym
	if !mat.EqualApprox(a, a.T(), 1e-8) || !eigen.Factorize(mat.NewSymDense(n, a.RawMatrix().Data), true) {
		return false
	}
	eigen.Values(out[:n])
	eigen.VectorsTo(mat.NewDense(n, n, out[n:]))
	return true
}

func decomposeSingular(out []float64, a *mat.Dense) bool {
	rows, n := a.Dims()
	var svd mat.SVD
	if !svd.Factorize(a, mat.SVDThin) {
		return false
	}
	svd.Values(out[:n])
	svd.UTo(mat.NewDense(rows, n, out[n:][:rows*n]))
	svd.VTo(mat.NewDense(n, n, out[n+rows*n:]))
	return true
}

// overGaps divides entry (i, j) of m - mᵀ by values[j] - values[i]. Where those differ only by rounding it
// gives 0: the vectors are then arbitrary, and so nothing that is well defined depends on them.
func overGaps(m, values Value) Value {
	const rounding = 1e-13
	rows := values.Broadcast(m.rows, m.rows)
	gaps := rows.Sub(rows.T())
	return Where(Abs(gaps).AtMost(Greatest(Abs(values)).Scale(rounding)), m.graph.Const(0), m.Sub(m.T()).Div(gaps))
}

// singularVJP follows Townsend (2016), Differentiating the singular value decomposition.
func singularVJP(all, adjoint Value, rows int) Value {
	s, u, v := all.At(0), all.Slice(1, 1+rows), all.Slice(1+rows, all.rows)
	du, dv := adjoint.Slice(1, 1+rows), adjoint.Slice(1+rows, all.rows)
	turnU, turnV := MatMul(u.T(), du), MatMul(v.T(), dv)
	left, right := overGaps(turnU, Square(s)), overGaps(turnV, Square(s))
	inner := left.Mul(s).Add(right.T().Mul(s).T()).Add(all.graph.Eye(s.rows).Mul(adjoint.At(0)))
	outside := du.Sub(MatMul(u, turnU))
	return MatMul(MatMul(u, inner).Add(Where(outside, outside.Div(s), all.graph.Const(0))), v.T())
}

// decomposeQR calls LAPACK itself, since mat.QR forms the whole square Q.
func decomposeQR(out []float64, a *mat.Dense) {
	rows, n := a.Dims()
	q, r := out[:rows*n], out[rows*n:]
	copy(q, a.RawMatrix().Data)
	general, tau, work := mat.NewDense(rows, n, q).RawMatrix(), make([]float64, n), make([]float64, 64*n)
	lapack64.Geqrf(general, tau, work, len(work))
	copy(r, q)
	lapack64.Orgqr(general, tau, work, len(work))
	for j := range n {
		row := r[j*n:][:n]
		clear(row[:j])
		if row[j] < 0 {
			vec.Scale(row[j:], -1, row[j:])
			for i := range rows {
				q[i*n+j] = -q[i*n+j]
			}
		}
	}
}

// The rules are those of Giles (2008), An extended collection of matrix derivative results.
func (op factorisation) vjp(v, adjoint Value, arg int) Value {
	a, g, n := v.args[0], v.graph, op.cols
	switch op.kind {
	case solution:
		right := Solve(a.T(), adjoint)
		if arg == 1 {
			return right
		}
		return multiply(right, false, v, true, a.shape).Neg()
	case logDeterminant:
		return adjoint.At(0).Mul(Solve(a.T(), g.Eye(n)))
	case symmetricEigen:
		vectors := v.Slice(1, n+1)
		inner := overGaps(MatMul(vectors.T(), adjoint.Slice(1, n+1)), v.At(0)).Scale(0.5)
		return MatMul(MatMul(vectors, inner.Add(g.Eye(n).Mul(adjoint.At(0)))), vectors.T())
	case thinSVD:
		return singularVJP(v, adjoint, op.rows)
	}
	// Ā = (Q̄ + Q M) R⁻ᵀ, where M mirrors the lower triangle of R R̄ᵀ - Q̄ᵀ Q (Seeger et al. 2017).
	q, r, dq, dr := v.Slice(0, op.rows), v.Slice(op.rows, v.rows), adjoint.Slice(0, op.rows), adjoint.Slice(op.rows, v.rows)
	half := make([]float64, n*n)
	for i := range n {
		copy(half[i*n:], append(slices.Repeat([]float64{1}, i), 0.5))
	}
	lower := MatMul(r, dr.T()).Sub(MatMul(dq.T(), q)).Mul(g.Array(half, n, n))
	return Solve(r, dq.Add(MatMul(q, lower.Add(lower.T()))).T()).T()
}
