package density

// Model selection.
const (
	// worthwhile is the gain in mean log likelihood, about 2% of a proposal's efficiency, that repays a more complex fit.
	worthwhile = 0.02
	// heldOutBlocks cuts the points into runs that are long against a chain's memory.
	heldOutBlocks = 24
	// pointsForEach component and coordinate suffice to rank a fit; the winner is polished on all points.
	// Under fewestForEach distinct points, a component's covariance is mostly noise.
	pointsForEach, fewestForEach = 50, 4
	// The number of components doubles until it has failed to gain patience times, or has lost hopeless nats.
	patience, hopeless = 2, 0.5
	// heavyTails is the degrees of freedom of the single component that is tried beside the lightest.
	heavyTails = 4
	// narrowMargin widens a final fit by about a third of the scatter in its own radius.
	narrowMargin = 0.35
	// emPasses bounds EM, which stops sooner when a pass gains under settled nats.
	emPasses, settled = 16, 0.003
)

// The transport map. The limits bound the time of a fit.
const (
	mostUnwraps, mostShears, mostObliqueSkews = 3, 12, 32
	// Choosing links costs the fourth power of the coordinates, and needs no more than linkPoints points.
	mostLinked, linkPoints = 64, 2000
	// linkGain keeps a coordinate free where the links hardly differ, as for a narrow posterior.
	linkGain = 0.002
	// A coordinate that goes beyond largestLogarithm is not taken for a logarithm or a logit.
	largestLogarithm = 30
	// A coordinate has heavy tails if its central 98% spans heavyRange interquartile ranges: 3.4 for a normal, 32 for a Cauchy.
	heavyRange = 9
	// A scale explains leastFunnel of the variance of a log distance, and funnelNoise times what chance would.
	// Widths change by at most mostLogWidth nats each way, so that a Cauchy draw of the scale stays finite.
	leastFunnel, funnelNoise, funnelSteps, mostLogWidth = 0.05, 10, 6, 30
	// A skew bends over skewWidths standard deviations. Its lean is one of skewLeans each way, up to
	// steepestLean, and must gain skewGain nats more than noise would.
	skewWidths, skewLeans, steepestLean, skewGain = 2, 9, 0.9, 0.002
)

// lightestTails is the most degrees of freedom that a fit has. Its tails stay heavier than a
// Gaussian's, the more so in few dimensions, where that costs least.
func lightestTails(n int) float64 { return max(12, 3*float64(n)) }
