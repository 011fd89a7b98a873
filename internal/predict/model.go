package predict

import (
	"temper.example/temper/framework"
	"temper.example/temper/framework/runner"
	"temper.example/temper/models/formula"
	"temper.example/temper/models/network"
)

// predictor fills in the expected values and a new observation of each, from one draw's parameters.
type predictor = func(rng *framework.Stream, x, mean, draw []float64)

// model is what can be predicted. Its parts' values, end to end, are those of its outputs.
type model struct {
	params  framework.Params
	outputs []output
	parts   []part // the largest first
}

type output struct {
	framework.Variable
	classes []string
	// probabilities says that the last axis runs over the classes. Otherwise draws are classes' numbers.
	probabilities bool
}

type part struct {
	size  int
	build func() (predictor, error)
}

func newModel(fitted runner.Fitted, other *framework.Data) (m model, err error) {
	switch fitted.Name {
	case formula.Entry.Name:
		m, err = formulaModel(fitted.Setup, other)
	case network.Entry.Name:
		if m, err = networkModel(fitted.Setup, other); other != nil {
			return m, err // a fault lies in that file, not in the config
		}
	default:
		return m, framework.Invalid("", "only the built-in formula and network models can predict; for another, store what you need as derived values")
	}
	return m, fitted.Explain(framework.Within(err, "model"))
}

// formulaModel has one part, since a formula's rows may depend on each other.
func formulaModel(setup framework.ModelSetup, other *framework.Data) (model, error) {
	p, err := formula.NewPredictor(setup, other)
	if err != nil {
		return model{}, err
	}
	m := model{params: p.Params, parts: []part{{build: func() (predictor, error) { return p.Predict, nil }}}}
	for i, v := range p.Observations {
		m.outputs = append(m.outputs, output{Variable: v, classes: p.Levels[i]})
		m.parts[0].size += v.Size()
	}
	return m, nil
}

func networkModel(setup framework.ModelSetup, other *framework.Data) (model, error) {
	const partValues = 2048
	p, err := network.NewPredictor(setup, other)
	if err != nil {
		return model{}, err
	}
	m := model{params: p.Params, outputs: []output{{p.Output, p.Classes, p.Classes != nil}}}
	rows := p.Output.Shape[0]
	width := p.Output.Size() / rows
	for first, step := 0, max(1, partValues/width); first < rows; first += step {
		count := min(step, rows-first)
		m.parts = append(m.parts, part{count * width, func() (predictor, error) { return p.Rows(first, count) }})
	}
	return m, nil
}
