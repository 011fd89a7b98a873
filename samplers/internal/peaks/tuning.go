package peaks

// The values were chosen on posteriordb's and Stan's example programs, and on the posteriors of this package's tests.

// atOnce climbs make a round. It is fixed, so that nothing depends on the workers.
const atOnce = 4

// The calls that a search may make, for n coordinates. The shortest run of NUTS makes about 15,000.
func firstCalls(n int) int { return 360 + 2*n }  // while one optimum is known
func trapCalls(n int) int  { return 1000 + 3*n } // at least, where only one of several matters
func fewCalls(n int) int   { return 1500 + 5*n } // for several optima that no Gaussian fits
func climbCalls(n int) int { return 120 + n }

const (
	// copyCalls go on one mode's relabellings, and mostCalls on all else.
	copyCalls, mostCalls = 5000, 60_000
	// Where several unlike modes matter, at least manyModeCalls are made, since there are often more.
	manyModeCalls = 3000
	// A search ends when the heaviest mode and its copies have been reached enoughHits times, and all but settledShare of the mass
	// eachHits times. A mode with as large a basin is then missed under once in a hundred.
	enoughHits, eachHits, settledShare = 10, 5, 0.04
	// It is unfinished if unsettledShare of the mass has had under fewestHits.
	fewestHits, unsettledShare = 3, 0.1
	// It also goes on while the later half of its climbs has found over lateShare of the mass.
	lateShare = 0.005
	// The highest climb goes on for up to longerClimb times the usual calls, if it has passed every peak. So do a patient search's.
	longerClimb = 4
	// Those keep patientMemory moves. With 20, none reaches the top of a rotated Gaussian of 25 values whose widths span 500.
	patientMemory = 100
	// Past mostPatient coordinates such climbs would cost over a tenth of a quick run.
	mostPatient = 200
	// With no start of any density, it leaves it to the chains to say why. Each round is two batches of tasks.
	barrenRounds = 16
	mostPeaks    = 400
)

// The starts.
const (
	// A climb passes over up to mostPassed points that have no density, or that lie on the quadratic of one of the
	// mostExplaining highest peaks, within quadraticTolerance of their drop.
	mostPassed, mostExplaining, quadraticTolerance = 32, 8, 1e-6
	// Without draws from the prior, a start is widened up to widestPlain times in a value with no bound,
	// and widestLog times in the logarithm of a distance from one.
	widestPlain, widestLog = 50, 2
	// It goes out by firstStride and then by strideGrowth times as far, until the log density grows steepGrowth times in a stride.
	firstStride, strideGrowth, steepGrowth = 4, 2, 16
	// With k optima known, a start is the best of k²/optimaPerTry, and at most of mostTries.
	optimaPerTry, mostTries = 16, 256
	// A probe redraws the coordinate in which two peaks differ most with a chance of redrawFurthest.
	redrawFurthest = 0.75
	// With fewestCrossed optima known, crossedShare of a chain's own starts give way to the first of so many crossings
	// that is over nearWidths from every peak.
	fewestCrossed, crossedShare, crossings, nearWidths = 8, 0.75, 64, 3
)

// Without a gradient, a coordinate moves by differenceStep of its size, which leaves a slope about six digits.
const differenceStep = 1e-7

// Hierarchies.
const (
	// The recentring is fitted to anchorPoints about a climb of up to anchorCalls, with the log scales within 2 anchorReach of 0.
	anchorPoints, anchorCalls, anchorReach = 24, 60, 0.1
	// Where it holds, the effects at an optimum are within mostStrain of 0, as a root mean square. Most give under 0.4 or over 2.
	mostStrain = 1
	// A start's log scale strays between nearestScale and farthestScale from the highest peak's.
	nearestScale, farthestScale = 2, 7
	// The rest of it then settles for up to settleCalls. While one optimum is known there are recentredClimbs, or three times firstCalls.
	settleCalls, recentredClimbs = 15, 16
)

// Rough coordinates.
const (
	// Up to mostScanned are searched. A climb among them takes about roughCost times the calls, and so does a step of the chains.
	mostScanned, roughCost = 6, 6
	// If that holds some and finds no jumps, up to mostCrowded are searched again, by crowdedClimbs climbs or mostCalls calls.
	mostCrowded, crowdedClimbs = 1000, 48
	// The log mass of such a peak may be overstated by crowdedDoubt, since the rest were fitted to the likeliest classes alone.
	crowdedDoubt = 2
	// A scan's strides run from firstScanStride, or 1 for an integer, to longestScan times that.
	firstScanStride, longestScan = 0x1p-10, 0x1p20
	// The stretch within deepDip of a Gaussian's top is 5 sds wide, and a plateau 3.5.
	scanWidths = 4
	// A top that is narrower than narrowestPeak of its coordinates is no peak.
	narrowestPeak = 1e-11
)

// Telling peaks apart.
const (
	// A climb has arrived after arrivedSteps steps near a peak, at each of which the slope towards it was within
	// arrivalTolerance of a quadratic's. One step would often pass by chance.
	arrivedSteps, arrivalTolerance = 3, 0.25
	// Optima are separate if the line between them dips by leastDip nats, and modes if by deepDip, which NUTS crosses slowly.
	leastDip, deepDip = 0.02, 3
	// A new optimum is compared with the mostCompared highest, and with all of about its own height.
	mostCompared = 4
	// Copies differ by under copyHeight in log density and copyMass in log mass.
	copyHeight, copyMass = 0.05, 0.25
)

// lineShares lie along the line from a lower optimum. They are uneven, so as to miss evenly spaced aliases.
var lineShares = []float64{0.38, 0.73, 0.11, 0.02}

// Weighing them.
const (
	// The curvature is measured up to mostWeighed coordinates, by differences of gradients over differenceShare of a width.
	// Past that, heights stand for masses. Up to mostFitted it gives a Gaussian to draw from.
	mostWeighed, mostFitted, differenceShare = 1000, 100, 0.02
	// A difference is taken up to mostDifferences times, until the width that it shows is within widthsAgree times the one that it used.
	mostDifferences, widthsAgree = 4, 10
	// A peak cannot matter if it is lower than another by lowBy nats, and lowByEach more for each coordinate: a thousand times the width.
	lowBy, lowByEach = 15, 7
	// A Gaussian fits if trialDraws from it show that it shares fitsFrom of its mass with the posterior, and so jumps would be accepted.
	trialDraws, fitsFrom = 96, 0.3
	// Jumps reach the modes within jumpsWithin nats of the heaviest, up to mostJumpedTo. Modes matter within mattersWithin,
	// which is 1% of the mass.
	jumpsWithin, mattersWithin, mostJumpedTo = 9, 4.6, 64
	// A log mass that no draws confirm is taken to have the variance doubtEach for each coordinate, and a height to be off by as much.
	doubtEach = 0.25
)

// The highest point.
const (
	// Rounding rules it if the density changes to or from NaN roundingChanges times, in roundingPoints steps of roundingStep.
	roundingChanges, roundingPoints, roundingStep = 3, 48, 1e-11
	// An edge lies lastRoundings from its bound, and at least leastGap. A coordinate there is known to within coarsest.
	lastRoundings, leastGap, coarsest = 64, 1e-300, 0.1
	// It matters if the density has fallen by under edgeDrop there, which leaves 0.1% of the mass beyond it.
	// The way is taken in strides that double, and given up at a slope over steepestTail, which most bounds show at once.
	edgeDrop, firstEdgeStride, steepestTail, flattestTail = 7, 4, 0.3, 1e-7
	farthestCentre                                        = 12
	// The slope must change by under straightTail over the last stride, or the mass beyond would be misjudged.
	straightTail = 0.02
)

// The jumps.
const (
	// jumpsEach are tried before each trajectory. Modes are picked by their mass to the power jumpPower.
	jumpsEach, jumpPower = 4, 0.5
	// A chain starts within startDrop nats of a peak for each coordinate, after at most mostHalvings of its offset.
	startDrop, mostHalvings = 2, 60
	// If no Gaussian fits the peak, it starts where the climb came within footDrop nats for each coordinate, as one of trailPoints shows.
	// From the top, a non-centred IRT model takes three times the calls.
	footDrop, trailPoints = 1, 8
	// After a long climb it starts higher. A Hilbert-space Gaussian process had a trapped chain in 6 runs of 32 from 0.5, and in none from this.
	patientFootDrop = 0.2
)
