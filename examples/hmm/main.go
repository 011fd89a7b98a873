// A hidden Markov model with two states. In state k an observation is normal(mu[k], 1), and the next
// state is drawn from the probabilities theta1 or theta2. The states are summed out.
package main

import (
	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/plugins"
)

func main() {
	plugins.Serve(framework.DefineModel("hmm", "A hidden Markov model with two states and normal observations.", struct{}{}, newModel))
}

func newModel(_ struct{}, setup framework.ModelSetup) (framework.Model, error) {
	observed, err := setup.Data.Numbers("y")
	if err != nil {
		return nil, err
	}
	if len(observed.Shape) != 1 || observed.Size() == 0 {
		return nil, framework.Invalid("data", "y in %s must be a series of numbers", setup.Data.Source)
	}
	m := ad.NewModel()
	transition := ad.Rows(m.Param(framework.Real("theta1", 2).As(framework.Simplex)), m.Param(framework.Real("theta2", 2).As(framework.Simplex)))
	mu, y := m.Param(framework.Real("mu", 2)), m.Vector(observed.Values)
	emission := ad.Rows(dist.Normal.LogDensity(y, mu.At(0), m.Const(1)), dist.Normal.LogDensity(y, mu.At(1), m.Const(1)))
	m.AddLogLike(ad.HMMMarginal(emission, transition, m.Vector([]float64{0.5, 0.5})))
	return m.Build()
}
