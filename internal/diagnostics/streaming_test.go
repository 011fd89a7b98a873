package diagnostics

import (
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"testing"
)

// plus adds one set of series to another.
func plus(a, b [][]float64) [][]float64 {
	for s := range a {
		for i := range a[s] {
			a[s][i] += b[s][i]
		}
	}
	return a
}

// TEMPER_LONG_SCALE multiplies the lengths, and changes the seeds.
func TestLongRunsAgreeWithArviZ(t *testing.T) {
	scale, err := strconv.Atoi(os.Getenv("TEMPER_LONG_SCALE"))
	if err != nil {
		scale = 1
	}
	seed := uint64(100 * scale)
	draws := func(series int, rho float64, f func(int, float64) float64) [][]float64 {
		seed++
		return autoregress(seed, series, 280_000*scale/series+1, rho, f)
	}
	times := func(factor float64) func(int, float64) float64 {
		return func(_ int, x float64) float64 { return factor * x }
	}
	cases := map[string][][]float64{
		"antithetic":   draws(4, -0.5, plain),
		"slow":         draws(4, 0.99, plain),
		"very slow":    draws(2, 0.99995, plain),
		"two speeds":   plus(draws(4, 0.2, plain), draws(4, 0.999, times(0.3))),
		"faint drift":  plus(draws(2, 0, plain), draws(2, 0.99999, times(0.3))),
		"heavy":        draws(4, 0.8, cauchy),
		"slow heavy":   draws(4, 0.995, cauchy),
		"decades":      draws(4, 0.6, func(_ int, x float64) float64 { return math.Exp(40 * x) }),
		"bounded":      draws(4, 0.9, func(_ int, x float64) float64 { return math.Erf(x) }),
		"sticky":       sticky(draws(12, 0.5, plain), 0.98),
		"integers":     draws(4, 0.7, func(_ int, x float64) float64 { return math.Round(x) }),
		"rare":         draws(4, 0.9, func(_ int, x float64) float64 { return float64(bit(x > 3.7)) }),
		"spike":        draws(4, 0.9, func(_ int, x float64) float64 { return max(x, 0.5) }),
		"modes":        draws(4, 0.2, func(s int, x float64) float64 { return x*1e-3 + []float64{0, 1, 100, 101}[s] }),
		"offsets":      draws(4, 0.2, func(s int, x float64) float64 { return x + 0.1*float64(s) }),
		"scales":       draws(4, 0.2, func(s int, x float64) float64 { return x * float64(1+s) }),
		"many walkers": draws(700, 0.9, plain),
		"slow walkers": draws(40, 0.995, plain),
	}
	for name, want := range arviz(t, cases) {
		got := describeOne(t, cases[name], scalar, Brisk)
		near(t, name+" mean", got.Mean, want["mean"][0], 1e-9*got.SD)
		near(t, name+" sd", got.SD, want["sd"][0], 1e-9*got.SD)
		for i, q := range got.Quantiles {
			near(t, name+" quantile", q, want["quantiles"][i], 1e-12*math.Abs(q))
		}
		for what, value := range map[string]float64{"mcse": got.MCSE, "bulk": got.BulkESS, "tail": got.TailESS, "rhat": got.RHat} {
			t.Logf("%s %s: off by %.3f%%", name, what, 100*(value/want[what][0]-1))
			near(t, name+" "+what, value, want[what][0], 0.01*value)
		}
		near(t, name+" R-hat's excess", got.RHat, want["rhat"][0], 1e-5+0.05*math.Abs(got.RHat-1))
	}
}

func TestLongAndShortAgreeOnTheRest(t *testing.T) {
	for _, rho := range []float64{0, 0.9, 0.995} {
		series := autoregress(1, 4, 50_000, rho, plain)
		got, want := describeOne(t, series, scalar, Limits{stream: true}), describeOne(t, series, scalar, Thorough)
		near(t, "length", got.Length, want.Length, 1+0.1*want.Length)
		if series[2] = slices.Repeat(series[2][:1], 50_000); got.Stuck || !describeOne(t, series, scalar, Limits{stream: true}).Stuck {
			t.Error("a stuck series is not told from the others")
		}
	}
}

// The samples mislead, and the brackets keep few draws, so that the search takes every turn.
func TestBracketFindsTheQuantile(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	var s sorter
	for trial := range 2000 {
		x, levels := make([]float64, 2+rng.IntN(2000)), 1+rng.IntN(1<<rng.IntN(14))
		for i := range x {
			x[i] = float64(rng.IntN(levels))
		}
		sorted, p := slices.Sorted(slices.Values(x)), probabilities[trial%3]
		from := rng.IntN(len(x))
		var b quantileSelector
		b.aim(p, len(x), slices.Concat(sorted[:1], sorted[from:from+rng.IntN(len(x)-from)], sorted[len(x)-1:]), 64)
		for pass := 0; !b.found && pass < 50; pass++ {
			b.add(x, make([]float64, len(x)))
			b.settle(&s)
		}
		if want := Quantile(sorted, p); !b.found || b.quantile != want {
			t.Fatalf("trial %d: got %v (found: %v), want %v", trial, b.quantile, b.found, want)
		}
	}
}

func TestBatchesChangeTheFiguresByUnderOnePerCent(t *testing.T) {
	const length = 1_050_001
	for name, series := range map[string][][]float64{
		"sticky": sticky(autoregress(1, 4, length, 0.6, plain), 0.6),
		"slow":   autoregress(2, 4, length, 0.98, plain),
		"slower": autoregress(4, 2, length, 0.9995, plain),
		"heavy":  autoregress(3, 4, length, 0.9, cauchy),
	} {
		got, want := describeOne(t, series, scalar, Brisk), make([]Stats, 1)
		if err := (&describer{draws: rowsOf(series), limits: Thorough}).describeExactly(Spans{{Column: scalar, Width: 1}}, want); err != nil {
			t.Fatal(err)
		}
		for what, pair := range map[string][2]float64{
			"mcse": {got.MCSE, want[0].MCSE}, "bulk": {got.BulkESS, want[0].BulkESS}, "tail": {got.TailESS, want[0].TailESS},
		} {
			t.Logf("%s %s: off by %.3f%%", name, what, 100*(pair[0]/pair[1]-1))
			near(t, name+" "+what, pair[0], pair[1], 0.01*pair[1])
		}
		near(t, name+" length", got.Length, want[0].Length, 1+0.05*want[0].Length)
	}
}
