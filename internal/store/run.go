package store

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"

	"temper.example/temper/framework"
)

// Phase chooses between a run's two sets of draws.
type Phase int

// The phases.
const (
	Kept   Phase = iota // the draws after the warm-up
	Warmup              // empty unless the run keeps them
)

// Run is a finished, stopped or live run as of one checkpoint. Nothing that a writer does
// afterwards changes it. Its methods are safe for concurrent use.
type Run struct {
	Dir string
	Checkpoint
	Status Status
	// Notices tells of damage, or of shards that are missing, for the user to see.
	Notices []string
	// Shards holds the parts of a run that was opened from several directories, in order of chain.
	// The run then has the chains of those that have got as far as draws, and the rows that they all have.
	Shards []*Run

	draws        table
	rows, warmup int
	files        []*drawsFile
}

// Open opens the run in a directory, but not the shards under it. It reads no draws, so it is quick.
// A directory that holds no run gives a [framework.InputError].
func Open(dir string) (*Run, error) {
	found, err := survey(dir)
	if err != nil {
		return nil, err
	}
	if !found.started {
		for folder, what := range map[string]string{JobsName: "shard", MPIJobName: "job"} {
			if exists(dir, folder) {
				return nil, noRun("no %s of %s has begun yet; `squeue` shows the jobs, and their logs are in %s",
					what, dir, filepath.Join(dir, folder))
			}
		}
		return nil, noRun(notARun, dir)
	}
	// A writer can remove a file between our reading its name and opening it. That looks like
	// damage, but unlike damage it does not last.
	const attempts = 50
	for attempt := 1; ; attempt++ {
		live := Live(dir)
		s, err := recoverState(dir, false)
		if errors.Is(err, ErrNoRun) && !found.marked {
			return nil, noRun(notARun, dir)
		} else if err != nil {
			return nil, err
		}
		if len(s.faults) > 0 && attempt < attempts && (live || attempt == 1) {
			closeFiles(s.files)
			continue
		}
		if s.State == Finished && filepath.Base(s.files[0].path) != PosteriorName {
			s.State = Running // the writer has one rename to go
		}
		return &Run{
			Dir: dir, Checkpoint: s.Checkpoint, Status: readStatus(dir, s.Checkpoint, live),
			Notices: s.notices(fmt.Sprintf("from which `temper resume %s` computes the same draws again", dir)),
			draws:   stackFiles(s.files), rows: s.Rows, warmup: s.Warmup, files: s.files,
		}, nil
	}
}

// Columns describes a row. It is empty if the run has no plan yet.
func (r *Run) Columns() framework.Columns { return r.Record.Columns() }

// Series is the number of series: each walker of each chain, chain by chain.
func (r *Run) Series() int { return r.Record.Series() }

// Rows is the number of draws that each series has in a phase.
func (r *Run) Rows(phase Phase) int {
	if phase == Warmup {
		return r.warmup
	}
	return r.rows - r.warmup
}

// Read fills dst column by column: the value in the c-th of the columns (places in a row) and the
// i-th of the rows goes to dst[c*rows.Len()+i]. It is quickest for many rows at once, and for the
// entries of one variable together. A file is verified when it is first read; see [ErrDamaged].
func (r *Run) Read(phase Phase, series int, rows, columns Range, dst []float64) error {
	return r.ReadStrided(phase, series, rows, columns, dst, rows.Len())
}

// ReadStrided is [Run.Read] with the columns stride apart in dst, so that the series of one column
// can be laid end to end.
func (r *Run) ReadStrided(phase Phase, series int, rows, columns Range, dst []float64, stride int) error {
	if series < 0 || series >= r.Series() || rows.Len() < 0 || columns.Len() < 0 ||
		rows.within(0, r.Rows(phase)) != rows || columns.within(0, r.Columns().Width()) != columns {
		return fmt.Errorf("series %d, rows %v and columns %v lie outside the run", series, rows, columns)
	}
	if rows.Len() == 0 || columns.Len() == 0 {
		return nil
	}
	if stride < rows.Len() || len(dst) < (columns.Len()-1)*stride+rows.Len() {
		return errors.New("the buffer is too short for the draws")
	}
	if phase == Kept {
		rows = Range{r.warmup + rows.From, r.warmup + rows.To}
	}
	return r.draws.read(series, rows, columns, dst, stride)
}

// Every returns a view of every step-th kept draw, which has no warm-up unless step is 1. It holds until r is closed.
func (r *Run) Every(step int) *Run {
	view := *r
	if step > 1 {
		view.draws, view.warmup, view.rows = thinned{r.draws, r.warmup, step}, 0, (r.Rows(Kept)+step-1)/step
	}
	return &view
}

// WriteNetCDF writes [Run.Every] step-th draw to a file like posterior.nc.
func (r *Run) WriteNetCDF(ctx context.Context, path string, step int) error {
	return r.writeCopy(ctx, path, step, nil, func(*assembly) error { return nil })
}

// writeCopy writes a file with an extension, if there is one, whose values extend supplies. After an error the file is gone.
func (r *Run) writeCopy(ctx context.Context, path string, step int, e *extension, extend func(*assembly) error) error {
	r = r.Every(step)
	a, err := newAssembly(path, r.Record, r.warmup, r.Rows(Kept), step, e)
	if err != nil {
		return err
	}
	if err = extend(a); err == nil {
		err = a.fill(ctx, r.draws, r.rows)
	}
	if err != nil {
		a.discard()
		return err
	}
	return a.out.Close()
}

// thinned is every step-th row of a table, from first on.
type thinned struct {
	table
	first, step int
}

func (t thinned) read(series int, rows, columns Range, dst []float64, stride int) error {
	together := max(blockValues/4/max(columns.Len(), 1)/t.step, 1)
	for row := rows.From; row < rows.To; row += together {
		n := min(together, rows.To-row)
		from, height := t.first+row*t.step, (n-1)*t.step+1
		scratch := borrow(height * columns.Len())
		err := t.table.read(series, Range{from, from + height}, columns, *scratch, height)
		for c := range columns.Len() {
			transpose(dst[c*stride+row-rows.From:], 0, (*scratch)[c*height:], t.step, n, 1)
		}
		scratchPool.Put(scratch)
		if err != nil {
			return err
		}
	}
	return nil
}

// Close frees the run's files.
func (r *Run) Close() error {
	closeFiles(r.files)
	for _, shard := range r.Shards {
		closeFiles(shard.files)
	}
	return nil
}
