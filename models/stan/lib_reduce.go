package stan

import (
	"math"
	"slices"

	"temper.example/temper/framework/autodiff/trace"
)

// fold combines numbers in pairs, so that the steps that wait for each other are few.
func (m *machine) fold(op *trace.Op, x []float64, empty float64) float64 {
	switch len(x) {
	case 0:
		return empty
	case 1:
		return x[0]
	}
	return m.Apply(op, m.fold(op, x[:len(x)/2], empty), m.fold(op, x[len(x)/2:], empty))
}

func (m *machine) mapped(v value, f func(x float64) float64) value {
	result := m.zeros(v.Dims...)
	for i, x := range v.Data {
		result.Data[i] = f(x)
	}
	return result
}

func (m *machine) notEmpty(v value) value {
	if len(v.Data) == 0 {
		m.failf("this needs at least one entry")
	}
	return v
}

func (m *machine) mean(v value) float64 {
	return m.div(m.Sum(m.notEmpty(v).Data), float64(len(v.Data)))
}

func (m *machine) dotSelf(v value) float64 { return m.Sum(m.mapped(v, m.square).Data) }

func (m *machine) variance(v value) float64 {
	if len(v.Data) == 1 {
		return 0
	}
	mean := m.mean(v)
	return m.div(m.dotSelf(m.mapped(v, func(x float64) float64 { return m.sub(x, mean) })), float64(len(v.Data)-1))
}

func (m *machine) dot(a, b value) float64 {
	m.sameSize(len(a.Data), len(b.Data))
	return m.Dot(a.Data, b.Data)
}

func (m *machine) combine(op *trace.Op, a, b value) value {
	return m.entrywise(func(m *machine, x []float64) float64 { return m.Apply(op, x...) }, a, b)
}

func (m *machine) squaredDistance(a, b value) float64 { return m.dotSelf(m.combine(trace.Sub, a, b)) }

func (m *machine) logSoftmax(v value) value {
	total := m.LogSumExp(v.Data)
	return m.mapped(v, func(x float64) float64 { return m.sub(x, total) })
}

func (m *machine) cumulativeSum(v value) value {
	total := 0.0
	return m.mapped(v, func(x float64) float64 {
		total = m.add(total, x)
		return total
	})
}

func (l library) addReductions() {
	reduce := func(names, signatures string, f func(m *machine, v value) float64) {
		l.addNumber(names, signatures, func(m *machine, a []value) float64 { return f(m, a[0]) })
	}
	const counted, measured = "int[] -> int; list|matrix -> real", "list|matrix -> real"
	reduce("sum", counted, func(m *machine, v value) float64 { return m.Sum(v.Data) })
	reduce("prod", counted, func(m *machine, v value) float64 { return m.fold(trace.Mul, v.Data, 1) })
	for name, op := range map[string]*trace.Op{"min": opMin, "max": opMax} {
		reduce(name, "int[] -> int", func(m *machine, v value) float64 { return m.fold(op, m.notEmpty(v).Data, 0) })
		reduce(name, measured, func(m *machine, v value) float64 { return m.fold(op, v.Data, -op.Eval(math.Inf(1), math.Inf(-1))) })
	}
	reduce("mean", measured, (*machine).mean)
	reduce("variance", measured, (*machine).variance)
	reduce("sd", measured, func(m *machine, v value) float64 { return m.sqrt(m.variance(v)) })
	reduce("log_sum_exp", measured, func(m *machine, v value) float64 { return m.LogSumExp(v.Data) })
	reduce("dot_self", "vector|row -> real", (*machine).dotSelf)
	reduce("norm2", "list -> real", func(m *machine, v value) float64 { return m.sqrt(m.dotSelf(v)) })
	reduce("norm1", "list -> real", func(m *machine, v value) float64 {
		return m.Sum(m.mapped(v, func(x float64) float64 { return m.Apply(opAbs, x) }).Data)
	})
	reduce("trace", "matrix -> real", func(m *machine, v value) float64 { return m.Sum(m.diagonal(v).Data) })

	const pairs = "vector|row, vector|row -> real"
	l.addNumber("dot_product", pairs+"; real[], real[] -> real", func(m *machine, a []value) float64 { return m.dot(a[0], a[1]) })
	l.addNumber("squared_distance", pairs+"; real, real -> real", func(m *machine, a []value) float64 {
		return m.squaredDistance(a[0], a[1])
	})
	l.addNumber("distance", pairs, func(m *machine, a []value) float64 { return m.sqrt(m.squaredDistance(a[0], a[1])) })

	l.add("cumulative_sum", "list -> 1", func(m *machine, a []value) value { return m.cumulativeSum(a[0]) })
	l.add("log_softmax", "vector -> 1", func(m *machine, a []value) value { return m.logSoftmax(a[0]) })
	l.add("softmax", "vector -> 1", func(m *machine, a []value) value { return m.mapped(m.logSoftmax(a[0]), m.exp) })
	l.addNumber("log_mix", "list, list|vector[]|row[] -> real", func(m *machine, a []value) float64 {
		if slices.ContainsFunc(a[0].Data, func(x float64) bool { return !m.areNumbers(x) || !m.notOutside(x, 0, 1) }) {
			m.rejectf("the weights of log_mix must be between 0 and 1, not %s", m.format(a[0]))
		}
		weights, total := m.mapped(a[0], m.log), 0.0
		mix := func(logs value) float64 {
			return m.checkUnlessUsed(m.LogSumExp(m.combine(trace.Add, weights, logs).Data), refuseNaN, logs.Data)
		}
		if len(a[1].Dims) == 1 {
			return mix(a[1])
		}
		for i := range a[1].Dims[0] {
			total = m.add(total, mix(a[1].row(i)))
		}
		return total
	})
	l.add("quantile", "list, real -> real; list, real[] -> real[]", quantiles)
	l.addRowProducts()
}

// quantiles interpolates between order statistics, as R does by default.
func quantiles(m *machine, a []value) value {
	x, order := m.notEmpty(a[0]).Data, m.order(a[0], 1)
	return m.mapped(a[1], func(p float64) float64 {
		if p = m.known(p); !(p >= 0 && p <= 1) {
			m.rejectf("a quantile's probability must be from 0 to 1, not %v", p)
		}
		whole, part := math.Modf(p * float64(len(x)-1))
		low, high := x[order[int(whole)]], x[order[min(int(whole)+1, len(x)-1)]]
		return m.add(m.mul(1-part, low), m.mul(part, high))
	})
}

func (l library) addRowProducts() {
	matrices := map[string]func(*machine, value) value{
		"vector": (*machine).asColumn, "row": (*machine).asRow, "matrix": func(_ *machine, v value) value { return v },
	}
	for _, pattern := range []string{"vector", "row", "matrix"} {
		asMatrix := matrices[pattern]
		byRows := func(m *machine, a, b value) value {
			m.sameSizes(a.Dims, b.Dims)
			return m.list(a.Dims[0], func(i int) float64 { return m.dot(a.row(i), b.row(i)) })
		}
		rows := func(m *machine, a []value) value { return byRows(m, asMatrix(m, a[0]), asMatrix(m, a[len(a)-1])) }
		columns := func(m *machine, a []value) value {
			return byRows(m, m.transpose(asMatrix(m, a[0])), m.transpose(asMatrix(m, a[len(a)-1])))
		}
		l.add("rows_dot_self", pattern+" -> vector", rows)
		l.add("rows_dot_product", pattern+", "+pattern+" -> vector", rows)
		l.add("columns_dot_self", pattern+" -> row", columns)
		l.add("columns_dot_product", pattern+", "+pattern+" -> row", columns)
	}
}
