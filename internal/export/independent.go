package export

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// IndependentStep is the spacing at which a run's draws are roughly independent: the longest
// autocorrelation length among its parameters and derived values.
func IndependentStep(run *store.Run) (int, error) {
	values := diagnostics.Posterior(run.Columns())
	stats, err := diagnostics.Describe(run, values, diagnostics.Thorough)
	if err != nil {
		return 0, err
	}
	step := 1.0
	for v, value := range values.All() {
		switch s := stats[v]; {
		case s.NotFinite, s.Constant && run.Rows(store.Kept) >= diagnostics.FewestDraws:
		case math.IsNaN(s.Length):
			return 0, framework.Invalid("",
				"the autocorrelation length of %s is not known from %s; take more draws, or export without --independent",
				value.Column.Label(value.First), humanize.Count(run.Rows(store.Kept), "draw"))
		default:
			step = max(step, s.Length)
		}
	}
	return int(step), nil
}
