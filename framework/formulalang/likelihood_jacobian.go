package formulalang

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// response is how the left side of an observation, such as log(y / n), is computed entry by entry
// from the cells that it observes. Other data, and summaries such as mean(y), count as given.
type response struct {
	cells []cells
	// slope is the derivative of each entry in its cell. It is unset if the left side is not one to one.
	slope ad.Value
	// invert takes values of the left side back to the data's scale, with given to build the other
	// data. It is nil if there is no formula for that.
	invert func(z ad.Value, given func(*Expr) ad.Value) ad.Value
	// curved says that the slope depends on the cell, and changed that there is a transformation at all.
	curved, changed bool
}

// rule gives, as formulas, the slope of z = f(a, b) in one of its arguments, and that argument from z.
// Where f turns, it is one to one only if the data keep to one side of the turn.
type rule struct {
	slope, inverse  string
	straight, turns bool
}

var rules = map[string][]rule{
	"+": {{slope: "1", inverse: "z - b", straight: true}, {slope: "1", inverse: "z - a", straight: true}},
	"-": {{slope: "1", inverse: "z + b", straight: true}, {slope: "-1", inverse: "a - z", straight: true}},
	"*": {{slope: "b", inverse: "z / b", straight: true}, {slope: "a", inverse: "z / a", straight: true}},
	"/": {{slope: "1 / b", inverse: "z * b", straight: true}, {slope: "-z / b", inverse: "a / z"}},
	"^": {
		{
			slope: "b * a ^ (b - 1)", turns: true,
			inverse: "where((z < 0) * (b - 2 * floor(b / 2) == 1), -(-z) ^ (1 / b), z ^ (1 / b))",
		},
		{slope: "z * log(a)", inverse: "log(z) / log(a)"},
	},
	"negate":   {{slope: "-1", inverse: "-z", straight: true}},
	"exp":      {{slope: "z", inverse: "log(z)"}},
	"expm1":    {{slope: "exp(a)", inverse: "log1p(z)"}},
	"log":      {{slope: "1 / a", inverse: "exp(z)"}},
	"log1p":    {{slope: "1 / (1 + a)", inverse: "expm1(z)"}},
	"log10":    {{slope: "1 / (a * log(10))", inverse: "exp(z * log(10))"}},
	"sqrt":     {{slope: "0.5 / z", inverse: "z ^ 2"}},
	"square":   {{slope: "2 * a", inverse: "sqrt(z)", turns: true}},
	"abs":      {{slope: "where(a < 0, -1, 1)", inverse: "z", turns: true}},
	"sin":      {{slope: "cos(a)", inverse: "asin(z)", turns: true}},
	"cos":      {{slope: "-sin(a)", inverse: "acos(z)", turns: true}},
	"tan":      {{slope: "1 + z ^ 2", inverse: "atan(z)"}},
	"asin":     {{slope: "1 / sqrt(1 - a ^ 2)", inverse: "sin(z)"}},
	"acos":     {{slope: "-1 / sqrt(1 - a ^ 2)", inverse: "cos(z)"}},
	"atan":     {{slope: "1 / (1 + a ^ 2)", inverse: "tan(z)"}},
	"sinh":     {{slope: "cosh(a)", inverse: "where(z < 0, -1, 1) * log(abs(z) + sqrt(1 + z ^ 2))"}},
	"cosh":     {{slope: "sinh(a)", inverse: "log(z + sqrt(z ^ 2 - 1))", turns: true}},
	"tanh":     {{slope: "1 / cosh(a) ^ 2", inverse: "(log1p(z) - log1p(-z)) / 2"}},
	"logistic": {{slope: "z * logistic(-a)", inverse: "logit(z)"}},
	"logit":    {{slope: "1 / (a * (1 - a))", inverse: "logistic(z)"}},
	"softplus": {{slope: "logistic(a)", inverse: "z + log(-expm1(-z))"}},
	"erf":      {{slope: "2 * exp(-a ^ 2) / sqrt(acos(-1))"}},
	"Phi":      {{slope: "exp(normal_lpdf(a, 0, 1))"}},
	"log_add_exp": {
		{slope: "exp(a - z)", inverse: "z + log(-expm1(b - z))"},
		{slope: "exp(b - z)", inverse: "z + log(-expm1(a - z))"},
	},
}

var synonyms = map[string]string{"pow": "^", "inv_logit": "logistic"}

// apply builds one of the formulas of a rule, for z, a and b.
func (s *Scope) apply(formula string, values ...ad.Value) ad.Value {
	e, _ := parseExpr(formula) // a test parses them all
	for _, name := range new(Scope).Names(e) {
		s.built[name] = operand{Value: values[slices.Index([]string{"z", "a", "b"}, name.text)]}
	}
	s.guarded++
	o, _ := s.eval(e) // the graph keeps any mistake
	s.guarded--
	return o.Value
}

// follower finds the response of one left side.
type follower struct {
	*Scope
	right  *Expr                     // the right side, or nil
	inputs map[*framework.Array]bool // the data that it uses, found when needed
	steps  int
}

func (s *Scope) response(left, right *Expr) response {
	return (&follower{Scope: s, right: right}).follow(left)
}

func (f *follower) follow(e *Expr) response {
	const mostSteps = 10_000 // definitions can double a formula's size with each line
	e = f.resolve(e)
	o := f.built[e]
	f.steps++
	switch {
	case o.raw.array != nil:
		same := func(z ad.Value, _ func(*Expr) ad.Value) ad.Value { return z }
		return response{cells: []cells{o.raw}, slope: f.Graph.Const(1), invert: same}
	case f.steps > mostSteps:
		return response{}
	case e.kind == exprIndex:
		if inner := f.indexInside(e); inner != e {
			return f.follow(inner)
		}
	case e.isEntrywise():
		return f.entrywise(e, o)
	case e.kind == exprList || slices.Contains([]string{"columns", "concat", "transpose"}, e.operation()):
		return f.assembled(e)
	}
	var opaque response
	f.walk(e, func(part *Expr) {
		if raw := f.built[part].raw; raw.array != nil && raw.array.Shape != nil {
			opaque.cells = append(opaque.cells, raw)
		}
	})
	return opaque
}

// indexInside turns f(a, b)[i] into f(a[i], b[i]), if it can.
func (f *follower) indexInside(e *Expr) *Expr {
	source := f.resolve(e.args[0])
	if source.kind == exprIndex {
		source = f.indexInside(source)
	}
	want := f.built[source].shape()
	if source.operation() == "columns" && len(e.args) == 2 && len(f.built[e].shape()) == 2 {
		want = want[:1]
	} else if !source.isEntrywise() {
		return e
	}
	inner := source.with(slices.Clone(source.args)...)
	for i, arg := range source.args {
		switch shape := f.built[arg].shape(); {
		case slices.Equal(shape, want):
			inner.args[i] = e.with(append([]*Expr{arg}, e.args[1:]...)...)
		case shape != nil:
			return e
		}
	}
	f.guarded++
	defer func() { f.guarded-- }()
	if _, err := f.eval(inner); err != nil {
		return e
	}
	return inner
}

// outranks reports whether a is rather what is observed than b is: it is not an input, or it comes later in one series.
func (f *follower) outranks(a, b response) bool {
	if a.cells == nil || b.cells == nil {
		return a.cells != nil
	}
	x, y := a.cells[0], b.cells[0]
	if x.array == y.array {
		return x.position(0) > y.position(0)
	}
	if f.inputs == nil {
		f.inputs = f.arraysIn(f.right)
	}
	if f.inputs[x.array] != f.inputs[y.array] {
		return f.inputs[y.array]
	}
	return a.slope.Valid() && !b.slope.Valid()
}

func sameCells(a, b cells) bool { return a.array == b.array && slices.Equal(a.at, b.at) }

func (r response) observes(c cells) bool {
	return slices.ContainsFunc(r.cells, func(own cells) bool { return sameCells(c, own) })
}

func (f *follower) entrywise(e *Expr, z operand) response {
	args, values, lead := make([]response, len(e.args)), []ad.Value{z.Value}, 0
	for i, arg := range e.args {
		o, _ := f.numbers(arg) // it has been built; a quoted text has no value
		values = append(values, o.Value)
		if o.Valid() && slices.Equal(o.Shape(), z.Shape()) || o.levels() != nil {
			args[i] = f.follow(arg)
		}
		if f.outranks(args[i], args[lead]) {
			lead = i
		}
	}
	r := response{cells: args[lead].cells, changed: true}
	var active []int // the arguments that move with the cells
	for i, arg := range args {
		if slices.ContainsFunc(arg.cells, r.observes) {
			active = append(active, i)
		}
	}
	if e.operation() == "where" {
		return f.piecewise(r, args, values, active)
	}
	name := e.operation()
	if len(e.args) == 1 && name == "-" {
		name = "negate"
	}
	if synonym := synonyms[name]; synonym != "" {
		name = synonym
	}
	if active == nil || rules[name] == nil {
		return r
	}
	slope := f.Graph.Const(0)
	for _, i := range active {
		own := f.apply(rules[name][i].slope, values...)
		if !args[i].slope.Valid() || rules[name][i].turns && changesSign(own) {
			return r
		}
		slope = slope.Add(own.Mul(args[i].slope))
		r.curved = r.curved || args[i].curved || !rules[name][i].straight || len(active) > 1
	}
	if len(active) > 1 && changesSign(slope) {
		return r
	}
	r.slope = slope
	inverse := rules[name][lead].inverse
	if len(active) == 1 && inverse != "" && args[lead].invert != nil && f.undoes(inverse, values, lead) {
		r.invert = func(z ad.Value, given func(*Expr) ad.Value) ad.Value {
			values := []ad.Value{z, z, z}
			if len(e.args) == 2 {
				values[2-lead] = given(e.args[1-lead])
			}
			return args[lead].invert(f.apply(inverse, values...), given)
		}
	}
	return r
}

// piecewise follows a where whose branches both move with the cells, and the same way.
func (f *follower) piecewise(r response, args []response, values []ad.Value, active []int) response {
	if slices.Contains(active, 1) && slices.Contains(active, 2) && args[1].slope.Valid() && args[2].slope.Valid() {
		if slope := ad.Where(values[1], args[1].slope, args[2].slope); !changesSign(slope) {
			r.slope, r.curved = slope, true
		}
	}
	return r
}

// undoes reports whether an inverse gives back the data, which may lie on another branch.
func (f *follower) undoes(inverse string, values []ad.Value, lead int) bool {
	return slices.EqualFunc(f.apply(inverse, values...).Constant(), values[1+lead].Constant(), func(got, want float64) bool {
		return math.Abs(got-want) <= 1e-6*(1+math.Abs(want))
	})
}

func changesSign(slope ad.Value) bool {
	x := slope.Constant()
	return slices.ContainsFunc(x, func(x float64) bool { return x < 0 }) &&
		slices.ContainsFunc(x, func(x float64) bool { return x > 0 })
}

// assembled follows each of the items that e puts together.
func (f *follower) assembled(e *Expr) (r response) {
	var items []response
	var slopes []*Expr
	for _, arg := range e.args {
		item := f.follow(arg)
		items, r.cells = append(items, item), append(r.cells, item.cells...)
		r.curved, r.changed = r.curved || item.curved, r.changed || item.changed
		if item.slope.Valid() {
			slopes = append(slopes, f.known(operand{Value: item.slope.Broadcast(f.built[arg].shape()...)}, arg))
		}
	}
	switch {
	case len(slopes) < len(items):
		return r
	case !r.changed:
		r.slope, r.invert = items[0].slope, items[0].invert
		return r
	}
	if slope, err := f.numbers(e.with(slopes...)); err == nil {
		r.slope = slope.Value
	}
	if e.operation() == "columns" && !slices.ContainsFunc(items, func(item response) bool { return item.invert == nil }) {
		r.invert = func(z ad.Value, given func(*Expr) ad.Value) ad.Value {
			columns := make([]ad.Value, len(items))
			for j, item := range items {
				columns[j] = item.invert(z.T().At(j), given)
			}
			return ad.Columns(columns...)
		}
	}
	return r
}

// logJacobian returns log |slope| for each entry, or for each row of a joint law's. It is unset if the
// left side is not one to one, or if its slope is 0 or infinite at a cell, as that of sqrt(y) is at 0.
func (r response) logJacobian(shape []int, joint bool) ad.Value {
	if !r.slope.Valid() {
		return ad.Value{}
	}
	logSlope := ad.Log(ad.Abs(r.slope))
	switch {
	case slices.ContainsFunc(logSlope.Constant(), func(x float64) bool { return !isFinite(x) }):
		return ad.Value{}
	case joint:
		return ad.MatMul(logSlope.Broadcast(shape...), logSlope.Graph().Const(1).Broadcast(shape[len(shape)-1]))
	}
	return logSlope
}
