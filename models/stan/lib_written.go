package stan

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"

	"temper.example/temper/framework/stanlang"
)

// These parts of the library are in Stan. A call compiles its own copy, whose faults have the call's place.
var (
	//go:embed library.stan
	functionsText string
	//go:embed constraints.stan
	constraintsText string
	//go:embed dropped.stan
	droppedText string
)

var wholeLibrary = sync.OnceValue(func() library {
	l := maps.Clone(builtins())
	l.addWritten()
	return l
})

// libraryFor leaves those parts out if it can, since they take longer to read than most programs do.
func libraryFor(calls []string) library {
	if slices.ContainsFunc(calls, func(name string) bool {
		density := "real " + strings.TrimSuffix(stanlang.Normalised(name), "_lpdf") + "_lpdf("
		return name == "target" || strings.HasSuffix(name, "constrain") || strings.HasSuffix(name, "_jacobian") ||
			strings.Contains(functionsText, density) || strings.Contains(functionsText, "real "+name+"(")
	}) {
		return wholeLibrary()
	}
	return builtins()
}

// parse reads some of those functions.
func (l library) parse(text string) []*stanlang.Function {
	tree, err := stanlang.Parse(&stanlang.File{Name: "the library", Text: text}, nil)
	if err == nil {
		err = tree.Check(l)
	}
	if err != nil {
		panic(err) // the tests read them all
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
	functions, constraints := l.parse(functionsText), l.parse(constraintsText)
	for _, f := range functions {
		signature := signatureOf(f, "")
		if strings.HasPrefix(f.Name, "hypergeometric") {
			signature = strings.ReplaceAll(signature, "vector", "list")
		}
		l.define(f.Name, signature, builtin{compile: func(p *program, e *stanlang.Expr) func(*machine, []value) value {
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
		inverse, inside := strings.HasSuffix(e.Name, "_unconstrain"), mustBeDefined(e.Name)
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
			result = apply(m, a[0], a[1:])
			for i := 0; inverse && i < len(result.Data); i++ {
				m.checkUnlessUsed(result.Data[i], inside, result.Data[i:i+1])
			}
			return result
		}
	}
}
