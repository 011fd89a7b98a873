package stan

import (
	"encoding/binary"
	"math"
	"slices"
	"sync"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/solve"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// solverDepth is what a solver counts as in the depth of calls.
const solverDepth = maxCallDepth / 10

// problem is one call of a solver, but for the further arguments of its function.
type problem struct {
	unknowns  [][]int // the sizes of the function's first arguments, which the solver chooses
	results   int     // of the function
	given     []value // what the solver takes before the parameters
	dims      []int   // of the solution
	options   solve.Options
	newSolver func(*solve.Function, solve.Options) *solve.Solver
}

// solverSite is a call of a solver in the program. It keeps the equations that it has compiled, for all workers.
type solverSite struct {
	function *function
	name     string
	lock     sync.Mutex
	compiled map[string]*equation
}

// equation is a function of the program as a solver sees it: a function of a list of numbers. Those are its unknowns,
// the further arguments that depend on parameters, and the other reals. Ints are compiled in, and so is known data.
type equation struct {
	*function
	args        []value
	places      []int // for each number of args, where it is in the list, or -1
	results     int
	site, depth int
	solver      *solve.Solver
	op          *trace.Op
}

// solve runs a solver, or records that.
func (s *solverSite) solve(m *machine, p problem, further []value) value {
	solution := m.zeros(p.dims...)
	if len(solution.Data) == 0 {
		return solution
	}
	var in []float64
	for _, v := range p.given {
		in = append(in, v.Data...)
	}
	e, params := s.equation(m, p, further)
	in = append(in, params...)
	m.CallInto(solution.Data, e.op, trace.Vector(in))
	if m.holds(m.Apply(opCheckAtMost, solution.x(), solution.x())) {
		return solution
	}
	reason := "there is no solution"
	if !slices.ContainsFunc(in, trace.Unknown) {
		if failure := e.solver.Explain(in); failure != nil {
			if reason = failure.Reason; failure.Last != nil {
				e.run(m, failure.Last) // a rejection in the function says more
			}
		}
	}
	m.rejectf("%s failed: %s", s.name, reason)
	return solution
}

// equation finds or compiles the equation for some arguments, and lists the numbers that it takes after its unknowns.
func (s *solverSite) equation(m *machine, p problem, further []value) (*equation, []float64) {
	const mostKept = 256
	e := &equation{function: s.function, results: p.results, site: m.Site, depth: solverDepth}
	if m.call != nil {
		e.depth += m.call.depth
	}
	if e.depth >= maxCallDepth {
		m.failf("solvers call each other deeper than the limit of %d", maxCallDepth/solverDepth-1)
	}
	for _, dims := range p.unknowns {
		e.args = append(e.args, m.zeros(dims...))
		for range e.args[len(e.args)-1].Data {
			e.places = append(e.places, len(e.places))
		}
	}
	unknowns := len(e.places)
	e.args = append(e.args, further...)
	params, varying, key := e.layOut(m, len(p.unknowns))
	for _, n := range append([]int{e.depth, p.options.MaxSteps}, p.dims...) {
		key = binary.AppendUvarint(key, uint64(n))
	}
	key = appendBits(appendBits(key, p.options.Relative), p.options.Absolute)

	s.lock.Lock()
	found := s.compiled[string(key)]
	s.lock.Unlock()
	if found != nil {
		return found, params
	}
	for i, v := range e.args {
		e.args[i] = m.clone(v)
	}
	e.solver = p.newSolver(e.compile(m, unknowns+len(params), unknowns+varying), p.options)
	e.op = trace.Block(1, func(a []ad.Value) ad.Value { return e.solver.Of(a[0]) })
	s.lock.Lock()
	defer s.lock.Unlock()
	if s.compiled == nil || len(s.compiled) == mostKept {
		s.compiled = map[string]*equation{}
	}
	s.compiled[string(key)] = e
	return e, params
}

func appendBits(key []byte, x float64) []byte {
	return binary.LittleEndian.AppendUint64(key, math.Float64bits(x))
}

// layOut places the numbers of the arguments from first on. It returns those that are not compiled in, how many of
// them vary, and a key that tells this layout from any other.
func (e *equation) layOut(m *machine, first int) (params []float64, varying int, key []byte) {
	unknowns := len(e.places)
	var reals []float64
	var realsAt []int
	var visit func(v value, t stanlang.Type)
	visit = func(v value, t stanlang.Type) {
		for _, n := range v.Dims {
			key = binary.AppendUvarint(key, uint64(n))
		}
		for _, x := range v.Data {
			if t.Base == stanlang.Int && !m.records() {
				x = m.known(x)
			}
			switch place := len(e.places); {
			case trace.Unknown(x):
				e.places, params, key = append(e.places, unknowns+len(params)), append(params, x), append(key, 'v')
			case t.Base == stanlang.Int || m.records(): // other machines meet new reals at each point
				e.places, key = append(e.places, -1), appendBits(append(key, 'c'), x)
			default:
				e.places, reals, realsAt, key = append(e.places, 0), append(reals, x), append(realsAt, place), append(key, 'r')
			}
		}
		for i, part := range v.parts {
			visit(part, t.Parts[i])
		}
	}
	for i := first; i < len(e.args); i++ {
		visit(e.args[i], e.Params[i].Type)
	}
	for i, at := range realsAt {
		e.places[at] = unknowns + len(params) + i
	}
	return append(params, reals...), len(params), key
}

// run calls the function for a list of numbers.
func (e *equation) run(m *machine, x []float64) []float64 {
	args, places := make([]value, len(e.args)), e.places
	for i, v := range e.args {
		args[i] = m.clone(v)
		args[i].leaves("", func(_ string, leaf value) {
			for k := range leaf.Data {
				if places[k] >= 0 {
					leaf.Data[k] = x[places[k]]
				}
			}
			places = places[len(leaf.Data):]
		})
	}
	m.Site = e.site
	results := m.invoke(e.function, args...).Data
	if len(results) != e.results {
		m.failf("%s must return %d numbers here, and returns %d", e.Name, e.results, len(results))
	}
	return results
}

// compile records the function. If its path depends on its arguments, it is run afresh at each point.
func (e *equation) compile(outer *machine, in, varying int) *solve.Function {
	var failure *fault
	f, err := solve.Compile(in, varying, func(x, rest ad.Value) ad.Value {
		m := outer.program.newRecorder(x.Graph())
		m.call = &activation{depth: e.depth}
		list := m.Input(x)
		if rest.Valid() {
			list = append(list, m.Input(rest)...)
		}
		var results [][]float64
		failure = m.try(func() {
			values := e.run(m, list)
			m.checkUnused(values...)
			checks := m.Current(&m.target) // 0, or NaN after a rejection
			results = slices.Collect(slices.Chunk(slices.Concat([]float64{m.add(values[0], checks)}, values[1:]), 1))
		})
		if failure != nil {
			return ad.Value{}
		}
		return ad.Concat(m.Values(results...)...)
	})
	switch {
	case failure != nil && failure.kind == untraceable:
		return &solve.Function{In: in, Varying: varying, Out: e.results, New: e.onTape(outer.program, in, varying)}
	case failure != nil:
		outer.known(outer.live) // the call may never be reached
		panic(failure)
	case err != nil:
		outer.failf("%v", err)
	}
	return f
}

func (e *equation) onTape(p *program, in, varying int) func() solve.Evaluator {
	return func() solve.Evaluator {
		x, adjoint, undefined := make([]float64, in), make([]float64, e.results), slices.Repeat([]float64{math.NaN()}, e.results)
		hasSlope := slices.Concat(slices.Repeat([]bool{true}, varying), make([]bool, in-varying))
		tape := p.newTape(hasSlope, func(m *machine, x []float64) []float64 {
			m.call = &activation{depth: e.depth}
			return e.run(m, x)
		})
		value := func() []float64 {
			if results := tape.Run(x); results != nil {
				return results
			}
			return undefined
		}
		pullback := func() []float64 {
			tape.Run(x)
			return tape.Pullback(adjoint)[:varying]
		}
		return solve.Evaluator{X: x, Adjoint: adjoint, Value: value, Pullback: pullback}
	}
}
