// Package centring finds the hierarchies in a model, and learns coordinates in which they have no funnels.
//
// Given the other parameters θ, the effects v are taken to be normal, with a sparse precision from their prior and one from the data:
//
//	v = P⁻¹ t + L⁻ᵀ y,   L Lᵀ = P = Q(θ) + h(θ) D h(θ),   t = Q(θ) μ(θ) + r(θ) b(θ)
//
// and the proposal moves y. A survey of the model gives Q, its mean μ, and the diagonals h and r by which scales and noise
// change what the data say. The warm-up learns the matrix D and the linear b. With D = 0 that is the
// non-centred form, and with a large D the centred one. Unlike a fixed degree of centring (Gorinova, Moore and Hoffman,
// arXiv 1906.03028) it moves between them as the scales do (Kleppe, arXiv 1806.02068; Osmundsen, Kleppe and Liesenfeld,
// arXiv 1812.07929). For a normal prior and likelihood y is a unit normal whatever θ is, as if v were integrated out.
//
// Everything is read from gradients, so it serves any model, on either side of a plugin's boundary. The map can be inverted
// whatever its numbers are, so a poor fit costs only time.
package centring

import (
	"slices"

	"temper.example/temper/framework/vec"
)

// layer is one walker's map of some effects.
type layer struct {
	*design
	learned []float64 // the diagonal of D and then its pairs; empty if the effects are left as they are
	b       form

	spread, shift, sum []float64 // z = spread × (shift + y), and that sum
	scratch            []float64
	machine            machine
	products           []*productAt // by feed
	moving             []int        // the feeds that change with the point
	inRow              bool         // the members follow each other
}

func newLayer(d *design) *layer {
	l := &layer{design: d, machine: d.newMachine(), products: make([]*productAt, len(d.feeds))}
	for k, f := range d.feeds {
		if f.product != nil {
			l.products[k] = f.product.into(f.of(l.machine.values))
		}
		if f.when == whenLocated {
			l.moving = append(l.moving, k)
		} else {
			l.fill(k, nil)
		}
	}
	for _, v := range []*[]float64{&l.spread, &l.shift, &l.sum, &l.scratch} {
		*v = make([]float64, len(d.members))
	}
	l.inRow = slices.IsSorted(d.members) && d.members[len(d.members)-1]-d.members[0] == len(d.members)-1
	l.set(nil, form{})
	return l
}

// set takes what has been learned.
func (l *layer) set(learned []float64, b form) {
	l.learned, l.b = learned, b
	copy(l.weights.of(l.machine.values), learned)
	l.machine.run(whenFitted)
}

func (l *layer) active() bool { return len(l.learned) > 0 }

func countMapped(layers []*layer) (count int) {
	for _, l := range layers {
		if l.active() {
			count += len(l.members)
		}
	}
	return count
}

func (l *layer) fill(feed int, x []float64) {
	if f := &l.feeds[feed]; f.form != nil {
		f.form.at(f.of(l.machine.values), x)
	} else {
		l.products[feed].locate(x)
	}
}

// gather copies the members' part of a point or a gradient, and scatter puts it back.
func (l *layer) gather(own, all []float64) {
	if l.inRow {
		copy(own, all[l.members[0]:])
		return
	}
	for i, k := range l.members {
		own[i] = all[k]
	}
}

func (l *layer) scatter(all, own []float64) {
	if l.inRow {
		copy(all[l.members[0]:], own)
		return
	}
	for i, k := range l.members {
		all[k] = own[i]
	}
}

// locate factorises the effects' precision, given the rest of x, and returns log |dx/dy|.
func (l *layer) locate(x []float64) (logJacobian float64) {
	for _, k := range l.moving {
		l.fill(k, x)
	}
	l.b.at(l.estimate.of(l.machine.values), x)
	l.machine.run(whenLocated)
	vec.Abs(l.spread, l.pivots.of(l.machine.values)) // should one be negative, the map is still one to one
	vec.Sqrt(l.spread, l.spread)
	vec.Reciprocal(l.spread, l.spread)
	vec.Mul(l.shift, l.spread, l.solved.of(l.machine.values))
	return vec.SumLog(l.spread)
}

func (l *layer) forward(x []float64) (logJacobian float64) {
	logJacobian = l.locate(x)
	l.gather(l.sum, x)
	vec.Add(l.sum, l.sum, l.shift)
	vec.Mul(l.z.of(l.machine.values), l.sum, l.spread)
	l.machine.run(whenMapped)
	l.scatter(x, l.x.of(l.machine.values))
	return logJacobian
}

func (l *layer) inverse(x []float64) (logJacobian float64) {
	logJacobian = l.locate(x)
	values := l.machine.values
	l.gather(l.given.of(values), x)
	l.machine.run(whenInverted)
	copy(l.z.of(values), l.back.of(values))
	l.machine.run(whenMapped) // for pull
	vec.Div(l.sum, l.z.of(values), l.spread)
	vec.Sub(l.scratch, l.sum, l.shift)
	l.scatter(x, l.scratch)
	return logJacobian
}

func (l *layer) pull(grad []float64) {
	values, adjoints := l.machine.values, l.machine.adjoints
	clear(adjoints)
	l.gather(l.x.of(adjoints), grad)
	l.machine.reverse(whenMapped)
	// With g the gradient in y, that in a pivot is -(g (sum + shift) + 1) / 2 pivot.
	g, w := l.z.of(adjoints), l.scratch
	vec.Mul(g, g, l.spread)
	l.scatter(grad, g)
	vec.Mul(l.solved.of(adjoints), g, l.spread)
	vec.Add(w, l.sum, l.shift)
	vec.Mul(w, w, g)
	vec.Affine(w, -0.5, w, -0.5)
	vec.Div(l.pivots.of(adjoints), w, l.pivots.of(values))
	l.machine.reverse(whenLocated)
	l.b.pull(grad, l.estimate.of(adjoints))
	for _, k := range l.moving {
		if f := &l.feeds[k]; f.form != nil {
			f.form.pull(grad, f.of(adjoints))
		} else {
			l.products[k].pull(grad, f.of(adjoints))
		}
	}
}
