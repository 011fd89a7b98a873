//go:build !linux

package store

import "os"

// These are only hints, which other systems do without.

func dropCache(*os.File, int64, int64) {}
func startWriteBack(*os.File)          {}
func reserve(*os.File, int64)          {}
