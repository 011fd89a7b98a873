package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// dropCache hints that part of a file will not be read again.
func dropCache(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)
}

// startWriteBack hints that what has been written may go to the disk now.
func startWriteBack(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

// reserve hints that a file will be filled to a size. Its many streams then go to the disk in fewer pieces.
func reserve(file *os.File, size int64) { _ = unix.Fallocate(int(file.Fd()), 0, 0, size) }
