package stan

import (
	"math"
	"slices"

	"temper.example/temper/framework/stanlang"
)

func typeOf(e *stanlang.Expr) stanlang.Type { return e.Type }

func (p *program) builtin(e *stanlang.Expr) *builtin {
	p.mayDraw = p.mayDraw || e.Draws()
	b, _ := p.library.find(stanlang.Normalised(e.Name), each(e.Args, typeOf))
	return b
}

func (p *program) entries(b *builtin, e *stanlang.Expr) func(*machine, []float64) float64 {
	if (e.Name == "pow" || e.Name == "elt_pow") && e.Args[1].Form == stanlang.Number && e.Args[1].Number == 2 {
		return func(m *machine, x []float64) float64 { return m.square(x[0]) }
	}
	if b.term == nil {
		return guarded(e.Name, b.entries)
	}
	wary := !p.added[e]
	if d := p.dropping(b, e); d != nil {
		return func(m *machine, x []float64) float64 { return d.fromEntry(m, b.term(m, x, wary), x) }
	}
	return func(m *machine, x []float64) float64 { return b.term(m, x, wary) }
}

// scalarCall compiles a function of entries on scalars, and returns nil for any other call.
func (p *program) scalarCall(e *stanlang.Expr) numberCode {
	if e.Function != nil || slices.ContainsFunc(e.Args, func(a *stanlang.Expr) bool { return !a.Type.Scalar() }) {
		return nil
	}
	f := p.entries(p.builtin(e), e)
	if f == nil {
		return nil
	}
	args, site := each(e.Args, p.number), p.site(e.Pos)
	apply := func(m *machine) float64 {
		first := len(m.numbers) - len(args)
		m.Site = site
		y := f(m, m.numbers[first:])
		m.numbers = m.numbers[:first]
		return y
	}
	if len(args) == 2 {
		return arithmetic(e.Name, args[0], args[1], func(m *machine, x, y float64) float64 {
			m.numbers = append(m.numbers, x, y)
			return apply(m)
		})
	}
	return func(m *machine) float64 {
		for _, code := range args {
			x := code(m)
			m.numbers = append(m.numbers, x)
		}
		return apply(m)
	}
}

// arithmetic does the commonest operations in place. An unknown operand gives NaN, and so the general way.
func arithmetic(name string, a, b numberCode, general func(m *machine, x, y float64) float64) numberCode {
	settle := func(m *machine, x, y, result float64) float64 {
		if math.IsNaN(result) {
			return general(m, x, y)
		}
		return result
	}
	switch name {
	case "add":
		return func(m *machine) float64 { x, y := a(m), b(m); return settle(m, x, y, x+y) }
	case "subtract":
		return func(m *machine) float64 { x, y := a(m), b(m); return settle(m, x, y, x-y) }
	case "multiply":
		return func(m *machine) float64 { x, y := a(m), b(m); return settle(m, x, y, x*y) }
	}
	return func(m *machine) float64 { return general(m, a(m), b(m)) }
}

func (p *program) call(e *stanlang.Expr) valueCode {
	if e.Function != nil {
		return p.userCall(e)
	}
	b := p.builtin(e)
	run := b.run
	switch f := p.entries(b, e); {
	case b.compile != nil:
		run = b.compile(p, e)
	case b.term != nil:
		run = func(m *machine, a []value) value { return m.summed(f, a...) }
	case f != nil:
		run = func(m *machine, a []value) value { return m.entrywise(f, a...) }
	}
	if b.term == nil {
		run = p.withoutConstants(b, e, run)
	}
	args, site := each(e.Args, p.value), p.site(e.Pos)
	return func(m *machine) value {
		list := m.push(args)
		m.Site = site
		v := run(m, list)
		m.pop(list)
		return v
	}
}

// entrywise applies f to containers of one shape, and scalars.
func (m *machine) entrywise(f func(m *machine, x []float64) float64, args ...value) value {
	var dims []int
	for _, a := range args {
		if len(dims) == 0 {
			dims = a.Dims
		} else if len(a.Dims) > 0 {
			m.sameSizes(dims, a.Dims)
		}
	}
	v, x := m.zeros(dims...), m.alloc(len(args))
	for i := range v.Data {
		for k := range args {
			x[k] = args[k].at(i)
		}
		v.Data[i] = f(m, x)
	}
	return v
}
