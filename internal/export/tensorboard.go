package export

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// boardFolder is where a run writes its own events.
const boardFolder = "tensorboard"

// eventsPath names a series' file. TensorBoard shows each folder as one line of a plot.
func eventsPath(dir string, r store.Record, series int) string {
	return filepath.Join(dir, fmt.Sprintf("chain-%d", firstSeries(r)+series), "events.out.tfevents.0.temper")
}

func writeTensorBoard(ctx context.Context, j Job) (string, error) {
	info, err := os.Stat(j.Path)
	if err == nil && !info.IsDir() {
		return "", framework.Invalid("", "%s is a file, and TensorBoard's events need a folder; give -o another path", j.Path)
	}
	if own, _ := os.Stat(filepath.Join(j.Run.Dir, boardFolder)); os.SameFile(info, own) && store.Live(j.Run.Dir) {
		return "", framework.Invalid("", "the run is writing to %s; point TensorBoard there, or export to another path", j.Path)
	}
	e := newEventEncoder(j.Run.Record)
	for series := range j.Run.Series() {
		err := j.replaceText(eventsPath(j.Path, j.Run.Record, series), func(out *bufio.Writer) error {
			if _, err := out.Write(fileHeader()); err != nil {
				return err
			}
			if j.Step == 1 {
				return e.writeStored(ctx, out, j.Run, series, 0)
			}
			return j.EachDraw(ctx, series, e.columns, e.writeTo(out, store.Kept))
		})
		if err != nil {
			return "", err
		}
	}
	return j.Path, nil
}

func (e *eventEncoder) writeTo(out *bufio.Writer, phase store.Phase) func(row int, values []float64) error {
	return func(row int, values []float64) error {
		_, err := out.Write(e.encode(e.iteration(phase, row), values))
		return err
	}
}

// writeStored writes the events of a series' stored rows, warm-up first, but for the first few.
func (e *eventEncoder) writeStored(ctx context.Context, out *bufio.Writer, run *store.Run, series, skipped int) error {
	for _, phase := range []store.Phase{store.Warmup, store.Kept} {
		read := func(rows, columns store.Range, dst []float64) error {
			return run.Read(phase, series, rows, columns, dst)
		}
		if err := eachRow(ctx, store.Range{From: skipped, To: run.Rows(phase)}, e.columns, read, e.writeTo(out, phase)); err != nil {
			return err
		}
		skipped = max(skipped-run.Rows(phase), 0)
	}
	return nil
}

// Board writes a live run's events, as its draws are made, under the run's directory. It keeps no
// file open, since an ensemble may have thousands of series.
type Board struct {
	*eventEncoder
	dir  string
	rows map[store.Phase]int
	out  *bufio.Writer
}

// OpenBoard brings the events into line with the draws of a run that has a plan: it drops those
// that a killed run wrote after its last checkpoint, and adds those that are missing.
func OpenBoard(ctx context.Context, run *store.Run) (*Board, error) {
	b := &Board{
		eventEncoder: newEventEncoder(run.Record),
		dir:          filepath.Join(run.Dir, boardFolder),
		rows:         map[store.Phase]int{store.Warmup: run.Rows(store.Warmup), store.Kept: run.Rows(store.Kept)},
		out:          bufio.NewWriterSize(nil, 64<<10),
	}
	for series := range run.Series() {
		if err := os.MkdirAll(filepath.Dir(eventsPath(b.dir, b.record, series)), 0o777); err != nil {
			return nil, err
		}
		err := b.extend(series, func(file *os.File) error {
			kept, err := b.trim(file)
			if err != nil {
				return err
			}
			return b.writeStored(ctx, b.out, run, series, kept)
		})
		if err != nil {
			return nil, err
		}
	}
	return b, nil
}

// extend runs fill with b.out at the end of a series' file.
func (b *Board) extend(series int, fill func(*os.File) error) error {
	file, err := os.OpenFile(eventsPath(b.dir, b.record, series), os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	b.out.Reset(file)
	if err = fill(file); err == nil {
		err = b.out.Flush()
	}
	return errors.Join(err, file.Close())
}

// trim cuts a file down to the events of stored rows, and returns their number.
func (b *Board) trim(file *os.File) (int, error) {
	info, err := file.Stat()
	if err != nil {
		return 0, err
	}
	header, warmup := fileHeader(), b.rows[store.Warmup]
	kept := min((int(info.Size())-len(header))/len(b.template), warmup+b.rows[store.Kept])
	if kept > 0 {
		step := b.iteration(store.Warmup, kept-1)
		if kept > warmup {
			step = b.iteration(store.Kept, kept-1-warmup)
		}
		last, end := make([]byte, len(b.template)), int64(len(header)+kept*len(b.template))
		if _, err := file.ReadAt(last, end-int64(len(last))); err == nil && b.matches(last, step) {
			return kept, file.Truncate(end)
		}
	}
	if err := file.Truncate(0); err != nil {
		return 0, err
	}
	_, err = b.out.Write(header)
	return 0, err
}

// Append writes the events for the histories that [store.Writer.Append] is given.
func (b *Board) Append(chains []framework.History) error {
	width, walkers, values := b.record.Columns().Width(), b.record.Walkers(), make([]float64, len(b.columns))
	for _, phase := range []store.Phase{store.Warmup, store.Kept} {
		rowsOf := func(chain int) []float64 {
			if phase == store.Warmup {
				return chains[chain].Warmup
			}
			return chains[chain].Draws
		}
		write, count := b.writeTo(b.out, phase), len(rowsOf(0))/(width*walkers)
		for series := 0; series < len(chains)*walkers && count > 0; series++ {
			err := b.extend(series, func(*os.File) (err error) {
				for i := 0; i < count && err == nil; i++ {
					row := rowsOf(series / walkers)[(i*walkers+series%walkers)*width:]
					for k, c := range b.columns {
						values[k] = row[c.Offset]
					}
					err = write(b.rows[phase]+i, values)
				}
				return err
			})
			if err != nil {
				return err
			}
		}
		b.rows[phase] += count
	}
	return nil
}
