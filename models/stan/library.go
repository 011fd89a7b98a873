package stan

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"temper.example/temper/framework/stanlang"
)

// builtin is one form of a built-in function.
type builtin struct {
	// params are patterns of types; see [matches]. A last "..." takes any more arguments.
	params []string
	// result is a type; or a digit, for the type of that argument; or else as [builtin.resultOf] says.
	result string

	// One of these is set. A function of entries also takes containers, entry by entry.
	run     func(m *machine, a []value) value
	entries func(m *machine, x []float64) float64
	// term is a function of entries whose results are summed. It is wary unless they go straight into the target.
	term    func(m *machine, x []float64, wary bool) float64
	compile func(p *program, e *stanlang.Expr) func(m *machine, a []value) value

	// cases visits the arguments for each outcome of a density that has many, with x, alpha and beta joined if they begin at linear.
	cases  func(m *machine, a []value, visit func(own []value))
	linear int
	// callback gives the type of a function that is passed as the first argument.
	callback func(args []stanlang.Type) ([]stanlang.Type, stanlang.Type)
}

// library holds the built-in functions by name. The first form that fits a call is taken.
type library map[string][]*builtin

var builtins = sync.OnceValue(func() library {
	l := library{}
	l.addScalars()
	l.addArrays()
	l.addReductions()
	l.addMatrices()
	l.addCovariances()
	l.addConstraints()
	l.addDistributions()
	l.addJointDistributions()
	l.addHigherOrder()
	l.addEquations()
	return l
})

// define adds a function under some names, with signatures such as "vector, int -> real; matrix -> 1".
func (l library) define(names, signatures string, form builtin) {
	for signature := range strings.SplitSeq(signatures, ";") {
		params, result, _ := strings.Cut(signature, "->")
		b := form
		b.params, b.result = strings.Fields(strings.ReplaceAll(params, ",", " ")), strings.TrimSpace(result)
		for name := range strings.FieldsSeq(names) {
			l[name] = append(slices.Clip(l[name]), &b)
		}
	}
}

func (l library) add(names, signatures string, run func(m *machine, a []value) value) {
	l.define(names, signatures, builtin{run: run})
}

// addNumber adds a function whose result is a scalar.
func (l library) addNumber(names, signatures string, run func(m *machine, a []value) float64) {
	l.add(names, signatures, func(m *machine, a []value) value { return m.scalar(run(m, a)) })
}

var shorthands = map[string]string{
	"ints": "int|int[]", "reals": "real|real[]|vector|row", "list": "real[]|vector|row",
	"vectors": "vector|row|vector[]|row[]", "linear": "vector|row|matrix",
}

var bases = map[string]stanlang.Base{
	"int": stanlang.Int, "real": stanlang.Real, "vector": stanlang.Vector, "row": stanlang.RowVector,
	"matrix": stanlang.Matrix, "function": stanlang.Callable,
}

func parseType(name string) (t stanlang.Type) {
	if parts := strings.Split(name, "&"); len(parts) > 1 {
		t.Base = stanlang.Tuple
		for _, part := range parts {
			t.Parts = append(t.Parts, parseType(part))
		}
		return t
	}
	return stanlang.Type{Base: bases[strings.TrimRight(name, "[]")], Arrays: strings.Count(name, "[")}
}

// matches reads a pattern: alternatives with | between them, each a type such as real[][] or a shorthand.
// T is any type of numbers, T[] any array of them, and I any type of ints. A * allows any further arrays.
func matches(pattern string, t stanlang.Type) bool {
	for name := range strings.SplitSeq(pattern, "|") {
		least, deep := strings.CutSuffix(name, "*")
		switch {
		case deep && t.Arrays >= parseType(least).Arrays && parseType(strings.TrimRight(least, "[]")).Accepts(stanlang.Type{Base: t.Base}):
			return true
		case name == "T" && t.Numeric(), name == "T[]" && t.Numeric() && t.Arrays > 0, name == "I" && t.Base == stanlang.Int,
			name == "tuple[]" && t.Base == stanlang.Tuple && t.Arrays > 0:
			return true
		case shorthands[name] != "" && matches(shorthands[name], t), parseType(name).Accepts(t):
			return true
		}
	}
	return false
}

func (b *builtin) resultOf(args []stanlang.Type) (t stanlang.Type, ok bool) {
	params := b.params
	if slices.Contains(params, "...") && len(args) >= len(params)-1 {
		params, args = params[:len(params)-1], args[:len(params)-1]
	}
	if !slices.EqualFunc(params, args, matches) {
		return t, false
	}
	name := strings.TrimRight(b.result, "[]")
	if arg, err := strconv.Atoi(name); err == nil {
		t = args[arg-1]
		t.Arrays += strings.Count(b.result, "[")
		return t, true
	}
	if base, deep := strings.CutSuffix(name, "*"); deep { // in arrays like those of the first argument
		return stanlang.Type{Base: bases[base], Arrays: args[0].Arrays}, true
	}
	switch name {
	case "each", "exact": // the containers' one type: of reals, or for exact of ints if all are
		return widest(args, name == "exact")
	case "both": // the type that accepts the two
		t = slices.MaxFunc(args, func(a, b stanlang.Type) int { return int(a.Base - b.Base) })
		return t, t.Accepts(args[0]) && t.Accepts(args[1])
	case "ints", "reals": // a draw, or an array of them if any argument is a container
		t = parseType(strings.TrimSuffix(name, "s"))
		if slices.ContainsFunc(args, func(a stanlang.Type) bool { return !a.Scalar() }) {
			t.Arrays = 1
		}
		return t, true
	}
	return parseType(b.result), true
}

func widest(args []stanlang.Type, keepInts bool) (stanlang.Type, bool) {
	t := stanlang.Type{Base: stanlang.Real}
	if keepInts {
		t.Base = stanlang.Int
	}
	for _, a := range args {
		if a.Rank() > t.Rank() || a.Rank() == t.Rank() && a.Base > t.Base {
			t.Base, t.Arrays = max(a.Base, min(t.Base, stanlang.Real)), a.Arrays
		}
		t.Base = max(t.Base, min(a.Base, stanlang.Real))
	}
	fits := func(a stanlang.Type) bool {
		return a.Scalar() || t.Accepts(a) || a.Base == stanlang.Int && a.Rank() == t.Rank()
	}
	return t, !slices.ContainsFunc(args, func(a stanlang.Type) bool { return !fits(a) })
}

func (l library) find(name string, args []stanlang.Type) (*builtin, stanlang.Type) {
	for _, b := range l[name] {
		if t, ok := b.resultOf(args); ok {
			return b, t
		}
	}
	return nil, stanlang.Type{}
}

func (l library) Names() []string { return slices.Sorted(maps.Keys(l)) }

var spelling = strings.NewReplacer("|", " | ", "row", "row_vector", "linear", "vector | row_vector | matrix",
	"list", "real[] | vector | row_vector", "*", " or arrays of them", "T[]", "any array", "T", "any numbers", "I", "any ints")

func (l library) Signatures(name string) (list []string) {
	for _, b := range l[name] {
		list = append(list, "("+spelling.Replace(strings.Join(b.params, ", "))+")")
	}
	return slices.Compact(list)
}

func (l library) Result(name string, args []stanlang.Type) (stanlang.Type, bool) {
	b, t := l.find(name, args)
	return t, b != nil
}

// dataArguments has, for the functions whose names match, the first and last arguments that must be data.
var dataArguments = []struct {
	names       string
	first, last int
}{
	{"to_int", 0, 0}, {"quantile", 0, 1}, {"linspaced_*", 0, 2}, {"hmm_hidden_state_prob", 0, 2}, {"map_rect", 3, 4},
	{"integrate_1d", 4, 6}, {"integrate_ode*", 5, 9}, {"algebra_solver*", 3, 7},
	{"ode_*_tol", 4, 6}, {"ode_adjoint_tol_ctl", 4, 14}, {"solve_*_tol", 2, 4},
}

func (library) DataOnly(name string, arg int) bool {
	for _, d := range dataArguments {
		if named, _ := path.Match(d.names, name); named {
			return d.first <= arg && arg <= d.last
		}
	}
	return false
}

// unreserved are the functions that only older programs have, and the names of operators that Stan does not give.
var unreserved = []string{"fabs", "multiply_log", "binomial_coefficient_log", "cov_exp_quad", "elt_pow", "int_divide"}

func (l library) Reserves(name string, params []stanlang.Type) bool {
	if len(l[name]) > 0 && l[name][0].callback != nil {
		return true
	}
	b, _ := l.find(name, params)
	for i := 0; b != nil && i < len(params); i++ {
		if params[i].Base == stanlang.Int && b.params[i] != "T" && matches(b.params[i], stanlang.Type{Base: stanlang.Real, Arrays: params[i].Arrays}) {
			return false // it is only promoted
		}
	}
	return b != nil && !slices.Contains(unreserved, name)
}

func (l library) Callback(name string, args []stanlang.Type) ([]stanlang.Type, stanlang.Type) {
	b, _ := l.find(name, args)
	return b.callback(args)
}
