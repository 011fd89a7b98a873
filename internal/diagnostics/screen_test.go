package diagnostics

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestScreenAgreesWithTheCheck(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	const series, length = 4, 20_000
	values := make(memory, 3)
	for range series {
		for v, memory := range []float64{0, 0.9} {
			x := make([]float64, length)
			for i := 1; i < length; i++ {
				x[i] = memory*x[i-1] + rng.NormFloat64()
			}
			values[v] = append(values[v], x)
		}
		values[2] = append(values[2], slices.Repeat([]float64{7}, length))
	}
	draws, columns := table(values)
	columns[1].Derived = true
	exact, err := Target{}.Check(draws, columns)
	if err != nil {
		t.Fatal(err)
	}
	for suspect := range values {
		for factor, want := range map[float64]bool{1: true, 3: false} {
			if got, err := (Target{ESS: factor * exact.ESS}).Screen(draws, columns, suspect); got.Met != want || got.Worst != 1 || err != nil {
				t.Errorf("%g times the ESS of %.0f, from value %d: %+v, %v", factor, exact.ESS, suspect, got, err)
			}
		}
	}
}
