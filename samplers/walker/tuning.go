package walker

// The warm-up, in steps of a proposal.
const (
	// unadvisedWarmup, for a proposal that asks for none, is Stan's default.
	unadvisedWarmup = 1000
	// A gradient tells of every coordinate at once, so past some hundreds more of them need no more steps.
	longestGradientWarmup = 800
)

// The search for a starting point. These are limits on patience, and were not tuned.
const (
	mostStartTries = 1000
	// priorFirst tries come from the prior, before every other one is taken near the origin.
	priorFirst = 20
	// gradientChoices is the number of points that a gradient move takes the best of.
	gradientChoices = 4
)

// The first guess at a coordinate's scale: 32 points give an interquartile range to about a fifth.
const spreadCandidates, quartilesPerSD = 32, 1.349

// unidentifiedLength is the longest trajectory among unidentified parameters. On two networks, pi gave a fifth of
// the effective predictions for 0.6 of the gradients, and 2 pi no more for each gradient.
const unidentifiedLength = 5

// The default moves on a ladder, for a model with a gradient. They were set by trial on multimodal
// posteriors, and have no published source.
const (
	// mostForHops values: beyond it, a warm-up of NUTS's length cannot fit the modes well enough.
	mostForHops = 32
	// hopsPerIteration costs about as many calls as one short trajectory.
	hopsPerIteration = 6
	hotTreeDepth     = 4
)

// smallLogit is where a value between 0 and an upper bound is surveyed: its logit is nearly its logarithm there.
// unevenLog is where a scale is. At 1, a sum of powers could pass for a single one.
const smallLogit, unevenLog = -4.5, 0.5
