package diagnostics

import (
	"reflect"
	"testing"
)

// A resumed run has a new monitor, and must stop at the same draw.
func TestWhatAMonitorRemembersChangesNothing(t *testing.T) {
	for _, n := range []int{6, 36} {
		var values memory
		for v := range n {
			values = append(values, autoregress(uint64(v), 4, 3000, 0.5+0.003*float64(v), plain))
		}
		values[3] = autoregress(0, 4, 3000, 0, func(int, float64) float64 { return 7 })
		draws, columns := table(values)
		columns[1].Derived = true
		exact, err := Target{}.Check(draws, columns)
		if err != nil {
			t.Fatal(err)
		}
		for factor, met := range map[float64]bool{0.85: true, 1.001: false, 1.1: false, 3: false} {
			for seed := range uint64(6) {
				m := Monitor{Target: Target{ESS: factor * exact.ESS, RHat: 1.01}, suspect: int(seed) * n / 6}
				got, err := m.Check(draws, columns)
				if err != nil || got.Met != met || met && (got.ESS != exact.ESS || !reflect.DeepEqual(got.Stats[4:], exact.Stats[4:])) {
					t.Errorf("%g times the ESS of %.0f, of %d values: met %v at %v, %v", factor, exact.ESS, n, got.Met, got.ESS, err)
				}
			}
		}
	}
}
