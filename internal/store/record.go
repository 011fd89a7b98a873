package store

import (
	"errors"
	"path/filepath"
	"strconv"

	"temper.example/temper/framework"
)

// Format is the version of the directory's layout that this package writes, and the newest it reads.
const Format = 1

var (
	// ErrNoRun matches the error for a directory that is absent or holds no run yet. That error is
	// also a [framework.InputError].
	ErrNoRun = errors.New("no run")
	// ErrDamaged matches the error for stored draws that fail their checksum. After it, close the
	// [Writer] and call [Resume] again, which goes back to the last good state.
	ErrDamaged = errors.New("damaged")
)

// Record says what a run is. It may change on a resume.
type Record struct {
	// Format is set by the store.
	Format int `json:"format"`
	// Version is temper's.
	Version string `json:"version"`
	// LastEdition is the [framework.LatestEdition] of the temper that last worked on the run.
	LastEdition int `json:"last_edition,omitempty"`
	// Config is the resolved config, and ConfigPath the file that it came from.
	Config     string `json:"config"`
	ConfigPath string `json:"config_path"`
	// RunPath is where this directory was when it was written, which tells when both have moved.
	RunPath string `json:"run_path,omitempty"`
	Seed    uint64 `json:"seed"`
	// Hashes holds those of the data and the plugins, by name.
	Hashes map[string]string `json:"hashes,omitempty"`
	// Identity holds, by config key, everything that decides the draws (the data's hash included)
	// and nothing that may change on a resume. Shards of one run agree in it.
	Identity map[string]string `json:"identity,omitempty"`

	// TotalChains counts the chains of the whole run. This directory holds Chains of them, from
	// FirstChain on, counting from 0.
	TotalChains int `json:"total_chains"`
	FirstChain  int `json:"first_chain"`
	Chains      int `json:"chains"`
	// Draws is the most draws to keep for each chain, after thinning.
	Draws      int  `json:"draws"`
	Thin       int  `json:"thin"`
	KeepWarmup bool `json:"keep_warmup"`

	// Plan is nil until a pilot has ended.
	Plan     *framework.Plan `json:"plan,omitempty"`
	Warnings []string        `json:"warnings,omitempty"`
	Labels   Labels          `json:"labels,omitzero"`
	// ImproperPrior says that the prior's integral may be infinite.
	ImproperPrior bool `json:"improper_prior,omitempty"`
	// PriorError is the standard error of the constant that normalises the prior. It adds to that of any evidence.
	PriorError float64 `json:"prior_error,omitempty"`
	// MixedPrior is as in [framework.Spec].
	MixedPrior string `json:"mixed_prior,omitempty"`
	// Approximations are the model's.
	Approximations []framework.Approximation `json:"approximations,omitempty"`
	// Observed says what the likelihood is a density of, if the model knows.
	Observed []framework.Observed `json:"observed,omitempty"`
	// Flaws are faults of the model that only an older temper let through. They rule out convergence.
	Flaws []string `json:"flaws,omitempty"`
	// Probes are points beyond the draws, which show an edit that raises the likelihood.
	Probes []Probe `json:"probes,omitempty"`
	// DataNotes tells of the rows of the data file that were left out, DroppedRows of them for missing values.
	DataNotes   []string `json:"data_notes,omitempty"`
	DroppedRows int      `json:"dropped_rows,omitempty"`
}

// Probe is a point at which the log likelihood lies far below Ceiling.
type Probe struct {
	X       []float64 `json:"x"`
	Ceiling float64   `json:"ceiling"`
}

// EditionKey is the entry of Identity for the edition of temper's defaults. The first edition has none.
const EditionKey = "the edition of temper that began them"

// Edition is the [framework.LatestEdition] of the temper that began the run.
func (r Record) Edition() int {
	edition, _ := strconv.Atoi(r.Identity[EditionKey])
	return max(edition, 1)
}

// PriorOnly reports whether the run left the likelihood out.
func (r Record) PriorOnly() bool { return r.Identity["prior_only"] != "" }

// Sharded reports whether the directory holds only some of the run's chains.
func (r Record) Sharded() bool { return r.Chains < r.TotalChains }

// MovedConfig is where the config would be if it had moved together with the run, which is now in dir.
func (r Record) MovedConfig(dir string) string {
	dir, absErr := filepath.Abs(dir)
	way, err := filepath.Rel(r.RunPath, r.ConfigPath)
	if absErr != nil || err != nil {
		return r.ConfigPath
	}
	return filepath.Join(dir, way)
}

// Columns describes a row. It is empty until the plan is known.
func (r Record) Columns() framework.Columns {
	if r.Plan == nil {
		return nil
	}
	return r.Plan.Columns
}

// Walkers is the number of series that each chain gives.
func (r Record) Walkers() int {
	if r.Plan == nil {
		return 1
	}
	return max(r.Plan.Walkers, 1)
}

// Series is the length of the output's chain axis: each walker of each chain, chain by chain.
func (r Record) Series() int { return r.Chains * r.Walkers() }

// plannedRows is the number of rows that a series has if the run takes all its draws.
func (r Record) plannedRows() int {
	if !r.KeepWarmup || r.Plan == nil {
		return r.Draws
	}
	thin := max(r.Thin, 1)
	return r.Draws + (r.Plan.Warmup+thin-1)/thin
}

// State is what a run is doing.
type State string

// The states of a run.
const (
	Running  State = "running"
	Stopped  State = "stopped"
	Failed   State = "failed"
	Finished State = "finished"
)

// Checkpoint is all that a run needs, besides its draws, to go on. With no States and no Pilot it
// stands for the beginning.
type Checkpoint struct {
	Record Record `json:"record"`
	// Iteration counts the iterations that every chain has done, warm-up included.
	Iteration int `json:"iteration"`
	// States and Tallies have an entry for each of the directory's chains, or none.
	States  [][]byte          `json:"-"`
	Tallies []framework.Tally `json:"tallies,omitempty"`
	// Pilot is the state of the pilot, if there is one.
	Pilot            []byte `json:"-"`
	PilotEvaluations int    `json:"pilot_evaluations"`
	// Elapsed is the time spent, in seconds, over all resumes.
	Elapsed float64 `json:"elapsed"`
	Seconds Seconds `json:"seconds,omitzero"`
	// CPU is the class of processor that made the draws.
	CPU   string `json:"cpu"`
	State State  `json:"state"`
	// Reason says why the run stopped or finished.
	Reason string `json:"reason,omitempty"`
}

// markedError is an error that also matches one of this package's.
type markedError struct {
	error
	mark error
}

func (e markedError) Unwrap() []error { return []error{e.error, e.mark} }

// noRun is an input error that matches [ErrNoRun].
func noRun(format string, args ...any) error {
	return markedError{framework.Invalid("", format, args...), ErrNoRun}
}

const notARun = "%s holds no temper run; name the directory that `temper run` wrote"
