package report

import (
	"cmp"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

const (
	mostSeries      = 12      // drawn apart from each other
	seriesDraws     = 4096    // kept of each of those, evenly spread and again at its end
	pooledDraws     = 1 << 15 // kept of all series together
	mostDivergences = 400
)

// sample is the part of a run's draws that the figures show.
type sample struct {
	// density and energy are nil if the run has none.
	density, energy *value
	// series numbers those that are drawn apart, and step is the spacing of their traces.
	series []int
	step   int
}

// value holds one run's draws of one number.
type value struct {
	place   int
	integer bool
	// length is the autocorrelation length. It and ess may be NaN.
	length, ess float64

	// trace and tail have an entry for each of sample.series.
	trace, tail [][]float64
	// pooled has as many draws of each series. It and divergent are in step with those of the other values.
	pooled, divergent, sorted []float64
}

// quantity is a number that figures show, in the units of its title.
type quantity struct {
	title string
	// truth is NaN if there is none.
	truth   float64
	integer bool
	// rank is 0 for the most telling. minor marks an entry of a vector that the verdict does not name.
	rank  int
	minor bool
	// runs has a nil for each run that lacks it.
	runs []*value
}

// spread picks at most n of the numbers below count, evenly.
func spread(count, n int) []int {
	picked := make([]int, min(count, n))
	for i := range picked {
		picked[i] = i * count / len(picked)
	}
	return picked
}

// pick takes at most n items, evenly.
func pick[S ~[]E, E any](items S, n int) (picked S) {
	for _, i := range spread(len(items), n) {
		picked = append(picked, items[i])
	}
	return picked
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// takeSample fills in the given values.
func takeSample(run *store.Run, values []*value) (*sample, error) {
	length := run.Rows(store.Kept)
	s := &sample{step: max(ceilDiv(length, seriesDraws), 1)}
	if length == 0 {
		s.series = spread(run.Series(), mostSeries)
		return s, nil
	}
	if column, ok := run.Columns().Find(framework.GroupStats, "lp"); ok {
		s.density = &value{place: column.Offset}
		values = append(slices.Clone(values), s.density)
	}
	if err := pool(run, values); err != nil {
		return nil, err
	}
	s.series = strays(values, run.Series())
	if column, ok := run.Columns().Find(framework.GroupStats, "energy"); ok {
		s.energy = &value{place: column.Offset}
		values = append(slices.Clone(values), s.energy)
	}
	for _, series := range s.series {
		for _, v := range values {
			trace, err := v.read(run.Every(s.step), series, 0, ceilDiv(length, s.step))
			tail, tailErr := v.read(run, series, max(length-seriesDraws, 0), length)
			if err := cmp.Or(err, tailErr); err != nil {
				return nil, err
			}
			v.trace, v.tail = append(v.trace, trace), append(v.tail, tail)
		}
	}
	return s, nil
}

// read returns the value's draws from one row of a series up to another.
func (v *value) read(run *store.Run, series, from, to int) ([]float64, error) {
	x := make([]float64, to-from)
	return x, run.Read(store.Kept, series, store.Range{From: from, To: to}, store.Range{From: v.place, To: v.place + 1}, x)
}

// pool takes draws from all series, and those that diverged.
func pool(run *store.Run, values []*value) error {
	thinned := run.Every(ceilDiv(run.Series()*run.Rows(store.Kept), pooledDraws))
	divergent, err := findDivergent(run)
	for _, v := range values {
		for series := 0; series < run.Series() && err == nil; series++ {
			var x []float64
			x, err = v.read(thinned, series, 0, thinned.Rows(store.Kept))
			v.pooled = append(v.pooled, x...)
		}
		for i := 0; i < len(divergent) && err == nil; i++ {
			var x []float64
			x, err = v.read(run, divergent[i].series, divergent[i].row, divergent[i].row+1)
			v.divergent = append(v.divergent, x...)
		}
	}
	return err
}

type drawPlace struct{ series, row int }

// findDivergent spreads its choice evenly, if there are too many.
func findDivergent(run *store.Run) (found []drawPlace, err error) {
	diverging, flagged := run.Columns().Find(framework.GroupStats, "diverging")
	count, seen := summary.Steps(run.Tallies).Divergences, 0
	if !flagged || count == 0 {
		return nil, nil
	}
	step := max(ceilDiv(count/max(run.Record.Thin, 1), mostDivergences), 1)
	err = diagnostics.Blocks(run, diverging.Offset, func(series, from int, flags []float64) {
		for i, flag := range flags {
			seen += int(flag)
			if flag > 0 && seen%step == 0 && len(found) < 2*mostDivergences {
				found = append(found, drawPlace{series, from + i})
			}
		}
	})
	return found, err
}

// every takes the first of each step numbers.
func every(step int, x []float64) (taken []float64) {
	for some := range slices.Chunk(x, step) {
		taken = append(taken, some[0])
	}
	return taken
}

func notFinite(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }

// present lists the values of the runs that have the quantity.
func (q *quantity) present() []*value {
	return slices.DeleteFunc(slices.Clone(q.runs), func(v *value) bool { return v == nil })
}

// apply changes every draw, and the truth.
func (q *quantity) apply(f func(float64) float64) {
	q.truth = f(q.truth)
	for _, v := range q.present() {
		for _, x := range slices.Concat(v.trace, v.tail, [][]float64{v.pooled, v.divergent, v.sorted}) {
			for i := range x {
				x[i] = f(x[i])
			}
		}
	}
}

// finish sorts the draws, and gives them a scale and a title.
func (q *quantity) finish(c caption) {
	low, high := math.Inf(1), math.Inf(-1)
	for _, v := range q.present() {
		v.sorted = slices.DeleteFunc(slices.Sorted(slices.Values(v.pooled)), notFinite)
		low, high = min(low, diagnostics.Quantile(v.sorted, 0.005)), max(high, diagnostics.Quantile(v.sorted, 0.995))
	}
	s := scaleFor(low, high)
	q.title, q.integer = s.title(c), true
	q.apply(s.apply)
	for _, v := range q.present() {
		v.integer = v.integer && s.power == 0
		q.integer = q.integer && v.integer
	}
}

// window is the range to show, which leaves out the farthest draws of a heavy tail.
func (v *value) window() (low, high float64) {
	low, high = diagnostics.Quantile(v.sorted, 0.005), diagnostics.Quantile(v.sorted, 0.995)
	margin := (high - low) / 6
	low, high = max(low-margin, v.sorted[0]), min(high+margin, v.sorted[len(v.sorted)-1])
	if v.integer || low == high {
		return math.Round(low) - 0.5, math.Round(high) + 0.5
	}
	return low, high
}

// window holds those of all the runs, and the truth.
func (q *quantity) window() (low, high float64) {
	low, high = math.Inf(1), math.Inf(-1)
	for _, v := range q.present() {
		from, to := v.window()
		low, high = min(low, from), max(high, to)
	}
	if margin := (high - low) / 20; !notFinite(q.truth) {
		return min(low, q.truth-margin), max(high, q.truth+margin)
	}
	return low, high
}
