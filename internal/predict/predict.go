// Package predict writes a run's posterior predictions.
//
// Exact quantiles need every draw of a prediction at once, while a model gives every prediction of a
// draw at once. A scratch file turns the one order into the other, so that memory stays small.
package predict

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/runner"
	"temper.example/temper/internal/data"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/store"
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
	Dir      string
	// Data is the file to predict for; if it is empty, that is the run's own.
	Data string
	// Interval is the probability between the bounds.
	Interval float64
	// Draws is about the most to use; 0 leaves the choice open.
	Draws int
	// Out holds the run that is in Dir, and says where to write.
	Out export.Job
}

// Result says what was written.
type Result struct {
	Place        string
	Lines, Draws int
}

// Write writes the predictions as CSV.
func Write(ctx context.Context, job Job) (Result, error) {
	fitted, err := runner.FindFitted(runner.Job{Registry: job.Registry, Dir: job.Dir})
	if err != nil {
		return Result{}, err
	}
	var other *framework.Data
	if job.Data != "" {
		if other, err = data.Read(job.Data); err != nil {
			return Result{}, err
		}
	}
	m, err := newModel(fitted, other)
	if err != nil {
		return Result{}, err
	}
	run, draws := job.Out.Run, job.Draws
	if draws == 0 {
		draws = min(max(scratchBytes/(2*8*m.parts[0].size), fewestDraws), usualDraws)
	}
	job.Out.Step = max(1, (run.Series()*run.Rows(store.Kept)+draws-1)/draws)
	source, err := newDrawSource(job.Out, fitted, m.params)
	if err != nil {
		return Result{}, err
	}
	result := Result{Draws: run.Series() * job.Out.Draws()}
	result.Place, err = job.Out.WriteText(func(out *bufio.Writer) error {
		t := newTable(out, m.outputs, job.Interval)
		for i, p := range m.parts {
			if err := writePart(ctx, p, source, framework.NewStream(run.Record.Seed, streamPath, uint64(i)), t); err != nil {
				return err
			}
		}
		result.Lines = t.lines
		return t.flush()
	})
	return result, err
}

func writePart(ctx context.Context, p part, source *drawSource, rng *framework.Stream, t *table) error {
	predict, err := p.build()
	if err != nil {
		return err
	}
	s, err := newScratch(p.size)
	if err != nil {
		return err
	}
	defer s.file.Close()
	mean, draw := make([]float64, p.size), make([]float64, p.size)
	err = source.each(ctx, func(x []float64) error {
		predict(rng, x, mean, draw)
		if err := s.add(mean, draw); err != nil {
			return fmt.Errorf("keeping the draws in %s: %w; ask for fewer with --draws, or set TMPDIR to a larger disk", os.TempDir(), err)
		}
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	return s.each(func(means, draws []float64) error {
		if err := t.add(means, draws); err != nil {
			return err
		}
		return ctx.Err()
	})
}

// drawSource gives each draw as the model takes it, with fixed parameters in their places.
type drawSource struct {
	out     export.Job
	columns framework.Columns
	places  []int // of each column in x
	x       []float64
}

func newDrawSource(out export.Job, fitted runner.Fitted, params framework.Params) (*drawSource, error) {
	s := &drawSource{out: out}
	for _, p := range params {
		var values []float64
		if fitted.Priors != nil {
			values = fitted.Priors.Fixed(p.Name)
		}
		if values == nil {
			column, found := out.Run.Columns().Find(framework.GroupPosterior, p.Name)
			if !found || column.Size() != p.Size() {
				return nil, fmt.Errorf("the run holds no draws of %s that fit its model", p.Name)
			}
			s.columns, s.places, values = append(s.columns, column), append(s.places, len(s.x)), []float64{0}
		}
		s.x = append(s.x, slices.Repeat(values, p.Size()/len(values))...)
	}
	return s, nil
}

func (s *drawSource) each(ctx context.Context, visit func(x []float64) error) error {
	for series := range s.out.Run.Series() {
		err := s.out.EachDraw(ctx, series, s.columns, func(_ int, values []float64) error {
			for i, column := range s.columns {
				values = values[copy(s.x[s.places[i]:][:column.Size()], values):]
			}
			return visit(s.x)
		})
		if err != nil {
			return err
		}
	}
	return nil
}
