package store

import (
	"cmp"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"temper.example/temper/framework/vec"
)

// headSize is the length of a file's head, which has a checksum of its own: a segment's is written
// last, and it tells files apart at little cost.
const headSize = 4096

// fileEntry is what a checkpoint says of a file of draws. It is enough to read the file by.
type fileEntry struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	Head uint32 `json:"head_checksum"`
	Body uint32 `json:"body_checksum"`
	Rows int    `json:"rows"`
	// Draws is the checksum of the draws alone in posterior.nc, by which they are known after a user has added to it.
	Draws uint32 `json:"draws_checksum,omitempty"`
	// BlockRows is set for a segment, and Phases for posterior.nc.
	BlockRows int          `json:"block_rows,omitempty"`
	Phases    []phaseEntry `json:"phases,omitempty"`
}

// isPosterior reports whether the file becomes posterior.nc. It has a name of its own until a
// checkpoint covers it, since the last checkpoint may need the posterior.nc that it replaces.
func (e fileEntry) isPosterior() bool { return e.BlockRows == 0 }

// drawsFile is an open segment or posterior.nc. It stays readable if a writer removes it.
type drawsFile struct {
	fileEntry
	file    *os.File
	path    string
	content table

	// verify checks the whole file, once. It does nothing for one that this process wrote.
	verify func() error
	// seen is how a posterior.nc looked when it was opened, and addedTo means that a user had added to it.
	seen    os.FileInfo
	addedTo bool
}

func newDrawsFile(entry fileEntry, file *os.File, record Record) *drawsFile {
	f := &drawsFile{fileEntry: entry, file: file, path: file.Name(), verify: func() error { return nil }}
	if entry.isPosterior() {
		f.content = posteriorTable(file, record.Columns(), entry.Phases)
	} else {
		f.content = segmentTable{file, shapeOf(record), entry.Rows, entry.BlockRows}
	}
	return f
}

func openDrawsFile(dir string, entry fileEntry, record Record) (*drawsFile, error) {
	path := filepath.Join(dir, entry.Name)
	file, err := os.Open(path)
	if entry.isPosterior() && errors.Is(err, fs.ErrNotExist) {
		path = filepath.Join(dir, PosteriorName)
		file, err = os.Open(path)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is %w", path, errMissing)
	} else if err != nil {
		return nil, err
	}
	f := newDrawsFile(entry, file, record)
	if entry.isPosterior() {
		f.seen, err = file.Stat()
		f.addedTo = err == nil && f.seen.Size() > entry.Size && f.drawsAreWhole(record)
	}
	if f.addedTo {
		return f, nil
	}
	if err := cmp.Or(err, entry.check(file, false)); err != nil {
		file.Close()
		return nil, err
	}
	f.verify = sync.OnceValue(func() error { return entry.check(file, true) })
	return f, nil
}

// errMissing is the damage of a file that is gone.
var errMissing = markedError{errors.New("missing"), ErrDamaged}

// measured returns the entry with a file's size and the checksum of its head, and if asked that of its body.
func (e fileEntry) measured(file *os.File, body bool) (fileEntry, error) {
	info, err := file.Stat()
	if err != nil {
		return e, err
	}
	e.Size, e.Head = info.Size(), 0
	err = checksumRange(file, 0, min(headSize, e.Size), &e.Head)
	if err == nil && body {
		e.Body = 0
		err = checksumRange(file, headSize, e.Size, &e.Body)
	}
	return e, err
}

// check compares a file with its entry, as far as [fileEntry.measured] looks.
func (e fileEntry) check(file *os.File, body bool) error {
	found, err := e.measured(file, body)
	if err == nil && (found.Size != e.Size || found.Head != e.Head || found.Body != e.Body) {
		return damage(file.Name())
	}
	return err
}

func checksum(sum uint32, data []byte) uint32 { return crc32.Update(sum, crc32.IEEETable, data) }

// checksumRange continues some checksums over a part of a file.
func checksumRange(file *os.File, from, to int64, sums ...*uint32) error {
	// A small buffer stays in the cache between the copy and the sums.
	scratch := borrow(scratchValues)
	defer scratchPool.Put(scratch)
	for buffer := vec.Bytes(*scratch); from < to; from += int64(len(buffer)) {
		buffer = buffer[:min(int64(len(buffer)), to-from)]
		if err := readAt(file, buffer, from); err != nil {
			return err
		}
		for _, sum := range sums {
			*sum = checksum(*sum, buffer)
		}
	}
	return nil
}

func readAt(file *os.File, buffer []byte, offset int64) error {
	_, err := file.ReadAt(buffer, offset)
	if errors.Is(err, io.EOF) {
		return damage(file.Name())
	}
	return err
}

// read never gives values that have not passed their checksum.
func (f *drawsFile) read(series int, rows, columns Range, dst []float64, stride int) error {
	if err := f.verify(); err != nil {
		return fmt.Errorf("%w; `temper resume %s` computes its draws again", err, filepath.Dir(f.path))
	}
	return f.content.read(series, rows, columns, dst, stride)
}

func stackFiles(files []*drawsFile) stack {
	var s stack
	for _, f := range files {
		s = append(s, layer{f, f.Rows})
	}
	return s
}

func entriesOf(files []*drawsFile) []fileEntry {
	var entries []fileEntry
	for _, f := range files {
		entries = append(entries, f.fileEntry)
	}
	return entries
}
