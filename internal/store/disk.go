package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// disk is the part of a writer that changes files. One goroutine uses it at a time.
type disk struct {
	dir string

	files  []*drawsFile
	draft  *assembly      // the first rows, until there is a checkpoint
	open   *segmentWriter // rows that follow the files, and that no checkpoint covers yet
	merge  *compaction
	serial int // of the newest segment

	// source names the last good checkpoint, if there is one, and covered lists its files.
	source  string
	covered []fileEntry

	tidied bool
	// recorded is the content of temper.json, if this writer has put it there.
	recorded []byte
	// rooted means that the record, and the directory's own name, have been synced.
	rooted bool
	// finishedRows is the number of rows in the posterior.nc that this writer made.
	finishedRows int
}

func (d *disk) path(name string) string { return filepath.Join(d.dir, name) }

// completeRenames gives their final names to files that a killed writer had already made whole.
func (d *disk) completeRenames(source string) error {
	if source == checkpointName+tempSuffix {
		if err := os.Rename(d.path(source), d.path(checkpointName)); err != nil {
			return err
		}
		d.source = checkpointName
	}
	if len(d.files) == 0 || !d.files[0].isPosterior() {
		return nil
	}
	if f := d.files[0]; f.path != d.path(PosteriorName) {
		if err := d.installPosterior(f); err != nil {
			return err
		}
	}
	if len(d.files) > 1 {
		return nil
	}
	// A finished run sees no more commits, so clear up after its last one, and mend its copies, now.
	found, err := survey(d.dir)
	if err != nil || d.source == checkpointName && !slices.ContainsFunc(found.names, isSegment) {
		return err
	}
	image, err := os.ReadFile(d.path(d.source))
	if err != nil {
		return err
	}
	other := previousName
	if d.source == previousName {
		other = checkpointName
	}
	if err := replaceFile(d.path(other), image); err != nil {
		return err
	}
	d.source = checkpointName
	if err := syncPaths(d.path(other), d.dir); err != nil {
		return err
	}
	return d.sweep(nil, true)
}

func isSegment(name string) bool {
	_, ok := segmentSerial(name)
	return ok
}

func (f *drawsFile) rename(path string) error {
	err := os.Rename(f.path, path)
	if err == nil {
		f.path = path
	}
	return err
}

// tidy clears up after earlier writers, before this one's first write.
func (d *disk) tidy(record Record) error {
	if d.tidied {
		return nil
	}
	d.tidied = true
	found, err := survey(d.dir)
	if err != nil {
		return err
	}
	for _, name := range found.names {
		if serial, ok := segmentSerial(name); ok {
			d.serial = max(d.serial, serial)
		}
		// The status is written by another goroutine, and clears up after itself.
		if owns(name) && strings.HasSuffix(name, tempSuffix) && name != statusName+tempSuffix {
			err = errors.Join(err, removeFile(d.path(name)))
		}
	}
	for _, entry := range d.covered {
		serial, _ := segmentSerial(entry.Name)
		d.serial = max(d.serial, serial)
	}
	if len(d.files) == 0 || !d.files[0].isPosterior() {
		err = errors.Join(err, d.setPosteriorAside())
	}
	d.startCompaction(record)
	return err
}

func (d *disk) saveRecord(record Record) error {
	text, err := record.encode()
	if err != nil || bytes.Equal(text, d.recorded) {
		return err
	}
	d.recorded, d.rooted = text, false
	return replaceFile(d.path(recordName), text)
}

// spill empties a full block into the draft, or else into the open segment.
func (d *disk) spill(rows *block, record Record) error {
	if err := d.tidy(record); err != nil {
		return err
	}
	if drafted, err := d.addToDraft(rows, record); drafted || err != nil {
		return err
	}
	return d.addToSegment(rows, record)
}

// addToSegment empties a block, if there is one, into the open segment.
func (d *disk) addToSegment(rows *block, record Record) error {
	if err := d.abandonDraft(); err != nil || rows == nil {
		return err
	}
	if d.open == nil {
		d.serial++
		var err error
		if d.open, err = newSegmentWriter(d.dir, d.serial, record); err != nil {
			return err
		}
	}
	return d.open.write(rows)
}

// checkpoint seals the open segment with the given rows, and commits x.
func (d *disk) checkpoint(x index, rows *block) error {
	if err := d.tidy(x.Record); err != nil {
		return err
	}
	if err := d.addToSegment(rows, x.Record); err != nil {
		return err
	}
	mergeErr := d.collectCompaction(x.State == Running && len(d.files) >= mostSegments)
	if d.open != nil {
		f, err := d.open.seal()
		if err != nil {
			return err
		}
		d.files, d.open = append(d.files, f), nil
	}
	older := d.covered
	x.Files = entriesOf(d.files)
	image, err := x.encode()
	if err != nil {
		return err
	}
	if err := d.commit(x, image, true); err != nil {
		return err
	}
	if err := errors.Join(mergeErr, d.sweep(slices.Concat(older, x.Files), false)); err != nil {
		return err
	}
	if x.State == Running {
		d.startCompaction(x.Record)
	}
	return nil
}

// commit makes image the checkpoint, and keeps the last good one as the previous. If it is to be
// durable, whatever it names reaches the disk before it does.
func (d *disk) commit(x index, image []byte, durable bool) error {
	if err := d.saveRecord(x.Record); err != nil {
		return err
	}
	pending := d.path(checkpointName + tempSuffix)
	unsynced := []string{pending}
	for _, f := range d.files {
		if strings.HasSuffix(f.path, tempSuffix) {
			if err := f.rename(d.path(f.Name)); err != nil {
				return err
			}
			unsynced = append(unsynced, f.path)
		}
	}
	err := writeFile(pending, image)
	if err == nil && durable {
		err = syncPaths(append(unsynced, d.roots()...)...)
	}
	if err != nil {
		os.Remove(pending)
		return err
	}
	if d.source == checkpointName {
		if err := ignoreAbsent(os.Rename(d.path(checkpointName), d.path(previousName))); err != nil {
			return err
		}
	}
	if err := os.Rename(pending, d.path(checkpointName)); err != nil {
		return err
	}
	d.source, d.covered = checkpointName, x.Files
	if !durable {
		return nil
	}
	return syncPaths(d.dir)
}

// roots returns what needs a sync only once.
func (d *disk) roots() []string {
	if d.rooted {
		return nil
	}
	d.rooted = true
	return []string{d.path(recordName), d.dir + "/.."}
}

// sweep removes the segments that are not listed, and if asked those being written too.
func (d *disk) sweep(keep []fileEntry, unfinished bool) error {
	found, err := survey(d.dir)
	for _, name := range found.names {
		kept := slices.ContainsFunc(keep, func(e fileEntry) bool { return e.Name == name })
		if isSegment(name) && !kept && (unfinished || !strings.HasSuffix(name, tempSuffix)) {
			err = errors.Join(err, removeFile(d.path(name)))
		}
	}
	return err
}

// covers reports whether the last good checkpoint needs a file.
func (d *disk) covers(f *drawsFile) bool {
	return slices.ContainsFunc(d.covered, func(e fileEntry) bool { return e.Name == f.Name })
}

// dropUncovered frees the room of all that no checkpoint covers. Nothing may be written afterwards.
func (d *disk) dropUncovered() {
	d.abandonCompaction()
	d.discardOpen()
	for _, f := range d.files {
		if !d.covers(f) {
			f.file.Close()
			os.Remove(f.path)
		}
	}
}

// discardOpen removes the file that is being written.
func (d *disk) discardOpen() {
	if d.open != nil {
		d.open.discard()
	}
	if d.draft != nil {
		d.draft.discard()
	}
	d.open, d.draft = nil, nil
}

func (d *disk) close() {
	d.dropUncovered()
	closeFiles(d.files)
}
