package transform

import (
	"math"

	"temper.example/temper/framework/vec"
)

// supportClass says whether all the entries of a box are mapped alike, and so can be mapped at once.
// Most of a large model is such boxes.
type supportClass int

const (
	mixed        supportClass = iota
	unbounded                 // any real numbers
	lowerBounded              // free, above fixed bounds
	bounded                   // free, between fixed bounds
)

// classify takes the numbers of finite lower and upper bounds.
func (b *box) classify(lowers, uppers int) {
	switch size := b.size(); {
	case lowers+uppers == 0:
		b.class = unbounded
	case b.free && lowers == size && uppers == 0:
		b.class = lowerBounded
	case b.free && lowers == size && uppers == size:
		b.class = bounded
		for k := range b.lower {
			b.logWidths += math.Log(b.upper[k]/2-b.lower[k]/2) + math.Ln2
		}
	}
}

// worthVectorising asks for enough entries to fill an AVX2 register.
func (b *box) worthVectorising() bool { return len(b.lower) >= 4 && !b.scalar }

func forwardUnbounded(u, v []float64) (logJacobian float64) {
	if len(u) > 16 && !math.IsNaN(0*vec.Sum(u)) { // for fewer, the calls would cost more than they save
		copy(v, u)
		return 0
	}
	for k, value := range u {
		v[k] = value
		if math.IsNaN(value - value) {
			return math.Inf(-1)
		}
	}
	return 0
}

func (b *box) forwardLowerBounded(u, v []float64) (logJacobian float64) {
	if b.worthVectorising() {
		vec.Exp(v, u)
	} else {
		for k, value := range u {
			v[k] = math.Exp(value)
		}
	}
	for k, value := range u {
		v[k] += b.lower[k]
		logJacobian += value
		if !inside(v[k], b.lower[k], b.upper[k]) {
			return math.Inf(-1)
		}
	}
	return logJacobian
}

// forwardBounded sums the log slopes, log width - |u| - 2 log(1 + e), with one logarithm for many.
func (b *box) forwardBounded(u, v []float64) (logJacobian float64) {
	if b.halves == nil {
		b.halves = make([]float64, len(u))
	}
	e, t := v[:len(u)], b.halves[:len(u)]
	for k, value := range u {
		e[k], t[k] = -math.Abs(value), value/2
	}
	if b.worthVectorising() {
		vec.Exp(e, e)
		vec.Tanh(t, t)
	} else {
		for k, value := range u {
			e[k], t[k] = math.Exp(e[k]), middleTanh(value)
		}
	}
	product := 1.0
	for k, value := range u {
		product *= 1 + e[k]
		if product > 1e300 {
			logJacobian, product = logJacobian-2*math.Log(product), 1
		}
		v[k] = between(value, e[k], t[k], b.lower[k], b.upper[k])
		logJacobian -= math.Abs(value)
		if !inside(v[k], b.lower[k], b.upper[k]) {
			return math.Inf(-1)
		}
	}
	return b.logWidths + logJacobian - 2*math.Log(product)
}
