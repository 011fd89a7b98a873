package store

import (
	"cmp"
	"fmt"
	"os"
	"slices"
)

// Users add groups to posterior.nc, as ArviZ invites them to. So no file of that name is ever replaced
// unless it is, to the byte, one that temper wrote.

// checksumPosterior reads a posterior.nc once, for the checksums of its body and of the datasets that hold draws.
// HDF5 leaves those in place when a file is added to.
func (e fileEntry) checksumPosterior(file *os.File, record Record) (body, draws uint32, err error) {
	datasets := [][2]int64{{e.Size, e.Size}}
	for _, phase := range e.Phases {
		t := phaseTable{file, record.Columns(), phase}
		for i, offset := range phase.Offsets {
			datasets = append(datasets, [2]int64{offset, t.place(i, record.Series(), 0, 0)})
		}
	}
	slices.SortFunc(datasets, func(a, b [2]int64) int { return cmp.Compare(a[0], b[0]) })
	from := int64(headSize)
	for _, span := range datasets {
		if span[0] == span[1] && span[0] != e.Size { // an empty dataset has no place
			continue
		} else if span[0] < from {
			return 0, 0, fmt.Errorf("this HDF5 library puts draws at byte %d, and temper needs them after %d", span[0], from)
		}
		if err := cmp.Or(checksumRange(file, from, span[0], &body), checksumRange(file, span[0], span[1], &body, &draws)); err != nil {
			return 0, 0, err
		}
		from = span[1]
	}
	return body, draws, nil
}

func (f *drawsFile) drawsAreWhole(record Record) bool {
	_, sum, err := f.checksumPosterior(f.file, record)
	return err == nil && sum == f.Draws
}

// changedUnderfoot reports whether the draws of a posterior.nc may have changed since they were verified.
func (f *drawsFile) changedUnderfoot(record Record) bool {
	if f.seen == nil {
		return false
	}
	now, err := f.file.Stat()
	return (err != nil || now.Size() != f.seen.Size() || !now.ModTime().Equal(f.seen.ModTime())) &&
		!f.drawsAreWhole(record) && f.check(f.file, true) != nil
}

// installPosterior gives a file, which the last checkpoint covers, the name posterior.nc.
func (d *disk) installPosterior(f *drawsFile) error {
	if old, err := os.Open(d.path(PosteriorName)); err == nil {
		defer old.Close()
		previous, _ := readCheckpoint(d.path(previousName)) // without it, nothing shows the file to be temper's
		if len(previous.Files) > 0 && previous.Files[0].check(old, true) == nil {
			return f.rename(d.path(PosteriorName))
		}
	}
	if err := d.setPosteriorAside(); err != nil {
		return err
	}
	return f.rename(d.path(PosteriorName))
}

func (d *disk) setPosteriorAside() error {
	return ignoreAbsent(os.Rename(d.path(PosteriorName), d.path(d.nextAsideName())))
}

// nextAsideName is a name that no file has.
func (d *disk) nextAsideName() string {
	for n := 1; ; n++ {
		name := fmt.Sprintf("posterior.saved-%d.nc", n)
		if _, err := os.Lstat(d.path(name)); err != nil {
			return name
		}
	}
}
