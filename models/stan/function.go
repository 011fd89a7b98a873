package stan

import (
	"cmp"
	"fmt"
	"slices"

	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// function is a function that the program defines.
type function struct {
	*stanlang.Function
	body statementCode
}

// activation is a call that is running.
type activation struct {
	function *function
	caller   *activation
	depth    int
	result   value
	answered bool // it has returned, at least where a branch on a parameter was taken
}

// depthOf is how many calls one of f counts as. A deeply nested body takes more of the stack.
func depthOf(f *stanlang.Function) int { return 1 + f.Nesting/levelsToCall }

// variant tells apart the compiled forms of one function.
type variant struct {
	*stanlang.Function
	varying string         // of its arguments, if it drops constants
	caller  stanlang.Pos   // if it is of the library
	block   stanlang.Block // so that each knows whether it prints
}

// function compiles one of the program's, with all its constants.
func (p *program) function(f *stanlang.Function) *function {
	return p.called(f, stanlang.Pos{}, false, nil)
}

// called compiles a function for a call. The place of that is given only for a function of the library.
func (p *program) called(f *stanlang.Function, caller stanlang.Pos, unnormalised bool, varying []bool) *function {
	key := variant{Function: f, caller: cmp.Or(p.scope.caller, caller), block: p.block}
	if unnormalised {
		key.varying = fmt.Sprint(varying)
	}
	if p.functions[key] == nil {
		switch at := cmp.Or(key.caller, f.Pos); {
		case p.scope.depth > maxCallDepth:
			refuse(at, "functions call each other deeper than the limit of %d", maxCallDepth)
		case len(p.sites) > maxSites:
			refuse(at, "with a copy of each density for each kind of call, the program has over %d parts", maxSites)
		}
		p.functions[key] = &function{Function: f}
		outer, inMessage := p.enter(f, caller, unnormalised, varying), p.inMessage
		p.inMessage = false
		p.functions[key].body = p.statement(f.Body)
		p.scope, p.inMessage = outer, inMessage
	}
	return p.functions[key]
}

// enter begins the scope of a function, and returns the one before.
func (p *program) enter(f *stanlang.Function, caller stanlang.Pos, unnormalised bool, varying []bool) (outer scope) {
	outer = p.scope
	p.scope = scope{
		unnormalised: unnormalised, varying: map[*stanlang.Variable][]bool{}, locals: slices.Contains(varying, true),
		caller: cmp.Or(outer.caller, caller), depth: outer.depth + depthOf(f),
	}
	for i := 0; i < len(f.Params) && varying != nil; i++ {
		n := len(members(f.Params[i].Type))
		p.scope.varying[f.Params[i]], varying = varying[:n], varying[n:]
	}
	return outer
}

// callee compiles the function of the program that e calls or names.
func (p *program) callee(e *stanlang.Expr, varying func() []bool) *function {
	if p.isUnnormalised(e) {
		return p.called(e.Function, stanlang.Pos{}, true, varying())
	}
	return p.function(e.Function)
}

// invoke runs a function.
func (m *machine) invoke(f *function, args ...value) value {
	call, frame, live, site := &activation{function: f, caller: m.call}, m.frame, m.live, m.Site
	if m.call != nil {
		call.depth = m.call.depth + depthOf(f.Function)
	}
	if call.depth >= maxCallDepth {
		m.failf("functions call each other deeper than the limit of %d", maxCallDepth)
	}
	for outer := m.call; outer != nil && trace.Unknown(live); outer = outer.caller {
		if outer.function == f {
			m.raise(untraceable, "the end of this recursion depends on a parameter")
		}
	}
	m.spend(1)
	first := len(m.frames)
	m.frames = slices.Grow(m.frames, f.Slots)[:first+f.Slots]
	m.frame, m.call = m.frames[first:], call
	for i, v := range args {
		m.bind(&m.frame[i], f.Params[i].Type, v)
	}
	f.body(m)
	m.Site = site
	if !call.answered && f.Result.Base != stanlang.Void {
		m.failf("%s ended without returning a value", f.Name)
	}
	m.frame, m.call, m.live, m.frames = frame, call.caller, live, m.frames[:first]
	return call.result
}

func (p *program) userCall(e *stanlang.Expr) valueCode {
	f := p.callee(e, func() []bool { return p.passed(e) })
	args, site := each(e.Args, p.value), p.site(e.Pos)
	pure := e.Type.Scalar() && !hasEffects(f.Name)
	return func(m *machine) (result value) {
		list := m.push(args)
		m.Site = site
		if pure && m.records() {
			result = m.traceOrDefer(f, list)
		} else {
			result = m.invoke(f, list...)
		}
		m.pop(list)
		return result
	}
}
