// Package report draws a run: as one self-contained HTML page, or as single figures. It works from
// a bounded sample of the draws, so neither its memory nor its output grows with the run.
package report

import (
	"cmp"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

// Options say what to draw.
type Options struct {
	// Figure is empty for the whole page. Format is "svg", "png" or "pdf" for a figure.
	Figure, Format string
	// Names are variables such as "beta" or entries such as "beta[2]". With none, the report chooses.
	Names  []string
	Labels config.Labels
	// Legend names the runs, where there are several; their directories do otherwise.
	Legend []string
}

// Report is some runs made ready for drawing. All but the marginals and the pairs are of the first.
type Report struct {
	Options
	*summary.Summary
	*sample
	// Fit is nil until [Report.CheckFit]. NoFit may then say why it is missing.
	Fit   *Fit
	NoFit string
	// Notices tell the user what a figure leaves out.
	Notices []string

	summaries []*summary.Summary
	// quantities are in the order to draw them, and named holds the values of a forest plot.
	quantities []*quantity
	logDensity *quantity // nil if the run has no finite ones
	named      []summary.Value
	auxiliary  map[string]bool
}

// New reads what the figures need. The options must have passed [Options.Check].
func New(options Options, runs ...*store.Run) (*Report, error) {
	r := &Report{Options: options}
	for _, run := range runs {
		s, err := summary.Of(run, diagnostics.Thorough)
		if err != nil {
			return nil, err
		}
		if s.Draws == 0 && len(runs) > 1 {
			return nil, framework.Invalid("", "%s has no draws yet", s.Dir)
		}
		if s.Verdict == summary.NotConverged && r.Figure != "" {
			r.notice("%s has not converged; see `temper summary`", s.Dir)
		}
		r.summaries = append(r.summaries, s)
	}
	r.Summary = r.summaries[0]
	var err error
	if r.Draws > 0 {
		if r.auxiliary, err = findAuxiliary(runs[0]); err != nil {
			return nil, err
		}
	}
	chosen, err := r.choose()
	if err != nil {
		return nil, err
	}
	if r.Figure == "forest" {
		for _, c := range chosen {
			r.named = append(r.named, c.Value)
		}
		chosen = nil
	}
	return r, r.read(runs, chosen)
}

func (r *Report) notice(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notices, text) {
		r.Notices = append(r.Notices, text)
	}
}

// read makes a quantity of each choice.
func (r *Report) read(runs []*store.Run, chosen []choice) error {
	for rank := range chosen {
		r.quantities = append(r.quantities, &quantity{rank: rank, runs: make([]*value, len(runs))})
	}
	for i, run := range runs {
		var values []*value
		for v := range r.summaries[i].Values() {
			at := slices.IndexFunc(chosen, func(c choice) bool {
				return c.Value == v || c.run != i && c.Column.Name == v.Column.Name && byCategory(c.Value) == byCategory(v)
			})
			if at >= 0 && drawable(v) {
				read := &value{place: v.Place(), integer: v.Column.Type != framework.FloatValues, length: v.Length, ess: v.BulkESS}
				r.quantities[at].runs[i], values = read, append(values, read)
			}
		}
		drawn, err := takeSample(run, values)
		if err != nil {
			return err
		}
		r.sample = cmp.Or(r.sample, drawn)
	}
	for i, q := range r.quantities {
		v := chosen[i]
		c := r.captionOf(v.Value, runs[v.run].Record.Labels, false)
		q.truth, q.minor = c.truth, v.Column.Size() > 1 && !slices.Contains(r.summaries[v.run].Named, v.Value)
		if v.Column.Circle != nil {
			// As in the table, the circle is cut opposite the mean.
			period := v.Column.Circle[v.Entry][1] - v.Column.Circle[v.Entry][0]
			q.apply(func(x float64) float64 { return v.Mean + math.Remainder(x-v.Mean, period) })
		}
		q.finish(c)
	}
	if r.density != nil && slices.ContainsFunc(r.density.pooled, func(x float64) bool { return !notFinite(x) }) {
		r.logDensity = &quantity{runs: []*value{r.density}}
		r.logDensity.finish(caption{label: "log density"})
	}
	if r.Names == nil {
		slices.SortFunc(r.quantities, func(p, q *quantity) int {
			a, b := chosen[p.rank], chosen[q.rank]
			return cmp.Or(a.run-b.run, a.Place()-b.Place())
		})
	}
	return nil
}

func runName(dir string) string {
	if whole, err := filepath.Abs(dir); err == nil {
		dir = whole
	}
	return strings.TrimSuffix(filepath.Base(dir), ".run")
}

// runKey names the runs, if there are several.
func (r *Report) runKey() (key []string) {
	if len(r.summaries) == 1 {
		return nil
	}
	for i, s := range r.summaries {
		name := shorten(runName(s.Dir))
		if slices.ContainsFunc(r.summaries, func(o *summary.Summary) bool { return o != s && shorten(runName(o.Dir)) == name }) {
			name = plain(s.Dir)
		}
		if r.Legend != nil {
			name = typeset(r.Legend[i])
		}
		if !r.settable(name) {
			name = fmt.Sprint("run ", i+1)
		}
		key = append(key, name)
	}
	return key
}
