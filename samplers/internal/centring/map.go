package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// Map is a fixed change of coordinates, from y to x. It has scratch space, so one serves one goroutine.
type Map struct{ layers []*layer }

// Scales lists the coordinates that set the spread of the effects.
func (h *Hierarchy) Scales() []int { return h.scales }

// Centred reports whether other parameters set the spread of some effects' prior, which gives the density a funnel's neck.
func (h *Hierarchy) Centred() bool {
	scaled := func(e *effects) bool { return len(e.precision.inputs()) > 0 }
	return slices.ContainsFunc(slices.Concat(h.stacks...), func(d *design) bool { return slices.ContainsFunc(d.effects, scaled) })
}

// Fit returns the map of the effects that suits some draws from the posterior, or nil if none helps.
func (h *Hierarchy) Fit(gradients Gradients, points [][]float64) *Map {
	draws := drawsAt(gradients, points)
	if draws == nil {
		return nil
	}
	_, best := h.fit(draws, gradients)
	return newMap(best.layers)
}

// FitAll maps every effect, from points about one place. Those cannot show whether there is a funnel at other scales.
func (h *Hierarchy) FitAll(gradients Gradients, points [][]float64) *Map {
	draws, layers := drawsAt(gradients, points), h.newLayers(0)
	if draws == nil {
		return nil
	}
	gradients = h.resplit(draws, gradients)
	for _, l := range slices.Backward(layers) {
		l.fit(draws, gradients, math.Inf(-1))
	}
	return newMap(layers)
}

// drawsAt returns nil if too few of the points have a gradient.
func drawsAt(gradients Gradients, points [][]float64) (draws []draw) {
	for _, x := range points {
		d := draw{x: x, total: slices.Clone(x), prior: slices.Clone(x)}
		if gradients(x, d.prior, d.total) {
			for i, slope := range d.prior {
				d.total[i] += slope
			}
			draws = append(draws, d)
		}
	}
	if len(draws) < fewestDraws {
		return nil
	}
	return draws
}

func newMap(layers []*layer) *Map {
	if layers = slices.DeleteFunc(layers, func(l *layer) bool { return !l.active() }); len(layers) == 0 {
		return nil
	}
	return &Map{layers}
}

// Centre moves the effects of y to their likeliest values, given the rest.
func (m *Map) Centre(y []float64) {
	for _, l := range m.layers {
		for _, k := range l.members {
			y[k] = 0
		}
	}
}

// View returns a target in the map's coordinates. It holds until something else moves the target.
func (m *Map) View(target framework.Target) framework.Target {
	x, _ := target.Current()
	view := &mappedTarget{Target: target, y: make([]float64, len(x))}
	for _, l := range m.layers {
		view.stages = append(view.stages, l)
	}
	return view
}

// Copy returns the same map for another goroutine.
func (m *Map) Copy() *Map {
	other := &Map{}
	for _, l := range m.layers {
		own := newLayer(l.design)
		own.set(l.learned, l.b)
		other.layers = append(other.layers, own)
	}
	return other
}

// Forward turns y into x, and returns log |dx/dy|.
func (m *Map) Forward(y []float64) (logJacobian float64) {
	for _, l := range m.layers {
		logJacobian += l.forward(y)
	}
	return logJacobian
}

// Inverse returns the y of x, and log |dx/dy|.
func (m *Map) Inverse(x []float64) (y []float64, logJacobian float64) {
	y = slices.Clone(x)
	for _, l := range slices.Backward(m.layers) {
		logJacobian += l.inverse(y)
	}
	return y, logJacobian
}

// Pull turns the gradient of a log density at the point mapped last into that in y of the log density plus log |dx/dy|.
func (m *Map) Pull(grad []float64) {
	for _, l := range slices.Backward(m.layers) {
		l.pull(grad)
	}
}
