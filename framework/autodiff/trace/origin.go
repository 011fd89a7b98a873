package trace

import "iter"

// Origin returns the operation that a recorded number is a result of, and its arguments. It is nil for an input.
func (t *Tracer) Origin(x float64) (*Op, []Array) {
	g := t.groups[groupOf(x)]
	if g.op == nil {
		return nil, nil
	}
	numbers, args := g.operands(nil, indexOf(x)/g.size), make([]Array, len(g.args))
	for i := range args {
		width := 1
		for _, n := range g.dims[i] {
			width *= n
		}
		args[i], numbers = Array{g.dims[i], numbers[:width]}, numbers[width:]
	}
	return g.op, args
}

// Place returns the first of the unknowns that [Tracer.Input] gave with x, and the place of x among them.
func Place(x float64) (first float64, place int) { return unknown(groupOf(x), 0), indexOf(x) }

// Results lists the numbers of a term, each with how often it was added.
func (term Term) Results() iter.Seq2[float64, float64] {
	return func(yield func(x, count float64) bool) {
		for i := range term.added.terms.n {
			if !yield(term.added.terms.at(i), term.added.counts.at(i)) {
				return
			}
		}
	}
}

// Acyclic reports whether none of the numbers depends on itself, given that each input depends on its parents.
func (t *Tracer) Acyclic(numbers []float64, parents func(input float64) []float64) bool {
	finished := map[[2]int]bool{} // false while a result is being looked into
	var free func(numbers []float64) bool
	free = func(numbers []float64) bool {
		for _, x := range numbers {
			if !Unknown(x) {
				continue
			}
			g, lane := t.groups[groupOf(x)], indexOf(x)
			if g.op != nil {
				lane /= g.size
			}
			done, seen := finished[[2]int{g.id, lane}]
			if !seen {
				finished[[2]int{g.id, lane}] = false
				done = g.op == nil && free(parents(x)) || g.op != nil && free(g.operands(nil, lane))
				finished[[2]int{g.id, lane}] = true
			}
			if !done {
				return false
			}
		}
		return true
	}
	return free(numbers)
}
