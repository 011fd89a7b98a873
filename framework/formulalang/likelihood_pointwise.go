package formulalang

import (
	"fmt"
	"slices"
	"strings"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// piece is part of the log likelihood. If byRow is set, it has an entry for each of some rows of the data.
type piece struct {
	ad.Value
	rows  []int // as in [cells]
	byRow bool
}

func (p piece) fits(q piece) bool {
	return p.byRow == q.byRow && slices.Equal(p.Shape(), q.Shape()) && slices.Equal(p.rows, q.rows)
}

// splitter takes increments apart, so that sum(a) - len(y) * b is a - b for each row.
type splitter struct {
	*Likelihood
	done map[*Expr][]piece
}

func (l *Likelihood) pieces(t *term) []piece {
	return splitter{l, map[*Expr][]piece{}}.split(t.right.summand())
}

func (s splitter) split(e *Expr) []piece {
	e = s.resolve(e)
	if s.done[e] == nil {
		s.done[e] = s.piecesOf(e, s.built[e].whole())
	}
	return s.done[e]
}

func (s splitter) piecesOf(e *Expr, o operand) []piece {
	if o.Shape() != nil {
		return []piece{s.array(e, o)}
	}
	value := func(i int) ad.Value { return s.built[e.args[i]].Value }
	switch name := e.operation(); {
	case len(o.Constant()) == 1 && s.countsRows(o.Constant()[0]):
		return []piece{{Value: s.Graph.Const(1).Broadcast(int(o.Constant()[0])), byRow: true}}
	case name == "sum":
		return s.split(e.args[0])
	case name == "mean":
		return scaled(s.split(e.args[0]), s.Graph.Const(1/float64(s.built[e.args[0]].whole().Size())))
	case name == "@":
		return []piece{s.array(e, from(value(0).Mul(value(1)), s.built[e.args[0]], s.built[e.args[1]]))}
	case name == "-" && len(e.args) == 1:
		return scaled(s.split(e.args[0]), s.Graph.Const(-1))
	case name == "-":
		return merged(s.split(e.args[0]), scaled(s.split(e.args[1]), s.Graph.Const(-1)))
	case name == "+":
		return merged(s.split(e.args[0]), s.split(e.args[1]))
	case name == "/":
		return scaled(s.split(e.args[0]), s.Graph.Const(1).Div(value(1)))
	case name == "*" && slices.ContainsFunc(s.split(e.args[0]), func(p piece) bool { return p.byRow }):
		return scaled(s.split(e.args[0]), value(1))
	case name == "*":
		return scaled(s.split(e.args[1]), value(0))
	}
	return []piece{{Value: o.Value}}
}

func (s splitter) array(e *Expr, o operand) piece {
	if o.origin.array != nil {
		return piece{o.Value, o.origin.at, true}
	}
	for a := range s.arraysIn(e) {
		if a.Shape[0] == o.Shape()[0] {
			return piece{Value: o.Value, byRow: true}
		}
	}
	return piece{Value: ad.Sum(o.Value)}
}

func (l *Likelihood) countsRows(x float64) bool {
	for a := range l.read {
		if len(a.Shape) > 0 && a.Per == "" && x > 1 && float64(a.Shape[0]) == x {
			return true
		}
	}
	return false
}

func scaled(pieces []piece, factor ad.Value) []piece {
	pieces = slices.Clone(pieces)
	for i := range pieces {
		pieces[i].Value = pieces[i].Mul(factor)
	}
	return pieces
}

// merged adds each of more to the first piece that it fits, or else to the end.
func merged(pieces, more []piece) []piece {
	pieces = slices.Clone(pieces)
	for _, p := range more {
		if i := slices.IndexFunc(pieces, p.fits); i >= 0 {
			pieces[i].Value = pieces[i].Add(p.Value)
		} else {
			pieces = append(pieces, p)
		}
	}
	return pieces
}

const partial = "the log likelihoods of single observations do not sum to the whole"

// keepPointwise stores values that sum to the log likelihood: one array for each observation, to
// which an increment adds if it goes by the same rows. For leaveOneOut, see [framework.ModelSetup].
func (l *Likelihood) keepPointwise(model *ad.Model, leaveOneOut bool) error {
	var stored []piece
	var names []string
	for _, t := range l.observations {
		own := piece{t.value.Value, t.value.origin.at, true}
		switch {
		case leaveOneOut && l.imputesPredictor(t): // a row is left out given its predictors
			isOwn := func(o framework.Observed) bool { return o.Name == t.response.cells[0].array.Name }
			l.Spec.Observed, l.Spec.MixedPrior = slices.DeleteFunc(l.Spec.Observed, isOwn), partial
			continue
		case l.isConditional(t) && leaveOneOut:
			own, l.Spec.MixedPrior = l.leftOut(t), partial
		case l.isConditional(t) && !l.firstEdition():
			own = l.leftOut(t)
			rest := piece{Value: t.value.Sub(ad.Sum(own.Value)), byRow: true}
			stored, names = append(stored, rest), append(names, t.storedName()+"_rest")
		case leaveOneOut && t.needsJacobian && l.firstEdition():
			own.Value = own.Add(t.logJacobian)
		}
		stored, names = append(stored, own), append(names, t.storedName())
	}
	constant := l.Graph.Const(0)
	for _, t := range l.increments {
		if l.firstEdition() && !leaveOneOut {
			if l.observations == nil && t.value.origin.array != nil && t.value.Shape() != nil {
				stored = append(stored, piece{Value: t.value.Value})
			}
			continue
		}
		for _, p := range l.pieces(t) {
			switch {
			case p.Constant() != nil && !slices.ContainsFunc(stored, p.fits):
				constant = constant.Add(ad.Sum(p.Value))
			case p.byRow:
				stored = merged(stored, []piece{p})
			case !leaveOneOut:
				return t.right.Errorf("output.pointwise needs values that sum to the log likelihood, " +
					"and this term does not go row by row; " +
					"write it with an entry for each row, make it a prior under [params], or remove pointwise")
			case !l.observesNothing(t):
				return t.right.Errorf("this term does not go row by row, so no row can be left out of it; " +
					"write it with an entry for each row")
			default:
				l.Spec.MixedPrior = partial
			}
		}
	}
	if stored == nil {
		return framework.Invalid("", "pointwise log likelihoods need observations: "+
			"a statement with ~, or loglike += a vector with an entry for each row")
	}
	stored[0].Value = stored[0].Add(constant.Scale(1 / float64(stored[0].Size())))
	taken := distinct{}
	for i, p := range stored {
		name := "loglike"
		if i < len(names) {
			name = names[i]
		}
		model.KeepPointwise(taken.add(name), p.Value)
	}
	return nil
}

// name is that of an observation's data.
func (t *term) name() string {
	if columns := t.tallied(); columns != nil {
		return strings.Join(columns, "_")
	}
	if mentioned := new(Scope).Names(t.left); len(mentioned) > 0 {
		return mentioned[0].text
	}
	return "observed"
}

// tallied names the columns that hold the counts of a multinomial, or is nil.
func (t *term) tallied() (names []string) {
	family := t.family()
	if !family.Joint || family.Kind != framework.Integer || len(t.response.cells) < 2 || t.response.changed {
		return nil
	}
	for _, c := range t.response.cells {
		names = append(names, c.array.Name)
	}
	return names
}

// storedName has no slash, which HDF5 reads as a path.
func (t *term) storedName() string { return strings.ReplaceAll(t.name(), "/", "_") }

// distinct holds the last number given to each name that is taken.
type distinct map[string]int

func (d distinct) add(base string) string {
	name := base
	for d[name] > 0 {
		d[base]++
		name = fmt.Sprintf("%s_%d", base, d[base])
	}
	d[name] = 1
	return name
}
