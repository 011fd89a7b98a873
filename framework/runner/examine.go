package runner

import (
	"fmt"

	"temper.example/temper/framework"
	"temper.example/temper/framework/frameworktest"
)

// withoutPriorDraws hides the draws from [params]. They are not the plugin's, and checking them would
// call its likelihood thousands of times.
type withoutPriorDraws interface {
	framework.Model
	framework.Batcher
	framework.Starter
	framework.BlockPriorSampler
}

// Examine puts a config's model, with its priors and data, and each of its proposals that a plugin
// serves, through the checks of [frameworktest]. It passes each one's results to report.
func Examine(job Job, report func(subject string, results frameworktest.Results)) error {
	s, err := newInspection(job)
	if err != nil {
		return err
	}
	defer s.close() //nolint:errcheck // only a writer's close can fail
	p, err := findParts(s.config, s.Registry, s.plugins, &s.models)
	if err == nil {
		_, err = p.check()
	}
	if err != nil {
		return p.explain(err)
	}
	model := p.models.instance(0).model
	if wrapped, ok := model.(withoutPriorDraws); ok && p.models.priors != nil {
		model = struct{ withoutPriorDraws }{wrapped}
	}
	report("model "+p.model.Name, frameworktest.CheckModel(model))
	for i, move := range p.moves {
		if p.sources[fmt.Sprintf("proposal.%d", i+1)] != nil {
			report("proposal "+move.Proposal.Name, frameworktest.CheckProposal(move.Proposal, move.Options))
		}
	}
	return nil
}
