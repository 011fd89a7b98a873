package store

import (
	"context"
	"reflect"
)

// A run that ends before its first checkpoint needs no segments. So the first rows go straight to a draft of
// posterior.nc, and are written once, not twice. That saves a fifth of a run whose draws take microseconds.

const (
	// draftValues bounds a draft, since a signal may have to wait while one is copied to a segment.
	draftValues = 64 << 20
	// draftWrite is the fewest values that a write to a draft should hold on average.
	draftWrite = 512
)

// addToDraft empties a block into the draft, if there is or should be one, and it has room.
func (d *disk) addToDraft(rows *block, record Record) (drafted bool, err error) {
	planned := record.plannedRows()
	first := d.draft == nil && d.open == nil && len(d.files) == 0
	if first && rows.rows < planned && planned <= draftValues/rows.values() && rows.rows*rows.width >= draftWrite*len(record.Columns()) {
		if d.draft, err = d.newPosterior(record, planned-record.Draws, planned); err != nil {
			return false, err
		}
	}
	if d.draft == nil || d.draft.rows+rows.rows > d.draft.capacity() {
		return false, nil
	}
	source := stack{d.draft.layer(), {rows, rows.rows}}
	rows.rows = 0
	return true, d.draft.fill(context.Background(), source, source.rows())
}

// draftFits reports whether the draft, once filled, is the posterior.nc of a checkpoint.
func (d *disk) draftFits(x index) bool {
	a := d.draft
	return a != nil && x.Warmup == a.phases[0].Rows && x.Rows == a.capacity() && reflect.DeepEqual(x.Record, a.record)
}

// abandonDraft moves the rows of the draft, if there is one, to a segment.
func (d *disk) abandonDraft() error {
	if d.draft == nil {
		return nil
	}
	d.serial++
	f, err := mergeSegments(context.Background(), d.dir, d.serial, d.draft.record, stack{d.draft.layer()})
	if err == nil {
		d.discardOpen()
		d.files = append(d.files, f)
	}
	return err
}
