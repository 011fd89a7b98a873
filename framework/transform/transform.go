// Package transform maps the coordinates that proposals move to the values that a model reads, and back.
//
// Natural coordinates are the values themselves, less the last entry of a simplex. Free ones have no
// bounds. Integers and angles are the same in both. Each kind of parameter is one [support].
package transform

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// support is the set that a parameter lives in, with a map onto it. Below, v is the parameter's values
// and u its coordinates.
type support interface {
	// size is the number of coordinates.
	size() int
	// forward writes v, and returns log |dv/du|. That is -Inf where v leaves the set, by rounding too.
	forward(u, v []float64) (logJacobian float64)
	// inverse writes u, and returns sum + log |dv/du|.
	inverse(v, u []float64, sum float64) float64
	// pullback turns gradV, the gradient of a log density at v, into gradU, that of the log density
	// plus log |dv/du|. It may spoil gradV.
	pullback(v, gradV, gradU []float64)
	// contains reports whether v lies in the set. It wraps angles into their period.
	contains(v []float64) bool
	// describe alters c, which arrives unbounded, to suit coordinate k.
	describe(k int, c *framework.Coordinate)
}

// mover is a support that depends on the parameters before it.
type mover interface {
	// move brings it up to date with a whole point.
	move(x []float64)
	// pull follows pullback, and adds to gradX what reaches those parameters.
	pull(x, gradX []float64)
}

// newSupport lists the supports. One that has no natural coordinates ignores free.
func newSupport(p framework.Param, free bool) support {
	if p.Scaling != nil && free {
		return newAffine(p)
	}
	height, width := p.Element()
	var one support
	switch p.Kind {
	case framework.Simplex:
		one = simplex{entries: width, free: free}
	case framework.ZeroSum:
		one = zeroSum{n: width}
	case framework.UnitVector:
		one = sphere{width}
	case framework.ColumnSimplex:
		columns := rows{variable: p.Variable, row: simplex{entries: height, free: free}, count: width, entries: height}
		one = transposed{columns, height, width, make([]float64, height*width), make([]float64, height*width)}
	case framework.ZeroSumMatrix:
		one = newZeroSums(height, width)
	case framework.Correlation, framework.Covariance:
		one = newGram(width, p.Kind == framework.Correlation)
	case framework.CorrelationFactor:
		one = unitRows{n: width}
	case framework.CovarianceFactor:
		one = factor{rows: height, cols: width}
	default:
		if p.Kind != framework.Ordered || width == p.Size() {
			return newBox(p, free)
		}
		row := p
		row.Shape = []int{width}
		one = newBox(row, free)
	}
	return rows{variable: p.Variable, row: one, count: p.Size() / (height * width), entries: height * width}
}

// Transform maps the coordinates of a block of parameters. It is not safe for concurrent use.
type Transform struct {
	parts       []part // in the order of x, since moving bounds look backwards
	size        int
	coordinates []framework.Coordinate
	// plain holds the bounds of a block that is one run of natural, continuous values: the usual
	// case for a cheap jump, where a loop over parts would be a good share of the step.
	plain   [][2]float64
	plainAt int
}

// part is one parameter of a block, or a run of like ones.
type part struct {
	support
	params                   framework.Params
	at, entries, first, last int   // its values are x[at:][:entries], and its coordinates u[first:last]
	moving                   mover // the support, if it moves
}

// New makes the transform of a block, which lists parameters by their place in params, in the order
// of the coordinates. free says, for each of them, whether its coordinates are free.
func New(params framework.Params, block []int, free func(param int) bool) *Transform {
	offsets := params.Offsets()
	t, plain := &Transform{}, len(block) > 0
	for n, i := range block {
		b := t.add(params[i], free(i), offsets[i])
		plain = plain && b != nil && b.kind == framework.Continuous && !b.free && b.moving == nil && i == block[0]+n
	}
	slices.SortFunc(t.parts, func(a, b part) int { return a.at - b.at })
	for i := 0; plain && i < len(t.parts); i++ {
		t.plainAt = t.parts[0].at
		b := t.parts[i].support.(*box)
		for k := range b.lower {
			t.plain = append(t.plain, [2]float64{b.lower[k], b.upper[k]})
		}
	}
	return t
}

// Free makes the transform of a block to free coordinates.
func Free(params framework.Params, block []int) *Transform {
	return New(params, block, func(int) bool { return true })
}

// Singles makes, for each parameter, the transform to free coordinates of it alone. They are for
// occasional use, and round as the math package does.
func Singles(params framework.Params) []*Transform {
	transforms, offsets := make([]*Transform, len(params)), params.Offsets()
	for i, p := range params {
		transforms[i] = &Transform{}
		if b := transforms[i].add(p, true, offsets[i]); b != nil {
			b.scalar = true
		}
	}
	return transforms
}

// add appends a parameter, and returns its support if that is a box.
func (t *Transform) add(param framework.Param, free bool, at int) *box {
	s := newSupport(param, free)
	p := part{support: s, params: framework.Params{param}, at: at, entries: param.Size(), first: t.size, last: t.size + s.size()}
	t.size = p.last
	b, _ := s.(*box)
	if moving, moves := s.(mover); moves && (b == nil || b.moving != nil) {
		p.moving = moving
	}
	if len(t.parts) > 0 && b != nil {
		before := &t.parts[len(t.parts)-1]
		if run, ok := before.support.(*box); ok && before.at+before.entries == at && run.join(b) {
			before.params, before.entries, before.last = append(before.params, param), before.entries+p.entries, p.last
			return b
		}
	}
	t.parts = append(t.parts, p)
	return b
}

// values returns the part's entries of x, having brought its bounds up to date.
func (p *part) values(x []float64) []float64 {
	if p.moving != nil {
		p.moving.move(x)
	}
	return x[p.at : p.at+p.entries]
}

// Size is the number of coordinates.
func (t *Transform) Size() int { return t.size }

// Coordinates describes the block's coordinates. The caller may set their Spread.
func (t *Transform) Coordinates() []framework.Coordinate {
	if t.coordinates != nil {
		return t.coordinates
	}
	t.coordinates = make([]framework.Coordinate, t.size)
	for _, p := range t.parts {
		if b, isBox := p.moving.(*box); isBox {
			b.fixBounds()
		}
		own, k := t.coordinates[p.first:p.last], 0
		for _, param := range p.params {
			for entry := range min(param.Size(), len(own)-k) {
				own[k] = framework.Coordinate{Name: param.Label(entry), Lower: math.Inf(-1), Upper: math.Inf(1), Spread: 1}
				p.describe(k, &own[k])
				k++
			}
		}
	}
	return t.coordinates
}

// Forward writes the block's entries of x from the coordinates u, and returns log |dx/du|. It
// returns -Inf where the values leave the support, by rounding too.
func (t *Transform) Forward(u, x []float64) (logJacobian float64) {
	plain := t.plain
	if plain == nil {
		return t.forwardParts(u, x)
	}
	v := x[t.plainAt:][:len(plain)]
	for k, value := range u[:len(plain)] {
		v[k] = value
		if !inside(value, plain[k][0], plain[k][1]) {
			return math.Inf(-1)
		}
	}
	return 0
}

func (t *Transform) forwardParts(u, x []float64) (logJacobian float64) {
	for i := 0; i < len(t.parts) && !math.IsInf(logJacobian, -1); i++ {
		p := &t.parts[i]
		logJacobian += p.forward(u[p.first:p.last], p.values(x))
	}
	return logJacobian
}

// Plain reports whether the coordinates are a run of x as it stands.
func (t *Transform) Plain() bool { return t.plain != nil }

// Inverse writes the coordinates of x into u, and returns log |dx/du|.
func (t *Transform) Inverse(x, u []float64) (logJacobian float64) {
	for i := range t.parts {
		p := &t.parts[i]
		logJacobian = p.inverse(p.values(x), u[p.first:p.last], logJacobian)
	}
	return logJacobian
}

// Pullback turns gradX, the gradient of a log density at x, into gradU, the gradient in the
// coordinates of that log density plus log |dx/du|. It spoils gradX.
func (t *Transform) Pullback(x, gradX, gradU []float64) {
	for i := len(t.parts) - 1; i >= 0; i-- {
		p := &t.parts[i]
		p.pullback(p.values(x), gradX[p.at:p.at+p.entries], gradU[p.first:p.last])
		if p.moving != nil {
			p.moving.pull(x, gradX)
		}
	}
}

// Contains reports whether the block's entries of x lie in their supports. It wraps angles into
// their period, and changes nothing else.
func (t *Transform) Contains(x []float64) bool {
	for i := range t.parts {
		if p := &t.parts[i]; !p.contains(p.values(x)) {
			return false
		}
	}
	return true
}
