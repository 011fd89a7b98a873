package run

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
