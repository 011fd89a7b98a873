package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// bestPoint has the highest posterior density of the kept draws, and of any search for modes.
type bestPoint struct {
	LP       Number `json:"lp"`
	LogLike  Number `json:"loglike"`
	LogPrior Number `json:"logprior"`
	// Chain and Draw count from 1. They are left out for a point of the search, whose row has only the parameters.
	Chain int `json:"chain,omitempty"`
	Draw  int `json:"draw,omitempty"`

	row []float64
	// aboveTypical is how far LP lies above the highest of the series' means.
	aboveTypical float64
}

// readDensities finds the best point, unless there is none yet, and how far the first draws lie below the rest.
func (s *Summary) readDensities(run *store.Run) error {
	best := &bestPoint{LP: Number(math.Inf(-1))}
	lowestFirst, lowestLate := math.Inf(1), math.Inf(1)
	lp, stored := run.Columns().Find(framework.GroupStats, "lp")
	means := make([]float64, run.Series())
	var err error
	if stored {
		err = diagnostics.Blocks(run, lp.Offset, func(series, from int, x []float64) {
			means[series] += vec.Sum(x) / float64(s.Draws)
			if highest := vec.Greatest(x); highest > float64(best.LP) {
				best.LP, best.Chain, best.Draw = Number(highest), series+1, from+slices.Index(x, highest)+1
			}
			if from == 0 {
				lowestFirst = min(lowestFirst, x[0])
			}
			if early := max(s.Draws/10-from, 0); early < len(x) {
				lowestLate = min(lowestLate, vec.Least(x[early:]))
			}
		})
	}
	if err == nil && lowestFirst < lowestLate-max((float64(best.LP)-lowestLate)/2, leastTransient) {
		err = diagnostics.Blocks(run, lp.Offset, func(_, _ int, x []float64) {
			for _, density := range x {
				s.transient += max(lowestLate-density, 0) / float64(run.Series()*s.Draws)
			}
		})
	}
	if search := s.Search(); search != nil && search.Best != nil && Number(search.BestLogPrior+search.BestLogLike) > best.LP {
		s.best = &bestPoint{LP: Number(search.BestLogPrior + search.BestLogLike), LogLike: Number(search.BestLogLike),
			LogPrior: Number(search.BestLogPrior), row: search.Best}
	} else if err == nil && best.Draw > 0 {
		s.best, err = best, best.read(run)
	}
	if s.best != nil && best.Draw > 0 {
		s.best.aboveTypical = float64(s.best.LP) - vec.Greatest(means)
	}
	return err
}

// read fills in the rest of a draw.
func (b *bestPoint) read(run *store.Run) error {
	b.row = make([]float64, run.Columns().Width())
	err := run.Read(store.Kept, b.Chain-1, store.Range{From: b.Draw - 1, To: b.Draw}, store.Range{To: len(b.row)}, b.row)
	stat := func(name string) Number {
		if column, found := run.Columns().Find(framework.GroupStats, name); found {
			return Number(b.row[column.Offset])
		}
		return Number(math.NaN())
	}
	b.LogLike, b.LogPrior = stat("loglike"), stat("logprior")
	return err
}

// of is a value at the best point, or NaN if it is not known.
func (b *bestPoint) of(v Value) float64 {
	if b == nil || v.Place() >= len(b.row) {
		return math.NaN()
	}
	return b.row[v.Place()]
}

// recentred reports whether some chain has changed the coordinates of a hierarchy.
func (s *Summary) recentred() bool {
	return len(s.Temperatures) > 0 && slices.ContainsFunc(s.Temperatures[0].Moves, func(m Move) bool {
		return vec.Sum(slices.Concat(m.Tuning["recentred"]...)) > 0
	})
}

// bestFacts leaves out a point in the neck of a funnel, which says nothing of where the mass is.
func (s *Summary) bestFacts() []Fact {
	const mostShown = 12
	if s.best == nil || s.recentred() {
		return nil
	}
	var shown []string
	count := 0
	for v := range s.Values() {
		if v.Column.Derived {
			continue
		}
		count++
		if x := s.best.of(v); count <= mostShown && v.Column.Type != framework.FloatValues {
			shown = append(shown, v.Title()+"="+fixed(x, 0))
		} else if count <= mostShown {
			shown = append(shown, v.Title()+"="+toError(x, v.SD/10))
		}
	}
	if s.best.aboveTypical > spikeForEach*float64(count)+spikeMargin {
		return nil
	}
	return []Fact{{"Best point", fmt.Sprintf("log posterior %s and log likelihood %s, at %s", toError(float64(s.best.LP), 0.05),
		toError(float64(s.best.LogLike), 0.05), firstFew(count, mostShown, func(i int) string { return shown[i] }))}}
}

func (s *Summary) timeFacts() []Fact {
	t := s.seconds
	if t.Model+t.Temper == 0 {
		return nil
	}
	parts := []string{humanize.Elapsed(t.Model) + " in the model", humanize.Elapsed(t.Temper) + " in temper"}
	if t.Mixed > 0 {
		parts = append(parts, humanize.Elapsed(t.Mixed)+" in both together")
	}
	return []Fact{{"Time", strings.Join(parts, ", ")}}
}
