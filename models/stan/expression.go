package stan

import (
	"cmp"
	"math"

	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// A program is compiled to closures. Scalars have their own kind, which allocates nothing.
type (
	numberCode func(*machine) float64
	valueCode  func(*machine) value
)

// site numbers a place in the program.
func (p *program) site(at stanlang.Pos) int {
	p.sites = append(p.sites, cmp.Or(p.scope.caller, at))
	return len(p.sites) - 1
}

// refuse ends the compilation.
func refuse(at stanlang.Pos, format string, args ...any) {
	panic(&fault{at.Errorf(format, args...), mistake, false})
}

// number compiles an expression whose type is int or real.
func (p *program) number(e *stanlang.Expr) numberCode {
	switch e.Form {
	case stanlang.Number:
		return func(*machine) float64 { return e.Number }
	case stanlang.Name:
		at := e.Variable.Slot
		return func(m *machine) float64 { return m.frame[at].x }
	case stanlang.Indexed:
		return p.lookup(e)
	case stanlang.And, stanlang.Or:
		return p.logical(e)
	case stanlang.Call:
		if code := p.scalarCall(e); code != nil {
			return code
		}
	}
	code := p.compound(e)
	return func(m *machine) float64 { return code(m).x() }
}

// value compiles an expression of any type.
func (p *program) value(e *stanlang.Expr) valueCode {
	if !e.Type.Scalar() {
		return p.compound(e)
	}
	code := p.number(e)
	return func(m *machine) value { return m.scalar(code(m)) }
}

func each[T any](list []*stanlang.Expr, compile func(*stanlang.Expr) T) []T {
	codes := make([]T, len(list))
	for i, e := range list {
		codes[i] = compile(e)
	}
	return codes
}

func (p *program) compound(e *stanlang.Expr) valueCode {
	switch e.Form {
	case stanlang.Name:
		if e.Variable == nil { // a function that is passed to another
			return func(*machine) value { return value{} }
		}
		at := e.Variable.Slot
		return func(m *machine) value { return m.frame[at].v }
	case stanlang.Call:
		return p.call(e)
	case stanlang.Conditional:
		return p.conditional(e)
	case stanlang.Indexed:
		return p.indexed(e)
	case stanlang.Member:
		tuple := p.value(e.Args[0])
		return func(m *machine) value { return tuple(m).parts[int(e.Number)-1] }
	}
	return p.literal(e)
}

func (p *program) literal(e *stanlang.Expr) valueCode {
	entries, site := each(e.Args, p.value), p.site(e.Pos)
	return func(m *machine) value {
		list := m.push(entries)
		m.pop(list)
		switch {
		case e.Form == stanlang.TupleLiteral:
			return m.clone(value{parts: list})
		case len(list) == 0:
			return m.zeros(0)
		}
		m.Site = site
		return m.stack(list)
	}
}

// stack joins values of one shape along a new first axis.
func (m *machine) stack(list []value) value {
	dims := append([]int{len(list)}, list[0].Dims...)
	if list[0].parts != nil {
		return value{trace.Array{Dims: dims}, list[0].eachPart(func(k int, _ value) value {
			members := make([]value, len(list))
			for i, entry := range list {
				members[i] = entry.parts[k]
			}
			return m.stack(members)
		})}
	}
	v := m.zeros(dims...)
	for i, entry := range list {
		m.sameSizes(list[0].Dims, entry.Dims)
		copy(v.row(i).Data, entry.Data)
	}
	return v
}

// push evaluates expressions into a list. After pop, it lasts until the next expression is evaluated.
func (m *machine) push(codes []valueCode) []value {
	for _, code := range codes {
		v := code(m)
		m.args = append(m.args, v)
	}
	return m.args[len(m.args)-len(codes):]
}

func (m *machine) pop(list []value) { m.args = m.args[:len(m.args)-len(list)] }

// within runs code that counts only where an unknown condition is 1. It returns where the function is still live.
func (m *machine) within(condition float64, run func()) (before, after float64) {
	guard, live := m.guard, m.live
	both := func(outer float64) float64 {
		if outer == 1 {
			return condition
		}
		return m.mul(outer, condition)
	}
	m.guard = both(guard)
	if m.live = m.guard; !trace.Same(live, guard) {
		m.live = both(live)
	}
	before = m.live
	run()
	after, m.guard, m.live = m.live, guard, live
	return before, after
}

// sides returns 1 where an unknown condition holds, and 1 where it does not.
func (m *machine) sides(site int, condition float64) (yes, no float64) {
	m.Site = site
	no = m.not(condition)
	return m.sub(1, no), no
}

func (p *program) logical(e *stanlang.Expr) numberCode {
	left, right, site := p.number(e.Args[0]), p.number(e.Args[1]), p.site(e.Pos)
	settled := truth(e.Form == stanlang.Or) // the left side that decides the result
	rest := func(m *machine) float64 {
		x := right(m)
		if !trace.Unknown(x) {
			return truth(x != 0)
		}
		yes, _ := m.sides(site, x)
		return yes
	}
	return func(m *machine) float64 {
		x := left(m)
		if first, known := m.Value(x); known && truth(first != 0) == settled {
			return settled
		} else if known {
			return rest(m)
		}
		open, other := m.sides(site, x)
		if settled == 1 {
			open = other
		}
		second := math.NaN()
		m.within(open, func() { second = rest(m) })
		m.Site = site
		return m.where(open, second, settled)
	}
}

func (p *program) conditional(e *stanlang.Expr) valueCode {
	test, first, second, site := p.number(e.Args[0]), p.value(e.Args[1]), p.value(e.Args[2]), p.site(e.Pos)
	return func(m *machine) value {
		condition := test(m)
		switch outcome, known := m.Value(condition); {
		case known && outcome != 0:
			return first(m)
		case known:
			return second(m)
		}
		var a, b value
		yes, no := m.sides(site, condition)
		m.within(yes, func() { a = first(m) })
		m.within(no, func() { b = second(m) })
		m.Site = site
		return m.choose(condition, a, b)
	}
}
