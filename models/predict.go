package models

import (
	"fmt"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
	"temper.example/temper/models/formula"
	"temper.example/temper/models/network"
)

// Fit is what a formula or a network was sampled with.
type Fit struct {
	Model framework.ModelEntry
	Setup framework.ModelSetup
	// Priors is needed only if it fixes a parameter.
	Priors *priors.Priors
	// Columns describes the draws, as in the sampler's plan.
	Columns framework.Columns
}

// Predictor turns a fit's draws into predictions: the values of its outputs, end to end.
type Predictor struct {
	Outputs []Output
	// Parts divide the predictions, in order, for when all their draws would not fit in memory.
	// The first is the largest.
	Parts []Part

	width int // of a draw
}

// Output is something that the model observes. Its first axis runs over the observations.
type Output struct {
	framework.Variable
	// Classes, if set, names the entries of the last axis, whose values are probabilities.
	Classes []string
	// ByRow says that the observations are the data's rows, in their order.
	ByRow bool
}

// Part is some neighbouring predictions.
type Part struct {
	Size int
	New  func() (Predict, error)
}

// Predict takes a row of a history, of which it reads only the parameters. It fills means with the
// expected values and outcomes with new observations, but leaves the outcomes of classes alone.
// It serves one goroutine at a time.
type Predict func(rng *framework.Stream, row, means, outcomes []float64)

// NewPredictor prepares to predict for other data, or for the fit's own if that is nil. Other data
// needs only the inputs: they are scaled, and their categories numbered, as in the fit.
func NewPredictor(fit Fit, other *framework.Data) (*Predictor, error) {
	p := &Predictor{width: fit.Columns.Width()}
	switch fit.Model.Name {
	case formula.Entry.Name:
		return p, p.addFormula(fit, other)
	case network.Entry.Name:
		return p, p.addNetwork(fit, other)
	}
	return nil, framework.Invalid("", "only the formula and network models can predict; for another, store what you need as derived values")
}

// addFormula makes one part, since a formula's rows may depend on each other.
func (p *Predictor) addFormula(fit Fit, other *framework.Data) error {
	f, err := formula.NewPredictor(fit.Setup, other)
	if err != nil {
		return err
	}
	size := 0
	for _, o := range f.Observations {
		p.Outputs, size = append(p.Outputs, Output(o)), size+o.Size()
	}
	p.Parts = []Part{{size, func() (Predict, error) { return fit.onRows(f.Params, f.Predict) }}}
	return nil
}

func (p *Predictor) addNetwork(fit Fit, other *framework.Data) error {
	const partValues = 2048
	n, err := network.NewPredictor(fit.Setup, other)
	if err != nil {
		return err
	}
	p.Outputs = []Output{{n.Output, n.Classes, true}}
	rows := n.Output.Shape[0]
	width := n.Output.Size() / rows
	for first, step := 0, max(1, partValues/width); first < rows; first += step {
		count := min(step, rows-first)
		p.Parts = append(p.Parts, Part{count * width, func() (Predict, error) {
			predict, err := n.Rows(first, count)
			if err != nil {
				return nil, err
			}
			return fit.onRows(n.Params, predict)
		}})
	}
	return nil
}

// onRows adapts a function that takes the given parameters end to end, fixed ones among them.
func (fit Fit) onRows(params framework.Params, predict Predict) (Predict, error) {
	type transfer struct{ from, to, size int }
	var transfers []transfer
	x, at := make([]float64, params.Size()), 0
	for _, p := range params {
		if column, found := fit.Columns.Find(framework.GroupPosterior, p.Name); found && column.Size() == p.Size() {
			transfers = append(transfers, transfer{column.Offset, at, p.Size()})
		} else if fit.Priors != nil && fit.Priors.Fixed(p.Name) != nil {
			values := fit.Priors.Fixed(p.Name)
			copy(x[at:], slices.Repeat(values, p.Size()/len(values)))
		} else {
			return nil, fmt.Errorf("there are no draws of %s that fit the model", p.Name)
		}
		at += p.Size()
	}
	return func(rng *framework.Stream, row, means, outcomes []float64) {
		for _, t := range transfers {
			copy(x[t.to:], row[t.from:][:t.size])
		}
		predict(rng, x, means, outcomes)
	}, nil
}

// Size is the number of predictions.
func (p *Predictor) Size() (size int) {
	for _, part := range p.Parts {
		size += part.Size
	}
	return size
}

// Each visits every draw that the chains hold, with its predictions as for [Predict]. The slices are reused.
func (p *Predictor) Each(rng *framework.Stream, chains []framework.Chain, visit func(means, outcomes []float64)) (err error) {
	predicts := make([]Predict, len(p.Parts))
	for i, part := range p.Parts {
		if predicts[i], err = part.New(); err != nil {
			return err
		}
	}
	means, outcomes := make([]float64, p.Size()), make([]float64, p.Size())
	for _, chain := range chains {
		for row := range slices.Chunk(chain.History().Draws, p.width) {
			from := 0
			for i, predict := range predicts {
				to := from + p.Parts[i].Size
				predict(rng, row, means[from:to], outcomes[from:to])
				from = to
			}
			visit(means, outcomes)
		}
	}
	return nil
}

// Mean averages the expected values, or the classes' probabilities, over the chains' draws.
func (p *Predictor) Mean(chains ...framework.Chain) ([]float64, error) {
	mean, draws := make([]float64, p.Size()), 0.0
	err := p.Each(framework.NewStream(0), chains, func(means, _ []float64) {
		floats.Add(mean, means)
		draws++
	})
	if err == nil && draws == 0 {
		err = framework.Invalid("", "the chains hold no draws; advance them past the warm-up")
	}
	floats.Scale(1/draws, mean)
	return mean, err
}
