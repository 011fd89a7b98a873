package diagnostics

import (
	"math"

	"temper.example/temper/framework"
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
	case column.Structured && stats.Constant && (stats.Mean == 0 || stats.Mean == 1):
		return Exempt
	case continuous && (stats.Stuck || stats.NotFinite):
		return Frozen
	case stats.Constant || stats.NotFinite || column.Unidentified:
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
	// worst numbers the value that is farthest from the target, or is -1 if none had a say.
	worst int
	// ESS and RHat are the worst of the values examined. They are 0 and +Inf if a series is stuck
	// or the draws are too few.
	ESS, RHat float64
	// Stats describes every value, if all were examined.
	Stats []Stats
}

func unmoved(stats []Stats, worst int) Standing {
	return Standing{RHat: math.Inf(1), Stats: stats, worst: worst}
}

// Check tests every parameter and derived value against the target.
func (t Target) Check(draws Draws, columns framework.Columns) (Standing, error) {
	return t.check(draws, Posterior(columns))
}

func (t Target) check(draws Draws, values Spans) (Standing, error) {
	if _, length := shape(draws); length < FewestDraws {
		return unmoved(nil, -1), nil
	}
	stats, err := Describe(draws, values, Brisk)
	if err != nil {
		return unmoved(nil, -1), err
	}
	return t.judge(values, stats), nil
}

func (t Target) judge(values Spans, stats []Stats) Standing {
	standing, farthest := Standing{ESS: math.Inf(1), Stats: stats, worst: -1}, math.Inf(-1)
	for v, value := range values.All() {
		switch s := &stats[v]; RoleOf(value.Column, s) {
		case Frozen:
			return unmoved(stats, v)
		case Judged:
			standing.ESS, standing.RHat = min(standing.ESS, s.ESS()), max(standing.RHat, s.RHat)
			if distance := t.distance(s.ESS(), s.RHat); distance > farthest || standing.worst < 0 {
				standing.worst, farthest = v, distance
			}
		}
	}
	if standing.worst < 0 {
		return unmoved(stats, -1)
	}
	standing.Met = standing.ESS >= t.ESS && (t.RHat == 0 || standing.RHat < t.RHat)
	return standing
}

// distance is roughly the factor by which the run must grow for a value to meet the target.
func (t Target) distance(ess, rhat float64) float64 {
	if t.RHat <= 1 {
		return t.ESS / ess
	}
	return max(t.ESS/ess, (rhat-1)/(t.RHat-1))
}
