package store

import (
	"cmp"
	"context"
	"errors"
	"os"

	"temper.example/temper/framework"
)

// blockValues is the most values in each of the writer's two buffers, unless one row has more.
const blockValues = 1 << 20

// Writer is the one process that adds to a run. Its methods must not be called at the same time.
// Writing goes on in the background, so a failure may be reported by a later call; from then on
// every call reports it, and the last checkpoint stays good.
type Writer struct {
	dir     string
	lock    *os.File
	notices []string
	record  Record
	last    Checkpoint
	// reported means that status.json, if there is one, is this writer's.
	reported bool

	rows, warmup  int    // appended so far, as in index
	buffer, spare *block // one fills while the other is written
	blockValues   int
	disk          *disk // belongs to job while that runs
	job           *task
}

// Last is the newest checkpoint, or the beginning if there is none.
func (w *Writer) Last() Checkpoint { return w.last }

// Notices tells of damage that was found on opening, for the user to see.
func (w *Writer) Notices() []string { return w.notices }

// SetRecord changes the record, as when a pilot has given the plan or a resume asks for more
// draws. Checkpoints do so too. [Writer.Append] needs a record with a plan.
func (w *Writer) SetRecord(record Record) error {
	if w.rows > 0 && shapeOf(record) != shapeOf(w.record) {
		return errors.New("the chains or columns differ from those of the stored draws")
	}
	w.record = record.completed()
	return nil
}

// Append copies the new rows of every chain, which must all have equally many.
func (w *Writer) Append(chains []framework.History) error {
	if err := w.job.failure(); err != nil {
		return err
	}
	if w.record.Plan == nil || len(chains) != w.record.Chains {
		return errors.New("draws need a record with a plan, and a history for each of its chains")
	}
	pitch := w.record.Walkers() * w.record.Columns().Width()
	warmup, kept := make([][]float64, len(chains)), make([][]float64, len(chains))
	for i, h := range chains {
		if len(h.Warmup) != len(chains[0].Warmup) || len(h.Draws) != len(chains[0].Draws) ||
			len(h.Warmup)%pitch+len(h.Draws)%pitch != 0 {
			return errors.New("the chains' histories are not equal numbers of whole rows")
		}
		warmup[i], kept[i] = h.Warmup, h.Draws
	}
	if len(warmup[0]) > 0 && w.rows > w.warmup {
		return errors.New("warm-up draws cannot follow kept ones")
	}
	w.warmup += len(warmup[0]) / pitch
	return cmp.Or(w.appendRows(warmup, pitch), w.appendRows(kept, pitch))
}

func (w *Writer) appendRows(chains [][]float64, pitch int) error {
	walkers := w.record.Walkers()
	for done, rows := 0, len(chains[0])/pitch; done < rows; {
		if err := w.makeRoom(rows - done); err != nil {
			return err
		}
		b := w.buffer
		n := min(rows-done, b.capacity-b.rows)
		_ = inParallel(len(chains)*n*pitch/(2*scratchValues), len(chains), func(i int) error {
			// A chain's walkers are consecutive series, so their columns follow one another in b too.
			transpose(b.from(i*walkers, 0)[b.rows:], b.capacity, chains[i][done*pitch:], pitch, n, pitch)
			return nil
		})
		b.rows += n
		w.rows += n
		done += n
	}
	return nil
}

// makeRoom leaves the buffer with space for at least one of the rows that are waiting.
func (w *Writer) makeRoom(waiting int) error {
	if w.buffer != nil && w.buffer.rows == w.buffer.capacity {
		if err := w.handOver(w.disk.spill); err != nil {
			return err
		}
	}
	switch extent := shapeOf(w.record); {
	case w.buffer != nil:
	case w.spare != nil:
		w.buffer = newBlock(extent, w.spare.capacity)
	default:
		// An odd height keeps the columns from competing for the same sets of the cache.
		most := w.blockValues/extent.values() | 1
		w.buffer = newBlock(extent, min(most, max(w.record.plannedRows()-w.rows, waiting)))
	}
	return nil
}

// handOver gives the buffered rows, if there are any, to a job in the background.
func (w *Writer) handOver(work func(rows *block, record Record) error) error {
	if err := w.Flush(); err != nil {
		return err
	}
	var rows *block
	if w.buffer != nil && w.buffer.rows > 0 {
		rows, w.buffer, w.spare = w.buffer, w.spare, w.buffer
	}
	record := w.record
	w.job = start(func() error {
		err := work(rows, record)
		if err != nil {
			w.disk.dropUncovered() // at once, so that a full disk has room to record the failure
		}
		return explain(err)
	})
	return nil
}

// Checkpoint starts to save c with every row appended so far, and returns while the disk works;
// [Writer.Flush] and [Writer.Close] wait for it. The caller must not change c's contents afterwards.
func (w *Writer) Checkpoint(c Checkpoint) error {
	x, err := w.indexOf(c)
	if err != nil {
		return err
	}
	if !w.reported {
		w.reported = removeFile(w.disk.path(statusName)) == nil
	}
	err = w.handOver(func(rows *block, _ Record) error { return w.disk.checkpoint(x, rows) })
	if err == nil {
		w.last = x.Checkpoint
	}
	return err
}

func (w *Writer) indexOf(c Checkpoint) (index, error) {
	if err := w.SetRecord(c.Record); err != nil {
		return index{}, err
	}
	c.Record, c.State = w.record, cmp.Or(c.State, Running)
	if c.State == Finished {
		c.State = Stopped // only posterior.nc makes a run finished
	}
	return index{Checkpoint: c, Rows: w.rows, Warmup: w.warmup}, nil
}

// Flush waits for what is being written.
func (w *Writer) Flush() error { return w.job.wait() }

// quickBlocks is the most blocks that are about as quick to finish as to checkpoint.
const quickBlocks = 6

// Finish writes posterior.nc and a last checkpoint, in the state [Finished], and removes the
// segments. If ctx ends first, or the disk fills, the run is left stopped at c.
func (w *Writer) Finish(ctx context.Context, c Checkpoint) error {
	x, err := w.indexOf(c)
	if err := cmp.Or(err, w.Flush()); err != nil {
		return err
	}
	large := w.rows*shapeOf(w.record).values() > quickBlocks*w.blockValues
	if len(w.disk.files) > 0 || large && !w.disk.draftFits(x) {
		// Assembly takes time and as much room again, so first make everything safe.
		c.State = Stopped
		if err := cmp.Or(w.Checkpoint(c), w.Flush()); err != nil {
			return err
		}
		w.buffer, w.spare = nil, nil
	} else {
		ctx = context.WithoutCancel(ctx)
	}
	return w.publish(ctx, x, w.tables())
}

// publish finishes the run with the given draws.
func (w *Writer) publish(ctx context.Context, x index, draws table) error {
	x.State = Finished
	settle, err := w.disk.publish(ctx, x, draws)
	if err != nil {
		return explain(err)
	}
	w.last, w.rows, w.warmup = x.Checkpoint, x.Rows, x.Warmup
	if w.buffer != nil && w.buffer.rows == x.Rows {
		// The closing summary is spared reading the file.
		w.disk.files[0].content = w.buffer
	}
	w.buffer, w.spare = nil, nil
	w.job = start(func() error { return explain(settle()) })
	return nil
}

// tables returns every row appended so far. No job that changes the disk's files may be running.
func (w *Writer) tables() stack {
	s := stackFiles(w.disk.files)
	if w.disk.draft != nil {
		s = append(s, w.disk.draft.layer())
	}
	if w.disk.open != nil {
		s = append(s, w.disk.open.layer())
	}
	if w.buffer != nil {
		s = append(s, layer{w.buffer, w.buffer.rows})
	}
	return s
}

// View returns the run with every row appended so far, and otherwise as of the last checkpoint. It
// holds until the writer's next Append, Checkpoint, Finish or Close, and need not be closed.
func (w *Writer) View() (*Run, error) {
	// After Finish the job only syncs, which the summary need not wait for.
	if w.last.State != Finished || w.rows != w.disk.finishedRows {
		if err := w.Flush(); err != nil {
			return nil, err
		}
	}
	c := w.last
	c.Record = w.record
	return &Run{Dir: w.dir, Checkpoint: c, Status: statusOf(c), draws: w.tables(), rows: w.rows, warmup: w.warmup}, nil
}

// Close waits for what is being written, drops rows that no checkpoint covers, and frees the
// directory. A second call does nothing.
func (w *Writer) Close() error {
	if w.lock == nil {
		return nil
	}
	err := w.job.wait()
	w.disk.close()
	err = cmp.Or(err, w.lock.Close())
	w.lock = nil
	return err
}
