package models

import (
	"math"

	"temper.example/temper/framework"
)

type funnelOptions struct {
	sizeOption
	Scale float64 `option:"scale" above:"0" help:"The standard deviation of v."`
}

// Funnel is Neal's funnel.
var Funnel = framework.DefineModel("funnel",
	"Neal's funnel, a test of step sizes: v is normal(0, scale), and each x is normal(0, exp(v / 2)).\n\n"+
		"Without [params] it has 10 dimensions, and the funnel is its prior, so log Z = 0. With [params] the funnel is "+
		"the likelihood, and v is the first value.",
	funnelOptions{Scale: 3}, newFunnel)

func newFunnel(o funnelOptions, setup framework.ModelSetup) (framework.Model, error) {
	n, err := o.size(setup, 2, 10)
	if err != nil {
		return nil, err
	}
	logNorm, precision := -math.Log(o.Scale)-float64(n)/2*math.Log(2*math.Pi), 1/(o.Scale*o.Scale)
	// log p = log norm - ½ (v² / scale² + (n - 1) v + e⁻ᵛ Σ x²) (Neal 2003, Slice sampling).
	density := func(x, gradient []float64) float64 {
		v, narrowness, squares := x[0], min(math.Exp(-x[0]), math.MaxFloat64), 0.0
		for i := 1; i < n; i++ {
			gradient[i] = -narrowness * x[i]
			squares -= gradient[i] * x[i]
		}
		gradient[0] = -precision*v + (squares-float64(n-1))/2
		return logNorm - (precision*v*v+float64(n-1)*v+squares)/2
	}
	if len(setup.Params) > 0 {
		return newLikelihood(setup.Params, density), nil
	}
	return &funnel{newLikelihood(framework.Params{framework.Real("v"), framework.Real("x", n-1)}, density), o.Scale}, nil
}

// funnel has the density as its prior, and a likelihood of 1.
type funnel struct {
	*likelihood
	scale float64
}

func (f *funnel) Spec() framework.Spec {
	return framework.Spec{Params: f.params, Gradient: true, Prior: framework.NormalisedPrior}
}

func (f *funnel) Evaluate(p *framework.Point) error {
	gradient := f.scratch
	if p.WantGradient {
		gradient = p.PriorGradient
		clear(p.LikeGradient)
	}
	p.LogPrior, p.LogLike = f.density(p.X, gradient), 0
	return nil
}

func (f *funnel) DrawPrior(rng *framework.Stream, x []float64) error {
	x[0] = f.scale * rng.NormFloat64()
	for i, sd := 1, math.Exp(x[0]/2); i < len(x); i++ {
		x[i] = sd * rng.NormFloat64()
	}
	return nil
}
