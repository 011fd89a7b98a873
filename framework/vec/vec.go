package vec

import (
	"math"
	"slices"
)

// Axpy sets dst += a x.
func Axpy(dst []float64, a float64, x []float64) { AddScaled(dst, dst, a, x) }

// factors is how many numbers between ½ and 2 can be multiplied without leaving the range of a float64.
const factors = 992

// SumSoftplus returns Σ log(1 + eˣ) and sets slope, which must not overlap x, to its gradient. It
// takes one logarithm of a product, so each term has an absolute error of about 1e-16.
func SumSoftplus(slope, x []float64) (total float64) {
	for at := 0; at < len(x); at += factors {
		end := min(at+factors, len(x))
		linear, product := softplusParts(slope[at:end], x[at:end])
		total += linear + math.Log(product)
	}
	if total < 1e-5*float64(len(x)) { // that error would show in so small a sum
		terms := slope[:len(x)]
		Softplus(terms, terms, x)
		total = Sum(terms)
		Logistic(terms, x)
	}
	return total
}

// SumLogAddExp returns Σ log(eˣ + eʸ) in the same way, and sets slope to its gradient in x.
func SumLogAddExp(slope, x, y []float64) (total float64) {
	for at := 0; at < len(x); at += factors {
		end := min(at+factors, len(x))
		linear, product := logAddExpParts(slope[at:end], x[at:end], y[at:end])
		total += linear + math.Log(product)
	}
	return total
}

// SumLog returns Σ log x in the same way, and with the same error.
func SumLog(x []float64) (total float64) {
	for part := range slices.Chunk(x, factors) {
		exponent, product := logParts(part)
		if !math.IsNaN(exponent) {
			total += math.FMA(exponent, math.Ln2, math.Log(product))
			continue
		}
		var terms [64]float64
		for few := range slices.Chunk(part, len(terms)) {
			Log(terms[:len(few)], few)
			total += Sum(terms[:len(few)])
		}
	}
	return total
}

// Moments returns Σ w, Σ w (x + shift) and Σ w (x + shift)².
func Moments(w, x []float64, shift float64) (total, first, second float64) {
	first, second = moments(w, x, shift)
	return Sum(w), first, second
}

// Greatest returns the largest entry of x, or NaN if there is one.
func Greatest(x []float64) float64 {
	if len(x) < 2*lanes {
		return slices.Max(x)
	}
	largest, nans := peak(x, 1)
	return choose(nans > 0, math.NaN(), largest)
}

// Least returns the smallest entry of x, or NaN if there is one.
func Least(x []float64) float64 {
	if len(x) < 2*lanes {
		return slices.Min(x)
	}
	largest, nans := peak(x, -1)
	return choose(nans > 0, math.NaN(), -largest)
}
