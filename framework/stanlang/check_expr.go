package stanlang

import (
	"maps"
	"slices"
	"strings"

	"temper.example/temper/framework"
)

// expr checks e and returns its type.
func (c *checker) expr(e *Expr) Type {
	if e.Type.Base != Void { // a number, or an expression that two others share
		return e.Type
	}
	switch e.Form {
	case String:
		fail(e.Pos, "a string can only be printed")
	case Name:
		e.Variable = c.variable(e)
		e.Type, e.Varies = e.Variable.Type, !e.Variable.dataOnly && c.block != GeneratedQuantities
	case Call:
		c.call(e)
		if e.Type.Base == Void {
			fail(e.Pos, "%s gives no value", e.Name)
		}
	case Conditional:
		c.want(e.Args[0], Type{Base: Int}, "a condition")
		e.Type = c.alike(e.Args[1:], "the two choices")
	case And, Or:
		for _, side := range e.Args {
			c.want(side, Type{Base: Int}, "each side of "+e.operator)
		}
		e.Type = Type{Base: Int}
	case Indexed:
		e.Type = c.indexed(e)
	case Member:
		t := c.expr(e.Args[0])
		if !t.Is(Tuple) || e.Number < 1 || e.Number > float64(len(t.Parts)) {
			fail(e.Pos, "%v has no member %v", t, e.Number)
		}
		e.Type = t.Parts[int(e.Number)-1]
	default:
		e.Type = c.literal(e)
	}
	e.Varies = e.Type.Base != Int && (e.Varies || slices.ContainsFunc(e.Args, func(a *Expr) bool { return a.Varies }))
	return e.Type
}

func (c *checker) alike(list []*Expr, what string) Type {
	t := c.expr(list[0])
	for _, e := range list[1:] {
		both, ok := common(t, c.expr(e))
		if !ok {
			fail(e.Pos, "%s must be of one type, not %v and %v", what, t, e.Type)
		}
		t = both
	}
	return t
}

func (c *checker) literal(e *Expr) Type {
	switch {
	case e.Form == TupleLiteral:
		return Type{Base: Tuple, Parts: c.types(e.Args)}
	case e.Form == RowLiteral && len(e.Args) == 0:
		return Type{Base: RowVector}
	case len(e.Args) == 0:
		fail(e.Pos, "an array in braces needs at least one entry")
	}
	t := c.alike(e.Args, "the entries")
	switch {
	case e.Form == ArrayLiteral:
		t.Arrays++
		return t
	case t.Is(RowVector):
		return Type{Base: Matrix}
	case !t.Scalar():
		fail(e.Pos, "square brackets hold numbers or row vectors, not %v", t)
	}
	return Type{Base: RowVector}
}

func (c *checker) types(list []*Expr) []Type {
	types := make([]Type, len(list))
	for i, e := range list {
		types[i] = c.expr(e)
	}
	return types
}

func (c *checker) indexed(e *Expr) Type {
	from := c.expr(e.Args[0])
	if len(e.Indices) > from.Rank() {
		fail(e.Pos, "too many indices: %v takes at most %d, not %d", from, from.Rank(), len(e.Indices))
	}
	t := from
	for axis, i := range e.Indices {
		for _, end := range []*Expr{i.From, i.To} {
			if end != nil {
				c.want(end, Type{Base: Int}, "the end of a range")
			}
		}
		if i.At != nil && (c.expr(i.At).Base != Int || i.At.Type.Arrays > 1) {
			fail(i.At.Pos, "an index must be an int, an array of ints or a range, not %v", i.At.Type)
		}
		switch {
		case !i.Single():
		case axis < from.Arrays:
			t.Arrays--
		case t.Base != Matrix:
			t.Base = Real
		case axis == from.Arrays:
			t.Base = RowVector
		default:
			t.Base = Vector
		}
	}
	return t
}

var normalised = strings.NewReplacer("_lupdf", "_lpdf", "_lupmf", "_lpmf")

// Normalised returns the name of the density of which name is the unnormalised form, or else name.
func Normalised(name string) string {
	if hasSuffix(name, "_lupdf", "_lupmf") {
		return normalised.Replace(name)
	}
	return name
}

// probabilities end the names of the functions that take an outcome, and a bar after it.
var probabilities = []string{"_lpdf", "_lupdf", "_lpmf", "_lupmf", "_cdf", "_lcdf", "_lccdf"}

// permit checks that a function may be called where it is.
func (c *checker) permit(e *Expr) {
	conditional := hasSuffix(e.Name, probabilities...) && e.Form == Call
	switch {
	case conditional && !e.bar && len(e.Args) > 1 && !hasSuffix(e.Name, "_cdf"): // programs with the older arrays have a comma
		fail(e.Pos, `%s needs "|" after its first argument, not ","`, e.Name)
	case !conditional && e.bar:
		fail(e.Pos, `"|" is only for densities and distribution functions, which %s is not`, e.Name)
	case hasSuffix(e.Name, "_rng") && !c.within([]Block{TransformedData, GeneratedQuantities}, "_rng"):
		fail(e.Pos, "%s is only for transformed data, generated quantities and functions that end in _rng", e.Name)
	case (hasSuffix(e.Name, "_lp") || e.Name == "target") && !c.within([]Block{TransformedParameters, Model}, "_lp"):
		fail(e.Pos, "%s is only for transformed parameters, the model block and functions that end in _lp", e.Name)
	case hasSuffix(e.Name, "_jacobian") && !c.within([]Block{TransformedParameters}, "_jacobian"):
		fail(e.Pos, "%s is only for transformed parameters and functions that end in _jacobian", e.Name)
	case Normalised(e.Name) != e.Name && !c.within([]Block{Model}, "_lpdf", "_lpmf"):
		fail(e.Pos, "%s is only for the model block and functions that end in _lpdf or _lpmf", e.Name)
	}
}

// absent begins the names that Stan has and a [Library] is not expected to.
var absent = strings.Fields(`dae laplace_ generate_laplace_ wiener_lcdf wiener_lccdf fft inv_fft complex_ to_complex get_real get_imag polar`)

func (c *checker) unknown(e *Expr, what string, suffixes ...string) {
	if slices.ContainsFunc(absent, func(start string) bool { return strings.HasPrefix(e.Name, start) }) {
		fail(e.Pos, "Stan's %s %s is not supported", what, e.Name)
	}
	var names []string
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(c.functions)), c.library.Names()) {
		for _, suffix := range suffixes {
			if stem, ok := strings.CutSuffix(name, suffix); ok {
				names = append(names, stem)
			}
		}
	}
	fail(e.Pos, "the %s %s is neither defined in the program nor supported; %s", what, e.Name, framework.Suggest(e.Name, names))
}

func (c *checker) call(e *Expr) {
	name := Normalised(e.Name)
	if !c.exists(name) {
		c.unknown(e, "function", "")
	}
	if v := c.variables[e.Name]; v != nil && c.functions[e.Name] != nil && e.operator == "" {
		fail(e.Pos, "the function %s is hidden by the variable at %v", e.Name, v.Pos)
	}
	c.permit(e)
	var callback *Expr
	if len(e.Args) > 0 && e.Args[0].Form == Name && c.variables[e.Args[0].Name] == nil && c.functions[Normalised(e.Args[0].Name)] != nil {
		callback = e.Args[0]
		callback.Type = Type{Base: Callable}
		c.permit(callback)
	}
	types := c.types(e.Args)
	own, promotions := c.overload(e, name, types)
	result, builtIn := c.library.Result(name, types)
	switch {
	case own != nil && (promotions == 0 || !builtIn):
		e.Function, e.Type = own, own.Result
		own.checkData(e.Args)
	case own != nil && !slices.ContainsFunc(types, func(t Type) bool { return t.Base == Real }):
		fail(e.Pos, "this call of %s%s could mean the built-in function or the program's; pass reals", e.Name, listTypes(types))
	case !builtIn:
		c.mismatch(e, name, types)
	default:
		e.Type = result
		for i, a := range e.Args {
			if c.library.DataOnly(name, i) && a.ReadsParameter() {
				fail(a.Pos, "argument %d of %s must be data, and this may depend on a parameter", i+1, e.Name)
			}
		}
		if callback != nil {
			c.callback(e, types)
		}
	}
}

// ReadsParameter is Varies, but also follows the ints that operators give, as stanc does.
func (e *Expr) ReadsParameter() bool {
	counts := e.Form == Call && e.operator == "" && e.Type.Base == Int // as size does
	return e.Varies || !counts && slices.ContainsFunc(e.Args, (*Expr).ReadsParameter)
}

// checkData checks the arguments that f marks as data.
func (f *Function) checkData(args []*Expr) {
	for i, v := range f.Params {
		if v.dataOnly && args[i].ReadsParameter() {
			fail(args[i].Pos, "the argument %s of %s must be data, and this may depend on a parameter", v.Name, f.Name)
		}
	}
}

// overload returns the program's function that fits with the fewest promotions of ints, or nil.
func (c *checker) overload(e *Expr, name string, types []Type) (best *Function, fewest int) {
	tied := false
	for _, f := range c.functions[name] {
		if !slices.EqualFunc(f.paramTypes(), types, Type.Accepts) || e.operator != "" {
			continue
		}
		promotions := 0
		for i, v := range f.Params {
			if !v.Type.Equal(types[i]) {
				promotions++
			}
		}
		if best == nil || promotions < fewest {
			best, fewest, tied = f, promotions, false
		} else if promotions == fewest {
			tied = true
		}
	}
	if tied {
		fail(e.Pos, "several definitions of %s fit %s equally well", name, listTypes(types))
	}
	return best, fewest
}

func (c *checker) callback(e *Expr, types []Type) {
	f := e.Args[0]
	params, result := c.library.Callback(e.Name, types)
	f.Function, _ = c.overload(f, Normalised(f.Name), params)
	impure := hasSuffix(f.Name, "_rng", "_lp", "_jacobian") || Normalised(f.Name) != f.Name && !strings.HasPrefix(e.Name, "reduce_sum")
	if f.Function == nil || !f.Function.Result.Equal(result) || impure {
		fail(f.Pos, "%s needs a plain function that takes %s and returns %v, which %s is not", e.Name, listTypes(params), result, f.Name)
	}
}

func (c *checker) mismatch(e *Expr, name string, types []Type) {
	forms := slices.Clone(c.library.Signatures(name))
	for _, f := range c.functions[name] {
		forms = append(forms, listTypes(f.paramTypes()))
	}
	if e.operator != "" {
		fail(e.Pos, "the operator %s cannot take %s", e.operator, listTypes(types))
	}
	fail(e.Pos, "%s cannot take %s; it takes %s", e.Name, listTypes(types), strings.Join(forms, " or "))
}
