package responses

import (
	"context"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Sampled is some of the values of a response, with what the model says of them at some draws.
type Sampled struct {
	Name string
	// Total counts the response's values, and Index gives the place of each that was taken, from 0.
	Total int
	Index []int
	// Rows gives their rows of Data, from 0. It is nil if they are not rows.
	Rows []int
	Data *framework.Data
	// Observed is nil if the model gives only log likelihoods. Classes and Period are as in [framework.Response].
	Observed []float64
	Classes  []string
	Period   float64
	// Unlike says how the observed values differ from any replicates, which are then left out, or is empty.
	Unlike string
	// Whole says that the observed values and their replicates are all whole numbers.
	Whole bool
	// Replicates and LogLike go by value and then by draw, and are nil if the model has none. The values
	// under a joint law each have the log likelihood of them all.
	Replicates, LogLike [][]float64
}

// Sample takes at most so many values of each response, evenly spread, at about so many draws.
func Sample(ctx context.Context, source Source, values, draws int) (sampled []Sampled, err error) {
	err = Open(ctx, source, func(f *Fit) error {
		if len(f.Responses) == 0 {
			return f.NoSimulator
		}
		view := f.Run.Every(StepFor(f.Run, draws))
		rows := view.Rows(store.Kept)
		for _, o := range f.Responses {
			sampled = append(sampled, f.choose(o, values, view.Series()*rows))
		}
		for _, s := range Stretches(view) {
			err := f.Evaluate(ctx, view, s, true, func(b Batch) error {
				for i, o := range f.Responses {
					sampled[i].take(o, b, s.Series*rows+b.First)
				}
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	for i, s := range sampled {
		isFractional := func(values []float64) bool { return !AreWhole(values) }
		sampled[i].Whole = s.Observed != nil && AreWhole(s.Observed) && !slices.ContainsFunc(s.Replicates, isFractional)
	}
	return sampled, nil
}

func (f *Fit) choose(o Response, values, draws int) Sampled {
	s := Sampled{Name: o.Name, Total: o.Size(), Data: f.Data, Classes: o.Classes, Period: o.Period}
	switch {
	case o.Censored:
		s.Unlike = "censored"
	case o.Weighted:
		s.Unlike = "weighted"
	}
	for i := range min(values, s.Total) {
		entry := i * s.Total / min(values, s.Total)
		s.Index = append(s.Index, entry)
		if row := o.Row(o.Variable, entry); row >= 0 {
			s.Rows = append(s.Rows, row)
		}
		if o.Observed != nil {
			s.Observed = append(s.Observed, o.Observed[entry])
		}
		if o.ReplicatesAt >= 0 && s.Unlike == "" {
			s.Replicates = append(s.Replicates, make([]float64, draws))
		}
		if o.TermsAt >= 0 {
			s.LogLike = append(s.LogLike, make([]float64, draws))
		}
	}
	return s
}

func (s *Sampled) take(o Response, b Batch, first int) {
	terms := o.Terms.Size()
	for i, entry := range s.Index {
		for d := range b.Draws {
			if s.Replicates != nil {
				s.Replicates[i][first+d] = b.Replicates[d][o.ReplicatesAt+entry]
			}
			if s.LogLike != nil {
				s.LogLike[i][first+d] = b.LogLikes[d][o.TermsAt+entry*terms/s.Total]
			}
		}
	}
}

// AreWhole reports whether the values can all be held as integers.
func AreWhole(values []float64) bool {
	return !slices.ContainsFunc(values, func(x float64) bool { return x != math.Trunc(x) || math.Abs(x) > 1<<62 })
}
