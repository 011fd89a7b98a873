package samplers

import (
	"cmp"
	"errors"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/proposals"
)

// The first word of a stream's path says what it is for.
const (
	walkerStreams uint64 = iota
	swapStreams
	planStream
	pilotStream
)

// design is everything that a sampler's chains have in common. It does not change.
type design struct {
	framework.SamplerSetup
	spec         framework.Spec
	walkers      int
	ladderDesign ladderDesign
	moves        []*move
	// priorMoves replaces moves at beta = 0; it is nil if the prior cannot be drawn from.
	priorMoves []*move
	lumpy      bool // see onEdge
	columns    framework.Columns
	hasJumps   bool // some move needs no gradient
	gradient   bool // some move needs one
}

func newDesign(setup framework.SamplerSetup, l layout) (*design, error) {
	if setup.Model == nil || min(setup.Chains, setup.FirstChain, setup.Workers, setup.Thin, setup.Warmup-framework.AutoWarmup) < 0 {
		return nil, errors.New("a sampler's setup needs a Model, and no count in it may be negative")
	}
	setup.Chains, setup.Workers, setup.Thin = cmp.Or(setup.Chains, 1), cmp.Or(setup.Workers, 1), cmp.Or(setup.Thin, 1)
	model, err := setup.Model(0)
	if err != nil {
		return nil, err
	}
	d := &design{SamplerSetup: setup, spec: model.Spec()}
	if err := d.spec.Validate(); err != nil {
		return nil, err
	}
	if d.spec.Prior == framework.NoPrior {
		return nil, framework.Invalid("model", "the model has no prior; give each of its parameters one under [params]")
	}
	if d.walkers, err = l.walkerCount(d.spec.Params); err != nil {
		return nil, err
	}
	if d.ladderDesign, err = designLadder(l, d.spec); err != nil {
		return nil, framework.Within(err, "sampler")
	}
	if total := float64(d.Chains) * float64(len(d.ladderDesign.betas)*d.walkers); total > maxWalkers {
		return nil, framework.Invalid("chains", "chains × temperatures × walkers is %.0f; the limit is %d", total, maxWalkers)
	}
	if err := d.planMoves(model); err != nil {
		return nil, err
	}
	if d.Warmup == framework.AutoWarmup {
		d.Warmup = d.suitableWarmup()
	}
	return d, d.planColumns()
}

func (d *design) planMoves(model framework.Model) (err error) {
	wanted := d.Moves
	if len(wanted) == 0 {
		wanted = proposals.Defaults(d.spec, d.walkers > 1, len(d.ladderDesign.betas) > 1)
	}
	if d.moves, err = resolveMoves(wanted, d.spec.Params); err != nil {
		return err
	}
	for _, m := range d.moves {
		d.gradient, d.hasJumps = d.gradient || m.gradient, d.hasJumps || !m.gradient
		if err := m.checkNeeds(model, d.walkers); err != nil {
			return err
		}
	}
	if d.ladderDesign.reachesPrior() {
		drawAll, err := resolveMoves([]framework.Move{{Proposal: proposals.Prior}}, d.spec.Params)
		if err != nil {
			return err
		}
		if can, err := canDrawPrior(model, drawAll[0].chosen); err != nil {
			return err
		} else if can {
			d.priorMoves = drawAll
			if err := d.findLumps(model); err != nil {
				return err
			}
		}
	}
	if d.hasJumps {
		return measureSpreads(model, d.moves, framework.NewStream(d.Seed, planStream))
	}
	return nil
}

// suitableWarmup gives every proposal the steps that it asks for.
func (d *design) suitableWarmup() int {
	// A gradient tells of every coordinate at once, so past some hundreds more of them need no more steps.
	const unadvised, withAdaptiveLadder, mostForGradient = 1000, 1000, 800
	iterations := 0.0
	if d.ladderDesign.adaptive {
		iterations = withAdaptiveLadder
	}
	for _, m := range d.moves {
		for _, p := range m.parts {
			steps := cmp.Or(p.Proposal.Warmup+p.Proposal.WarmupPerCoordinate*len(p.coordinates), unadvised)
			if m.gradient {
				steps = min(steps, max(p.Proposal.Warmup, mostForGradient))
			}
			iterations = max(iterations, float64(steps)*float64(m.Every)/m.Weight)
		}
	}
	if d.ladderDesign.adaptive && !d.gradient {
		iterations *= 2 // a narrow mode must first walk down the ladder, and only then can be learned
	}
	return int(math.Ceil(min(iterations, math.MaxInt32)))
}

// noEvidence says why the run gives no evidence, if it gives none.
func (d *design) noEvidence() string {
	switch {
	case d.spec.Prior != framework.NormalisedPrior:
		return "the evidence needs a normalised prior, and " + cmp.Or(d.spec.PriorNote, "the model does not declare one")
	case len(d.ladderDesign.betas) == 1:
		return `the evidence needs a ladder of temperatures; use the sampler "parallel-tempering"`
	case !d.ladderDesign.reachesPrior():
		return `the evidence needs a ladder that ends at beta = 0; use ladder = "adaptive" without max_temperature`
	}
	return ""
}
