package stan

import (
	"slices"

	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// again reports whether a loop goes on after its body ended so, and else how the loop ends.
func (f flow) again() (bool, flow) {
	if f == returned {
		return false, returned
	}
	return f != broken, onward
}

func (p *program) loop(s *stanlang.For) statementCode {
	at, body, site := s.Slot, p.statement(s.Body), p.site(s.Pos)
	run := func(m *machine, turns int, enter func(i int) bool) (end flow) {
		outer := m.repeats
		m.repeats *= float64(turns)
		for i, more := 0, true; more && enter(i); i++ {
			m.Site = site
			m.spend(1)
			more, end = body(m).again()
		}
		m.repeats = outer
		return end
	}
	if s.Last == nil {
		whole := p.value(s.First)
		return func(m *machine) flow {
			v := whole(m)
			if s.First.Type.Is(stanlang.Matrix) { // row by row, as CmdStan goes, whatever its manual says
				v = m.vector(v.Data)
			}
			return run(m, v.Dims[0], func(i int) bool {
				if i < v.Dims[0] {
					m.bind(&m.frame[at], s.Type, v.row(i))
				}
				return i < v.Dims[0]
			})
		}
	}
	from, to, moves := p.number(s.First), p.number(s.Last), changes(s.Body, s.Last)
	whole := func(m *machine, code numberCode) int {
		x := code(m)
		m.Site = site
		return m.integer(x)
	}
	return func(m *machine) flow {
		first, last := whole(m, from), whole(m, to)
		return run(m, last-first+1, func(i int) bool {
			if moves && i > 0 {
				last = whole(m, to)
			}
			m.frame[at].x = float64(first + i)
			return first+i <= last
		})
	}
}

// changes reports whether an expression may have another value after a statement.
func changes(s stanlang.Statement, e *stanlang.Expr) bool {
	return e.Has(func(e *stanlang.Expr) bool { return e.Draws() || e.Variable != nil && assigns(s, e.Variable.Slot) })
}

func assigns(s stanlang.Statement, variable int) bool {
	switch s := s.(type) {
	case *stanlang.Assignment:
		return s.Left.Form == stanlang.TupleLiteral || owner(s.Left) == variable
	case *stanlang.For:
		return assigns(s.Body, variable)
	case *stanlang.While:
		return assigns(s.Body, variable)
	case *stanlang.If:
		return assigns(s.Then, variable) || assigns(s.Else, variable)
	case *stanlang.Group:
		return slices.ContainsFunc(s.Body, func(inner stanlang.Statement) bool { return assigns(inner, variable) })
	}
	return false
}

func (m *machine) bind(s *slot, t stanlang.Type, v value) {
	if t.Scalar() {
		s.x = v.x()
	} else {
		s.v = v
	}
}

func (s *slot) value(m *machine, t stanlang.Type) value {
	if t.Scalar() {
		return m.scalar(s.x)
	}
	return s.v
}

func (p *program) while(s *stanlang.While) statementCode {
	condition, body, site := p.number(s.Condition), p.statement(s.Body), p.site(s.Pos)
	return func(m *machine) (end flow) {
		for more := true; more; more, end = body(m).again() {
			x := condition(m)
			m.Site = site
			m.spend(whileTurn)
			if m.known(x) == 0 {
				break
			}
		}
		return end
	}
}

func (p *program) branch(s *stanlang.If) statementCode {
	test, first, second, site := p.number(s.Condition), p.statement(s.Then), p.statement(s.Else), p.site(s.Pos)
	side := func(m *machine, condition float64, code statementCode) (live float64, changed bool) {
		m.Site = site
		before, after := m.within(condition, func() {
			switch code(m) {
			case returned:
				m.live = 0
			case broken, continued:
				m.raise(untraceable, "the end of this loop depends on a parameter")
			}
		})
		return after, !trace.Same(before, after)
	}
	return func(m *machine) flow {
		condition := test(m)
		switch outcome, known := m.Value(condition); {
		case known && outcome != 0:
			return first(m)
		case known:
			return second(m)
		}
		yes, no := m.sides(site, condition)
		a, leftFirst := side(m, yes, first)
		b, leftSecond := side(m, no, second)
		if a == 0 && b == 0 {
			return returned
		}
		if leftFirst || leftSecond {
			m.Site = site
			m.live = m.add(a, b)
		}
		return onward
	}
}

func (p *program) jump(s *stanlang.Jump) statementCode {
	if s.Value == nil {
		end := map[string]flow{"break": broken, "continue": continued, "return": returned}[s.Word]
		return func(*machine) flow { return end }
	}
	code, site := p.value(s.Value), p.site(s.Pos)
	return func(m *machine) flow {
		v := code(m)
		m.Site = site
		switch {
		case m.call.answered:
			v = m.choose(m.live, v, m.call.result)
		case trace.Unknown(m.live): // the function may go on, and change the variable
			v = m.clone(v)
		}
		m.call.result, m.call.answered = v, true
		return returned
	}
}
