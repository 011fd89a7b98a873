package learn

// The values were chosen by the calls to a right posterior on the problems TUNED of cmd/bench/shapes.py and on
// six others like them. Where no reason is given, a value is a first guess that served, and was not varied.

const (
	// MostByDefault is the most coordinates for which a proposal is learned unasked. The calls grow with their square.
	MostByDefault = 40
	// MostCoordinates is the most for which one is learned at all.
	MostCoordinates = 200
)

// A step makes up to batchesInStep batches of independent calls, and a chain blockBatches at once.
const batchesInStep, blockBatches = 4, 2

// The search.
const (
	// The first climbs begin after firstSweep draws, of which startDraws are the model's own starting points.
	firstSweep, startDraws = 1024, 32
	// mostCandidates is the draws in one sweep, and bounds the memory of a wide search.
	mostCandidates = 4096
	// A flat log likelihood under floorBelow stands for zero.
	floorBelow = -1e10
	// mostFeatureless draws are made before a likelihood is taken to be zero, or flat, everywhere.
	mostFeatureless = 30_000
	// firstClimbs start before any mode is known. climbsInSweep check the most surprising draws of each sweep.
	firstClimbs, climbsInSweep = 4, 2
	// It ends after quietClimbs without news, and more for each mode that does not matter. slopePoints tell those from steps.
	quietClimbs, quietForMinor, mostMinorModes, slopePoints = 4, 7, 30, 8
	// Where the density falls far faster than a quadratic, another mode may lie beneath that, and only climbs can find it.
	// With under steepClimbs, 3 searches in 40 missed the second branch of Rosenbrock's valley.
	steepClimbs = 16
	// Batches are filled up until there are enoughProbes.
	enoughProbes = 600
	// A mode matters within this many nats of the heaviest: about 0.1% of the mass.
	mattersWithin = 7
	mostModes     = 1000
	// A point is unexplained if it fell under this share as far as predicted, and surprising by leastSurprise.
	unexplained, leastSurprise = 0.5, 0.002
	// A mode's core reaches coreRadius standard deviations beyond its typical points, and holds what is
	// within coreTolerance nats of its quadratic. A Newton step from a climb's end is trusted as far.
	coreRadius, coreTolerance = 2, 2
	// A start's quadratic is measured over newtonShare of the prior's spread, and followed up to nearestBound.
	newtonShare, nearestBound = 0.02, 0.98
	// A climb begins by taking widths to be firstWidth of the spread. At 0.01 its differences stepped over an orbit's aliases.
	firstWidth = 3e-4
	// intervalSpread keeps a flat direction about as wide as its interval, (-1, 1).
	intervalSpread = 0.2
	// angleSpread does so for an angle, as a share of its period.
	angleSpread = 0.08
	// Noise is measured along noiseLines lines, in steps of noiseStep spreads.
	noiseLines, noiseStep = 12, 1e-7
	// Probes pick a mode by its mass to the power probeFlattening. They redraw a coordinate with a chance from
	// leastRedrawn/n to mostRedrawn, or widen the mode up to widestHalo times.
	probeFlattening, leastRedrawn, mostRedrawn, widestHalo = 0.3, 0.4, 0.9, 100
	// Past ruggedModes minor modes most climbs are wasted, and every batch of them gets another of probes.
	ruggedModes = 8
	// Up to mostShoulders modes are checked for a base that is over nearestShoulder times as wide, and
	// nowhere over widestShoulder times as wide as its bounds.
	mostShoulders, nearestShoulder, widestShoulder = 3, 3, 3
	// The base is judged on shellPoints points at a time.
	shellPoints = 16
	// The prior's reach is reachTails times as far past the last of reachPoints draws as that is past their last tenth,
	// and a region's likewise. That is 10 sd of a normal, and leaves out 0.005% of a Cauchy.
	reachPoints, regionReachPoints, reachTails = 8000, 500, 3
	// mostAtoms of those draws that lie at a bound are evaluated.
	mostAtoms = 64
	// Without draws from the prior, a share plainStarts are the model's starts, of which startPoints give the spread.
	// The rest stray up to widestStarts spreads.
	plainStarts, startPoints, widestStarts = 0.25, 256, 10
)

// The neighbourhood. These were chosen on random mixtures of 2 to 5 normal, logistic or Student modes in 3 to 11 values.
const (
	// A sweep has neighbourDraws. Up to mostQuietSweeps follow the last news, or mostLuckySweeps if a late mode has had under fewestDominated.
	neighbourDraws, mostQuietSweeps, mostLuckySweeps, fewestDominated = 768, 4, 12, 3
	// Modes are guessed to lie usualScatter spreads apart, and a coordinate's scatter has the share ownScatter of its own.
	usualScatter, ownScatter = 0.3, 0.25
	// A draw's scatter is scaled by a factor between these, and one inside a mode is narrowed down to narrowestCore.
	narrowestNeighbours, widestNeighbours, narrowestCore = 0.6, 1.3, 0.15
	// A pull is measured over pullStep of the way to each of up to mostPulling modes.
	pullStep, mostPulling = 0.02, 4
	// A stray has under weakPull of the usual pull. Unless only fewLeads are surprising, that is their median, up to usualPull.
	weakPull, fewLeads, usualPull = 0.8, 0.2, 1.15
	// Climbs from up to mostStrays step no further than strayStride spreads, or they would leap into a wider mode's basin.
	mostStrays, strayStride = 8, 0.1
)

// climbsAtOnce fill two thirds of a batch: each asks for 2n+1 points and then for about five.
func climbsAtOnce(n, batch int) int { return max(2, batch*5/8/(n+3)) }

func mostClimbCalls(n int) int  { return (2*n + 2) * (60 + 6*n) }
func quickClimb(n int) int      { return 15 + 3*n }
func mostSearchCalls(n int) int { return 50_000 + 15_000*n }

// The fit.
const (
	// The archive's limits keep a saved state under 50 MB.
	mostRounds, mostArchived = 16, 100_000
	// A round has at least a roundGrowth-th of the calls before it.
	roundGrowth = 3
	// A mode's mass is rough, so modes enter within enteredWithin nats, and leave once measured droppedBeyond.
	mostRegions, enteredWithin, droppedBeyond = 100, 16, 12
	// Regions are joined if one claims over joinedAbove of the other's mass, judged on pointsForOverlap points each.
	joinedAbove, pointsForOverlap = 0.1, 100
	// At most a share mostClipped of the weights are clipped.
	mostClipped = 0.25
	// The level of the cut is sought up to longestClipStep nats above the weight below it.
	longestClipStep            = 40
	mostFitted, mostComponents = 20_000, 32
	// Regions are weighted by a power of their mass, which rises as that becomes known.
	firstPower, learningPower, finalPower = 0.3, 0.5, 0.85
	// The shares of the proposal. The defensive ones bound the weights (Hesterberg 1995) and cost an eighth of the efficiency.
	fitWeight, cauchyWeight, frontierWeight, broadWeight = 0.8, 0.1, 0.1, 0.02
	cauchyWidth, broadTails                              = 1.3, 3
	// The frontier's components lie frontierShare of the way out to their points, and are frontierWidth as wide as the fit's.
	frontierPoints, frontierShare, frontierWidth = 12, 0.95, 0.8
	// priorPoints draws, which cost no call, are fitted for the broad part; momentPoints give a fit's moments.
	priorPoints, momentPoints = 2000, 2000
	// nominalDraws stands in for the effective draws that will be asked for, on which nothing may depend.
	nominalDraws = 2000
	// The proposal is thin where a weight is thinBy times the mean, and thinByEfficiency times the mean at a typical
	// point of the posterior. Each toleratedUncovered of mass there buys as many calls again; a round's reading fades
	// by uncoveredFading. Without this, Rosenbrock's valley was cut short and a standard deviation was halved.
	thinBy, thinByEfficiency, toleratedUncovered, uncoveredFading = 10, 4, 0.01, 4
)

// pointsForFit is the effective size at which the noise in a covariance costs a quarter of a nat.
func pointsForFit(n int) float64  { return float64(50 + 10*n + n*n) }
func smallestRound(n int) float64 { return 600 + 3*pointsForFit(n) }

// When to stop.
const (
	// A round is wild under wildEfficiency, and the fit goes on to afterStruggle times the calls at the last such.
	wildEfficiency, afterStruggle = 0.1, 2
	// toleratedDoubt of each variance may be in doubt. On Rosenbrock's valley and on a funnel, the runs whose standard
	// deviations were 13% off had stopped at 0.14 or more.
	toleratedDoubt = 0.08
	// Points are clipped at clippedBeyond interquartile ranges, which quantilePoints give.
	clippedBeyond, quantilePoints = 20, 400
)

// callsForComponent are spent on each component past a region's first, whose tails are seen only in many draws.
func callsForComponent(n int) int { return 25 * n * (n + 3) }

func mostFitCalls(n int) int { return 30_000 * max(n, 3) }

// The draws.
const (
	// With copiesPerEffectiveDraw, rounding costs about a tenth of the effective size, and that is over half the draws.
	copiesPerEffectiveDraw = 1.4
	// A point that is due over mostCopies draws would hold a chain for longer than any run.
	mostCopies = 20_000
	keptTail   = 100
)

// The Markov moves.
const (
	movesWarmup = 300
	// coldSteps are made at beta = 1 for one at each other temperature, since only those give draws.
	coldSteps = 3
	// Local steps aim at localAcceptance, and each is shortened by a random factor down to shortestStep.
	localAcceptance, shortestStep = 0.3, 0.2
	leastColdShare, hotHeavyShare = 0.05, 0.2
	// A walker starts at the first of mostStarts draws whose log weight is within farthestStart of the mean.
	mostStarts, farthestStart = 1000, 10
	// fewestBatches for an error from batch means.
	fewestBatches = 16
)

var (
	// fastSteps lie between two calls that share their slow values: a fresh draw, and shorter steps for when that fails.
	fastSteps       = []float64{1, 1, 1, 0.7, 0.7, 0.4}
	coldMoveWeights = [kinds]float64{0.85, 0.1, 0.05}
	hotMoveWeights  = [kinds]float64{0.5, 0.25, 0.25}
)
