package formula

import (
	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/internal/language"
)

// Predictor gives what a formula expects of its observations. It serves one goroutine at a time.
type Predictor struct {
	// Params are the parameters that Predict takes, end to end. Fixed ones are among them.
	Params framework.Params
	// Observations are the left sides of the statements with ~, in order, shaped as for the new data.
	Observations []framework.Variable
	// Levels names, for each observation that is a column of text, the categories that 1, 2, ... stand for.
	Levels [][]string

	samplers []*dist.Sampler
}

// NewPredictor prepares to predict for other data, or for the data of setup if other is nil. The other
// data may lack the observed columns. Its categories are matched to those of setup by name, and
// summaries of data, such as mean(x), keep the values that they had in setup.
func NewPredictor(setup framework.ModelSetup, other *framework.Data) (*Predictor, error) {
	var o options
	if err := setup.Options.Decode(&o); err != nil {
		return nil, err
	}
	setup.Pointwise = false
	trained, err := build(o, setup)
	if err != nil {
		return nil, err
	}
	if other == nil {
		other = setup.Data
	}
	p := &Predictor{Params: used(trained.statements, nil, setup.Params)}
	scope := language.NewScope(ad.NewGraph(), other)
	scope.Follow(trained.scope)
	inputs := make([]ad.Value, len(p.Params))
	for i, param := range p.Params {
		inputs[i] = scope.Graph.ParamInput(param)
		scope.AddParam(param.Name, inputs[i])
	}
	if err := define(scope, trained.statements); err != nil {
		return nil, err
	}
	var stored names
	for _, s := range trained.statements {
		if s.Kind != language.Observation {
			continue
		}
		law, shape, levels, err := scope.Expect(s)
		if err != nil {
			return nil, framework.Within(err, "likelihood")
		}
		source, err := law.Compile(scope.Graph, inputs)
		if err != nil {
			return nil, framework.Within(s.Right.Errorf("%v", err), "likelihood")
		}
		p.Observations = append(p.Observations, framework.Variable{Name: stored.add(s), Shape: shape})
		p.Levels, p.samplers = append(p.Levels, levels), append(p.samplers, source.NewSampler())
	}
	if len(p.samplers) == 0 {
		return nil, framework.Invalid("likelihood", "there is nothing to predict, since the likelihood has no statement with ~")
	}
	return p, nil
}

// Predict takes the parameters x of one draw. It fills mean with the means of the observations, end to
// end, and draw with one random outcome of each. A mean that does not exist is NaN or infinite.
func (p *Predictor) Predict(rng *framework.Stream, x, mean, draw []float64) {
	for i, sampler := range p.samplers {
		size := p.Observations[i].Size()
		sampler.Mean(x, mean[:size])
		sampler.Draw(rng, x, draw[:size])
		mean, draw = mean[size:], draw[size:]
	}
}
