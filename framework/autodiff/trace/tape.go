package trace

import (
	"fmt"
	"math"
	"slices"
)

// MaxTaped is the most operations on one path of a tape.
const MaxTaped = 1 << 24

// Tape computes a function whose path depends on its inputs, and its gradient. It records each new path for
// the scalar machine, with a guard wherever the code asked for a value, so that the paths form a tree (Gal and
// Franz 2006, Incremental dynamic code generation with trace trees). A point on a known path is just replayed.
// Either way the scalar machine does the arithmetic, so results never depend on the points that came before.
type Tape struct {
	scalarMachine
	tracer  *Tracer
	varying []bool
	run     func(x []float64) []float64

	memory, adjoints []float64      // they begin with the inputs, and then a place that guards and ends call theirs
	exits            map[exit]int32 // where the code goes on
	path             []span         // of the last point
	known            []span         // while it records: the rest of the path that was there before
	steps            int            // recorded so far, on this path
	inputs, results  []float64
}

// exit is a guard that fails, and the number that it finds.
type exit struct {
	at   int
	bits uint64
}

// span is a run of instructions.
type span struct{ from, to int }

// NewTape makes a tape for code that computes with t, which must have no graph and serve no other tape. The code must
// depend on its inputs alone, and return nil where it is undefined. varying says which of them have derivatives.
func NewTape(t *Tracer, varying []bool, code func(x []float64) []float64) *Tape {
	t.tape = &Tape{tracer: t, varying: varying, run: code, memory: make([]float64, len(varying)+1), exits: map[exit]int32{}}
	return t.tape
}

// Run returns the results at x, or nil. They last until the next call.
func (p *Tape) Run(x []float64) []float64 {
	copy(p.memory, x[:len(p.varying)])
	if way, ended := p.replay(); !ended {
		p.branch(way)
	}
	end := p.end()
	if end.c == undefined {
		return nil
	}
	p.results = slices.Grow(p.results[:0], int(end.b-end.a)+1)
	return p.gather(p.results, end, p.memory)
}

// undefined, as the c of an end, says that there are no results.
const undefined = 1

func (p *Tape) end() *instruction { return &p.code[p.path[len(p.path)-1].to-1] }

// Pullback returns the derivatives of Σ adjoint[i] × result[i] at the last point; the adjoint may come in pieces.
// They last until the next call, and mean nothing for inputs that do not vary.
func (p *Tape) Pullback(adjoint ...[]float64) []float64 {
	if len(p.adjoints) < len(p.memory) {
		p.adjoints = make([]float64, cap(p.memory))
	}
	gradient, end := p.adjoints[:len(p.varying)], p.end()
	clear(gradient)
	if end.c == undefined {
		return gradient
	}
	results := p.operands[end.a:end.b]
	for _, piece := range adjoint {
		for i, a := range piece {
			p.adjoints[results[i]] += a
		}
		results = results[len(piece):]
	}
	for _, s := range slices.Backward(p.path) {
		p.backward(p.memory, p.adjoints, s.from, s.to)
	}
	return gradient
}

// replay goes as far as the known paths lead: to an end, or to an exit that was never taken.
func (p *Tape) replay() (way exit, ended bool) {
	p.path = p.path[:0]
	for from, known := int32(0), len(p.code) > 0; known; from, known = p.exits[way] {
		at := p.forward(p.memory, int(from), len(p.code))
		p.path = append(p.path, span{int(from), at + 1})
		if p.code[at].code == codeEnd {
			return way, true
		}
		way = exit{at, math.Float64bits(p.memory[p.code[at].a])}
	}
	return way, false
}

// branch runs the code, and records what it does after an exit.
func (p *Tape) branch(way exit) {
	if len(p.code)+len(p.operands) > mostTaped {
		p.code, p.operands, p.kernels, p.path = p.code[:0], p.operands[:0], p.kernels[:0], p.path[:0]
		p.memory = p.memory[:len(p.varying)+1]
		clear(p.adjoints) // those of constants were left
		clear(p.exits)
	}
	from := len(p.code)
	if from > 0 {
		p.exits[way] = int32(from)
	}
	p.inputs = p.inputs[:0]
	for i, varies := range p.varying {
		p.inputs = append(p.inputs, unknown(int(truth(!varies)), i))
	}
	p.known, p.steps, p.tracer.err = slices.Clone(p.path), 0, nil
	results := p.run(p.inputs)
	if p.tracer.err != nil {
		results = nil
	}
	p.emit(codeEnd, p.place(results...), int32(len(p.varying)), int32(truth(results == nil))*undefined)
	p.path = append(p.path, span{from, len(p.code)})
}

// place appends the places of some numbers to the operands, and returns where those begin.
func (p *Tape) place(numbers ...float64) (first int) {
	first = len(p.operands)
	for _, x := range numbers {
		at := indexOf(x)
		if !Unknown(x) {
			at, p.memory = len(p.memory), append(p.memory, x)
		}
		p.operands = append(p.operands, int32(at))
	}
	return first
}

// next counts an instruction, and returns it if it was there before. It reports false after a failure.
func (p *Tape) next() (before *instruction, ok bool) {
	p.steps++
	if p.steps > MaxTaped || len(p.memory)+len(p.operands) > MaxRecorded {
		p.tracer.fail(fmt.Errorf("a path that depends on parameters takes more than the limit of %d operations", MaxTaped))
	}
	if len(p.known) > 0 && p.tracer.err == nil {
		s := &p.known[0]
		before, s.from = &p.code[s.from], s.from+1
		if s.from == s.to {
			p.known = p.known[1:]
		}
	}
	return before, p.tracer.err == nil
}

// guard returns the value of x, and ties the path to it.
func (p *Tape) guard(x float64) float64 {
	value := p.memory[indexOf(x)]
	if before, ok := p.next(); ok && before == nil {
		p.emit(codeGuard, p.place(x, value), int32(len(p.varying)), 0)
	}
	return value
}

// record is [Tracer.compute] where some operands are unknown.
func (p *Tape) record(op *Op, args []Array, out []float64) float64 {
	x := p.tracer.scratch
	in, ok := p.next()
	if ok && in == nil {
		in = p.add(op, args, len(out))
	}
	if in == nil {
		return math.NaN()
	}
	group := int(truth(!slices.ContainsFunc(x, hasSlope)))
	for i := range out {
		out[i] = unknown(group, int(in.out)+i)
	}
	return unknown(group, int(in.out))
}

// hasSlope reports whether x depends on an input that varies. A tape's other unknowns are in group 1.
func hasSlope(x float64) bool { return Unknown(x) && groupOf(x) == 0 }

// add makes an instruction and runs it. It returns nil if that fails.
func (p *Tape) add(op *Op, args []Array, results int) *instruction {
	t, code, kernel := p.tracer, op.code, len(p.kernels)
	if code == codeKernel {
		var constant uint64 // has a bit for each argument that has no slope
		for i := 0; args == nil && i < len(t.scratch); i++ {
			constant |= uint64(truth(!hasSlope(t.scratch[i]))) << i
		}
		for i, a := range args {
			constant |= uint64(truth(!slices.ContainsFunc(a.Data, hasSlope))) << i
		}
		if results > 1 {
			code, p.kernels = codeBlock, append(p.kernels, t.machine(op, 0, args, valueOnly), t.machine(op, constant, args, withProduct))
		} else {
			p.kernels = append(p.kernels, t.machine(op, constant, args, withSlopes))
		}
		if t.err != nil {
			return nil
		}
	}
	first := p.place(t.scratch...)
	end := max(len(p.memory)+results, int(p.emit(code, first, int32(len(p.memory)), int32(kernel))))
	p.memory = slices.Grow(p.memory, end-len(p.memory))[:end]
	p.forward(p.memory, len(p.code)-1, len(p.code))
	return &p.code[len(p.code)-1]
}
