package diagnostics

// mostSorted is the most draws of a value, over all series, that are held in memory.
const mostSorted = 1 << 18

// directLags is the number of lags past which one Fourier transform is cheaper than more dot products.
const directLags = 512

// Draws that are too many to sort are read several times: for an even sample, for the moments and
// quantiles, and for the autocovariances. Only the ranks are approximate, being those in the sample.
const (
	sampleDraws = 1 << 15
	blockDraws  = 1 << 12 // read at once
	// mostReach is the number of lags past which a spectrum is cheaper.
	mostReach = 512
	// mostKept bounds the draws that a quantileSelector holds.
	mostKept = 1 << 17
	// Draws are averaged in batches of up to half their autocorrelation length, if that leaves fewestBatches, and
	// fewestInSeries in each. The ESS then moves by about 0.3%, and six million draws take a fifth less time.
	fewestBatches, fewestInSeries = 1 << 20, 512
	// A spectrum has at most mostBatches, of spectrumBytes each. It has fewer for a variable of over largeVariable
	// numbers, which must be read whole in each pass, and would else take too many.
	mostBatches, fewBatches, spectrumBytes = 1 << 19, 1 << 15, 40
	largeVariable                          = 1 << 27
	// Workers take turns at spectra of over ownBatches. That many are enough if the draws at the two ends of
	// one would have a correlation of alikeInBatch.
	ownBatches, alikeInBatch = 1 << 16, 0.9
)

// The sorted draws are cut into cells of equal count, so that a cell's width is one over its density.
// A density with one mode has only wider cells on the outer side of any cell. So a cell far wider than
// the median one on both its sides lies between modes, however skewed or heavy the tails are.
const (
	mostCells   = 200
	cellDraws   = 6 // effective ones, which keep a width's noise far below troughWidth
	modeCells   = 3 // the fewest in a mode
	troughWidth = 8 // equal Gaussians reach it about five standard deviations apart
)
