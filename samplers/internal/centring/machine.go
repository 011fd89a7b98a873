package centring

import (
	"temper.example/temper/framework/vec"
)

// scalar is one operation on slots.
type scalar struct {
	operation
	out int32
}

// instruction is an operation on rows that start at a scalar's slots, or else a list of scalars.
type instruction struct {
	scalar
	size int
	// By argument: whether it is a row and not one number, and whether it needs a gradient. If only one of a and b is a row, it is a.
	isRow, moves [3]bool
	scalars      []scalar
}

// firstRun returns the longest instruction on rows that starts some scalars.
func firstRun(scalars []scalar, moves [3]bool) instruction {
	in := instruction{scalar: scalars[0], size: 1, moves: moves}
	for j := range in.isRow {
		in.isRow[j] = len(scalars) > 1 && scalars[1].args[j] != in.args[j]
	}
	for next := in.scalar; in.size < len(scalars); in.size++ {
		next.out++
		for j, isRow := range in.isRow {
			if isRow {
				next.args[j]++
			}
		}
		if scalars[in.size] != next {
			break
		}
	}
	if !in.isRow[0] && in.isRow[1] {
		in.args[0], in.args[1], in.moves[0], in.moves[1] = in.args[1], in.args[0], moves[1], moves[0]
		in.isRow[0], in.isRow[1] = true, false
	}
	return in
}

// program is what a [writer] compiles. It does not change.
type program struct {
	code  [phases][]instruction
	slots int
	time  float64 // of a point and its gradient, in nominal nanoseconds
}

func (p *program) add(when phase, scalars []scalar, moves [3]bool) {
	for len(scalars) > 0 {
		in, code, time := firstRun(scalars, moves), p.code[when], scalarTime
		if last := len(code) - 1; in.size >= shortestRow {
			code, time = append(code, in), rowTime+entryTime*float64(in.size)
		} else if in.size = 1; last >= 0 && code[last].scalars != nil {
			code[last].scalars = append(code[last].scalars, scalars[0])
		} else {
			code = append(code, instruction{scalars: []scalar{scalars[0]}})
		}
		if when == whenLocated || when == whenMapped {
			p.time += time
		}
		p.code[when], scalars = code, scalars[in.size:]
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

func (in *instruction) row(slots []float64, first int32) []float64 { return slots[first:][:in.size] }

func (m *machine) run(when phase) {
	v := m.values
	for k := range m.code[when] {
		in := &m.code[when][k]
		if in.scalars != nil {
			runScalars(in.scalars, v)
			continue
		}
		switch out, a, b, c := in.row(v, in.out), in.args[0], in.args[1], in.args[2]; {
		case in.reciprocal:
			vec.Scale(out, -1, in.row(v, a))
			vec.Reciprocal(out, out)
		case in.isRow[1] && in.isRow[2]:
			copy(out, v[c:])
			vec.MulAdd(out, in.row(v, a), in.row(v, b))
		case in.isRow[1]:
			if vec.Mul(out, in.row(v, a), in.row(v, b)); c != zero.node {
				vec.Affine(out, 1, out, v[c])
			}
		case in.isRow[0] && in.isRow[2]:
			vec.AddScaled(out, in.row(v, c), v[b], in.row(v, a))
		case in.isRow[0]:
			vec.Affine(out, v[b], in.row(v, a), v[c])
		case in.isRow[2]:
			vec.Affine(out, 1, in.row(v, c), v[a]*v[b])
		default:
			vec.Fill(out, v[c]+v[a]*v[b])
		}
	}
}

func runScalars(scalars []scalar, v []float64) {
	for i := range scalars {
		if s := &scalars[i]; s.reciprocal {
			v[s.out] = -1 / v[s.args[0]]
		} else {
			v[s.out] = v[s.args[2]] + v[s.args[0]]*v[s.args[1]]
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
		by := in.row(adjoints, in.out)
		if in.reciprocal {
			vec.Mul(by, by, in.row(v, in.out))
			vec.MulAdd(in.row(adjoints, in.args[0]), by, in.row(v, in.out))
			continue
		}
		for j, arg := range in.args {
			other, otherIsRow := one.node, false // what the argument is multiplied by
			if j < 2 {
				other, otherIsRow = in.args[1-j], in.isRow[1-j]
			}
			switch {
			case !in.moves[j]:
			case in.isRow[j] && otherIsRow:
				vec.MulAdd(in.row(adjoints, arg), by, in.row(v, other))
			case in.isRow[j]:
				vec.Axpy(in.row(adjoints, arg), v[other], by)
			case otherIsRow:
				adjoints[arg] += vec.Dot(by, in.row(v, other))
			default:
				adjoints[arg] += vec.Sum(by) * v[other]
			}
		}
	}
}

func reverseScalars(scalars []scalar, v, adjoints []float64) {
	for i := len(scalars) - 1; i >= 0; i-- {
		s := &scalars[i]
		by, a, b, c := adjoints[s.out], s.args[0], s.args[1], s.args[2]
		if s.reciprocal {
			adjoints[a] += by * v[s.out] * v[s.out]
			continue
		}
		adjoints[a] += by * v[b]
		adjoints[b] += by * v[a]
		if c != zero.node { // or each would wait for the one before
			adjoints[c] += by
		}
	}
}
