package centring

import (
	"math"
	"slices"
)

// Levels are the intercepts and coefficients that effects can stand in for. Where the effects are few, or those of a smooth
// curve, a level is known only as well as their mean is, so it has a funnel of its own. Mapped with them, it has none.

// smallestPlain returns the coordinates of a few parameters that have no bounds, and are neither effects nor among the scales.
func (s *survey) smallestPlain(parts []Part, scales []int) (levels []int) {
	for _, p := range parts { // the smallest come first
		own := p.coordinates()
		if !p.Bounded && s.open[p.First] && !overlap(own, scales) && len(levels)+p.Size <= mostLevels {
			levels = append(levels, own...)
		}
	}
	return levels
}

// joinLevels returns one design for all the effects and the levels that they do not read, or nil.
func (s *survey) joinLevels(net *network, all []*effects, levels []int) *design {
	for _, e := range all {
		inputs := e.inputs()
		levels = slices.DeleteFunc(levels, func(k int) bool { return slices.Contains(inputs, k) })
	}
	size := len(levels)
	for _, e := range all {
		size += len(e.members)
	}
	if net == nil || len(levels) == 0 || size > mostJoined || !s.probe(0, 0, s.sides[level]) {
		return nil
	}
	var f findings
	for entry, i := range levels {
		if !s.straddle(i, probeStep) {
			return nil
		}
		_, like := s.differences(i)
		for k, open := range s.open {
			if open && !slices.Contains(levels, k) {
				f.readData(&like, entry, k)
			}
		}
	}
	constant := func(value float64) []float64 { return slices.Repeat([]float64{value}, len(levels)) }
	e := &effects{
		members: levels, widths: net.widths(levels), precision: newProduct(form{offsets: constant(flatPrior)}),
		mean: form{offsets: constant(0)}, drift: form{offsets: constant(0)},
	}
	e.setNoise(newForm(constant(0), s.origin, f.data), newForm(constant(0), s.origin, f.reach))
	all = append(slices.Clone(all), e)
	return net.joined(all, all, 0, budget{fixed: math.MaxInt})
}

// flattened counts the levels' priors as data, in the draws and in the gradients that it returns. They are then measured
// where the chain is, and not read at the origin, which may be far out in a tail.
func flattened(gradients Gradients, draws []draw, levels []int) Gradients {
	for _, d := range draws {
		for _, k := range levels {
			d.prior[k] = 0
		}
	}
	return func(x, prior, like []float64) bool {
		ok := gradients(x, prior, like)
		for _, k := range levels {
			prior[k], like[k] = 0, like[k]+prior[k]
		}
		return ok
	}
}
