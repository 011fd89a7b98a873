package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
)

// extent is where one series has the draws of a value.
type extent struct {
	series int
	// spread is the width of the central 90%.
	median, spread float64
	stuck          bool
}

// extents reads up to a thousand draws of v from each series. It gives none if they cannot be read.
func extents(run *store.Run, v Value) []extent {
	run = run.Every(run.Rows(store.Kept)/1000 + 1)
	x := make([]float64, run.Rows(store.Kept))
	var all []extent
	for series := range run.Series() {
		if run.Read(store.Kept, series, store.Range{To: len(x)}, store.Range{From: v.Place(), To: v.Place() + 1}, x) != nil {
			return nil
		}
		slices.Sort(x)
		spread := diagnostics.Quantile(x, 0.95) - diagnostics.Quantile(x, 0.05)
		all = append(all, extent{series, diagnostics.Quantile(x, 0.5), spread, x[0] == x[len(x)-1]})
	}
	return all
}

func (s *Summary) seriesNoun() string {
	return cmp.Or(provided(s.Record.Walkers() > 1, "walker"), "chain")
}

// nameSeries gives "chain 3", "chains 1 and 2", or the like for the walkers of an ensemble.
func (s *Summary) nameSeries(group []extent) string {
	slices.SortFunc(group, func(a, b extent) int { return a.series - b.series })
	walkers := s.Record.Walkers()
	noun := s.seriesNoun() + provided(len(group) > 1, "s")
	return noun + " " + firstFew(len(group), 6, func(i int) string {
		series := group[i].series
		return provided(walkers > 1, fmt.Sprintf("%d of chain ", series%walkers+1)) + strconv.Itoa(s.ChainNumber(series/walkers))
	})
}

// stuckSeries names the series that never moved in v.
func (s *Summary) stuckSeries(run *store.Run, v Value) string {
	stuck := slices.DeleteFunc(extents(run, v), func(e extent) bool { return !e.stuck })
	if len(stuck) == 0 {
		return "a chain"
	}
	return s.nameSeries(stuck)
}

// oddSeries says in a sentence which series differ from the rest in v, or nothing if none stands out.
func (s *Summary) oddSeries(run *store.Run, v Value) string {
	all := extents(run, v)
	if len(all) < 2 || v.Column.Circle != nil {
		return ""
	}
	median, spread := func(e extent) float64 { return e.median }, func(e extent) float64 { return e.spread }
	odd, rest, gap := splitAtGap(all, median)
	usual := rest[len(rest)/2]
	// A tenth of the spread is a third of a standard deviation, about the least that R-hat sees.
	if gap > usual.spread/10 {
		return fmt.Sprintf(" %s is near %s in %s, and near %s in the rest.",
			v.Title(), toError(odd[len(odd)/2].median, gap/100), s.nameSeries(odd), toError(usual.median, gap/100))
	}
	odd, rest, gap = splitAtGap(all, spread)
	usual = rest[len(rest)/2]
	if gap > usual.spread/4 {
		return fmt.Sprintf(" %s is %.2g times as spread in %s as in the rest.", v.Title(), odd[len(odd)/2].spread/usual.spread,
			s.nameSeries(odd))
	}
	return ""
}

// splitAtGap parts series at the widest gap in a figure. odd is the smaller group. The gap is given
// as 0 unless it is wider than the other group.
func splitAtGap(all []extent, figure func(extent) float64) (odd, rest []extent, gap float64) {
	all = slices.SortedFunc(slices.Values(all), func(a, b extent) int { return cmp.Compare(figure(a), figure(b)) })
	at := 1
	for i := 1; i < len(all); i++ {
		if width := figure(all[i]) - figure(all[i-1]); width > gap {
			at, gap = i, width
		}
	}
	rest, odd = all[:at], all[at:]
	if len(odd) > len(rest) {
		odd, rest = rest, odd
	}
	if math.Abs(figure(rest[len(rest)-1])-figure(rest[0])) > gap {
		gap = 0
	}
	return odd, rest, gap
}
