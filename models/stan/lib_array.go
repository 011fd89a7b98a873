package stan

import (
	"slices"

	"temper.example/temper/framework/stanlang"
)

func (m *machine) transpose(v value) value {
	if len(v.Dims) < 2 {
		return v
	}
	return m.tabulate(v.Dims[1], v.Dims[0], func(i, j int) float64 { return v.entry(j, i) })
}

func (v value) entry(i, j int) float64 { return v.Data[i*v.Dims[1]+j] }

func (m *machine) tabulate(rows, cols int, entry func(i, j int) float64) value {
	v := m.zeros(rows, cols)
	for i := range rows {
		for j := range cols {
			v.Data[i*cols+j] = entry(i, j)
		}
	}
	return v
}

func (m *machine) list(n int, entry func(i int) float64) value {
	v := m.zeros(n)
	for i := range v.Data {
		v.Data[i] = entry(i)
	}
	return v
}

// columnMajor lists a matrix column by column, as Stan stores it.
func (m *machine) columnMajor(v value) value { return m.vector(m.transpose(v).Data) }

func (m *machine) asColumn(v value) value { return m.shaped(v.Data, len(v.Data), 1) }
func (m *machine) asRow(v value) value    { return m.shaped(v.Data, 1, len(v.Data)) }

// rows returns some entries along the first axis, from an index that counts from 1.
func (m *machine) rows(v value, from, count int) value {
	if count < 0 || count > v.Dims[0] || count > 0 && (from < 1 || from+count-1 > v.Dims[0]) {
		m.failf("%d entries from %d on are out of range: there are %d", count, from, v.Dims[0])
	}
	part := m.shaped(nil, v.Dims...)
	if part.Dims[0] = count; count > 0 {
		size := len(v.Data) / v.Dims[0]
		part.Data = v.Data[(from-1)*size:][:count*size]
	}
	return part
}

func (m *machine) block(v value, row, col, rows, cols int) value {
	return m.transpose(m.rows(m.transpose(m.rows(v, row, rows)), col, cols))
}

// join puts b after a, along the first axis. A scalar counts as a list of one.
func (m *machine) join(a, b value) value {
	if len(a.Dims) < 2 {
		return m.vector(slices.Concat(a.Data, b.Data))
	}
	if a.Dims[0] == 0 && len(b.Data) > 0 {
		return b
	}
	if b.Dims[0] > 0 {
		m.sameSizes(a.Dims[1:], b.Dims[1:])
	}
	v := m.shaped(slices.Concat(a.Data, b.Data), a.Dims...)
	v.Dims[0] += b.Dims[0]
	return v
}

func (m *machine) joinRows(a, b value) value {
	if len(a.Dims) < 2 {
		a = m.asRow(a)
	}
	if len(b.Dims) < 2 {
		b = m.asRow(b)
	}
	return m.join(a, b)
}

func (m *machine) repeat(v value, counts ...value) value {
	dims := make([]int, len(counts))
	for i, n := range counts {
		dims[i] = m.size(n)
	}
	all := m.zeros(append(dims, v.Dims...)...)
	for at := 0; at < len(all.Data); {
		at += copy(all.Data[at:], v.Data)
	}
	return all
}

// order lists the positions of the entries from the least, or with a negative direction from the greatest.
func (m *machine) order(v value, direction int) []int {
	order := make([]int, len(v.Data))
	for i := range order {
		order[i] = i
	}
	less := func(i, j int) int { return m.integer(m.Apply(opLess, v.Data[i], v.Data[j])) }
	slices.SortStableFunc(order, func(i, j int) int { return direction * (less(j, i) - less(i, j)) })
	return order
}

func (l library) addArrays() {
	l.addShapes()
	l.addConversions()
	l.addSlices()
	l.addConstructors()
	for name, direction := range map[string]int{"asc": 1, "desc": -1} {
		l.add("sort_"+name, "list -> 1", func(m *machine, a []value) value {
			order := m.order(a[0], direction)
			return m.list(len(order), func(i int) float64 { return a[0].Data[order[i]] })
		})
		l.add("sort_indices_"+name, "list -> int[]", func(m *machine, a []value) value {
			order := m.order(a[0], direction)
			return m.list(len(order), func(i int) float64 { return float64(order[i] + 1) })
		})
	}
	l.addNumber("rank", "list, int -> int", func(m *machine, a []value) float64 {
		own := a[0].Data[m.position(m.Site, a[1].x(), len(a[0].Data))]
		return m.Sum(m.list(len(a[0].Data), func(i int) float64 { return m.Apply(opLess, a[0].Data[i], own) }).Data)
	})
	l.add("reverse", "T[]|vector|row -> 1", func(m *machine, a []value) value {
		v := m.zeros(a[0].Dims...)
		for i := range v.Dims[0] {
			copy(v.row(i).Data, a[0].row(v.Dims[0]-1-i).Data)
		}
		return v
	})
}

func (l library) addShapes() {
	one := func(*machine, []value) float64 { return 1 }
	first := func(_ *machine, a []value) float64 { return float64(a[0].Dims[0]) }
	l.addNumber("rows", "vector|matrix -> int", first)
	l.addNumber("rows", "row -> int", one)
	l.addNumber("cols", "row|matrix -> int", func(_ *machine, a []value) float64 { return float64(a[0].Dims[len(a[0].Dims)-1]) })
	l.addNumber("cols", "vector -> int", one)
	l.addNumber("size", "T[]|tuple[] -> int", first)
	all := func(_ *machine, a []value) float64 { return float64(len(a[0].Data)) }
	l.addNumber("size", "T -> int", all)
	l.addNumber("num_elements", "T[]|linear -> int", all)
	l.define("dims", "T -> int[]", builtin{compile: func(_ *program, e *stanlang.Expr) func(*machine, []value) value {
		return func(m *machine, a []value) value {
			dims := slices.Clone(a[0].Dims)
			switch e.Args[0].Type.Base {
			case stanlang.Vector:
				dims = append(dims, 1)
			case stanlang.RowVector:
				dims = slices.Insert(dims, len(dims)-1, 1)
			}
			return m.list(len(dims), func(i int) float64 { return float64(dims[i]) })
		}
	}})
	l.define("target", "-> real", builtin{compile: compileTarget})
}

func (l library) addConversions() {
	flatten := func(m *machine, a []value) value { return m.columnMajor(a[0]) }
	same := func(_ *machine, a []value) value { return a[0] }
	l.add("transpose", "vector -> row; row -> vector; matrix -> matrix", func(m *machine, a []value) value { return m.transpose(a[0]) })
	l.add("to_vector", "list|matrix -> vector", flatten)
	l.add("to_row_vector", "list|matrix -> row", flatten)
	l.add("to_array_1d", "linear -> real[]", flatten)
	l.add("to_array_1d", "int[]* -> int[]; real[]* -> real[]",
		func(m *machine, a []value) value { return m.vector(a[0].Data) })
	l.add("to_array_2d", "matrix -> real[][]", same)
	l.add("to_matrix", "matrix|real[][]|row[] -> matrix", same)
	l.add("to_matrix", "vector -> matrix", func(m *machine, a []value) value { return m.asColumn(a[0]) })
	l.add("to_matrix", "row -> matrix", func(m *machine, a []value) value { return m.asRow(a[0]) })
	l.add("to_matrix", "list|matrix, int, int -> matrix; list|matrix, int, int, int -> matrix", func(m *machine, a []value) value {
		rows, cols := m.size(a[1]), m.size(a[2])
		m.sameSize(len(a[0].Data), m.count(rows, cols))
		if len(a) == 4 && m.size(a[3]) == 0 {
			return m.shaped(a[0].Data, rows, cols)
		}
		return m.transpose(m.shaped(m.columnMajor(a[0]).Data, cols, rows))
	})
}

func (l library) addSlices() {
	const lists = "T[]|vector|row"
	l.add("head", lists+", int -> 1", func(m *machine, a []value) value { return m.rows(a[0], 1, m.size(a[1])) })
	l.add("tail", lists+", int -> 1", func(m *machine, a []value) value {
		return m.rows(a[0], a[0].Dims[0]-m.size(a[1])+1, m.size(a[1]))
	})
	l.add("segment", lists+", int, int -> 1", func(m *machine, a []value) value { return m.rows(a[0], m.size(a[1]), m.size(a[2])) })
	l.add("row", "matrix, int -> row", func(m *machine, a []value) value { return m.vector(m.rows(a[0], m.size(a[1]), 1).Data) })
	l.add("col", "matrix, int -> vector", func(m *machine, a []value) value {
		j := m.position(m.Site, a[1].x(), a[0].Dims[1])
		return m.list(a[0].Dims[0], func(i int) float64 { return a[0].entry(i, j) })
	})
	l.add("block", "matrix, int, int, int, int -> matrix", func(m *machine, a []value) value {
		return m.block(a[0], m.size(a[1]), m.size(a[2]), m.size(a[3]), m.size(a[4]))
	})
	l.add("sub_col", "matrix, int, int, int -> vector", func(m *machine, a []value) value {
		return m.vector(m.block(a[0], m.size(a[1]), m.size(a[2]), m.size(a[3]), 1).Data)
	})
	l.add("sub_row", "matrix, int, int, int -> row", func(m *machine, a []value) value {
		return m.vector(m.block(a[0], m.size(a[1]), m.size(a[2]), 1, m.size(a[3])).Data)
	})
	l.add("diagonal", "matrix -> vector", func(m *machine, a []value) value { return m.diagonal(a[0]) })

	join := func(m *machine, a []value) value { return m.join(a[0], a[1]) }
	l.add("append_array", "T[], T[] -> both", join)
	l.add("append_row", "vector, vector|real -> vector; real, vector -> vector", join)
	l.add("append_col", "row, row|real -> row; real, row -> row", join)
	l.add("append_row", "matrix|row, matrix|row -> matrix", func(m *machine, a []value) value { return m.joinRows(a[0], a[1]) })
	l.add("append_col", "matrix|vector, matrix|vector -> matrix", func(m *machine, a []value) value {
		return m.transpose(m.joinRows(m.transpose(a[0]), m.transpose(a[1])))
	})
}

func (m *machine) diagonal(v value) value {
	return m.list(min(v.Dims[0], v.Dims[1]), func(i int) float64 { return v.entry(i, i) })
}

func (m *machine) diagonalMatrix(v value) value {
	n := len(v.Data)
	d := m.zeros(n, n)
	for i, x := range v.Data {
		d.Data[i*n+i] = x
	}
	return d
}

func (m *machine) identity(n int) value { return m.diagonalMatrix(m.filled(1, n)) }

func (l library) addConstructors() {
	repeat := func(m *machine, a []value) value { return m.repeat(a[0], a[1:]...) }
	l.add("rep_array", "T, int -> 1[]; T, int, int -> 1[][]; T, int, int, int -> 1[][][]", repeat)
	l.add("rep_vector", "real, int -> vector", repeat)
	l.add("rep_row_vector", "real, int -> row", repeat)
	l.add("rep_matrix", "real, int, int -> matrix; row, int -> matrix", repeat)
	l.add("rep_matrix", "vector, int -> matrix", func(m *machine, a []value) value { return m.transpose(repeat(m, a)) })
	l.add("diag_matrix", "vector -> matrix", func(m *machine, a []value) value { return m.diagonalMatrix(a[0]) })
	l.add("identity_matrix", "int -> matrix", func(m *machine, a []value) value { return m.identity(m.size(a[0])) })
	l.add("uniform_simplex", "int -> vector", func(m *machine, a []value) value { return m.filled(1/m.known(a[0].x()), m.size(a[0])) })
	for suffix, result := range map[string]string{"array": "real[]", "int_array": "int[]", "vector": "vector", "row_vector": "row"} {
		l.add("zeros_"+suffix, "int -> "+result, func(m *machine, a []value) value { return m.zeros(m.size(a[0])) })
		l.add("ones_"+suffix, "int -> "+result, func(m *machine, a []value) value { return m.filled(1, m.size(a[0])) })
		l.add("one_hot_"+suffix, "int, int -> "+result, func(m *machine, a []value) value {
			v := m.zeros(m.size(a[0]))
			v.Data[m.position(m.Site, a[1].x(), len(v.Data))] = 1
			return v
		})
		if result != "int[]" {
			l.add("linspaced_"+suffix, "int, real, real -> "+result, linearlySpaced)
		}
	}
	l.add("linspaced_int_array", "int, int, int -> int[]", func(m *machine, a []value) value {
		n, low, high := m.size(a[0]), m.size(a[1]), m.size(a[2])
		if n == 1 {
			low = high
		}
		return m.list(n, func(i int) float64 {
			if span := high - low + 1; span < n { // each is repeated
				return float64(low + i/((n+span-1)/max(span, 1)))
			}
			return float64(low + i*((high-low)/max(n-1, 1)))
		})
	})
}

func linearlySpaced(m *machine, a []value) value {
	n, low, high := m.size(a[0]), m.known(a[1].x()), m.known(a[2].x())
	return m.list(n, func(i int) float64 {
		if i == n-1 {
			return high
		}
		return low + float64(float64(i)*((high-low)/float64(n-1)))
	})
}
