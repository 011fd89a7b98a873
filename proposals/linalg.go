package proposals

import (
	"math"

	"gonum.org/v1/gonum/mat"
)

func dot(a, b []float64) (s float64) {
	b = b[:len(a)]
	for i, x := range a {
		s += x * b[i]
	}
	return s
}

func axpy(dst []float64, a float64, x []float64) {
	x = x[:len(dst)]
	for i := range dst {
		dst[i] += a * x[i]
	}
}

func times(a, b *mat.Dense) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b)
	return &c
}

func timesT(a, b *mat.Dense) *mat.Dense {
	var c mat.Dense
	c.Mul(a, b.T())
	return &c
}

func gram(a *mat.Dense) *mat.SymDense {
	var c mat.Dense
	c.Mul(a.T(), a)
	n, _ := c.Dims()
	return mat.NewSymDense(n, c.RawMatrix().Data)
}

func affine(dst []float64, a float64, x []float64, b float64) {
	for i := range dst {
		dst[i] = a*x[i] + b
	}
}

func mulAdd(dst, a, b []float64) {
	for i := range dst {
		dst[i] += a[i] * b[i]
	}
}

func vmul(dst, a, b []float64) {
	for i := range dst {
		dst[i] = a[i] * b[i]
	}
}

func vlog(dst, a []float64) {
	for i := range dst {
		dst[i] = math.Log(a[i])
	}
}

func vexp(dst, a []float64) {
	for i := range dst {
		dst[i] = math.Exp(a[i])
	}
}
