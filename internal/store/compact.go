package store

import (
	"context"
	"os"
	"slices"
)

const (
	// fewestMerged is the fewest segments worth merging.
	fewestMerged = 8
	// mostSegments is the number at which a checkpoint waits for a merge that has fallen behind.
	mostSegments = 32
)

// compaction merges consecutive segments in the background, so that no checkpoint pays for it.
type compaction struct {
	*task
	cancel context.CancelFunc
	files  Range
	merged *drawsFile
}

// firstToMerge returns the oldest segment that has at most a third of the rows of all after it, or
// -1. Each merge then puts a row in a segment at least 4 times as long, so a row is copied
// O(log n) times and O(log n) segments remain.
func firstToMerge(files []*drawsFile) int {
	first, later := -1, 0
	for i, f := range slices.Backward(files) {
		if len(files)-i >= fewestMerged && 3*f.Rows <= later && !f.isPosterior() {
			first = i
		}
		later += f.Rows
	}
	return first
}

func (d *disk) startCompaction(record Record) {
	first := firstToMerge(d.files)
	if d.merge != nil || first < 0 {
		return
	}
	d.serial++
	ctx, cancel := context.WithCancel(context.Background())
	c := &compaction{cancel: cancel, files: Range{first, len(d.files)}}
	files, serial := slices.Clone(d.files[first:]), d.serial
	c.task = start(func() (err error) {
		c.merged, err = mergeSegments(ctx, d.dir, serial, record, stackFiles(files))
		return err
	})
	d.merge = c
}

// collectCompaction puts a merged segment in the place of its parts, if it is ready or worth waiting for.
func (d *disk) collectCompaction(wait bool) error {
	c := d.merge
	if c == nil || c.busy() && !wait {
		return nil
	}
	d.merge = nil
	defer c.cancel()
	if err := c.wait(); err != nil {
		return err
	}
	closeFiles(d.files[c.files.From:c.files.To])
	d.files = slices.Replace(d.files, c.files.From, c.files.To, c.merged)
	return nil
}

func (d *disk) abandonCompaction() {
	c := d.merge
	if c == nil {
		return
	}
	d.merge = nil
	c.cancel()
	if c.wait() == nil {
		c.merged.file.Close()
		os.Remove(c.merged.path)
	}
}

func mergeSegments(ctx context.Context, dir string, serial int, record Record, source stack) (_ *drawsFile, err error) {
	out, err := newSegmentWriter(dir, serial, record)
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			out.discard()
		}
	}()
	extent, rows := shapeOf(record), source.rows()
	b := newBlock(extent, min(rows, blockValues/2/extent.values()|1))
	for first := 0; first < rows; first += b.capacity {
		b.rows = min(b.capacity, rows-first)
		for series := range extent.series {
			if err := source.read(series, Range{first, first + b.rows}, Range{0, extent.width}, b.from(series, 0),
				b.capacity); err != nil {
				return nil, err
			}
		}
		if err := out.write(b); err != nil {
			return nil, err
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
	}
	return out.seal()
}
