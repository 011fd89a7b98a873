package stan

import (
	"embed"
	"strings"

	"temper.example/temper/framework/stanlang"
)

// written holds the parts of the library that are in Stan. A call compiles its own copy, whose faults have the call's place.
//
//go:embed library.stan constraints.stan dropped.stan
var written embed.FS

// parse reads the functions of one of those files.
func (l library) parse(name string) []*stanlang.Function {
	text, _ := written.ReadFile(name)
	tree, err := stanlang.Parse(&stanlang.File{Name: name, Text: string(text)}, nil)
	if err == nil {
		err = tree.Check(l)
	}
	if err != nil {
		panic(err) // any test would show it
	}
	return tree.Functions
}

// signatureOf gives that of a function. With deep as "*", its first argument and its result may be arrays.
func signatureOf(f *stanlang.Function, deep string) string {
	var params []string
	for _, v := range f.Params {
		params = append(params, v.Type.String())
	}
	params[0] += deep
	return strings.Join(params, ", ") + " -> " + f.Result.String() + deep
}

func (l library) addWritten() {
	functions, constraints := l.parse("library.stan"), l.parse("constraints.stan")
	for _, f := range functions {
		l.define(f.Name, signatureOf(f, ""), builtin{compile: func(p *program, e *stanlang.Expr) func(*machine, []value) value {
			own := p.called(f, e.Pos, p.isUnnormalised(e), p.passed(e))
			return func(m *machine, a []value) value { return m.invoke(own, a...) }
		}})
	}
	for _, f := range constraints {
		l.define(f.Name, signatureOf(f, "*"), builtin{compile: overArrays(f)})
		if stem, adds := strings.CutSuffix(f.Name, "_jacobian"); adds {
			l.define(stem+"_constrain", signatureOf(f, "*"), builtin{compile: overArrays(f)})
		}
	}
}

// overArrays compiles a constraint for each vector or matrix of an array.
func overArrays(f *stanlang.Function) func(p *program, e *stanlang.Expr) func(*machine, []value) value {
	return func(p *program, e *stanlang.Expr) func(*machine, []value) value {
		own, rank, quiet := p.called(f, e.Pos, false, nil), f.Params[0].Type.Rank(), strings.HasSuffix(e.Name, "_constrain")
		var apply func(m *machine, v value, rest []value) value
		apply = func(m *machine, v value, rest []value) value {
			switch {
			case len(v.Dims) == rank:
				return m.invoke(own, append([]value{v}, rest...)...)
			case v.Dims[0] == 0:
				return m.zeros(make([]int, len(v.Dims)-rank+f.Result.Rank())...)
			}
			results := make([]value, v.Dims[0])
			for i := range results {
				results[i] = apply(m, v.row(i), rest)
			}
			return m.stack(results)
		}
		return func(m *machine, a []value) (result value) {
			if quiet {
				m.jacobianOf(func() { result = apply(m, a[0], a[1:]) })
				return result
			}
			return apply(m, a[0], a[1:])
		}
	}
}
