package framework

import (
	"context"
	"log/slog"
)

// AutoWarmup is the SamplerSetup.Warmup that chooses a warm-up that suits the proposals.
const AutoWarmup = -1

// LatestEdition rises whenever a change of defaults would leave saved chains unable to go on.
const LatestEdition = 2

// SamplerSetup is what a sampler is built from. Input errors from it carry whole config keys, such
// as {"proposal", "0", "std"} or {"sampler", "betas"}.
type SamplerSetup struct {
	Options Options
	// Model returns the instance for a worker, counted from 0; it must have a prior. It is called
	// from several goroutines, and again for the same worker by a pilot. The caller closes the models.
	Model func(worker int) (Model, error)
	// Moves run in order in each iteration. None means NUTS with a gradient, else the learned mixture.
	Moves []Move
	// Proposals is where the default moves are looked up by name. Those that it lacks are built in.
	Proposals Catalogue[ProposalEntry]
	// Edition picks the default moves and the stored statistics, so that a run goes on as it began.
	// Zero means LatestEdition.
	Edition int
	// Findings are those of the sampler's finished [Pilot]. Without them New runs the pilot itself.
	Findings []byte

	Seed uint64
	// Chains is the number of chains (default 1). They are numbered from FirstChain, and a chain's
	// draws depend on its number and not on which others run beside it.
	Chains, FirstChain int
	// Warmup is the number of iterations that adapt, or AutoWarmup.
	Warmup int
	// Workers is the most goroutines, and model instances, to use (default 1).
	Workers int
	// Reserve, if set, is told how many walkers are about to be made, over all chains and temperatures,
	// and whether their moves use gradients. An error from it refuses the run.
	Reserve func(walkers int, gradient bool) error

	// Thin keeps every Thin-th iteration in the history (default 1).
	Thin int
	// KeepWarmup and KeepHot add the warm-up, and every temperature, to the history.
	KeepWarmup, KeepHot bool

	// Logger, if set, gets a record from each chain every LogEvery iterations.
	Logger   *slog.Logger
	LogEvery int
}

// Move is a proposal applied to a block of parameters.
type Move struct {
	Proposal ProposalEntry
	Options  Options
	// HotOptions, unless empty, replaces Options at every temperature but the coldest.
	HotOptions Options
	// Params names the block. None means all that no other move names.
	Params []string
	// Weight is the number of steps in each iteration that it runs (default 1). It may be a fraction.
	Weight float64
	// Every runs the move on every Every-th iteration (default 1).
	Every int
	// Joint is a label: jumps that share one face a single accept test.
	Joint string
}

// Sampler advances chains, and knows nothing of files. Its methods and its chains' must not be
// called at the same time.
type Sampler interface {
	// Advance runs n iterations of the given chains, by place in Chains, or of all if none is given.
	// A chain first finds its starting points, so n = 0 does only that. After an error, a cancelled
	// context included, the chains must be restored before they advance again.
	Advance(ctx context.Context, n int, chains ...int) error
	// Remaining is the most iterations before every chain has made so many draws. At 0 it is done.
	Remaining(draws int) int
	Chains() []Chain
	Plan() Plan
}

// Recorder is all that a run needs of a chain: its rows, its counts and its state.
type Recorder interface {
	// Iteration is the number of iterations done, warm-up included.
	Iteration() int
	Tally() Tally
	// Points lists the read-only points that the state holds, those of the stored series first.
	Points() []*Point
	// History returns the draws since DropHistory. It is read-only and holds until the chain advances.
	History() History
	// AppendHistory adds the draws that a copy of the chain made elsewhere.
	AppendHistory(History)
	// DropHistory forgets the stored draws, and changes nothing that follows.
	DropHistory()
	// Stateful covers everything but the history. Use [Save] and [Load].
	Stateful
}

// Chain is one independent chain, with its ladder of temperatures (coldest first) and their walkers.
type Chain interface {
	Recorder
	// Point is where a walker stands. It is read-only and holds until the chain advances.
	Point(temperature, walker int) *Point
	// SetPosition moves a walker to x.
	SetPosition(temperature, walker int, x []float64) error
	// Proposal returns a walker's instance of one of Plan.Moves.
	Proposal(temperature, walker, move int) Proposal
	// Rewind makes a loaded chain the start of a new run: it keeps positions, ladder and tuning,
	// evaluates the points again, and takes its counts and random streams from its own setup.
	Rewind() error
}

// Pilot is a seeded run that learns what all chains share, such as a ladder or a fitted proposal.
type Pilot interface {
	// Advance runs up to n iterations and reports whether it has learned enough.
	Advance(ctx context.Context, n int) (done bool, err error)
	// Findings is what a finished pilot has learned, as saved state that only its sampler reads.
	Findings() ([]byte, error)
	// Evaluations counts the model calls so far.
	Evaluations() int
	Stateful
}

// Plan is what a sampler will do, with every default resolved.
type Plan struct {
	Warmup       int           `json:"warmup"`
	Temperatures int           `json:"temperatures"`
	Walkers      int           `json:"walkers"`
	Workers      int           `json:"-"`
	Moves        []PlannedMove `json:"moves"`
	// Columns describes a row of the history.
	Columns Columns `json:"columns"`
	// Search is nil unless the run began with a search for modes.
	Search *Search `json:"search,omitempty"`
	// Peaks is nil unless climbs before NUTS met several optima.
	Peaks *Peaks `json:"peaks,omitempty"`
	// NoEvidence says why the run gives no evidence; it is empty if the run gives one.
	NoEvidence string `json:"no_evidence,omitempty"`
}

// PlannedMove describes a move, or several jumps under one accept test.
type PlannedMove struct {
	Name   string   `json:"name"`
	Params []string `json:"params"`
	Weight float64  `json:"weight"`
	Every  int      `json:"every"`
}
