package stanlang

import (
	"fmt"
	"slices"
	"strings"
)

func (c *checker) statement(s Statement) {
	switch s := s.(type) {
	case *Declaration:
		c.declaration(s, false)
	case *Assignment:
		c.assignment(s)
	case *Increment:
		c.increment(s)
	case *Tilde:
		c.tilde(s)
	case *For:
		c.loop(s)
	case *While:
		c.want(s.Condition, Type{Base: Int}, "a condition")
		c.repeated(s.Body)
	case *If:
		c.want(s.Condition, Type{Base: Int}, "a condition")
		c.statement(s.Then)
		c.statement(s.Else)
	case *Group:
		defer c.endScope(len(c.declared))
		for _, inner := range s.Body {
			c.statement(inner)
		}
	case *Jump:
		c.jump(s)
	case *Message:
		for _, e := range s.Args {
			if e.Form != String {
				c.expr(e)
			}
		}
	case *Effect:
		c.call(s.Expr)
		if s.Type.Base != Void {
			fail(s.Pos, "the result of %s is not used; only a void function can stand as a statement", s.Name)
		}
	}
}

func (c *checker) repeated(body Statement) {
	c.loops++
	c.statement(body)
	c.loops--
}

func (c *checker) loop(s *For) {
	defer c.endScope(len(c.declared))
	s.Type = Type{Base: Int}
	if s.Last != nil {
		c.want(s.First, s.Type, "the start of a loop")
		c.want(s.Last, s.Type, "the end of a loop")
	} else {
		s.Type = c.expr(s.First)
		s.dataOnly = !s.First.Varies
		switch {
		case s.Type.Arrays > 0:
			s.Type.Arrays--
		case s.Type.Rank() > 0:
			s.Type.Base = Real
		default:
			fail(s.First.Pos, "a loop goes through a range, an array, a vector or a matrix, not %v", s.Type)
		}
	}
	c.declare(s.Variable)
	c.repeated(s.Body)
}

func (c *checker) jump(s *Jump) {
	switch {
	case s.Word != "return":
		if c.loops == 0 {
			fail(s.Pos, "%s is only for use in a loop", s.Word)
		}
	case c.function == nil:
		fail(s.Pos, "return is only for use in a function")
	case (s.Value == nil) != (c.function.Result.Base == Void):
		fail(s.Pos, "%s returns %v", c.function.Name, c.function.Result)
	case s.Value != nil:
		c.want(s.Value, c.function.Result, "the result of "+c.function.Name)
	}
}

func (c *checker) assignment(s *Assignment) {
	t := c.expr(s.Left)
	c.assignable(s.Left)
	checkTargets(s.Left)
	if s.operator != "" {
		if s.operator[0] == '.' && t.Scalar() || s.operator == "/" && c.expr(s.Right).Is(Matrix) {
			fail(s.Pos, "the operator %s= cannot take %s", s.operator, listTypes([]Type{t, c.expr(s.Right)}))
		}
		s.Right = operation(token{Pos: s.Pos, text: s.operator + "="}, operators[s.operator].name, s.Left, s.Right)
	}
	c.want(s.Right, t, "the right side")
}

func (c *checker) assignable(e *Expr) {
	switch e.Form {
	case TupleLiteral:
		for _, part := range e.Args {
			c.assignable(part)
		}
	case Indexed, Member:
		inner := e.Args[0]
		if inner.Form == TupleLiteral || slices.ContainsFunc(inner.Indices, func(i Index) bool { return !i.Single() }) {
			fail(e.Pos, "on the left side, only the last brackets can hold a range or an array of indices")
		}
		c.assignable(inner)
	case Name:
		if e.Variable.fixed {
			fail(e.Pos, "%s cannot be assigned to: it is a loop's variable or a function's argument", e.Name)
		}
		if e.Variable.block != c.block {
			fail(e.Pos, "%s cannot be assigned to outside the %v block", e.Name, e.Variable.block)
		}
	default:
		fail(e.Pos, "only a variable, or part of one, can be assigned to")
	}
}

// checkTargets refuses a left side whose meaning would depend on the order in which its parts are assigned to.
func checkTargets(left *Expr) {
	var paths []string // of variables and their members, whatever the indices
	var indices []Index
	var visit func(e *Expr, members string)
	visit = func(e *Expr, members string) {
		switch indices = append(indices, e.Indices...); e.Form {
		case Name:
			path := e.Name + "." + members
			if slices.ContainsFunc(paths, func(other string) bool { return strings.HasPrefix(path, other) || strings.HasPrefix(other, path) }) {
				fail(e.Pos, "%s is assigned to twice here", e.Name)
			}
			paths = append(paths, path)
		case Member:
			members = fmt.Sprint(e.Number, ".", members)
		}
		for _, part := range e.Args {
			visit(part, members)
		}
	}
	visit(left, "")
	for _, i := range indices {
		i.has(func(e *Expr) bool {
			if e.Form == Name && slices.ContainsFunc(paths, func(path string) bool { return strings.HasPrefix(path, e.Name+".") }) {
				fail(e.Pos, "%s is assigned to here, so it cannot be read in an index of the left side", e.Name)
			}
			return false
		})
	}
}

func (c *checker) increment(s *Increment) {
	switch {
	case s.Jacobian && !c.within([]Block{TransformedParameters}, "_jacobian"):
		fail(s.Pos, "jacobian += is only for the transformed parameters block and functions that end in _jacobian")
	case !s.Jacobian && !c.within([]Block{Model}, "_lp"):
		fail(s.Pos, "target += is only for the model block and functions that end in _lp")
	case !c.expr(s.Value).Numeric():
		fail(s.Value.Pos, "%v cannot be added to the target", s.Value.Type)
	}
}

func (c *checker) exists(name string) bool {
	return c.functions[name] != nil || len(c.library.Signatures(name)) > 0
}

func (c *checker) tilde(s *Tilde) {
	e := s.Density
	family := e.Name
	if !c.within([]Block{Model}, "_lp") {
		fail(s.Pos, "~ is only for the model block and functions that end in _lp")
	}
	switch discrete := c.expr(e.Args[0]).Base == Int; {
	case c.exists(family+"_lpmf") && (discrete || !c.exists(family+"_lpdf")):
		e.Name += "_lpmf"
	case c.exists(family + "_lpdf"):
		e.Name += "_lpdf"
	default:
		c.unknown(e, "distribution", "_lpdf", "_lpmf")
	}
	c.call(e)
	for _, bound := range []*Expr{s.Lower, s.Upper} {
		if bound != nil {
			c.want(bound, Type{Base: min(Real, outcome(e))}, "a bound of this truncation")
		}
	}
	switch {
	case s.Lower == nil && s.Upper == nil:
	case e.Function != nil:
		s.LogMass = logMass(s, family)
		c.want(s.LogMass, Type{Base: Real}, "the mass of a truncation")
	case !c.exists(family + "_lcdf"):
		fail(e.Pos, "truncation of %s is not supported", family)
	}
}

func outcome(density *Expr) Base {
	if strings.HasSuffix(density.Name, "_lpmf") {
		return Int
	}
	return Real
}

// logMass writes the log probability between the bounds of s with the tails that the program defines.
func logMass(s *Tilde, family string) *Expr {
	e := s.Density
	if !e.Args[0].Type.Scalar() && slices.ContainsFunc(e.Args[1:], func(a *Expr) bool { return !a.Type.Scalar() }) {
		fail(e.Pos, "a distribution that the program defines can be truncated for many outcomes only if its arguments are scalars; use a loop")
	}
	tail := func(suffix string, x *Expr) *Expr {
		return &Expr{Pos: e.Pos, Form: Call, Name: family + suffix, Args: append([]*Expr{x}, e.Args[1:]...), bar: true}
	}
	lower := s.Lower
	if lower != nil && outcome(e) == Int {
		lower = operation(token{Pos: e.Pos, text: "-"}, "subtract", lower, &Expr{Pos: e.Pos, Number: 1, Type: Type{Base: Int}})
	}
	switch {
	case lower == nil:
		return tail("_lcdf", s.Upper)
	case s.Upper == nil:
		return tail("_lccdf", lower)
	}
	return &Expr{Pos: e.Pos, Form: Call, Name: "log_diff_exp", Args: []*Expr{tail("_lcdf", s.Upper), tail("_lcdf", lower)}}
}
