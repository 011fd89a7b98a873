package autodiff

// None of these changes a value but for rounding. "Gain" is how many times slower a gradient is without the rewrite, at most,
// among 220 programs from posteriordb and brms. Two rewrites are not there for such programs' speed: that of log gammas
// keeps digits, and tiles bound a worker's memory.

// A tall matrix is worked on a column at a time. Gain: 3, for correlated outcomes.
const (
	mostColumns        = 32
	leastRowsPerColumn = 16      // with fewer, the calls would cost more than they save
	fewCoefficients    = 128     // with more, one product of matrices is quicker than one for each column
	mostSolved         = 10      // columns of a triangular solve, since the graph grows as their square
	mostCombined       = 1 << 22 // numbers in columns of data that are copied into one matrix
)

// Repeated rows are summed once, and each branch that data choose on its own rows. Gains: 9 and 2.
const (
	fewestRepeatedRows = 32
	leastRepeats       = 3       // on average
	mostDistinctRows   = 1 << 15 // which bounds the time and memory spent on finding none
)

// A sum of squares shrinks to a triangular factor if that is cheaper by these rough costs of a gradient, in
// units of one entry of a constant matrix. Gain: 70, growing with the rows.
const (
	gatherCost      = 8    // an entry picked by index
	passCost        = 3    // an entry of a vector operation
	callCost        = 100  // starting an operation
	worthReducing   = 0.8  // of the direct cost, since the costs are rough
	gradientsRepaid = 4000 // in which the factorisation must pay for itself
	factoredRows    = 256  // at a time, so that they stay in cache
)

// A linear predictor is packed into one matrix. That copies data, and large tables are limited by memory's speed anyway.
// Gain: 1.2.
const (
	mostPackedRows = 1 << 16
	mostPacked     = 1 << 22
)

// Scalar terms of one form become a vector. Gain: 1.3, and more for a density written a number at a time in Go.
const (
	fewestVectorised = 8   // for fewer, the calls would cost more than they save
	largestForm      = 256 // operations, so that the steps of a recurrence are left alone
)

// Bounds on searches, which keep the time to build in proportion to the graph.
const (
	mostTerms = 2000 // of a linear predictor, whose shared parts could multiply out without end
	fewPieces = 64   // of a concatenation that a view looks through; a loop over more would be quadratic
)

// Sizes that follow from the caches: 48 kB and 1 MB on the processor that they were measured on.
const (
	tileRows       = 4096
	manyRows       = 2 * tileRows // that are worked on by tiles
	mostCopied     = 4            // numbers for which an instruction each is quicker than a call
	mostGathered   = 4 * tileRows // entries of a transpose that uses the gather kernel, which is five times as quick
	transposedBand = 64           // rows of a larger one that stay in cache while their columns are read
)

// A Cholesky factor goes by panels of columns. Gain: 1.5 at 100 rows, and 2 at 250.
const (
	leastPanelled = 32 // rows
	panelColumns  = 8
)
