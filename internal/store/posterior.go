package store

import (
	"context"
	"errors"
	"os"
	"runtime"
	"sort"

	"golang.org/x/sync/errgroup"

	"temper.example/temper/framework"
)

// phaseTable reads and writes one phase of posterior.nc, where each column is a dataset with the
// axes series, row and entry.
type phaseTable struct {
	file    *os.File
	columns framework.Columns
	phaseEntry
}

func posteriorTable(file *os.File, columns framework.Columns, phases []phaseEntry) stack {
	var s stack
	for _, phase := range phases {
		s = append(s, layer{phaseTable{file, columns, phase}, phase.Rows})
	}
	return s
}

// place is the offset in the file of an entry of the i-th column.
func (t phaseTable) place(i, series, row, entry int) int64 {
	c := t.columns[i]
	return t.Offsets[i] + int64(((series*t.Rows+row)*c.Size()+entry)*encodingOf(c).size)
}

func (t phaseTable) read(series int, rows, columns Range, dst []float64, stride int) error {
	i := sort.Search(len(t.columns), func(i int) bool { return t.columns[i].Offset > columns.From }) - 1
	for ; i < len(t.columns) && t.columns[i].Offset < columns.To; i++ {
		c := t.columns[i]
		entries := columns.within(c.Offset, c.Size())
		if err := t.readColumn(i, series, rows, entries, dst[(c.Offset+entries.From-columns.From)*stride:], stride); err != nil {
			return err
		}
	}
	return nil
}

func (t phaseTable) readColumn(i, series int, rows, entries Range, dst []float64, stride int) error {
	size, code := t.columns[i].Size(), encodingOf(t.columns[i])
	fetch := func(values []float64, row int) error {
		err := readAt(t.file, code.stored(values), t.place(i, series, row, entries.From))
		code.decode(values)
		return err
	}
	if size == 1 {
		return fetch(dst[:rows.Len()], rows.From)
	}
	// Where over a page lies between the wanted parts of two rows, it pays to fetch each alone.
	const page, fewestRows = 512, 8
	pitch, apart := size, size-entries.Len() > page
	if apart {
		pitch = entries.Len()
	}
	together := min(rows.Len(), max(scratchValues/pitch, min(fewestRows, blockValues/pitch), 1))
	scratch := borrow(together * pitch)
	defer scratchPool.Put(scratch)
	for row := rows.From; row < rows.To; row += together {
		n := min(together, rows.To-row)
		var err error
		if apart {
			for k := 0; k < n && err == nil; k++ {
				err = fetch((*scratch)[k*pitch:][:pitch], row+k)
			}
		} else {
			err = fetch((*scratch)[:(n-1)*pitch+entries.Len()], row)
		}
		if err != nil {
			return err
		}
		transpose(dst[row-rows.From:], stride, *scratch, pitch, n, entries.Len())
	}
	return nil
}

// tile is the unit of assembly: some whole columns of some rows of a series.
type tile struct {
	series        int
	rows, columns Range // columns are places in Columns, not in a row
}

// span is the place in a row of the given columns.
func (t phaseTable) span(columns Range) Range {
	last := t.columns[columns.To-1]
	return Range{t.columns[columns.From].Offset, last.Offset + last.Size()}
}

// tiles covers the phase with pieces that are long both to read from a segment and to write.
func (t phaseTable) tiles(series int, visit func(tile) bool) {
	const tileValues, tileWidth = 128 << 10, 128
	for from, to := 0, 0; from < len(t.columns); from = to {
		for to = from + 1; to < len(t.columns) && t.span(Range{from, to + 1}).Len() <= tileWidth; {
			to++
		}
		width := t.span(Range{from, to}).Len()
		height := max(tileValues/width, min(32, blockValues/2/width), 1)
		for row := 0; row < t.Rows; row += height {
			for s := range series {
				if !visit(tile{s, Range{row, min(row+height, t.Rows)}, Range{from, to}}) {
					return
				}
			}
		}
	}
}

// write copies a tile from source, whose rows from first on belong to this phase.
func (t phaseTable) write(p tile, source table, first int, flush *flusher) error {
	span, height := t.span(p.columns), p.rows.Len()
	scratch := borrow(span.Len() * height)
	defer scratchPool.Put(scratch)
	if err := source.read(p.series, Range{first + p.rows.From, first + p.rows.To}, span, *scratch, height); err != nil {
		return err
	}
	for i := p.columns.From; i < p.columns.To; i++ {
		c := t.columns[i]
		values := (*scratch)[(c.Offset-span.From)*height:][:c.Size()*height]
		if err := t.writeColumn(i, p, values); err != nil {
			return err
		}
	}
	return flush.wrote(t.file, 8*len(*scratch))
}

func (t phaseTable) writeColumn(i int, p tile, values []float64) error {
	if size := t.columns[i].Size(); size > 1 {
		turned := borrow(len(values))
		defer scratchPool.Put(turned)
		transpose(*turned, size, values, p.rows.Len(), size, p.rows.Len())
		values = *turned
	}
	code := encodingOf(t.columns[i])
	code.encode(values)
	_, err := t.file.WriteAt(code.stored(values), t.place(i, p.series, p.rows.From, 0))
	return err
}

// assemble streams draws into a new file in ArviZ's layout, and returns it open but not yet synced.
// Each row of source stands for step draws. After an error the file is gone.
func assemble(ctx context.Context, path string, record Record, source table, warmupRows, keptRows, step int) (*os.File, []phaseEntry, error) {
	layout, err := layOutPosterior(path, record, warmupRows, keptRows, step)
	var file *os.File
	if err == nil {
		file, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err == nil {
		if err = layout.fill(ctx, file, source); err == nil {
			return file, layout.phases, nil
		}
		file.Close()
	}
	os.Remove(path)
	return nil, nil, err
}

func (l *posteriorLayout) fill(ctx context.Context, file *os.File, source table) error {
	for _, labels := range l.labels {
		if err := labels.write(file); err != nil {
			return err
		}
	}
	// Writes to one file take turns, so more workers would only take memory.
	const mostWorkers = 3
	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(min(runtime.GOMAXPROCS(0), mostWorkers))
	var flush flusher
	next := 0
	for _, phase := range l.phases {
		t, first := phaseTable{file, l.record.Columns(), phase}, next
		t.tiles(l.record.Series(), func(p tile) bool {
			group.Go(func() error { return t.write(p, source, first, &flush) })
			return groupCtx.Err() == nil
		})
		next += phase.Rows
	}
	return errors.Join(group.Wait(), flush.wait(), ctx.Err())
}

func (a axisLabels) write(file *os.File) error {
	scratch := borrow(min(a.count, scratchValues))
	defer scratchPool.Put(scratch)
	for done := 0; done < a.count; done += len(*scratch) {
		values := (*scratch)[:min(len(*scratch), a.count-done)]
		for i := range values {
			values[i] = float64(a.first + (done+i)*a.step)
		}
		encodeInts(values)
		if _, err := file.WriteAt(bytesOf(values), a.offset+8*int64(done)); err != nil {
			return err
		}
	}
	return nil
}
