package store

import (
	"os"
	"sync"
)

// flusher sends a file to the disk while it is being written, so that its last sync is short and
// a signal never waits for gigabytes. It is safe for concurrent use.
type flusher struct {
	mutex            sync.Mutex
	unsent, unsynced int
	running          *task
}

// Sending starts at sendBytes, and a sync at syncBytes. The writer waits for the disk when it is
// backlogBytes ahead. Syncs are rare because Go is slow to give a blocked thread's core to another.
const sendBytes, syncBytes, backlogBytes = 16 << 20, 128 << 20, 256 << 20

func (f *flusher) wrote(file *os.File, bytes int) error {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.unsent += bytes; f.unsent >= sendBytes {
		f.unsent = 0
		startWriteBack(file)
	}
	f.unsynced += bytes
	if f.unsynced < syncBytes || f.running.busy() && f.unsynced < backlogBytes {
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
