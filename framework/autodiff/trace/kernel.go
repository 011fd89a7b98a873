package trace

import (
	"encoding/binary"
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// compute applies op to t.scratch, all of which is known. It returns the first result, and puts all in out.
func (t *Tracer) compute(op *Op, args []Array, out []float64) (y float64) {
	switch x := t.scratch; op.code {
	case codeWhere:
		if y = x[2]; x[0] != 0 {
			y = x[1]
		}
		return y
	case codeSum:
		for _, term := range x {
			y += term
		}
		return y
	case codeDot:
		left, right := halves(x)
		for i := range left {
			y += float64(left[i] * right[i])
		}
		return y
	case codeLogSumExp:
		return softmax(x)
	}
	m := t.machine(op, 0, args, valueOnly)
	if m == nil {
		return math.NaN()
	}
	copy(m.Input, t.scratch)
	results := m.Run(0)[0]
	copy(out, results)
	return results[0]
}

// A kernel is one use of an operation, compiled. Its inputs are the operands.
type kernelKind int

const (
	valueOnly   kernelKind = iota
	withSlopes             // it also gives the derivatives of its one result
	withProduct            // it also takes an adjoint, and gives the vector-Jacobian product
)

type kernelKey struct {
	op    *Op
	known uint64
	kind  kernelKind
	dims  string
}

// machine returns the kernel for op of t.scratch, which holds args or else scalars. It is nil after a failure.
func (t *Tracer) machine(op *Op, known uint64, args []Array, kind kernelKind) *ad.Machine {
	var room [32]byte
	sizes := room[:0]
	for _, a := range args {
		for _, n := range a.Dims {
			sizes = binary.AppendUvarint(sizes, uint64(n))
		}
		sizes = append(sizes, 0)
	}
	if m := t.machines[kernelKey{op, known, kind, string(sizes)}]; m != nil {
		return m
	}
	dims := make([][]int, len(args))
	for i, a := range args {
		dims[i] = slices.Clone(a.Dims)
	}
	if args == nil {
		dims = make([][]int, len(t.scratch))
	}
	program, err := compileKernel(op, known, dims, kind)
	if err != nil {
		t.fail(err)
		return nil
	}
	if t.machines == nil || len(t.machines) == mostKernels {
		t.machines = map[kernelKey]*ad.Machine{}
	}
	m := program.NewMachine()
	t.machines[kernelKey{op, known, kind, string(sizes)}] = m
	return m
}

func compileKernel(op *Op, known uint64, dims [][]int, kind kernelKind) (*ad.Program, error) {
	g := ad.NewGraph()
	inputs := make([]ad.Value, len(dims))
	var varying []ad.Value
	for i := range inputs {
		inputs[i] = g.Input(dims[i]...)
		if known>>i&1 == 0 {
			varying = append(varying, inputs[i])
		}
	}
	y := op.Build(slices.Clone(inputs))
	if kind == valueOnly {
		return g.Compile(inputs, []ad.Value{y})
	}
	weighted, all := y, inputs
	if kind == withProduct {
		all = append(slices.Clip(inputs), g.Input(y.Shape()...))
		weighted = y.Mul(all[len(inputs)])
	}
	found, slopes := ad.Gradient(ad.Sum(weighted), varying...), slices.Clone(inputs)
	for i := range slopes { // what stands for a known operand is never read
		if known>>i&1 == 0 {
			slopes[i], found = found[0], found[1:]
		}
	}
	return g.Compile(all, []ad.Value{y, ad.Concat(slopes...)})
}
