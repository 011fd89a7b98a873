package components

import (
	"maps"
	"slices"

	"temper.example/temper/framework"
)

// Trial is a config's model on some data, for one worker, to be fitted in memory.
type Trial struct {
	Model  framework.Model
	parts  *Set
	worker int
}

// NewTrial builds the model on some data. With priorOnly it has no likelihood, and the sampler suits that.
// Trials of different workers may run at once.
func (p *Set) NewTrial(worker int, data *framework.Data, priorOnly bool) (*Trial, error) {
	settings, setup := *p.Config, p.Setup
	settings.Reading.DropMissing, setup.Data = false, data // the rows have been chosen
	own := &Set{
		Config: &settings, Registry: p.Registry, Workers: 1, Sampler: p.Sampler, Instances: Instances{Entry: p.Entry, priorOnly: priorOnly},
		moves: p.moves, declarations: p.declarations, tables: maps.Clone(p.tables),
	}
	t := &Trial{parts: own, worker: worker}
	err := own.setUpModel(setup)
	if err == nil {
		t.Model, err = own.Model(worker)
	}
	if err == nil && priorOnly {
		err = own.samplePrior(worker)
	}
	if err != nil {
		t.Close()
		return nil, err
	}
	return t, nil
}

// NewSampler returns the config's sampler, with one chain.
func (t *Trial) NewSampler(seed uint64) (framework.Sampler, error) {
	setup := t.parts.SamplerSetup(0, 1)
	setup.Model = func(int) (framework.Model, error) { return t.Model, nil }
	setup.Seed, setup.LogEvery, setup.Moves = seed, 0, slices.Clone(setup.Moves)
	for i, move := range setup.Moves { // so that a plugin's proposals go to this worker's process
		setup.Moves[i].Proposal.New = func(own framework.ProposalSetup) (framework.Proposal, error) {
			own.Worker = t.worker
			return move.Proposal.New(own)
		}
	}
	return t.parts.Sampler.New(setup)
}

// Close frees the model.
func (t *Trial) Close() { t.parts.Close() }
