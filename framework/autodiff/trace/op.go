package trace

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// Role says how an operation that is done many times at once takes an argument.
type Role int

// The roles.
const (
	Entry Role = iota // a number each time: Build gets a vector, or a scalar if they are all the same
	Row               // a vector each time: Build gets the matrix of them, or a vector if they are all the same
	Whole             // one array for all the times
)

// Op is an operation that can be recorded.
type Op struct {
	// Build gives the results of many uses at once, end to end. If every role is Whole, there is one use.
	Build func(args []ad.Value) ad.Value
	// Roles has one for each argument. Nil means that all are entries.
	Roles []Role
	// Eval, if set, is a quicker way to the result of one or two known numbers.
	Eval func(a, b float64) float64
	// Reducible says that the graph shrinks a sum of its results, if that is left whole. Uses that
	// repeat each other are then not merged.
	Reducible bool

	code    opcode
	columns func(args [][]ad.Value) ad.Value // Build, given the columns of each Row
}

type opcode int32

const (
	codeKernel opcode = iota // any other operation
	codeAdd
	codeSub
	codeMul
	codeDiv
	codeNeg
	codeSquare
	codeSqrt
	codeExp
	codeLog
	codeLess
	codeAtMost
	codeEqual
	codeWhere
	codeSum
	codeDot
	codeLogSumExp
	// These occur only on a tape.
	codeBlock // a kernel with many results
	codeGuard // stops unless its two operands are the same
	codeEnd   // stops; its operands are the results
)

// Unary makes an operation on one number. eval may be nil.
func Unary(build func(ad.Value) ad.Value, eval func(float64) float64) *Op {
	op := &Op{Build: func(a []ad.Value) ad.Value { return build(a[0]) }}
	if eval != nil {
		op.Eval = func(a, _ float64) float64 { return eval(a) }
	}
	return op
}

// Binary makes an operation on two numbers. eval may be nil.
func Binary(build func(a, b ad.Value) ad.Value, eval func(a, b float64) float64) *Op {
	return &Op{Build: func(a []ad.Value) ad.Value { return build(a[0], a[1]) }, Eval: eval}
}

// Block makes an operation on some whole arrays.
func Block(args int, build func(args []ad.Value) ad.Value) *Op {
	return &Op{Build: build, Roles: slices.Repeat([]Role{Whole}, args)}
}

// Seamless returns op as a comparison that only guards against invalid values; see [autodiff.Graph.Seamless].
func (op *Op) Seamless() *Op {
	return &Op{Eval: op.Eval, code: op.code, Build: func(a []ad.Value) ad.Value {
		return a[0].Graph().Seamless(func() ad.Value { return op.Build(a) })
	}}
}

func (op *Op) coded(code opcode) *Op {
	op.code = code
	return op
}

// The operations that the scalar machine has instructions for.
var (
	Add    = Binary(ad.Value.Add, func(a, b float64) float64 { return a + b }).coded(codeAdd)
	Sub    = Binary(ad.Value.Sub, func(a, b float64) float64 { return a - b }).coded(codeSub)
	Mul    = Binary(ad.Value.Mul, func(a, b float64) float64 { return a * b }).coded(codeMul)
	Div    = Binary(ad.Value.Div, func(a, b float64) float64 { return a / b }).coded(codeDiv)
	Neg    = Unary(ad.Value.Neg, func(a float64) float64 { return -a }).coded(codeNeg)
	Square = Unary(ad.Square, func(a float64) float64 { return a * a }).coded(codeSquare)
	Sqrt   = Unary(ad.Sqrt, math.Sqrt).coded(codeSqrt)
	Exp    = Unary(ad.Exp, math.Exp).coded(codeExp)
	Log    = Unary(ad.Log, math.Log).coded(codeLog)
	Less   = Binary(ad.Value.Less, func(a, b float64) float64 { return truth(a < b) }).coded(codeLess)
	AtMost = Binary(ad.Value.AtMost, func(a, b float64) float64 { return truth(a <= b) }).coded(codeAtMost)
	Equal  = Binary(ad.Value.Equal, func(a, b float64) float64 { return truth(a == b) }).coded(codeEqual)
	// Where takes a condition, the result if that is not 0, and the result if it is.
	Where = &Op{code: codeWhere, Build: func(a []ad.Value) ad.Value { return ad.Where(a[0], a[1], a[2]) }}

	sum = &Op{
		code: codeSum, Roles: []Role{Row},
		Build:   func(a []ad.Value) ad.Value { return RowSums(a[0]) },
		columns: func(a [][]ad.Value) ad.Value { return fold(a[0], ad.Value.Add) },
	}
	dot = &Op{
		code: codeDot, Roles: []Role{Row, Row}, columns: dotColumns,
		Build: func(a []ad.Value) ad.Value {
			if len(a[0].Shape()) != len(a[1].Shape()) {
				slices.SortFunc(a, func(v, w ad.Value) int { return len(w.Shape()) - len(v.Shape()) })
				return ad.MatMul(a[0], a[1])
			}
			return RowSums(a[0].Mul(a[1]))
		},
	}
	logSumExp = &Op{
		code: codeLogSumExp, Roles: []Role{Row}, columns: logSumExpColumns,
		Build: func(a []ad.Value) ad.Value { return ad.LogSumExp(a[0]) },
	}
)

func truth(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

// RowSums sums an argument whose role is Row.
func RowSums(v ad.Value) ad.Value {
	if shape := v.Shape(); len(shape) == 2 {
		return ad.MatMul(v, v.Graph().Const(1).Broadcast(shape[1]))
	}
	return ad.Sum(v)
}

func fold(values []ad.Value, f func(a, b ad.Value) ad.Value) ad.Value {
	result := values[0]
	for _, v := range values[1:] {
		result = f(result, v)
	}
	return result
}

func isVector(v ad.Value) bool { return v.Shape() != nil }

// widened makes vectors of the scalars among some columns. It reports false if all are scalars.
func widened(columns []ad.Value) ([]ad.Value, bool) {
	i := slices.IndexFunc(columns, isVector)
	if i < 0 {
		return nil, false
	}
	wide := make([]ad.Value, len(columns))
	for k, c := range columns {
		wide[k] = c.Broadcast(columns[i].Size())
	}
	return wide, true
}

// dotColumns keeps a row of data times coefficients as the linear predictor that the rewrites look for.
func dotColumns(a [][]ad.Value) ad.Value {
	for side, columns := range a {
		varies := slices.ContainsFunc(columns, func(v ad.Value) bool { return v.Constant() == nil })
		if wide, ok := widened(columns); ok && !varies && !slices.ContainsFunc(a[1-side], isVector) {
			return ad.Combine(wide, ad.Concat(a[1-side]...))
		}
	}
	products := make([]ad.Value, len(a[0]))
	for k := range products {
		products[k] = a[0][k].Mul(a[1][k])
	}
	return fold(products, ad.Value.Add)
}

func logSumExpColumns(a [][]ad.Value) ad.Value {
	if len(a[0]) == 2 {
		return ad.LogAddExp(a[0][0], a[0][1])
	}
	return ad.LogSumExp(rows(a[0]))
}

// rows makes an argument whose role is Row from its columns.
func rows(columns []ad.Value) ad.Value {
	if wide, ok := widened(columns); ok {
		return ad.Columns(wide...)
	}
	return ad.Concat(columns...)
}

func (op *Op) role(arg int) Role {
	if op.Roles == nil {
		return Entry
	}
	return op.Roles[arg]
}

func (op *Op) isBlock() bool {
	return op.Roles != nil && !slices.ContainsFunc(op.Roles, func(r Role) bool { return r != Whole })
}
