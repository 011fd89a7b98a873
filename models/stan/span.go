package stan

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
)

// lookBack is the steps that are followed back from a recorded number.
const lookBack = 4

// input is a parameter with the unknowns that stand for it.
type input struct {
	framework.Param
	numbers []float64 // as the program sees them
}

// isElement reports whether some numbers are the whole vector or matrix of the parameter that has an entry.
func (p *input) isElement(numbers []float64, entry int) bool {
	rows, cols := p.Element()
	size := rows * cols
	return slices.EqualFunc(numbers, p.numbers[entry/size*size:][:size], trace.Same)
}

// parameterOf returns the parameter of which a recording machine's x is an entry, or nil.
func (m *machine) parameterOf(x float64) (*input, int) {
	first, entry := trace.Place(x)
	if !trace.Unknown(x) {
		return nil, 0
	}
	return m.inputs[math.Float64bits(first)], entry
}

func (m *machine) sureIn(domain dist.Domain, x float64) bool {
	switch domain {
	case dist.Real, dist.LogOdds:
		return true
	case dist.Probability:
		return m.sureWithin(x, 0, 1)
	}
	return m.sureWithin(x, 0, math.Inf(1))
}

// sureDefinite reports whether a matrix is known, or else is surely a covariance, or the Cholesky factor of one.
func (m *machine) sureDefinite(matrix trace.Array, factor bool) bool {
	if factor && slices.ContainsFunc(matrix.Data, trace.Unknown) {
		return !slices.ContainsFunc(m.diagonal(value{Array: matrix}).Data, func(x float64) bool { return !m.sureIn(dist.Scale, x) })
	}
	return m.sureOfKind(framework.Covariance, matrix.Data) || m.sureOfKind(framework.Correlation, matrix.Data)
}

// sureOfKind reports whether some numbers are known, or are one vector or matrix of a parameter of a kind.
func (m *machine) sureOfKind(kind framework.Kind, numbers []float64) bool {
	first := slices.IndexFunc(numbers, trace.Unknown)
	if first < 0 {
		return true
	}
	own, entry := m.parameterOf(numbers[first])
	return own != nil && own.Kind == kind && own.isElement(numbers, entry)
}

// inside is 1 where a number lies between two others, as a check that is no jump of the density.
func (m *machine) inside(x, lower, upper float64) float64 {
	return m.mul(m.Apply(opCheckAtMost, lower, x), m.Apply(opCheckAtMost, x, upper))
}

// sureWithin reports whether a number lies between two others wherever the parameters are.
func (m *machine) sureWithin(x, lower, upper float64) bool {
	if unbounded(lower, upper) {
		return true
	}
	least, most := m.span(x, lookBack)
	return lower <= least && most <= upper
}

// mayBeUndefined looks some steps back for a function that a recorded number may have left the domain of.
func (m *machine) mayBeUndefined(x float64, depth int) bool {
	if depth == 0 || !trace.Unknown(x) || !m.records() {
		return false
	}
	op, args := m.Origin(x)
	if (op == trace.Sqrt || op == trace.Log || op == opPow) && !m.sureWithin(args[0].Data[0], 0, math.Inf(1)) {
		return true
	}
	return slices.ContainsFunc(args, func(a trace.Array) bool { return m.mayBeUndefined(a.Data[0], depth-1) })
}

// span bounds a number, by looking some steps back at how it was recorded.
func (m *machine) span(x float64, depth int) (least, most float64) {
	switch own, entry := m.parameterOf(x); {
	case !trace.Unknown(x):
		return x, x
	case own != nil:
		if rows, cols := own.Element(); own.Kind >= framework.Correlation && entry/cols%rows == entry%cols {
			return 0, math.Inf(1)
		}
		return own.Bounds(entry)
	case depth == 0 || !m.records():
		return math.Inf(-1), math.Inf(1)
	}
	op, args := m.Origin(x)
	negative := func(a trace.Array) bool {
		least, _ := m.span(a.Data[0], depth-1)
		return !(least >= 0)
	}
	switch op {
	case opLogistic, opPhi:
		return 0, 1
	case trace.Exp, trace.Square, opAbs, opSoftplus:
		return 0, math.Inf(1)
	case trace.Add, trace.Mul, trace.Div, trace.Sqrt:
		if !slices.ContainsFunc(args, negative) {
			return 0, math.Inf(1)
		}
	case opPow:
		if !negative(args[0]) {
			return 0, math.Inf(1)
		}
	}
	return math.Inf(-1), math.Inf(1)
}
