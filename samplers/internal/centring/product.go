package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// product gives each of some entries a function of coordinates outside them:
//
//	sign × exp(powers + Σ curves + sharpness × softplus(knee)) × Π turns
//
// That is a product of functions of one coordinate each, but for the knee, where one product of powers gives way to another.
type product struct {
	powers        form
	curves, turns []curve // only the turns can change sign
	knee          *form
	sharpness     float64
	signs         []float64 // nil if all are positive
	runs          []row     // if set, each entry stands for a run of equal ones
}

func newProduct(powers form) *product {
	p := &product{}
	p.powers, p.runs = powers.joined()
	return p
}

func (p *product) size() int { return len(p.powers.offsets) }

// inputs lists the coordinates that p reads, some more than once. A nil product is 1, and reads none.
func (p *product) inputs() []int {
	if p == nil {
		return nil
	}
	inputs := p.powers.inputs()
	for _, c := range slices.Concat(p.curves, p.turns) {
		inputs = append(inputs, c.parent)
	}
	if p.knee != nil {
		inputs = append(inputs, p.knee.inputs()...)
	}
	return inputs
}

// productAt is a product at the point that was mapped last.
type productAt struct {
	*product
	values, scratch, kneeSlopes []float64
	turned                      [][]float64
	pieces                      []piece // by curve, and then by turn
}

func (p *product) into(values []float64) *productAt {
	n := p.size()
	at := &productAt{product: p, values: values, scratch: make([]float64, n), kneeSlopes: make([]float64, n)}
	at.pieces = make([]piece, len(p.curves)+len(p.turns))
	for _, c := range p.turns {
		at.turned = append(at.turned, make([]float64, c.size))
	}
	return at
}

func (p *productAt) locate(x []float64) {
	p.powers.at(p.values, x)
	for i := range p.curves {
		c := &p.curves[i]
		c.add(c.of(p.values), x, &p.pieces[i])
	}
	if p.knee != nil {
		p.knee.at(p.scratch, x)
		vec.Softplus(p.scratch, p.kneeSlopes, p.scratch)
		vec.Axpy(p.values, p.sharpness, p.scratch)
	}
	vec.Exp(p.values, p.values)
	for i, sign := range p.signs {
		p.values[i] *= sign
	}
	for i := range p.turns {
		c, turned := &p.turns[i], p.turned[i]
		clear(turned)
		c.add(turned, x, &p.pieces[len(p.curves)+i])
		for k := range turned {
			turned[k] += 1e-100 // pull divides by it
			p.values[c.first+k] *= turned[k]
		}
	}
}

// pull adds to grad the gradient of Σ weights × entries, and spoils the weights.
func (p *productAt) pull(grad, weights []float64) {
	if len(weights) >= shortestRow {
		vec.Mul(weights, weights, p.values)
	} else {
		for i, value := range p.values {
			weights[i] *= value
		}
	}
	p.powers.pull(grad, weights)
	for i := range p.curves {
		c := &p.curves[i]
		c.pull(grad, c.of(weights), &p.pieces[i])
	}
	for i := range p.turns {
		c := &p.turns[i]
		for k, turned := range p.turned[i] {
			p.scratch[c.first+k] = weights[c.first+k] / turned
		}
		c.pull(grad, c.of(p.scratch), &p.pieces[len(p.curves)+i])
	}
	if p.knee != nil {
		vec.Mul(weights, weights, p.kneeSlopes)
		vec.Scale(weights, p.sharpness, weights)
		p.knee.pull(grad, weights)
	}
}

// curve gives each of a run of entries a cubic B-spline in one coordinate, which goes straight on past its ends.
type curve struct {
	row
	parent int
	table  []float64 // a row for each knot
}

// knot is the place of one.
func knot(k int) float64 { return float64(k-knots/2) * knotGap }

// newCurve takes all the entries' values at each knot, and keeps a run of them.
func newCurve(parent int, entries row, values [][]float64) curve {
	c := curve{entries, parent, make([]float64, knots*entries.size)}
	for k := 1; k < knots-1; k++ {
		before, here, after := c.of(values[k-1]), c.of(values[k]), c.of(values[k+1])
		for i := range here {
			c.table[k*c.size+i] = (8*here[i] - before[i] - after[i]) / 6 // which reproduces any cubic
		}
	}
	return c
}

// piece is the four rows of a curve that bear on a point, with the slopes of their weights.
type piece struct {
	rows   []float64
	slopes [4]float64
}

// add adds the curve at x to dst, and notes the piece.
func (c *curve) add(dst, x []float64, at *piece) {
	place := x[c.parent]/knotGap + knots/2
	k := 2
	if place > 2 { // as NaN is not
		k = int(min(place, knots-4))
	}
	t := max(0, min(place-float64(k), 1))
	u, beyond := 1-t, (place-float64(k)-t)*knotGap
	at.rows = c.table[(k-1)*c.size:][:4*c.size]
	at.slopes = [4]float64{u * u * (-0.5 / knotGap), t * (1.5*t - 2) / knotGap, u * (2 - 1.5*u) / knotGap, t * t * (0.5 / knotGap)}
	for j, weight := range [4]float64{u * u * u * (1.0 / 6), 2.0/3 - t*t*(1-t/2), 2.0/3 - u*u*(1-u/2), t * t * t * (1.0 / 6)} {
		axpy(dst, weight+beyond*at.slopes[j], at.rows[j*c.size:][:c.size])
	}
}

func (c *curve) pull(grad, weights []float64, at *piece) {
	for j, slope := range at.slopes {
		grad[c.parent] += slope * dot(weights, at.rows[j*c.size:][:c.size])
	}
}

// axpy and dot spare a few entries the call of a kernel.
func axpy(dst []float64, a float64, x []float64) {
	if len(dst) >= shortestRow {
		vec.Axpy(dst, a, x)
		return
	}
	for i := range dst {
		dst[i] += a * x[i]
	}
}

func dot(x, y []float64) (sum float64) {
	if len(x) >= shortestRow {
		return vec.Dot(x, y)
	}
	for i := range x {
		sum += x[i] * y[i]
	}
	return sum
}

func finite(x float64) bool { return math.Abs(x) <= math.MaxFloat64 }
