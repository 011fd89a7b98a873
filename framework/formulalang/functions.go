package formulalang

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// function is a function of the language. With one argument it is a summary, if that is set.
type function struct {
	name        string
	least, most int // arguments
	entrywise   bool

	summary func(ad.Value) ad.Value
	of      func(a []ad.Value) ad.Value
}

const many = math.MaxInt

func each(name string, f func(ad.Value) ad.Value) function {
	return entrywise(ofOne(name, f))
}

func entrywise(f function) function {
	f.entrywise = true
	return f
}

func summary(name string, f func(ad.Value) ad.Value) function {
	return function{name: name, least: 1, most: 1, summary: f}
}

func extreme(name string, ofAll func(ad.Value) ad.Value, ofPair func(a, b ad.Value) ad.Value) function {
	f := entrywise(ofTwo(name, ofPair))
	f.least, f.summary = 1, ofAll
	return f
}

func ofOne(name string, f func(ad.Value) ad.Value) function {
	return function{name: name, least: 1, most: 1, of: func(a []ad.Value) ad.Value { return f(a[0]) }}
}

func ofTwo(name string, f func(a, b ad.Value) ad.Value) function {
	return function{name: name, least: 2, most: 2, of: func(a []ad.Value) ad.Value { return f(a[0], a[1]) }}
}

func ofThree(name string, f func(a, b, c ad.Value) ad.Value) function {
	return function{name: name, least: 3, most: 3, of: func(a []ad.Value) ad.Value { return f(a[0], a[1], a[2]) }}
}

var functions = []function{
	each("exp", ad.Exp), each("expm1", ad.Expm1), each("log", ad.Log), each("log1p", ad.Log1p),
	each("log10", func(x ad.Value) ad.Value { return ad.Log(x).Scale(math.Log10E) }),
	each("sqrt", ad.Sqrt), each("square", ad.Square), each("abs", ad.Abs), each("floor", ad.Floor), each("ceil", ad.Ceil),
	each("sin", ad.Sin), each("cos", ad.Cos), each("tan", ad.Tan), each("asin", ad.Asin), each("acos", ad.Acos), each("atan",
		ad.Atan),
	each("sinh", ad.Sinh), each("cosh", ad.Cosh), each("tanh", ad.Tanh),
	each("logistic", ad.Logistic), each("inv_logit", ad.Logistic), each("softplus", ad.Softplus),
	each("logit", func(p ad.Value) ad.Value { return ad.Log(p).Sub(ad.Log1p(p.Neg())) }),
	each("lgamma", ad.Lgamma), each("erf", ad.Erf), each("Phi", ad.NormalCDF),
	entrywise(ofTwo("pow", ad.Value.Pow)), entrywise(ofTwo("atan2", ad.Atan2)),
	entrywise(ofTwo("log_add_exp", ad.LogAddExp)), entrywise(ofThree("where", ad.Where)),
	summary("sum", ad.Sum), summary("mean", ad.Mean), summary("sd", sd),
	extreme("min", ad.Least, ad.Min), extreme("max", ad.Greatest, ad.Max),
	ofOne("log_sum_exp", ad.LogSumExp), ofOne("softmax", ad.Softmax), ofOne("cumsum", ad.CumSum),
	ofThree("recurrence", ad.Recurrence), ofThree("hmm_marginal", ad.HMMMarginal),
	{name: "concat", least: 1, most: many, of: func(a []ad.Value) ad.Value { return ad.Concat(a...) }},
	{name: "columns", least: 1, most: many}, {name: "len", least: 1, most: 1}, {name: "levels", least: 1, most: 1},
	ofOne("transpose", ad.Value.T), ofOne("eye", eye), ofOne("diag", diag), ofTwo("rep", rep), ofTwo("seq", seq),
	ofOne("cholesky", ad.Cholesky), ofTwo("solve_lower", ad.SolveLower), ofThree("exp_quad_cov", ad.ExpQuadCov),
	ofOne("row_sums", rowSums), ofTwo("outer", outer), {name: "spline", least: 2, most: 2}, {name: "hsgp", least: 4, most: 5},
	{name: "missing", least: 1, most: 1, entrywise: true},
}

// FunctionNames lists the functions, other than those that each distribution brings.
func FunctionNames() []string {
	names := make([]string, len(functions))
	for i, f := range functions {
		names[i] = f.name
	}
	return names
}

// findFunction returns the zero function if there is none of that name.
func findFunction(name string) function {
	if i := slices.IndexFunc(functions, func(f function) bool { return f.name == name }); i >= 0 {
		return functions[i]
	}
	return function{}
}

// isEntrywise reports whether each entry of e is computed from the same entry of its arguments.
func (e *Expr) isEntrywise() bool {
	if family, _ := e.density(); family != nil {
		return family.Entrywise()
	}
	f := findFunction(e.operation())
	return e.kind == exprOperator && e.text != "@" || f.entrywise && (f.summary == nil || len(e.args) > 1)
}

func (s *Scope) call(e *Expr) (operand, error) {
	f := findFunction(e.text)
	if f.name == "" {
		return s.callFamily(e)
	}
	if n := len(e.args); n < f.least || n > f.most {
		return operand{}, e.Errorf("%s takes %s, not %d", f.name, arguments(max(f.least, min(n, f.most))), n)
	}
	if f.name == "missing" {
		return s.missing(e)
	}
	if f.name == "where" {
		s.guarded++
		defer func() { s.guarded-- }()
	}
	if f.entrywise || f.name == "columns" {
		if err := s.align(e.args); err != nil {
			return operand{}, err
		}
	}
	switch {
	case f.name == "columns":
		return s.columns(e)
	case f.name == "spline" || f.name == "hsgp":
		return s.basis(e)
	case f.name == "len" || f.name == "levels":
		return s.count(e)
	case f.summary != nil && len(e.args) == 1:
		return s.summarise(e, f)
	}
	args, err := s.all(e.args)
	if err != nil {
		return operand{}, err
	}
	o := from(f.of(valuesOf(args)), args...)
	if f.name == "where" { // a fault lies in a branch, not in the condition
		o = from(o.Value, args[1], args[2], args[0])
	}
	o.mask = (f.name == "min" || f.name == "max") && args[0].mask && args[1].mask
	return o, nil
}

func (s *Scope) summarise(e *Expr, f function) (operand, error) {
	o, err := s.eval(e.args[0])
	if err == nil && f.name == "max" && o.levels() != nil && (o.raw.array.Days == nil || s.firstEdition()) {
		o, err = s.categories(e.args[0]) // the number of categories
	} else if err == nil {
		o, err = s.numbers(e.args[0])
	}
	if err != nil {
		return o, err
	}
	return operand{Value: f.summary(o.Value)}, nil
}

// count gives the length of a vector, the rows of a matrix, or the number of categories.
func (s *Scope) count(e *Expr) (operand, error) {
	o, err := s.unfilled(e.args[0])
	switch {
	case err != nil:
		return o, err
	case o.shape() == nil:
		return o, e.Errorf("%s takes a vector, not a number", e.text)
	case e.text == "len":
		return operand{Value: s.Graph.Const(float64(o.shape()[0]))}, nil
	}
	if text := s.text(o.raw.array); text != nil {
		return operand{Value: s.Graph.Const(float64(len(text.Levels)))}, nil
	}
	o, err = s.categories(e.args[0])
	return operand{Value: ad.Greatest(o.Value)}, err
}

func (s *Scope) columns(e *Expr) (operand, error) {
	items, err := s.all(e.args)
	if err != nil {
		return operand{}, err
	}
	first := slices.IndexFunc(items, func(o operand) bool { return o.Shape() != nil })
	if first < 0 {
		return operand{}, e.Errorf("columns needs a vector, to say how many rows there are")
	}
	o := operand{origin: from(items[first].Value, items...).origin}
	for i, item := range items {
		if shape := item.Shape(); len(shape) > 1 || shape != nil && item.Size() != items[first].Size() {
			return o, e.args[i].Errorf("columns takes numbers, and vectors of one length, but this is %v", item.Value)
		}
		if err := item.demand(e.args[i], isFinite, "this gives %v; mend the data"); err != nil {
			return o, err
		}
		o.columns = append(o.columns, item.Broadcast(items[first].Size()))
	}
	return o, nil
}

func sd(v ad.Value) ad.Value {
	return ad.Sqrt(ad.Sum(ad.Square(v.Sub(ad.Mean(v)))).Scale(1 / float64(v.Size()-1)))
}

// whole reads a whole number that depends on no parameter.
func whole(v ad.Value, what string) (int, bool) {
	x := v.Constant()
	if len(x) != 1 || x[0] != math.Floor(x[0]) || math.Abs(x[0]) > 1<<53 {
		v.Graph().Fail("%s must be one whole number that depends on no parameter", what)
		return 0, false
	}
	return int(x[0]), true
}

func eye(size ad.Value) ad.Value {
	n, ok := whole(size, "the size of eye")
	if !ok {
		return ad.Value{}
	}
	return size.Graph().Eye(n)
}

// diag takes the diagonal of a matrix, or makes a matrix from its diagonal.
func diag(v ad.Value) ad.Value {
	if len(v.Shape()) == 1 {
		return v.Graph().Eye(v.Size()).Mul(v)
	}
	return ad.Diagonal(v)
}

func rowSums(v ad.Value) ad.Value {
	if len(v.Shape()) != 2 {
		return v.Graph().Fail("row_sums takes a matrix, not %v", v)
	}
	return ad.MatMul(v, v.Graph().Const(1).Broadcast(v.Shape()[1]))
}

// outer has a row for each entry of a, which is b times that entry.
func outer(a, b ad.Value) ad.Value {
	if len(a.Shape()) != 1 || len(b.Shape()) != 1 {
		return a.Graph().Fail("outer takes two vectors, not %v and %v", a, b)
	}
	return a.Broadcast(b.Size(), a.Size()).T().Mul(b)
}

// rep repeats a number into a vector, or a vector into the rows of a matrix.
func rep(v, times ad.Value) ad.Value {
	n, ok := whole(times, "the count of rep")
	if !ok {
		return ad.Value{}
	}
	return v.Broadcast(append([]int{n}, v.Shape()...)...)
}

func seq(first, last ad.Value) ad.Value {
	from, ok := whole(first, "the start of seq")
	to, alsoOK := whole(last, "the end of seq")
	if !ok || !alsoOK {
		return ad.Value{}
	}
	return ad.CumSum(first.Graph().Const(1).Broadcast(to - from + 1)).Shift(float64(from - 1))
}
