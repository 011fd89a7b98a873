package diagnostics

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

func modesOf(t *testing.T, draws [][]float64, period float64, limits Limits) []Mode {
	column := scalar
	if period > 0 {
		column.Circle = [][2]float64{{0, period}}
	}
	stats, err := Describe(memory{draws}, Spans{{Column: column, Width: 1}}, limits)
	if err != nil {
		t.Fatal(err)
	}
	return stats[0].Modes
}

func uniform(x float64) float64 { return (1 + math.Erf(x/math.Sqrt2)) / 2 }

func TestOneModeRaisesNoAlarm(t *testing.T) {
	for name, c := range map[string]struct {
		of     func(x float64) float64
		period float64
	}{
		"normal":       {of: func(x float64) float64 { return 1e9 + x/1000 }},
		"uniform":      {of: uniform},
		"Cauchy":       {of: func(x float64) float64 { return cauchy(0, x) }},
		"lognormal":    {of: func(x float64) float64 { return math.Exp(4 * x) }},
		"spike":        {of: func(x float64) float64 { return x * x * x }},
		"arcsine":      {of: func(x float64) float64 { return math.Cos(math.Pi * uniform(x)) }},
		"flag":         {of: func(x float64) float64 { return math.Floor(2 * uniform(x)) }},
		"count":        {of: func(x float64) float64 { return math.Round(5 * x) }},
		"large count":  {of: func(x float64) float64 { return math.Round(150 * uniform(x)) }},
		"any angle":    {uniform, 1},
		"over the cut": {func(x float64) float64 { return math.Mod(1+x/20, 1) }, 1},
		// Its tail passes the point opposite its mean.
		"skewed angle": {func(x float64) float64 { return math.Mod(0.5+0.8*math.Pow(uniform(x), 4), 1) }, 1},
	} {
		for seed := range uint64(60) {
			rho, length := []float64{0, 0.9, 0.995}[seed%3], []int{30, 200, 1000, 1000}[seed%4]
			draws := sticky(autoregress(seed, 4, length, rho, func(_ int, x float64) float64 { return c.of(x) }), float64(seed%5)/5)
			if modes := modesOf(t, draws, c.period, Thorough); modes != nil {
				t.Errorf("%s, seed %d: %v", name, seed, modes)
			}
		}
	}
}

func TestModesAreFoundAndWeighed(t *testing.T) {
	for name, c := range map[string]struct {
		modes  []Mode
		sds    []float64
		period float64
	}{
		"equal":           {modes: []Mode{{0, 0.5}, {6.5, 0.5}}, sds: []float64{1, 1}},
		"small and far":   {modes: []Mode{{0, 0.96}, {100, 0.04}}, sds: []float64{1, 1}},
		"narrow and wide": {modes: []Mode{{0, 0.2}, {8, 0.8}}, sds: []float64{0.01, 1}},
		"four":            {modes: []Mode{{-30, 0.1}, {0, 0.4}, {10, 0.3}, {20, 0.2}}, sds: []float64{2, 1, 1, 0.5}},
		"opposite angles": {modes: []Mode{{1, 0.55}, {21, 0.45}}, sds: []float64{1, 1}, period: 40},
	} {
		for _, limits := range []Limits{Thorough, {stream: true}} {
			rng := rand.New(rand.NewPCG(1, 2))
			draws := autoregress(1, 4, 2000, 0, func(_ int, x float64) float64 {
				k := 0
				for u := rng.Float64() - c.modes[0].Share; u > 0; u -= c.modes[k].Share {
					k++
				}
				if x = c.modes[k].Median + c.sds[k]*x; x < 0 {
					x += c.period
				}
				return x
			})
			got := modesOf(t, draws, c.period, limits)
			if !slices.EqualFunc(got, c.modes, func(a, b Mode) bool { return math.Abs(a.Median-b.Median) < 0.4 && math.Abs(a.Share-b.Share) < 0.025 }) {
				t.Errorf("%s: got %v; want %v", name, got, c.modes)
			}
		}
	}
}

func BenchmarkModes(b *testing.B) {
	sorted := slices.Sorted(slices.Values(autoregress(1, 1, 4000, 0, plain)[0]))
	for b.Loop() {
		findModes(sorted, 4000, 0)
	}
}
