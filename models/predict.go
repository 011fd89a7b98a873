package models

import (
	"fmt"
	"io"
	"math"
	"math/cmplx"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
)

// Fit is what a model was sampled with.
type Fit struct {
	Model framework.ModelEntry
	Setup framework.ModelSetup
	// Priors is needed only if it fixes a parameter, or to predict for new groups.
	Priors *priors.Priors
	// Columns describes the draws, as in the sampler's plan.
	Columns framework.Columns
}

// Predictor turns a fit's draws into predictions. Each [framework.Predict] of its parts takes a row of a history.
type Predictor struct {
	Outputs []framework.Output
	Parts   []framework.Part
	Notes   []string

	width int // of a draw
}

// NewPredictor prepares to predict for other data, or for the fit's own if that is nil. The model must be a
// [framework.Predictor].
func NewPredictor(fit Fit, other *framework.Data) (*Predictor, error) {
	var predictor framework.Predictor
	if fit.Priors != nil && other != nil {
		fit.Setup.Priors = fit.Priors.Stated()
	}
	if fit.Model.New != nil {
		model, err := fit.Model.New(fit.Setup)
		if err != nil {
			return nil, err
		}
		if closer, ok := model.(io.Closer); ok {
			defer closer.Close()
		}
		predictor = framework.AbilitiesOf(model).Predictor
	}
	if predictor == nil {
		return nil, framework.Invalid("", "this model cannot predict a table, as formulas, Stan programs and networks can; "+
			"use --format netcdf for the draws that it simulates of its own data")
	}
	predictions, err := predictor.Predictions(other)
	if err != nil {
		return nil, err
	}
	p := &Predictor{Outputs: predictions.Outputs, Notes: predictions.Notes, width: fit.Columns.Width()}
	for _, part := range predictions.Parts {
		p.Parts = append(p.Parts, framework.Part{Size: part.Size, New: func() (framework.Predict, error) {
			predict, err := part.New()
			if err != nil {
				return nil, err
			}
			return fit.onRows(predictions.Params, predict)
		}})
	}
	return p, nil
}

// onRows adapts a function that takes the given parameters end to end, fixed ones among them.
func (fit Fit) onRows(params framework.Params, predict framework.Predict) (framework.Predict, error) {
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

// Each visits every draw that the chains hold, with its predictions as for [framework.Predict]. The slices are reused.
func (p *Predictor) Each(rng *framework.Stream, chains []framework.Chain, visit func(means, outcomes []float64)) (err error) {
	predicts := make([]framework.Predict, len(p.Parts))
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

// Mean averages the expected values, or the classes' probabilities, over the chains' draws. Angles are averaged as angles.
func (p *Predictor) Mean(chains ...framework.Chain) ([]float64, error) {
	var outputs []*framework.Output // of each prediction
	for i, o := range p.Outputs {
		outputs = append(outputs, slices.Repeat([]*framework.Output{&p.Outputs[i]}, o.Size())...)
	}
	sums, draws := make([]complex128, len(outputs)), 0.0
	err := p.Each(framework.NewStream(0), chains, func(means, _ []float64) {
		for i, mean := range means {
			if period := outputs[i].Period; period > 0 {
				sums[i] += cmplx.Rect(1, 2*math.Pi*mean/period)
			} else {
				sums[i] += complex(mean, 0)
			}
		}
		draws++
	})
	if err == nil && draws == 0 {
		err = framework.Invalid("", "the chains hold no draws; advance them past the warm-up")
	}
	mean := make([]float64, len(sums))
	for i, o := range outputs {
		mean[i] = real(sums[i]) / draws
		if o.Period > 0 {
			mean[i] = o.Direction(sums[i])
		}
	}
	return mean, err
}
