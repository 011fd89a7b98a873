package autodiff

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Program is a compiled graph. It never changes, so one serves any number of goroutines, each
// through its own [Machine].
type Program struct {
	inputs  int // the inputs lie at the start of a machine's memory
	memory  int
	presets []preset
	calls   []call
	stages  []stage
}

type stage struct {
	code    []instruction
	outputs []place
}

// place is where a value is stored: in a machine's memory, or in a constant that all machines share.
type place struct {
	at, size int
	shared   []float64
}

// preset is a constant that instructions read, and so must be in memory.
type preset struct {
	at    int
	value float64
}

// call is an operation on arrays.
type call struct {
	op  operation
	out place
	in  []place
}

// Compile makes a program that computes values from the given inputs. The values come in stages: a
// stage reuses what those before it computed, and a machine may stop after any of them. Over many
// rows, one stage needs less time and memory than two.
func (g *Graph) Compile(inputs []Value, stages ...[]Value) (*Program, error) {
	all := slices.Concat(inputs, slices.Concat(stages...))
	if ok := len(all) == 0 || usable(all...) && all[0].graph == g; !ok || g.err != nil {
		g.Fail("a Value is unset, or of another graph")
		return nil, g.err
	}
	seen := make([]bool, len(g.nodes))
	for _, input := range inputs {
		if input.op != nil || !input.varies() || seen[input.id] {
			return nil, errors.New("the inputs of a program must be distinct values made by Input")
		}
		seen[input.id] = true
	}
	g, inputs, stages = g.tiled(inputs, stages)
	c := compiler{program: &Program{}, slots: make([]slot, len(g.nodes)), free: map[int][]int{}}
	for _, input := range inputs {
		c.slots[input.id] = slot{place: place{at: c.program.memory, size: input.size()}, placed: true, kept: true}
		c.program.memory += input.size()
	}
	c.program.inputs = c.program.memory
	steps := make([][]step, len(stages))
	for i, outputs := range stages {
		var err error
		if steps[i], err = c.schedule(g, outputs); err != nil {
			return nil, err
		}
	}
	for i, outputs := range stages {
		c.code = nil
		for _, s := range steps[i] {
			c.emit(s)
		}
		c.program.stages = append(c.program.stages, stage{c.code, mapped(outputs, c.placeOf)})
	}
	if c.program.memory > math.MaxInt32 {
		return nil, fmt.Errorf("the model needs room for %d numbers at once; the limit is %d", c.program.memory, math.MaxInt32)
	}
	return c.program, nil
}

type compiler struct {
	program *Program
	slots   []slot        // by value
	free    map[int][]int // arrays that nothing will read again, by size
	code    []instruction
}

type slot struct {
	place
	placed, scheduled bool
	kept              bool // an input or an output, whose storage is never reused
	readers           int  // steps still to read it
}

// step computes one value, perhaps by a fused operation on arguments of its arguments.
type step struct {
	result Value
	op     operation
	args   []Value
}

// owner returns the value whose storage holds v.
func owner(v Value) (Value, int) {
	if op, ok := v.op.(view); ok {
		return v.args[0], op.offset
	}
	return v, 0
}

// schedule lists the steps that the outputs need and no earlier stage has taken.
func (c *compiler) schedule(g *Graph, outputs []Value) ([]step, error) {
	needed := make([]bool, len(g.nodes))
	for _, v := range outputs {
		v, _ = owner(v)
		needed[v.id], c.slots[v.id].kept = true, true
	}
	var steps []step
	for _, v := range slices.Backward(g.nodes) {
		own := &c.slots[v.id]
		if !needed[v.id] || !v.varies() || own.placed || own.scheduled {
			continue
		}
		if v.op == nil {
			return nil, errors.New("a value depends on an input that the program was not given")
		}
		own.scheduled = true
		s := step{v, v.op, v.args}
		if g.uses(rewriteFuse) {
			s = fuse(v)
		}
		for _, a := range s.args {
			a, _ = owner(a)
			needed[a.id] = true
			c.slots[a.id].readers++
		}
		steps = append(steps, s)
	}
	slices.Reverse(steps)
	return steps, nil
}

func (c *compiler) placeOf(v Value) place {
	if !v.varies() {
		return place{size: v.size(), shared: v.data}
	}
	whole, offset := owner(v)
	return place{at: c.slots[whole.id].at + offset, size: v.size()}
}

// address returns where in memory a value of one number is.
func (c *compiler) address(v Value) int32 {
	if v.varies() {
		return int32(c.placeOf(v).at)
	}
	own := &c.slots[v.id]
	if !own.placed {
		own.at, own.placed = c.allocate(1), true
		c.program.presets = append(c.program.presets, preset{own.at, v.data[0]})
	}
	return int32(own.at)
}

// cacheLine is in numbers. Arrays start on one, so that vector loads do not straddle two.
const cacheLine = 8

func (c *compiler) allocate(size int) (at int) {
	if spare := c.free[size]; len(spare) > 0 {
		at, c.free[size] = spare[len(spare)-1], spare[:len(spare)-1]
		return at
	}
	at = c.program.memory
	if size >= cacheLine {
		at = (at + cacheLine - 1) / cacheLine * cacheLine
	}
	c.program.memory = at + size
	return at
}

// release notes that a step has read its arguments, and frees the arrays that it was the last to read.
func (c *compiler) release(args []Value) {
	for _, a := range args {
		a, _ = owner(a)
		own := &c.slots[a.id]
		own.readers--
		if own.readers == 0 && !own.kept && a.varies() && own.size > 1 {
			c.free[own.size] = append(c.free[own.size], own.at)
		}
	}
}

func (c *compiler) emit(s step) {
	// An elementwise result may overwrite an argument, unless it reads that storage at a shift.
	_, inPlace := s.op.(elementwise)
	if _, scatters := s.op.(scatter); scatters { // it may overwrite what it adds to, but not its rows
		rows, _ := owner(s.args[0])
		inPlace = c.slots[rows.id].size != s.result.size()
	}
	for _, a := range s.args {
		whole, _ := owner(a)
		inPlace = inPlace && (whole == a || c.slots[whole.id].size != s.result.size()+s.result.extra)
	}
	if inPlace {
		c.release(s.args)
	} else {
		defer c.release(s.args)
	}
	size := s.result.size() + s.result.extra
	out := place{at: c.allocate(size), size: size}
	c.slots[s.result.id].place = out

	if f, ok := s.op.(*function); ok && size == 1 && f.code != codeCall {
		var operands [3]int32
		for i, a := range s.args {
			operands[i] = c.address(a)
		}
		c.code = append(c.code, instruction{code: f.code, out: int32(out.at), a: operands[0], b: operands[1], c: operands[2]})
		return
	}
	if s.op == (concat{}) || s.op == (fill{}) && size == 1 {
		c.emitConcat(out.at, s.args)
		return
	}
	c.emitCall(s.op, out, mapped(s.args, c.placeOf)...)
}

func (c *compiler) emitCall(op operation, out place, in ...place) {
	c.code = append(c.code, instruction{code: codeCall, a: int32(len(c.program.calls))})
	c.program.calls = append(c.program.calls, call{op, out, in})
}

// emitConcat makes one copy of pieces that lie end to end already, as scalar inputs often do.
func (c *compiler) emitConcat(at int, pieces []Value) {
	for len(pieces) > 0 {
		first, run := pieces[0], c.placeOf(pieces[0])
		follows := func(v Value) bool { return first.varies() && v.varies() && c.placeOf(v).at == run.at+run.size }
		for pieces = pieces[1:]; len(pieces) > 0 && follows(pieces[0]); pieces = pieces[1:] {
			run.size += pieces[0].size()
		}
		if run.size == 1 || run.size <= mostCopied && first.varies() {
			for i := range int32(run.size) {
				c.code = append(c.code, instruction{code: codeCopy, out: int32(at) + i, a: c.address(first) + i})
			}
		} else {
			c.emitCall(concat{}, place{at: at, size: run.size}, run)
		}
		at += run.size
	}
}
