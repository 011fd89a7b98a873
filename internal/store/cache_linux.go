package store

import (
	"os"

	"golang.org/x/sys/unix"
)

// dropCache hints that part of a file will not be read again.
func dropCache(file *os.File, offset, length int64) {
	_ = unix.Fadvise(int(file.Fd()), offset, length, unix.FADV_DONTNEED)
}
