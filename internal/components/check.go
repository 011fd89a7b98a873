package components

import (
	"fmt"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// Check builds the first model, refuses a config that does not fit it, and returns what the user should know.
func (p *Set) Check() (warnings []string, err error) {
	if _, err := p.Model(0); err != nil {
		return nil, err
	}
	spec := p.Spec()
	if err := p.CheckLogZTarget(spec.WhyNoEvidence()); err != nil {
		return nil, err
	}
	if p.Config.Output.Pointwise && len(spec.Pointwise) == 0 {
		return nil, framework.Within(framework.Invalid("pointwise",
			"the model gives no log likelihoods of single observations; remove pointwise, "+
				"or use a formula with ~ statements"), "output")
	}
	variables := slices.Clone(spec.Derived)
	for _, param := range spec.Params {
		variables = append(variables, param.Variable)
	}
	if err := p.Config.CheckLabels(variables, store.NewLabels(spec, p.Data).Category); err != nil || p.Priors == nil {
		return nil, err
	}
	unused := p.Priors.Unused(p.Likelihood(0).Spec())
	if err := config.Misplaced(unused); err != nil || len(unused) == 0 {
		return nil, err
	}
	noun, pronoun := "parameter", "it"
	if len(unused) > 1 {
		noun, pronoun = "parameters", "them"
	}
	return []string{fmt.Sprintf("nothing uses the %s %s; use %s in the likelihood, or remove %[3]s from [params]",
		noun, humanize.List(unused, 12), pronoun)}, nil
}

// CheckLogZTarget refuses stop.log_z if there is a reason why the run gives no evidence.
func (p *Set) CheckLogZTarget(noEvidence string) error {
	var err error
	switch target, floor := p.Config.Stop.LogZ, p.Spec().PriorError; {
	case target == 0:
	case noEvidence != "":
		err = framework.Invalid("log_z", "this run gives no evidence as it goes, so it cannot stop on one: %s", noEvidence)
	case target <= 1.1*floor:
		err = framework.Invalid("log_z", "[prior] could be normalised only to ±%.2g, so this target is out of reach; raise it", floor)
	}
	return framework.Within(err, "stop")
}
