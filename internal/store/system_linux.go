package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// The fcntl commands for locks that belong to an open file.
const setFileLock, getFileLock = unix.F_OFD_SETLK, unix.F_OFD_GETLK

// startWriteBack hints that what has been written may go to the disk now.
func startWriteBack(file *os.File) {
	_ = unix.SyncFileRange(int(file.Fd()), 0, 0, unix.SYNC_FILE_RANGE_WRITE)
}

func allocate(file *os.File, size int64) { _ = unix.Fallocate(int(file.Fd()), 0, 0, size) }
