package centring

import (
	"cmp"
	"slices"
)

// phase says when a number of a program changes. An operation has the latest phase of its arguments.
type phase uint8

const (
	whenFitted phase = iota
	whenLocated
	whenMapped
	whenInverted
	phases
)

// number is a value in a program that is being written. Numbers that are computed alike have one shape.
type number struct{ node, shape int32 }

var zero, one, minusOne = number{0, 0}, number{1, 1}, number{2, 2}

// constants are the first slots of every machine.
var constants = []float64{0, 1, -1}

// row is a run of slots.
type row struct{ first, size int }

func (r row) of(slots []float64) []float64 { return slots[r.first:][:r.size] }

// operation is c + a b on some nodes, shapes or slots, or else -1 / a.
type operation struct {
	args       [3]int32
	reciprocal bool
}

type node struct {
	operation
	phase
	isInput     bool
	shape, slot int32 // the slot is negative until it is placed
}

// writer records sparse linear algebra one number at a time, and compiles it. The same steps on many small
// blocks become vector operations, and a chain becomes a list of scalar ones. Unlike a graph of
// package autodiff, it can stop between a value and its gradient, which is where the model is called.
type writer struct {
	nodes         []node
	made          map[operation]int32 // the nodes
	known         map[node]int32      // the shapes, by a phase and an operation on shapes
	shapes, slots int32
}

func newWriter() *writer {
	w := &writer{made: map[operation]int32{}, known: map[node]int32{}}
	for range constants {
		w.inputs(1, whenFitted)
	}
	return w
}

// startRow puts a long one at the start of a cache line.
func (w *writer) startRow(n int) row {
	if n >= shortestRow {
		w.slots += -w.slots & 7
	}
	return row{int(w.slots), n}
}

func (w *writer) inputs(n int, when phase) (numbers []number, at row) {
	at = w.startRow(n)
	for range n {
		numbers = append(numbers, number{int32(len(w.nodes)), w.shapes})
		w.nodes = append(w.nodes, node{phase: when, isInput: true, slot: w.slots})
		w.slots++
	}
	w.shapes++
	return numbers, at
}

// apply never does an operation twice, so what all the blocks share is done once.
func (w *writer) apply(a, b, c number, reciprocal bool) number {
	op := operation{[3]int32{a.node, b.node, c.node}, reciprocal}
	if _, made := w.made[op]; !made {
		w.made[op] = w.add(a, b, c, reciprocal).node
	}
	return number{w.made[op], w.nodes[w.made[op]].shape}
}

func (w *writer) add(a, b, c number, reciprocal bool) number {
	when := max(w.nodes[a.node].phase, w.nodes[b.node].phase, w.nodes[c.node].phase)
	n := node{operation: operation{[3]int32{a.shape, b.shape, c.shape}, reciprocal}, phase: when}
	shape, known := w.known[n]
	if !known {
		shape, w.known[n] = w.shapes, w.shapes
		w.shapes++
	}
	n.args, n.shape, n.slot = [3]int32{a.node, b.node, c.node}, shape, -1
	w.nodes = append(w.nodes, n)
	return number{int32(len(w.nodes) - 1), shape}
}

// mulAdd returns c + a b.
func (w *writer) mulAdd(c, a, b number) number {
	if a == one {
		a, b = b, a
	}
	switch {
	case a == zero || b == zero:
		return c
	case b == one && c == zero:
		return a
	}
	return w.apply(a, b, c, false)
}

func (w *writer) mul(a, b number) number { return w.mulAdd(zero, a, b) }

// reciprocal returns -1 / a.
func (w *writer) reciprocal(a number) number { return w.apply(a, zero, zero, true) }

// line puts numbers in a row and gives them one shape, so that what follows is a vector operation however they were made.
func (w *writer) line(numbers []number) (at row) {
	first := w.nodes[numbers[0].node].slot
	placed := first >= 0
	for i, x := range numbers {
		placed = placed && w.nodes[x.node].slot == first+int32(i)
	}
	if placed {
		return row{int(first), len(numbers)}
	}
	at = w.startRow(len(numbers))
	for i, x := range numbers {
		if w.nodes[x.node].slot >= 0 {
			numbers[i] = w.add(x, one, zero, false)
		}
		w.nodes[numbers[i].node].slot = w.slots
		w.slots++
	}
	for i := range numbers {
		numbers[i].shape = w.shapes
	}
	w.shapes++
	return at
}

// slotsOf finds numbers in the compiled program.
func (w *writer) slotsOf(numbers []number) (slots []int) {
	for _, x := range numbers {
		slots = append(slots, int(w.nodes[x.node].slot))
	}
	return slots
}

// compile orders the operations by their shapes, each of which is later than those of its arguments.
func (w *writer) compile() *program {
	batches, p := make([][]int32, w.shapes), &program{}
	for i, n := range w.nodes {
		if !n.isInput {
			batches[n.shape] = append(batches[n.shape], int32(i))
		}
	}
	for _, batch := range batches {
		if len(batch) >= shortestRow {
			w.sortIntoRuns(batch)
		}
		w.startRow(len(batch))
		scalars, moves := make([]scalar, len(batch)), [3]bool{}
		for k, i := range batch {
			n := &w.nodes[i]
			if n.slot < 0 {
				n.slot = w.slots
				w.slots++
			}
			scalars[k] = scalar{n.operation, n.slot}
			for j, arg := range n.args {
				scalars[k].args[j], moves[j] = w.nodes[arg].slot, w.nodes[arg].phase > whenFitted
			}
		}
		if batch != nil {
			p.add(w.nodes[batch[0]].phase, scalars, moves)
		}
	}
	p.slots = int(w.slots)
	return p
}

// sortIntoRuns brings together the operations that share some arguments, and have the rest at the same distances from each other.
func (w *writer) sortIntoRuns(batch []int32) {
	uses, keys := map[int32]int{}, map[int32][4]int32{}
	for _, i := range batch {
		for _, arg := range w.nodes[i].args {
			uses[arg]++
		}
	}
	for _, i := range batch {
		var key [4]int32 // the last is the first slot that is not shared
		for j, arg := range w.nodes[i].args {
			if key[j] = w.nodes[arg].slot; uses[arg] < shortestRow {
				key[3] = cmp.Or(key[3], key[j])
				key[j] -= key[3]
			}
		}
		keys[i] = key
	}
	slices.SortStableFunc(batch, func(i, j int32) int {
		a, b := keys[i], keys[j]
		return slices.Compare(a[:], b[:])
	})
}
