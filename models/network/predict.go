package network

import (
	"cmp"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Predictor gives what a network expects of some rows of data.
type Predictor struct {
	// Params are the parameters that a prediction takes, end to end.
	Params framework.Params
	// Output is shaped as for the data. With Classes, its last axis is theirs.
	Output  framework.Variable
	Classes []string

	network *network
	inputs  []float64
}

// NewPredictor prepares to predict for other data, or for the data of setup if other is nil. The
// other data needs only the inputs, which are scaled as those of setup were.
func NewPredictor(setup framework.ModelSetup, other *framework.Data) (*Predictor, error) {
	o := defaults()
	if err := setup.Options.Decode(&o); err != nil {
		return nil, err
	}
	n, err := newNetwork(o, setup)
	if err != nil {
		return nil, err
	}
	x, err := n.design(cmp.Or(other, setup.Data))
	if err != nil {
		return nil, err
	}
	shape := append([]int{len(x) / n.widths[0]}, n.output.columns...)
	if o.Task == classification {
		shape = append(shape, n.output.width())
	}
	return &Predictor{Params: n.params, Output: framework.Variable{Name: n.output.name, Shape: shape}, Classes: n.output.levels, network: n, inputs: x}, nil
}

// Rows returns the function that predicts count rows from first, given the parameters x of one draw.
// For regression it fills mean, and draw with a new observation of each. For classification it fills
// mean with the classes' probabilities. The function serves one goroutine at a time.
func (p *Predictor) Rows(first, count int) (func(rng *framework.Stream, x, mean, draw []float64), error) {
	n, g := p.network, ad.NewGraph()
	params := make([]ad.Value, len(p.Params))
	for i, param := range p.Params {
		params[i] = g.ParamInput(param)
	}
	results := []ad.Value{n.outputs(g, p.inputs[first*n.widths[0]:][:count*n.widths[0]], params)}
	if n.Task == classification {
		results[0] = ad.Softmax(results[0])
	} else {
		results = append(results, n.noise(g, params))
	}
	program, err := g.Compile(params, results)
	if err != nil {
		return nil, err
	}
	machine := program.NewMachine()
	return func(rng *framework.Stream, x, mean, draw []float64) {
		copy(machine.Input, x)
		results := machine.Run(0)
		if copy(mean, results[0]); n.Task != classification {
			for i, centre := range results[0] {
				draw[i] = centre + results[1][i%len(results[1])]*rng.NormFloat64()
			}
		}
	}, nil
}
