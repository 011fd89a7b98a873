package store

import (
	"cmp"
	"runtime"
	"sync"
)

// Lulls signals moments at which a core has nothing else to do. Where the workers take every core,
// writing beside them delays one, and all the rest then wait for it. Writing after the first has
// ended its epoch delays each in turn, and none waits.
type Lulls chan struct{}

// Signal lets the writing go on, if it is waiting. It never blocks, even on a nil Lulls.
func (l Lulls) Signal() {
	select {
	case l <- struct{}{}:
	default:
	}
}

// schedule is a way to do n jobs, which stops at an error.
type schedule func(n int, job func(i int) error) error

func inOrder(n int, job func(i int) error) error { return inShares(1, n, job) }

// twoAtOnce suits writes to one file, which take turns: more workers would only take memory.
func twoAtOnce(n int, job func(i int) error) error { return inShares(2, n, job) }

// inShares deals n jobs among at most so many cores.
func inShares(cores, n int, job func(i int) error) error {
	errs := make([]error, max(1, min(cores, n, runtime.GOMAXPROCS(0))))
	run := func(share int) {
		for i := share; i < n && errs[share] == nil; i += len(errs) {
			errs[share] = job(i)
		}
	}
	var group sync.WaitGroup
	for share := 1; share < len(errs); share++ {
		group.Go(func() { run(share) })
	}
	run(0)
	group.Wait()
	return cmp.Or(errs...)
}
