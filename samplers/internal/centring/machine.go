package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// scalar is one operation on slots.
type scalar struct {
	operation
	out, a, b, c int32
}

// isConstant reports whether a slot is the 0 or 1 that an operation on a row may have for b or c.
func isConstant(slot int32) bool { return slot <= one.node }

func (s scalar) gap(slot int32) int32 {
	if isConstant(slot) {
		return 0
	}
	return slot - s.a
}

func (s scalar) follows(t scalar) bool {
	next := func(slot, before int32) bool {
		return slot == before && isConstant(slot) || slot == before+1 && !isConstant(before)
	}
	return s.out == t.out+1 && s.a == t.a+1 && next(s.b, t.b) && next(s.c, t.c) && s.c != one.node
}

// instruction is an operation on rows that start at a scalar's slots, or else a list of scalars.
type instruction struct {
	scalar
	size    int
	moves   [3]bool // which of a, b and c need a gradient
	scalars []scalar
}

// program is what a [writer] compiles. It does not change.
type program struct {
	code  [phases][]instruction
	slots int
	time  float64 // of a point and its gradient, in nominal nanoseconds
}

func (p *program) add(when phase, run []scalar, moves [3]bool) {
	code, time := p.code[when], scalarTime*float64(len(run))
	switch last := len(code) - 1; {
	case len(run) >= shortestRow:
		code, time = append(code, instruction{scalar: run[0], size: len(run), moves: moves}), rowTime+entryTime*float64(len(run))
	case last >= 0 && code[last].scalars != nil:
		code[last].scalars = append(code[last].scalars, run...)
	default:
		code = append(code, instruction{scalars: slices.Clone(run)})
	}
	if p.code[when] = code; when == whenLocated || when == whenMapped {
		p.time += time
	}
}

// machine runs a program, and takes gradients back through it.
type machine struct {
	*program
	values, adjoints []float64
}

func (p *program) newMachine() machine {
	m := machine{p, make([]float64, p.slots), make([]float64, p.slots)}
	copy(m.values, constants)
	return m
}

func (m *machine) run(when phase) {
	v := m.values
	for k := range m.code[when] {
		in := &m.code[when][k]
		if in.scalars != nil {
			runScalars(in.scalars, v)
			continue
		}
		out, a := v[in.out:][:in.size], v[in.a:][:in.size]
		switch {
		case in.operation == opReciprocal:
			vec.Reciprocal(out, a)
			vec.Scale(out, -1, out)
		case in.operation == opRoot:
			vec.Abs(out, a)
			vec.Sqrt(out, out)
		case in.b == one.node && in.c == zero.node:
			copy(out, a)
		case in.b == one.node:
			vec.Add(out, a, v[in.c:][:in.size])
		case in.c == zero.node:
			vec.Mul(out, a, v[in.b:][:in.size])
		default:
			copy(out, v[in.c:])
			vec.MulAdd(out, a, v[in.b:][:in.size])
		}
	}
}

func runScalars(scalars []scalar, v []float64) {
	for i := range scalars {
		switch s := &scalars[i]; s.operation {
		case opMulAdd:
			v[s.out] = v[s.c] + v[s.a]*v[s.b]
		case opReciprocal:
			v[s.out] = -1 / v[s.a]
		default:
			v[s.out] = math.Sqrt(math.Abs(v[s.a]))
		}
	}
}

// reverse adds to the adjoints of a phase's arguments, and spoils those of its results.
func (m *machine) reverse(when phase) {
	v, adjoints := m.values, m.adjoints
	for k := len(m.code[when]) - 1; k >= 0; k-- {
		in := &m.code[when][k]
		if in.scalars != nil {
			reverseScalars(in.scalars, v, adjoints)
			continue
		}
		out, a, by, byA := v[in.out:][:in.size], v[in.a:][:in.size], adjoints[in.out:][:in.size], adjoints[in.a:][:in.size]
		switch {
		case in.operation == opReciprocal:
			vec.Mul(by, by, out)
			vec.MulAdd(byA, by, out)
		case in.operation == opRoot:
			vec.Div(by, by, a)
			vec.Mul(by, by, out)
			vec.Axpy(byA, 0.5, by)
		case in.moves[0] && in.b == one.node:
			vec.Add(byA, byA, by)
		case in.moves[0]:
			vec.MulAdd(byA, by, v[in.b:][:in.size])
		}
		if in.moves[1] {
			vec.MulAdd(adjoints[in.b:][:in.size], by, a)
		}
		if in.moves[2] {
			byC := adjoints[in.c:][:in.size]
			vec.Add(byC, byC, by)
		}
	}
}

func reverseScalars(scalars []scalar, v, adjoints []float64) {
	for i := len(scalars) - 1; i >= 0; i-- {
		s := &scalars[i]
		switch by := adjoints[s.out]; s.operation {
		case opMulAdd:
			adjoints[s.a] += by * v[s.b]
			adjoints[s.b] += by * v[s.a]
			if s.c != zero.node { // or each would wait for the one before
				adjoints[s.c] += by
			}
		case opReciprocal:
			adjoints[s.a] += by * v[s.out] * v[s.out]
		default:
			adjoints[s.a] += by / v[s.a] * v[s.out] / 2
		}
	}
}
