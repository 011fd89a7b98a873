package centring

import (
	"errors"
	"slices"

	"temper.example/temper/framework"
)

var errOtherHierarchy = errors.New("the saved state is of a model with another hierarchy")

// State covers the map, and not the proposal.
func (l *Learner) State(a *framework.Archive) {
	a.Int(&l.began)
	a.Float(&l.level)
	a.Growing(&l.draws)
	a.Int(&l.stack)
	count := a.Len(len(l.layers))
	if a.Loading() {
		l.layers = nil
		if count > 0 && l.stack >= 0 {
			l.layers = l.newLayers(l.stack)
		}
	}
	if count != len(l.layers) {
		a.Fail(errOtherHierarchy)
	}
	for _, layer := range l.layers {
		a.Growing(&layer.learned)
		entries := 0
		if layer.active() {
			entries = len(layer.members)
		}
		layer.b.state(a, entries, func(k int) bool { return slices.Contains(layer.predictors, k) })
		if layer.active() && len(layer.learned) != layer.weights.size {
			a.Fail(errOtherHierarchy)
		}
		if a.Loading() {
			layer.set(layer.learned, layer.b)
		}
	}
	coupled, levels := l.coupling != nil, l.couplesLevels()
	a.Bool(&coupled, &levels)
	if a.Loading() {
		l.coupling = nil
		if levels {
			l.coupling = newCoupling(l.levels)
		} else if coupled {
			l.coupling = newCoupling(l.whole)
		}
	}
	if c := l.coupling; c != nil {
		a.Floats(c.centres, c.widths)
		c.surface.state(a, len(c.values), func(term int) bool { return 0 < term && term < len(c.terms) })
	}
	for _, t := range resized(a, &l.tails) {
		placeState(a, &t.at, l.vague, &t.centre, &t.left, &t.right)
	}
	for _, s := range resized(a, &l.skews) {
		placeState(a, &s.at, l.skewed, &s.centre, &s.lean, &s.width)
	}
	l.activate()
}

// resized saves the length of a list, or loads it and makes the entries.
func resized[T any](a *framework.Archive, list *[]*T) []*T {
	if count := a.Len(len(*list)); a.Loading() {
		*list = nil
		for range count {
			*list = append(*list, new(T))
		}
	}
	return *list
}

// placeState saves or loads the map of one coordinate, which must be among those allowed.
func placeState(a *framework.Archive, at *int, allowed []int, numbers ...*float64) {
	a.Int(at)
	a.Float(numbers...)
	if !slices.Contains(allowed, *at) {
		a.Fail(errOtherHierarchy)
	}
}

// state saves or loads a fitted form, which must have so many entries and read only what it may.
func (f *form) state(a *framework.Archive, entries int, mayRead func(int) bool) {
	if count := a.Len(len(f.parents)); a.Loading() {
		f.parents = make([]int, count)
	}
	for k := range f.parents {
		a.Int(&f.parents[k])
		if !mayRead(f.parents[k]) {
			a.Fail(errOtherHierarchy)
		}
	}
	a.Growing(&f.offsets, &f.slopes)
	if len(f.offsets) != entries || len(f.slopes) != entries*len(f.parents) {
		a.Fail(errOtherHierarchy)
	}
}
