package store

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
)

const (
	// draftValues bounds a draft, since a signal may have to wait while one is copied to a segment.
	draftValues = 64 << 20
	// draftRun is the fewest values that a write to a draft should hold on average.
	draftRun = 512
)

// draft is a file in ArviZ's layout that is being filled, in order of row. A run that ends before
// its first checkpoint can write to one as it goes, and so write its draws once instead of twice.
type draft struct {
	*posteriorLayout
	file  *os.File
	rows  int // written so far
	flush flusher
	head  uint32
	body  jigsaw
}

// suitsDraft reports whether a run is worth drafting in blocks of the given height.
func suitsDraft(record Record, height int) bool {
	extent := shapeOf(record)
	return record.plannedRows() <= draftValues/extent.values() && height*extent.width >= draftRun*len(record.Columns())
}

// newDraft lays out a file, each of whose rows stands for step draws. After an error the file is gone.
func newDraft(path string, record Record, warmupRows, keptRows, step int) (d *draft, err error) {
	d = new(draft)
	if d.posteriorLayout, err = layOutPosterior(path, record, warmupRows, keptRows, step); err == nil {
		d.file, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err != nil {
		os.Remove(path)
		return nil, err
	}
	if err := d.frame(); err != nil {
		d.discard()
		return nil, err
	}
	return d, nil
}

// frame writes the axes' labels, and takes the checksums of all that is not draws.
func (d *draft) frame() (err error) {
	if d.body.size, d.head, err = readHead(d.file); err != nil {
		return err
	}
	if d.body.size >= sendBytes {
		reserve(d.file, d.body.size)
	}
	for _, labels := range d.labels {
		if err := labels.write(d.file); err != nil {
			return err
		}
	}
	holes, series := [][2]int64{{d.body.size, d.body.size}}, d.record.Series()
	for _, phase := range d.phases {
		t := phaseTable{d.file, d.record.Columns(), phase}
		for i, offset := range phase.Offsets {
			holes = append(holes, [2]int64{offset, t.place(i, series, 0, 0)})
		}
	}
	slices.SortFunc(holes, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	from := int64(headSize)
	for _, hole := range holes {
		if hole[0] < headSize && hole[0] < hole[1] {
			return fmt.Errorf("this HDF5 library puts draws at byte %d, and temper needs them after %d", hole[0], headSize)
		}
		if err := d.body.read(d.file, from, hole[0]); err != nil {
			return err
		}
		from = max(from, hole[1])
	}
	return nil
}

// entry describes a complete draft.
func (d *draft) entry() fileEntry {
	return fileEntry{
		Name: strings.TrimSuffix(filepath.Base(d.file.Name()), tempSuffix),
		Size: d.body.size, Head: d.head, Body: d.body.sum.Load(), Rows: d.rows, Phases: d.phases,
	}
}

// room is the number of rows still to be written.
func (d *draft) room() int { return d.phases[0].Rows + d.phases[1].Rows - d.rows }

// fits reports whether the draft, once filled, is the posterior.nc of a checkpoint.
func (d *draft) fits(x index) bool {
	return d != nil && x.Warmup == d.phases[0].Rows && x.Rows == d.rows+d.room() && reflect.DeepEqual(x.Record, d.record)
}

// layer reads what has been written so far.
func (d *draft) layer() layer {
	return layer{posteriorTable(d.file, d.record.Columns(), d.phases), d.rows}
}

// fill writes the rows of source that the draft does not have yet, up to the given one.
func (d *draft) fill(ctx context.Context, source table, end int, run schedule) error {
	// A band of rows is done with before the next is begun, so the cache holds the draws only once.
	const bandValues, fewestRows = 2 << 20, 256
	extent := shapeOf(d.record)
	band, first := max(bandValues/max(extent.values(), 1), fewestRows), 0
	for _, phase := range d.phases {
		t := phaseTable{d.file, d.record.Columns(), phase}
		for last := min(end, first+phase.Rows); d.rows < last; {
			rows := Range{d.rows, min(d.rows+band, last)}
			tiles := t.tiles(extent.series, rows.within(first, phase.Rows))
			if err := run(len(tiles), func(i int) error { return cmp.Or(t.write(tiles[i], source, first, d), ctx.Err()) }); err != nil {
				return err
			}
			if s, ok := source.(stack); ok {
				s.uncache(rows)
			}
			d.rows = rows.To
		}
		first += phase.Rows
	}
	return nil
}

// complete writes the rest of the rows, and leaves the file open but not yet synced. After an error
// the file is gone.
func (d *draft) complete(ctx context.Context, source table) error {
	err := cmp.Or(d.fill(ctx, source, d.rows+d.room(), twoAtOnce), d.flush.wait())
	if err != nil {
		d.discard()
	}
	return err
}

func (d *draft) discard() {
	_ = d.flush.wait()
	d.file.Close()
	os.Remove(d.file.Name())
}

// startDraft begins the posterior.nc of a run with the given numbers of rows.
func (d *disk) startDraft(record Record, warmupRows, rows int) (err error) {
	d.serial++
	d.draft, err = newDraft(d.path(segmentName(d.serial)+tempSuffix), record, warmupRows, rows-warmupRows, 1)
	return err
}

// abandonDraft moves the rows of the draft, if there is one, to a segment.
func (d *disk) abandonDraft(record Record) error {
	if d.draft == nil {
		return nil
	}
	d.serial++
	f, err := copyToSegment(d.ctx, d.dir, d.serial, record, d.draft.layer())
	if err == nil {
		d.draft.discard()
		d.files, d.draft = append(d.files, f), nil
	}
	return err
}
