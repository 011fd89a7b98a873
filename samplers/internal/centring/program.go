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

type operation uint8

const (
	opInput      operation = iota
	opMulAdd               // c + a b
	opReciprocal           // -1 / a
	opRoot                 // √|a|
)

// number is a value in a program that is being written. Numbers that are computed alike have one shape.
type number struct{ node, shape int32 }

var zero, one, minusOne = number{0, 0}, number{1, 1}, number{2, 2}

// constants are the first slots of every machine.
var constants = []float64{0, 1, -1}

// row is a run of slots.
type row struct{ first, size int }

func (r row) of(slots []float64) []float64 { return slots[r.first:][:r.size] }

type node struct {
	operation
	phase
	a, b, c, shape int32
	slot           int32 // negative until it is placed
}

// writer records sparse linear algebra one number at a time, and compiles it. The same steps on many small
// blocks become vector operations, and a chain becomes a list of scalar ones. Unlike a graph of
// package autodiff, it can stop between a value and its gradient, which is where the model is called.
type writer struct {
	nodes         []node
	known         map[node]int32 // the shapes, by an operation and its arguments' shapes
	shapes, slots int32
}

func newWriter() *writer {
	w := &writer{known: map[node]int32{}}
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
		w.nodes = append(w.nodes, node{phase: when, slot: w.slots})
		w.slots++
	}
	w.shapes++
	return numbers, at
}

func (w *writer) apply(op operation, a, b, c number) number {
	when := max(w.nodes[a.node].phase, w.nodes[b.node].phase, w.nodes[c.node].phase)
	key := node{operation: op, phase: when, a: a.shape, b: b.shape, c: c.shape}
	shape, known := w.known[key]
	if !known {
		shape, w.known[key] = w.shapes, w.shapes
		w.shapes++
	}
	w.nodes = append(w.nodes, node{op, when, a.node, b.node, c.node, shape, -1})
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
	return w.apply(opMulAdd, a, b, c)
}

func (w *writer) mul(a, b number) number { return w.mulAdd(zero, a, b) }

// line puts numbers in a row and gives them one shape, so that what follows is a vector operation however they were made.
func (w *writer) line(numbers []number) (at row) {
	at = w.startRow(len(numbers))
	for i, x := range numbers {
		if w.nodes[x.node].slot >= 0 {
			x = w.apply(opMulAdd, x, one, zero)
		}
		w.nodes[x.node].slot, numbers[i] = w.slots, x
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
		if n.operation != opInput {
			batches[n.shape] = append(batches[n.shape], int32(i))
		}
	}
	for _, batch := range batches {
		if batch == nil {
			continue
		}
		// Those whose arguments lie at the same distances from each other may form a run.
		slices.SortFunc(batch, func(i, j int32) int {
			s, t := w.scalar(i), w.scalar(j)
			return cmp.Or(cmp.Compare(s.gap(s.b), t.gap(t.b)), cmp.Compare(s.gap(s.c), t.gap(t.c)), cmp.Compare(s.a, t.a), cmp.Compare(i, j))
		})
		scalars := make([]scalar, len(batch))
		w.startRow(len(batch))
		for k, i := range batch {
			if n := &w.nodes[i]; n.slot < 0 {
				n.slot = w.slots
				w.slots++
			}
			scalars[k] = w.scalar(i)
		}
		var moves [3]bool
		for _, i := range batch {
			for k, arg := range [3]int32{w.nodes[i].a, w.nodes[i].b, w.nodes[i].c} {
				moves[k] = moves[k] || w.nodes[arg].phase > whenFitted
			}
		}
		for len(scalars) > 0 {
			size := 1
			for size < len(scalars) && scalars[size].follows(scalars[size-1]) {
				size++
			}
			p.add(w.nodes[batch[0]].phase, scalars[:size], moves)
			scalars = scalars[size:]
		}
	}
	p.slots = int(w.slots)
	return p
}

func (w *writer) scalar(i int32) scalar {
	n := w.nodes[i]
	return scalar{n.operation, n.slot, w.nodes[n.a].slot, w.nodes[n.b].slot, w.nodes[n.c].slot}
}
