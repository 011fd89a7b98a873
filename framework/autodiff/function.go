package autodiff

import (
	"math"

	"temper.example/temper/internal/vec"
)

// elementwise is an operation whose arguments are scalars or of its own shape. It may write over
// one of them. Its pull may leave broadcasting to the caller, and gives the zero Value for a slope of 0.
type elementwise interface {
	operation
	isElementwise()
}

// function is a built-in elementwise function of up to three arguments.
type function struct {
	eval   func(a, b, c float64) float64
	code   opcode                 // for scalars
	kernel func(dst, x []float64) // for arrays, if there is one argument
}

func (*function) isElementwise() {}

func truth(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

var (
	fnAdd    = &function{code: codeAdd, eval: func(a, b, _ float64) float64 { return a + b }}
	fnSub    = &function{code: codeSub, eval: func(a, b, _ float64) float64 { return a - b }}
	fnMul    = &function{code: codeMul, eval: func(a, b, _ float64) float64 { return a * b }}
	fnDiv    = &function{code: codeDiv, eval: func(a, b, _ float64) float64 { return a / b }}
	fnMulAdd = &function{code: codeMulAdd, eval: func(a, b, c float64) float64 { return float64(a*b) + c }}
	fnNeg    = &function{code: codeNeg, eval: func(a, _, _ float64) float64 { return -a }}
	fnSquare = &function{code: codeSquare, eval: func(a, _, _ float64) float64 { return a * a }, kernel: func(dst, x []float64) { vec.Mul(dst, x, x) }}
	fnSqrt   = &function{code: codeSqrt, eval: func(a, _, _ float64) float64 { return math.Sqrt(a) }, kernel: vec.Sqrt}

	fnReciprocal = &function{eval: func(a, _, _ float64) float64 { return 1 / a }, kernel: vec.Reciprocal}
	fnExp        = &function{eval: func(a, _, _ float64) float64 { return math.Exp(a) }, kernel: vec.Exp}
	fnLog        = &function{eval: func(a, _, _ float64) float64 { return math.Log(a) }, kernel: vec.Log}
	fnLog1p      = &function{eval: func(a, _, _ float64) float64 { return log1p(a) }, kernel: vec.Log1p}
	fnTanh       = &function{eval: func(a, _, _ float64) float64 { return math.Tanh(a) }, kernel: vec.Tanh}
	fnLogistic   = &function{eval: func(a, _, _ float64) float64 { return 1 / (1 + math.Exp(-a)) }, kernel: vec.Logistic}

	fnExpm1        = &function{eval: func(a, _, _ float64) float64 { return math.Expm1(a) }, kernel: vec.Expm1}
	fnAbs          = &function{eval: func(a, _, _ float64) float64 { return math.Abs(a) }, kernel: vec.Abs}
	fnSign         = &function{eval: func(a, _, _ float64) float64 { return truth(a > 0) - truth(a < 0) }, kernel: vec.Sign}
	fnFloor        = &function{eval: func(a, _, _ float64) float64 { return math.Floor(a) }}
	fnCeil         = &function{eval: func(a, _, _ float64) float64 { return math.Ceil(a) }}
	fnSin          = &function{eval: func(a, _, _ float64) float64 { return math.Sin(a) }, kernel: vec.Sin}
	fnCos          = &function{eval: func(a, _, _ float64) float64 { return math.Cos(a) }, kernel: vec.Cos}
	fnTan          = &function{eval: func(a, _, _ float64) float64 { return math.Tan(a) }}
	fnAsin         = &function{eval: func(a, _, _ float64) float64 { return math.Asin(a) }}
	fnAcos         = &function{eval: func(a, _, _ float64) float64 { return math.Acos(a) }}
	fnAtan         = &function{eval: func(a, _, _ float64) float64 { return math.Atan(a) }}
	fnSinh         = &function{eval: func(a, _, _ float64) float64 { return math.Sinh(a) }, kernel: vec.Sinh}
	fnCosh         = &function{eval: func(a, _, _ float64) float64 { return math.Cosh(a) }, kernel: vec.Cosh}
	fnErf          = &function{eval: func(a, _, _ float64) float64 { return math.Erf(a) }}
	fnNormalCDF    = &function{eval: func(a, _, _ float64) float64 { return math.Erfc(-a/math.Sqrt2) / 2 }, kernel: vec.NormalCDF}
	fnLgamma       = &function{eval: func(a, _, _ float64) float64 { y, _ := math.Lgamma(a); return y }, kernel: vec.Lgamma}
	fnDigamma      = &function{kernel: vec.Digamma}
	fnLogNormalCDF = &function{kernel: vec.LogNormalCDF}

	fnPow    = &function{eval: func(a, b, _ float64) float64 { return math.Pow(a, b) }}
	fnAtan2  = &function{eval: func(a, b, _ float64) float64 { return math.Atan2(a, b) }}
	fnMin    = &function{eval: func(a, b, _ float64) float64 { return min(a, b) }}
	fnMax    = &function{eval: func(a, b, _ float64) float64 { return max(a, b) }}
	fnLess   = &function{eval: func(a, b, _ float64) float64 { return truth(a < b) }}
	fnAtMost = &function{eval: func(a, b, _ float64) float64 { return truth(a <= b) }}
	fnEqual  = &function{eval: func(a, b, _ float64) float64 { return truth(a == b) }}
	fnWhere  = &function{eval: choose}

	// The compiler puts these in place of others, on arrays; see [fuse].
	fnMask     = &function{}
	fnRamp     = &function{kernel: vec.Ramp}
	fnQuickPow = &function{}
	fnRampPull = &function{}
	fnTanhPull = &function{}
)

func choose(condition, yes, no float64) float64 {
	if condition != 0 {
		return yes
	}
	return no
}

// log1p corrects for the rounding of 1 + x (Goldberg 1991, theorem 4), in half the time of math.Log1p.
func log1p(x float64) float64 {
	u := 1 + x
	if u == 1 || x > math.MaxFloat64 {
		return x
	}
	return math.Log(u) * (x / (u - 1))
}

func (f *function) bind(out []float64, in [][]float64) func() {
	a, b, c := in[0], in[min(1, len(in)-1)], in[len(in)-1]
	if len(out) == 1 && f.eval != nil {
		eval, y, a, b, c := f.eval, &out[0], &a[0], &b[0], &c[0]
		return func() { *y = eval(*a, *b, *c) }
	}
	if kernel := f.kernel; kernel != nil {
		return func() { kernel(out, a) }
	}
	if run := f.bindArithmetic(out, a, b, c); run != nil {
		return run
	}
	switch f {
	case fnWhere:
		return bindSpread(out, a, b, c, vec.Where)
	case fnQuickPow:
		return bindSpread(out, a, b, c, func(dst, x, y, _ []float64) { vec.Pow(dst, x, y) })
	case fnLess:
		return bindSpread(out, a, b, c, func(dst, x, y, _ []float64) { vec.Less(dst, x, y) })
	}
	// A scalar's mask is 0, which pins its index.
	mask := func(x []float64) int { return -min(len(x)-1, 1) }
	eval, ma, mb, mc := f.eval, mask(a), mask(b), mask(c)
	return func() {
		for i := range out {
			out[i] = eval(a[i&ma], b[i&mb], c[i&mc])
		}
	}
}

// bindSpread serves a kernel that takes only arrays, by spreading each scalar over a short one.
func bindSpread(out, a, b, c []float64, kernel func(dst, x, y, z []float64)) func() {
	in, chunk := [3][]float64{a, b, c}, min(len(out), 128)
	var spread [3][]float64
	for k, x := range in {
		if len(x) == 1 {
			spread[k] = make([]float64, chunk)
		}
	}
	return func() {
		parts := spread
		for k, x := range spread {
			vec.Fill(x, in[k][0])
		}
		for at := 0; at < len(out); at += chunk {
			for k, x := range in {
				if len(x) > 1 {
					parts[k] = x[at:]
				}
			}
			kernel(out[at:min(at+chunk, len(out))], parts[0], parts[1], parts[2])
		}
	}
}

// bindArithmetic relies on the normal form, in which a scalar is the first argument.
func (f *function) bindArithmetic(out, a, b, c []float64) func() {
	s, t := &a[0], &c[0]
	switch {
	case f == fnAdd && len(b) == 1, f == fnMul && len(b) == 1: // only constants come the other way round
		return f.bindArithmetic(out, b, a, a)
	case f == fnAdd && len(a) == 1:
		return func() { vec.Affine(out, 1, b, *s) }
	case f == fnAdd:
		return func() { vec.Add(out, a, b) }
	case f == fnMul && len(a) == 1:
		return func() { vec.Scale(out, *s, b) }
	case f == fnMul:
		return func() { vec.Mul(out, a, b) }
	case f == fnMulAdd && len(c) == 1:
		return func() { vec.Affine(out, *s, b, *t) }
	case f == fnMulAdd:
		return func() { vec.AddScaled(out, c, *s, b) }
	case f == fnMask:
		return func() { vec.Mask(out, a, b) }
	case f == fnTanhPull:
		return func() { vec.TanhPull(out, 1, a, b) }
	case f == fnRampPull:
		return func() { vec.RampPull(out, 1, a, b) }
	}
	return nil
}

func (f *function) pull(y, adjoint Value, arg int) Value {
	x, other := y.args[arg], y.args[len(y.args)-1-arg]
	zero, one := y.graph.Const(0), y.graph.Const(1)
	switch f {
	case fnAdd:
		return adjoint
	case fnSub:
		return adjoint.Scale(float64(1 - 2*arg))
	case fnNeg:
		return adjoint.Neg()
	case fnMul:
		return adjoint.Mul(other)
	case fnDiv:
		if arg == 0 {
			return adjoint.Div(other)
		}
		return adjoint.Mul(y).Div(x).Neg()
	case fnReciprocal:
		return adjoint.Mul(y).Mul(y).Neg()
	case fnSquare:
		return adjoint.Scale(2).Mul(x)
	case fnSqrt:
		return adjoint.Scale(0.5).Div(y)
	case fnExp:
		return adjoint.Mul(y)
	case fnExpm1:
		return adjoint.Mul(Exp(x))
	case fnLog:
		return adjoint.Div(x)
	case fnLog1p:
		return adjoint.Div(x.Shift(1))
	case fnTanh:
		return adjoint.Mul(one.Sub(Square(y)))
	case fnLogistic:
		return adjoint.Mul(y.Sub(Square(y)))
	case fnAbs:
		return adjoint.Mul(each(fnSign, nil, x))
	case fnSin:
		return adjoint.Mul(Cos(x))
	case fnCos:
		return adjoint.Mul(Sin(x)).Neg()
	case fnTan:
		return adjoint.Mul(Square(y).Shift(1))
	case fnAsin:
		return adjoint.Div(Sqrt(one.Sub(Square(x))))
	case fnAcos:
		return adjoint.Div(Sqrt(one.Sub(Square(x)))).Neg()
	case fnAtan:
		return adjoint.Div(Square(x).Shift(1))
	case fnAtan2:
		return adjoint.Scale(float64(1 - 2*arg)).Mul(other).Div(Square(y.args[0]).Add(Square(y.args[1])))
	case fnSinh:
		return adjoint.Mul(Cosh(x))
	case fnCosh:
		return adjoint.Mul(Sinh(x))
	case fnErf:
		return adjoint.Scale(2 / math.SqrtPi).Mul(Exp(Square(x).Neg()))
	case fnNormalCDF:
		return adjoint.Scale(1 / (math.Sqrt2 * math.SqrtPi)).Mul(Exp(Square(x).Scale(-0.5)))
	case fnLogNormalCDF:
		return adjoint.Scale(1 / (math.Sqrt2 * math.SqrtPi)).Mul(Exp(Square(x).Scale(-0.5).Sub(y)))
	case fnLgamma:
		return adjoint.Mul(Digamma(x))
	case fnDigamma:
		return terminal{}.pull(y, adjoint, arg)
	case fnPow: // where the base is 0, so is the result, whatever the power
		if arg == 1 {
			return adjoint.Mul(y).Mul(Log(other.Add(other.Equal(zero))))
		}
		return Where(y.args[0].Equal(zero).Mul(zero.Less(other)).Mul(other.Less(one)), zero, adjoint.Mul(other).Mul(x.Pow(other.Shift(-1))))
	case fnMin, fnMax: // a tie goes to the second argument
		first := y.args[0].Less(y.args[1])
		if f == fnMax { // by the result, so that the argument's storage can be reused
			first = y.args[1].Less(y)
		}
		if arg == 0 {
			return adjoint.Mul(first)
		}
		return adjoint.Mul(one.Sub(first))
	case fnWhere:
		switch arg {
		case 1:
			return Where(y.args[0], adjoint, zero)
		case 2:
			return Where(y.args[0], zero, adjoint)
		}
	}
	return Value{}
}
