package summary

import (
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// Doubts is the warning, if any, that goes with a figure worked out from a run's draws. It judges the parameters alone.
func Doubts(run *store.Run) ([]string, error) {
	view := *run
	plan := *run.Record.Plan
	plan.Columns = slices.DeleteFunc(slices.Clone(plan.Columns), func(c framework.Column) bool { return c.Derived })
	view.Record.Plan = &plan
	s, err := Of(&view, diagnostics.Thorough)
	if err != nil || s.Verdict == Converged {
		return nil, err
	}
	return []string{fmt.Sprintf("%s is not known to have converged. %s", run.Dir, s.Findings[0].Problem)}, nil
}

// Derived summarises quantities that were worked out from a run's draws.
type Derived struct {
	*Summary
	warnings []string
}

// OfDerived takes the draws of the new columns.
func OfDerived(run *store.Run, columns framework.Columns, draws diagnostics.Draws) (d Derived, err error) {
	d.Summary = &Summary{Dir: run.Dir, Draws: run.Rows(store.Kept), values: diagnostics.Posterior(columns)}
	if d.stats, err = diagnostics.Describe(draws, d.values, diagnostics.Thorough); err != nil {
		return d, err
	}
	d.warnings, err = Doubts(run)
	var undefined []string
	for v := range d.Values() {
		if run.Series() < 2 {
			v.RHat = math.NaN()
		}
		if v.Modes = nil; v.NotFinite {
			undefined = append(undefined, v.Name())
		}
	}
	if undefined != nil {
		d.warnings = append(d.warnings, "Some draws are infinite or undefined for "+humanize.List(undefined, 5)+".")
	}
	return d, err
}

// WriteText is as for a [Summary].
func (d Derived) WriteText(out io.Writer, all bool) error {
	w := new(strings.Builder)
	d.writeValues(w, all)
	return writeWarned(out, w, d.warnings)
}

// WriteJSON writes the warnings, and params as for a [Summary].
func (d Derived) WriteJSON(out io.Writer) error {
	return d.writeWithParams(out, map[string]any{"warnings": append([]string{}, d.warnings...)})
}
