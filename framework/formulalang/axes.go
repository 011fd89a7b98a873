package formulalang

import (
	"cmp"
	"fmt"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/dist"
)

// axis is one axis of a value. Axes that meet entry by entry, as z's and level's do in
// level = mu + tau * z, are linked, and so stand for the same things. A nil axis stands for nothing,
// since all its entries are alike.
type axis struct {
	length int
	links  []link
	// ranked, if set, says what gives the entries an increasing order, and listed what numbers fill them.
	ranked, listed string
	// tableRows says that the entries are the rows of the table.
	tableRows bool
}

// link says that entry i of an axis is entry i + shift of another.
type link struct {
	to    *axis
	shift int
}

// indexing is the use of a column of text, or of numbers if column is nil, to pick entries of an axis.
type indexing struct {
	axis   *axis
	column *framework.Array
	key    []string
	offset int
}

// Axes holds which entries of the values of some formulas stand for the same things. It goes by the
// formulas' structure alone: equal lengths are no evidence.
type Axes struct {
	named     map[string][]*axis // of parameters and kept definitions
	indexings []indexing
}

// AxesOf gives what any model's spec says of the axes of its parameters.
func AxesOf(spec framework.Spec, data *framework.Data) *Axes {
	a := &Axes{named: map[string][]*axis{}}
	for _, p := range spec.Params {
		axes := newAxes(p.Shape)
		a.named[Canonical(p.Name)] = axes
		for i, name := range spec.IndexedBy[p.Name] {
			column, _ := data.Find(name) // an ambiguous name says nothing
			if name != "" && column != nil && i < len(axes) {
				a.indexings = append(a.indexings, indexing{axes[i], column.Categories(), []string{"params", p.Name}, 0})
			}
		}
	}
	return a
}

// Tracer finds the axes of expressions that its scope has built.
type Tracer struct {
	*Axes
	scope   *Scope
	traced  map[*Expr][]*axis
	arrays  map[*framework.Array][]*axis
	ordered map[*Expr]string // an ordered parameter that each is computed from
	key     []string         // where in the config the expression in hand is
}

// NewTracer returns a tracer that has seen nothing.
func (s *Scope) NewTracer() *Tracer {
	return &Tracer{
		Axes: &Axes{named: map[string][]*axis{}}, scope: s, traced: map[*Expr][]*axis{}, arrays: map[*framework.Array][]*axis{},
		ordered: map[*Expr]string{},
	}
}

// Declare notes what a parameter meets: the arguments of its prior, and its bounds or value. Any may be nil.
func (t *Tracer) Declare(name string, prior *Expr, values ...*Expr) {
	t.key = []string{"params", name}
	axes := t.param(Canonical(name))
	if prior != nil {
		join(axes, t.law(prior.Family(), prior.args, nil))
		if prior.Family().Series {
			axes[0].ranked = prior.text
		}
	}
	for _, e := range values {
		join(axes, t.trace(e))
	}
}

func newAxes(shape []int) []*axis {
	axes := make([]*axis, len(shape))
	for i, length := range shape {
		axes[i] = &axis{length: length}
	}
	return axes
}

func connect(a, b *axis, shift int) {
	if a != nil && b != nil && a != b {
		a.links, b.links = append(a.links, link{b, shift}), append(b.links, link{a, -shift})
	}
}

// join pairs axes from the last, as broadcasting does.
func join(a, b []*axis) {
	for i := 1; i <= min(len(a), len(b)); i++ {
		if x, y := a[len(a)-i], b[len(b)-i]; x != nil && y != nil && x.length == y.length {
			connect(x, y, 0)
		}
	}
}

// meet gives the axes of a value that is computed entry by entry from others.
func meet(args ...[]*axis) (axes []*axis) {
	for _, arg := range args {
		join(axes, arg)
		if len(arg) > len(axes) {
			axes, arg = slices.Clone(arg), axes
		}
		for i, a := range arg {
			if own := &axes[len(axes)-len(arg)+i]; *own == nil {
				*own = a
			}
		}
	}
	return axes
}

func (t *Tracer) param(name string) []*axis {
	if p := t.scope.params[name]; t.named[name] == nil {
		t.named[name] = newAxes(p.Shape())
		if p.ordered {
			t.named[name][0].ranked = "the ordered vector " + name
		}
	}
	return t.named[name]
}

func (t *Tracer) array(c cells, e *Expr) []*axis {
	a := c.array
	if t.arrays[a] != nil {
		return t.arrays[a]
	}
	axes := newAxes(a.Shape)
	for _, axis := range axes {
		if a.Per == "" {
			axis.listed, axis.tableRows = fmt.Sprintf("the data %q", a.Name), c.inTable()
		} else {
			key, _ := c.data.Find(a.Per) // a join names its column exactly
			t.indexings = append(t.indexings, indexing{axis, key, t.key, e.offset})
		}
	}
	t.arrays[a] = axes
	return axes
}

// trace returns the axes of e.
func (t *Tracer) trace(e *Expr) []*axis {
	if e == nil {
		return nil
	}
	e = t.scope.resolve(e)
	axes, done := t.traced[e]
	if !done {
		if t.scope.params[e.Name()].ordered {
			t.ordered[e] = e.text
		}
		for _, arg := range e.args {
			if arg != nil {
				t.trace(arg)
				t.ordered[e] = cmp.Or(t.ordered[e], t.ordered[t.scope.resolve(arg)])
			}
		}
		o := t.scope.built[e]
		axes = t.axesOf(e, o)
		if o.origin.per() == "" && isUniform(o.Constant()) {
			axes = make([]*axis, len(o.Shape()))
		}
		t.traced[e] = axes
	}
	return axes
}

func (t *Tracer) axesOf(e *Expr, o operand) []*axis {
	if family, _ := e.density(); family != nil {
		axes := t.law(family, e.args[1:], e.args[0])
		return axes[:min(len(axes), len(o.shape()))]
	}
	args := make([][]*axis, len(e.args))
	for i, arg := range e.args {
		args[i] = t.trace(arg)
	}
	_, isParam := t.scope.params[e.Name()]
	switch {
	case o.shape() == nil && e.kind != exprIndex && e.operation() != "@":
		return nil
	case len(e.args) == 0 && o.raw.array != nil:
		return t.array(o.raw, e)
	case isParam:
		return t.param(e.text)
	case e.kind == exprIndex:
		return t.index(e, args, o.shape())
	case e.isEntrywise():
		return meet(args...)
	}
	axes := newAxes(o.shape())
	switch e.operation() {
	case "@":
		a, b := args[0], args[1]
		join(a, b[:1])
		return slices.Concat(a[:len(a)-1], b[1:])
	case "transpose":
		copy(axes, args[0])
		slices.Reverse(axes)
	case "spline":
		axes[0], axes[1].ranked = args[0][0], e.text
	case "outer":
		return slices.Concat(args...)
	case "softmax", "log_sum_exp", "row_sums", "hsgp":
		return args[0][:len(axes)]
	case "rep":
		return append([]*axis{nil}, args[0]...)
	case "eye":
		return make([]*axis, 2)
	case "diag", "cholesky":
		join(args[0][:1], args[0])
		return slices.Repeat(meet(args[0][:1], args[0][len(args[0])-1:]), len(axes))
	case "exp_quad_cov":
		return slices.Repeat(args[0][:1], 2)
	case "solve_lower":
		join(args[0], args[1][:1])
		return args[1]
	case "cumsum", "recurrence":
		join(axes, meet(args...))
		axes[0].ranked = e.text
	case "columns":
		axes[0] = meet(args...)[0]
		t.describeItems(axes[1], e)
	case "concat":
		at := 0
		for i, arg := range args {
			if len(arg) == 1 {
				connect(arg[0], axes[0], at)
			}
			at += t.scope.built[e.args[i]].whole().Size()
		}
		t.describeItems(axes[0], e)
	case "seq":
		axes[0].ranked = e.text
	default:
		join(axes[1:], meet(args...))
		t.describeItems(axes[0], e)
	}
	return axes
}

// describeItems notes what gives an order to the items that e puts side by side.
func (t *Tracer) describeItems(a *axis, e *Expr) {
	if t.scope.built[e].Constant() != nil {
		a.listed = "a list of numbers"
	}
	if t.ordered[e] != "" && len(e.args) > 1 {
		a.ranked = "the ordered vector " + t.ordered[e]
	}
}

// index notes what picks from each axis of a value, and gives the axes of the result.
func (t *Tracer) index(e *Expr, args [][]*axis, shape []int) (axes []*axis) {
	_, picks, _ := t.scope.selections(e) // it has been built
	for i, a := range args[0] {
		switch {
		case i >= len(picks):
			axes = append(axes, a)
		case picks[i].gathers() && args[1+i] != nil:
			t.indexings = append(t.indexings, indexing{a, picks[i].column, t.key, e.args[1+i].offset})
			axes = append(axes, args[1+i]...)
		case picks[i].mask && a != nil:
			join([]*axis{a}, args[1+i])
			axes = append(axes, &axis{length: len(picks[i].at), ranked: a.ranked, listed: "a selection of entries"})
		case picks[i].mask:
			axes = append(axes, nil)
		case !picks[i].single && !picks[i].gathers():
			axes = append(axes, &axis{length: picks[i].to - picks[i].from})
			connect(axes[len(axes)-1], a, picks[i].from)
		}
	}
	if len(axes) > len(shape) { // two vectors pick in pairs
		return meet(axes[:1], axes[1:])
	}
	return axes
}

// law gives the axes of what a family describes, having met those of the outcome, if there is one.
func (t *Tracer) law(family *dist.Family, exprs []*Expr, outcome *Expr) []*axis {
	args := [][]*axis{t.trace(outcome)}
	for i, e := range exprs {
		arg := t.trace(e)
		switch last := len(arg) - 1; {
		case last < 0:
		case isCategorical(family):
			if outcome != nil {
				t.indexings = append(t.indexings, indexing{arg[last], t.scope.built[outcome].textColumn(), t.key, outcome.offset})
			}
			arg = arg[:last]
		case family.Rank(i) == 2 && family.OfMatrices():
			join(arg[:1], arg[last:])
		case family.Rank(i) == 2:
			arg = meet(arg[:1], arg[last:])
		case family.Rank(i) == 1 && !family.Joint: // cutpoints
			arg = arg[:last]
		case family.Rank(i) == 0 && family.Joint: // one for each row
			arg = append(slices.Clip(arg), nil)
		}
		args = append(args, arg)
	}
	return meet(args...)
}

func (o operand) textColumn() *framework.Array {
	if o.levels() == nil {
		return nil
	}
	return o.raw.array
}

func isOrdinal(family *dist.Family) bool {
	return family == dist.OrderedLogistic || family == dist.OrderedProbit
}

func isCategorical(family *dist.Family) bool {
	return family == dist.Categorical || family == dist.CategoricalLogit
}
