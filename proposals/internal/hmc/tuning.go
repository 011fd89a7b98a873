package hmc

// Each figure comes from switching one mechanism off, on 69 posteriors that it was not tuned on: programs of posteriordb and brms,
// and simulated ones with hard geometry. It is of the smallest bulk ESS for each gradient, warm-up included, and its mean is good
// to about 3%. scripts/heldout.py makes the same comparison on posteriors of its own.

// Stan's defaults.
const maxDepth, maxEnergyError, targetAcceptance, hamiltonianWarmup = 10, 1000, 0.8, 1000

// NUTS's warm-up is near the 400 steps of nuts-rs, whose metric it learns. Half as long gains nothing, and loses 70% at worst.
// Its first climb gains a factor of 17 on a sharp posterior far from the start, and costs nothing on the rest.
const nutsWarmup, nutsWarmupEach = 260, 2

// The step size. A target acceptance of 0.7 is no better than 0.8.
const (
	// Dual averaging's, from Hoffman and Gelman (arXiv 1111.4246, section 3.2.1). μ is the log of muFactor first steps.
	gamma, t0, kappa, muFactor = 0.05, 10, 0.75, 10
	// The search for a first step can reach 30 decades to either side. Repeating it under the first metric gains 3%.
	firstStepSize, mostSearchSteps = 0.1, 100
	// jitter keeps a trajectory of set length from closing on itself (Neal, arXiv 1206.1901, section 4.2). NUTS is indifferent to it.
	jitter = 0.1
	// The late corrections average lateMemory steps. Dual averaging in their place loses 3%, and up to a third on small regressions.
	lateMemory, mostCorrection = 80, 0.5
	// An energy error over alarmingError takes backOff from log ε. That costs nothing, and without it divergences in 176 runs
	// on hard posteriors rise from 15 to 84. Errors that remain above cliffAcceptance come from a cliff, which no step size mends.
	alarmingError, backOff, cliffAcceptance = 5, 0.15, 0.98
	// The last step size shrinks where maxScaleRatio passes what a Gaussian reaches by chance. That gains 1%, but without it
	// divergences in those runs rise from 15 to 49, and an approximate Gaussian process converges less often.
	gaussianScaleRatio, leastShrink = 1.4, 0.75
)

// The trajectory.
const (
	// A step that changes the energy by over energyTolerance is halved. That costs 7%, and cuts divergences in 88 runs from 74 to 3.
	energyTolerance, maxHalvings = 2, 2
	// leastCut is the smallest energy error that ends a trajectory: a weight of exp(-100) cannot matter.
	leastCut = 100
	// For a Gaussian, leastLength is just under the half turn that NUTS finds by itself. It gains 2%, but a half on bananas, horseshoes
	// and zero-inflated counts, and the runs in 163 with an R-hat over 1.01 fall from 6 to 1. It grows with the square of the slowest
	// coordinate's spread up to mostUnderrating, since a short warm-up underrates that spread; in plain proportion, 5 of those runs remain.
	leastLength, mostUnderrating = 2.7, 3
	// The first trees have firstDepth, and that limit would rise by depthsInWarmup over the warm-up. That gains 12% where
	// correlations are strong, and up to 40%. A slower rise gains more there, but starves the first fit of a hierarchy's coordinates.
	firstDepth, depthsInWarmup = 4, 100
)

// The diagonal's windows follow nuts-rs, as does its first guess from the gradient, which gains 2%.
// The early phase and the adaptation end at these shares of the warm-up.
const (
	earlyEnd, metricEnd     = 0.3, 0.85
	earlyWindow, lateWindow = 10, 80
	fewestDraws             = 3
)

// grow gives the next window, or the draws at the next low-rank fit.
func grow(draws int) int { return draws * 3 / 2 }

// The low-rank part gains a factor of 2.3, and over 100 on collinear regressions. Confirming each direction on held-out draws gains 6%.
const (
	// regularisation is γ, and eigenvalueCutoff the least stretch that repays its time in every step, both as in nuts-rs.
	regularisation, eigenvalueCutoff = 1e-5, 2
	// Up to fewCoordinates the metric is a dense matrix, so an eigenvector costs nothing.
	// The lower cutoff gains 4%, and up to a half.
	fewCoordinates, denseEigenvalueCutoff = 32, 1.2
	// widestEigenvalue leaves six digits in the other directions.
	widestEigenvalue = 1e10
	// fewestForFit leaves two draws to hold out. The history holds all of a default warm-up.
	firstFit, fewestForFit, historyPoints = 12, 8, 1024
	// While the diagonal gives trajectories of up to shortTrajectory steps, a fit before the last would cost more than it could save.
	shortTrajectory = 12
	// Past mostForLowRank coordinates the history's 4 MiB hold under 16 draws, which confirm no direction.
	mostForLowRank = 16_000
	// A few passes are enough for a randomised subspace (Halko, Martinsson and Tropp, arXiv 0909.4061, section 4.5).
	subspacePasses = 3
	// The subspace has rankMargin more directions than the last fit kept, and more if they cost under fitShare of the leapfrog steps
	// since that fit, or of drawsAhead draws. That gains 1%, and a third or more with 50 correlated coordinates.
	// The costs are in nominal nanoseconds.
	leastRank, rankMargin, fitShare, drawsAhead      = 12, 8, 0.2, 1000
	leapfrogCost, leapfrogCostEach, costPerCubedRank = 400, 15, 10
	// With coordinatesEachDraw or more, a fit of over leastRank directions has rivals. That gains 3 times on a spatial model of 4,000
	// coordinates and on a regression with more coefficients than rows. Weighing their time as well loses a third elsewhere.
	// Under fewestForRivals, too few draws are held out to choose, and a crossed hierarchy loses half.
	coordinatesEachDraw, fewestForRivals, departureShare = 3, 32, 0.7
)
