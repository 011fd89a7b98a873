package samplers

import "time"

// A search for peaks that ends within a moment is never saved. The clock chooses only that.
const moment = time.Second

// The pilot. Where no source is given, a value bounds its cost and was not tuned.
const (
	pilotTemperatures = 10
	// It runs for at least shortestPilot swaps, and else for a share of the warm-up.
	shortestPilot, warmupsPerPilot = 256, 4
	// temperaturesPerBarrier is a little over the 2 that gives most round trips for each call (Syed et al.,
	// arXiv 1905.02939), where the optimum is flat, because the evidence gains from a finer ladder.
	temperaturesPerBarrier               = 2.5
	fewestTemperatures, mostTemperatures = 4, 256
	// It tries again if it wants over tooCoarse times the temperatures that it had.
	tooCoarse = 3
)

// ladderWarmup is the shortest warm-up of an adaptive ladder: six rounds that double from about 16 iterations.
const ladderWarmup = 1000

// learnedLadderWarmup serves where the proposals come ready fitted, and only the ladder and two step sizes adapt.
const learnedLadderWarmup = 400

// An ensemble has twice the 2 walkers for each coordinate that emcee requires.
const walkersPerCoordinate, fewestWalkers = 4, 8
