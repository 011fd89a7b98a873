package samplers

import (
	"context"
	"fmt"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/schedule"
)

// sampler deals its chains among workers for good, since each chain is bound to a model instance.
type sampler struct {
	*plan
	chains []*chain
	team   schedule.Team
}

func newSampler(setup framework.SamplerSetup, o samplerOptions) (*sampler, error) {
	p, err := newPlan(setup, o)
	if err != nil {
		return nil, err
	}
	// More instances than walkers that can move at once would stand idle.
	goroutines := p.Chains
	if p.weighted {
		goroutines = 1 // whose batches hold all chains' calls, so that no worker waits for another's chain
		p.Workers = min(p.Workers, p.Chains*p.learned.Block())
	} else {
		p.Workers = min(p.Workers, p.Chains*p.temperatures()*((p.walkers+1)/2))
	}
	s := &sampler{plan: p, chains: make([]*chain, p.Chains)}
	if s.team, err = schedule.NewTeam(p.Model, p.Workers, goroutines); err != nil {
		return nil, err
	}
	// Each worker allocates its own chains, which keeps them off the others' cache lines.
	return s, s.team.Each(context.Background(), func(w *schedule.Worker) (err error) {
		factory := p.moves.On(w)
		for i := w.Index; i < p.Chains && err == nil; i += len(s.team) {
			s.chains[i], err = newChain(p, p.FirstChain+i, w, factory)
		}
		return err
	})
}

func (s *sampler) Advance(ctx context.Context, n int, chains ...int) error {
	if n < 0 || slices.ContainsFunc(chains, func(i int) bool { return i < 0 || i >= len(s.chains) }) {
		return fmt.Errorf("cannot advance chains %v, of %d, by %d iterations", chains, len(s.chains), n)
	}
	shares := make([][]schedule.Chain, len(s.team))
	for i, c := range s.chains {
		if len(chains) > 0 && !slices.Contains(chains, i) {
			continue
		}
		if c.stage != idle {
			return fmt.Errorf("chain %d was stopped in mid-iteration; load a saved state before advancing it", i)
		}
		c.goal = c.iteration + n
		shares[i%len(shares)] = append(shares[i%len(shares)], c)
	}
	return s.team.Each(ctx, func(w *schedule.Worker) error { return w.Run(shares[w.Index]) })
}

func (s *sampler) Remaining(draws int) (iterations int) {
	for _, c := range s.chains {
		iterations = max(iterations, s.Warmup+draws*s.Thin-c.iteration)
	}
	return iterations
}

func (s *sampler) Chains() []framework.Chain {
	chains := make([]framework.Chain, len(s.chains))
	for i, c := range s.chains {
		chains[i] = c
	}
	return chains
}

func (s *sampler) Plan() framework.Plan {
	plan := framework.Plan{
		Warmup: s.Warmup, Temperatures: s.temperatures(), Walkers: s.walkers, Workers: s.Workers,
		Moves: s.moves.Moves(), Columns: s.columns, NoEvidence: s.noEvidence(),
	}
	if s.learned != nil {
		plan.Search = &s.learned.Report
	}
	if s.found != nil && s.found.Report.Optima > 0 {
		plan.Peaks = &s.found.Report
	}
	return plan
}
