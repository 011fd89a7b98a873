package responses

import (
	"context"
	"math"

	"temper.example/temper/internal/parallel"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/store"
)

const (
	// StretchDraws is the most draws in a [Stretch].
	StretchDraws = 128
	// BatchDraws go to the model together. As many numbers fill a line of the cache.
	BatchDraws = 8
	// workerValues bounds the memory of all workers' batches together.
	workerValues = 16 << 20
	// replicatePath keeps the random numbers of replicates apart from the run's and the predictions'.
	replicatePath = 1<<63 + 2
)

// Stretch is some neighbouring draws of one series.
type Stretch struct {
	Series int
	Rows   store.Range
}

// Stretches covers the kept draws of a run, in order.
func Stretches(run *store.Run) (all []Stretch) {
	for series := range run.Series() {
		for from := 0; from < run.Rows(store.Kept); from += StretchDraws {
			all = append(all, Stretch{series, store.Range{From: from, To: min(from+StretchDraws, run.Rows(store.Kept))}})
		}
	}
	return all
}

// Batch holds what the model says at a few draws, from the row First of a series. What it lacks, or was not asked
// for, is nil.
type Batch struct {
	First, Draws         int
	LogLikes, Replicates [][]float64
}

// worker is an instance of the model, with room for a batch.
type worker struct {
	model                framework.Model
	points               []*framework.Point
	logLikes, replicates [][]float64
}

// Evaluate visits a stretch of the run, or of a thinned view of it, in batches and from several goroutines at once.
func (f *Fit) Evaluate(ctx context.Context, view *store.Run, s Stretch, replicates bool, visit func(Batch) error) error {
	size, draws := f.Spec.Params.Size(), s.Rows.Len()
	params := make([]float64, size*draws)
	if err := view.Read(store.Kept, s.Series, s.Rows, store.Range{To: size}, params); err != nil {
		return err
	}
	if f.workers == nil {
		each := BatchDraws * (size + f.Spec.DerivedSize() + f.Simulated)
		f.workers = make([]*worker, max(1, min(f.model.Workers, StretchDraws/BatchDraws, workerValues/each)))
	}
	return parallel.For(ctx, len(f.workers), (draws+BatchDraws-1)/BatchDraws, func(i, task int) error {
		w, err := f.worker(i)
		if err != nil {
			return err
		}
		first := task * BatchDraws
		batch := Batch{First: s.Rows.From + first, Draws: min(BatchDraws, draws-first)}
		for d, point := range w.points[:batch.Draws] {
			for j := range point.X {
				point.X[j] = params[j*draws+first+d]
			}
		}
		if err := f.fill(w, &batch, s.Series, replicates); err != nil {
			return err
		}
		return visit(batch)
	})
}

func (f *Fit) worker(i int) (*worker, error) {
	if f.workers[i] != nil {
		return f.workers[i], nil
	}
	model, err := f.model.Model(i)
	if err != nil {
		return nil, err
	}
	w := &worker{model: model}
	for range BatchDraws {
		point := framework.NewPoint(f.Spec)
		point.WantDerived = true
		w.points, w.logLikes = append(w.points, point), append(w.logLikes, point.Derived[len(point.Derived)-f.Terms:])
		w.replicates = append(w.replicates, make([]float64, f.Simulated))
	}
	f.workers[i] = w
	return w, nil
}

func (f *Fit) fill(w *worker, batch *Batch, series int, replicates bool) error {
	points := w.points[:batch.Draws]
	if f.NoPointwise == nil {
		batch.LogLikes = w.logLikes[:batch.Draws]
		for i := 0; f.Run.Record.PriorOnly() && i < batch.Draws; i++ {
			vec.Fill(batch.LogLikes[i], math.NaN()) // a model may leave them alone at zero density
		}
		if err := framework.EvaluateAll(w.model, points); err != nil {
			return err
		}
	}
	if !replicates || f.NoSimulator != nil {
		return nil
	}
	batch.Replicates = w.replicates[:batch.Draws]
	record, simulator := f.Run.Record, framework.AbilitiesOf(w.model).Simulator
	series += record.FirstChain * record.Walkers()
	for d, point := range points {
		rng := framework.NewStream(record.Seed, replicatePath, uint64(series), uint64(batch.First+d))
		if err := simulator.Simulate(rng, point.X, batch.Replicates[d]); err != nil {
			return framework.FailedAt(w.model, point, err)
		}
	}
	return nil
}

// StepFor is the spacing that leaves a run about so many draws, or fewer.
func StepFor(run *store.Run, draws int) int {
	return max(1, (run.Series()*run.Rows(store.Kept)+draws-1)/draws)
}
