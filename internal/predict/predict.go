// Package predict writes a run's predictions.
//
// Exact quantiles need every draw of a prediction at once, while a model gives every prediction of a
// draw at once. A scratch file turns the one order into the other, so that memory stays small.
package predict

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"temper.example/temper/internal/responses"

	"temper.example/temper/framework"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/run"
	"temper.example/temper/models"
)

// MaxDraws is the most draws that predictions can be asked to use.
const MaxDraws = 1_000_000

const (
	// By default, predictions use fewer than the usual draws only to keep the scratch file this small.
	usualDraws, fewestDraws = 4000, 200
	scratchBytes            = 2 << 30
	// streamPath keeps the random numbers of predictions apart from those of the run.
	streamPath = 1<<63 + 1
)

// Job is one prediction.
type Job struct {
	Registry *framework.Registry
	// Data is the file to predict for; if it is empty, that is the run's own.
	Data string
	// Interval is the probability between the bounds.
	Interval float64
	// Draws is about the most to use; 0 leaves the choice open.
	Draws int
	// Out holds the run, and says where to write.
	Out export.Job
}

// Result says what was written.
type Result struct {
	Place        string
	Lines, Draws int
	// Notes tell of what was left out or assumed.
	Notes []string
}

// Write writes the predictions as CSV.
func Write(ctx context.Context, job Job) (Result, error) {
	p, in, err := prepare(ctx, job)
	if err != nil {
		return Result{}, err
	}
	defer in.close()
	run, draws := job.Out.Run, job.Draws
	if draws == 0 {
		largest := slices.MaxFunc(p.Parts, func(a, b framework.Part) int { return a.Size - b.Size })
		draws = min(max(scratchBytes/(2*8*largest.Size), fewestDraws), usualDraws)
	}
	job.Out.Step = responses.StepFor(run, draws)
	place, err := job.Out.WriteText(func(out *bufio.Writer) error {
		t, err := newTable(out, p.Outputs, in, job.Interval)
		if err != nil {
			return err
		}
		for i, part := range p.Parts {
			if err := writePart(ctx, i, part, job.Out, t); err != nil {
				return err
			}
		}
		return t.flush()
	})
	result := Result{Place: place, Lines: p.Size(), Draws: run.Series() * job.Out.Draws()}
	if in.data != nil {
		result.Notes = slices.Concat(in.data.Notes, p.Notes)
	}
	return result, err
}

func prepare(ctx context.Context, job Job) (*models.Predictor, *inputs, error) {
	var fitted run.Reopened
	err := run.Reopen(ctx, run.Job{Registry: job.Registry}, job.Out.Run, run.Reopening{}, func(m run.Reopened) error {
		fitted = m
		return nil
	})
	if errors.Is(err, run.ErrPlugin) {
		err = framework.Invalid("", "the plugin's model is not temper's own formula, Stan program or network, so this model cannot predict; "+
			"for its own data, --format netcdf serves any model that can simulate")
	}
	if err != nil {
		return nil, nil, err
	}
	in := &inputs{reading: fitted.Config.Reading, data: fitted.Setup.Data}
	if fitted.Data != nil {
		in.path = fitted.Config.Path(fitted.Config.Data)
	}
	fit := models.Fit{Model: fitted.Entry, Setup: fitted.Setup, Priors: fitted.Priors, Columns: job.Out.Run.Columns()}
	var p *models.Predictor
	if job.Data == "" {
		p, err = models.NewPredictor(fit, nil)
	} else {
		in.path = job.Data
		in.data, err = in.reading.ReadNew(job.Data, fitted.Setup.Data, func(rows *framework.Data) (err error) {
			p, err = models.NewPredictor(fit, rows)
			return err
		})
	}
	if fault, ok := errors.AsType[*framework.InputError](err); ok && slices.Contains(fault.Key, "likelihood") {
		err = fitted.Config.Explain(framework.Within(err, "model")) // to show the place in the formula
	}
	isConditional := func(o framework.Output) bool { return o.Conditional }
	if err == nil && job.Out.Run.Record.PriorOnly() && slices.ContainsFunc(p.Outputs, isConditional) {
		err = framework.Invalid("", "this model predicts given the observations, which a prior-only run leaves out; "+
			"for new draws of its own rows, use --format netcdf without --data")
	}
	return p, in, err
}

func writePart(ctx context.Context, i int, part framework.Part, draws export.Job, t *table) error {
	s, err := newScratch(part.Size)
	if err != nil {
		return err
	}
	defer s.file.Close()
	err = eachPrediction(ctx, i, part, draws, func(_, _ int, means, outcomes []float64) error {
		if err := s.add(means, outcomes); err != nil {
			return fmt.Errorf("keeping the draws in %s: %w; ask for fewer with --draws, or set TMPDIR to a larger disk",
				os.TempDir(), err)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return s.each(func(means, outcomes []float64) error { return cmp.Or(t.add(means, outcomes), ctx.Err()) })
}

// eachPrediction visits each draw with the predictions of the part numbered i, as for [framework.Predict].
func eachPrediction(ctx context.Context, i int, part framework.Part, draws export.Job,
	visit func(series, draw int, means, outcomes []float64) error) error {
	predict, err := part.New()
	if err != nil {
		return err
	}
	columns, rng := draws.Run.Columns(), framework.NewStream(draws.Run.Record.Seed, streamPath, uint64(i))
	// The parameters begin each row.
	isOther := func(c framework.Column) bool { return c.Derived || c.Group != framework.GroupPosterior }
	params := columns[:slices.IndexFunc(columns, isOther)]
	means, outcomes := make([]float64, part.Size), make([]float64, part.Size)
	for series := range draws.Run.Series() {
		err := draws.EachDraw(ctx, series, params, func(draw int, row []float64) error {
			predict(rng, row, means, outcomes)
			return cmp.Or(visit(series, draw, means, outcomes), ctx.Err())
		})
		if err != nil {
			return err
		}
	}
	return nil
}
