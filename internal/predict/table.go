package predict

import (
	"encoding/csv"
	"io"
	"math"
	"math/cmplx"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"temper.example/temper/framework/datafile"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/humanize"
)

// inputs is the data that is predicted for. cells repeats its rows beside their predictions, and is nil if none go by them.
type inputs struct {
	reading datafile.Settings
	path    string
	data    *framework.Data
	cells   *datafile.Cells
}

func (in *inputs) close() {
	if in.cells != nil {
		in.cells.Close()
	}
}

// table writes a line for each prediction in turn. Columns that no output needs are left out.
type table struct {
	out     *csv.Writer
	outputs []framework.Output // those not yet finished
	at      int                // in the first of them
	*inputs
	tail    float64  // the probability beyond each bound
	columns []string // all but the inputs'
	line    []string
}

func newTable(out io.Writer, outputs []framework.Output, in *inputs, interval float64) (t *table, err error) {
	if slices.ContainsFunc(outputs, in.goesByRows) {
		if in.cells, err = in.reading.OpenCells(in.path, in.data); err != nil {
			return nil, err
		}
	}
	t = &table{out: csv.NewWriter(out), outputs: outputs, inputs: in, tail: (1 - interval) / 2}
	t.columns = []string{"variable", "row"}
	need := func(wanted func(framework.Output) bool, columns ...string) {
		if slices.ContainsFunc(outputs, wanted) {
			t.columns = append(t.columns, columns...)
		}
	}
	need(func(o framework.Output) bool { return len(o.Shape) > 1 && o.Classes == nil }, "column")
	need(func(o framework.Output) bool { return o.Classes != nil }, "class")
	t.columns = append(t.columns, "mean", "sd", "lower", "upper")
	need(func(o framework.Output) bool { return o.Classes == nil }, "new_mean", "new_sd", "new_lower", "new_upper")
	t.line = slices.Clone(t.columns)
	taken := map[string]bool{}
	for _, name := range t.columns {
		taken[name] = true
	}
	for i := 0; in.cells != nil && i < len(in.data.Arrays); i++ {
		name := asText(in.data.Arrays[i].Name)
		for taken[name] {
			name += "_"
		}
		t.line, taken[name] = append(t.line, name), true
	}
	return t, t.out.Write(t.line)
}

// goesByRows reports whether an output's predictions are for rows of a table. A JSON file has none.
func (in *inputs) goesByRows(o framework.Output) bool {
	data := in.data
	return o.ByRow && data != nil && len(o.Shape) > 0 && len(data.Lines) > 0 && (o.Rows != nil || o.Shape[0] == len(data.Lines))
}

// add writes the next prediction, from its expected value and a new observation at each draw.
func (t *table) add(means, outcomes []float64) error {
	o, at, width := t.outputs[0], t.at, 1
	t.at++
	if t.at == o.Size() {
		t.outputs, t.at = t.outputs[1:], 0
	}
	if len(o.Shape) > 1 {
		width = o.Size() / o.Shape[0]
	}
	row := at / width
	if o.ByRow && o.Rows != nil {
		row = o.Rows[row]
	}
	clear(t.line)
	number := row + 1
	if t.goesByRows(o) {
		number = t.data.RowNumber(row)
		cells, err := t.cells.Row(row)
		if err != nil {
			return err
		}
		for i, cell := range cells {
			t.line[len(t.columns)+i] = asText(cell)
		}
	}
	t.set("variable", asText(o.Name))
	t.set("row", strconv.Itoa(number))
	t.describe("mean", o, means)
	if o.Classes != nil {
		t.set("class", asText(o.Classes[at%width]))
		return t.out.Write(t.line)
	}
	t.describe("new_mean", o, outcomes)
	if o.Columns != nil {
		t.set("column", asText(o.Columns[at%width]))
	} else if len(o.Shape) > 1 {
		t.set("column", strconv.Itoa(at%width+1))
	}
	return t.out.Write(t.line)
}

// set fills cells from the named column on.
func (t *table) set(column string, cells ...string) {
	copy(t.line[slices.Index(t.columns, column):], cells)
}

// describe gives a mean, sd and bounds, unless some value is undefined. Bounds are values that
// occurred, so that those of counts are counts.
func (t *table) describe(column string, o framework.Output, values []float64) {
	if slices.ContainsFunc(values, math.IsNaN) {
		return
	}
	mean, sd := stat.MeanStdDev(values, nil)
	if o.Period > 0 {
		mean, sd = centreAngles(o, values)
	}
	beyond := int(t.tail * float64(len(values)))
	lower, upper := vec.Select(values, beyond), vec.Select(values, len(values)-1-beyond)
	t.set(column, asNumber(mean), asNumber(sd), asNumber(lower), asNumber(upper))
}

// centreAngles moves each angle to within half a turn of their mean direction. With R the mean resultant
// length, the standard deviation is sqrt(-2 log R) (Fisher, "Statistical Analysis of Circular Data", 1993).
func centreAngles(o framework.Output, angles []float64) (mean, sd float64) {
	radian, sum := o.Period/(2*math.Pi), complex128(0)
	for _, x := range angles {
		sum += cmplx.Rect(1, x/radian)
	}
	mean = o.Direction(sum)
	versine := 0.0 // 1 - R, from half angles, which keep the digits of a narrow spread
	for i, x := range angles {
		turned := math.Remainder(x-mean, o.Period)
		sine := math.Sin(turned / radian / 2)
		angles[i], versine = mean+turned, versine+2*sine*sine/float64(len(angles))
	}
	return mean, radian * math.Sqrt(-2*math.Log1p(-min(versine, 1)))
}

func (t *table) flush() error {
	t.out.Flush()
	return t.out.Error()
}

func asNumber(x float64) string {
	if math.IsNaN(x) {
		return ""
	}
	return strconv.FormatFloat(x, 'g', 12, 64)
}

// asText keeps a cell from acting on a spreadsheet or a terminal. A number such as -1 is harmless as it is.
func asText(cell string) string {
	if _, err := strconv.ParseFloat(cell, 64); err == nil {
		return cell
	}
	if strings.ContainsFunc(cell, func(r rune) bool { return unicode.IsControl(r) && !unicode.IsSpace(r) }) {
		return humanize.Printable(cell)
	}
	return export.Inert(cell)
}
