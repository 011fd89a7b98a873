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
	if count := a.Len(len(l.tails)); a.Loading() {
		l.tails = nil
		for range count {
			l.tails = append(l.tails, &tail{})
		}
	}
	for _, t := range l.tails {
		a.Int(&t.at)
		a.Float(&t.centre, &t.left, &t.right)
		if !slices.Contains(l.vague, t.at) {
			a.Fail(errOtherHierarchy)
		}
	}
	if count := a.Len(len(l.skews)); a.Loading() {
		l.skews = nil
		for range count {
			l.skews = append(l.skews, &skew{})
		}
	}
	for _, s := range l.skews {
		a.Int(&s.at)
		a.Float(&s.centre, &s.lean, &s.width)
		if !slices.Contains(l.skewed, s.at) {
			a.Fail(errOtherHierarchy)
		}
	}
	l.activate()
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
