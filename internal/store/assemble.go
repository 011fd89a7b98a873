package store

import (
	"cmp"
	"context"
	"os"

	"temper.example/temper/framework"
)

// assembly is a file in ArviZ's layout that is being filled, in order of row.
type assembly struct {
	*posteriorLayout
	out  output
	rows int // written so far
}

// newAssembly lays out a file, each of whose rows stands for step draws. After an error the file is gone.
func newAssembly(path string, record Record, warmupRows, keptRows, step int, e *extension) (a *assembly, err error) {
	a = new(assembly)
	if a.posteriorLayout, err = layOutPosterior(path, record, warmupRows, keptRows, step, e); err == nil {
		a.out.File, err = os.OpenFile(path, os.O_RDWR, 0)
	}
	if err == nil {
		a.out.reserve()
	}
	for i := 0; err == nil && i < len(a.labels); i++ {
		err = a.labels[i].write(a.out.File)
	}
	if err != nil {
		a.out.Close()
		os.Remove(path)
		return nil, err
	}
	return a, nil
}

// capacity is the number of rows in the whole file.
func (a *assembly) capacity() int { return a.phases[0].Rows + a.phases[1].Rows }

// layer reads what has been written so far.
func (a *assembly) layer() layer {
	return layer{posteriorTable(a.out.File, a.record.Columns(), a.phases), a.rows}
}

// fill copies the rows of source that the file lacks, up to the given one.
func (a *assembly) fill(ctx context.Context, source table, end int) error {
	first := 0
	for _, phase := range a.phases {
		t := phaseTable{a.out.File, a.record.Columns(), phase}
		tiles := t.tiles(a.record.Series(), Range{a.rows, end}.within(first, phase.Rows))
		// Writes to one file take turns, so more than two workers would only take memory.
		err := inParallel(2, len(tiles), func(i int) error { return cmp.Or(t.write(tiles[i], source, first, &a.out), ctx.Err()) })
		if err != nil {
			return err
		}
		first += phase.Rows
	}
	a.rows = end
	return nil
}

// discard removes a file that will not be used.
func (a *assembly) discard() {
	a.out.Close()
	os.Remove(a.out.Name())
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

// tiles covers some rows of the phase with pieces that are long both to read from a segment and to write.
func (t phaseTable) tiles(series int, rows Range) (tiles []tile) {
	const tileValues, tileWidth = 128 << 10, 128
	for from, to := 0, 0; from < len(t.columns); from = to {
		for to = from + 1; to < len(t.columns) && t.span(Range{from, to + 1}).Len() <= tileWidth; {
			to++
		}
		width := t.span(Range{from, to}).Len()
		height := max(tileValues/width, min(32, blockValues/2/width), 1)
		for row := rows.From; row < rows.To; row += height {
			for s := range series {
				tiles = append(tiles, tile{s, Range{row, min(row+height, rows.To)}, Range{from, to}})
			}
		}
	}
	return tiles
}

// write copies a tile from source, whose rows from first on belong to this phase.
func (t phaseTable) write(p tile, source table, first int, out *output) error {
	span, height := t.span(p.columns), p.rows.Len()
	byColumn, byRow := borrow(span.Len()*height), borrow(span.Len()*height)
	defer scratchPool.Put(byColumn)
	defer scratchPool.Put(byRow)
	if err := source.read(p.series, Range{first + p.rows.From, first + p.rows.To}, span, *byColumn, height); err != nil {
		return err
	}
	for i := p.columns.From; i < p.columns.To; i++ {
		if t.Offsets[i] == 0 { // an extension has taken its group's place
			continue
		}
		c := t.columns[i]
		values := (*byColumn)[(c.Offset-span.From)*height:][:c.Size()*height]
		if c.Size() > 1 {
			transpose(*byRow, c.Size(), values, height, c.Size(), height)
			values = (*byRow)[:len(values)]
		}
		if err := out.write(encode(c.Type, values), t.place(i, p.series, p.rows.From, 0)); err != nil {
			return err
		}
	}
	return nil
}

func (a axisLabels) write(file *os.File) error {
	scratch := borrow(min(a.count, scratchValues))
	defer scratchPool.Put(scratch)
	for done := 0; done < a.count; done += len(*scratch) {
		values := (*scratch)[:min(len(*scratch), a.count-done)]
		for i := range values {
			values[i] = float64(a.first + (done+i)*a.step)
		}
		if _, err := file.WriteAt(encode(framework.IntValues, values), a.offset+8*int64(done)); err != nil {
			return err
		}
	}
	return nil
}
