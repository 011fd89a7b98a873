package formulalang

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// mostAhead is how far past its end a series can be continued.
const mostAhead = 100_000

// groups are entries that new data picks and the fit lacks: categories of a column, or else positions past the end.
type groups struct {
	column string
	labels []string // for positions, how far past the end each is
}

// Draw is the law of an input that is drawn afresh for each prediction, given the inputs before it.
type Draw struct {
	*dist.Source
	Size int
}

// population is what a likelihood has drawn for new groups. A group keeps its draw wherever it appears.
type population struct {
	// Draws gives the last of the likelihood's Inputs, in order. Notes tells the user of them.
	Draws []Draw
	Notes []string

	priors map[string]framework.StatedPrior
	unseen map[string][]string // by column, the categories that only the new data has
	drawn  map[string]drawn    // by parameter
}

// drawn has an entry, or a row, for each label.
type drawn struct {
	ad.Value
	places map[string]int
}

// forGroups returns a rewriter whose rows are groups.
func (n *newRows) forGroups(g groups) *newRows {
	return &newRows{Scope: n.Scope, fit: n.fit, other: n.other, fitted: n.fitted, total: n.total, groups: &g, done: map[rewritten]*Expr{}}
}

// beyond finds the entries that a rewritten subscript picks past an axis of the fit. It returns them with a subscript
// for the axis that they lengthen, and the start of a message in case they cannot be predicted.
func (n *newRows) beyond(subscript *Expr, length int) (g groups, lengthened *Expr, complaint string) {
	o, err := n.eval(subscript)
	if err != nil || n.err != nil || o.mask {
		return g, subscript, "" // a mistake shows when the whole is built
	}
	positions, seen := slices.Clone(o.Constant()), length
	label := func(x float64) string { return strconv.Itoa(int(x) - length) }
	if text := n.text(o.raw.array); text != nil && (o.levels() != nil || len(text.Levels) == length) {
		unseen := n.fit.unseen[text.Name]
		if unseen == nil {
			return g, subscript, ""
		}
		positions, seen = slices.Clone(o.raw.of(text.Values)), len(text.Levels)
		g.column, complaint = text.Name, text.NotCategories
		label = func(x float64) string { return unseen[int(x)-seen-1] }
	}
	places := map[float64]int{}
	for i, x := range positions {
		if x <= float64(seen) || x != math.Floor(x) || x > 1<<53 {
			continue
		}
		if places[x] == 0 {
			g.labels = append(g.labels, label(x))
			places[x] = length + len(g.labels)
		}
		if complaint == "" {
			complaint = fmt.Sprintf("%sthe index %v is past the %d entries of the fit", o.place(i), x, length)
		}
		positions[i] = float64(places[x])
	}
	if g.labels == nil && g.column == "" {
		return g, subscript, ""
	}
	return g, n.known(operand{Value: n.Graph.Array(positions, o.Shape()...)}, subscript), complaint
}

// lengthen adds new groups to one axis of a value.
func (n *newRows) lengthen(e *Expr, axis rowAxes, g groups, at *Expr, complaint string) *Expr {
	own := n.forGroups(g)
	old, added := n.build(e, 0), own.build(e, axis)
	if own.err != nil {
		return n.fail(at, "%s\nIt cannot be predicted as a new one: %v", complaint, own.err)
	}
	if n.err != nil {
		return e
	}
	note := fmt.Sprintf("the index passes the %d entries of the fit; the entries beyond them", old.Size()/(added.Size()/len(g.labels)))
	if g.column != "" {
		note = fmt.Sprintf("the run never saw %s of %q; their effects", listOf(g.labels), g.column)
	}
	if note += " are drawn afresh from their priors"; !slices.Contains(n.fit.Notes, note) {
		n.fit.Notes = append(n.fit.Notes, note)
	}
	if axis == leading(old.Shape()) {
		return n.known(operand{Value: stacked(old, added)}, e)
	}
	return n.known(operand{Value: stacked(old.T(), added.T()).T()}, e)
}

// stacked puts the entries or rows of b after those of a.
func stacked(a, b ad.Value) ad.Value {
	if !a.Valid() || !b.Valid() {
		return b
	}
	shape := slices.Clone(a.Shape())
	shape[0] += b.Shape()[0]
	return ad.Concat(a, b).Reshape(shape...)
}

// rebuiltForGroups handles what differs between groups and rows. It returns nil for the rest.
func (n *newRows) rebuiltForGroups(e *Expr, axes rowAxes) *Expr {
	o, last := n.built[e], len(e.args)-1
	isVector := func(arg *Expr) bool { return n.built[arg].shape() != nil }
	switch name := e.operation(); {
	case last < 0 && o.raw.array != nil:
		return n.joined(e, o.raw.array)
	case last < 0:
		return n.parameter(e, axes)
	case name == "concat" && len(n.built[e.args[last]].shape()) == 1 && !slices.ContainsFunc(e.args[:last], isVector):
		return n.rewrite(e.args[last], lastAxis)
	case name == "cumsum" && len(o.shape()) == 1, name == "recurrence":
		return n.continued(e, func(steps *newRows, end ad.Value) ad.Value {
			if name == "cumsum" {
				return ad.CumSum(steps.build(e.args[0], lastAxis)).Add(end)
			}
			return ad.Recurrence(end, steps.build(e.args[1], lastAxis), steps.build(e.args[2], lastAxis))
		})
	}
	return nil
}

// joined returns the entries that a joined file has for the groups.
func (n *newRows) joined(e *Expr, a *framework.Array) *Expr {
	if a.Per == "" || a.Per != n.groups.column {
		return n.fail(e, "the data %q has no entry for it; a file under [data] join can have one for a new category", a.Name)
	}
	key, _ := n.other.Find(a.Per) // a join names its column exactly
	places := map[string]int{}
	for i, level := range key.Levels {
		places[level] = i
	}
	own := *n
	own.total, own.rows = len(key.Levels), nil
	for _, label := range n.groups.labels {
		own.rows = append(own.rows, places[label])
	}
	e = own.array(e, a)
	n.err = own.err
	return e
}

// joinedText returns a joined column of text at each entry of its key, of which some are new.
func (n *newRows) joinedText(e, key *Expr, column string) *Expr {
	g := groups{column: column}
	if o := n.built[key]; column != "" {
		text := n.text(o.raw.array)
		labels := slices.Concat(text.Levels, n.fit.unseen[column])
		for _, x := range o.raw.of(text.Values) {
			g.labels = append(g.labels, labels[int(x)-1])
		}
	}
	own := n.forGroups(g)
	e = own.rewrite(e, lastAxis)
	n.err = own.err
	return e
}

// continued takes a series on from its end by every step up to the furthest group, and picks the groups.
func (n *newRows) continued(e *Expr, follow func(steps *newRows, end ad.Value) ad.Value) *Expr {
	if column := n.groups.column; column != "" {
		return n.fail(e, "a series goes on by steps, and a category of %[1]q does not say how many; "+
			"index it by numbers from 1, such as %[1]s - min(%[1]s) + 1", column)
	}
	at := make([]int, len(n.groups.labels))
	for i, label := range n.groups.labels {
		ahead, _ := strconv.Atoi(label) // beyond wrote it
		at[i] = ahead - 1
	}
	if slices.Max(at) >= mostAhead {
		return n.fail(e, "a series can be continued by at most %d steps", mostAhead)
	}
	var every groups
	for i := range slices.Max(at) + 1 {
		every.labels = append(every.labels, strconv.Itoa(i+1))
	}
	steps, series := n.forGroups(every), n.build(e, 0)
	if n.err != nil {
		return e
	}
	value := follow(steps, series.At(series.Size()-1))
	n.err = steps.err
	return n.known(operand{Value: value.Gather(at)}, e)
}

// parameter draws the groups' entries of a parameter from its prior.
func (n *newRows) parameter(e *Expr, axes rowAxes) *Expr {
	prior, err := n.prior(e.text)
	if err != nil {
		return n.fail(e, "%v", err)
	}
	family, shape := prior.right.Family(), n.built[e].Shape()
	if family.Series {
		return n.continued(e, func(steps *newRows, end ad.Value) ad.Value {
			var args []ad.Value
			for _, arg := range prior.right.args {
				args = append(args, steps.build(arg, 0))
			}
			noise := steps.draw(e.text, func(own *newRows) (dist.Law, []int) {
				return dist.Law{Family: dist.Normal, Values: []ad.Value{n.Graph.Const(0), n.Graph.Const(1)}}, []int{own.count()}
			}, false)
			return family.Continue(end, noise, args...)
		})
	}
	if axes == bothAxes || family.Joint && (axes == lastAxis || family.OfMatrices()) {
		return n.fail(e, "the entries of %s follow %s together, so there is no population to draw one more from", e.text, family.Name)
	}
	byColumn := axes != leading(shape)
	value := n.draw(e.text, func(own *newRows) (dist.Law, []int) {
		law, shapeDrawn := Law{Law: dist.Law{Family: family}}, slices.Clone(shape)
		own.rebuildLaw(&law, &term{statement: prior}, axes)
		shapeDrawn[len(shape)-int(axes)] = own.count()
		return law.Law, shapeDrawn
	}, byColumn)
	return n.known(operand{Value: value}, e)
}

// draw returns a parameter's draws for the groups, having made those that it lacks from a law and in a shape.
func (n *newRows) draw(name string, law func(own *newRows) (dist.Law, []int), byColumn bool) ad.Value {
	turned := func(v ad.Value) ad.Value {
		if byColumn {
			return v.T()
		}
		return v
	}
	l, key := n.fit, fmt.Sprint(name, byColumn)
	have := l.drawn[key]
	isDrawn := func(label string) bool { return have.places[label] > 0 }
	if lacking := slices.DeleteFunc(slices.Clone(n.groups.labels), isDrawn); len(lacking) > 0 {
		own := n.forGroups(groups{n.groups.column, lacking})
		law, shape := law(own)
		n.err = cmp.Or(n.err, own.err)
		if n.err != nil {
			return ad.Value{}
		}
		source, err := law.Compile(n.Graph, l.Inputs)
		input := n.Graph.Input(shape...)
		n.err, l.Inputs, l.Draws = err, append(l.Inputs, input), append(l.Draws, Draw{source, input.Size()})
		if have.places == nil {
			have.places = map[string]int{}
		}
		for _, label := range lacking {
			have.places[label] = len(have.places) + 1
		}
		have.Value = stacked(have.Value, turned(input))
		l.drawn[key] = have
	}
	at := make([]int, len(n.groups.labels))
	for i, label := range n.groups.labels {
		at[i] = have.places[label] - 1
	}
	return turned(have.Gather(at))
}

// prior builds the prior of a parameter, if that describes a population.
func (n *newRows) prior(name string) (*statement, error) {
	stated, found := n.fit.priors[name]
	if !found {
		return nil, fmt.Errorf("%s has no prior that one more entry can be drawn from", name)
	}
	var parts [3]*Expr
	for i, source := range []any{stated.Law, stated.Lower, stated.Upper} {
		parts[i], _ = ParseValue(source) // it has been compiled
		parts[i].detach()
	}
	prior := &statement{kind: definition, right: parts[0], bounds: [2]*Expr(parts[1:])}
	if !parts[0].Family().Series && !slices.ContainsFunc(n.Names(list(parts[:]...)), n.isParam) && !n.fit.isScaled(name) {
		return nil, fmt.Errorf("the prior of %s uses no other parameter, so its entries are not from a population; "+
			`for one, write a prior such as "normal(mu, tau)"`, name)
	}
	for _, t := range n.fit.increments {
		if n.uses(t.right.summand(), func(param string) bool { return param == name }) && n.fit.observesNothing(t) {
			return nil, fmt.Errorf("`%.80s` acts as a prior on %s, and one more entry cannot be drawn from it", t.text, name)
		}
	}
	_, err := n.observedLaw(prior)
	return prior, err
}

// detach puts e before every statement, where no definition hides a name from it.
func (e *Expr) detach() {
	if e != nil {
		e.offset = -1
		for _, arg := range e.args {
			arg.detach()
		}
	}
}

func (s *Scope) isParam(e *Expr) bool {
	_, found := s.params[e.Name()]
	return found
}

// uses reports whether e is computed from a parameter whose name is wanted.
func (s *Scope) uses(e *Expr, wanted func(param string) bool) bool {
	return slices.ContainsFunc(s.Names(e), func(name *Expr) bool { return s.isParam(name) && wanted(name.text) })
}

// isScaled reports whether an observation multiplies a parameter by another, as tau * z does.
func (l *Likelihood) isScaled(name string) (scaled bool) {
	uses := func(e *Expr, own bool) bool {
		return l.uses(e, func(param string) bool { return (param == name) == own })
	}
	for _, t := range l.observations {
		l.walk(t.right, func(e *Expr) {
			if op := e.operation(); !scaled && (op == "*" || op == "@") {
				scaled = uses(e.args[0], true) && uses(e.args[1], false) || uses(e.args[1], true) && uses(e.args[0], false)
			}
		})
	}
	return scaled
}
