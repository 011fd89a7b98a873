package autodiff

import (
	"math"

	"temper.example/temper/internal/vec"
	"gonum.org/v1/gonum/floats"
)

// softplus saves its slope, which shares the exponential.
type softplus struct{ size int }

// Softplus returns log(1 + eᵛ).
func Softplus(v Value) Value {
	if !usable(v) {
		return v
	}
	return apply(softplus{v.size()}, v.shape, v)
}

func (op softplus) saves() int { return op.size }

func (op softplus) bind(out []float64, in [][]float64) func() {
	y, slope, x := out[:op.size], out[op.size:], in[0]
	return func() { vec.Softplus(y, slope, x) }
}

func (softplus) pull(v, adjoint Value, _ int) Value { return adjoint.Mul(v.saved(0, v.shape)) }

// logAddExp saves the share of the sum that the first argument has.
type logAddExp struct{ size int }

// LogAddExp returns log(eᵃ + eᵇ), element by element and without overflow.
func LogAddExp(a, b Value) Value {
	args := []Value{a, b}
	s, ok := broadcast(args)
	if !ok {
		return Value{}
	}
	return apply(logAddExp{s.size()}, s, args[0].widen(s), args[1].widen(s))
}

func (op logAddExp) saves() int { return op.size }

func (op logAddExp) bind(out []float64, in [][]float64) func() {
	y, share, a, b := out[:op.size], out[op.size:], in[0], in[1]
	return func() {
		vec.Sub(y, a, b)
		vec.Softplus(y, share, y)
		for i, excess := range y {
			switch {
			case excess < 40:
				y[i] = b[i] + excess
			case a[i] == b[i]: // the same infinity
				y[i], share[i] = a[i], 0.5
			default:
				y[i] = max(a[i], b[i])
			}
		}
	}
}

func (logAddExp) pull(v, adjoint Value, arg int) Value {
	share := v.saved(0, v.shape)
	if arg == 1 {
		share = share.Neg().Shift(1)
	}
	return adjoint.Mul(share)
}

// logSumExp works on each of some rows, and saves their softmax.
type logSumExp struct{ rows, cols int }

// LogSumExp returns log Σ eᵛ, without overflow: one number for a vector, or one for each row of a matrix.
func LogSumExp(v Value) Value {
	switch {
	case !usable(v) || v.rank == 0:
		return v
	case v.rank == 1:
		return apply(logSumExp{1, v.rows}, scalar, v)
	}
	return apply(logSumExp{v.rows, v.cols}, vector(v.rows), v)
}

// Softmax returns eᵛ / Σ eᵛ, for a vector or for each row of a matrix.
func Softmax(v Value) Value {
	if !usable(v) {
		return v
	}
	return Exp(v.Sub(alongRows(LogSumExp(v), v.cols)))
}

// alongRows makes each entry of a vector a row of a matrix. A scalar broadcasts as it is.
func alongRows(v Value, cols int) Value {
	switch {
	case !v.Valid() || v.rank == 0:
		return v
	case v.made(fill{}):
		return v.args[0]
	}
	return MatMul(v.Reshape(v.rows, 1), v.graph.Const(1).widen(matrix(1, cols)))
}

func (op logSumExp) saves() int { return op.rows * op.cols }

func (op logSumExp) bind(out []float64, in [][]float64) func() {
	y, shares, sums := out[:op.rows], out[op.rows:], make([]float64, op.rows)
	row := func(x []float64, i int) []float64 { return x[i*op.cols:][:op.cols] }
	return func() {
		for i := range y {
			x, shifted := row(in[0], i), row(shares, i)
			if y[i] = floats.Max(x); math.IsInf(y[i], 0) {
				y[i] = 0
			}
			for k := range x {
				shifted[k] = x[k] - y[i]
			}
		}
		vec.Exp(shares, shares)
		for i := range y {
			terms, sum := row(shares, i), 0.0
			for _, term := range terms {
				sum += term
			}
			scale := 1 / sum
			for k := range terms {
				terms[k] *= scale
			}
			sums[i] = sum
		}
		vec.Log(sums, sums)
		vec.Add(y, y, sums)
	}
}

func (op logSumExp) pull(v, adjoint Value, _ int) Value {
	return alongRows(adjoint, op.cols).Mul(v.saved(0, v.args[0].shape))
}
