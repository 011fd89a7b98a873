package run

import (
	"context"
	"fmt"
	"math"
	"math/bits"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

// nextCheck returns the least number of draws, of at least the given one, at which the stop target
// is checked. The grid is fixed, so that a run stops at the same draw however often it is resumed,
// and geometric, so that all the checks together cost a few times the last.
func nextCheck(draws int) int {
	check := firstCheck
	for check < draws {
		check = int(math.Ceil(float64(check) * checkRatio))
	}
	return check
}

// stopReason returns the reason why the run ends at the latest snapshot, or nothing if it goes on.
func (s *session) stopReason() (string, error) {
	if s.state.pilot != nil {
		return "", nil
	}
	rule, kept, sampler := s.config.Stop, s.kept(), s.state.sampler
	draws, ending := humanize.Count(kept, "draw"), ""
	if sampler.Remaining(s.state.record.Draws) == 0 {
		ending = "took all " + draws
	}
	if rule.ESS == 0 || ending == "" && sampler.Remaining(nextCheck(kept)) > 0 {
		return ending, nil
	}
	run, err := s.writer.View()
	if err != nil {
		return "", err
	}
	logZError, noEvidence := s.logZError()
	futile, err := s.futile(run)
	if err != nil {
		return "", err
	}
	if ending == "" && (futile || noEvidence) {
		ending = "gave up at " + draws + ", as more were not helping,"
	}
	// The last check describes every value, for the closing summary.
	s.monitor.Target = diagnostics.Target{ESS: rule.ESS, RHat: rule.RHat}
	check := s.monitor.Check
	if ending != "" {
		check = s.monitor.Target.Check
	}
	standing, err := check(haltingDraws{run, s.halted}, run.Columns())
	s.essRate, s.stats = standing.ESS/float64(kept), standing.Stats
	switch {
	case err != nil:
		return "", err
	case standing.Met && (rule.LogZ == 0 || logZError < rule.LogZ):
		return s.onTarget(run, standing, logZError, ending == "")
	case ending == "":
		return "", nil
	case rule.LogZ > 0:
		return fmt.Sprintf("%s without reaching the target of ESS %g and R-hat %g, with log Z to %g", ending, rule.ESS, rule.RHat, rule.LogZ), nil
	}
	return fmt.Sprintf("%s without reaching the target of ESS %g and R-hat %g", ending, rule.ESS, rule.RHat), nil
}

// onTarget heeds the verdict on a run that has met its target. If more draws may lift all its findings, the run goes on.
func (s *session) onTarget(run *store.Run, standing diagnostics.Standing, logZError float64, mayGoOn bool) (string, error) {
	draws := humanize.Count(s.kept(), "draw")
	if s.finishedAlready() && (s.upgraded() || s.previous.Record.Config == s.latest.Record.Config) {
		return "reached the target", nil
	}
	if err := s.testModel(); err != nil {
		return "", err
	}
	run.Tallies, run.Record.Flaws = s.latest.Tallies, s.latest.Record.Flaws
	whole, err := summary.FromStats(run, diagnostics.Brisk, standing.Stats)
	switch {
	case err != nil, whole.NeedsDraws() && mayGoOn && standing.ESS < mostOvershoot*max(s.config.Stop.ESS, whole.WantedESS()):
		return "", err
	case whole.Verdict == summary.NotConverged:
		return "ended at " + draws + " without converging, though its ESS and R-hat are on target", nil
	}
	reason := fmt.Sprintf("reached the target at %s: ESS %.0f, R-hat %.3f", draws, math.Floor(standing.ESS), standing.RHat)
	if s.config.Stop.LogZ > 0 {
		reason += fmt.Sprintf(", log Z to %.2g", logZError)
	}
	return reason, nil
}

// futile reports whether a run with no limit on its draws should give up on its target. It looks at thinned
// draws, once in each doubling of their number, so that its answer costs little and depends on nothing else.
func (s *session) futile(run *store.Run) (bool, error) {
	kept, series := s.kept(), float64(run.Series())
	if s.config.Draws < config.MaxDraws || kept < patience || bits.Len(uint(kept)) == bits.Len(uint(float64(kept)/checkRatio)) {
		return false, nil
	}
	slowest := min(mostDrawsPerEffective, mostBytesPerEffective/(8*run.Columns().Width()))
	thinned := haltingDraws{run.Every(min(kept/thinnedDraws, slowest/10)), s.halted}
	standing, err := diagnostics.Target{}.Check(thinned, run.Columns())
	settledApart := slices.ContainsFunc(standing.Stats, func(v diagnostics.Stats) bool {
		return v.RHat > apartRHat && v.WithinESS > settledESS*series
	})
	return settledApart || standing.ESS*float64(slowest) < series*float64(kept), err
}

// logZError is infinite while there is no evidence. A target for it is hopeless once a chain has long had a reason for that.
func (s *session) logZError() (standardError float64, hopeless bool) {
	if evidence := framework.CombineEvidence(s.latest.Tallies); evidence != nil {
		return math.Hypot(evidence.Error, s.latest.Record.PriorError), false
	}
	explained := slices.ContainsFunc(s.latest.Tallies, func(chain framework.Tally) bool { return chain.NoEvidence != "" })
	return math.Inf(1), s.config.Stop.LogZ > 0 && explained && s.kept() >= patience
}

// haltingDraws fail to be read once the session has halted.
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
