package formulalang

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// Forecast is what an observation says of some rows.
type Forecast struct {
	framework.Output
	// Law is that of the left side. If that transforms the data, Restored gives the data from the input
	// Transformed, and Curved says that it is not a straight line.
	Law                   Law
	Transformed, Restored ad.Value
	Curved                bool
	// Given is set for a multivariate normal or t over the rows, and holds the left side in the fit. The last two
	// arguments of Law are then a mean and a covariance for the fit's rows, and the new ones twice over.
	Given []float64
}

// Outputs describes the predictions of each observation for other data, or for the fit's own if that is nil.
// An observation of none of those rows has an output of size 0, as has the model of a predictor that they give.
func (l *Likelihood) Outputs(other *framework.Data) (outputs []framework.Output, err error) {
	if l.observations == nil {
		return nil, framework.Invalid("", "there is nothing to predict, since the likelihood has no statement with ~")
	}
	taken := distinct{}
	for i, t := range l.observations {
		if other != nil && l.imputesPredictor(t) {
			outputs = append(outputs, framework.Output{Variable: framework.Variable{Shape: []int{0}}})
			continue
		}
		f, err := l.Forecast(i, other, 0, 1)
		if err != nil {
			return nil, err
		}
		f.Name = taken.add(f.Name)
		outputs = append(outputs, f.Output)
	}
	return outputs, nil
}

// Forecast builds the law of an observation. If that is conditional, it does so only for count rows from first.
func (l *Likelihood) Forecast(observation int, other *framework.Data, first, count int) (f Forecast, err error) {
	t := l.observations[observation]
	if err := l.checkPredictable(t); err != nil {
		return f, err
	}
	if t.everyRow != nil { // the rows with no value are predicted too
		whole := *t
		whole.statement, t = t.everyRow, &whole
	}
	f.Law, _ = l.observedLaw(t.statement) // it has been built
	left, conditional, given := l.built[t.left], l.isConditional(t), l.valueOf
	f.Conditional = conditional
	shape, mask := left.shape(), l.maskOf(t.left)
	f.Name, f.Shape, f.ByRow = t.outputName(), shape, left.origin.inTable() && left.origin.at == nil
	if columns := t.tallied(); len(shape) == 2 && len(columns) == shape[1] && l.resolve(t.left).kind != exprList {
		f.Columns = columns
	}
	if mask != nil {
		pick, _ := masked(mask, l.built[mask], l.built[mask].Size()) // it has been built
		f.ByRow, f.Rows = l.built[mask].origin.inTable(), pick.at
	}
	hasRows := len(shape) > 1 && !f.Law.OfMatrices() || len(shape) == 1 && !f.Law.Joint || conditional
	var n *newRows
	if conditional || !l.isOwn(other) {
		n = l.newRows(t, cmp.Or(other, l.data), mask, f.Rows)
		axes := rowAxes(0)
		if hasRows {
			if left.origin.per() != "" {
				n.rows = nil
			}
			axes, f.Rows, f.ByRow = leading(shape), n.rows, len(n.other.Lines) > 0
			f.Shape = append([]int{len(n.rows)}, shape[1:]...)
			shape = f.Shape
			if n.rows == nil {
				return f, n.err
			}
		}
		if conditional {
			n.rows = n.rows[first:min(first+count, len(n.rows))]
			shape, f.Given = []int{len(n.rows)}, given(t.left).Constant()
			n.stack(&f.Law.Law, t)
		} else {
			n.rebuildLaw(&f.Law, t, axes)
		}
		given = func(e *Expr) ad.Value { return n.build(e, axes) }
	}
	err = l.restore(&f, t, shape, given)
	if n != nil {
		err = cmp.Or(n.err, err)
	}
	return f, cmp.Or(err, l.blame(t.right))
}

// valueOf gives the numbers of an expression that has been built.
func (s *Scope) valueOf(e *Expr) ad.Value {
	o, _ := s.numbers(e)
	return o.Value
}

// isOwn reports whether other data is the fit's, as far as the formula reads it.
func (l *Likelihood) isOwn(other *framework.Data) bool {
	return other == nil || l.data != nil && !slices.ContainsFunc(l.data.Arrays, func(a *framework.Array) bool {
		b, _ := other.Find(a.Name) // an ambiguous name gives nothing
		differs := b == nil || !slices.Equal(a.Values, b.Values) || !slices.Equal(a.Levels, b.Levels) ||
			a.Days != nil && (b.Days == nil || !slices.Equal(a.Days.Values, b.Days.Values))
		return l.read[a] && differs || l.read[a.Gapped]
	})
}

// maskOf returns the comparison by which a left side selects its rows, or nil.
func (l *Likelihood) maskOf(left *Expr) (mask *Expr) {
	rows := l.built[left].origin.at
	l.walk(left, func(e *Expr) {
		if e.kind != exprIndex || mask != nil || !l.built[e.args[1]].mask {
			return
		}
		if _, picks, _ := l.selections(e); picks[0].mask && (slices.Equal(picks[0].at, rows) || len(l.built[left].shape()) == 2) {
			mask = e.args[1]
		}
	})
	return mask
}

// newRows takes the rows of other data that pass a mask, if there is one. masked holds those of the fit that do.
func (l *Likelihood) newRows(t *term, other *framework.Data, mask *Expr, masked []int) *newRows {
	n := &newRows{Scope: l.Scope, fit: l, other: other, masked: masked, total: 1, done: map[rewritten]*Expr{}}
	if other == nil {
		n.other = new(framework.Data)
	}
	if shape := l.built[cmp.Or(mask, t.left)].shape(); shape != nil {
		n.fitted = shape[0]
	}
	left, right := l.arraysIn(t.left), l.arraysIn(t.right)
	for _, given := range slices.Backward(n.other.Arrays) {
		if a, _ := l.data.Find(given.Name); (left[a] || right[a]) && a.Shape[0] == n.fitted && given.Shape != nil {
			n.total = given.Shape[0]
		}
	}
	n.total = cmp.Or(len(n.other.Lines), n.total)
	n.rows = selection{to: n.total}.list()
	if mask == nil {
		return n
	}
	// A mask on what is observed, as in y[y > 0], says nothing of a new row.
	if !slices.ContainsFunc(t.response.cells, func(c cells) bool { return l.arraysIn(mask)[c.array] }) || other == l.data {
		passes := n.build(mask, lastAxis).Constant()
		n.rows = slices.DeleteFunc(n.rows, func(row int) bool { return passes == nil || passes[row] == 0 })
		clear(n.done)
	}
	if len(n.rows) == 0 {
		n.rows = nil
	}
	return n
}

func (n *newRows) rebuildLaw(law *Law, t *term, axes rowAxes) {
	if law.Joint {
		axes >>= 1 // those of the log density, which lacks the last
	}
	right := t.right.withArguments(func(arg *Expr, rank int) *Expr { return n.rewrite(arg, axes<<rank) })
	if n.err == nil {
		bounds := [2]*Expr{n.rewrite(t.bounds[0], axes), n.rewrite(t.bounds[1], axes)}
		var err error
		*law, err = n.observedLaw(&statement{right: right, bounds: bounds})
		n.err = cmp.Or(n.err, err)
	}
}

// outputName is that of the data if the left side can be undone, and else the left side itself.
func (t *term) outputName() string {
	switch r := t.response; {
	case r.invert == nil && !t.logJacobian.Valid():
		return t.leftText
	case r.changed:
		return r.cells[0].array.Name
	}
	return t.name()
}

// restore puts a forecast on the data's scale if the left side can be undone.
func (l *Likelihood) restore(f *Forecast, t *term, shape []int, given func(*Expr) ad.Value) error {
	r, observed := t.response, l.built[t.left].whole()
	scale, values := 1.0, observed.Constant()
	if r.invert == nil && t.logJacobian.Valid() {
		inverse := l.tabulatedInverse(t.left, r)
		if inverse == nil {
			return t.left.Errorf("predictions are on the data's scale, and this cannot be undone; " +
				"name the observed column once, as in logit(y / n)")
		}
		r.invert = func(z ad.Value, _ func(*Expr) ad.Value) ad.Value { return inverse.Of(z) }
	}
	if r.invert != nil && r.changed {
		f.Transformed, f.Curved = l.Graph.Input(shape...), r.curved
		f.Restored = r.invert(f.Transformed, given)
		scale, values = math.Abs(r.slope.Constant()[0]), r.cells[0].array.Values
	}
	if (isCategorical(f.Law.Family) || isOrdinal(f.Law.Family)) && (observed.levels() != nil || !r.changed && len(shape) < 2) {
		f.Classes = slices.Clone(observed.levels())
		for _, most := f.Law.Support(l.Graph, f.Law.Values...); most.Valid() && float64(len(f.Classes)) < most.Constant()[0]; {
			f.Classes = append(f.Classes, strconv.Itoa(len(f.Classes)+1))
		}
		f.Shape = []int{f.Size(), len(f.Classes)}
	}
	if f.Law.Family != dist.VonMises {
		return nil
	}
	if f.Restored.Valid() && (r.curved || !isUniform(r.slope.Constant())) {
		return t.left.Errorf("an angle can be predicted only if this just shifts it or changes its unit")
	}
	f.Period = 2 * math.Pi / scale
	if values != nil && (slices.Min(values) < 0 || slices.Max(values) <= f.Period/2) {
		f.Lower = -f.Period / 2
	}
	if least, _ := f.Law.Upper.Sub(f.Law.Lower).Range(); f.Law.Lower.Valid() && least > 2*math.Pi-1e-6 && isFinite(least) {
		f.Law.Lower, f.Law.Upper = ad.Value{}, ad.Value{} // a whole turn cuts nothing off
	}
	return nil
}

// checkPredictable finds an increment that changes the law of an observation, as a truncation written by hand does.
func (l *Likelihood) checkPredictable(t *term) error {
	isObserved := func(arrays map[*framework.Array]bool) bool {
		return slices.ContainsFunc(t.response.cells, func(c cells) bool { return arrays[c.array] })
	}
	own := piece{t.value.Value, t.value.origin.at, true}
	for _, added := range l.increments {
		describes, describesOwn := false, false
		l.walk(added.right.summand(), func(e *Expr) {
			if family, _ := e.density(); family != nil && l.built[e.args[0]].Shape() != nil {
				raw := l.built[e.args[0]].origin
				disjoint := raw.at != nil && own.rows != nil && !overlap(raw.at, own.rows)
				describes = true
				describesOwn = describesOwn || t.response.slope.Valid() && isObserved(l.arraysIn(e.args[0])) && !disjoint
			}
		})
		changes := func(p piece) bool { return p.fits(own) && p.Constant() == nil }
		if describesOwn || !describes && added.value.Constant() == nil &&
			(isObserved(l.arraysIn(added.right.summand())) || slices.ContainsFunc(l.pieces(added), changes)) {
			return added.right.Errorf("this term changes the distribution of %s, "+
				"so the statement with ~ alone would predict it wrongly; "+
				"put it all in that statement, with T[lower, upper] for a truncation", t.leftText)
		}
	}
	return nil
}

func overlap(a, b []int) bool {
	all := slices.Sorted(slices.Values(slices.Concat(a, b)))
	return len(slices.Compact(all)) < len(a)+len(b)
}
