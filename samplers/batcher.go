package samplers

import (
	"errors"
	"iter"
	"sync/atomic"

	"temper.example/temper/framework"
)

// batcher gathers model calls. Each walker's ordinary sequential code runs on a coroutine that is
// suspended when it needs the model; when nothing else can run, all the waiting points go in one call.
// A walker that leaps needs no coroutine.
type batcher struct {
	halt *atomic.Bool
	// direct is set if only leaps are gathered, and other walkers call the model themselves.
	direct bool
	// ready[head:] and leapers are the walkers with work to begin.
	ready, leapers []*walker
	head           int
	// waiting need the first of the points, and leaps the rest.
	waiting []*fibre
	points  []*framework.Point

	running    *fibre
	all, spare []*fibre
	err        error
}

// fibre is a coroutine that takes one ready walker after another. Not tying it to a walker saves a
// switch on every step.
type fibre struct {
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
	var answered []*fibre
	var leaping []*walker
	for {
		for b.head < len(b.ready) && b.err == nil {
			if b.direct {
				b.drain()
			} else {
				b.switchTo(b.spareFibre())
			}
		}
		if b.err != nil || len(b.waiting)+len(b.leapers) == 0 {
			return b.err
		}
		if b.halt.Load() {
			return errHalted
		}
		leaping, b.leapers = b.leapers, leaping[:0]
		points, err := takeOff(leaping, b.points)
		if err == nil && len(points) > 0 {
			err = evaluate(points)
		}
		if err == nil {
			err = land(leaping)
		}
		if err != nil {
			return err
		}
		for _, w := range leaping {
			b.finish(w)
		}
		answered, b.waiting, b.points = b.waiting, answered[:0], points[:0]
		for _, f := range answered {
			b.switchTo(f)
		}
	}
}

// finish notes that a walker has done its share of the stage.
func (b *batcher) finish(w *walker) {
	if w.chain.unfinished--; w.chain.unfinished == 0 {
		b.enqueue(w.chain)
	}
}

// enqueue begins a chain's next stage.
func (b *batcher) enqueue(c *chain) {
	if b.head > len(b.ready)/2 {
		b.ready, b.head = b.ready[:copy(b.ready, b.ready[b.head:])], 0
	}
	walkers := c.next()
	c.unfinished = len(walkers)
	moving := c.stage == movingFirstHalf || c.stage == movingSecondHalf
	for _, w := range walkers {
		if moving && w.leap.mover != nil {
			b.leapers = append(b.leapers, w)
		} else {
			b.ready = append(b.ready, w)
		}
	}
}

func (b *batcher) switchTo(f *fibre) {
	b.running = f
	f.resume()
	b.running = nil
}

func (b *batcher) spareFibre() *fibre {
	if last := len(b.spare) - 1; last >= 0 {
		f := b.spare[last]
		b.spare = b.spare[:last]
		return f
	}
	f := &fibre{}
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
		b.finish(w)
	}
}

var errJumpEvaluated = errors.New("a jump evaluated its target, of which it may use only Peer")

// await suspends the running walker until p has been evaluated.
func (b *batcher) await(p *framework.Point) error {
	if b.running == nil {
		return errJumpEvaluated
	}
	b.waiting, b.points = append(b.waiting, b.running), append(b.points, p)
	if !b.running.yield(struct{}{}) {
		return errHalted
	}
	return nil
}
