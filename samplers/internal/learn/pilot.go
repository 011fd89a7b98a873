package learn

import (
	"context"
	"errors"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/schedule"
)

// SearchOptions are a sampler's options that concern the search.
type SearchOptions struct {
	Search    int      `option:"search" min:"256" max:"100000000" help:"Draws from the prior in the search for modes. With n of them, a mode that dominates under 3/n of the prior may be missed."`
	Batch     int      `option:"batch" min:"16" max:"4096" help:"Calls are made in multiples of this. Raise it to keep more workers busy; it changes the draws."`
	Slow      []string `option:"slow" help:"The parameters on which the model's costly, cached work depends. Calls then come in runs that share their values."`
	FastDraws int      `option:"fast_draws" min:"1" max:"64" help:"With slow, the calls in each run."`
}

// Defaults find a mode that dominates 0.1% of the prior, and fill 64 workers.
var Defaults = SearchOptions{Search: 3000, Batch: 64, FastDraws: 8}

// wholeBatches rounds a number of calls up to a multiple of the batch.
func (o SearchOptions) wholeBatches(calls int) int { return (calls + o.Batch - 1) / o.Batch * o.Batch }

// Obstacle says why no proposal can be learned for a model, or is empty.
func Obstacle(spec framework.Spec) string {
	for _, p := range spec.Params {
		if p.Kind == framework.Integer {
			return p.Name + " is a whole number"
		}
	}
	if spec.Prior == framework.ImproperPrior {
		return "the prior is not known to be proper, and so cannot be searched"
	}
	return ""
}

// Pilot searches for modes and then fits a proposal, a batch of calls in each iteration.
type Pilot struct {
	team      schedule.Team
	posterior *modelPosterior
	rng       *framework.Stream
	search    *search
	fitter    *fitter
}

var _ framework.Pilot = (*Pilot)(nil)

// NewPilot spreads its calls over the setup's workers, and draws from rng.
func NewPilot(setup framework.SamplerSetup, options SearchOptions, rng *framework.Stream) (*Pilot, error) {
	team, err := schedule.NewTeam(setup.Model, max(1, setup.Workers), 1)
	if err != nil {
		return nil, err
	}
	p := &Pilot{team: team, rng: rng}
	err = team.Each(context.Background(), func(w *schedule.Worker) (err error) {
		p.posterior, err = newModelPosterior(w, options, rng)
		return err
	})
	if err != nil {
		return nil, err
	}
	p.search = newSearch(p.posterior, rng, options)
	p.fitter = &fitter{SearchOptions: options, speeds: p.posterior.speeds, posterior: p.posterior, rng: rng}
	return p, nil
}

// Advance implements [framework.Pilot].
func (p *Pilot) Advance(ctx context.Context, n int) (done bool, err error) {
	err = p.team.Each(ctx, func(*schedule.Worker) (err error) {
		for ; n > 0 && err == nil && !p.fitter.done; n-- {
			err = p.step()
		}
		return err
	})
	if failure, ok := errors.AsType[*noDensityError](err); ok {
		err = p.posterior.explain(failure)
	}
	return p.fitter.done, err
}

func (p *Pilot) step() error {
	if p.search.done {
		return p.fitter.step()
	}
	if err := p.search.step(); err != nil || !p.search.done {
		return err
	}
	if err := p.posterior.weighAtoms(); err != nil {
		return err
	}
	return p.fitter.begin(p.search.regions())
}

// Done reports whether it has learned enough.
func (p *Pilot) Done() bool { return p.fitter.done }

// Stage names what it is doing.
func (p *Pilot) Stage() string {
	if p.search.done {
		return "learning"
	}
	return "searching"
}

// Evaluations implements [framework.Pilot].
func (p *Pilot) Evaluations() int { return p.posterior.evaluations }

// Points are some of the model's answers so far.
func (p *Pilot) Points() []*framework.Point { return p.posterior.witnesses }

// Findings are the saved state of a [Learned]. Before the search has ended they are the prior's.
func (p *Pilot) Findings() ([]byte, error) {
	f := p.fitter
	if !p.search.done {
		f = &fitter{SearchOptions: f.SearchOptions, speeds: f.speeds, posterior: p.posterior, rng: framework.NewStream(0), good: true}
		if err := f.begin(nil); err != nil {
			return nil, err
		}
	}
	learned, err := newLearned(p.posterior, p.search, f)
	if err != nil {
		return nil, err
	}
	return framework.Save(learned)
}

// State implements [framework.Stateful].
func (p *Pilot) State(a *framework.Archive) {
	p.rng.State(a)
	p.posterior.State(a)
	p.search.State(a)
	if p.search.done {
		p.fitter.State(a)
	} else if a.Loading() {
		p.fitter = &fitter{SearchOptions: p.fitter.SearchOptions, speeds: p.fitter.speeds, posterior: p.posterior, rng: p.rng}
	}
}
