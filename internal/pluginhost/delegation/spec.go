// Package delegation runs chains inside the Go plugin that serves their model, where a call costs no crossing between
// processes. The plugin must declare the host's version of the samplers, and take the same steps whenever it is checked.
package delegation

import (
	"cmp"
	"context"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/plugins/protocol/wire"
)

// Spec is what a sampler was built from. With it a Go plugin can build the same chains.
type Spec struct {
	Sampler framework.SamplerEntry
	Setup   framework.SamplerSetup
	Priors  *priors.Priors // nil without [params]
	// PluginProposals says that a plugin serves one of the moves.
	PluginProposals bool
	// Likelihood returns a worker's model without Priors.
	Likelihood func(worker int) framework.Model
	// SlowCall, if set, replaces the time for a call past which the chains stay here.
	SlowCall time.Duration
}

const canDelegate = ", which runs the chains itself if calls are quick"

// Describe follows the words "in a plugin", to tell the user of a Go plugin where the chains will run.
func (s Spec) Describe() string {
	const crosses = "; each call crosses to it, since "
	switch e := pluginhost.NewExecutor(s.Likelihood(0)); {
	case e == nil:
		return ""
	case e.SamplersVersion() != wire.SamplersVersion:
		return crosses + "it was built with another version of temper or Go"
	case s.PluginProposals:
		return crosses + "a proposal is in a plugin too"
	case e.WatchesCalls() || s.Setup.LogEvery > 0:
		return crosses + "timeout, recycle, lane = false or output.log_every is set"
	}
	return canDelegate
}

// Delegate returns a sampler with the draws of local, which was built from the spec. Where that is
// possible and pays, its chains advance in the processes of the model's plugin.
func (s Spec) Delegate(local framework.Sampler) framework.Sampler {
	d := &delegate{
		chains: local.Chains(),
		parts:  wire.Map(local.Chains(), func(chain framework.Chain) framework.Stateful { return chain }),
		here:   func(ctx context.Context, n int) (bool, error) { return false, local.Advance(ctx, n) },
		evaluations: func() (total int) {
			for _, chain := range local.Chains() {
				total += chain.Tally().Evaluations
			}
			return total
		},
	}
	if !s.deal(d, local.Plan().Workers) {
		return local
	}
	return delegatedSampler{local, d}
}

// DelegatePilot is [Spec.Delegate] for the sampler's pilot.
func (s Spec) DelegatePilot(local framework.Pilot) framework.Pilot {
	d := &delegate{parts: []framework.Stateful{local}, here: local.Advance, evaluations: local.Evaluations}
	if !s.deal(d, s.Setup.Workers) {
		return local
	}
	return delegatedPilot{local, d}
}

// deal shares a delegate's parts among as many workers as it can, and reports whether the plugin may have them.
func (s Spec) deal(d *delegate, workers int) bool {
	if s.Describe() != canDelegate {
		return false
	}
	setup := s.Setup
	chains := wire.Chains{
		Sampler: s.Sampler.Name, Pilot: d.chains == nil, Options: setup.Options, Moves: setup.Moves, Findings: setup.Findings,
		Seed: setup.Seed, Edition: setup.Edition, Warmup: setup.Warmup, Thin: setup.Thin,
		KeepWarmup: setup.KeepWarmup, KeepHot: setup.KeepHot,
	}
	if s.Priors != nil {
		chains.Priors = s.Priors.Declarations()
	}
	d.slowCall = cmp.Or(s.SlowCall, slowCall)
	if workers > len(d.parts) {
		workers, d.slowCall = len(d.parts), d.slowCall/10
	}
	for worker := range workers {
		from, to := worker*len(d.parts)/workers, (worker+1)*len(d.parts)/workers
		chains.FirstChain, chains.Chains = setup.FirstChain+from, to-from
		encoded, err := chains.Encode()
		executor := pluginhost.NewExecutor(s.Likelihood(worker))
		if err != nil || executor == nil {
			return false
		}
		d.shares = append(d.shares, share{executor, encoded, from, to})
	}
	return len(d.shares) > 0
}

type delegatedSampler struct {
	framework.Sampler
	delegate *delegate
}

func (s delegatedSampler) Advance(ctx context.Context, n int, chains ...int) error {
	if len(chains) > 0 {
		return s.Sampler.Advance(ctx, n, chains...)
	}
	_, err := s.delegate.advance(ctx, n)
	return err
}

type delegatedPilot struct {
	framework.Pilot
	delegate *delegate
}

func (p delegatedPilot) Advance(ctx context.Context, n int) (bool, error) {
	return p.delegate.advance(ctx, n)
}
