package trace

// The sizes at which one way to compute gives way to another. They rest on a vector operation costing
// about as much to call as eight scalar instructions.
const (
	leastWidth = 8    // numbers that repay a vector operation, such as the lanes in the average step of a recurrence
	fewSteps   = 12   // a recurrence this short stays in the graph, where the rewrites can see it
	manySteps  = 4000 // beyond this the graph takes too long to build, unless the steps are very wide
	mostForms  = 8    // into which the terms of one site are parted, each to be vectors of its own

	leastMarkovSteps = 16 // in the average chain, to repay the dozens of small operations that each chain then takes
)

// Bounds on searches, which keep the time to load in proportion to the work. Passing one loses only speed.
const (
	mostSearched = 128    // groups of a site, for one that a new lane can join
	mostCompared = 64     // demands on a batch, for one that is the same as a new one
	mostRetraced = 8      // groups of a site, for one whose whole arrays were worked out in the same way,
	retraceDepth = 16     // going back through so many operations,
	retraceWork  = 256    // and so many operands for each entry
	trialLanes   = 20_000 // lanes, for copies; the search goes on if a quarter were
	longRun      = 4096   // lanes after which an argument is sought in the data, to share its storage
	mostTerms    = 8      // that are added to a node of a trellis before it is next used
	longestLag   = 16     // from the start of the data, as in an autoregression
)

// Bounds on what a worker keeps. When one is reached it starts afresh.
const (
	mostKernels = 1024
	mostTaped   = 1 << 18 // instructions and operands of all paths, which take about 10 MB
)
