package stan

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"temper.example/temper/framework/vec"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
)

// Code whose path depends on a parameter is deferred: it becomes one operation of the graph, which follows it on a tape
// at each point. The smaller that piece of code, the fewer its paths, and the more of the program stays vectors. It is the
// function of one number that it lies in, or else the innermost loop that will do, or else the whole density.

// traceOrDefer records a call of a function of one number, or else defers it.
func (m *machine) traceOrDefer(f *function, args []value) (result value) {
	site, loop := m.Site, m.loop
	failure := m.try(func() { result = m.invoke(f, args...) })
	if failure == nil {
		return result
	}
	if m.Site = site; failure.kind != untraceable || !m.canDefer(args) {
		panic(failure)
	}
	m.loop = loop
	return m.scalar(m.callDeferred(args, 1, func(m *machine, args []value) []float64 { return m.invoke(f, args...).Data })[0])
}

func (m *machine) canDefer(args []value) bool {
	varies := func(v value) bool { return slices.ContainsFunc(v.Data, trace.Unknown) }
	return !slices.ContainsFunc(args, func(v value) bool { return v.parts != nil }) &&
		(trace.Unknown(m.live) || slices.ContainsFunc(args, varies))
}

// callDeferred records the results of some code, which is the same whenever the site is. A fault in it rejects the point.
func (m *machine) callDeferred(args []value, size int, run func(m *machine, args []value) []float64) []float64 {
	site, tables := m.Site, map[int]int{}
	args = slices.Clone(args)
	for i, v := range args {
		if at := m.program.tableOf(v); at >= 0 {
			tables[i], args[i] = at, m.scalar(0)
		}
	}
	operands, shapes := flattened([]float64{m.live}, args)
	varying, odd := make([]bool, len(operands)), map[int]float64{}
	for i, x := range operands {
		if varying[i] = trace.Unknown(x); !varying[i] && x-x != 0 { // functions take such data apart, so it must stay known
			odd[i] = x
		}
	}
	key := fmt.Sprint(site, shapes, varying, odd, tables)
	if m.routines[key] == nil {
		m.routines[key] = m.program.deferred(varying, size, func(m *machine, x []float64) []float64 {
			if m.known(x[0]) == 0 { // in a branch that is not taken it might never end
				return make([]float64, size)
			}
			for i, number := range odd {
				x[i] = number
			}
			list := m.unflattened(x[1:], shapes)
			defer m.pop(list)
			for i, at := range tables {
				list[i] = m.program.data[at].v
			}
			m.Site = site
			return run(m, list)
		})
	}
	results := m.alloc(size + 1)
	m.CallInto(results, m.routines[key], trace.Vector(operands))
	m.holds(m.Apply(opCheckLess, 0, results[size]))
	return results[:size]
}

// tableOf returns the slot of the data that v is all of, or -1. A tape has those as constants, and not as operands of each call.
func (p *program) tableOf(v value) int {
	const fewest = 16 // shorter ones may well differ from call to call
	if len(v.Data) < fewest {
		return -1
	}
	return slices.IndexFunc(p.data, func(s slot) bool {
		return len(s.v.Data) == len(v.Data) && &s.v.Data[0] == &v.Data[0] && slices.Equal(s.v.Dims, v.Dims)
	})
}

// flattened appends the numbers of some values, and lists their sizes.
func flattened(numbers []float64, values []value) ([]float64, [][]int) {
	shapes := make([][]int, len(values))
	for i, v := range values {
		numbers, shapes[i] = append(numbers, v.Data...), v.Dims
	}
	return numbers, shapes
}

// unflattened pushes the values again.
func (m *machine) unflattened(numbers []float64, shapes [][]int) []value {
	for _, dims := range shapes {
		n := m.count(dims...)
		m.args, numbers = append(m.args, value{Array: trace.Array{Dims: dims, Data: numbers[:n]}}), numbers[n:]
	}
	return m.args[len(m.args)-len(shapes):]
}

// newTape follows some code, whose results are undefined after a fault.
func (p *program) newTape(varying []bool, run func(m *machine, x []float64) []float64) *trace.Tape {
	m := p.newMachine(trace.New(nil))
	return trace.NewTape(m.Tracer, varying, func(x []float64) (results []float64) {
		m.restart()
		if m.try(func() { results = run(m, x) }) != nil {
			return nil
		}
		return results
	})
}

// deferred makes an operation that runs some code on a tape for each row of operands. It gives the results and
// then 1, or after a fault NaNs and then 0.
func (p *program) deferred(varying []bool, size int, run func(m *machine, x []float64) []float64) *trace.Op {
	width, unit := len(varying), make([]float64, 2*size)
	unit[size] = 1
	tapes := &sync.Pool{New: func() any { return p.newTape(varying, run) }}
	forward := func(in, out, slopes []float64) {
		tape := tapes.Get().(*trace.Tape)
		defer tapes.Put(tape)
		for own := range slices.Chunk(out, size+1) {
			results := tape.Run(in)
			vec.Fill(own[copy(own, results):], math.NaN())
			own[size], in = truth(results != nil), in[width:]
			for k := range size {
				slopes = slopes[copy(slopes, tape.Pullback(unit[size-k:][:size])):]
			}
		}
	}
	backward := func(_, _, slopes, adjoint, gradient []float64) {
		clear(gradient)
		for own := range slices.Chunk(adjoint, size+1) {
			for _, a := range own[:size] {
				for i, slope := range slopes[:width] {
					if a != 0 && varying[i] {
						gradient[i] += float64(a * slope)
					}
				}
				slopes = slopes[width:]
			}
			gradient = gradient[width:]
		}
	}
	return &trace.Op{Roles: []trace.Role{trace.Row}, Build: func(a []ad.Value) ad.Value {
		r := &ad.Routine{
			Size: a[0].Size() / width * (size + 1), Saves: a[0].Size() * size, MayNotEnd: true,
			Forward:  func() func(in, out, saved []float64) { return forward },
			Backward: func() func(in, out, saved, adjoint, gradient []float64) { return backward },
		}
		return r.Of(a[0])
	}}
}
