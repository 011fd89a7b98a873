package trace

import "slices"

// Equivalent reports whether two lists are sure to hold the same numbers, as when a loop works out one matrix anew in each turn.
func (t *Tracer) Equivalent(a, b []float64) bool {
	work := retraceWork * len(a)
	return slices.EqualFunc(a, b, func(x, y float64) bool { return t.retrace(x, y, retraceDepth, &work) })
}

// retrace reports whether x and y came from the same operands by the same operations.
func (t *Tracer) retrace(x, y float64, depth int, work *int) bool {
	if Same(x, y) {
		return true
	}
	if *work--; *work < 0 || depth == 0 || t.graph == nil || !Unknown(x) || !Unknown(y) || groupOf(x) != groupOf(y) {
		return false
	}
	g := t.groups[groupOf(x)]
	if indexOf(x)%g.size != indexOf(y)%g.size { // as of an input, which has one lane
		return false
	}
	for i := range g.args {
		width, stride := g.width(i)
		for k := 0; k < width && stride > 0; k++ {
			if !t.retrace(g.args[i].at(indexOf(x)/g.size*stride+k), g.args[i].at(indexOf(y)/g.size*stride+k), depth-1, work) {
				return false
			}
		}
	}
	return true
}
