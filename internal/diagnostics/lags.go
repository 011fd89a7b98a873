package diagnostics

import (
	"temper.example/temper/framework/vec"
)

// lagTile is the side of the matrices that give many lags at once. A reach is a multiple of it.
const lagTile = 16

// lagSums gathers the autocovariances of series that come a block at a time, up to some lag.
type lagSums struct {
	// sparse says that most values are 0.
	sparse bool
	// products holds the sums of products, from the farthest lag to lag 0.
	products []float64
	means    []float64 // of the series that have ended

	// Of the series in hand, less its shift: the length and sum, and the first and last values.
	n            int
	shift, total float64
	head, tail   []float64
}

func newLagSums(reach int, sparse bool) *lagSums {
	return &lagSums{sparse: sparse, products: make([]float64, reach+1), head: make([]float64, 0, reach), tail: make([]float64, reach)}
}

// add takes the next values of a series. scratch needs room for them, the reach and a tile.
func (l *lagSums) add(x, scratch []float64) {
	if l.n == 0 && !l.sparse {
		l.shift = x[0] // so that the mean is small beside the spread
	}
	reach := copy(scratch, l.tail)
	shifted := scratch[reach:][:len(x)]
	vec.Affine(shifted, 1, x, -l.shift)
	l.n, l.total = l.n+len(x), l.total+vec.Sum(shifted)
	l.head = append(l.head, shifted[:min(reach-len(l.head), len(x))]...)
	copy(l.tail, scratch[len(x):])
	switch {
	case reach == 0:
		l.products[0] += vec.Dot(shifted, shifted)
	case l.sparse:
		for i, value := range shifted {
			if value != 0 {
				vec.Axpy(l.products, value, scratch[i:])
			}
		}
	default:
		rows := (len(x) + lagTile - 1) / lagTile
		clear(scratch[reach+len(x) : reach+rows*lagTile])
		l.multiply(scratch, rows)
	}
}

// multiply folds the values after the reach into a matrix X, and those k earlier into Y. Entry
// (i, j) of XᵀY then belongs to the lag k + i − j.
func (l *lagSums) multiply(values []float64, rows int) {
	reach := len(l.tail)
	var product [lagTile * lagTile]float64
	x := vec.NewMatrix(rows, lagTile, values[reach:]).T()
	for from := 0; from <= reach; from += lagTile {
		vec.MatMul(vec.NewMatrix(lagTile, lagTile, product[:]), x, vec.NewMatrix(rows, lagTile, values[from:]))
		for at, sum := range product {
			if place := from - at/lagTile + at%lagTile; place >= 0 && place <= reach {
				l.products[place] += sum
			}
		}
	}
}

// end centres the series in hand. With m its mean, and a and b the sums of its first and last k values,
//
//	Σ (x_t − m)(x_{t+k} − m) = Σ x_t x_{t+k} + m (a + b) − (n + k) m²
func (l *lagSums) end() {
	reach, mean, edges := len(l.tail), l.total/float64(l.n), 0.0
	for k := range min(reach+1, l.n) {
		if k > 0 {
			edges += l.head[k-1] + l.tail[reach-k]
		}
		l.products[reach-k] += mean*edges - float64(l.n+k)*mean*mean
	}
	l.means = append(l.means, l.shift+mean)
	l.n, l.total, l.head = 0, 0, l.head[:0]
	clear(l.tail)
}

// correlogram is for series of length n. It knows no lag past the reach.
func (l *lagSums) correlogram(n int) *correlogram {
	return newCorrelogram(n, l.means, func(lag int) float64 {
		if lag > len(l.tail) {
			return nan
		}
		return l.products[len(l.tail)-lag]
	})
}
