// Package parallel shares numbered tasks among goroutines.
package parallel

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"

	"temper.example/temper/framework"
)

// For does tasks 0 to n - 1, each on one of some workers that count from 0. It begins none after a failure or the end of
// ctx. Its error, or caught panic, is that of the first task with one, and so does not depend on the workers.
func For(ctx context.Context, workers, n int, do func(worker, task int) error) error {
	var next atomic.Int64
	var group sync.WaitGroup
	faults := make([]error, n)
	attempt := func(worker, task int) (err error) {
		defer framework.CatchPanic(&err)
		return do(worker, task)
	}
	for worker := range min(workers, n) {
		group.Go(func() {
			for task := int(next.Add(1)) - 1; task < n && ctx.Err() == nil; task = int(next.Add(1)) - 1 {
				faults[task] = attempt(worker, task)
				if faults[task] != nil {
					next.Store(int64(n))
				}
			}
		})
	}
	group.Wait()
	return cmp.Or(cmp.Or(faults...), ctx.Err())
}
