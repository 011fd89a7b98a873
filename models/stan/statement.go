package stan

import (
	"fmt"
	"math"
	"strings"

	"temper.example/temper/framework/stanlang"
)

// flow says how a statement ended.
type flow int

const (
	onward flow = iota
	continued
	broken
	returned
)

type statementCode func(*machine) flow

func (p *program) statement(s stanlang.Statement) statementCode {
	switch s := s.(type) {
	case *stanlang.Declaration:
		return p.declaration(s)
	case *stanlang.Assignment:
		return p.assignment(s)
	case *stanlang.Increment:
		return p.increment(s.Value, s.Jacobian)
	case *stanlang.Tilde:
		return p.tilde(s)
	case *stanlang.For:
		p.scope.varying[s.Variable] = p.varying(s.First)
		return p.deferrable(s, p.loop(s))
	case *stanlang.While:
		return p.deferrable(s, p.while(s))
	case *stanlang.If:
		return p.branch(s)
	case *stanlang.Group:
		return p.sequence(s.Body)
	case *stanlang.Jump:
		return p.jump(s)
	case *stanlang.Message:
		return p.message(s)
	case *stanlang.Effect:
		code := p.call(s.Expr)
		return func(m *machine) flow {
			code(m)
			return onward
		}
	}
	return p.sequence(nil)
}

func (p *program) sequence(list []stanlang.Statement) statementCode {
	codes := make([]statementCode, len(list))
	for i, s := range list {
		codes[i] = p.statement(s)
	}
	if len(codes) == 1 {
		return codes[0]
	}
	return func(m *machine) flow {
		for _, code := range codes {
			if f := code(m); f != onward {
				return f
			}
		}
		return onward
	}
}

// undefined is what a variable holds before it is assigned to.
func undefined(t stanlang.Type) float64 {
	if t.Base == stanlang.Int {
		return math.MinInt32
	}
	return math.NaN()
}

// sizes compiles the sizes of a declared type.
func (p *program) sizes(s *stanlang.Sized) func(*machine) []int {
	codes, site := each(s.Sizes, p.number), p.site(s.Pos)
	return func(m *machine) []int {
		dims := make([]int, 0, 4)
		for _, code := range codes {
			size := code(m)
			m.Site = site
			dims = append(dims, m.integer(size))
		}
		m.count(dims...)
		return m.dims(dims...)
	}
}

// blank compiles the making of an undefined value.
func (p *program) blank(s *stanlang.Sized) valueCode {
	sizes, parts := p.sizes(s), make([]valueCode, len(s.Parts))
	for i := range parts {
		parts[i] = p.blank(member(s, i))
	}
	if len(parts) == 0 {
		return func(m *machine) value { return m.filled(undefined(s.Type), sizes(m)...) }
	}
	return func(m *machine) (v value) {
		v.Dims = sizes(m)
		for _, part := range parts {
			v.parts = append(v.parts, part(m))
		}
		return v
	}
}

func (p *program) declaration(d *stanlang.Declaration) statementCode {
	at, site := d.Slot, p.site(d.Pos)
	if d.Type.Scalar() {
		initial, blank := p.optional(d.Value), undefined(d.Type)
		return func(m *machine) flow {
			s := &m.frame[at]
			s.x, s.guard = blank, m.guard
			s.x = initial(m, blank)
			return onward
		}
	}
	blank := p.blank(d.Sized)
	var initial valueCode
	if d.Value != nil {
		initial = p.value(d.Value)
	}
	return func(m *machine) flow {
		m.frame[at] = slot{v: blank(m), guard: m.guard}
		if initial != nil {
			v := initial(m)
			m.Site = site
			m.overwrite(at, m.frame[at].v, v)
		}
		return onward
	}
}

func (p *program) assignment(s *stanlang.Assignment) statementCode {
	if !s.Left.Type.Scalar() {
		store, right := p.store(s.Left, s.Pos), p.value(s.Right)
		return func(m *machine) flow {
			store(m, right(m))
			return onward
		}
	}
	variable, place, right, site := owner(s.Left), p.scalarPlace(s.Left), p.number(s.Right), p.site(s.Pos)
	return func(m *machine) flow {
		x := right(m)
		to := place(m)
		m.Site = site
		m.set(variable, to, x)
		return onward
	}
}

func (p *program) increment(e *stanlang.Expr, jacobian bool) statementCode {
	p.added[e] = true
	code, site := p.value(e), p.site(e.Pos)
	return func(m *machine) flow {
		total, terms := &m.target, code(m).Data
		if jacobian {
			total = &m.jacobian
		}
		m.Site = site
		for _, x := range terms {
			m.increment(total, x)
		}
		return onward
	}
}

func (p *program) message(s *stanlang.Message) statementCode {
	site := p.site(s.Pos)
	p.prints[p.block] = p.prints[p.block] || s.Word == "print"
	p.mayStop = p.mayStop || s.Word == "fatal_error"
	pieces := each(s.Args, func(e *stanlang.Expr) func(*machine) string {
		if e.Form == stanlang.String {
			return func(*machine) string { return e.Name }
		}
		p.inMessage = true
		code := p.value(e)
		p.inMessage = false
		return func(m *machine) string { return m.format(code(m)) }
	})
	text := func(m *machine) string {
		var b strings.Builder
		for _, piece := range pieces {
			b.WriteString(piece(m))
		}
		m.Site = site
		return b.String()
	}
	return func(m *machine) flow {
		switch m.Site = site; {
		case s.Word == "print":
			if m.output != nil {
				_, _ = fmt.Fprintln(m.output, text(m))
			}
		case m.holds(0):
			m.rejects = true
		case s.Word == "fatal_error":
			panic(&fault{s.Errorf("%s", text(m)), mistake, true})
		default:
			m.rejectf("%s", text(m))
		}
		return onward
	}
}

func (m *machine) format(v value) string {
	var entries []string
	switch {
	case v.parts != nil && len(v.Dims) == 0:
		for _, part := range v.parts {
			entries = append(entries, m.format(part))
		}
		return "(" + strings.Join(entries, ",") + ")"
	case len(v.Dims) == 0:
		return m.show(v.x())
	}
	for i := range v.Dims[0] {
		entries = append(entries, m.format(v.row(i)))
	}
	return "[" + strings.Join(entries, ",") + "]"
}
