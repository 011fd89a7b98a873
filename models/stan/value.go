package stan

import (
	"slices"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
)

// value is a scalar, an array of any kind in row-major order, or a tuple. One that an expression gives
// is read-only, and may be part of a variable.
type value struct {
	trace.Array
	parts []value
}

// alloc returns room for some numbers. Small values share allocations.
func (m *machine) alloc(n int) []float64 {
	const shared = 512
	if n > shared/8 {
		m.turns += n / numbersToTurn
		return make([]float64, n)
	}
	if len(m.spare) < n {
		m.spare = make([]float64, shared)
	}
	room := m.spare[:n:n]
	m.spare = m.spare[n:]
	return room
}

// dims copies some sizes, so that the caller's can stay on the stack.
func (m *machine) dims(sizes ...int) []int {
	if cap(m.sizes)-len(m.sizes) < len(sizes) {
		m.sizes = make([]int, 0, 128)
	}
	m.sizes = append(m.sizes, sizes...)
	return slices.Clip(m.sizes[len(m.sizes)-len(sizes):])
}

// count multiplies sizes, within the limit.
func (m *machine) count(dims ...int) int {
	size := 1
	for _, n := range dims {
		switch {
		case n < 0:
			m.failf("a size cannot be negative, and this is %d", n)
		case n > 0 && size > ad.MaxSize/n:
			m.failf("this would hold more than the limit of %d numbers", ad.MaxSize)
		}
		size *= n
	}
	return size
}

func (m *machine) zeros(dims ...int) value { return m.shaped(m.alloc(m.count(dims...)), dims...) }

func (m *machine) filled(x float64, dims ...int) value {
	v := m.zeros(dims...)
	for i := range v.Data {
		v.Data[i] = x
	}
	return v
}

func (m *machine) scalar(x float64) value {
	v := value{Array: trace.Array{Data: m.alloc(1)}}
	v.Data[0] = x
	return v
}

// shaped gives numbers a shape, without copying them.
func (m *machine) shaped(data []float64, dims ...int) value {
	return value{Array: trace.Array{Dims: m.dims(dims...), Data: data}}
}

func (m *machine) vector(data []float64) value { return m.shaped(data, len(data)) }

func (m *machine) clone(v value) value {
	v.Data, v.parts = append(m.alloc(len(v.Data))[:0], v.Data...), slices.Clone(v.parts)
	for i, part := range v.parts {
		v.parts[i] = m.clone(part)
	}
	return v
}

func (v value) x() float64 { return v.Data[0] }

// at is entry i, or the scalar that stands for each entry.
func (v value) at(i int) float64 {
	if len(v.Dims) == 0 {
		return v.Data[0]
	}
	return v.Data[i]
}

// row is an entry along the first axis.
func (v value) row(i int) value {
	size := len(v.Data) / v.Dims[0]
	return value{trace.Array{Dims: v.Dims[1:], Data: v.Data[i*size:][:size:size]}, v.eachPart(func(_ int, part value) value {
		return part.row(i)
	})}
}

func (m *machine) size(v value) int { return m.integer(v.x()) }

func (m *machine) sameSizes(a, b []int) {
	if !slices.Equal(a, b) {
		m.failf("the sizes %v and %v do not match", slices.Clone(a), slices.Clone(b))
	}
}

func (m *machine) sameSize(a, b int) {
	if a != b {
		m.failf("the sizes %d and %d do not match", a, b)
	}
}

// choose is where for whole values.
func (m *machine) choose(condition float64, yes, no value) value {
	if !slices.Equal(yes.Dims, no.Dims) {
		m.raise(untraceable, "this size depends on a parameter")
	}
	v := m.clone(yes)
	for i := range v.Data {
		v.Data[i] = m.where(condition, yes.Data[i], no.Data[i])
	}
	for i := range v.parts {
		v.parts[i] = m.choose(condition, yes.parts[i], no.parts[i])
	}
	return v
}
