package stanlang

import (
	"maps"
	"slices"
	"strings"

	"temper.example/temper/framework"
)

// Library describes the built-in functions, operators among them.
type Library interface {
	Names() []string
	// Signatures says in words what a function takes. It is empty if there is none of that name.
	Signatures(name string) []string
	// Result gives the type of a call, if the function takes such arguments.
	Result(name string, args []Type) (Type, bool)
	// Callback gives the type of the function that is the first argument of a call that Result accepts.
	Callback(name string, args []Type) (params []Type, result Type)
	// DataOnly reports whether an argument of a function, counted from 0, may not depend on a parameter.
	DataOnly(name string, arg int) bool
	// Reserves reports whether a program may not define a function of this name for just these types.
	Reserves(name string, params []Type) bool
}

type checker struct {
	library   Library
	functions map[string][]*Function
	variables map[string]*Variable
	declared  []string // in order, so that a scope can end
	slots     int
	block     Block
	function  *Function // being checked, if any
	loops     int
}

// Check resolves the names of p and gives its expressions types. Its error is an [*Error].
func (p *Program) Check(library Library) (err error) {
	defer catch(&err)
	c := &checker{library: library, functions: map[string][]*Function{}, variables: map[string]*Variable{}}
	for _, f := range p.Functions {
		c.announce(f)
	}
	for _, f := range p.Functions {
		c.define(f)
	}
	c.function, c.slots = nil, 0
	for b := Data; b <= GeneratedQuantities; b++ {
		c.block = b
		if b == Model {
			c.statement(&Group{Body: p.Blocks[b]})
			continue
		}
		for _, s := range p.Blocks[b] {
			if d, ok := s.(*Declaration); ok {
				c.declaration(d, true)
			} else {
				c.statement(s)
			}
		}
	}
	p.Slots = c.slots
	return nil
}

func (f *Function) paramTypes() []Type {
	types := make([]Type, len(f.Params))
	for i, v := range f.Params {
		types[i] = v.Type
	}
	return types
}

func hasSuffix(name string, suffixes ...string) bool {
	return slices.ContainsFunc(suffixes, func(s string) bool { return strings.HasSuffix(name, s) })
}

func (c *checker) announce(f *Function) {
	types := f.paramTypes()
	switch {
	case hasSuffix(f.Name, "_lupdf", "_lupmf"):
		fail(f.Pos, "define this function as _lpdf or _lpmf; the unnormalised form comes with it")
	case hasSuffix(f.Name, "_lpdf", "_lpmf") && len(types) == 0, hasSuffix(f.Name, probabilities...) && !f.Result.Is(Real):
		fail(f.Pos, "a density or a distribution function takes the outcome first and returns a real")
	case hasSuffix(f.Name, "_lpdf") && types[0].Base == Int:
		fail(f.Pos, "the outcome of an _lpdf function cannot be an int; call it _lpmf")
	case hasSuffix(f.Name, "_lpmf") && !types[0].hasInts():
		fail(f.Pos, "the outcome of an _lpmf function must be an int; call it _lpdf")
	case c.library.Reserves(f.Name, types):
		fail(f.Pos, "%s%s is a built-in function already; give this one another name", f.Name, listTypes(types))
	}
	for i, other := range c.functions[f.Name] {
		if !slices.EqualFunc(types, other.paramTypes(), Type.Equal) {
			continue
		}
		sameData := slices.EqualFunc(f.Params, other.Params, func(a, b *Variable) bool { return a.dataOnly == b.dataOnly })
		if other.Body != nil || f.Body == nil || !other.Result.Equal(f.Result) || !sameData {
			fail(f.Pos, "%s%s is declared already, at %v", f.Name, listTypes(types), other.Pos)
		}
		c.functions[f.Name][i] = f
		return
	}
	c.functions[f.Name] = append(c.functions[f.Name], f)
}

func (c *checker) define(f *Function) {
	if f.Body == nil {
		if slices.Contains(c.functions[f.Name], f) {
			fail(f.Pos, "%s is declared but never defined", f.Name)
		}
		return
	}
	defer c.endScope(len(c.declared))
	c.function, c.slots = f, 0
	for _, v := range f.Params {
		c.declare(v)
	}
	c.statement(f.Body)
	if f.Result.Base != Void && !leaves(f.Body) {
		fail(f.Pos, "%s can reach its end without returning a value", f.Name)
	}
	f.Slots = c.slots
}

// leaves reports whether s always returns or rejects.
func leaves(s Statement) bool {
	switch s := s.(type) {
	case *Jump:
		return s.Word == "return"
	case *Message:
		return s.Word != "print"
	case *If:
		return leaves(s.Then) && leaves(s.Else)
	case *Group:
		return slices.ContainsFunc(s.Body, leaves)
	case *While:
		return (s.Condition.Form == Number && s.Condition.Number != 0 || leaves(s.Body)) && !breaks(s.Body)
	case *For:
		return leaves(s.Body) && !breaks(s.Body)
	}
	return false
}

// breaks reports whether s may end the loop that it is in.
func breaks(s Statement) bool {
	switch s := s.(type) {
	case *Jump:
		return s.Word == "break"
	case *If:
		return breaks(s.Then) || breaks(s.Else)
	case *Group:
		return slices.ContainsFunc(s.Body, breaks)
	}
	return false
}

func (c *checker) declare(v *Variable) {
	if other := c.variables[v.Name]; other != nil {
		fail(v.Pos, "%s is declared already, at %v", v.Name, other.Pos)
	}
	if Normalised(v.Name) != v.Name {
		fail(v.Pos, "only a function's name can end in _lupdf or _lupmf")
	}
	v.Slot, v.block = c.slots, c.block
	v.dataOnly = v.dataOnly || c.block == Data || c.block == TransformedData
	c.slots++
	c.variables[v.Name], c.declared = v, append(c.declared, v.Name)
}

func (c *checker) endScope(outer int) {
	for _, name := range c.declared[outer:] {
		delete(c.variables, name)
	}
	c.declared = c.declared[:outer]
}

func (c *checker) variable(e *Expr) *Variable {
	v := c.variables[e.Name]
	if v == nil {
		fail(e.Pos, "no variable %s is declared here; %s", e.Name, framework.Suggest(e.Name, slices.Sorted(maps.Keys(c.variables))))
	}
	return v
}

func (c *checker) declaration(d *Declaration, top bool) {
	switch {
	case !top && d.Sized.Constrained():
		fail(d.Sized.Pos, "a local variable cannot have a constraint")
	case top && (c.block == Parameters || c.block == TransformedParameters) && d.Type.hasInts():
		fail(d.Sized.Pos, "a variable of the %v block cannot be an int", c.block)
	case d.Value != nil && (c.block == Data || c.block == Parameters):
		fail(d.Value.Pos, "a variable of the %v block cannot be given a value", c.block)
	}
	c.sized(d.Sized, top)
	c.declare(d.Variable)
	if d.Value != nil {
		c.want(d.Value, d.Type, "the value of "+d.Name)
	}
}

func (c *checker) sized(s *Sized, top bool) {
	for _, size := range s.Sizes {
		c.want(size, Type{Base: Int}, "a size")
		if top && size.Has(func(e *Expr) bool { return e.Draws() || e.Variable != nil && !e.Variable.dataOnly }) {
			fail(size.Pos, "a size in the %v block can depend only on data, and cannot be drawn at random", c.block)
		}
	}
	for _, part := range s.Parts {
		c.sized(part, top)
	}
	scalar := Type{Base: min(s.Type.Base, Real)}
	for _, bound := range []*Expr{s.Lower, s.Upper, s.Offset, s.Multiplier} {
		if bound == nil {
			continue
		}
		t := c.expr(bound)
		if !scalar.Accepts(t) && !s.Type.Equal(t) {
			fail(bound.Pos, "a constraint on %v must be one %v or of that same type, not %v", s.Type, scalar, t)
		}
	}
}

func (c *checker) want(e *Expr, t Type, what string) {
	got := c.expr(e)
	if !t.Accepts(got) {
		fail(e.Pos, "%s must be of type %v, not %v", what, t, got)
	}
}

// within reports whether the code being checked is in one of the blocks, or in a function with one of the suffixes.
func (c *checker) within(blocks []Block, suffixes ...string) bool {
	if c.function != nil {
		return hasSuffix(c.function.Name, suffixes...)
	}
	return slices.Contains(blocks, c.block)
}
