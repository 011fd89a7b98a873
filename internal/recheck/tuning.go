package recheck

const (
	// immaterial is a change of a log density that needs no excuse: it moves a density by 0.1%.
	immaterial = 1e-3
	// A model that does not repeat itself may differ by noiseFactor times the most that it does in noiseRepeats
	// answers, and a log density by no more than loudestNoise.
	noiseFactor, noiseRepeats, loudestNoise = 10, 8, 0.1
	// A finished run asks again about so many of its chains' points.
	repeatedPoints = 8
)

// ProbeDraws is the number of each series' draws from which probes are chosen.
const ProbeDraws = 256

const (
	// Probes lie both ways along nearValues of the values, and farProbes each in random directions and in the prior, if
	// those hold no more than farValues numbers. A far one is up to 2^farOctaves distances between draws from them.
	nearValues, farProbes, farValues, farOctaves = 16, 32, 4096, 3
	// A probe whose log likelihood lies leastDrop below its draw's has risen once it regains half of that.
	// One of zero density has once it comes within zeroDrop of the draw's. A drop of sentinelDrop stands for zero.
	leastDrop, zeroDrop, sentinelDrop = 4, 25, 1e15
)
