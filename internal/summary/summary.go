// Package summary turns a stored run into estimates, diagnostics and a verdict, and shows them as
// text, as JSON and as tables for the report.
package summary

import (
	"cmp"
	"iter"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// Summary is what is known about a run. Figures that are not known are NaN.
type Summary struct {
	Dir    string
	Record store.Record
	Status store.Status
	// Draws is the number of draws in each series.
	Draws int
	// Estimated is set if the run was too long for exact ranks.
	Estimated bool

	Sampling
	// BFMI has an entry for each series. It has none if no move has an energy, or on a ladder, where
	// swaps change the energy too.
	BFMI []float64
	// energyESS is 0 unless the E-BFMI is low.
	energyESS float64
	// transient is the mean, over all draws, of how far the log density lies below any that the settled chains reach.
	// It is 0 unless a chain begins there.
	transient float64
	// Evidence is nil if there is none, and NoEvidence then says why.
	Evidence   *framework.Evidence
	NoEvidence string
	// bridged is nil unless the evidence was worked out after the run.
	bridged *store.Bridged

	Verdict  Verdict
	Findings []Finding
	// Named holds the values that the findings name, perhaps more than once.
	Named []Value

	// best is nil without draws.
	best    *bestPoint
	seconds store.Seconds

	values diagnostics.Spans
	stats  []diagnostics.Stats
	// bounds and sensitivities go by value, and are nil unless they were asked for.
	interval      float64
	bounds        [][2]float64
	sensitivities []sensitivity
	// ess and rhat are the worst of the values that are judged by them. rhat is 0 if there are none.
	ess, rhat float64
	// config is empty if this version cannot read it.
	config config.Config
}

// Of summarises a run, live or not. The run's own closing summary uses [diagnostics.Brisk].
func Of(run *store.Run, limits diagnostics.Limits) (*Summary, error) {
	return FromStats(run, limits, nil)
}

// FromStats is [Of] for a run whose values may have been described already.
func FromStats(run *store.Run, limits diagnostics.Limits, stats []diagnostics.Stats) (*Summary, error) {
	s := &Summary{
		Dir: run.Dir, Record: run.Record, Status: run.Status, Draws: run.Rows(store.Kept),
		Sampling: addUp(run.Tallies), values: diagnostics.Posterior(run.Columns()), ess: math.Inf(1),
	}
	s.Estimated = diagnostics.Long(run)
	s.Evaluations += run.PilotEvaluations
	if search := s.Search(); search != nil {
		s.NaNs, s.NaNPoint = s.NaNs+search.NaNs, cmp.Or(search.NaNPoint, s.NaNPoint)
	}
	var err error
	s.stats = stats
	if stats == nil {
		if s.stats, err = diagnostics.Describe(run, s.values, limits); err != nil {
			return nil, err
		}
	}
	for v := range s.Values() {
		if run.Series() < 2 {
			v.RHat = math.NaN()
		}
		// The gaps between whole numbers, or between chains that disagree, say nothing of the posterior.
		if v.Column.Type != framework.FloatValues || v.RHat > worstRHat || v.Column.Unidentified {
			v.Modes = nil
		}
		if v.Role() == diagnostics.Judged {
			s.ess, s.rhat = min(s.ess, v.ESS()), max(s.rhat, v.RHat)
		}
	}
	if err := cmp.Or(s.readEnergies(run), s.readDensities(run)); err != nil {
		return nil, err
	}
	s.seconds = run.Spent()
	s.findEvidence(run)
	// A config that this version cannot read still has draws worth judging, by the usual standard.
	if c, err := config.Parse(run.Record.ConfigPath, run.Record.ConfigPath, run.Record.Config, nil); err == nil {
		s.config = *c
	}
	s.judge(run)
	return s, nil
}

// Value is one entry of a parameter or derived value.
type Value struct {
	Column *framework.Column
	Entry  int
	*diagnostics.Stats

	summary *Summary
	number  int // among its values
}

// Place is the value's place in a row.
func (v Value) Place() int { return v.Column.Offset + v.Entry }

// Name is the value's name as users see it, such as "beta[2]".
func (v Value) Name() string { return v.Column.Label(v.Entry) }

// Label is the category that the value stands for, or "".
func (v Value) Label() string { return v.summary.Record.Labels.Of(*v.Column, v.Entry) }

// Title is the name with any label, fit for a terminal.
func (v Value) Title() string {
	const longest = 32 // or the diagnostics are pushed out of sight
	if label := v.Label(); label != "" {
		return humanize.Printable(v.Name()) + " (" + humanize.Printable(humanize.Shorten(label, longest)) + ")"
	}
	return humanize.Printable(v.Name())
}

// Role is the part that the value plays in the verdict.
func (v Value) Role() diagnostics.Role { return diagnostics.RoleOf(*v.Column, v.Stats) }

// Values lists every value, in the order of the columns.
func (s *Summary) Values() iter.Seq[Value] {
	return func(yield func(Value) bool) {
		stats := s.stats
		for i := range s.values {
			for entry := range s.values[i].Width {
				if !yield(Value{&s.values[i].Column, entry, &stats[entry], s, len(s.stats) - len(stats) + entry}) {
					return
				}
			}
			stats = stats[s.values[i].Width:]
		}
	}
}

// ChainNumber is the number, counted from 1 over all shards, of the run's chain at place i.
func (s *Summary) ChainNumber(i int) int {
	if i < len(s.Tallies) {
		return s.Tallies[i].Chain + 1
	}
	return i + 1
}

// Size is the number of values.
func (s *Summary) Size() int { return len(s.stats) }

// Worse reports whether v has mixed worse than other.
func (v Value) Worse(other Value) bool { return v.worth() < other.worth() }

func (v Value) worth() float64 {
	switch {
	case v.Role() == diagnostics.Frozen:
		return 0
	case math.IsNaN(v.ESS()), v.Column.Unidentified:
		return math.Inf(1)
	}
	return v.ESS()
}
