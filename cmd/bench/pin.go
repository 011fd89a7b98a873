package main

import (
	"runtime"

	"golang.org/x/sys/unix"
)

// pinToOneCore confines this goroutine, and so the processes that it starts, to its last usable core.
func pinToOneCore() error {
	runtime.LockOSThread()
	var usable, one unix.CPUSet
	if err := unix.SchedGetaffinity(0, &usable); err != nil {
		return err
	}
	for core, left := 0, usable.Count(); left > 0; core++ {
		if usable.IsSet(core) {
			one.Zero()
			one.Set(core)
			left--
		}
	}
	return unix.SchedSetaffinity(0, &one)
}
