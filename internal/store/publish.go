package store

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
)

// publish replaces all files of draws by a posterior.nc that holds the given ones, and commits x.
// The run is safe once settle has returned too; that touches nothing of d.
func (d *disk) publish(ctx context.Context, x index, draws table) (settle func() error, err error) {
	if err := d.tidy(x.Record); err != nil {
		return nil, err
	}
	d.abandonCompaction()
	f, err := d.assemble(ctx, x, draws)
	if err != nil {
		return nil, err
	}
	if len(d.files) > 0 && d.files[0].changedUnderfoot(x.Record) {
		return nil, errors.Join(damage(d.files[0].path), f.file.Close(), os.Remove(f.path))
	}
	x.Files = []fileEntry{f.fileEntry}
	image, err := x.encode()
	// With no earlier checkpoint to lose, the syncs can all wait until the end: checksums would
	// show what a power cut tore, and the run would begin again as it must anyway.
	durable, replaced := d.source != "", d.files
	d.files = []*drawsFile{f}
	if err == nil {
		err = d.commit(x, image, durable)
	}
	if err != nil {
		d.files = replaced
		if !d.covers(f) {
			os.Remove(f.path)
		}
		f.file.Close()
		return nil, err
	}
	d.finishedRows = x.Rows
	d.discardOpen()
	// The previous checkpoint's files are about to go, so a copy of this one takes its place.
	err = errors.Join(d.installPosterior(f), replaceFile(d.path(previousName), image), removeFile(d.path(statusName)))
	unsynced := append(d.roots(), d.dir, d.path(PosteriorName), d.path(checkpointName), d.path(previousName))
	if err != nil {
		closeFiles(replaced)
		return nil, err
	}
	return func() error {
		defer closeFiles(replaced)
		if err := syncPaths(unsynced...); err != nil {
			return err
		}
		return d.sweep(nil, true)
	}, nil
}

// assemble completes the draft, if the run has ended as planned, and otherwise a new file.
func (d *disk) assemble(ctx context.Context, x index, draws table) (_ *drawsFile, err error) {
	a := d.draft
	if d.draftFits(x) {
		d.draft = nil
	} else if a, err = d.newPosterior(x.Record, x.Warmup, x.Rows); err != nil {
		return nil, err
	}
	entry := fileEntry{Name: strings.TrimSuffix(filepath.Base(a.out.Name()), tempSuffix), Rows: x.Rows, Phases: a.phases}
	if err = a.fill(ctx, draws, x.Rows); err == nil {
		startWriteBack(a.out.File) // the disk works while the checksums, the checkpoint and the summary are made
		entry, err = entry.measured(a.out.File, false)
	}
	if err == nil {
		entry.Body, entry.Draws, err = entry.checksumPosterior(a.out.File, x.Record)
	}
	if err != nil {
		a.discard()
		return nil, err
	}
	return newDrawsFile(entry, a.out.File, x.Record), nil
}

// newPosterior begins a file that is to become posterior.nc.
func (d *disk) newPosterior(record Record, warmupRows, rows int) (*assembly, error) {
	d.serial++
	return newAssembly(d.path(segmentName(d.serial)+tempSuffix), record, warmupRows, rows-warmupRows, 1, nil)
}
