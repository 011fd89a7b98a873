package autodiff

import (
	"math"

	"temper.example/temper/framework/vec"
)

// matrixExp scales its matrix to a small norm, sums the Taylor series to the power 15 in six products (Paterson and
// Stockmeyer 1973), and squares the result back. gonum's takes several times as long on the small matrices of Markov and
// compartment models, and has no derivative.
type matrixExp struct{ n int }

// MatrixExp returns the exponential of a square matrix.
func MatrixExp(v Value) Value {
	if !isSquare(v, "a matrix exponential") {
		return Value{}
	}
	return apply(matrixExp{v.rows}, v.shape, v)
}

func (op matrixExp) bind(out []float64, in [][]float64) func() {
	e := newExponential(op.n, 1)
	return func() { copy(out, e.of(in[0], nil)) }
}

// The adjoint is the derivative at Aᵀ in the direction of Ā (Higham 2008, Functions of Matrices, chapter 3).
func (op matrixExp) vjp(v, adjoint Value, _ int) Value {
	return apply(matrixExpSlope{n: op.n}, v.shape, v.args[0].T(), adjoint)
}

// matrixExpSlope is the derivative of the exponential at one matrix, in the direction of another.
type matrixExpSlope struct {
	noSecondDerivative
	n int
}

func (op matrixExpSlope) bind(out []float64, in [][]float64) func() {
	e := newExponential(op.n, 2)
	return func() { copy(out, e.of(in[0], in[1])[op.n*op.n:]) }
}

// exponential is the room for one. Each list holds a matrix, and then its derivative if that is wanted.
type exponential struct {
	n           int
	powers      [4][]float64 // from the first
	total, next []float64
}

func newExponential(n, parts int) *exponential {
	e := &exponential{n: n, total: make([]float64, parts*n*n), next: make([]float64, parts*n*n)}
	for i := range e.powers {
		e.powers[i] = make([]float64, parts*n*n)
	}
	return e
}

var inverseFactorials = func() (list [16]float64) {
	for i := range list {
		list[i] = 1 / math.Gamma(float64(i+1))
	}
	return list
}()

func (e *exponential) of(a, direction []float64) []float64 {
	n, first, norm := e.n, e.powers[0], 0.0
	for i := range n {
		sum := 0.0
		for _, x := range a[i*n:][:n] {
			sum += math.Abs(x)
		}
		norm = max(norm, sum)
	}
	if !isFinite(2 * norm) {
		vec.Fill(e.total, math.NaN())
		return e.total
	}
	_, squarings := math.Frexp(max(2*norm, 0.5)) // the norm falls below ½, and the first term left out below 1e-18
	copy(first[copy(first, a):], direction)
	vec.Scale(first, math.Ldexp(1, -squarings), first)
	for i := 1; i < len(e.powers); i++ {
		e.multiply(e.powers[i], e.powers[i-1], first)
	}
	clear(e.next)
	for power := 12; power >= 0; power -= 4 {
		c, second, third := inverseFactorials[power:], e.powers[1], e.powers[2]
		for i, x := range e.next {
			e.total[i] = math.FMA(c[1], first[i], math.FMA(c[2], second[i], math.FMA(c[3], third[i], x)))
		}
		for i := range n {
			e.total[i*n+i] += c[0]
		}
		if power > 0 {
			e.multiply(e.next, e.total, e.powers[3])
		}
	}
	for range squarings {
		e.multiply(e.next, e.total, e.total)
		e.total, e.next = e.next, e.total
	}
	return e.total
}

// multiply takes a matrix above its derivative as one tall matrix.
func (e *exponential) multiply(dst, a, b []float64) {
	n, rows := e.n, len(dst)/e.n
	vec.MatMul(vec.NewMatrix(rows, n, dst), vec.NewMatrix(rows, n, a), vec.NewMatrix(n, n, b[:n*n]))
	if rows > n {
		vec.MatMulAdd(vec.NewMatrix(n, n, dst[n*n:]), vec.NewMatrix(n, n, a[:n*n]), vec.NewMatrix(n, n, b[n*n:]))
	}
}
