//go:build !linux

package store

import "os"

// dropCache is only a hint, which other systems do without.
func dropCache(*os.File, int64, int64) {}
