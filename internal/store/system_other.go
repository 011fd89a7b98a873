//go:build !linux

package store

import "os"

// Other systems have no fcntl locks that belong to an open file. These commands fail, which leaves flock.
const setFileLock, getFileLock = -1, -1

func startWriteBack(*os.File) {}

func allocate(*os.File, int64) {}
