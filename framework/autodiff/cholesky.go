package autodiff

import (
	"math"

	"temper.example/temper/internal/vec"
)

// short is the length below which a loop beats a call to a kernel.
const short = 12

func shortDot(x, y []float64) (sum float64) {
	if len(x) >= short {
		return vec.Dot(x, y)
	}
	y = y[:len(x)]
	for k := range x {
		sum += x[k] * y[k]
	}
	return sum
}

func shortAxpy(dst []float64, a float64, x []float64) {
	if len(dst) >= short {
		vec.Axpy(dst, a, x)
		return
	}
	x = x[:len(dst)]
	for k := range dst {
		dst[k] += a * x[k]
	}
}

type cholesky struct{ n int }

// Cholesky returns the lower triangle L for which L Lᵀ = v. It is NaN unless v is symmetric and positive definite.
func Cholesky(v Value) Value {
	if !isSquare(v, "cholesky") {
		return Value{}
	}
	return apply(cholesky{v.rows}, v.shape, v)
}

func (op cholesky) bind(l []float64, in [][]float64) func() {
	a, n := in[0], op.n
	return func() {
		for j := range n {
			row := l[j*n : j*n+j]
			pivot := a[j*n+j] - shortDot(row, row)
			valid := pivot > 0
			l[j*n+j] = math.Sqrt(pivot)
			inverse, tolerance := 1/l[j*n+j], 1e-16*a[j*n+j]
			for i := j + 1; i < n; i++ {
				l[i*n+j], l[j*n+i] = (a[i*n+j]-shortDot(row, l[i*n:]))*inverse, 0
				gap := a[i*n+j] - a[j*n+i]
				valid = valid && gap*gap <= tolerance*a[i*n+i]
			}
			if !valid {
				vec.Fill(l, math.NaN())
				return
			}
		}
	}
}

func (op cholesky) pull(v, adjoint Value, _ int) Value {
	scale, rest := adjoint.split()
	return scale.Mul(apply(choleskyPull{n: op.n}, v.shape, v, rest))
}

// choleskyPull runs the factorisation backwards (Smith 1995, Differentiation of the Cholesky
// algorithm). The whole adjoint goes to the lower triangle, which is all that the factor depends on.
type choleskyPull struct {
	terminal
	n int
}

func (op choleskyPull) bind(out []float64, in [][]float64) func() {
	l, n := in[0], op.n
	return func() {
		copy(out, in[1])
		for j := n - 1; j >= 0; j-- {
			row, inverse := l[j*n:j*n+j+1], 1/l[j*n+j]
			for i := j + 1; i < n; i++ {
				s := out[i*n+j] * inverse
				out[i*n+j], out[j*n+i] = s, 0
				shortAxpy(out[i*n:i*n+j], -s, row)
				shortAxpy(out[j*n:j*n+j+1], -s, l[i*n:])
			}
			s := out[j*n+j] * inverse
			out[j*n+j] = s / 2
			shortAxpy(out[j*n:j*n+j], -s, row)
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
	return apply(solve{l.rows, false}, b.shape, l, b)
}

func (op solve) bind(x []float64, in [][]float64) func() {
	l, n, m := in[0], op.n, len(x)/op.n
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
				shortAxpy(x[:i], -x[i], row)
			case m == 1:
				x[i] = (x[i] - shortDot(row, x)) * inverse
			case op.transposed:
				vec.Scale(own, inverse, own)
				for k, entry := range row {
					shortAxpy(x[k*m:][:m], -entry, own)
				}
			default:
				for k, entry := range row {
					shortAxpy(own, -entry, x[k*m:])
				}
				vec.Scale(own, inverse, own)
			}
		}
	}
}

// For X = L⁻¹ B, the adjoint of B is L⁻ᵀ X̄ and that of L is the lower triangle of -B̄ Xᵀ.
func (op solve) pull(v, adjoint Value, arg int) Value {
	if op.transposed {
		return terminal{}.pull(v, adjoint, arg)
	}
	l := v.args[0]
	scale, rest := adjoint.split()
	pulled := scale.Mul(apply(solve{op.n, true}, v.shape, l, rest))
	if arg == 1 {
		return pulled
	}
	mask := make([]float64, l.size())
	for i := range op.n {
		vec.Fill(mask[i*op.n:][:i+1], -1)
	}
	return multiply(pulled, false, v, true, l.shape).Mul(v.graph.constant(mask, l.shape))
}
