package trace

import (
	"math"
	"slices"
	"unsafe"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/vec"
)

// scalarMachine runs scans and tapes, a number at a time. Each place in its memory is written by one
// instruction at most, so the reverse pass finds there all that it needs.
type scalarMachine struct {
	code     []instruction
	operands []int32
	kernels  []*ad.Machine
}

// instruction sets the number at out from those at a and b, and for Where its condition at c. Or else it
// takes those that operands[a:b] lists, and any kernel is number c; a block's is followed by that of its
// reverse pass. A kernel's slopes, and those of a LogSumExp, go after the result.
type instruction struct {
	code         opcode
	out, a, b, c int32
}

// emit adds the instruction for an operation on the operands from first on. It returns the end of the
// memory that the instruction takes, unless it is a block.
func (m *scalarMachine) emit(code opcode, first int, out, kernel int32) (end int32) {
	at := m.operands[first:]
	in := instruction{code, out, int32(first), int32(len(m.operands)), kernel}
	switch end = out + 1; code {
	case codeKernel, codeLogSumExp:
		end += int32(len(at))
	case codeSum, codeDot, codeBlock, codeEnd:
	case codeWhere:
		in.a, in.b, in.c, m.operands = at[1], at[2], at[0], m.operands[:first]
	default:
		in.a, in.b, m.operands = at[0], at[len(at)-1], m.operands[:first]
	}
	m.code = append(m.code, in)
	return end
}

// indexer reads and writes without checks, which would take a third of the time. This package made every address.
func indexer(numbers []float64) func(at int32) *float64 {
	start := unsafe.Pointer(unsafe.SliceData(numbers))
	return func(at int32) *float64 { return (*float64)(unsafe.Add(start, 8*int(at))) }
}

// forward runs some instructions. It returns where it stopped: after them, or at a guard that failed or an end.
func (m *scalarMachine) forward(memory []float64, from, to int) int {
	x, code := indexer(memory), m.code[:to]
	for i := from; i < len(code); i++ {
		switch in := &code[i]; in.code {
		case codeAdd:
			*x(in.out) = *x(in.a) + *x(in.b)
		case codeSub:
			*x(in.out) = *x(in.a) - *x(in.b)
		case codeMul, codeSquare:
			*x(in.out) = *x(in.a) * *x(in.b)
		case codeDiv:
			*x(in.out) = *x(in.a) / *x(in.b)
		case codeNeg:
			*x(in.out) = -*x(in.a)
		case codeSqrt:
			*x(in.out) = math.Sqrt(*x(in.a))
		case codeLess:
			*x(in.out) = truth(*x(in.a) < *x(in.b))
		case codeAtMost:
			*x(in.out) = truth(*x(in.a) <= *x(in.b))
		case codeEqual:
			*x(in.out) = truth(*x(in.a) == *x(in.b))
		case codeWhere:
			*x(in.out) = *x(in.chosen(*x(in.c)))
		case codeGuard:
			if !Same(*x(in.a), *x(in.b)) {
				return i
			}
		case codeEnd:
			return i
		default:
			m.forwardCall(in, memory)
		}
	}
	return to
}

func (in *instruction) chosen(condition float64) int32 {
	if condition != 0 {
		return in.a
	}
	return in.b
}

func (m *scalarMachine) forwardCall(in *instruction, x []float64) {
	y := 0.0
	switch in.code {
	case codeExp:
		y = math.Exp(x[in.a])
	case codeLog:
		y = math.Log(x[in.a])
	case codeSum:
		for _, at := range m.operands[in.a:in.b] {
			y += x[at]
		}
	case codeDot:
		left, right := halves(m.operands[in.a:in.b])
		for k, at := range left {
			y += float64(x[at] * x[right[k]])
		}
	case codeLogSumExp:
		y = softmax(m.gather(x[in.out+1:], in, x))
	default:
		kernel := m.kernels[in.c]
		m.gather(kernel.Input, in, x)
		results := kernel.Run(0)
		if y = results[0][0]; in.code == codeBlock {
			copy(x[in.out:], results[0])
		} else {
			copy(x[in.out+1:], results[1])
		}
	}
	x[in.out] = y
}

func halves[T any](list []T) (left, right []T) { return list[:len(list)/2], list[len(list)/2:] }

// gather puts the operands of an instruction at the start of dst, and returns that part.
func (m *scalarMachine) gather(dst []float64, in *instruction, x []float64) []float64 {
	dst = dst[:in.b-in.a]
	for k, at := range m.operands[in.a:in.b] {
		dst[k] = x[at]
	}
	return dst
}

// backward passes the adjoints of some instructions' results on to their operands, and leaves them 0.
func (m *scalarMachine) backward(memory, adjoints []float64, from, to int) {
	x, d, code := indexer(memory), indexer(adjoints), m.code[from:to]
	for i := len(code) - 1; i >= 0; i-- {
		in := &code[i]
		a := *d(in.out)
		if a == 0 && in.code != codeBlock { // an unused result may be NaN
			continue
		}
		switch *d(in.out) = 0; in.code {
		case codeAdd:
			*d(in.a) += a
			*d(in.b) += a
		case codeSub:
			*d(in.a) += a
			*d(in.b) -= a
		case codeMul, codeSquare:
			*d(in.a) += float64(a * *x(in.b))
			*d(in.b) += float64(a * *x(in.a))
		case codeDiv:
			a /= *x(in.b)
			*d(in.a) += a
			*d(in.b) -= float64(a * *x(in.out))
		case codeNeg:
			*d(in.a) -= a
		case codeSqrt:
			*d(in.a) += a / (2 * *x(in.out))
		case codeExp:
			*d(in.a) += float64(a * *x(in.out))
		case codeLog:
			*d(in.a) += a / *x(in.a)
		case codeWhere:
			*d(in.chosen(*x(in.c))) += a
		case codeSum, codeDot, codeLogSumExp, codeKernel, codeBlock:
			m.backwardCall(in, a, memory, adjoints)
		}
	}
}

func (m *scalarMachine) backwardCall(in *instruction, a float64, x, d []float64) {
	switch operands := m.operands[in.a:in.b]; in.code {
	case codeSum:
		for _, at := range operands {
			d[at] += a
		}
	case codeDot:
		left, right := halves(operands)
		for k, at := range left {
			d[at] += float64(a * x[right[k]])
			d[right[k]] += float64(a * x[at])
		}
	case codeBlock:
		kernel := m.kernels[in.c+1]
		adjoint := kernel.Input[len(m.gather(kernel.Input, in, x)):]
		own := d[in.out:][:len(adjoint)]
		copy(adjoint, own)
		clear(own)
		if adjoint[0] = a; !slices.ContainsFunc(adjoint, func(a float64) bool { return a != 0 }) {
			return
		}
		for k, slope := range kernel.Run(0)[1] {
			d[operands[k]] += slope
		}
	default:
		for k, slope := range x[in.out+1:][:len(operands)] {
			d[operands[k]] += float64(a * slope)
		}
	}
}

// softmax returns log Σ eˣ, and overwrites x with its derivatives.
func softmax(x []float64) float64 {
	peak, total := -math.MaxFloat64, 0.0
	for _, v := range x {
		if v > peak {
			peak = v
		}
	}
	if peak > math.MaxFloat64 {
		return peak
	}
	if len(x) >= leastWidth {
		vec.Affine(x, 1, x, -peak)
		vec.Exp(x, x)
		total = vec.Sum(x)
		vec.Scale(x, 1/total, x)
		return peak + math.Log(total)
	}
	for i, v := range x {
		x[i] = 1
		if v != peak {
			x[i] = math.Exp(v - peak)
		}
		total += x[i]
	}
	for i, share := 0, 1/total; i < len(x); i++ {
		x[i] *= share
	}
	return peak + math.Log(total)
}
