package store

import (
	"os"
	"sync"
)

// flusher sends a file to the disk while it is being written, so that its last sync is short and
// a signal never waits for gigabytes. It is safe for concurrent use.
type flusher struct {
	mutex    sync.Mutex
	unsynced int
	running  *task
}

// A sync starts at flushBytes, and the writer waits for the disk when it is backlogBytes ahead.
const flushBytes, backlogBytes = 16 << 20, 256 << 20

func (f *flusher) wrote(file *os.File, bytes int) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.unsynced += bytes
	if f.unsynced < flushBytes || f.running.busy() && f.unsynced < backlogBytes {
		return nil
	}
	if err := f.running.wait(); err != nil {
		return err
	}
	f.unsynced, f.running = 0, start(file.Sync)
	return nil
}

func (f *flusher) wait() error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.running.wait()
}

// task is work in the background. A nil one has ended well.
type task struct {
	done chan struct{}
	err  error
}

func start(work func() error) *task {
	t := &task{done: make(chan struct{})}
	go func() {
		defer close(t.done)
		t.err = work()
	}()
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
