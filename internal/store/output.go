package store

import (
	"os"
	"sync/atomic"
)

// output is a large file that goes to the disk while it is being written, so that its last sync is
// short and a signal never waits for gigabytes. It is safe for concurrent use.
type output struct {
	*os.File
	written atomic.Int64
}

// The disk is set going after each sendBytes, and waited for after each syncBytes.
const sendBytes, syncBytes = 16 << 20, 256 << 20

func (o *output) write(data []byte, offset int64) error {
	_, err := o.WriteAt(data, offset)
	after := o.written.Add(int64(len(data)))
	switch before := after - int64(len(data)); {
	case err == nil && after/syncBytes > before/syncBytes:
		return o.Sync()
	case after/sendBytes > before/sendBytes:
		startWriteBack(o.File)
	}
	return err
}

// reserve hints that a large file will be filled to its size, so that its many streams reach the disk in few pieces.
func (o *output) reserve() {
	if info, err := o.Stat(); err == nil && info.Size() >= sendBytes {
		allocate(o.File, info.Size())
	}
}
