package predict

import (
	"encoding/csv"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/internal/export"
)

// table writes the lines of each prediction in turn. Columns that no output needs are left out.
type table struct {
	out     *csv.Writer
	outputs []output // those not yet finished
	at      int      // in the first of them
	tail    float64  // the probability beyond each bound
	columns []string
	lines   int
}

func newTable(out io.Writer, outputs []output, interval float64) *table {
	t := &table{out: csv.NewWriter(out), outputs: outputs, tail: (1 - interval) / 2, columns: []string{"variable", "row"}}
	need := func(wanted func(output) bool, columns ...string) {
		if slices.ContainsFunc(outputs, wanted) {
			t.columns = append(t.columns, columns...)
		}
	}
	need(func(o output) bool { return len(o.Shape) > 1 && !o.probabilities }, "column")
	need(func(o output) bool { return o.classes != nil }, "class")
	t.columns = append(t.columns, "mean")
	need(func(o output) bool { return o.classes == nil || o.probabilities }, "sd", "lower", "upper")
	need(func(o output) bool { return o.classes == nil }, "new_mean", "new_sd", "new_lower", "new_upper")
	return t
}

// add writes the next prediction, from its expected value and a new observation at each draw.
func (t *table) add(means, draws []float64) error {
	o, at := t.outputs[0], t.at
	if t.at++; t.at == o.Size() {
		t.outputs, t.at = t.outputs[1:], 0
	}
	cells, width := map[string]string{"variable": asText(o.Name)}, 1
	if len(o.Shape) > 1 {
		width = o.Shape[1]
		cells["column"] = strconv.Itoa(at%width + 1)
	}
	cells["row"] = strconv.Itoa(at/width + 1)
	switch {
	case o.probabilities:
		cells["class"] = asText(o.classes[at%width])
		t.describe(cells, "", means)
	case o.classes != nil:
		return t.addShares(cells, o.classes, draws)
	default:
		t.describe(cells, "", means)
		t.describe(cells, "new_", draws)
	}
	return t.write(cells)
}

// addShares gives each class the share of the new observations that fell in it.
func (t *table) addShares(cells map[string]string, classes []string, draws []float64) error {
	counts := map[float64]int{}
	for _, class := range draws {
		counts[class]++
	}
	for k, class := range classes {
		cells["class"], cells["mean"] = asText(class), asNumber(float64(counts[float64(k+1)])/float64(len(draws)))
		if slices.ContainsFunc(draws, math.IsNaN) {
			cells["mean"] = ""
		}
		if err := t.write(cells); err != nil {
			return err
		}
	}
	return nil
}

// describe leaves the cells empty if any value is undefined. Bounds are values that occurred, so
// that those of counts are counts.
func (t *table) describe(cells map[string]string, prefix string, values []float64) {
	if slices.ContainsFunc(values, math.IsNaN) {
		return
	}
	mean, sd := stat.MeanStdDev(values, nil)
	beyond := int(t.tail * float64(len(values)))
	cells[prefix+"mean"], cells[prefix+"sd"] = asNumber(mean), asNumber(sd)
	cells[prefix+"lower"], cells[prefix+"upper"] = asNumber(ranked(values, beyond)), asNumber(ranked(values, len(values)-1-beyond))
}

// ranked returns the value that sorting would put at place k, and reorders the values (Hoare 1961,
// Find). Its pivots are random, so no order of the values makes it slow.
func ranked(values []float64, k int) float64 {
	for {
		pivot := values[rand.IntN(len(values))]
		below := moveFirst(values, pivot)
		if k < below {
			values = values[:below]
			continue
		}
		values, k = values[below:], k-below
		equal := moveFirst(values, math.Nextafter(pivot, math.Inf(1)))
		if k < equal || math.IsInf(pivot, 1) {
			return pivot + 0 // not -0, which would be a matter of chance
		}
		values, k = values[equal:], k-equal
	}
}

// moveFirst brings the values below a limit to the front, with no branch to mispredict, and counts them.
func moveFirst(values []float64, limit float64) (n int) {
	for i, x := range values {
		values[i], values[n] = values[n], x
		step := 0
		if x < limit {
			step = 1
		}
		n += step
	}
	return n
}

func (t *table) write(cells map[string]string) error {
	if t.lines++; t.lines == 1 {
		if err := t.out.Write(t.columns); err != nil {
			return err
		}
	}
	line := make([]string, len(t.columns))
	for i, column := range t.columns {
		line[i] = cells[column]
	}
	return t.out.Write(line)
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

// asText keeps a name from being run by a spreadsheet. A class such as -1 is harmless as it is.
func asText(name string) string {
	if _, err := strconv.Atoi(name); err == nil {
		return name
	}
	return export.Inert(name)
}
