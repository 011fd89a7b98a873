package stan

import (
	"slices"
	"strings"

	"temper.example/temper/framework/stanlang"
)

// A loop is deferred by itself only if it is narrow. Each result costs a reverse pass, and each operand a slope.
const (
	mostLoopResults  = 8
	mostLoopOperands = 64      // each time that it runs,
	fewLoopOperands  = 1 << 15 // unless they are this few in all
	mostRecordings   = 16      // of the density, each of which finds one more loop to defer
)

// closedLoop is a loop that does nothing but give values to some variables.
type closedLoop struct {
	site       int
	code       statementCode
	used, made []*stanlang.Variable // from outside it, but for the data; and those of them that it assigns to
}

// deferrable lets a loop be deferred, if it is closed.
func (p *program) deferrable(s stanlang.Statement, code statementCode) statementCode {
	l := &closedLoop{site: p.site(s.At()), code: code}
	var own []*stanlang.Variable
	for _, d := range slices.Concat(p.Declarations(stanlang.Data), p.Declarations(stanlang.TransformedData)) {
		own = append(own, d.Variable)
	}
	if !l.scan(s, &own) {
		return code
	}
	l.made = slices.DeleteFunc(slices.Clone(l.used), func(v *stanlang.Variable) bool { return !assigns(s, v.Slot) })
	return func(m *machine) flow {
		if m.deferredLoops[l] {
			l.record(m)
			return onward
		}
		outer := m.loop
		m.loop = l
		end := code(m)
		m.loop = outer
		return end
	}
}

// scan notes the variables that a statement uses, other than its own, and reports whether it is closed.
func (l *closedLoop) scan(s stanlang.Statement, own *[]*stanlang.Variable) bool {
	var expressions []*stanlang.Expr
	var inner []stanlang.Statement
	switch s := s.(type) {
	case nil:
	case *stanlang.Declaration:
		if s.Sized.Parts != nil {
			return false
		}
		*own, expressions = append(*own, s.Variable), append(slices.Clone(s.Sized.Sizes), s.Value)
	case *stanlang.Assignment:
		if s.Left.Form == stanlang.TupleLiteral {
			return false
		}
		expressions = []*stanlang.Expr{s.Left, s.Right}
	case *stanlang.For:
		*own, expressions, inner = append(*own, s.Variable), []*stanlang.Expr{s.First, s.Last}, []stanlang.Statement{s.Body}
	case *stanlang.While:
		expressions, inner = []*stanlang.Expr{s.Condition}, []stanlang.Statement{s.Body}
	case *stanlang.If:
		expressions, inner = []*stanlang.Expr{s.Condition}, []stanlang.Statement{s.Then, s.Else}
	case *stanlang.Group:
		inner = s.Body
	case *stanlang.Message:
		expressions = s.Args
	case *stanlang.Effect:
		expressions = []*stanlang.Expr{s.Expr}
	case *stanlang.Jump:
		return s.Word != "return"
	default:
		return false
	}
	open := func(e *stanlang.Expr) bool {
		if v := e.Variable; v != nil && !slices.Contains(*own, v) && !slices.Contains(l.used, v) {
			l.used = append(l.used, v)
		}
		return e.Form == stanlang.Call && (hasEffects(e.Name) || e.Name == "target")
	}
	return !slices.ContainsFunc(expressions, func(e *stanlang.Expr) bool { return e.Has(open) }) &&
		!slices.ContainsFunc(inner, func(s stanlang.Statement) bool { return !l.scan(s, own) })
}

// hasEffects reports whether a function may do more than give its result.
func hasEffects(name string) bool {
	return slices.ContainsFunc([]string{"_lp", "_jacobian", "_rng"}, func(s string) bool { return strings.HasSuffix(name, s) })
}

func (m *machine) values(variables []*stanlang.Variable) (list []value, size int) {
	for _, v := range variables {
		list = append(list, m.frame[v.Slot].value(m, v.Type))
		size += len(list[len(list)-1].Data)
	}
	return list, size
}

func (l *closedLoop) record(m *machine) {
	args, operands := m.values(l.used)
	_, size := m.values(l.made)
	m.Site = l.site
	if !m.canDefer(args) {
		l.code(m)
		return
	}
	if size > mostLoopResults || operands > mostLoopOperands && float64(operands)*m.repeats > fewLoopOperands {
		m.raise(untraceable, "the path through this loop depends on a parameter")
	}
	slots, inFunction := len(m.frame), m.call != nil
	results := m.callDeferred(args, size, func(m *machine, args []value) []float64 {
		if inFunction {
			m.frame = make([]slot, slots)
		}
		for i, v := range l.used {
			m.bind(&m.frame[v.Slot], v.Type, m.clone(args[i]))
		}
		l.code(m)
		made, _ := m.values(l.made)
		numbers, _ := flattened([]float64{}, made)
		return numbers
	})
	for _, v := range l.made {
		if s := &m.frame[v.Slot]; v.Type.Scalar() {
			m.set(v.Slot, &s.x, results[0])
			results = results[1:]
		} else {
			m.setAll(v.Slot, s.v.Data, results[:len(s.v.Data)])
			results = results[len(s.v.Data):]
		}
	}
}
