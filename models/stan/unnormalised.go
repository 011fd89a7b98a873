package stan

import (
	"slices"
	"strings"

	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// In ~, _lupdf and _lupmf, Stan drops the terms of a density that are of a data type. In a mixture, or in a branch on
// a parameter, that changes the posterior, so the same ones are dropped here. Only a ~ that is sure to be
// reached keeps them, since an evidence needs them.

// scope is what the code that is being compiled knows of its caller. Stan gives types to a function anew for each call.
type scope struct {
	unnormalised bool
	// varying says, for each member of a variable, whether it is of a type that can depend on a parameter.
	// It holds the arguments and the variables of loops.
	varying map[*stanlang.Variable][]bool
	locals  bool         // whether the other real variables are
	caller  stanlang.Pos // of a function of the library; else unset
	depth   int          // of the calls that led here
}

// members lists the types in a tuple, or else t alone.
func members(t stanlang.Type) (list []stanlang.Type) {
	for _, part := range t.Parts {
		list = append(list, members(part)...)
	}
	if list == nil {
		return []stanlang.Type{t}
	}
	return list
}

func (p *program) varyingOf(list []*stanlang.Expr) []bool {
	return slices.Concat(each(list, p.varying)...)
}

// varying says, for each member of e, whether Stan gives it a type that can depend on a parameter.
func (p *program) varying(e *stanlang.Expr) (list []bool) {
	varies := e.ReadsParameter() && p.scope.locals
	switch e.Form {
	case stanlang.Name:
		if own, found := p.scope.varying[e.Variable]; found {
			return own
		}
	case stanlang.Indexed:
		return p.varying(e.Args[0])
	case stanlang.TupleLiteral:
		return p.varyingOf(e.Args)
	case stanlang.Member:
		list = p.varying(e.Args[0])
		for _, before := range e.Args[0].Type.Parts[:int(e.Number)-1] {
			list = list[len(members(before)):]
		}
		return list[:len(members(e.Type))]
	case stanlang.Call:
		varies = e.Name == "target" || slices.Contains(p.passed(e), true)
	}
	for _, t := range members(e.Type) {
		list = append(list, varies && t.Numeric() && t.Base != stanlang.Int)
	}
	return list
}

// passed is varying for the arguments of a call. An int that reads a parameter takes its type if it is promoted for a
// density or for a function of the program.
func (p *program) passed(call *stanlang.Expr) (list []bool) {
	for i, a := range call.Args {
		own := p.varying(a)
		if a.Type.Is(stanlang.Int) && a.ReadsParameter() && p.scope.locals {
			own = []bool{call.Function != nil && call.Function.Params[i].Type.Is(stanlang.Real) ||
				call.Function == nil && p.isUnnormalised(call) && matches(p.builtin(call).params[i], parseType("real"))}
		}
		list = append(list, own...)
	}
	return list
}

// isUnnormalised reports whether e names a density, or a function with ~ in it, that is to drop its constants.
func (p *program) isUnnormalised(e *stanlang.Expr) bool {
	return p.scope.unnormalised && (p.stated[e] || stanlang.Normalised(e.Name) != e.Name || strings.HasSuffix(e.Name, "_lp"))
}

// termsOf reads the function that has the terms of a family, and those that it may call. It is nil if there is none.
func (p *program) termsOf(family string) *stanlang.Function {
	const start = "\n  real "
	_, rest, found := strings.Cut(droppedText, start+family+"_terms(")
	if found && p.droppedTerms[family] == nil {
		shared, _, _ := strings.Cut(droppedText, "\n\n")
		own, _, _ := strings.Cut(rest, "}")
		functions := p.library.parse(shared + start + "terms(" + own + "}}")
		p.droppedTerms[family] = functions[len(functions)-1]
	}
	return p.droppedTerms[family]
}

// Stan drops nothing from these, even if all their arguments are data.
var neverDropped = []string{"ordered_probit", "lkj_cov"}

// dropping is what one call of a built-in density leaves out.
type dropping struct {
	all      bool
	terms    *function // gives the sum for one outcome; nil if there are none
	varying  []bool    // by argument
	optional bool      // it is a ~
}

// dropping returns nil if the call e keeps all its terms.
func (p *program) dropping(b *builtin, e *stanlang.Expr) *dropping {
	if !p.isUnnormalised(e) {
		return nil
	}
	family := e.Name[:strings.LastIndexByte(e.Name, '_')]
	d := &dropping{varying: p.passed(e), optional: p.stated[e]}
	if d.all = !slices.Contains(d.varying, true) && !slices.Contains(neverDropped, family); d.all {
		return d
	}
	f, varying := p.termsOf(family), d.varying
	if f == nil {
		return nil
	}
	if at := b.linear; at > 0 {
		varying = slices.Replace(slices.Clone(varying), at, at+3, slices.Contains(varying[at:at+3], true))
	}
	outer := p.enter(f, e.Pos, false, varying)
	sum := p.dataTerms(f.Body.(*stanlang.Group).Body[0].(*stanlang.Jump).Value)
	if sum != nil {
		d.terms = &function{f, p.statement(&stanlang.Jump{Pos: e.Pos, Word: "return", Value: sum})}
	}
	if p.scope = outer; sum == nil {
		return nil
	}
	return d
}

// dataTerms returns a sum with 0 for each term that is not of a data type, or nil if that is all of them.
func (p *program) dataTerms(e *stanlang.Expr) *stanlang.Expr {
	switch {
	case !p.varying(e)[0]:
		return e
	case e.Name != "add" && e.Name != "subtract":
		return nil
	}
	sum := *e
	if sum.Args = each(e.Args, p.dataTerms); sum.Args[0] == nil && sum.Args[1] == nil {
		return nil
	}
	if i := slices.Index(sum.Args, nil); i >= 0 {
		sum.Args[i] = &stanlang.Expr{Form: stanlang.Number, Type: e.Type}
	}
	return &sum
}

// keeps reports whether the terms can stay, because they are one finite number wherever the parameters are.
// An int can depend on those, though its type is data.
func (d *dropping) keeps(m *machine, density float64, unknown func(arg int) bool) bool {
	keeps := d.optional && m.records() && m.live == 1 && !m.program.readsTarget && (trace.Unknown(density) || density-density == 0)
	for i, varies := range d.varying {
		keeps = keeps && (varies || !unknown(i))
	}
	m.dropped = m.dropped || !keeps
	return keeps
}

func (d *dropping) sum(m *machine, args []value) float64 {
	return m.invoke(d.terms, args[:len(d.terms.Params)]...).x()
}

// fromEntry takes the terms from the density of one number.
func (d *dropping) fromEntry(m *machine, density float64, x []float64) float64 {
	switch {
	case d.keeps(m, density, func(i int) bool { return trace.Unknown(x[i]) }):
		return density
	case d.all:
		return 0
	}
	list := m.unflattened(x, make([][]int, len(x)))
	defer m.pop(list)
	return m.sub(density, d.sum(m, list))
}

// withoutConstants takes them from a density that is given whole arrays. Any other function stays as it is.
func (p *program) withoutConstants(b *builtin, e *stanlang.Expr, run func(*machine, []value) value) func(*machine, []value) value {
	d := p.dropping(b, e)
	if d == nil {
		return run
	}
	site := p.site(e.Pos)
	return func(m *machine, args []value) value {
		density := run(m, args)
		switch m.Site = site; {
		case d.keeps(m, density.x(), func(i int) bool { return slices.ContainsFunc(args[i].Data, trace.Unknown) }):
			return density
		case d.all:
			return m.scalar(0)
		case b.cases == nil:
			return m.scalar(m.sub(density.x(), d.sum(m, args)))
		}
		var terms []float64
		b.cases(m, args, func(own []value) {
			if len(own[0].Data) > 0 {
				terms = append(terms, d.sum(m, own))
			}
		})
		return m.scalar(m.sub(density.x(), m.Sum(terms)))
	}
}
