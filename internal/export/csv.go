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
	fill := func(out *bufio.Writer) error { return fillCSV(ctx, j, out) }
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
			names = append(names, inert(c.Label(i)))
		}
	}
	if err := csv.NewWriter(out).WriteAll([][]string{distinct(names)}); err != nil {
		return err
	}
	var line []byte
	for series := range j.Run.Series() {
		err := j.eachDraw(ctx, series, columns, func(draw int, values []float64) error {
			line = strconv.AppendInt(line[:0], int64(firstSeries(j.Run.Record)+series), 10)
			line = strconv.AppendInt(append(line, ','), int64(draw), 10)
			for _, v := range values {
				line = appendNumber(append(line, ','), v)
			}
			line = append(line, '\n')
			_, err := out.Write(line)
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// inert puts an apostrophe before a name that a spreadsheet would take for a formula.
func inert(name string) string {
	if strings.IndexAny(strings.TrimSpace(name), "=+-@") == 0 {
		return "'" + name
	}
	return name
}
