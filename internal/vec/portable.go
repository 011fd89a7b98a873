package vec

import "math"

func fill(dst []float64, a float64) {
	for i := range dst {
		dst[i] = a
	}
}

func add(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] + y[i]
	}
}

func sub(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] - y[i]
	}
}

func mul(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] * y[i]
	}
}

func div(dst, x, y []float64) {
	for i := range dst {
		dst[i] = x[i] / y[i]
	}
}

func scale(dst []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] = a * x[i]
	}
}

func affine(dst []float64, a float64, x []float64, b float64) {
	for i := range dst {
		dst[i] = math.FMA(a, x[i], b)
	}
}

func addScaled(dst, y []float64, a float64, x []float64) {
	for i := range dst {
		dst[i] = math.FMA(a, x[i], y[i])
	}
}

func mulAdd(dst, x, y []float64) {
	for i := range dst {
		dst[i] = math.FMA(x[i], y[i], dst[i])
	}
}

func sqrt(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Sqrt(x[i])
	}
}

func exp(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(x[i])
	}
}

func log(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log(x[i])
	}
}

func log1p(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Log1p(x[i])
	}
}

func tanh(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Tanh(x[i])
	}
}

func logistic(dst, x []float64) {
	for i := range dst {
		dst[i] = math.Exp(min(x[i], 0)) / (1 + math.Exp(-math.Abs(x[i])))
	}
}

func softplus(dst, slope, x []float64) {
	for i, v := range x[:len(dst)] {
		e := math.Exp(-math.Abs(v))
		dst[i], slope[i] = max(v, 0)+math.Log1p(e), e/(1+e)
		if v > 0 {
			slope[i] = 1 / (1 + e)
		}
	}
}

func sum(x []float64) (total float64) {
	for _, v := range x {
		total += v
	}
	return total
}

func dot(x, y []float64) (total float64) {
	for i, v := range x {
		total = math.FMA(v, y[i], total)
	}
	return total
}

func product(dst, a, b Matrix, accumulate bool) {
	for i := range dst.rows {
		for j := range dst.cols {
			at, total := i*dst.down+j*dst.across, 0.0
			if accumulate {
				total = dst.data[at]
			}
			for k := range a.cols {
				total = math.FMA(a.At(i, k), b.At(k, j), total)
			}
			dst.data[at] = total
		}
	}
}
