package stan

import (
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
)

func block1(f func(ad.Value) ad.Value) *trace.Op {
	return trace.Block(1, func(a []ad.Value) ad.Value { return f(a[0]) })
}

func block2(f func(a, b ad.Value) ad.Value) *trace.Op {
	return trace.Block(2, func(a []ad.Value) ad.Value { return f(a[0], a[1]) })
}

var (
	opMatMul     = block2(ad.MatMul)
	opSolveLower = block2(ad.SolveLower)
	opSolve      = block2(ad.Solve)
	opCholesky   = block1(ad.Cholesky)
	opLogDet     = block1(ad.LogDeterminant)
	opEigen      = block1(ad.SymmetricEigen)
	opMatrixExp  = block1(ad.MatrixExp)
	opThinSVD    = block1(ad.ThinSVD)
	opThinQR     = block1(ad.ThinQR)
)

// whole applies an operation on whole arrays, whose result has the given sizes.
func (m *machine) whole(op *trace.Op, dims []int, args ...value) value {
	v, arrays := m.zeros(dims...), make([]trace.Array, len(args))
	for i, a := range args {
		if len(a.Data) == 0 {
			return v
		}
		arrays[i] = a.Array
	}
	if len(v.Data) > 0 {
		m.CallInto(v.Data, op, arrays...)
	}
	return v
}

// longLoop is the turns that repay making vectors of them.
const longLoop = 16

// small reports whether some work is better done a number at a time. In a long loop, each of those
// steps then becomes one vector operation over all the turns.
func (m *machine) small(products int) bool {
	const tiny, modest = 32, 2048
	return products <= tiny || products <= modest && m.repeats >= longLoop
}

// product multiplies a matrix by a matrix or a vector.
func (m *machine) product(a, b value) value {
	if a.Dims[1] != b.Dims[0] {
		m.failf("a matrix with %d columns cannot multiply %d rows", a.Dims[1], b.Dims[0])
	}
	dims := append([]int{a.Dims[0]}, b.Dims[1:]...)
	if !m.small(a.Dims[0] * len(b.Data)) {
		return m.whole(opMatMul, dims, a, b)
	}
	if len(b.Dims) == 1 {
		return m.list(dims[0], func(i int) float64 { return m.Dot(a.row(i).Data, b.Data) })
	}
	columns := m.transpose(b)
	return m.tabulate(dims[0], dims[1], func(i, j int) float64 { return m.Dot(a.row(i).Data, columns.row(j).Data) })
}

func (m *machine) side(v value) int {
	if v.Dims[0] != v.Dims[1] {
		m.failf("this needs a square matrix, not one of %d by %d", v.Dims[0], v.Dims[1])
	}
	return v.Dims[0]
}

// defined rejects the point if the last number of a result is NaN.
func (m *machine) defined(v value, otherwise string) value {
	if n := len(v.Data); n > 0 && !m.holds(m.Apply(opCheckAtMost, v.Data[n-1], v.Data[n-1])) {
		m.rejectf("%s", otherwise)
	}
	return v
}

// lower takes the lower triangle, so that the zeros above it are known.
func (m *machine) lower(v value) value {
	return m.tabulate(v.Dims[0], v.Dims[1], func(i, j int) float64 { return m.where(truth(j <= i), v.entry(i, j), 0) })
}

func (m *machine) cholesky(v value) value {
	const otherwise = "the matrix is not symmetric and positive definite"
	if !m.byEntries(v) {
		return m.defined(m.whole(opCholesky, v.Dims, v), otherwise)
	}
	l, valid := m.choleskyByEntries(v)
	if !m.holds(valid) {
		m.rejectf(otherwise)
	}
	return l
}

func (m *machine) inverse(v value) value { return m.solve(v, m.identity(m.side(v))) }

// mirror copies the lower triangle to the upper.
func (m *machine) mirror(v value) value {
	return m.tabulate(m.side(v), v.Dims[1], func(i, j int) float64 { return v.entry(max(i, j), min(i, j)) })
}

func (m *machine) timesTranspose(v value) value { return m.mirror(m.product(v, m.transpose(v))) }

// fromFactor inverts L Lᵀ.
func (m *machine) fromFactor(l value) value {
	return m.timesTranspose(m.transpose(m.solveLower(l, m.identity(m.side(l)))))
}

func (m *machine) quadraticForm(a, b value) value {
	m.side(a)
	if len(b.Dims) == 1 {
		return m.scalar(m.dot(b, m.product(a, b)))
	}
	return m.product(m.transpose(b), m.product(a, b))
}

func (m *machine) scaleRows(scales, v value) value {
	m.sameSize(len(scales.Data), v.Dims[0])
	return m.tabulate(v.Dims[0], v.Dims[1], func(i, j int) float64 { return m.mul(scales.Data[i], v.entry(i, j)) })
}

func (l library) addUnary(names, signatures string, f func(m *machine, v value) value) {
	l.add(names, signatures, func(m *machine, a []value) value { return f(m, a[0]) })
}

func (l library) addPair(names, signatures string, f func(m *machine, a, b value) value) {
	l.add(names, signatures, func(m *machine, a []value) value { return f(m, a[0], a[1]) })
}

const square = "matrix -> matrix"

func (l library) addMatrices() {
	l.addPair("multiply", "matrix, vector|matrix -> 2", (*machine).product)
	l.addPair("multiply", "row, matrix -> row", func(m *machine, a, b value) value { return m.product(m.transpose(b), a) })
	l.addPair("multiply", "vector, row -> matrix", func(m *machine, a, b value) value {
		return m.tabulate(len(a.Data), len(b.Data), func(i, j int) float64 { return m.mul(a.Data[i], b.Data[j]) })
	})
	l.addNumber("multiply", "row, vector -> real", func(m *machine, a []value) float64 { return m.dot(a[0], a[1]) })
	l.addUnary("tcrossprod", square, (*machine).timesTranspose)
	l.addUnary("crossprod", square, func(m *machine, v value) value { return m.timesTranspose(m.transpose(v)) })
	l.addUnary("multiply_lower_tri_self_transpose", square, func(m *machine, v value) value { return m.timesTranspose(m.lower(v)) })
	l.addUnary("symmetrize_from_lower_tri", square, (*machine).mirror)
	l.addPair("diag_pre_multiply", "vector|row, matrix -> matrix", (*machine).scaleRows)
	l.addPair("diag_post_multiply", "matrix, vector|row -> matrix", func(m *machine, v, scales value) value {
		return m.transpose(m.scaleRows(scales, m.transpose(v)))
	})
	l.addPair("quad_form_diag", "matrix, vector|row -> matrix", func(m *machine, v, s value) value {
		m.sameSize(m.side(v), len(s.Data))
		return m.tabulate(v.Dims[0], v.Dims[1], func(i, j int) float64 {
			return m.mul(m.mul(s.Data[max(i, j)], s.Data[min(i, j)]), v.entry(i, j))
		})
	})
	l.addPair("quad_form quad_form_sym", "matrix, vector -> real", (*machine).quadraticForm)
	l.addPair("quad_form", "matrix, matrix -> matrix", (*machine).quadraticForm)
	l.addPair("quad_form_sym", "matrix, matrix -> matrix", func(m *machine, a, b value) value { return m.mirror(m.quadraticForm(a, b)) })
	l.addNumber("trace_quad_form", "matrix, vector|matrix -> real", func(m *machine, a []value) float64 {
		return m.dot(a[1], m.product(a[0], a[1]))
	})
	l.addNumber("trace_gen_quad_form", "matrix, matrix, matrix -> real", func(m *machine, a []value) float64 {
		return m.Sum(m.diagonal(m.product(a[0], m.quadraticForm(a[1], a[2]))).Data)
	})
	l.addPair("add_diag", "matrix, real|vector|row -> matrix", func(m *machine, v, d value) value {
		v, n := m.clone(v), min(v.Dims[0], v.Dims[1])
		if len(d.Dims) > 0 {
			m.sameSize(n, len(d.Data))
		}
		for i := range n {
			v.Data[i*v.Dims[1]+i] = m.add(v.entry(i, i), d.at(i))
		}
		return v
	})
	l.addPair("matrix_power", "matrix, int -> matrix", func(m *machine, v, power value) value {
		result, n := m.identity(m.side(v)), m.count(m.size(power))
		for ; n > 0; n, v = n/2, m.product(v, v) {
			if n%2 == 1 {
				result = m.product(result, v)
			}
		}
		return result
	})
	l.addSolvers()
	l.addDecompositions()
	l.addSparse()
}

// addSparse adds matrices in compressed rows: the entries w, their columns v, and where each row starts, u.
func (l library) addSparse() {
	eachRow := func(m *machine, a []value, visit func(i int, w value, columns []int)) {
		rows, cols, w, v, u := m.size(a[0]), m.size(a[1]), a[2], a[3], a[4]
		m.sameSize(rows+1, len(u.Data))
		for i := range rows {
			from := m.integer(u.Data[i])
			count := m.integer(u.Data[i+1]) - from
			var columns []int
			for _, j := range m.rows(v, from, count).Data {
				columns = append(columns, m.position(m.Site, j, cols))
			}
			visit(i, m.rows(w, from, count), columns)
		}
	}
	l.add("csr_matrix_times_vector", "int, int, vector, int[], int[], vector -> vector", func(m *machine, a []value) value {
		m.sameSize(m.size(a[1]), len(a[5].Data))
		y := m.zeros(m.size(a[0]))
		eachRow(m, a, func(i int, w value, columns []int) {
			y.Data[i] = m.dot(w, m.list(len(columns), func(k int) float64 { return a[5].Data[columns[k]] }))
		})
		return y
	})
	l.add("csr_to_dense_matrix", "int, int, vector, int[], int[] -> matrix", func(m *machine, a []value) value {
		dense := m.zeros(m.size(a[0]), m.size(a[1]))
		eachRow(m, a, func(i int, w value, columns []int) {
			for k, j := range columns {
				dense.row(i).Data[j] = w.Data[k]
			}
		})
		return dense
	})
	compress := func(m *machine, dense value) value {
		w, v, u := []float64{}, []float64{}, []float64{1}
		for i := range dense.Dims[0] {
			for j, x := range dense.row(i).Data {
				if m.known(m.not(x)) == 0 {
					w, v = append(w, x), append(v, float64(j+1))
				}
			}
			u = append(u, float64(len(w)+1))
		}
		return value{parts: []value{m.vector(w), m.vector(v), m.vector(u)}}
	}
	l.addUnary("csr_extract", "matrix -> vector&int[]&int[]", compress)
	for i, part := range []string{"w", "v", "u"} {
		l.addUnary("csr_extract_"+part, "matrix -> "+[]string{"vector", "int[]", "int[]"}[i],
			func(m *machine, v value) value { return compress(m, v).parts[i] })
	}
}
