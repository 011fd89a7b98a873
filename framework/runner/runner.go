// Package runner is `temper run`, `resume` and `check` as a library.
package runner

import (
	"context"
	"io"

	"temper.example/temper/internal/check"
	"temper.example/temper/internal/run"
)

type (
	// Job says what to run, and where. Registry and Config are required. Set, Dir, Workers, Shard,
	// InitFrom and Quiet are the command's flags; Summary and Log are its two output streams.
	Job = run.Job
	// Shard is share number Index, counted from 1, of Count.
	Shard = run.Shard
	// Result describes a finished run: its Dir, the Draws of each chain, the Reason why there are no
	// more, and the chains' Tallies.
	Result = run.Result
)

// ErrStopped matches the error of a run that its context, or its time limit, stopped at a
// checkpoint. Running the same job again continues it.
var ErrStopped = run.ErrStopped

// Run starts the job's run, or continues the one in its directory. It changes nothing about a run
// that has finished. Bad input and a refused resume give a framework.InputError.
func Run(ctx context.Context, job Job) (*Result, error) { return run.Run(ctx, job) }

// Resume continues the run in the job's directory, from the config recorded there.
func Resume(ctx context.Context, job Job) (*Result, error) { return run.Resume(ctx, job) }

// Check does all that comes before a run's first iteration, tests and times the model, and prints
// the plan to out. It writes no file.
func Check(ctx context.Context, job Job, out io.Writer) error { return check.Run(ctx, job, out) }
