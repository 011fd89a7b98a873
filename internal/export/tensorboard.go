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
	e := newEventWriter(j.Run.Record, j.Step)
	for series := range j.Run.Series() {
		err := j.replaceText(eventsPath(j.Path, j.Run.Record, series), func(out *bufio.Writer) error {
			return e.writeStored(ctx, out, j.Run.Every(j.Step), series, 0)
		})
		if err != nil {
			return "", err
		}
	}
	return j.Path, nil
}

// Board writes a live run's events, as its draws are made, under the run's directory. It keeps no
// file open, since an ensemble may have thousands of series.
type Board struct {
	// events counts those in each file. It is 0 until the files have been read.
	events int
}

// Update brings the events into line with the draws of a run that has a plan. It adds those that are
// missing, and at first it drops those that a killed run wrote after its last checkpoint.
func (b *Board) Update(ctx context.Context, run *store.Run) error {
	e, wanted := newEventWriter(run.Record, 1), 1+run.Rows(store.Warmup)+run.Rows(store.Kept)
	for series := 0; series < run.Series() && b.events < wanted; series++ {
		path := eventsPath(filepath.Join(run.Dir, boardFolder), run.Record, series)
		if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
			return err
		}
		file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_APPEND, 0o666)
		if err != nil {
			return err
		}
		kept := b.events
		if kept == 0 {
			var length int64
			kept, length = wholeEvents(file, wanted)
			err = file.Truncate(length)
		}
		if err == nil {
			err = buffered(file, func(out *bufio.Writer) error { return e.writeStored(ctx, out, run, series, kept) })
		}
		if err := errors.Join(err, file.Close()); err != nil {
			return err
		}
	}
	b.events = wanted
	return nil
}
