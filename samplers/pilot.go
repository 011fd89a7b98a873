package samplers

import (
	"context"
	"encoding/json"
	"errors"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/internal/learn"
	"temper.example/temper/samplers/internal/peaks"
)

// findings are what a pilot leaves for the chains, as JSON.
type findings struct {
	Ladder  string    `json:"ladder,omitempty"`
	Betas   []float64 `json:"betas,omitempty"`
	Learned []byte    `json:"learned,omitempty"`
	Peaks   []byte    `json:"peaks,omitempty"`
}

// pilot learns a proposal, and then sizes a ladder with it. A run may need only one of the two.
type pilot struct {
	setup   framework.SamplerSetup
	options samplerOptions
	learner *learn.Pilot
	ladder  *ladderPilot // nil until the learner is done
}

// newPilot returns nil if the run needs none.
func newPilot(setup framework.SamplerSetup, o samplerOptions) (framework.Pilot, error) {
	if o.plain {
		return newPeaksPilot(setup)
	}
	// The run's own plan comes first, so that its faults show before the pilot spends any time.
	trial := o
	if o.sizesLadder() {
		trial.Temperatures = pilotTemperatures
	}
	run, err := newPlan(setup, trial)
	if err != nil {
		return nil, err
	}
	p := &pilot{setup: setup, options: o}
	learns, err := o.learns(run.spec, setup)
	switch {
	case err != nil:
	case learns:
		p.learner, err = learn.NewPilot(setup, o.SearchOptions, framework.NewStream(setup.Seed, searchStream))
	case o.sizesLadder():
		p.ladder, err = newLadderPilot(setup, o)
	default:
		return nil, nil
	}
	return p, err
}

func (p *pilot) Advance(ctx context.Context, n int) (done bool, err error) {
	if p.ladder != nil {
		return p.ladder.advance(ctx, n)
	}
	if done, err = p.learner.Advance(ctx, n); !done || err != nil || !p.options.sizesLadder() {
		return done, err
	}
	return false, p.beginLadder()
}

func (p *pilot) beginLadder() error {
	o := p.options
	learned, err := p.learner.Findings()
	if err == nil {
		err = o.take(p.setup, findings{Learned: learned})
	}
	if err == nil {
		p.ladder, err = newLadderPilot(p.setup, o)
	}
	return err
}

// Stage names what the pilot is doing, for the progress line.
func (p *pilot) Stage() string {
	if p.ladder != nil {
		return "pilot"
	}
	return p.learner.Stage()
}

// Points are some of the model's answers so far.
func (p *pilot) Points() (points []*framework.Point) {
	if p.learner != nil {
		points = p.learner.Points()
	}
	if p.ladder != nil {
		points = append(p.ladder.chain().Points(), points...)
	}
	return points
}

func (p *pilot) Evaluations() (calls int) {
	if p.learner != nil {
		calls = p.learner.Evaluations()
	}
	if p.ladder != nil {
		calls += p.ladder.calls()
	}
	return calls
}

func (p *pilot) Findings() (_ []byte, err error) {
	var found findings
	if p.learner != nil {
		if found.Learned, err = p.learner.Findings(); err != nil {
			return nil, err
		}
	}
	switch {
	case p.ladder != nil:
		found.Ladder, found.Betas = "adaptive", p.ladder.betas()
	case p.options.sizesLadder(): // any will do for a pilot that has not begun
		trial := p.options
		trial.Temperatures = pilotTemperatures
		spacing, _ := trial.Spacing(true, false)
		found.Ladder, found.Betas = "adaptive", spacing.Betas
	}
	return json.Marshal(found)
}

func (p *pilot) State(a *framework.Archive) {
	if p.learner != nil {
		p.learner.State(a)
		if a.Loading() {
			p.ladder = nil
			if p.learner.Done() && p.options.sizesLadder() {
				a.Fail(p.beginLadder())
			}
		}
	}
	if p.ladder != nil {
		p.ladder.State(a)
	}
}

// newSamplerAfterPilot builds on the findings of a pilot, which it runs unless the setup holds them.
func newSamplerAfterPilot(setup framework.SamplerSetup, o samplerOptions) (_ framework.Sampler, err error) {
	if len(setup.Findings) == 0 {
		if setup.Findings, err = runPilot(setup, o); err != nil {
			return nil, err
		}
	}
	var found findings
	if len(setup.Findings) > 0 && json.Unmarshal(setup.Findings, &found) != nil {
		return nil, errors.New("the pilot's stored findings cannot be read; start a new run in another directory")
	}
	if err := o.take(setup, found); err != nil {
		return nil, err
	}
	return newSampler(setup, o)
}

func runPilot(setup framework.SamplerSetup, o samplerOptions) ([]byte, error) {
	p, err := newPilot(setup, o)
	if p == nil {
		return nil, err
	}
	for done := false; err == nil && !done; {
		done, err = p.Advance(context.Background(), math.MaxInt)
	}
	if err != nil {
		return nil, err
	}
	return p.Findings()
}

// take adds a pilot's findings to the options.
func (o *samplerOptions) take(setup framework.SamplerSetup, found findings) error {
	if found.Betas != nil {
		o.Ladder, o.Betas = found.Ladder, found.Betas
	}
	if found.Learned == nil && found.Peaks == nil {
		return nil
	}
	model, err := setup.Model(0)
	if err == nil && found.Peaks != nil {
		o.found, err = peaks.Load(setup, model, found.Peaks)
		return err
	}
	if err == nil {
		o.learned, err = learn.Load(model.Spec().Params, found.Learned)
	}
	if err == nil && o.tempered && o.learned.Report.PriorReachesBounds {
		o.learned = nil // a ladder reaches that mass from the prior, and a bridge to the proposal would miss it
	}
	return err
}
