package transform

import (
	"math"

	"temper.example/temper/framework"
)

// box is the support of entries that each lie between two bounds, either of which may be infinite.
// In free coordinates, x = lower + exp(u) or upper - exp(u) with one bound, and a scaled logistic with
// two. Each entry of an ordered vector has the one before it as a lower bound.
type box struct {
	param        framework.Param // the first, if others have joined it
	kind         framework.Kind
	free         bool
	lower, upper []float64

	moving         framework.MovingBounds
	dLower, dUpper []float64 // what pullback leaves for moving

	class     supportClass
	scalar    bool    // never to be vectorised
	logWidths float64 // only for the class bounded, as is the scratch space below
	halves    []float64
}

func newBox(p framework.Param, free bool) *box {
	size := p.Size()
	b := &box{param: p, kind: p.Kind, moving: p.Moving, lower: make([]float64, size), upper: make([]float64, size)}
	b.fixBounds()
	lowers, uppers := countFinite(b.lower), countFinite(b.upper)
	hasBounds := p.Moving != nil || p.Kind == framework.Ordered || lowers+uppers > 0
	b.free = free && hasBounds && p.Kind != framework.Integer && p.Kind != framework.Periodic
	if p.Moving != nil {
		b.dLower, b.dUpper = make([]float64, size), make([]float64, size)
	} else if p.Kind == framework.Continuous {
		b.classify(lowers, uppers)
	}
	return b
}

func countFinite(values []float64) (n int) {
	for _, x := range values {
		if !math.IsInf(x, 0) {
			n++
		}
	}
	return n
}

// join adds next to b if they differ only in their bounds, so that many scalars cost what a vector does.
func (b *box) join(next *box) bool {
	if b.kind != framework.Continuous || next.kind != framework.Continuous || b.moving != nil || next.moving != nil ||
		b.free != next.free || b.class != next.class {
		return false
	}
	b.lower, b.upper = append(b.lower, next.lower...), append(b.upper, next.upper...)
	b.logWidths += next.logWidths
	return true
}

func (b *box) fixBounds() {
	for k := range b.lower {
		b.lower[k], b.upper[k] = b.param.Bounds(k)
	}
}

func (b *box) move(x []float64) {
	b.fixBounds()
	b.moving.At(x, b.lower, b.upper)
}

func (b *box) pull(x, gradX []float64) {
	if b.free {
		b.moving.Pull(x, b.dLower, b.dUpper, gradX)
	}
}

// interval returns the bounds of entry k, given the entries before it.
func (b *box) interval(v []float64, k int) (lower, upper float64) {
	if b.kind == framework.Ordered && k > 0 && v[k-1] > b.lower[k] {
		return v[k-1], b.upper[k]
	}
	return b.lower[k], b.upper[k]
}

func (b *box) size() int { return len(b.lower) }

func (b *box) describe(k int, c *framework.Coordinate) {
	c.Integer, c.Periodic = b.kind == framework.Integer, b.kind == framework.Periodic
	if b.free {
		c.Logit = !math.IsInf(b.upper[k]-b.lower[k], 0)
	} else {
		c.Lower, c.Upper = b.lower[k], b.upper[k]
	}
}

func (b *box) forward(u, v []float64) (logJacobian float64) {
	switch b.class {
	case unbounded:
		return forwardUnbounded(u, v)
	case lowerBounded:
		return b.forwardLowerBounded(u, v)
	case bounded:
		return b.forwardBounded(u, v)
	}
	for k, value := range u {
		lower, upper := b.interval(v, k)
		if b.free {
			var logSlope float64
			value, logSlope = constrain(value, lower, upper)
			logJacobian += logSlope
		}
		v[k] = value
		if !b.canonicalise(&v[k], lower, upper) {
			return math.Inf(-1)
		}
	}
	return logJacobian
}

func (b *box) inverse(v, u []float64, sum float64) float64 {
	if !b.free {
		copy(u, v)
		return sum
	}
	for k := range u {
		lower, upper := b.interval(v, k)
		var logSlope float64
		u[k], logSlope = unconstrain(v[k], lower, upper)
		sum += logSlope
	}
	return sum
}

func (b *box) contains(v []float64) bool {
	for k := range v {
		if lower, upper := b.interval(v, k); !b.canonicalise(&v[k], lower, upper) {
			return false
		}
	}
	return true
}

// canonicalise wraps an angle, and reports whether a value lies between the bounds.
func (b *box) canonicalise(value *float64, lower, upper float64) bool {
	switch x := *value; b.kind {
	case framework.Integer:
		return lower <= x && x <= upper && x-math.Floor(x) == 0
	case framework.Periodic:
		*value = wrap(x, lower, upper)
		return !math.IsNaN(*value)
	default:
		return inside(x, lower, upper)
	}
}

func (b *box) pullback(v, g, out []float64) {
	switch {
	case !b.free:
		copy(out, g)
	case b.class == lowerBounded:
		for k, value := range v {
			out[k] = g[k]*(value-b.lower[k]) + 1
		}
	default:
		b.pullbackEach(v, g, out)
	}
}

func (b *box) pullbackEach(v, g, out []float64) {
	for k := len(v) - 1; k >= 0; k-- {
		lower, upper := b.interval(v, k)
		below, above := v[k]-lower, upper-v[k]
		var dLower, dUpper float64
		switch hasLower, hasUpper := below <= math.MaxFloat64, above <= math.MaxFloat64; {
		case hasLower && hasUpper:
			perWidth := 1 / (upper - lower)
			out[k] = (g[k]*below*above + above - below) * perWidth
			dLower, dUpper = (g[k]*above-1)*perWidth, (g[k]*below+1)*perWidth
		case hasLower:
			out[k], dLower = g[k]*below+1, g[k]
		case hasUpper:
			out[k], dUpper = 1-g[k]*above, g[k]
		default:
			out[k] = g[k]
		}
		if lower != b.lower[k] { // the entry before is the bound
			g[k-1] += dLower
			dLower = 0
		}
		if b.moving != nil {
			b.dLower[k], b.dUpper[k] = dLower, dUpper
		}
	}
}
