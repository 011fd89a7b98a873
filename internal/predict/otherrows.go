package predict

import (
	"cmp"
	"context"

	"temper.example/temper/framework"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/store"
	"temper.example/temper/models"
)

// otherRows is the group of predictions for another file: new observations, or the probabilities of classes.
type otherRows struct {
	*models.Predictor
	data   *framework.Data
	arrays []*store.Array // by output
}

func (c *copier) addPredictions(ctx context.Context, job Job) error {
	p, in, err := prepare(ctx, job)
	if err == nil {
		c.other = &otherRows{Predictor: p, data: in.data}
	}
	return err
}

func (r *otherRows) layOut(c *copier) {
	r.arrays = nil
	for _, o := range r.Outputs {
		if o.ByRow && o.Rows == nil {
			o.Rows = r.data.RowsOf(o.Variable)
		}
		axes := axesOf(o.Variable, o.Rows, r.data)
		if o.Classes != nil {
			axes[len(axes)-1].Names = o.Classes
		} else if o.Columns != nil {
			axes[len(axes)-1].Names = o.Columns
		}
		r.arrays = append(r.arrays, c.add("predictions", store.Array{Name: o.Name, Type: framework.FloatValues, Axes: axes}))
	}
}

func (r *otherRows) fill(ctx context.Context, draws export.Job, put store.Put) error {
	first := 0 // the part's place among all the predictions
	for i, part := range r.Parts {
		err := eachPrediction(ctx, i, part, draws, func(series, draw int, means, outcomes []float64) (err error) {
			start := -first // the output's place in the part
			for j, o := range r.Outputs {
				values := outcomes
				if o.Classes != nil {
					values = means
				}
				if from, to := max(start, 0), min(start+o.Size(), part.Size); from < to {
					err = cmp.Or(err, put(r.arrays[j], series, draw/draws.Step, from-start, values[from:to]))
				}
				start += o.Size()
			}
			return err
		})
		if err != nil {
			return err
		}
		first += part.Size
	}
	return nil
}
