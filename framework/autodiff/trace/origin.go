package trace

import (
	"iter"
	"slices"
)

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

// marks holds a note for each lane of each group.
type marks [][]uint8

// of returns the note on the use of an operation that gave x, with that use. It is nil for an input or a known number.
func (s marks) of(t *Tracer, x float64) (mark *uint8, g *group, lane int) {
	if !Unknown(x) || t.groups[groupOf(x)].op == nil {
		return nil, nil, 0
	}
	g = t.groups[groupOf(x)]
	s[g.id] = append(s[g.id], make([]uint8, g.lanes-len(s[g.id]))...)
	lane = indexOf(x) / g.size
	return &s[g.id][lane], g, lane
}

// Reaching returns a test of whether a recorded result goes into some numbers or totals, by way of operations
// that have one result and that passes accepts.
func (t *Tracer) Reaching(passes func(*Op) bool, numbers []float64, totals ...*Total) func(x float64) bool {
	stack := slices.Clone(numbers)
	for _, s := range totals {
		for _, p := range s.parts {
			stack = append(stack, p.terms.numbers()...)
		}
	}
	seen := make(marks, len(t.groups))
	for len(stack) > 0 {
		mark, g, lane := seen.of(t, stack[len(stack)-1])
		stack = stack[:len(stack)-1]
		if mark == nil || *mark != 0 {
			continue
		}
		if *mark = 1; g.size == 1 && passes(g.op) {
			stack = g.operands(stack, lane)
		}
	}
	return func(x float64) bool {
		mark, g, lane := seen.of(t, x)
		return mark != nil && (*mark != 0 || lane < len(g.expanded) && g.expanded[lane])
	}
}

// Stemming returns a test of whether a number depends on a use of an operation that picks accepts.
func (t *Tracer) Stemming(picks func(op *Op, operands []float64) bool) func(x float64) bool {
	const no, yes = 1, 2
	var found marks
	var stack []float64
	var stems func(x float64) bool
	stems = func(x float64) bool {
		found = append(found, make(marks, len(t.groups)-len(found))...)
		mark, g, lane := found.of(t, x)
		if mark != nil && *mark == 0 {
			first := len(stack)
			stack, *mark = g.operands(stack, lane), no
			if operands := stack[first:]; picks(g.op, operands) || slices.ContainsFunc(operands, stems) {
				*mark = yes
			}
			stack = stack[:first]
		}
		return mark != nil && *mark == yes
	}
	return stems
}
