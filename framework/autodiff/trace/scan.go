package trace

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// scan is a recurrence as a program for the scalar machine. Its memory holds the inputs, the constants, and then results.
type scan struct {
	scalarMachine
	inputs    int
	constants []float64
	memory    int32
	programs  []*ad.Program // of the kernels
	outputs   []int32
}

// lowerScan compiles the lanes of a recurrence that lead to what is demanded.
func (l *lowering) lowerScan(b *batch, demands []*demand) func() {
	if build := l.lowerLinear(b, demands); build != nil {
		return build
	}
	if build := l.lowerTrellis(b, demands); build != nil {
		return build
	}
	c := scanCompiler{Tracer: l.Tracer, batch: b, slots: map[int][]int32{}, kernelOf: map[*group]int32{}}
	var wanted []float64
	for _, d := range demands {
		wanted = append(wanted, d.numbers.numbers()...)
	}
	wanted = sortedSet(wanted)
	inputs := c.markNeeded(wanted)
	for _, x := range b.scan {
		if *c.slot(x) != 0 {
			c.emitLane(x)
		}
	}
	for _, x := range wanted {
		c.outputs = append(c.outputs, *c.slot(x)-1)
	}
	in, s := l.wantShaped(sequenceOf(inputs), len(inputs)), c.scan
	return func() {
		routine := &ad.Routine{Size: len(s.outputs), Saves: int(s.memory), Forward: s.newForward, Backward: s.newBackward}
		for i, x := range wanted {
			*c.slot(x) = int32(i)
		}
		serve(demands, routine.Of(in()), func(x float64) int { return int(*c.slot(x)) })
	}
}

func sortedSet(unknowns []float64) []float64 {
	slices.SortFunc(unknowns, func(a, b float64) int { return int(math.Float64bits(a) - math.Float64bits(b)) })
	return slices.CompactFunc(unknowns, Same)
}

type scanCompiler struct {
	*Tracer
	scan
	batch    *batch
	slots    map[int][]int32 // by group and index: 0 if not needed, and in the end 1 + the place in memory
	kernelOf map[*group]int32
	placed   int32 // constants
}

func (c *scanCompiler) slot(x float64) *int32 {
	slots := c.slots[groupOf(x)]
	if slots == nil {
		g := c.groups[groupOf(x)]
		slots = make([]int32, g.lanes*g.size)
		c.slots[g.id] = slots
	}
	return &slots[indexOf(x)]
}

// markNeeded lays out the inputs, which it returns, and makes room for the constants.
func (c *scanCompiler) markNeeded(wanted []float64) (inputs []float64) {
	for _, x := range wanted {
		*c.slot(x) = 1
	}
	constants := 0
	for _, y := range slices.Backward(c.batch.scan) {
		if *c.slot(y) == 0 {
			continue
		}
		c.scratch = c.groups[groupOf(y)].operands(c.scratch[:0], indexOf(y))
		for _, x := range c.scratch {
			x, source := c.locate(x)
			switch {
			case source == nil:
				constants++
				continue
			case source != c.batch && *c.slot(x) == 0:
				inputs = append(inputs, x)
			}
			*c.slot(x) = 1
		}
	}
	inputs = sortedSet(inputs)
	for i, x := range inputs {
		*c.slot(x) = int32(i + 1)
	}
	c.inputs, c.constants, c.memory = len(inputs), make([]float64, constants), int32(len(inputs)+constants)
	return inputs
}

func (c *scanCompiler) emitLane(y float64) {
	g, first := c.groups[groupOf(y)], len(c.operands)
	c.scratch = g.operands(c.scratch[:0], indexOf(y))
	for _, x := range c.scratch {
		if x, source := c.locate(x); source != nil {
			c.operands = append(c.operands, *c.slot(x)-1)
		} else {
			c.constants[c.placed], c.operands = x, append(c.operands, int32(c.inputs)+c.placed)
			c.placed++
		}
	}
	*c.slot(y) = c.memory + 1
	c.memory = c.emit(g.op.code, first, c.memory, c.kernel(g))
}

func (c *scanCompiler) kernel(g *group) int32 {
	k, made := c.kernelOf[g]
	if !made && g.op.code == codeKernel {
		program, err := compileKernel(g.op, g.known, g.dims, withSlopes)
		if err != nil {
			c.graph.Fail("%v", err)
		}
		k = int32(len(c.programs))
		c.programs, c.kernelOf[g] = append(c.programs, program), k
	}
	return k
}

func (s *scan) newForward() func(in, out, memory []float64) {
	m := s.scalarMachine
	for _, program := range s.programs {
		m.kernels = append(m.kernels, program.NewMachine())
	}
	return func(in, out, x []float64) {
		copy(x[copy(x, in):], s.constants)
		m.forward(x, 0, len(m.code))
		for i, at := range s.outputs {
			out[i] = x[at]
		}
	}
}

func (s *scan) newBackward() func(in, out, memory, adjoint, gradient []float64) {
	d := make([]float64, s.memory)
	return func(_, _, x, adjoint, gradient []float64) {
		clear(d[:s.inputs])
		for i, at := range s.outputs {
			d[at] += adjoint[i]
		}
		s.backward(x, d, 0, len(s.code))
		copy(gradient, d)
	}
}
