package run

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

// nextCheck returns the least number of draws, of at least the given one, at which the stop target
// is checked. The grid is fixed, so that a run stops at the same draw however often it is resumed,
// and geometric, so that all the checks together cost a few times the last.
func nextCheck(draws int) int {
	const first, ratio = 100, 1.2
	check := first
	for check < draws {
		check = int(math.Ceil(float64(check) * ratio))
	}
	return check
}

// stopReason returns the reason why the run ends at the latest barrier, or nothing if it goes on.
func (s *session) stopReason() (reason string, err error) {
	if s.state.pilot != nil {
		return "", nil
	}
	rule, kept, sampler := s.config.Stop, s.kept(), s.state.sampler
	last := sampler.Remaining(s.state.record.Draws) == 0
	if last {
		reason = "took all " + humanize.Count(kept, "draw")
	}
	if rule.ESS == 0 || !last && sampler.Remaining(nextCheck(kept)) > 0 {
		return reason, nil
	}
	logZError, hopeless := s.logZError()
	last = last || hopeless
	standing, err := s.measure(last)
	standing.Met = standing.Met && (rule.LogZ == 0 || logZError < rule.LogZ)
	if standing.Met || last {
		s.standing = standing
	}
	s.essRate = standing.ESS / float64(kept)
	switch {
	case err != nil:
		return "", err
	case standing.Met:
		reason = fmt.Sprintf("reached the target at %s: ESS %.0f, R-hat %.3f", humanize.Count(kept, "draw"),
			math.Floor(standing.ESS), standing.RHat)
		if rule.LogZ > 0 {
			reason += fmt.Sprintf(", log Z to %.2g", logZError)
		}
	case last:
		reason = cmp.Or(reason, "ended at "+humanize.Count(kept, "draw"))
		reason += fmt.Sprintf(" without reaching the target of ESS %g and R-hat %g", rule.ESS, rule.RHat)
		if rule.LogZ > 0 {
			reason += fmt.Sprintf(", with log Z to %g", rule.LogZ)
		}
	}
	return reason, nil
}

// logZError is infinite while there is no evidence. A target for it is hopeless once a chain has long had a reason for that.
func (s *session) logZError() (standardError float64, hopeless bool) {
	const patience = 10_000 // draws
	if evidence := framework.CombineEvidence(s.latest.Tallies); evidence != nil {
		return math.Hypot(evidence.Error, s.latest.Record.PriorError), false
	}
	explained := slices.ContainsFunc(s.latest.Tallies, func(chain framework.Tally) bool { return chain.NoEvidence != "" })
	return math.Inf(1), s.config.Stop.LogZ > 0 && explained && s.kept() >= patience
}

// heedVerdict keeps a run from claiming its target when the verdict has other faults to find. More
// draws seldom mend those, so the run ends all the same.
func (s *session) heedVerdict(reason string) (string, error) {
	if !s.standing.Met {
		return reason, nil
	}
	run, err := s.writer.View()
	if err != nil {
		return "", err
	}
	run.Tallies = s.latest.Tallies
	whole, err := summary.FromStats(run, diagnostics.Brisk, s.standing.Stats)
	if err == nil && whole.Verdict == summary.NotConverged {
		reason = "ended at " + humanize.Count(s.kept(), "draw") + " without converging, though its ESS and R-hat are on target"
	}
	return reason, err
}

// measure says how the run stands. The last check describes every value, for the closing summary.
func (s *session) measure(last bool) (diagnostics.Standing, error) {
	draws, err := s.view()
	if err != nil {
		return diagnostics.Standing{}, err
	}
	s.monitor.Target = diagnostics.Target{ESS: s.config.Stop.ESS, RHat: s.config.Stop.RHat}
	if last {
		return s.monitor.Target.Check(draws, s.state.record.Columns())
	}
	return s.monitor.Check(draws, s.state.record.Columns())
}

// view returns the draws so far, whose reading fails once the session has halted.
func (s *session) view() (diagnostics.Draws, error) {
	run, err := s.writer.View()
	return haltingDraws{run, s.halted}, err
}

type haltingDraws struct {
	diagnostics.Draws
	halted context.Context
}

func (d haltingDraws) ReadStrided(phase store.Phase, series int, rows, columns store.Range, dst []float64, stride int) error {
	if d.halted.Err() != nil {
		return ErrStopped
	}
	return d.Draws.ReadStrided(phase, series, rows, columns, dst, stride)
}
