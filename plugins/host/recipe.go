package host

import (
	"context"
	"strings"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
	"temper.example/temper/plugins/internal/wire"
	"temper.example/temper/plugins/protocol"
)

// Recipe is what a sampler was built from. With it a Go plugin can build the same chains beside its
// model, where a call costs no crossing between processes.
type Recipe struct {
	Sampler framework.SamplerEntry
	Setup   framework.SamplerSetup
	Priors  *priors.Priors // nil without [params]
	// PluginProposals says that a plugin serves one of the moves.
	PluginProposals bool
	// Likelihood returns a worker's model without Priors.
	Likelihood func(worker int) framework.Model
}

// plugin returns the model's plugin, or nil unless that is written in Go.
func (r Recipe) plugin() *hosted {
	if model, ok := r.Likelihood(0).(*remoteModel); ok {
		if p := model.worker.plugin; p.description.Engine != "" || strings.HasPrefix(p.hash, goHash) {
			return p
		}
	}
	return nil
}

// obstacle says why a Go plugin cannot run the chains, and is empty if it can.
func (r Recipe) obstacle(p *hosted) string {
	switch {
	case p.description.Engine == "":
		return "it lacks the samplers that this temper's Go SDK holds"
	case r.PluginProposals:
		return "a proposal is in a plugin too"
	case p.source.timeout > 0 || p.source.recycle > 0 || !p.source.lane || r.Setup.LogEvery > 0:
		return "timeout, recycle, lane = false or output.log_every is set"
	case p.description.Engine != wire.Engine():
		return "it was built with another version of temper or Go, or with other flags or numerical libraries"
	}
	return ""
}

// Remark follows the words "in a plugin", to tell the user of a Go plugin where the chains will run.
func (r Recipe) Remark() string {
	p := r.plugin()
	if p == nil {
		return ""
	}
	if obstacle := r.obstacle(p); obstacle != "" {
		return "; each call crosses to it, since " + obstacle
	}
	return ", which runs the chains itself if calls are quick"
}

// slowCalls are the times for a call past which its crossing, of a few microseconds, is not worth
// saving. The first stakes an epoch on each crash. The second also leaves workers idle, since a chain
// inside a plugin can use only one.
var slowCalls = [2]time.Duration{200 * time.Microsecond, 20 * time.Microsecond}

// newDelegate returns nil if there is an obstacle. It deals the parts among as many workers as it can.
func (r Recipe) newDelegate(local work, parts []framework.Stateful, workers int, pilot bool) *delegate {
	if p := r.plugin(); p == nil || r.obstacle(p) != "" {
		return nil
	}
	d := &delegate{local: local, parts: parts, idle: r.Setup.Idle, slowCall: slowCalls[0]}
	if workers > len(parts) {
		workers, d.slowCall = len(parts), slowCalls[1]
	}
	for worker := range workers {
		recipe, err := wire.EncodeRecipe(r.Sampler, r.Setup, r.Priors)
		if err != nil {
			return nil
		}
		s := &share{model: r.Likelihood(worker).(*remoteModel), recipe: recipe}
		s.from, s.to = worker*len(parts)/workers, (worker+1)*len(parts)/workers
		s.recipe.Pilot, s.recipe.FirstChain, s.recipe.Chains = pilot, int64(r.Setup.FirstChain+s.from), int64(s.to-s.from)
		d.shares = append(d.shares, s)
	}
	return d
}

// Delegate returns a sampler with the draws of local, which was built from the recipe. Where that
// is possible and pays, its chains advance in the processes of the model's plugin.
func (r Recipe) Delegate(local framework.Sampler) framework.Sampler {
	s := &delegatedSampler{Sampler: local}
	for _, chain := range local.Chains() {
		s.chains = append(s.chains, &delegatedChain{Chain: chain})
	}
	if s.delegate = r.newDelegate(s, wire.Parts(local), local.Plan().Workers, false); s.delegate == nil {
		return local
	}
	return s
}

type delegatedSampler struct {
	framework.Sampler
	delegate *delegate
	chains   []*delegatedChain
}

// delegatedChain holds the rows made on both sides, in order.
type delegatedChain struct {
	framework.Chain
	history framework.History
}

func (c *delegatedChain) History() framework.History { return c.history }

func (c *delegatedChain) DropHistory() {
	c.history = framework.History{Warmup: c.history.Warmup[:0], Draws: c.history.Draws[:0]}
}

func (c *delegatedChain) Rewind() error {
	c.DropHistory()
	return c.Chain.Rewind()
}

func (s *delegatedSampler) Chains() []framework.Chain {
	return wire.Map(s.chains, func(c *delegatedChain) framework.Chain { return c })
}

func (s *delegatedSampler) Advance(ctx context.Context, n int, chains ...int) error {
	if n < 0 || len(chains) > 0 {
		defer s.collect()
		return s.Sampler.Advance(ctx, n, chains...)
	}
	_, err := s.delegate.advance(ctx, n)
	return err
}

func (s *delegatedSampler) advance(ctx context.Context, n int) (bool, error) {
	defer s.collect()
	return false, s.Sampler.Advance(ctx, n)
}

// collect takes the rows that were made here.
func (s *delegatedSampler) collect() {
	for _, c := range s.chains {
		made := c.Chain.History()
		c.history = framework.History{Warmup: append(c.history.Warmup, made.Warmup...), Draws: append(c.history.Draws, made.Draws...)}
		c.Chain.DropHistory()
	}
}

func (s *delegatedSampler) adopt(from int, reply *protocol.Advanced) {
	join := func(rows []float64, made *protocol.Frame) []float64 {
		if len(rows) == 0 {
			return made.Words // which spares a copy
		}
		return append(rows, made.Words...)
	}
	for i := range reply.Draws {
		h := &s.chains[from+i].history
		h.Warmup, h.Draws = join(h.Warmup, reply.Warmup[i]), join(h.Draws, reply.Draws[i])
	}
}

func (s *delegatedSampler) evaluations() (total int) {
	for _, c := range s.chains {
		total += c.Tally().Evaluations
	}
	return total
}

// DelegatePilot is [Recipe.Delegate] for the sampler's pilot.
func (r Recipe) DelegatePilot(local framework.Pilot) framework.Pilot {
	p := &delegatedPilot{Pilot: local}
	if p.delegate = r.newDelegate(p, []framework.Stateful{local}, r.Setup.Workers, true); p.delegate == nil {
		return local
	}
	return p
}

type delegatedPilot struct {
	framework.Pilot
	delegate *delegate
}

func (p *delegatedPilot) Advance(ctx context.Context, n int) (bool, error) {
	return p.delegate.advance(ctx, n)
}

func (p *delegatedPilot) advance(ctx context.Context, n int) (bool, error) {
	return p.Pilot.Advance(ctx, n)
}

func (*delegatedPilot) adopt(int, *protocol.Advanced) {}

func (p *delegatedPilot) evaluations() int {
	_, total := p.Result()
	return total
}
