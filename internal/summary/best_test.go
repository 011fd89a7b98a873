package summary

import (
	"slices"
	"testing"

	"temper.example/temper/internal/store"
	"temper.example/temper/internal/testrun"
)

func TestBestPointIsLeftOutInAFunnel(t *testing.T) {
	for name, c := range map[string]struct {
		spread, recentred float64
		shown             bool
	}{"plain": {1, 0, true}, "recentred": {1, 8, false}, "neck": {10, 0, false}} {
		lp := testrun.Normal("lp").Stat().As(func(_, _ int, z float64) float64 { return c.spread * z })
		run := edited(usual(testrun.Normal("x", 10), lp), func(saved *store.Checkpoint) {
			saved.Tallies[1].Temperatures[0].Moves[0].Tuning = map[string][]float64{"recentred": {c.recentred}}
		})
		if shown := slices.ContainsFunc(summarise(t, run).Facts(), func(f Fact) bool { return f.Name == "Best point" }); shown != c.shown {
			t.Errorf("%s: the best point is shown: %v", name, shown)
		}
	}
}
