package runner

import (
	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
	"temper.example/temper/internal/store"
	"temper.example/temper/plugins/host"
)

// Fitted is what a run's model was built from.
type Fitted struct {
	// Name is the model's in the registry. If a plugin served it, that is empty and the rest unset.
	Name  string
	Setup framework.ModelSetup
	// Priors is nil without [params].
	Priors *priors.Priors
	// Explain gives an input error under "model" or "params" its place in the recorded config.
	Explain func(error) error
}

// FindFitted reads the config recorded in the job's directory, and its data, which must not have changed.
func FindFitted(job Job) (Fitted, error) {
	run, err := store.Open(job.Dir)
	if err != nil {
		return Fitted{}, err
	}
	defer run.Close()
	c, err := recordedConfig(job, run.Record)
	if err != nil {
		return Fitted{}, err
	}
	if source, _, err := host.Split(c.Model.Options, c.Dir); source != nil || err != nil {
		return Fitted{}, nil // whether or not the plugin is still there
	}
	c.Proposals = nil
	p, err := findParts(c, job.Registry, nil, &instances{})
	if err != nil {
		return Fitted{}, c.Explain(err)
	}
	if p.data != nil && hashValues(p.data) != run.Record.Identity["model.data"] {
		return Fitted{}, framework.Invalid("", "%s has changed since %s was fitted to it; restore it, or run again", c.Path(c.Data), job.Dir)
	}
	return Fitted{Name: c.Model.Name, Setup: p.models.setup, Priors: p.models.priors, Explain: c.Explain}, nil
}
