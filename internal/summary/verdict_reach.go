package summary

import (
	"cmp"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// judgeReach looks for faults that R-hat and the ESS cannot show, since every chain has them alike.
func (s *Summary) judgeReach() {
	constant := func(v Value) bool {
		return v.Role() == diagnostics.Exempt && v.Constant && !v.Column.Derived && !v.Column.Structured
	}
	runaway := s.valuesWith(s.runsOff)
	unmoved := s.valuesWith(func(v Value) bool { return constant(v) && !s.determined(v) })
	determined := s.valuesWith(func(v Value) bool { return constant(v) && s.determined(v) })
	if len(runaway) > 0 {
		// Whatever else has been found follows from this.
		s.Findings = nil
		s.note(true, "Give it a proper prior.",
			"The draws of %v run off to the limits of arithmetic, so the posterior is improper.", runaway)
	}
	adrift := s.valuesWith(func(v Value) bool {
		return v.RHat > driftingRHat && !v.Column.Derived && (v.Column.Lower == nil || v.Column.Upper == nil)
	})
	if len(runaway) == 0 && len(adrift) > 0 && s.Record.ImproperPrior {
		s.note(false, "If the data do not hold it, give it a proper prior.",
			"The prior is improper, so the chains may disagree about %v because the posterior is too.", adrift)
	}
	if len(unmoved) > 0 {
		advice := remedies("sum it out of the likelihood with log_sum_exp", s.tempering(),
			"fix it to each value and compare the evidence")
		if s.Status.State != store.Finished {
			advice = "They are tested when the run finishes."
		}
		s.note(true, advice, "Every draw of %v is the same, though other values are not ruled out.", unmoved)
	}
	if len(determined) > 0 {
		s.note(s.rhat == 0, "", "Every draw of %v is the same, and other values were found to have no weight.", determined)
	}
	s.judgeStarts()
	s.judgeApproximations()
}

// visitsPrior reports whether every chain has been to the prior and back, and so has forgotten its start.
func (s *Summary) visitsPrior() bool {
	idle := func(chain framework.Tally) bool { return chain.RoundTrips == 0 }
	return s.Tempered() && s.Temperatures[len(s.Temperatures)-1].Beta == 0 && !slices.ContainsFunc(s.Tallies, idle)
}

// judgeStarts wants as many different starts as there are chains, up to the usual four.
func (s *Summary) judgeStarts() {
	const enoughStarts = 4
	starts, seen := 0, map[string]bool{}
	for _, chain := range s.Tallies {
		if chain.Start == "" || !seen[chain.Start] {
			starts++
		}
		seen[chain.Start] = true
	}
	// An ensemble's walkers are scattered even if its chains are alike.
	if starts >= min(len(s.Tallies), enoughStarts) || s.Record.Walkers() > 1 || s.visitsPrior() {
		return
	}
	advice := "Scatter them: give init as a distribution, or leave it out."
	if s.Record.Identity["--init-from"] != "" {
		advice = "Start from a run of as many scattered chains, or allow a warm-up, in which further chains find their own starts."
	}
	s.note(true, advice, "The %d chains began together, at %s, "+
		"so their agreement does not show that they have found the whole posterior.",
		len(s.Tallies), humanize.Count(starts, "point"))
}

// determined reports whether the other values of an integer that never moved are known to have no weight.
func (s *Summary) determined(v Value) bool {
	chains := 0
	for _, chain := range s.Tallies {
		if _, found := slices.BinarySearch(chain.Determined, v.Place()); found {
			chains++
		}
	}
	return 2*chains >= max(len(s.Tallies), 1) || s.visitsPrior()
}

// runsOff reports whether a parameter's draws go as far towards infinity, or towards a bound at 0, as
// arithmetic lets them. An improper posterior is then cut off there, and its chains may mix well.
func (s *Summary) runsOff(v Value) bool {
	// A square overflows past 1e154, and a fourth power past 1e77. No measured quantity is that large,
	// or is uncertain by thirty powers of ten; but a proper prior may be as vague as it likes.
	const squareLimit, powerLimit, widestRatio = 1e150, 1e75, 1e30
	if v.Column.Derived || v.Constant || fenced(v) {
		return false
	}
	low, high := v.Quantiles[0], v.Quantiles[2]
	near, far := min(math.Abs(low), math.Abs(high)), max(math.Abs(low), math.Abs(high))
	if !s.Record.ImproperPrior {
		return far > squareLimit
	}
	bounded := v.Column.Lower != nil || v.Column.Upper != nil
	return max(far, math.Abs(v.Mean)) > powerLimit || bounded && (far < 1/powerLimit || far > widestRatio*near)
}

// judgeApproximations wants each value on which one rests to lie, for the most part, where it holds.
func (s *Summary) judgeApproximations() {
	for _, a := range s.Record.Approximations {
		for _, v := range s.valuesWith(func(v Value) bool { return v.Name() == a.Name }) {
			if median := v.Quantiles[1]; median < a.Lower || median > a.Upper {
				s.note(true, cmp.Or(provided(median > a.Upper, a.Raise), a.Lessen),
					"The model's approximation holds only where %v is between %.3g and %.3g, and its median is %.3g.",
					culprits{v}, a.Lower, a.Upper, median)
			}
		}
	}
}

// fenced reports whether a value has two finite bounds, neither of them 0.
func fenced(v Value) bool {
	lower, upper := framework.Param{Lower: v.Column.Lower, Upper: v.Column.Upper}.Bounds(v.Entry)
	return lower != 0 && upper != 0 && max(-lower, upper) < math.MaxFloat64
}
