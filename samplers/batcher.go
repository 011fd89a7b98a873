package samplers

import (
	"iter"
	"sync/atomic"

	"temper.example/temper/framework"
)

// batcher gathers model calls. Each walker's ordinary sequential code runs on a coroutine that is
// suspended when it needs the model; when nothing else can run, all the waiting points go in one call.
type batcher struct {
	halt *atomic.Bool
	// ready[head:] are the walkers with work to begin.
	ready []*walker
	head  int
	// waiting[i] needs points[i].
	waiting []*fiber
	points  []*framework.Point

	running    *fiber
	all, spare []*fiber
	err        error
}

// fiber is a coroutine that takes one ready walker after another. Not tying it to a walker saves a
// switch on every step.
type fiber struct {
	resume func() (struct{}, bool)
	yield  func(struct{}) bool
	stop   func()
}

func (b *batcher) run(chains []*chain, evaluate func([]*framework.Point) error) error {
	defer func() {
		for _, f := range b.all {
			b.running = f
			f.stop()
		}
	}()
	for _, c := range chains {
		b.enqueue(c)
	}
	var answered []*fiber
	for {
		for b.head < len(b.ready) && b.err == nil {
			b.switchTo(b.spareFiber())
		}
		if b.err != nil || len(b.waiting) == 0 {
			return b.err
		}
		if b.halt.Load() {
			return errHalted
		}
		if err := evaluate(b.points); err != nil {
			return err
		}
		answered, b.waiting, b.points = b.waiting, answered[:0], b.points[:0]
		for _, f := range answered {
			b.switchTo(f)
		}
	}
}

// enqueue begins a chain's next stage.
func (b *batcher) enqueue(c *chain) {
	if b.head > len(b.ready)/2 {
		b.ready, b.head = b.ready[:copy(b.ready, b.ready[b.head:])], 0
	}
	walkers := c.next()
	c.unfinished = len(walkers)
	b.ready = append(b.ready, walkers...)
}

func (b *batcher) switchTo(f *fiber) {
	b.running = f
	f.resume()
}

func (b *batcher) spareFiber() *fiber {
	if last := len(b.spare) - 1; last >= 0 {
		f := b.spare[last]
		b.spare = b.spare[:last]
		return f
	}
	f := &fiber{}
	f.resume, f.stop = iter.Pull(func(yield func(struct{}) bool) {
		for f.yield = yield; ; {
			b.drain()
			if b.spare = append(b.spare, f); !yield(struct{}{}) {
				return
			}
		}
	})
	b.all = append(b.all, f)
	return f
}

// drain does the work of ready walkers until there are none.
func (b *batcher) drain() {
	for b.head < len(b.ready) && b.err == nil {
		w := b.ready[b.head]
		b.head++
		err := w.work()
		if err == nil && b.halt.Load() {
			err = errHalted
		}
		if err != nil {
			if b.err == nil {
				b.err = err
			}
			return
		}
		if w.chain.unfinished--; w.chain.unfinished == 0 {
			b.enqueue(w.chain)
		}
	}
}

// await suspends the running walker until p has been evaluated.
func (b *batcher) await(p *framework.Point) error {
	b.waiting, b.points = append(b.waiting, b.running), append(b.points, p)
	if !b.running.yield(struct{}{}) {
		return errHalted
	}
	return nil
}
