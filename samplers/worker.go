package samplers

import (
	"errors"
	"slices"
	"sync/atomic"

	"temper.example/temper/framework"
)

var errHalted = errors.New("the sampler was stopped")

// worker runs some chains on one goroutine. It calls a plain model directly. For a model that
// takes batches, or a pool of instances, it gathers the walkers' calls; the draws are the same.
type worker struct {
	index        int
	model        framework.Model
	pool         *pool // nil unless the worker has further instances
	starter      *starter
	eagerDerived bool

	halt    *atomic.Bool
	batcher *batcher // set while calls are being gathered
}

func newWorker(index int, models []framework.Model) *worker {
	w := &worker{index: index, model: models[0], starter: newStarter(models[0]), eagerDerived: !models[0].Spec().DeferDerived, halt: new(atomic.Bool)}
	if len(models) > 1 {
		w.pool = &pool{models: models, shares: make([][]*framework.Point, len(models))}
	}
	return w
}

func (w *worker) evaluate(p *framework.Point) error {
	if w.batcher != nil {
		return w.batcher.await(p)
	}
	return w.evaluateEach([]*framework.Point{p})
}

func (w *worker) evaluateEach(points []*framework.Point) error {
	for _, p := range points {
		if w.halt.Load() {
			return errHalted
		}
		if err := w.model.Evaluate(p); err != nil {
			return framework.FailedAt(w.model, p, err)
		}
	}
	return nil
}

// advance runs n iterations of each chain.
func (w *worker) advance(chains []*chain, n int, halt *atomic.Bool) (err error) {
	w.halt = halt
	defer func() { w.halt, w.batcher = new(atomic.Bool), nil }()
	for _, c := range chains {
		c.reserve(n)
	}
	for first := true; err == nil && (first || n > 0); first = false {
		// A pool is asked again now and then, since gathering calls would slow a cheap model.
		const poolTrial = 64
		pooled, stretch := w.pool != nil && w.pool.worthwhile(), n
		if pooled {
			stretch = min(n, poolTrial)
		}
		for _, c := range chains {
			c.goal = c.iteration + stretch
		}
		if n -= stretch; pooled || framework.IsBatched(w.model) {
			err = w.runGathered(chains)
		} else if len(chains) > 0 && chains[0].leapsAbreast() {
			err = w.runAbreast(chains)
		} else {
			err = w.runDirectly(chains)
		}
	}
	if errors.Is(err, errHalted) {
		return errHalted
	}
	return err
}

func (w *worker) runDirectly(chains []*chain) error {
	for _, c := range chains {
		for walkers := c.next(); walkers != nil; walkers = c.next() {
			if w.halt.Load() {
				return errHalted
			}
			for _, walker := range walkers {
				if err := walker.work(); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

// runAbreast takes a few chains at a time: enough walkers to overlap, and few enough for the nearest cache.
func (w *worker) runAbreast(chains []*chain) error {
	const walkers = 8
	for group := range slices.Chunk(chains, max(1, walkers/len(chains[0].halves[0]))) {
		if err := (&batcher{halt: w.halt, direct: true}).run(group, w.evaluateEach); err != nil {
			return err
		}
	}
	return nil
}

func (w *worker) runGathered(chains []*chain) error {
	w.batcher = &batcher{halt: w.halt}
	defer func() { w.batcher = nil }()
	return w.batcher.run(chains, func(points []*framework.Point) error {
		if w.pool != nil {
			return w.pool.evaluate(points)
		}
		return framework.EvaluateAll(w.model, points)
	})
}
