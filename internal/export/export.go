// Package export streams a run's draws into the formats of other tools.
package export

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/google/renameio/v2"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/store"
)

// Job is one export.
type Job struct {
	Run *store.Run
	// Path is a file for netCDF and CSV, a root name for GetDist, a folder for TensorBoard, and either for Stan.
	Path string
	// Step keeps every Step-th draw; it is at least 1.
	Step int
	// Inputs are files of the run's that lie outside its directory, and must not be replaced either.
	Inputs []string
	// Labels are for GetDist.
	Labels config.Labels
	// Stdout takes a CSV whose Path is "-".
	Stdout io.Writer
}

// Format is a way to write a run. Its function returns the place that a reader should be given.
type Format struct {
	Name  string
	Write func(context.Context, Job) (string, error)
}

// Formats lists every format.
var Formats = []Format{
	{"netcdf", writeNetCDF},
	{"csv", writeCSV},
	{"getdist", writeGetDist},
	{"tensorboard", writeTensorBoard},
	{"stan-csv", writeStanCSV},
}

// Draws is the number that each series gives.
func (j Job) Draws() int { return j.Run.Every(j.Step).Rows(store.Kept) }

// firstSeries is the label of the run's first series, as in posterior.nc.
func firstSeries(r store.Record) int { return r.FirstChain * r.Walkers() }

func writeNetCDF(ctx context.Context, j Job) (string, error) {
	return j.Path, j.WriteFile(func(file *os.File) error { return j.Run.WriteNetCDF(ctx, file.Name(), j.Step) })
}

// check refuses a path that an export must not replace.
func (j Job) check(path string) error {
	info, err := os.Stat(path)
	isInput := slices.ContainsFunc(j.Inputs, func(input string) bool {
		other, _ := os.Stat(input)
		return os.SameFile(info, other)
	})
	switch {
	case store.Protected(path), isInput:
		return framework.Invalid("", "%s is an input, or one of a run's own files; write to another path", path)
	case err == nil && !info.Mode().IsRegular(), os.IsPathSeparator(path[len(path)-1]):
		return framework.Invalid("", "%s is not a plain file; give -o the name of a file", path)
	}
	return nil
}

// WriteFile gives the job's file its new contents only once they are whole.
func (j Job) WriteFile(fill func(*os.File) error) error {
	path := j.Path
	if err := j.check(path); err != nil {
		return err
	}
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	pending, err := renameio.NewPendingFile(path, renameio.WithTempDir(filepath.Dir(path)), renameio.WithPermissions(0o666),
		renameio.WithExistingPermissions())
	if err == nil {
		defer func() { _ = pending.Cleanup() }()
		if err = fill(pending.File); err == nil {
			return pending.CloseAtomicallyReplace()
		}
	}
	if failed, ok := errors.AsType[*fs.PathError](err); ok && failed.Op != "read" {
		return &fs.PathError{Op: "write", Path: path, Err: failed.Err} // the temporary name would only puzzle
	}
	return err
}

// replaceText is WriteFile for text, at some path.
func (j Job) replaceText(path string, fill func(*bufio.Writer) error) error {
	j.Path = path
	return j.WriteFile(func(file *os.File) error { return buffered(file, fill) })
}

func buffered(to io.Writer, fill func(*bufio.Writer) error) error {
	out := bufio.NewWriterSize(to, 64<<10)
	if err := fill(out); err != nil {
		return err
	}
	return out.Flush()
}

// eachRow visits one series' values in the given columns, from the row first of a phase on.
func eachRow(ctx context.Context, run *store.Run, phase store.Phase, series, first int, columns framework.Columns,
	visit func(row int, values []float64) error,
) error {
	const blockValues = 1 << 19
	var spans []store.Range // neighbouring columns are read together
	width := 0
	for _, c := range columns {
		if last := len(spans) - 1; last >= 0 && spans[last].To == c.Offset {
			spans[last].To += c.Size()
		} else {
			spans = append(spans, store.Range{From: c.Offset, To: c.Offset + c.Size()})
		}
		width += c.Size()
	}
	height := max(min(blockValues/max(width, 1), run.Rows(phase)-first), 1)
	block, values := make([]float64, height*width), make([]float64, width)
	for ; first < run.Rows(phase); first += height {
		part, filled := store.Range{From: first, To: min(first+height, run.Rows(phase))}, 0
		for _, span := range spans {
			if err := errors.Join(ctx.Err(), run.Read(phase, series, part, span, block[filled*part.Len():])); err != nil {
				return err
			}
			filled += span.Len()
		}
		for row := range part.Len() {
			for i := range values {
				values[i] = block[i*part.Len()+row]
			}
			if err := visit(first+row, values); err != nil {
				return err
			}
		}
	}
	return nil
}

// EachDraw visits the draws of a series that the job keeps, with their numbers in the whole run.
func (j Job) EachDraw(ctx context.Context, series int, columns framework.Columns,
	visit func(draw int, values []float64) error) error {
	return eachRow(ctx, j.Run.Every(j.Step), store.Kept, series, 0, columns,
		func(row int, values []float64) error { return visit(row*j.Step, values) })
}

func inGroups(columns framework.Columns, groups ...string) (chosen framework.Columns) {
	for _, c := range columns {
		if slices.Contains(groups, c.Group) {
			chosen = append(chosen, c)
		}
	}
	return chosen
}

// writeRow ends a line that has been begun with the values, each after a separator.
func writeRow(out *bufio.Writer, line []byte, separator byte, values []float64) error {
	for _, v := range values {
		line = appendNumber(append(line, separator), v)
	}
	_, err := out.Write(append(line, '\n'))
	return err
}

// appendNumber writes the shortest text that reads back as v, in a form that Python and R both take.
func appendNumber(text []byte, v float64) []byte {
	switch {
	case math.IsInf(v, 1):
		return append(text, "Inf"...)
	case v != 0 && v == math.Trunc(v) && math.Abs(v) < 1<<53:
		return strconv.AppendInt(text, int64(v), 10)
	}
	return strconv.AppendFloat(text, v, 'g', -1, 64)
}

// distinct adds underscores to each name that an earlier one has, until no other has it.
func distinct(names []string) []string {
	used, seen := make(map[string]bool), make(map[string]bool)
	for _, name := range names {
		used[name] = true
	}
	for i, name := range names {
		for seen[name] && used[names[i]] {
			names[i] += "_"
		}
		seen[name], used[names[i]] = true, true
	}
	return names
}
