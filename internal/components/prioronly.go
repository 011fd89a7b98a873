package components

import (
	"io"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/config"
)

// priorOnly is a model with a likelihood of 1. The model is still called for its own prior, and for derived values.
type priorOnly struct {
	model framework.Model
	spec  framework.Spec
}

func withoutLikelihood(model framework.Model) (framework.Model, error) {
	spec := model.Spec()
	if spec.MixedPrior != "" {
		return nil, framework.Invalid("", "the model's prior cannot be drawn from alone: %s", spec.MixedPrior)
	}
	spec.Observed = nil
	if spec.Prior == framework.NoPrior {
		spec.Gradient, spec.DeferDerived, spec.Discontinuous = true, spec.DerivedSize() > 0, nil
	}
	return &priorOnly{model, spec}, nil
}

func (m *priorOnly) Spec() framework.Spec { return m.spec }

func (m *priorOnly) Abilities() framework.Abilities {
	can := framework.AbilitiesOf(m.model)
	return framework.Abilities{Starter: can.Starter, PriorSampler: can.PriorSampler, BlockPriorSampler: can.BlockPriorSampler}
}

func (m *priorOnly) Evaluate(p *framework.Point) (err error) {
	asked, ownPrior := *p, m.spec.Prior != framework.NoPrior
	asked.WantGradient, asked.WantDerived = p.WantGradient && ownPrior, p.WantDerived && len(p.Derived) > 0
	if asked.WantDerived {
		vec.Fill(p.Derived, math.NaN()) // a model may leave them alone at zero density
	}
	if ownPrior || asked.WantDerived {
		err = m.model.Evaluate(&asked)
	}
	p.LogPrior, p.LogLike = asked.LogPrior, 0
	if p.WantGradient {
		clear(p.LikeGradient)
	}
	return err
}

func (m *priorOnly) Close() error {
	if closer, ok := m.model.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// samplePrior sets aside the sampler and the proposals that were chosen for the posterior. A prior that can be drawn
// from exactly is, and any other is left to the defaults.
func (p *Set) samplePrior(worker int) error {
	model, err := p.Model(worker)
	if err != nil {
		return err
	}
	if err := checkProper(model, p.Priors != nil); err != nil {
		return err
	}
	p.Config.Sampler, p.Config.Proposals, p.Config.Stop.LogZ, p.moves = config.Part{}, nil, 0, nil
	exact, err := p.Registry.Proposals.Find("proposal", "prior")
	if err == nil && framework.AbilitiesOf(model).PriorSampler != nil {
		p.Config.Proposals, p.moves = []config.Proposal{{Weight: 1, Every: 1}}, []framework.Move{{Proposal: exact}}
	}
	if len(p.Registry.Samplers) > 0 {
		p.Config.Sampler.Name = p.Registry.Samplers[0].Name
	}
	return p.findSampler(p.Config.Sampler.Name)
}

// checkProper refuses a prior that is known to be improper. A model's own is given the benefit of the doubt, unless it
// is level along a parameter that lacks a bound.
func checkProper(model framework.Model, declared bool) error {
	const refusal = "an improper prior cannot be drawn from, and %s; give every parameter a proper prior"
	spec := model.Spec()
	if spec.Prior != framework.ImproperPrior {
		return nil
	}
	if declared {
		return framework.Invalid("", refusal, spec.PriorNote)
	}
	point := framework.NewPoint(spec)
	logPrior := func(param int, u float64) (float64, error) {
		for i, t := range transform.Singles(spec.Params) {
			free := make([]float64, t.Size())
			for j := 0; i == param && j < len(free); j++ {
				free[j] = u
			}
			t.Forward(free, point.X)
		}
		err := model.Evaluate(point)
		return point.LogPrior, err
	}
	const mostTested = 100
	for i, p := range spec.Params[:min(len(spec.Params), mostTested)] {
		if lower, upper := p.Bounds(0); p.Kind != framework.Continuous && p.Kind != framework.Ordered || !math.IsInf(upper-lower, 0) {
			continue
		}
		var found [3]float64
		for j, u := range [len(found)]float64{-0.7, 1.3, 6} {
			var err error
			if found[j], err = logPrior(i, u); err != nil {
				return err
			}
		}
		if found[0] == found[1] && found[1] == found[2] && !math.IsInf(found[0], 0) {
			return framework.Invalid("", refusal, p.Name+" has a flat prior")
		}
	}
	return nil
}
