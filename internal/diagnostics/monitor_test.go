package diagnostics

import (
	"math"
	"math/rand/v2"
	"reflect"
	"testing"
)

func TestScreenIsNearTheExactFigures(t *testing.T) {
	for name, series := range map[string][][]float64{
		"antithetic": autoregress(1, 4, 20_000, -0.4, plain),
		"sticky":     sticky(autoregress(2, 12, 10_000, 0.6, plain), 0.75),
		"slow":       autoregress(3, 4, 50_000, 0.99, plain),
		"heavy":      autoregress(4, 4, 20_000, 0.8, cauchy),
		"integers":   autoregress(5, 4, 20_000, 0.7, func(_ int, x float64) float64 { return math.Round(x) }),
		"offsets":    autoregress(6, 4, 20_000, 0, func(s int, x float64) float64 { return x + 0.2*float64(s) }),
		"scales":     autoregress(7, 4, 20_000, 0, func(s int, x float64) float64 { return x * (1 + 0.2*float64(s)) }),
	} {
		want := describeOne(t, series, scalar, Brisk)
		ess, rhat, err := new(screen).estimate(rowsOf(series), Spans{{scalar, 0, 1}}, len(series[0]), 5000)
		if err != nil {
			t.Fatal(err)
		}
		if want.RHat < 1.01 {
			near(t, name+" ESS", ess, want.ESS(), 0.2*want.ESS())
		}
		near(t, name+" R-hat", rhat, want.RHat, 2e-4+0.25*(want.RHat-1))
	}
}

// A resumed run has a new monitor, and must stop at the same draw.
func TestWhatAMonitorRemembersChangesNothing(t *testing.T) {
	for _, n := range []int{6, manyValues + 4} {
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
				m := Monitor{Target: Target{ESS: factor * exact.ESS, RHat: 1.01}, order: rand.New(rand.NewPCG(seed, 1)).Perm(n), ranked: seed%2 == 0}
				got, err := m.Check(draws, columns)
				if err != nil || got.Met != met || met && (got.ESS != exact.ESS || !reflect.DeepEqual(got.Stats[4:], exact.Stats[4:])) {
					t.Errorf("%g times the ESS of %.0f, of %d values: met %v at %v, %v", factor, exact.ESS, n, got.Met, got.ESS, err)
				}
			}
		}
	}
}
