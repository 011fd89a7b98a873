package stan

import (
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework/autodiff/solve"
	"temper.example/temper/framework/stanlang"
)

// addSolver adds a function that solves an equation. The program's function takes the types that unknowns names,
// and then those of the call's arguments from first to end; to the last, if end is 0.
func (l library) addSolver(names, signature string, unknowns []string, result string, first, end int,
	pose func(m *machine, a []value) problem,
) {
	l.define(names, "function, "+signature, builtin{
		callback: func(args []stanlang.Type) ([]stanlang.Type, stanlang.Type) {
			return slices.Concat(types(unknowns...), between(args[1:], first, end)), parseType(result)
		},
		compile: func(p *program, e *stanlang.Expr) func(*machine, []value) value {
			site := &solverSite{function: p.function(e.Args[0].Function), name: e.Name}
			return func(m *machine, a []value) value {
				return site.solve(m, pose(m, a[1:]), slices.Clone(between(a[1:], first, end)))
			}
		},
	})
}

func between[T any](list []T, first, end int) []T {
	if end == 0 {
		return list[first:]
	}
	return list[first:end]
}

// options reads a relative and an absolute tolerance, and a limit on steps.
func (m *machine) options(a []value) solve.Options {
	m.positive("a tolerance, or a limit on steps,", a[:3]...)
	absolute := math.MaxFloat64
	for _, x := range a[1].Data {
		absolute = min(absolute, m.known(x))
	}
	return solve.Options{Relative: m.known(a[0].x()), Absolute: absolute, MaxSteps: int(min(math.Ceil(m.known(a[2].x())), 1<<53))}
}

func (l library) addEquations() {
	l.addODEs("ode_rk45 ode_ckrk", "integrate_ode integrate_ode_rk45", solve.Options{Relative: 1e-6, Absolute: 1e-6, MaxSteps: 1e6})
	l.addODEs("ode_adams ode_bdf", "integrate_ode_adams integrate_ode_bdf", solve.Options{Relative: 1e-10, Absolute: 1e-10, MaxSteps: 1e8})
	l.addSolver("ode_adjoint_tol_ctl",
		"vector, real, real[], real, vector, real, vector, real, real, int, int, int, int, int, ... -> vector[]",
		[]string{"real", "vector"}, "vector", 14, 0, func(m *machine, a []value) problem {
			return m.ode(a, m.options([]value{a[3], a[4], a[9]}))
		})

	for _, tolerance := range []string{"", ", real"} {
		l.addSolver("integrate_1d", "real, real, real[], real[], int[]"+tolerance+" -> real", []string{"real", "real"}, "real", 2, 5,
			func(m *machine, a []value) problem {
				p := problem{unknowns: [][]int{nil, nil}, results: 1, given: []value{a[0], a[1]}}
				if len(a) > 5 {
					m.positive("the tolerance", a[5])
					p.options.Relative = m.known(a[5].x())
				}
				p.newSolver = solve.NewIntegral
				return p
			})
	}

	limits := map[[2]string]int{{"solve_newton", "algebra_solver_newton"}: 200, {"solve_powell", "algebra_solver"}: 1000}
	for names, steps := range limits {
		plain := func(m *machine, a []value) problem { return m.root(a[0], solve.Options{MaxSteps: steps}) }
		tuned := func(at int) func(*machine, []value) problem {
			return func(m *machine, a []value) problem { return m.root(a[0], m.options(a[at:])) }
		}
		unknowns := []string{"vector"}
		l.addSolver(names[0], "vector, ... -> vector", unknowns, "vector", 1, 0, plain)
		l.addSolver(names[0]+"_tol", "vector, real, real, int, ... -> vector", unknowns, "vector", 4, 0, tuned(1))
		l.addSolver(names[1], "vector, vector, real[], int[] -> vector", unknowns, "vector", 1, 4, plain)
		l.addSolver(names[1], "vector, vector, real[], int[], real, real, real -> vector", unknowns, "vector", 1, 4, tuned(4))
	}
}

// addODEs adds solvers under Stan's present names and its older ones. Whatever method a name speaks of, the
// solution is that of package solve, to the same tolerances.
func (l library) addODEs(names, older string, defaults solve.Options) {
	plain := func(m *machine, a []value) problem { return m.ode(a, defaults) }
	tuned := func(at int) func(*machine, []value) problem {
		return func(m *machine, a []value) problem { return m.ode(a, m.options(a[at:])) }
	}
	vectors, arrays := []string{"real", "vector"}, []string{"real", "real[]"}
	for name := range strings.FieldsSeq(names) {
		l.addSolver(name, "vector, real, real[], ... -> vector[]", vectors, "vector", 3, 0, plain)
		l.addSolver(name+"_tol", "vector, real, real[], real, real, int, ... -> vector[]", vectors, "vector", 6, 0, tuned(3))
	}
	const start = "real[], real, real[], real[], real[], int[]"
	l.addSolver(older, start+" -> real[][]", arrays, "real[]", 3, 6, plain)
	l.addSolver(older, start+", real, real, real -> real[][]", arrays, "real[]", 3, 6, tuned(6))
}

func (m *machine) ode(a []value, o solve.Options) problem {
	n, times := len(a[0].Data), len(a[2].Data)
	if n == 0 || times == 0 {
		m.rejectf("an ODE needs at least one state and one time")
	}
	return problem{
		unknowns: [][]int{nil, {n}}, results: n, given: []value{a[1], a[0], a[2]}, dims: []int{times, n}, options: o,
		newSolver: func(f *solve.Function, o solve.Options) *solve.Solver { return solve.NewODE(f, times, o) },
	}
}

func (m *machine) root(guess value, o solve.Options) problem {
	n := len(guess.Data)
	return problem{unknowns: [][]int{{n}}, results: n, given: []value{guess}, dims: []int{n}, options: o, newSolver: solve.NewRoot}
}
