package optimize

// Limits on work, which a smooth density does not reach.
const mostDoublings, mostCuts, mostIterations = 100, 20, 1000

// Approach.
const (
	// UsualMemory is the top of the usual range of 3 to 20 moves (Nocedal and Wright 2006, section 7.2).
	UsualMemory = 20
	// fading is the weight that the Fisher diagonal leaves to older moves.
	fading = 0.7
	// It stops when gainWindow iterations gain under leastGain + n leastGainEach nats. A Gaussian's typical
	// points lie n/2 below its top, so this is well outside them, yet only some ten trajectories away.
	gainWindow, leastGain, leastGainEach = 10, 30, 10
)

// Climb.
const (
	// It is level after levelIterations steps in a row that each gain under levelGain nats.
	levelGain = 1e-3
	// A step is made stretch times as long while stillSteep of its first slope remains, and cut to no less than deepestCut.
	stretch, stillSteep, deepestCut = 4, 0.7, 0.1
)

// Search.
const (
	// searchMemory is about the iterations that a default warm-up allows, so this is in effect full BFGS.
	searchMemory = 256
	// A difference spans differenceShare of a width, which changes the log density by 0.005. Where the log density L is
	// huge it spans roundingShare √|L| widths, which changes it by 200,000 roundings. It is at most a hundredth of the spread.
	differenceShare, roundingShare, spreadPerDifference = 0.1, 1e-5, 100
	// Under noise, a second difference is to be overNoise times as large, up to a step of longestShare widths.
	overNoise, longestShare = 100, 3
	// settling is the iterations in which the widths are found, since each can narrow them only so far.
	settling = 3
	// It stops after patience + n iterations without progress nats more mass: BFGS needs n to learn a quadratic.
	patience, progress = 4, 0.5
	// It stops sooner if levelIterations steps in a row are forecast to gain under converged nats.
	levelIterations, converged = 3, 0.005
	// widthDrift is the change in any width that discards the history.
	widthDrift = 10
)

// Laplace.
const (
	// curvatureShare is a step in widths. The cross terms are one-sided, so their error grows with it.
	curvatureShare = 0.15
	// widestSpreads bounds a flat direction by the spread of starting points.
	widestSpreads = 3
)
