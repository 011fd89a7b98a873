package samplers

import (
	"cmp"
	"errors"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/internal/ladder"
	"temper.example/temper/samplers/internal/learn"
	"temper.example/temper/samplers/internal/peaks"
	"temper.example/temper/samplers/walker"
)

// The first word of a stream's path says what it is for.
const (
	walkerStreams uint64 = iota
	swapStreams
	_ // the walkers' plan
	pilotStream
	searchStream
	startStreams
	drawStreams
)

// plan is everything that a sampler's chains have in common. It does not change.
type plan struct {
	framework.SamplerSetup
	spec    framework.Spec
	walkers int
	spacing ladder.Spacing
	moves   *walker.Plan
	columns framework.Columns
	// learned is nil unless the run began with a search. If weighted, its draws take the place of all moves.
	learned  *learn.Learned
	weighted bool
	// found is nil unless climbs before NUTS met several optima.
	found *peaks.Found
}

// validSpec returns the spec of a setup's model, if both are fit to be sampled.
func validSpec(setup framework.SamplerSetup) (spec framework.Spec, err error) {
	if setup.Model == nil || min(setup.Chains, setup.FirstChain, setup.Workers, setup.Thin, setup.Warmup-framework.AutoWarmup) < 0 {
		return spec, errors.New("a sampler's setup needs a Model, and no count in it may be negative")
	}
	model, err := setup.Model(0)
	if err != nil {
		return spec, err
	}
	spec = model.Spec()
	if err = spec.Validate(); err == nil && spec.Prior == framework.NoPrior {
		err = framework.Invalid("model", "the model has no prior; give each of its parameters one under [params]")
	}
	return spec, err
}

func newPlan(setup framework.SamplerSetup, o samplerOptions) (*plan, error) {
	spec, err := validSpec(setup)
	if err != nil {
		return nil, err
	}
	setup.Chains, setup.Workers, setup.Thin = cmp.Or(setup.Chains, 1), cmp.Or(setup.Workers, 1), cmp.Or(setup.Thin, 1)
	model, err := setup.Model(0)
	if err != nil {
		return nil, err
	}
	p := &plan{SamplerSetup: setup, spec: spec, learned: o.learned, found: o.found}
	if p.walkers, err = o.walkerCount(p.spec.Params); err != nil {
		return nil, err
	}
	if p.spacing, err = o.Spacing(o.tempered, p.spec.Prior == framework.ImproperPrior); err != nil {
		return nil, framework.Within(err, "sampler")
	}
	if total := float64(p.Chains) * float64(p.temperatures()*p.walkers); total > maxWalkers {
		return nil, framework.Invalid("chains", "chains × temperatures × walkers is %.0f; the limit is %d", total, maxWalkers)
	}
	layout := walker.Layout{Peers: p.walkers / 2, Tempered: p.temperatures() > 1, ReachesPrior: p.spacing.ReachesPrior()}
	if p.learned != nil {
		proposal := p.learned.Proposal()
		p.weighted = o.weighted && p.learned.Report.Good
		layout.Learned, layout.LearnedSuffices = &proposal, p.learned.Report.Good
		if p.weighted {
			setup.Moves = []framework.Move{{Proposal: proposal}}
		}
	}
	if p.found != nil {
		setup.Moves, layout.Jumps = adaptedMoves(setup, p.found), p.found.Jumps()
	}
	if p.moves, err = walker.NewPlan(setup, model, layout); err != nil {
		return nil, err
	}
	if p.Reserve != nil {
		if err := p.Reserve(p.Chains*p.temperatures()*p.walkers, p.moves.Gradient()); err != nil {
			return nil, err
		}
	}
	if p.Warmup == framework.AutoWarmup {
		p.Warmup = p.suitableWarmup()
	}
	p.columns = p.moves.Columns()
	if p.KeepHot {
		err = p.addTemperedColumns()
	}
	return p, err
}

func (p *plan) temperatures() int { return len(p.spacing.Betas) }

func (p *plan) suitableWarmup() int {
	iterations := p.moves.Warmup()
	switch {
	case p.weighted:
		return 0
	case p.spacing.Adaptive && p.moves.LearnedSuffices:
		iterations = max(iterations, learnedLadderWarmup)
	case p.spacing.Adaptive:
		iterations = max(iterations, ladderWarmup)
		if !p.moves.Gradient() {
			iterations *= 2 // a narrow mode must first walk down the ladder, and only then can be learned
		}
	}
	return int(math.Ceil(min(iterations, math.MaxInt32)))
}

// noEvidence says why the run gives no evidence, if it gives none.
func (p *plan) noEvidence() string {
	switch {
	case p.spec.WhyNoEvidence() != "", p.learned != nil:
		return p.spec.WhyNoEvidence()
	case p.temperatures() == 1:
		return "the sampler gives none as it goes; `temper evidence` works it out after the run"
	case !p.spacing.ReachesPrior():
		return `the evidence needs a ladder that ends at beta = 0; use ladder = "adaptive" without max_temperature`
	}
	return ""
}
