// Package formula is the model whose likelihood is written in the config, as formulas over the data.
package formula

import (
	"strings"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/formulalang"
)

type options struct {
	Likelihood string   `option:"likelihood" help:"Statements, one a line: name = expression, data ~ distribution(...), or loglike += expression."`
	Keep       []string `option:"keep" help:"Definitions to store with the draws."`
}

// Entry is the formula model.
var Entry = framework.DefineCompiledModel("formula",
	"A likelihood written as formulas over the data and the parameters of [params], with automatic gradients.\n\n"+
		"For example: y ~ normal(alpha + beta * x, sigma), or y ~ mixture([p, 1 - p], normal(a, s), normal(b, s)). "+
		"After the distribution may come T[lower, upper], right_censored(condition) and its kin, and weighted(w).\n\n"+
		"The functions are "+strings.Join(formulalang.FunctionNames(), ", ")+
		", and NAME_lpdf, NAME_lcdf and NAME_lccdf for a distribution.",
	options{}, compile)

// formula is what the instances share.
type formula struct {
	source string
	keep   []string
	setup  framework.ModelSetup
	spec   framework.Spec
	axes   *formulalang.Axes
}

type instance struct {
	framework.Model
	framework.Explainer
	*formula
	replicas []replica
}

func (m *instance) Spec() framework.Spec { return m.spec }

// Axes lets the priors check that they take each entry for the same category.
func (f *formula) Axes() *formulalang.Axes { return f.axes }

func compile(o options, setup framework.ModelSetup) (func() framework.Model, error) {
	model := ad.NewModel()
	l, err := formulalang.NewLikelihood(model, o.Likelihood, o.Keep, setup)
	if err != nil {
		return nil, err
	}
	compiled, err := model.Compile()
	if err != nil {
		return nil, framework.Invalid("likelihood", "%v", err)
	}
	f := &formula{source: o.Likelihood, keep: o.Keep, setup: setup, spec: compiled.New().Spec(), axes: l.Axes}
	f.spec.IndexedBy, f.spec.Categories, f.spec.Observed = l.Spec.IndexedBy, l.Spec.Categories, l.Spec.Observed
	f.spec.Warnings, f.spec.Approximations, f.spec.MixedPrior = l.Spec.Warnings, l.Spec.Approximations, l.Spec.MixedPrior
	return func() framework.Model {
		m := compiled.New()
		return &instance{Model: m, Explainer: framework.AbilitiesOf(m).Explainer, formula: f}
	}, nil
}
