package store

import "context"

// task is work in the background. A nil one has ended well.
type task struct {
	done chan struct{}
	err  error
	// hurry stops the work from waiting for lulls.
	hurry func()
}

func start(work func() error) *task {
	t := &task{done: make(chan struct{}), hurry: func() {}}
	go func() {
		defer close(t.done)
		t.err = work()
	}()
	return t
}

// startInLulls starts work that does each half of a list of jobs in a lull, until someone waits for it.
func startInLulls(lulls Lulls, work func(schedule) error) *task {
	if lulls == nil {
		return start(func() error { return work(inOrder) })
	}
	awaited, hurry := context.WithCancel(context.Background())
	inHalves := func(n int, job func(i int) error) error {
		return inOrder(n, func(i int) error {
			if i == 0 || i == n/2 {
				select {
				case <-lulls:
				case <-awaited.Done():
				}
			}
			return job(i)
		})
	}
	t := start(func() error { return work(inHalves) })
	t.hurry = hurry
	return t
}

func (t *task) busy() bool {
	if t == nil {
		return false
	}
	select {
	case <-t.done:
		return false
	default:
		return true
	}
}

func (t *task) wait() error {
	if t == nil {
		return nil
	}
	t.hurry()
	<-t.done
	return t.err
}

// failure returns the task's error if it has ended, without waiting.
func (t *task) failure() error {
	if t.busy() {
		return nil
	}
	return t.wait()
}
