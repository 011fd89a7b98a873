package formulalang

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// imputedName is that of the parameter that holds the missing values of a column.
func imputedName(a *framework.Array) string { return Canonical(a.Name) + "_missing" }

// Imputation is a parameter that holds the missing values of a column.
type Imputation struct {
	Name string
	// Keys are those of its entry in [params], with expressions whose places are in the likelihood.
	Keys map[string]any
}

// Imputations declares a parameter for each column with gaps that a likelihood observes. Its prior is that
// statement's distribution at the rows of the gaps, which the likelihood then leaves out. params names the other parameters.
func Imputations(source string, data *framework.Data, params []string) (all []Imputation, err error) {
	statements, err := parse(source)
	if err != nil {
		return nil, err
	}
	s, observed := NewScope(ad.NewGraph(), data), map[*framework.Array]*statement{}
	for _, name := range params {
		s.AddParam(framework.Real(name), ad.Value{})
	}
	for _, statement := range statements {
		if statement.kind == definition {
			err = s.define(statement)
		} else if a := s.gapped(statement.left); a != nil && statement.kind == observation && !leavesGaps(statement.right) {
			err = s.checkImputable(statement, a)
			observed[a] = statement
			s.AddParam(framework.Real(imputedName(a)), ad.Value{})
		}
		if err != nil {
			return nil, err
		}
	}
	for _, a := range data.Arrays {
		if statement := observed[a.Gapped]; statement != nil {
			isOwn := func(name *Expr) bool { return name.text == imputedName(a) }
			if slices.ContainsFunc(s.Names(statement.right), isOwn) {
				return nil, statement.right.Errorf("the distribution of %q uses that column itself, so it cannot impute it", a.Name)
			}
			all = append(all, Imputation{imputedName(a), s.priorOfGaps(statement, len(gapsOf(a.Gapped)))})
		}
	}
	return all, nil
}

// leavesGaps reports whether no parameter can follow a law, as none can a mixture, or a point beside a density.
func leavesGaps(law *Expr) bool { return law.isMixture() || law.Family() != nil && law.Family().Atom }

func (s *Scope) checkImputable(statement *statement, a *framework.Array) error {
	family := statement.right.Family()
	switch _, taken := s.params[imputedName(a)]; {
	case family == nil || len(statement.right.args) != len(family.Args):
		_, err := s.Law(statement.right)
		return err
	case taken:
		return statement.left.Errorf("the missing values of %q would have two distributions; "+
			"give the column one statement with ~, or else give %s a prior under [params]", a.Name, imputedName(a))
	case family.Joint || family.DataOnly:
		return statement.right.Errorf(`%s cannot impute the missing values of %q; set missing = "drop" under [data]`, family.Name, a.Name)
	case statement.censoring != [3]*Expr{}:
		return statement.left.Errorf(`a censored column cannot be imputed; set missing = "drop" under [data]`)
	}
	return nil
}

// priorOfGaps is the distribution of a statement at the rows where its left side is missing.
func (s *Scope) priorOfGaps(statement *statement, size int) map[string]any {
	gaps, inlined := called("missing", statement.left, s.resolve(statement.left)), map[*Expr]*Expr{}
	law := s.inline(statement.right, inlined).with()
	atGaps := func(e *Expr) *Expr { return called("where", e, gaps, e, number(0)).at(gaps) } // where spreads a number over the rows
	for i, arg := range inlined[statement.right].args {
		if law.Family().Rank(i) == 0 {
			arg = atGaps(arg)
		}
		law.args = append(law.args, arg)
	}
	keys := map[string]any{"prior": law, "size": size}
	for i, key := range []string{"lower", "upper"} {
		if bound := statement.bounds[i]; bound != nil {
			keys[key] = atGaps(s.inline(bound, inlined))
		}
	}
	return keys
}

// inline returns e with no use of definitions.
func (s *Scope) inline(e *Expr, done map[*Expr]*Expr) *Expr {
	if e != nil && done[e] == nil {
		own := s.resolve(e).with()
		for _, arg := range s.resolve(e).args {
			own.args = append(own.args, s.inline(arg, done))
		}
		done[e] = own
	}
	return done[e]
}

// gapped returns the column that e names, with NaN in its gaps, if it has gaps to impute, and else nil.
func (s *Scope) gapped(e *Expr) *framework.Array {
	if e = s.resolve(e); e.kind != exprName || s.isParam(e) {
		return nil
	}
	if a, _ := s.data.Find(e.text); a != nil { // an ambiguous name is refused when it is built
		return a.Gapped
	}
	return nil
}

func gapsOf(a *framework.Array) (rows []int) {
	for row, x := range a.Values {
		if math.IsNaN(x) {
			rows = append(rows, row)
		}
	}
	return rows
}

// unfilled builds e, and leaves NaN in its gaps if it is a column that has some.
func (s *Scope) unfilled(e *Expr) (operand, error) {
	a := s.gapped(e)
	if a == nil {
		return s.eval(e)
	}
	o, err := s.array(e, a)
	if _, built := s.built[s.resolve(e)]; !built {
		s.built[e] = o
	}
	return o, err
}

// missing builds missing(x).
func (s *Scope) missing(e *Expr) (operand, error) {
	o, err := s.unfilled(e.args[0])
	if err != nil || o.raw.array == nil {
		return o, cmp.Or(err, e.Errorf("missing takes a column of the data"))
	}
	gaps := make([]float64, o.Size())
	if a := s.gapped(e.args[0]); a != nil {
		for _, row := range gapsOf(a) {
			gaps[row] = 1
		}
	}
	return operand{Value: s.Graph.Array(gaps, o.Shape()...), origin: o.origin, mask: true}, nil
}

// filled builds the column e, with the imputed values in its gaps.
func (s *Scope) filled(e *Expr, a *framework.Array) (operand, error) {
	values, gaps := s.params[imputedName(a)], gapsOf(a)
	switch {
	case !values.Valid():
		return operand{}, e.Errorf("%s is missing; to impute it, the column must stand alone on the left of a statement, such as "+
			"%s ~ normal(m, s) but not a mixture, or give %s a prior under [params]", s.data.Place(a, gaps[0]), e.text, imputedName(a))
	case !slices.Equal(values.Shape(), []int{len(gaps)}):
		return operand{}, e.Errorf(`%[1]q has %[2]d missing values, and %[3]v cannot fill them; use size = "sum(missing(%[1]s))"`,
			a.Name, len(gaps), values.Value)
	}
	present, at := slices.Clone(a.Values), make([]int, a.Size())
	for i, row := range gaps {
		present[row], at[row] = 0, i+1
	}
	o, err := s.array(e, a)
	o.Value = s.Graph.Vector(present).Add(ad.Concat(s.Graph.Const(0), values.Value).Gather(at))
	return o, err
}

// leaveOutGaps narrows an observation of a column with gaps to its other rows. A prior describes the gaps.
func (s *Scope) leaveOutGaps(t *term) error {
	a := s.gapped(t.left)
	if a == nil {
		return nil
	}
	if !s.params[imputedName(a)].Valid() {
		s.built[t.left], _ = s.unfilled(t.left) // a column with gaps holds numbers
	}
	_, err := s.observedLaw(t.statement)
	if err = cmp.Or(err, s.align(t.weights[:], t.left)); err != nil {
		return err
	}
	written := *t.statement
	present := &Expr{kind: exprOperator, text: "-", args: []*Expr{number(1), called("missing", t.left, t.left)}, offset: t.left.offset}
	narrow := func(e *Expr, rank int) *Expr {
		if shape := s.built[e].shape(); len(shape) > rank && shape[0] == a.Size() {
			return e.at(present)
		}
		return e
	}
	t.everyRow, t.left, t.right = &written, t.left.at(present), t.right.withArguments(narrow)
	t.bounds, t.weights[0] = [2]*Expr{narrow(t.bounds[0], 0), narrow(t.bounds[1], 0)}, narrow(t.weights[0], 0)
	return nil
}

// imputesPredictor reports whether an observation is of a column with gaps that another one reads.
func (l *Likelihood) imputesPredictor(t *term) bool {
	return t.everyRow != nil && slices.ContainsFunc(l.observations, func(other *term) bool {
		return other != t && l.uses(other.right, func(name string) bool { return name == imputedName(l.gapped(t.everyRow.left)) })
	})
}

// labelImputed names each imputed value by its row.
func (l *Likelihood) labelImputed() {
	for i := range l.data.Names() {
		a := l.data.Arrays[i].Gapped
		if a == nil || !l.params[imputedName(a)].Valid() {
			continue
		}
		rows := imputedName(a) + "_row"
		l.Spec.IndexedBy[imputedName(a)] = []string{rows}
		for _, row := range gapsOf(a) {
			l.Spec.Categories[rows] = append(l.Spec.Categories[rows], fmt.Sprint("row ", row+1))
		}
	}
}
