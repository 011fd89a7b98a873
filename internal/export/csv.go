package export

import (
	"bufio"
	"context"
	"encoding/csv"
	"os"
	"strconv"
	"strings"

	"temper.example/temper/framework"
)

func writeCSV(ctx context.Context, j Job) (string, error) {
	return j.WriteText(func(out *bufio.Writer) error { return fillCSV(ctx, j, out) })
}

// WriteText fills the job's file, or standard output, and returns the place that a reader should be given.
func (j Job) WriteText(fill func(*bufio.Writer) error) (string, error) {
	if j.Path == "-" || j.Path == os.Stdout.Name() {
		return "standard output", buffered(j.Stdout, fill)
	}
	return j.Path, j.replaceText(j.Path, fill)
}

func fillCSV(ctx context.Context, j Job, out *bufio.Writer) error {
	columns := inGroups(j.Run.Columns(), framework.GroupPosterior, framework.GroupStats)
	names := []string{"chain", "draw"}
	for _, c := range columns {
		for i := range c.Size() {
			names = append(names, Inert(c.Label(i)))
		}
	}
	if err := csv.NewWriter(out).WriteAll([][]string{distinct(names)}); err != nil {
		return err
	}
	for series := range j.Run.Series() {
		err := j.EachDraw(ctx, series, columns, func(draw int, values []float64) error {
			line := strconv.AppendInt(out.AvailableBuffer(), int64(firstSeries(j.Run.Record)+series), 10)
			return writeRow(out, strconv.AppendInt(append(line, ','), int64(draw), 10), ',', values)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Inert puts an apostrophe before a name that a spreadsheet would take for a formula.
func Inert(name string) string {
	if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
		return "'" + name
	}
	return name
}
