package autodiff

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// elementwise is an operation whose arguments are scalars or of its own shape. It may write over
// one of them. Its vjp may leave broadcasting to the caller, and gives the zero Value for a slope of 0.
type elementwise interface {
	operation
	isElementwise()
}

// function is a built-in elementwise function of up to three arguments.
type function struct {
	eval   func(a, b, c float64) float64
	code   opcode                    // for scalars
	kernel func(dst, x []float64)    // for arrays, if there is one argument
	binary func(dst, x, y []float64) // or two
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
	fnSquare = &function{code: codeSquare, eval: func(a, _, _ float64) float64 { return a * a }, kernel: square}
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
	fnFloor        = &function{eval: func(a, _, _ float64) float64 { return math.Floor(a) }, kernel: vec.Floor}
	fnCeil         = &function{eval: func(a, _, _ float64) float64 { return math.Ceil(a) }, kernel: vec.Ceil}
	fnSin          = &function{eval: func(a, _, _ float64) float64 { return math.Sin(a) }, kernel: vec.Sin}
	fnCos          = &function{eval: func(a, _, _ float64) float64 { return math.Cos(a) }, kernel: vec.Cos}
	fnTan          = &function{eval: func(a, _, _ float64) float64 { return math.Tan(a) }, kernel: vec.Tan}
	fnAsin         = &function{eval: func(a, _, _ float64) float64 { return math.Asin(a) }, kernel: vec.Asin}
	fnAcos         = &function{eval: func(a, _, _ float64) float64 { return math.Acos(a) }, kernel: vec.Acos}
	fnAtan         = &function{eval: func(a, _, _ float64) float64 { return math.Atan(a) }, kernel: vec.Atan}
	fnSinh         = &function{eval: func(a, _, _ float64) float64 { return math.Sinh(a) }, kernel: vec.Sinh}
	fnCosh         = &function{eval: func(a, _, _ float64) float64 { return math.Cosh(a) }, kernel: vec.Cosh}
	fnErf          = &function{eval: func(a, _, _ float64) float64 { return math.Erf(a) }, kernel: vec.Erf}
	fnNormalCDF    = &function{eval: func(a, _, _ float64) float64 { return math.Erfc(-a/math.Sqrt2) / 2 }, kernel: vec.NormalCDF}
	fnLgamma       = &function{eval: func(a, _, _ float64) float64 { y, _ := math.Lgamma(a); return y }, kernel: vec.Lgamma}
	fnDigamma      = &function{kernel: vec.Digamma}
	fnLogNormalCDF = &function{kernel: vec.LogNormalCDF}

	fnLogRising         = &function{binary: vec.LogRising}
	fnLogRisingSlope    = &function{binary: vec.LogRisingSlope}
	fnLogNormalCDFSlope = &function{binary: vec.LogNormalCDFSlope}

	fnPow    = &function{eval: func(a, b, _ float64) float64 { return math.Pow(a, b) }}
	fnAtan2  = &function{eval: func(a, b, _ float64) float64 { return math.Atan2(a, b) }, binary: vec.Atan2}
	fnMin    = &function{eval: func(a, b, _ float64) float64 { return min(a, b) }, binary: vec.Min}
	fnMax    = &function{eval: func(a, b, _ float64) float64 { return max(a, b) }, binary: vec.Max}
	fnPeak   = &function{eval: func(a, b, _ float64) float64 { return max(a, b) }, binary: vec.Max} // with no slope
	fnLess   = &function{eval: func(a, b, _ float64) float64 { return truth(a < b) }, binary: vec.Less}
	fnAtMost = &function{eval: func(a, b, _ float64) float64 { return truth(a <= b) }, binary: vec.AtMost}
	fnEqual  = &function{eval: func(a, b, _ float64) float64 { return truth(a == b) }, binary: vec.Equal}
	fnWhere  = &function{code: codeWhere, eval: choose}

	fnFallback = &function{eval: func(alarm, quick, careful float64) float64 {
		return choose(truth(alarm == 0 && isFinite(quick)), quick, careful)
	}}

	// The compiler puts this in place of fnPow, on arrays; see [fuse].
	fnQuickPow = &function{binary: vec.Pow}
)

func square(dst, x []float64) { vec.Mul(dst, x, x) }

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
	switch kernel := f.binary; {
	case kernel != nil && len(a) == len(b):
		return func() { kernel(out, a, b) }
	case kernel != nil:
		return bindSpread(out, in, func(dst []float64, in [][]float64) { kernel(dst, in[0], in[1]) })
	case f == fnWhere:
		return bindSpread(out, in, func(dst []float64, in [][]float64) { vec.Where(dst, in[0], in[1], in[2]) })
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
func bindSpread(out []float64, in [][]float64, kernel func(dst []float64, in [][]float64)) func() {
	if !slices.ContainsFunc(in, func(x []float64) bool { return len(x) < len(out) }) {
		return func() { kernel(out, in) }
	}
	chunk := min(len(out), 256)
	spread, parts := make([][]float64, len(in)), make([][]float64, len(in))
	for k, x := range in {
		if len(x) == 1 {
			spread[k] = make([]float64, chunk)
		}
	}
	return func() {
		for k, x := range spread {
			if x != nil && math.Float64bits(x[0]) != math.Float64bits(in[k][0]) { // most are constants
				vec.Fill(x, in[k][0])
			}
		}
		for at := 0; at < len(out); at += chunk {
			n := min(chunk, len(out)-at)
			for k, x := range in {
				if len(x) == 1 {
					parts[k] = spread[k][:n]
				} else {
					parts[k] = x[at : at+n]
				}
			}
			kernel(out[at:at+n], parts)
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
	}
	return nil
}
