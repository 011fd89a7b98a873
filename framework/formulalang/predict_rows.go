package formulalang

import (
	"cmp"
	"errors"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// rowAxes marks the axes of a value that run over the observations.
type rowAxes int

const (
	lastAxis rowAxes = 1 << iota // of a vector, or the columns of a matrix
	firstOfTwo
	bothAxes = lastAxis | firstOfTwo
)

// leading marks the first axis of a shape, and allOf every axis.
func leading(shape []int) rowAxes { return 1 << len(shape) >> 1 }
func allOf(shape []int) rowAxes   { return 1<<len(shape) - 1 }

// newRows rewrites the expressions of an observation for rows of other data. What goes row by row is
// built again. Whatever else there is, such as mean(x) or x[1], keeps the value that it has in the fit,
// so no new row bears on another.
type newRows struct {
	*Scope
	fit *Likelihood
	// groups is set if the rows are not those of the data, but new entries of something that they index.
	groups *groups
	other  *framework.Data
	total  int   // of its rows
	rows   []int // those to build for
	// masked holds the rows of the fit that the left side selects, if it has a mask.
	masked []int
	// stacked puts the fit's rows first, and then the new ones twice over.
	stacked bool
	fitted  int // the number of the fit's rows
	done    map[rewritten]*Expr
	err     error
}

type rewritten struct {
	*Expr
	axes rowAxes
}

// build returns the numbers of e for the new rows. After a mistake, which is kept, it returns the zero Value.
func (n *newRows) build(e *Expr, axes rowAxes) ad.Value {
	e = n.rewrite(e, axes)
	if n.err != nil {
		return ad.Value{}
	}
	o, err := n.numbers(e)
	n.err = err
	return o.Value
}

func (n *newRows) fail(e *Expr, format string, args ...any) *Expr {
	n.err = cmp.Or(n.err, e.Errorf(format, args...))
	return e
}

func (n *newRows) count() int {
	if n.groups != nil {
		return len(n.groups.labels)
	}
	if n.stacked {
		return n.fitted + 2*len(n.rows)
	}
	return len(n.rows)
}

func (n *newRows) rewrite(e *Expr, axes rowAxes) *Expr {
	if e == nil || n.err != nil {
		return e
	}
	e = n.resolve(e)
	key := rewritten{e, axes & allOf(n.built[e].shape())}
	if n.done[key] == nil {
		if key.axes == 0 {
			n.done[key] = n.kept(e)
		} else {
			n.done[key] = n.rebuilt(e, key.axes)
		}
	}
	return n.done[key]
}

func (n *newRows) rebuilt(e *Expr, axes rowAxes) *Expr {
	if n.groups != nil {
		if own := n.rebuiltForGroups(e, axes); own != nil {
			return own
		}
	}
	o := n.built[e]
	shape, rows := o.shape(), number(float64(n.count()))
	rank := func(i int) int { return len(n.built[e.args[i]].shape()) }
	with := func(axes ...rowAxes) *Expr { // the last serves for the rest
		args := slices.Clone(e.args)
		for i, arg := range args {
			args[i] = n.rewrite(arg, axes[min(i, len(axes)-1)])
		}
		return e.with(args...)
	}
	isZero := func(arg *Expr) bool { return arg.kind == exprNumber && arg.number == 0 }
	switch name := e.operation(); {
	case len(e.args) == 0 && o.raw.array != nil && axes == leading(shape):
		return n.array(e, o.raw.array)
	case len(e.args) == 0 && o.raw.array == nil:
		return n.fail(e, "%s has an entry for each row of the fit, so it has none for a new row", e.text)
	case name == "*" && len(shape) == 1 && slices.ContainsFunc(e.args, isZero):
		return n.known(operand{Value: n.Graph.Const(0).Broadcast(n.count())}, e)
	case e.isEntrywise(), name == "softmax" && axes == firstOfTwo, e.kind == exprList && len(shape) == 2 && axes == lastAxis:
		return with(axes)
	case name == "log_sum_exp", name == "row_sums":
		return with(firstOfTwo)
	case name == "outer":
		return with(axes>>1, axes&lastAxis)
	case name == "spline" && axes == firstOfTwo, name == "hsgp":
		basis := with(lastAxis, 0)
		n.extents[basis] = n.extents[e]
		return basis
	case name == "columns" && axes == firstOfTwo, name == "diag" && axes == bothAxes:
		return with(lastAxis)
	case name == "transpose" && len(shape) == 2:
		return with(axes&lastAxis<<1 | axes>>1)
	case name == "@" && rank(1) == 1:
		return with(firstOfTwo, 0)
	case name == "@":
		return with(axes&firstOfTwo, axes&lastAxis)
	case name == "exp_quad_cov" && axes == bothAxes:
		return with(leading(n.built[e.args[0]].shape()), 0)
	case name == "eye" && axes == bothAxes:
		return e.with(rows)
	case name == "rep" && axes&leading(shape) != 0:
		return e.with(n.rewrite(e.args[0], axes), rows)
	case name == "rep":
		return with(axes, 0)
	case e.kind == exprIndex:
		return n.indexed(e, axes)
	}
	return n.refuse(e)
}

// refuse fails at something that does not go row by row.
func (n *newRows) refuse(e *Expr) *Expr {
	if n.groups != nil {
		return n.fail(e, "what it indexes lists the fit's entries, or mixes them")
	}
	if n.stacked {
		return n.fail(e, "a multivariate normal is predicted given the data, so this must be computed from the rows, "+
			"and without their order; otherwise a new row has no prediction of its own")
	}
	return n.fail(e, "this goes by the order of the fit's rows, or mixes them, so a new row has no prediction of its own")
}

func (n *newRows) indexed(e *Expr, axes rowAxes) *Expr {
	source, picks, _ := n.selections(e) // it has been built
	args, shape := slices.Clone(e.args), source.Shape()
	var sourceAxes rowAxes
	lengthened := false
	next := leading(n.built[e].shape()) // the result's axis that the source's gives
	for i, length := range shape {
		pick := selection{to: length}
		if i < len(picks) {
			pick = picks[i]
		}
		if i == 1 && pick.gathers() && picks[0].gathers() && n.built[args[2]].Shape() != nil {
			next = lastAxis // they pick in pairs
		}
		if pick.single || pick.moving.Valid() && pick.moving.Shape() == nil {
			continue
		}
		switch {
		case axes&next == 0:
		case pick.gathers():
			subscript := n.rewrite(args[1+i], lastAxis)
			added, renumbered, complaint := n.beyond(subscript, length)
			args[1+i] = renumbered
			switch {
			case added.labels == nil:
			case lengthened:
				return n.fail(subscript, "%s\nOnly one index of a matrix can pick new entries", complaint)
			case source.levels() != nil:
				return n.joinedText(e.args[0], subscript, added.column)
			default:
				args[0], lengthened = n.lengthen(args[0], leading(shape)>>i, added, subscript, complaint), true
			}
		case pick.mask && slices.Equal(pick.at, n.masked), !pick.mask && pick.to-pick.from == length:
			sourceAxes |= leading(shape) >> i
			if i < len(picks) {
				args[1+i] = &Expr{kind: exprRange, args: []*Expr{nil, nil}}
			}
		default:
			return n.refuse(e)
		}
		next >>= 1
	}
	if !lengthened {
		args[0] = n.rewrite(args[0], sourceAxes)
	} else if sourceAxes != 0 {
		return n.refuse(e)
	}
	return e.with(args...)
}

// kept returns what does not go by rows. That is the fit's, but for single numbers that the new data gives afresh.
func (n *newRows) kept(e *Expr) *Expr {
	o := n.built[e]
	if a := o.raw.array; len(e.args) == 0 && a != nil {
		given := n.changed(a)
		if given == nil {
			return e
		}
		if a.Shape != nil || given.Shape != nil || given.NotNumbers != "" {
			return n.fail(e, "the new data gives other values for %q, which does not go by its rows; leave it out, "+
				"or make it as in the fit", a.Name)
		}
		return n.known(operand{Value: n.Graph.Const(given.Values[0])}, e)
	}
	if !e.isEntrywise() && e.kind != exprList {
		n.walk(e, func(part *Expr) {
			if a := n.built[part].raw.array; a != nil && a.Shape == nil && n.changed(a) != nil {
				n.fail(part, "the new data gives another value for %q, which must be as in the fit here; leave it out", a.Name)
			}
		})
		return e
	}
	args := slices.Clone(e.args)
	for i, arg := range args {
		args[i] = n.rewrite(arg, 0)
	}
	if slices.EqualFunc(args, e.args, func(a, b *Expr) bool { return a == n.resolve(b) }) {
		return e
	}
	if len(n.arraysIn(e)) > 0 {
		return n.fail(e, "this combines a single number that the new data changes with the fit's data; "+
			"leave the number out of the new data")
	}
	return e.with(args...)
}

// changed returns the new data's array of a's name if its values differ, unless both just count their rows.
func (n *newRows) changed(a *framework.Array) *framework.Array {
	given, _ := n.other.Find(a.Name) // an ambiguous name gives nothing
	if given == nil || a.Per != "" || slices.Equal(given.Values, a.Values) {
		return nil
	}
	if a.Shape == nil && a.Values[0] == float64(n.fitted) && slices.Equal(given.Values, []float64{float64(n.total)}) {
		return nil
	}
	return given
}

// array returns the new rows of one of the fit's arrays, with categories numbered as they were.
func (n *newRows) array(e *Expr, trained *framework.Array) *Expr {
	given, err := n.other.Find(trained.Name)
	switch {
	case err != nil:
		return n.fail(e, "%v", err)
	case given == nil:
		return n.fail(e, "the new data has no %q, which the prediction needs\n%s", trained.Name, n.other.Contents())
	}
	if want := append([]int{n.total}, trained.Shape[1:]...); !slices.Equal(given.Shape, want) {
		return n.fail(e, "%q has the shape %v in %s; the prediction needs %v", given.Name, given.Shape, n.other.Source, want)
	}
	a := &framework.Array{Variable: given.Variable}
	text := n.text(trained)
	if text != nil {
		renumbered := *text
		if renumbered.Values, err = n.other.Renumber(given, text.Levels); err != nil {
			// Only an index can take a category that the run never saw.
			renumbered.NotCategories = err.Error()
			unseen := given.Unseen(text.Levels)
			if renumbered.Values, err = n.other.Renumber(given, slices.Concat(text.Levels, unseen)); err == nil {
				n.fit.unseen[trained.Name] = unseen
			} else {
				renumbered.Values, renumbered.NotCategories = make([]float64, given.Size()), err.Error()
			}
		}
		text = &renumbered
	}
	switch {
	case trained.Days != nil && given.Days == nil:
		return n.fail(e, "%q holds dates in the fit, and not in %s; %v", given.Name, n.other.Source,
			cmp.Or(given.NumbersError(), errors.New("write them as 2024-01-31")))
	case trained.Levels != nil:
		a, a.Days = text, nil
	case trained.Days == nil && (given.Levels != nil || given.NotNumbers != ""):
		return n.fail(e, "%v", cmp.Or(given.NumbersError(), errors.New(given.Name+" holds text, where the fit has numbers")))
	default:
		a.Values = given.Values
	}
	a.Days = given.Days
	return n.selected(e, a, text, trained)
}

// selected builds the rows in hand of an array of new data. text is the same as categories, or nil.
func (n *newRows) selected(e *Expr, a, text, trained *framework.Array) *Expr {
	width := trained.Size() / trained.Shape[0]
	entries := func(rows []int) cells {
		if rows == nil {
			return cells{}
		}
		return cells{at: entriesOf([]selection{{at: rows}}, []int{0, width})}
	}
	picked := entries(n.rows)
	if n.stacked {
		stack := func(fit, a *framework.Array) *framework.Array {
			if fit == nil || a == nil || a.Values == nil {
				return a
			}
			both := *a
			both.Values = slices.Concat(entries(n.masked).of(fit.Values), picked.of(a.Values), picked.of(a.Values))
			return &both
		}
		days := stack(trained.Days, a.Days)
		a, text = stack(trained, a), stack(n.text(trained), text)
		a.Days, picked = days, cells{}
	}
	n.texts[a] = text
	o, err := n.column(e, cells{n.other, a, picked.at}, append([]int{n.count()}, trained.Shape[1:]...))
	n.err = cmp.Or(n.err, err)
	if n.stacked {
		o.origin = cells{} // its places are in two files
	}
	return n.known(o, e)
}
