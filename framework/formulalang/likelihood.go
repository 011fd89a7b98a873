package formulalang

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Likelihood is the statements of a formula, built on a model.
type Likelihood struct {
	// Params are those that it uses, and Inputs their values.
	Params framework.Params
	Inputs []ad.Value
	Axes   *Axes
	// Spec holds what the graph does not know of the model: labels, what it observes, warnings and approximations.
	Spec framework.Spec

	*Scope
	population
	observations, increments []*term
}

// term is a statement that adds to the log likelihood.
type term struct {
	*statement
	value operand
	// These are for an observation. logJacobian is unset if it is not a density of the response's cells.
	response    response
	logJacobian ad.Value
	// needsJacobian says that it is not written by hand. value then includes it, except in the first edition.
	needsJacobian bool
	censored      *censoring // nil if no entry is
	weight        ad.Value   // of each entry of value, which includes it; unset if all are 1
	// everyRow is the statement as it was written, if it has been narrowed to the rows that have a value.
	everyRow *statement
}

// NewLikelihood adds a formula to an empty model, with the definitions to keep. An error's key is "likelihood" or "keep".
func NewLikelihood(model *ad.Model, source string, keep []string, setup framework.ModelSetup) (*Likelihood, error) {
	l := &Likelihood{Scope: NewScope(model.Graph, setup.Data)}
	l.Spec.IndexedBy, l.Spec.Categories = map[string][]string{}, map[string][]string{}
	l.population = population{priors: setup.Priors, unseen: map[string][]string{}, drawn: map[string]drawn{}}
	statements, err := parse(source)
	if err == nil {
		err = l.build(model, statements, keep, setup)
	}
	if err != nil {
		return nil, framework.Within(err, "likelihood")
	}
	tracer := l.trace(statements)
	for i, name := range keep {
		d := l.definitions[Canonical(name)]
		if d == nil {
			return nil, framework.Invalid("keep", "the likelihood does not define %q; %s",
				name, framework.Suggest(name, slices.Sorted(maps.Keys(l.definitions))))
		}
		if slices.Index(keep, name) == i {
			model.Keep(name, l.built[d.right].whole().Value)
			tracer.named[d.left.text] = tracer.trace(d.right)
		}
	}
	categories := l.Axes.Categories(nil)
	for _, name := range slices.Concat(l.Params.Names(), keep) {
		if columns := categories.indexedBy(name); columns != nil {
			l.Spec.IndexedBy[name] = columns
		}
	}
	l.labelImputed()
	l.Spec.Warnings = slices.Compact(l.warnings)
	if categories.Err != nil && l.firstEdition() {
		l.Spec.Warnings = append(l.Spec.Warnings, categories.Err.Error())
		return l, nil
	}
	return l, categories.Err
}

func (l *Likelihood) trace(statements []*statement) *Tracer {
	t := l.NewTracer()
	l.Axes, t.key = t.Axes, []string{"model", "likelihood"}
	for _, s := range statements {
		if s.kind == observation {
			meet(t.observation(s), t.trace(s.bounds[0]), t.trace(s.bounds[1]))
		} else {
			t.trace(s.right)
		}
	}
	return t
}

func (t *Tracer) observation(s *statement) (axes []*axis) {
	if !s.right.isMixture() {
		return t.law(s.right.Family(), s.right.args, s.left)
	}
	for _, d := range s.right.distributions() {
		axes = meet(axes, t.law(d.Family(), d.args, nil), t.trace(s.left))
	}
	return axes
}

func (l *Likelihood) build(model *ad.Model, statements []*statement, keep []string, setup framework.ModelSetup) error {
	if !slices.ContainsFunc(statements, func(s *statement) bool { return s.kind != definition }) {
		return framework.Invalid("", `the likelihood observes nothing; write, for example, likelihood = "y ~ normal(mu, sigma)"`)
	}
	for _, p := range setup.Params { // an unused definition may mention any
		l.AddParam(p, model.ParamInput(p))
	}
	for _, s := range statements {
		if s.kind == definition {
			if err := l.define(s); err != nil {
				return err
			}
		}
	}
	l.Params = l.used(statements, keep, setup.Params)
	if setup.Priors != nil { // the priors may use any
		l.Params = setup.Params
	}
	for _, p := range l.Params {
		l.Inputs = append(l.Inputs, model.Param(p))
		l.AddParam(p, l.Inputs[len(l.Inputs)-1])
	}
	terms, err := l.buildTerms(statements)
	switch {
	case err != nil:
		return err
	case l.doubt != nil && l.neverFinite(terms):
		return l.doubt
	case len(l.Params) == 0:
		return framework.Invalid("", "the likelihood uses no parameter; give each one a prior under [params]")
	}
	l.addJacobians()
	for _, t := range terms {
		model.AddLogLikeAt(t.value.Value, describeEntries(t.text, t.value.origin, t.value.Size()))
	}
	l.watchBases(model, terms)
	if setup.Pointwise {
		return l.keepPointwise(model, setup.LeaveOneOut)
	}
	return nil
}

// describeEntries holds no part of the graph, since a compiled model keeps what it returns.
func describeEntries(text string, origin cells, size int) func(entry int) string {
	text = fmt.Sprintf("`%.80s`", text)
	return func(entry int) string {
		switch {
		case origin.array != nil:
			return origin.place(entry) + ": " + text
		case size > 1:
			return fmt.Sprintf("entry %d of %s", entry+1, text)
		}
		return text
	}
}

// used returns the parameters that the likelihood or the kept definitions depend on.
func (l *Likelihood) used(statements []*statement, keep []string, params framework.Params) framework.Params {
	needed, names := list(), map[string]bool{}
	for _, s := range statements {
		if s.kind != definition || slices.ContainsFunc(keep, func(name string) bool { return Canonical(name) == s.left.text }) {
			needed.args = append(needed.args, s.parts())
		}
	}
	for _, name := range l.Names(needed) {
		names[name.text] = true
	}
	return slices.DeleteFunc(slices.Clone(params), func(p framework.Param) bool { return !names[Canonical(p.Name)] })
}

func (l *Likelihood) buildTerms(statements []*statement) (terms []*term, err error) {
	for _, s := range statements {
		t := &term{statement: s}
		switch s.kind {
		case definition:
			_, err = l.eval(s.right)
		case observation:
			t.value, err = l.observe(t)
			terms, l.observations = append(terms, t), append(l.observations, t)
		case increment:
			t.value, err = l.numbers(s.right.summand())
			terms, l.increments = append(terms, t), append(l.increments, t)
		}
		if err != nil {
			return nil, err
		}
	}
	return terms, nil
}

// neverFinite tries the terms at points on both sides of 0. Infinite data can vanish, as in logistic(b * log(dose)).
func (l *Likelihood) neverFinite(terms []*term) bool {
	var values []ad.Value
	for _, t := range terms {
		values = append(values, t.value.Value)
	}
	for _, try := range []float64{0.6, -0.6, 1.7} {
		var x []float64
		for _, p := range l.Params {
			for i := range p.Size() {
				x = append(x, within(p, i, try))
			}
		}
		if ad.FindFault(values, l.Inputs, x) == nil {
			return false
		}
	}
	return true
}

// within returns x if entry i of p can take it, and else a value that it can.
func within(p framework.Param, i int, x float64) float64 {
	lower, upper := p.Bounds(i)
	switch {
	case p.Kind == framework.Simplex:
		return 1 / float64(p.Shape[len(p.Shape)-1])
	case p.Kind == framework.Integer:
		return max(lower, min(math.Round(x), upper))
	case x <= lower:
		return min(lower+1, lower/2+upper/2)
	case x >= upper:
		return max(upper-1, lower/2+upper/2)
	}
	return x
}
