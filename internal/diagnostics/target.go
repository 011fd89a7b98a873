package diagnostics

import (
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Role is the part that a value plays in judging a run.
type Role int

// The roles of a value.
const (
	Judged Role = iota // by its R-hat and effective sample sizes
	Exempt             // it says nothing about mixing
	Frozen             // a parameter that should have moved and has not
)

// RoleOf gives the role of a value of a column. A derived value may be constant or not finite, and
// an integer's posterior may rest on one number; a continuous parameter must move in every series.
func RoleOf(column framework.Column, stats *Stats) Role {
	continuous := !column.Derived && column.Type != framework.IntValues && column.Type != framework.BoolValues
	switch {
	case continuous && (stats.Stuck || stats.NotFinite):
		return Frozen
	case stats.Constant || stats.NotFinite:
		return Exempt
	}
	return Judged
}

// Target is a smallest bulk and tail ESS, and a bound that every R-hat must be under. Zero asks nothing.
type Target struct {
	ESS, RHat float64
}

// Standing is how a run stands against a target.
type Standing struct {
	Met bool
	// Worst numbers the value that is farthest from the target, of those examined.
	Worst int
	// ESS and RHat are the worst of the values examined. They are 0 and +Inf if a series is stuck
	// or the draws are too few.
	ESS, RHat float64
	// Stats describes the values examined, within [Brisk]. It is nil if the draws are too few.
	Stats []Stats
}

// Check tests every parameter and derived value against the target.
func (t Target) Check(draws Draws, columns framework.Columns) (Standing, error) {
	standing, _, err := t.examine(draws, Posterior(columns))
	return standing, err
}

// Probe tests only the value numbered suspect. If that is not Met, neither is a [Target.Check].
func (t Target) Probe(draws Draws, columns framework.Columns, suspect int) (Standing, error) {
	standing, judged, err := t.examine(draws, Posterior(columns).Slice(suspect, suspect+1))
	standing.Met, standing.Worst = standing.Met || !judged, suspect
	return standing, err
}

// examine also reports whether any of the values had a say.
func (t Target) examine(draws Draws, values Spans) (standing Standing, judged bool, err error) {
	hopeless := Standing{RHat: math.Inf(1)}
	if _, length := shape(draws); length < FewestDraws {
		return hopeless, true, nil
	}
	stats, err := Describe(draws, values, Brisk)
	if err != nil {
		return hopeless, false, err
	}
	standing.ESS, standing.Stats, hopeless.Stats = math.Inf(1), stats, stats
	v, farthest := -1, math.Inf(-1)
	for _, span := range values {
		for range span.Width {
			v++
			switch s := &stats[v]; RoleOf(span.Column, s) {
			case Frozen:
				hopeless.Worst = v
				return hopeless, true, nil
			case Judged:
				judged = true
				standing.ESS, standing.RHat = min(standing.ESS, s.ESS()), max(standing.RHat, s.RHat)
				if distance := t.distance(s); distance > farthest {
					standing.Worst, farthest = v, distance
				}
			}
		}
	}
	if !judged {
		return hopeless, false, nil
	}
	standing.Met = standing.ESS >= t.ESS && (t.RHat == 0 || standing.RHat < t.RHat)
	return standing, true, nil
}

// distance is roughly the factor by which the run must grow for a value to meet the target.
func (t Target) distance(s *Stats) float64 {
	if t.RHat <= 1 {
		return t.ESS / s.ESS()
	}
	return max(t.ESS/s.ESS(), (s.RHat-1)/(t.RHat-1))
}

// CurrentESS is a quick figure for a progress display: the smallest ESS of a few values spread over
// the posterior, scaled up from the latest draws. It is 0 while it is not known.
func CurrentESS(draws Draws, columns framework.Columns) (float64, error) {
	const mostValues, mostDraws = 8, 1 << 16
	series, length := shape(draws)
	if series == 0 || length < FewestDraws {
		return 0, nil
	}
	values := Posterior(columns)
	var few Spans
	for i, n := 0, min(values.Size(), mostValues); i < n; i++ {
		v := i * values.Size() / n
		few = append(few, values.Slice(v, v+1)...)
	}
	recent := latest{draws, max(length-max(mostDraws/series, 256), 0)}
	standing, _, err := Target{}.examine(recent, few)
	return standing.ESS * float64(length) / float64(length-recent.skipped), err
}

// latest leaves out the first draws of each series.
type latest struct {
	Draws
	skipped int
}

func (l latest) Rows(phase store.Phase) int { return l.Draws.Rows(phase) - l.skipped }

func (l latest) ReadStrided(phase store.Phase, series int, rows, columns store.Range, dst []float64, stride int) error {
	rows.From, rows.To = rows.From+l.skipped, rows.To+l.skipped
	return l.Draws.ReadStrided(phase, series, rows, columns, dst, stride)
}
