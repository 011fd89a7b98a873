package stan

import (
	"slices"

	"temper.example/temper/framework/stanlang"
)

func types(names ...string) []stanlang.Type {
	list := make([]stanlang.Type, len(names))
	for i, name := range names {
		list[i] = parseType(name)
	}
	return list
}

// addCaller adds a function whose first argument is a function of the program.
func (l library) addCaller(names, signatures string, callback func([]stanlang.Type) ([]stanlang.Type, stanlang.Type),
	run func(m *machine, f *function, a []value) value,
) {
	compile := func(p *program, e *stanlang.Expr) func(*machine, []value) value {
		f := p.callee(e.Args[0], func() []bool { // only reduce_sum takes a density, to which it gives the ends of a slice
			return slices.Concat(p.varying(e.Args[1]), []bool{false, false}, p.varyingOf(e.Args[3:]))
		})
		return func(m *machine, a []value) value { return run(m, f, slices.Clone(a[1:])) }
	}
	l.define(names, signatures, builtin{compile: compile, callback: callback})
}

func (l library) addHigherOrder() {
	// The whole sum is one slice: the work is spread by vector operations and chains, not by threads.
	l.addCaller("reduce_sum reduce_sum_static", "function, T[], int, ... -> real",
		func(args []stanlang.Type) ([]stanlang.Type, stanlang.Type) {
			return slices.Concat(args[1:2], types("int", "int"), args[3:]), parseType("real")
		},
		func(m *machine, f *function, a []value) value {
			m.positive("the grain size", a[1])
			if a[0].Dims[0] == 0 {
				return m.scalar(0)
			}
			return m.invoke(f, slices.Concat([]value{a[0], m.scalar(1), m.scalar(float64(a[0].Dims[0]))}, a[2:])...)
		})
	l.addCaller("map_rect", "function, vector, vector[], real[][], int[][] -> vector",
		func([]stanlang.Type) ([]stanlang.Type, stanlang.Type) {
			return types("vector", "vector", "real[]", "int[]"), parseType("vector")
		},
		func(m *machine, f *function, a []value) value {
			m.sameSize(a[1].Dims[0], a[2].Dims[0])
			m.sameSize(a[1].Dims[0], a[3].Dims[0])
			var all []float64
			for job := range a[1].Dims[0] {
				all = append(all, m.invoke(f, a[0], a[1].row(job), a[2].row(job), a[3].row(job)).Data...)
			}
			return m.vector(all)
		})
}
