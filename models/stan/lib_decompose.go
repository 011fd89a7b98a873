package stan

import (
	"strings"

	"temper.example/temper/framework/autodiff/trace"
)

func (l library) addSolvers() {
	const left, right = "matrix, vector|matrix -> 2", "row|matrix, matrix -> 1"
	general := (*machine).solve
	positive := func(m *machine, a, b value) value { return m.product(m.fromFactor(m.cholesky(a)), b) }
	fromRight := func(solve func(m *machine, a, b value) value) func(m *machine, b, a value) value {
		return func(m *machine, b, a value) value { return m.transpose(solve(m, m.transpose(a), m.transpose(b))) }
	}
	l.addPair("mdivide_left", left, general)
	l.addPair("mdivide_left_spd", left, positive)
	l.addPair("mdivide_left_tri_low", left, (*machine).solveLower)
	l.addPair("mdivide_right divide", right, fromRight(general))
	l.addPair("mdivide_right_spd", right, fromRight(positive))
	l.addPair("mdivide_right_tri_low", right, func(m *machine, b, a value) value { return fromRight(general)(m, b, m.lower(a)) })
	l.addUnary("inverse", square, (*machine).inverse)
	l.addUnary("inverse_spd", square, func(m *machine, v value) value { return m.fromFactor(m.cholesky(v)) })
	l.addUnary("chol2inv", square, (*machine).fromFactor)
	l.addUnary("generalized_inverse", square, func(m *machine, v value) value {
		if v.Dims[0] < v.Dims[1] {
			return m.transpose(general(m, m.timesTranspose(v), v))
		}
		return general(m, m.timesTranspose(m.transpose(v)), m.transpose(v))
	})
	l.addNumber("log_determinant", "matrix -> real", func(m *machine, a []value) float64 {
		logSize, _ := m.determinant(a[0])
		return logSize
	})
	l.addNumber("determinant", "matrix -> real", func(m *machine, a []value) float64 {
		logSize, sign := m.determinant(a[0])
		return m.mul(m.exp(logSize), sign)
	})
	l.addNumber("log_determinant_spd", "matrix -> real", func(m *machine, a []value) float64 {
		return m.mul(2, m.Sum(m.mapped(m.diagonal(m.cholesky(a[0])), m.log).Data))
	})
}

func (l library) addDecompositions() {
	l.addUnary("cholesky_decompose", square, (*machine).cholesky)
	l.addTuple("eigendecompose_sym", func(m *machine, v value) []value {
		n := m.side(v)
		both := m.defined(m.whole(opEigen, []int{n + 1, n}, v), "the matrix is not symmetric")
		return []value{m.rows(both, 2, n), both.row(0)}
	}, "eigenvectors_sym matrix", "eigenvalues_sym vector")
	l.addTuple("qr_thin", (*machine).thinQR, "qr_thin_Q matrix", "qr_thin_R matrix")
	l.addTuple("qr", (*machine).fullQR, "qr_Q matrix", "qr_R matrix")
	l.addTuple("svd", (*machine).singular, "svd_U matrix", "singular_values vector", "svd_V matrix")
	exponential := func(m *machine, v value) value { return m.whole(opMatrixExp, []int{m.side(v), v.Dims[1]}, v) }
	l.addUnary("matrix_exp", square, exponential)
	l.addPair("matrix_exp_multiply", "matrix, matrix -> matrix", func(m *machine, a, b value) value {
		return m.product(exponential(m, a), b)
	})
	l.add("scale_matrix_exp_multiply", "real, matrix, matrix -> matrix", func(m *machine, a []value) value {
		return m.product(exponential(m, m.combine(trace.Mul, a[0], a[1])), a[2])
	})
}

func (m *machine) thinQR(v value) []value {
	rows, cols := v.Dims[0], v.Dims[1]
	if rows < cols {
		q := m.thinQR(m.block(v, 1, 1, rows, rows))[0]
		return []value{q, m.transpose(m.lower(m.product(m.transpose(v), q)))}
	}
	both := m.whole(opThinQR, []int{rows + cols, cols}, v)
	return []value{m.rows(both, 1, rows), m.rows(both, rows+1, cols)}
}

// fullQR completes Q by decomposing the matrix with columns of the identity after it.
func (m *machine) fullQR(v value) []value {
	rows, cols := v.Dims[0], v.Dims[1]
	parts := m.thinQR(m.tabulate(rows, max(rows, cols), func(i, j int) float64 {
		if j < cols {
			return v.entry(i, j)
		}
		return truth(i == j)
	}))
	return []value{parts[0], m.block(parts[1], 1, 1, rows, cols)}
}

func (m *machine) singular(v value) []value {
	rows, cols := v.Dims[0], v.Dims[1]
	if rows < cols {
		parts := m.singular(m.transpose(v))
		return []value{parts[2], parts[1], parts[0]}
	}
	all := m.whole(opThinSVD, []int{1 + rows + cols, cols}, v)
	return []value{m.rows(all, 2, rows), all.row(0), m.rows(all, 2+rows, cols)}
}

// addTuple adds a decomposition, and a function for each of its parts, given as a name and a type.
func (l library) addTuple(name string, f func(m *machine, v value) []value, parts ...string) {
	var types []string
	for i, part := range parts {
		own, result, _ := strings.Cut(part, " ")
		l.addUnary(own, "matrix -> "+result, func(m *machine, v value) value { return f(m, v)[i] })
		types = append(types, result)
	}
	l.addUnary(name, "matrix -> "+strings.Join(types, "&"), func(m *machine, v value) value { return value{parts: f(m, v)} })
}
