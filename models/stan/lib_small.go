package stan

import (
	"slices"

	"temper.example/temper/framework/autodiff/trace"
)

// A small matrix in a long loop is factorised a number at a time. The turns then share vector operations or, as in
// a Kalman filter, make one scan. As operations on whole matrices, each turn would be a piece of the graph of its own.

// byEntries reports whether to work so on a square matrix, with any right sides.
func (m *machine) byEntries(a value, sides ...float64) bool {
	const widest, mostWork = 6, 1 << 24
	n := m.side(a)
	work := n * (len(a.Data) + len(sides))
	return m.records() && n > 0 && n <= widest && m.repeats >= longLoop && m.small(work) && float64(work)*m.repeats <= mostWork &&
		(slices.ContainsFunc(a.Data, trace.Unknown) || slices.ContainsFunc(sides, trace.Unknown))
}

// less is x - Σ a[i] b[i].
func (m *machine) less(x float64, a, b []float64) float64 {
	if len(a) == 0 {
		return x
	}
	return m.sub(x, m.Dot(a, b))
}

// choleskyByEntries makes the checks of [autodiff.Cholesky].
func (m *machine) choleskyByEntries(a value) (l value, valid float64) {
	l, valid = m.zeros(a.Dims...), 1
	for i := range a.Dims[0] {
		row := l.row(i).Data
		for j := range i {
			row[j] = m.div(m.less(a.entry(i, j), row[:j], l.row(j).Data[:j]), l.entry(j, j))
			if !trace.Same(a.entry(i, j), a.entry(j, i)) {
				gap, allowed := m.sub(a.entry(i, j), a.entry(j, i)), m.mul(1e-16, m.mul(a.entry(i, i), a.entry(j, j)))
				valid = m.mul(valid, m.Apply(opCheckAtMost, m.mul(gap, gap), allowed))
			}
		}
		pivot := m.less(a.entry(i, i), row[:i], row[:i])
		row[i], valid = m.sqrt(pivot), m.mul(valid, m.Apply(opCheckLess, 0, pivot))
	}
	return l, valid
}

// substitute solves by the lower triangle of a.
func (m *machine) substitute(a, b value) value {
	n, x := a.Dims[0], m.clone(m.transpose(b))
	for column := range slices.Chunk(x.Data, n) {
		for i := range column {
			column[i] = m.div(m.less(column[i], a.row(i).Data[:i], column[:i]), a.entry(i, i))
		}
	}
	return m.transpose(x)
}

// eliminate takes multiples of each row of a from those before it, and does the same to b, until a is a lower triangle.
// Rows are swapped to bring up the largest pivot, and sign is -1 after an odd number of swaps.
func (m *machine) eliminate(a, b value) (sign float64) {
	sign = 1
	for k := a.Dims[0] - 1; k > 0; k-- {
		pair := func(i int, visit func(own, pivots *float64)) {
			for j := range k {
				visit(&a.row(i).Data[j], &a.row(k).Data[j])
			}
			for j := range b.row(i).Data {
				visit(&b.row(i).Data[j], &b.row(k).Data[j])
			}
		}
		for i := range k {
			own, pivot := &a.row(i).Data[k], &a.row(k).Data[k]
			larger := m.Apply(opCheckLess, m.Apply(trace.Square, *pivot), m.Apply(trace.Square, *own))
			swap := func(x, y *float64) { *x, *y = m.where(larger, *y, *x), m.where(larger, *x, *y) }
			swap(own, pivot)
			pair(i, swap)
			sign = m.where(larger, m.neg(sign), sign)
		}
		for i := range k {
			share := m.div(a.entry(i, k), a.entry(k, k))
			pair(i, func(own, pivots *float64) { *own = m.sub(*own, m.mul(share, *pivots)) })
		}
	}
	return sign
}

func (m *machine) solve(a, b value) value {
	if m.sameSize(m.side(a), b.Dims[0]); !m.byEntries(a, b.Data...) {
		return m.whole(opSolve, b.Dims, a, b)
	}
	a, b = m.clone(a), m.clone(b)
	m.eliminate(a, b)
	return m.substitute(a, b)
}

func (m *machine) solveLower(a, b value) value {
	if m.sameSize(m.side(a), b.Dims[0]); !m.byEntries(a, b.Data...) {
		return m.whole(opSolveLower, b.Dims, a, b)
	}
	return m.substitute(a, b)
}

// determinant gives the logarithm of its size, and its sign.
func (m *machine) determinant(a value) (logSize, sign float64) {
	switch {
	case m.side(a) == 0:
		return 0, 1
	case !m.byEntries(a):
		both := m.whole(opLogDet, []int{2}, a).Data
		return both[0], both[1]
	}
	a = m.clone(a)
	sign = m.eliminate(a, m.zeros(a.Dims[0], 0))
	logs := m.mapped(m.diagonal(a), func(x float64) float64 {
		sign = m.where(m.Apply(opCheckLess, x, 0), m.neg(sign), sign)
		return m.log(m.Apply(opAbs, x))
	})
	return m.Sum(logs.Data), sign
}
