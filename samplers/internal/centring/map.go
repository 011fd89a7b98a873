package centring

import "slices"

// Map is a fixed change of coordinates, from y to x. It has scratch space, so one serves one goroutine.
type Map struct{ layers []*layer }

// Fit returns the map of the effects that suits some draws from the posterior, or nil if none helps.
func (h *Hierarchy) Fit(gradients Gradients, points [][]float64) *Map {
	var draws []draw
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
	_, best := h.fit(draws, gradients)
	layers := slices.DeleteFunc(best.layers, func(l *layer) bool { return !l.active() })
	if len(layers) == 0 {
		return nil
	}
	return &Map{layers}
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

// Pull turns the gradient of a log density at x into that in y of the log density plus log |dx/dy|.
func (m *Map) Pull(x, grad []float64) {
	m.Inverse(x)
	for _, l := range slices.Backward(m.layers) {
		l.pull(grad)
	}
}
