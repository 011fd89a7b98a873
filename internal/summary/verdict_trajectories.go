package summary

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
)

// readEnergies finds the E-BFMI and, if that is low, whether there are draws enough to make up for it.
func (s *Summary) readEnergies(run *store.Run) (err error) {
	energy, stored := run.Columns().Find(framework.GroupStats, "energy")
	if !stored || s.Tempered() {
		return nil
	}
	s.BFMI, err = diagnostics.BFMI(run, energy)
	if err != nil || !(s.leastBFMI() < lowBFMI) {
		return err
	}
	stats, err := diagnostics.Describe(run, diagnostics.Spans{{Column: energy, Width: 1}}, diagnostics.Brisk)
	s.energyESS = stats[0].ESS()
	return err
}

// judgeTrajectories comes last, since what it says of divergences depends on the other findings.
func (s *Summary) judgeTrajectories() {
	var steps float64
	if len(s.Temperatures) > 0 {
		for _, move := range s.Temperatures[0].Moves {
			if move.Counts.Divergences+move.Counts.Saturated > 0 {
				steps += float64(move.Counts.Steps)
			}
		}
	}
	cold, bfmi := Steps(s.Tallies), s.leastBFMI()
	bfmiAdvice := remedies("take more draws", "reparameterise", "use priors with lighter tails")
	rate := float64(cold.Divergences) / steps
	problem := fmt.Sprintf("%s of %s trajectories (%s) ended in a divergence", whole(cold.Divergences), whole(steps), percent(rate))
	switch {
	case cold.Divergences == 0:
	case rate > strayDivergences && cold.Divergences > 1 || rate > funnelDivergences && bfmi < funnelBFMI:
		// More draws would not help, so that advice gives way to this.
		for i := range s.Findings {
			s.Findings[i].Advice = ""
		}
		advice := remedies("reparameterise where `temper report` shows them (as by non-centring)", "tighten the priors there", s.smallerSteps())
		if s.NaNs > 10*cold.Divergences { // a diverging trajectory may end in one or two
			advice = mendNaNs
		}
		// A count within two standard errors of the limit may be chance.
		count := float64(cold.Divergences)
		doubtful := !(bfmi < funnelBFMI) && count-2*math.Sqrt(count) < strayDivergences*steps
		s.Findings = slices.Insert(s.Findings, 0, Finding{problem + ", so the chains miss part of the posterior.", advice, true, doubtful})
		bfmiAdvice = ""
	case s.troubled():
		s.note(false, remedies("if they persist, reparameterise", s.smallerSteps()), "%s.", problem)
	default:
		s.note(false, "So few seldom bias the estimates"+provided(s.smallerSteps() != "",
			"; a higher target_acceptance should remove them")+".", "%s.", problem)
	}
	if bfmi < lowBFMI && s.energyESS >= s.WantedESS() {
		s.note(false, "", "The chains explore the energy slowly (E-BFMI falls to %.2f), but for long enough: its ESS is %s.",
			bfmi, whole(s.energyESS))
	} else if bfmi < lowBFMI {
		s.noteShortfall(bfmi < badBFMI, bfmiAdvice,
			"The chains explore the energy slowly: E-BFMI falls to %.2f, and should be at least %g.", bfmi, lowBFMI)
	}
	if rate := float64(cold.Saturated) / steps; rate > notableSaturation {
		s.note(false, "That costs time but biases nothing: raise max_depth, or rescale the parameters.",
			"%s of trajectories hit the limit on tree depth.", percent(rate))
	}
}

func (s *Summary) leastBFMI() float64 {
	least := math.NaN()
	for _, fraction := range s.BFMI {
		if fraction < least || math.IsNaN(least) {
			least = fraction
		}
	}
	return least
}
