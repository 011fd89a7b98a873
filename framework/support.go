package framework

import "math"

// Admit reports whether the block's entries of x lie in their supports. It wraps angles into their
// period, and changes nothing else.
func (t *Transform) Admit(x []float64) bool {
	const roundingInSum = 1e-9
	for i := range t.parts {
		p := &t.parts[i]
		v, sum := p.values(x), 0.0
		for k := range v {
			lower, upper := p.interval(v, k)
			if p.Kind == Simplex {
				upper, sum = 1+roundingInSum, sum+v[k]
			}
			var ok bool
			if v[k], ok = p.settle(v[k], lower, upper); !ok {
				return false
			}
		}
		if p.Kind == Simplex && math.Abs(sum-1) > roundingInSum {
			return false
		}
	}
	return true
}

// settle returns a value as it is stored, and whether it lies between the bounds.
func (p *part) settle(value, lower, upper float64) (float64, bool) {
	switch p.Kind {
	case Integer:
		return value, lower <= value && value <= upper && value-math.Floor(value) == 0
	case Periodic:
		value = wrap(value, lower, upper)
		return value, !math.IsNaN(value)
	}
	return value, inside(value, lower, upper)
}

func inside(x, lower, upper float64) bool { return lower < x && x < upper }

func wrap(x, lower, upper float64) float64 {
	if lower <= x && x < upper {
		return x
	}
	period := upper - lower
	if x -= period * math.Floor((x-lower)/period); x < lower || x >= upper {
		return lower // rounding at the seam
	}
	return x
}

// OnEdge reports whether a continuous value of x is the last floating-point number before one of
// its fixed bounds. A prior such as gamma(0.001, 0.001) puts real mass beyond that number, and its
// draws pile up there.
func (ps Params) OnEdge(x []float64) bool {
	for _, p := range ps {
		size := p.Size()
		for k, value := range x[:size] {
			lower, upper := p.Bounds(k)
			if p.Kind != Integer && p.Kind != Periodic && (value == math.Nextafter(lower, upper) || p.Kind != Simplex && value == math.Nextafter(upper, lower)) {
				return true
			}
		}
		x = x[size:]
	}
	return false
}
