package stan

import (
	"cmp"
	"math"

	"gonum.org/v1/gonum/mathext"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
)

func constant(like ad.Value, x float64) ad.Value { return like.Graph().Const(x) }

// special makes an operation from a function and its derivative, given the argument and the result.
func special(f func(float64) float64, slope func(x, y ad.Value) ad.Value) *trace.Op {
	function := &ad.Function{Eval: func(a []float64) float64 { return f(a[0]) }}
	if slope != nil {
		function.Partial = func(y ad.Value, a []ad.Value, _ int) ad.Value { return slope(a[0], y) }
	}
	return trace.Unary(func(v ad.Value) ad.Value { return function.Of(v) }, f)
}

func reciprocal(v ad.Value) ad.Value { return constant(v, 1).Div(v) }

func logGamma(x float64) float64 {
	y, _ := math.Lgamma(x)
	return y
}

func softplus(x float64) float64 { return max(x, 0) + math.Log1p(math.Exp(-math.Abs(x))) }

func normalQuantile(p float64) float64 {
	if p >= 0 && p <= 1 {
		return mathext.NormalQuantile(p)
	}
	return math.NaN()
}

var (
	opEqual, opLess, opAtMost = trace.Equal, trace.Less, trace.AtMost
	opCheckLess               = opLess.Seamless()
	opCheckEqual              = opEqual.Seamless()
	opCheckAtMost             = opAtMost.Seamless()

	opAbs      = trace.Unary(ad.Abs, math.Abs)
	opPow      = trace.Binary(ad.Value.Pow, math.Pow)
	opMin      = trace.Binary(ad.Min, math.Min)
	opMax      = trace.Binary(ad.Max, math.Max)
	opSin      = trace.Unary(ad.Sin, math.Sin)
	opAsin     = trace.Unary(ad.Asin, math.Asin)
	opAcos     = trace.Unary(ad.Acos, math.Acos)
	opTanh     = trace.Unary(ad.Tanh, math.Tanh)
	opLog1p    = trace.Unary(ad.Log1p, math.Log1p)
	opExpm1    = trace.Unary(ad.Expm1, math.Expm1)
	opLgamma   = trace.Unary(ad.Lgamma, logGamma)
	opSoftplus = trace.Unary(ad.Softplus, softplus)
	opLogistic = trace.Unary(ad.Logistic, func(x float64) float64 { return 1 / (1 + math.Exp(-x)) })
	opPhi      = trace.Unary(ad.NormalCDF, func(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 })
	opTrunc    = special(math.Trunc, nil)
	opLog1mExp = trace.Unary(dist.Log1mExp, nil)
	opErfc     = special(math.Erfc, func(x, _ ad.Value) ad.Value { return ad.Exp(ad.Square(x).Neg()).Scale(-2 / math.SqrtPi) })
	opInvPhi   = special(normalQuantile, func(_, y ad.Value) ad.Value {
		return ad.Exp(ad.Square(y).Scale(0.5)).Scale(math.Sqrt2 * math.SqrtPi)
	})
	opTrigamma = special(trigamma, nil)
	opDigamma  = special(mathext.Digamma, func(x, _ ad.Value) ad.Value { return opTrigamma.Build([]ad.Value{x}) })
)

func trigamma(x float64) float64 {
	if x > 0 {
		return mathext.Zeta(2, x)
	}
	if math.IsNaN(x) {
		return x
	}
	return math.Pow(math.Pi/math.Sin(math.Pi*x), 2) - mathext.Zeta(2, 1-x)
}

var unaryOps = map[string]*trace.Op{
	"exp": trace.Exp, "log": trace.Log, "sqrt": trace.Sqrt, "fabs": opAbs,
	"log1p": opLog1p, "expm1": opExpm1, "lgamma": opLgamma, "digamma": opDigamma,
	"inv_logit": opLogistic, "log1p_exp": opSoftplus, "log1m_exp": opLog1mExp,
	"Phi": opPhi, "inv_Phi std_normal_qf": opInvPhi, "erf": trace.Unary(ad.Erf, math.Erf), "erfc": opErfc,
	"floor": trace.Unary(ad.Floor, math.Floor), "ceil": trace.Unary(ad.Ceil, math.Ceil),
	"round": special(math.Round, nil), "trunc": opTrunc,
	"sin": opSin, "cos": trace.Unary(ad.Cos, math.Cos), "tan": trace.Unary(ad.Tan, math.Tan),
	"asin": opAsin, "acos": opAcos, "atan": trace.Unary(ad.Atan, math.Atan),
	"sinh": trace.Unary(ad.Sinh, math.Sinh), "cosh": trace.Unary(ad.Cosh, math.Cosh), "tanh": opTanh,
	"asinh":  special(math.Asinh, func(_, y ad.Value) ad.Value { return reciprocal(ad.Cosh(y)) }),
	"acosh":  special(math.Acosh, func(_, y ad.Value) ad.Value { return reciprocal(ad.Sinh(y)) }),
	"atanh":  special(math.Atanh, func(x, _ ad.Value) ad.Value { return reciprocal(ad.Square(x).Neg().Shift(1)) }),
	"cbrt":   special(math.Cbrt, func(_, y ad.Value) ad.Value { return reciprocal(ad.Square(y).Scale(3)) }),
	"tgamma": special(math.Gamma, func(x, y ad.Value) ad.Value { return y.Mul(ad.Digamma(x)) }),
}

func (m *machine) logLogistic(x float64) float64 { return m.neg(m.Apply(opSoftplus, m.neg(x))) }
func (m *machine) log1m(x float64) float64       { return m.Apply(opLog1p, m.neg(x)) }
func (m *machine) logFactorial(x float64) float64 {
	return m.Apply(opLgamma, m.add(x, 1))
}

var unaries = map[string]func(m *machine, x float64) float64{
	"square":          (*machine).square,
	"log1m":           (*machine).log1m,
	"log_inv_logit":   (*machine).logLogistic,
	"log1m_inv_logit": func(m *machine, x float64) float64 { return m.neg(m.Apply(opSoftplus, x)) },
	"logit":           func(m *machine, x float64) float64 { return m.log(m.div(x, m.sub(1, x))) },
	"inv":             func(m *machine, x float64) float64 { return m.div(1, x) },
	"inv_sqrt":        func(m *machine, x float64) float64 { return m.div(1, m.sqrt(x)) },
	"inv_square":      func(m *machine, x float64) float64 { return m.div(1, m.square(x)) },
	"inv_cloglog":     func(m *machine, x float64) float64 { return m.neg(m.Apply(opExpm1, m.neg(m.exp(x)))) },
	"inv_erfc":        func(m *machine, x float64) float64 { return m.div(m.Apply(opInvPhi, m.mul(x, 0.5)), -math.Sqrt2) },
	"exp2":            func(m *machine, x float64) float64 { return m.Apply(opPow, 2, x) },
	"log2":            func(m *machine, x float64) float64 { return m.Apply(opLog2, x) },
	"log10":           func(m *machine, x float64) float64 { return m.Apply(opLog10, x) },
	"Phi_approx": func(m *machine, x float64) float64 {
		return m.Apply(opLogistic, m.mul(x, m.add(m.mul(0.07056, m.square(x)), 1.5976)))
	},
}

var (
	opLog2      = trace.Unary(func(v ad.Value) ad.Value { return ad.Log(v).Scale(math.Log2E) }, math.Log2)
	opLog10     = trace.Unary(func(v ad.Value) ad.Value { return ad.Log(v).Scale(math.Log10E) }, log10)
	opLogRising = trace.Binary(ad.LogRising, nil)
	opAtan2     = trace.Binary(ad.Atan2, math.Atan2)
	opMod       = trace.Binary(func(a, b ad.Value) ad.Value { return a.Sub(b.Mul(opTrunc.Build([]ad.Value{a.Div(b)}))) }, math.Mod)
)

// log10 is exact at powers of ten, where programs round it.
func log10(x float64) float64 {
	y := math.Log10(x)
	if whole := math.Round(y); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return y
}

func (m *machine) logDiffExp(a, b float64) float64 {
	if math.IsInf(b, -1) {
		return a
	}
	return m.add(a, m.Apply(opLog1mExp, m.sub(b, a)))
}

func (m *machine) logChoose(n, k float64) float64 {
	return m.sub(m.sub(m.logFactorial(n), m.logFactorial(k)), m.logFactorial(m.sub(n, k)))
}

func (m *machine) logAddExp(a, b float64) float64 { return m.LogSumExp([]float64{a, b}) }

// ignoringNaN makes fmin or fmax, which pass over a NaN.
func ignoringNaN(op *trace.Op) func(m *machine, a, b float64) float64 {
	return func(m *machine, a, b float64) float64 { return m.Apply(op, m.numberOr(a, b), m.numberOr(b, a)) }
}

func (m *machine) numberOr(x, other float64) float64 {
	if !m.mayBeNaN(x) {
		return x
	}
	return m.where(m.Apply(opCheckEqual, x, x), x, other)
}

var binaries = map[string]func(m *machine, a, b float64) float64{
	"pow elt_pow":  func(m *machine, a, b float64) float64 { return m.Apply(opPow, a, b) },
	"atan2":        func(m *machine, a, b float64) float64 { return m.Apply(opAtan2, a, b) },
	"fmod":         func(m *machine, a, b float64) float64 { return m.Apply(opMod, a, b) },
	"fmin":         ignoringNaN(opMin),
	"fmax":         ignoringNaN(opMax),
	"fdim":         func(m *machine, a, b float64) float64 { return m.Apply(opMax, m.sub(a, b), 0) },
	"hypot":        func(m *machine, a, b float64) float64 { return m.sqrt(m.add(m.square(a), m.square(b))) },
	"ldexp":        func(m *machine, a, b float64) float64 { return m.mul(a, m.Apply(opPow, 2, b)) },
	"log_sum_exp":  (*machine).logAddExp,
	"log_diff_exp": (*machine).logDiffExp,
	"log_inv_logit_diff": func(m *machine, a, b float64) float64 {
		return m.add(m.sub(m.logLogistic(a), m.Apply(opSoftplus, b)), m.Apply(opLog1mExp, m.sub(b, a)))
	},
	"lchoose binomial_coefficient_log": (*machine).logChoose,
	"lbeta":                            (*machine).logBeta,
	"beta":                             func(m *machine, a, b float64) float64 { return m.exp(m.logBeta(a, b)) },
	"lmultiply multiply_log": func(m *machine, a, b float64) float64 { // 0 log 0 is 0
		return m.mul(a, m.log(m.add(b, m.mul(m.not(a), m.not(b)))))
	},
	"log_rising_factorial": func(m *machine, x, n float64) float64 {
		return m.sub(m.Apply(opLgamma, m.add(x, n)), m.Apply(opLgamma, x))
	},
	"log_falling_factorial": func(m *machine, x, n float64) float64 { return m.sub(m.logFactorial(x), m.logFactorial(m.sub(x, n))) },
	"binary_log_loss": func(m *machine, y, p float64) float64 {
		return m.neg(m.where(y, m.log(p), m.log1m(p)))
	},
	"lmgamma": func(m *machine, k, x float64) float64 {
		n := m.integer(k)
		y := float64(n*(n-1)) / 4 * math.Log(math.Pi)
		for j := range m.count(n) {
			y = m.add(y, m.Apply(opLgamma, m.sub(x, float64(j)/2)))
		}
		return y
	},
}

// withInts has the arguments of those that take an int.
var withInts = map[string]string{"ldexp": "T, I", "lmgamma": "I, T", "binary_log_loss": "I, T"}

func (m *machine) logBeta(a, b float64) float64 {
	least := m.Apply(opMin, a, b) // so that the terms which cancel are taken together
	return m.sub(m.Apply(opLgamma, least), m.Apply(opLogRising, m.Apply(opMax, a, b), least))
}

var constants = map[string]float64{
	"pi": math.Pi, "e": math.E, "sqrt2": math.Sqrt2, "log2": math.Ln2, "log10": math.Ln10, "machine_precision": 0x1p-52,
	"not_a_number": math.NaN(), "positive_infinity": math.Inf(1), "negative_infinity": math.Inf(-1),
}

func (l library) addEntries(names, signatures string, f func(m *machine, x []float64) float64) {
	l.define(names, signatures, builtin{entries: f})
}

func (l library) addOp(names, signatures string, op *trace.Op) {
	l.addEntries(names, signatures, func(m *machine, x []float64) float64 { return m.Apply(op, x...) })
}

func (l library) addBinary(names, signatures string, f func(m *machine, a, b float64) float64) {
	l.addEntries(names, signatures, func(m *machine, x []float64) float64 { return f(m, x[0], x[1]) })
}

func (l library) addScalars() {
	l.addOperators()
	for names, op := range unaryOps {
		l.addOp(names, "T -> each", op)
	}
	for names, f := range unaries {
		l.addEntries(names, "T -> each", func(m *machine, x []float64) float64 { return f(m, x[0]) })
	}
	for names, f := range binaries {
		l.addBinary(names, cmp.Or(withInts[names], "T, T")+" -> each", f)
	}
	for name, x := range constants {
		l.addEntries(name, "-> real", func(*machine, []float64) float64 { return x })
	}
	l.addOp("abs", "T -> 1", opAbs)
	l.addOp("min", "int, int -> int", opMin)
	l.addOp("max", "int, int -> int", opMax)
	l.addEntries("fma", "real|linear, real|linear, real|linear -> each", func(m *machine, x []float64) float64 { return m.add(m.mul(x[0], x[1]), x[2]) })
	l.addEntries("step", "real -> real", func(m *machine, x []float64) float64 { return m.not(m.Apply(opLess, x[0], 0)) })
	l.addEntries("int_step", "real -> int", func(m *machine, x []float64) float64 { return m.Apply(opLess, 0, x[0]) })
	l.addEntries("is_nan", "real -> int", func(m *machine, x []float64) float64 { return m.not(m.Apply(opEqual, x[0], x[0])) })
	l.addEntries("is_inf", "real -> int", func(m *machine, x []float64) float64 {
		return m.Apply(opEqual, m.Apply(opAbs, x[0]), math.Inf(1))
	})
	l.addEntries("to_int", "real* -> int*", func(m *machine, x []float64) float64 {
		if !m.holds(m.Apply(opCheckAtMost, m.Apply(opAbs, x[0]), math.MaxInt32)) {
			m.rejectf("%v is too large for an int", x[0])
		}
		return m.Apply(opTrunc, x[0])
	})
	l.addBinary("choose", "I, I -> exact", func(m *machine, n, k float64) float64 {
		n, k = m.known(n), m.known(k)
		ways := truth(k <= n)
		for i := 1.0; i <= min(k, n-k) && ways <= math.MaxInt32; i++ {
			ways = ways * (n - i + 1) / i
		}
		if !m.holds(truth(min(n, k) >= 0 && ways <= math.MaxInt32)) {
			m.rejectf("choose(%v, %v) is not an int", n, k)
		}
		return ways
	})
	l.addEntries("log_mix", "real, real, real -> real", func(m *machine, x []float64) float64 {
		return m.logAddExp(m.add(m.log(x[0]), x[1]), m.add(m.log1m(x[0]), x[2]))
	})
}

func (m *machine) divisor(x float64) float64 {
	if !m.holds(m.Apply(opCheckLess, 0, m.Apply(opAbs, x))) {
		m.rejectf("an int is divided by 0")
	}
	return x
}

// compare is false for a NaN, even where the graph would settle the comparison by the ranges of its sides.
func (m *machine) compare(op *trace.Op, a, b float64) float64 {
	holds := m.Apply(op, a, b)
	for _, x := range [2]float64{a, b} {
		if m.mayBeUndefined(x, lookBack) {
			holds = m.mul(holds, m.Apply(opCheckEqual, x, x))
		}
	}
	return holds
}

func (l library) addOperators() {
	const alike = "real|linear, real|linear -> exact"
	l.addOp("add", alike, trace.Add)
	l.addOp("subtract", alike, trace.Sub)
	l.addOp("multiply", "real, real|linear -> exact; linear, real -> exact", trace.Mul)
	l.addOp("elt_multiply", alike, trace.Mul)
	// Adding 0 turns -0 into 0.
	l.addBinary("divide int_divide elt_divide", "int, int -> int", func(m *machine, a, b float64) float64 {
		return m.add(m.Apply(opTrunc, m.div(a, m.divisor(b))), 0)
	})
	l.addBinary("modulus", "int, int -> int", func(m *machine, a, b float64) float64 { return m.add(m.Apply(opMod, a, m.divisor(b)), 0) })
	l.addOp("divide", "real|linear, real -> each; real, linear -> each", trace.Div)
	l.addOp("elt_divide", "real|linear, real|linear -> each", trace.Div)
	l.addEntries("minus", "I -> 1", func(m *machine, x []float64) float64 { return m.sub(0, x[0]) })
	l.addOp("minus", "T -> 1", trace.Neg)
	l.addEntries("plus", "real|linear -> 1", func(_ *machine, x []float64) float64 { return x[0] })

	const test = "real, real -> int"
	l.addOp("logical_eq", test, opEqual)
	l.addBinary("logical_lt", test, func(m *machine, a, b float64) float64 { return m.compare(opLess, a, b) })
	l.addBinary("logical_lte", test, func(m *machine, a, b float64) float64 { return m.compare(opAtMost, a, b) })
	l.addBinary("logical_neq", test, func(m *machine, a, b float64) float64 { return m.not(m.Apply(opEqual, a, b)) })
	l.addBinary("logical_gt", test, func(m *machine, a, b float64) float64 { return m.compare(opLess, b, a) })
	l.addBinary("logical_gte", test, func(m *machine, a, b float64) float64 { return m.compare(opAtMost, b, a) })
	l.addBinary("logical_and", "int, int -> int", func(m *machine, a, b float64) float64 { return m.not(m.add(m.not(a), m.not(b))) })
	l.addBinary("logical_or", "int, int -> int", func(m *machine, a, b float64) float64 { return m.not(m.mul(m.not(a), m.not(b))) })
	l.addEntries("logical_negation", "int -> int", func(m *machine, x []float64) float64 { return m.not(x[0]) })
}
