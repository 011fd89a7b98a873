package stan

import (
	"slices"

	ad "temper.example/temper/framework/autodiff"

	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// flatten joins x[i][j] into x[i, j], which is the same while the first brackets hold single indices.
func flatten(e *stanlang.Expr) (base *stanlang.Expr, indices []stanlang.Index) {
	base, indices = e.Args[0], e.Indices
	for base.Form == stanlang.Indexed && allSingle(base.Indices) {
		base, indices = base.Args[0], slices.Concat(base.Indices, indices)
	}
	return base, indices
}

func allSingle(indices []stanlang.Index) bool {
	return !slices.ContainsFunc(indices, func(i stanlang.Index) bool { return !i.Single() })
}

// position turns an index, which counts from 1, into an offset.
func (m *machine) position(site int, index float64, size int) int {
	if index >= 1 && index <= float64(size) {
		return int(index) - 1
	}
	m.Site = site
	i := m.integer(index)
	if i < 1 || i > size {
		m.failf("the index %d is out of range: it must be from 1 to %d", i, size)
	}
	return i - 1
}

// positions compiles single indices.
func (p *program) positions(indices []stanlang.Index) (codes []numberCode, sites []int) {
	for _, i := range indices {
		codes, sites = append(codes, p.number(i.At)), append(sites, p.site(i.At.Pos))
	}
	return codes, sites
}

// entry compiles the place of one number of a variable.
func (p *program) entry(e *stanlang.Expr) func(*machine) *float64 {
	base, indices := flatten(e)
	codes, sites := p.positions(indices)
	pick := func(m *machine, v *value) *float64 {
		offset := 0
		for k, code := range codes {
			offset = offset*v.Dims[k] + m.position(sites[k], code(m), v.Dims[k])
		}
		return &v.Data[offset]
	}
	if base.Form != stanlang.Name {
		whole := p.value(base)
		return func(m *machine) *float64 { return pick(m, new(whole(m))) }
	}
	at := base.Variable.Slot
	return func(m *machine) *float64 { return pick(m, &m.frame[at].v) }
}

// lookup compiles the reading of one number. An index that depends on a parameter chooses among the entries of its axis.
func (p *program) lookup(e *stanlang.Expr) numberCode {
	base, indices := flatten(e)
	codes, sites := p.positions(indices)
	read := func(m *machine, v *value) float64 {
		offset := 0
		for k, code := range codes {
			index, size := code(m), v.Dims[k]
			if !(index >= 1 && index <= float64(size)) {
				rest := []float64{index}
				for _, code := range codes[k+1:] {
					rest = append(rest, code(m))
				}
				return m.pick(v.Data, v.Dims[k:], offset, rest, sites[k:])
			}
			offset = offset*size + int(index) - 1
		}
		return v.Data[offset]
	}
	if base.Form != stanlang.Name {
		whole := p.value(base)
		return func(m *machine) float64 { return read(m, new(whole(m))) }
	}
	at := base.Variable.Slot
	return func(m *machine) float64 { return read(m, &m.frame[at].v) }
}

var opLookup = &trace.Op{
	Roles: []trace.Role{trace.Whole, trace.Entry},
	Build: func(a []ad.Value) ad.Value { return a[0].Lookup(a[1].Shift(-1)) },
}

func (m *machine) pick(data []float64, dims []int, offset int, indices []float64, sites []int) float64 {
	const shortAxis, longAxis = 32, 4096 // a look-up costs little to run, but the whole axis to record
	if len(indices) == 0 {
		return data[offset]
	}
	index, size := indices[0], dims[0]
	entry := func(i int) float64 { return m.pick(data, dims[1:], offset*size+i, indices[1:], sites[1:]) }
	if _, known := m.Value(index); known || size == 0 || size > longAxis {
		return entry(m.position(sites[0], index, size))
	}
	entries := m.list(size, entry)
	x := entries.x()
	if m.Site = sites[0]; size > shortAxis {
		x = m.Call(opLookup, entries.Array, m.scalar(index).Array)
	}
	for i := 1; i < size && size <= shortAxis; i++ {
		x = m.where(m.Apply(opEqual, index, float64(i+1)), entries.Data[i], x)
	}
	m.holds(m.inside(index, 1, float64(size)))
	return x
}

// selection is part of an array: runs of numbers, at the given offsets.
type selection struct {
	dims   []int
	first  int
	others []int // the offsets from first, or nil for just one run
	run    int
}

// axis is the positions that one index picks: a list, or else count of them from the first.
type axis struct {
	first, count int
	list         []int
	single       bool
}

func (p *program) axis(i stanlang.Index, at stanlang.Pos) func(m *machine, size int) axis {
	if i.At != nil {
		at = i.At.Pos
	}
	site := p.site(at)
	switch {
	case i.Single():
		index := p.number(i.At)
		return func(m *machine, size int) axis { return axis{first: m.position(site, index(m), size), count: 1} }
	case i.At != nil:
		indices := p.value(i.At)
		return func(m *machine, size int) axis {
			v := indices(m)
			list := make([]int, len(v.Data))
			for k, index := range v.Data {
				list[k] = m.position(site, index, size)
			}
			return axis{count: len(list), list: list}
		}
	}
	from, to := p.optional(i.From), p.optional(i.To)
	return func(m *machine, size int) axis {
		first, last := from(m, 1), to(m, float64(size))
		m.Site = site
		if m.integer(last) < m.integer(first) {
			return axis{}
		}
		start := m.position(site, first, size)
		return axis{first: start, count: m.position(site, last, size) - start + 1}
	}
}

func (p *program) optional(e *stanlang.Expr) func(m *machine, absent float64) float64 {
	if e == nil {
		return func(_ *machine, absent float64) float64 { return absent }
	}
	code := p.number(e)
	return func(m *machine, _ float64) float64 { return code(m) }
}

// indices compiles indices into the positions that they pick along each axis.
func (p *program) indices(indices []stanlang.Index, at stanlang.Pos) func(m *machine, dims []int) []axis {
	codes, site := make([]func(*machine, int) axis, len(indices)), p.site(at)
	for k, i := range indices {
		codes[k] = p.axis(i, at)
	}
	return func(m *machine, dims []int) []axis {
		first := len(m.axes)
		for k, code := range codes {
			a := code(m, dims[k])
			a.single = indices[k].Single()
			m.axes = append(m.axes, a)
		}
		axes := m.axes[first:] // they last until the next expression is evaluated
		m.axes, m.Site = m.axes[:first], site
		return axes
	}
}

func (m *machine) selection(axes []axis, dims []int) selection {
	kept := make([]int, 0, 8)
	for _, a := range axes {
		if !a.single {
			kept = append(kept, a.count)
		}
	}
	s := selection{dims: m.dims(append(kept, dims[len(axes):]...)...), run: m.count(dims[len(axes):]...)}
	stride := s.run
	for k := len(axes) - 1; k >= 0; k-- {
		m.widen(&s, axes[k], stride)
		stride *= dims[k]
	}
	return s
}

// widen adds an outer axis to a selection.
func (m *machine) widen(s *selection, a axis, stride int) {
	s.first += a.first * stride
	if a.count == 0 || s.run == 0 {
		*s = selection{dims: s.dims}
		return
	}
	if a.list == nil && (a.count == 1 || s.others == nil && s.run == stride) {
		s.run *= a.count
		return
	}
	inner := s.others
	if inner == nil {
		inner = []int{0}
	}
	s.others = make([]int, 0, m.count(a.count, len(inner), s.run)/s.run)
	for i := range a.count {
		if a.list != nil {
			i = a.list[i]
		}
		for _, offset := range inner {
			s.others = append(s.others, i*stride+offset)
		}
	}
}

func (p *program) indexed(e *stanlang.Expr) valueCode {
	base, indices := flatten(e)
	if allSingle(indices) && e.Type.Numeric() {
		return p.element(p.value(base), indices)
	}
	whole, axes := p.value(base), p.indices(indices, e.Pos)
	return func(m *machine) value {
		v := whole(m)
		return m.part(v, axes(m, v.Dims))
	}
}

// element is [program.lookup] for an entry that has many numbers, such as a row.
func (p *program) element(whole valueCode, indices []stanlang.Index) valueCode {
	codes, sites := p.positions(indices)
	return func(m *machine) value {
		v := whole(m)
		for k, code := range codes {
			index := code(m)
			if !trace.Unknown(index) || len(v.Data) == 0 {
				v = v.row(m.position(sites[k], index, v.Dims[0]))
				continue
			}
			rest := []float64{index}
			for _, code := range codes[k+1:] {
				rest = append(rest, code(m))
			}
			chosen := m.zeros(v.Dims[len(rest):]...)
			dims, sites := append(slices.Clone(v.Dims[:len(rest)]), len(chosen.Data)), append(slices.Clone(sites[k:]), sites[k])
			for i := range chosen.Data {
				chosen.Data[i] = m.pick(v.Data, dims, 0, append(rest, float64(i+1)), sites)
			}
			return chosen
		}
		return v
	}
}

func (m *machine) part(v value, axes []axis) value {
	s := m.selection(axes, v.Dims)
	switch {
	case v.parts != nil:
		v.parts = v.eachPart(func(_ int, part value) value { return m.part(part, axes) })
	case s.others == nil:
		v.Data = v.Data[min(s.first, len(v.Data)):][:s.run:s.run]
	default:
		picked := m.alloc(len(s.others) * s.run)
		for i, offset := range s.others {
			if s.run == 1 {
				picked[i] = v.Data[s.first+offset]
			} else {
				copy(picked[i*s.run:], v.Data[s.first+offset:][:s.run])
			}
		}
		v.Data = picked
	}
	v.Dims = s.dims
	return v
}
