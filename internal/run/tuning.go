package run

import "time"

// The rules for stopping on a target.
const (
	// The first check is at so many draws of each chain, and each is this many times as late as the last.
	firstCheck, checkRatio = 100, 1.2
	// For a verdict that more draws may change, a run goes on until its ESS is this many times its target.
	mostOvershoot = 10

	// No run gives up with fewer draws of each chain than patience. It is judged by about thinnedDraws of them.
	patience, thinnedDraws = 8000, 1000
	// A run gives up if an effective draw costs more than this: an ESS of 1,000 would take 40 million draws, or 100 GB.
	mostDrawsPerEffective, mostBytesPerEffective = 40_000, 100_000_000
	// It does so sooner if each chain has settledESS effective draws of its own place, and they still disagree this much.
	settledESS, apartRHat = 200, 1.1
)

// The sizes of epochs.
const (
	usualEpoch   = 500 * time.Millisecond
	longestEpoch = 10 * time.Second
	// An epoch should hold this many iterations, and snapshots' worth of time, since workers wait
	// for the slowest at each snapshot.
	amortised = 50
	// growth limits how far one timing is trusted.
	growth = 16
	// historyBytes bounds the draws of one epoch.
	historyBytes = 4 << 20
)
