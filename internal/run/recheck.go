package run

import (
	"math"
	"slices"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/recheck"
	"temper.example/temper/internal/store"
)

// comparison holds the model against what has been stored.
func (s *session) comparison() *recheck.Comparison {
	// An unchanged vectorised model may work in single precision, and round by the size of its batch.
	single := s.config.Model.Options["vectorized"] == true && (s.previous == nil || s.previous.Record.Hashes["model"] == s.hashes["model"])
	return &recheck.Comparison{Model: s.parts.Model, Spec: s.parts.Spec(), Workers: min(s.parts.Workers, s.own.count), Single: single}
}

// codeChanged reports whether the model's plugin, or temper, is other than at the last checkpoint.
func (s *session) codeChanged() bool {
	return s.previous.Record.Hashes["model"] != s.hashes["model"] || s.upgraded()
}

// effort is small for a plugin that seems unchanged, though no hash covers all that it reads. For
// changed code it is every draw, unless that would take over a tenth as long as the run did.
func (s *session) effort() recheck.Effort {
	if !s.codeChanged() {
		return recheck.Effort{Most: 64, Time: 2 * time.Second}
	}
	span := max(time.Duration(s.previous.Elapsed/10*float64(time.Second)), 30*time.Second)
	if limit := s.config.Stop.Time; limit > 0 {
		span = min(span, limit/4) // or no attempt would get past the test
	}
	return recheck.Effort{Fewest: 256, Most: math.MaxInt, Time: span}
}

// refuseChange takes the result of a comparison.
func (s *session) refuseChange(difference string, err error) error {
	if difference != "" {
		return s.cannotContinue("the model has changed: " + difference)
	}
	return err
}

// recheckDraws tests draws from the whole run, unless the model is built in and unchanged.
func (s *session) recheckDraws() error {
	_, stored := s.latest.Record.Columns().Find(framework.GroupStats, "loglike")
	if !stored || s.kept() == 0 || !s.parts.ModelIsPlugin() && !s.codeChanged() {
		return nil
	}
	return s.withDraws(func(run *store.Run) error { return s.refuseChange(s.comparison().Run(s.halted, run, s.effort())) })
}

// probe records in the latest checkpoint what a plugin's model says of points beyond the draws. It goes by the
// first draws, so its last result does not depend on where the snapshots fell.
func (s *session) probe(last bool) error {
	const growth = 4
	draws := min(s.kept(), recheck.ProbeDraws)
	due := last || draws == recheck.ProbeDraws || draws >= growth*max(s.probedDraws, growth)
	if !due || draws == s.probedDraws || !s.parts.ModelIsPlugin() {
		return nil
	}
	var probes []store.Probe
	if err := s.withDraws(func(run *store.Run) (err error) {
		probes, err = s.comparison().Probe(run, draws)
		return err
	}); err != nil {
		return err
	}
	s.probedDraws, s.state.record.Probes, s.latest.Record.Probes = draws, probes, probes
	return nil
}

// testModel notes in the latest checkpoint what the verdict needs to know of the model: whether it repeats its
// answers, and which of the integers that never moved are determined.
func (s *session) testModel() error {
	if s.kept() == s.testedDraws {
		return nil
	}
	hasIntegers := slices.ContainsFunc(s.parts.Spec().Params, func(p framework.Param) bool { return p.Kind == framework.Integer })
	tallies, difference := slices.Clone(s.latest.Tallies), ""
	err := s.withDraws(func(run *store.Run) (err error) {
		difference, err = s.comparison().Unrepeated(s.halted, s.state.points())
		for i := 0; hasIntegers && i < len(tallies) && err == nil; i++ {
			tallies[i].Determined, err = recheck.Integers(s.parts.First(), run, i*run.Record.Walkers())
		}
		return err
	})
	if err != nil {
		return err
	}
	if difference != "" {
		flaw := "The model's answer does not depend on the point alone, so the draws may be of no posterior: " + difference +
			". `temper check` looks for the cause"
		s.latest.Record.Flaws = append(slices.Clone(s.latest.Record.Flaws), flaw)
	}
	s.latest.Tallies, s.testedDraws = tallies, s.kept()
	return nil
}

// withDraws awaits work on the draws so far.
func (s *session) withDraws(work func(*store.Run) error) error {
	run, err := s.writer.View()
	if err != nil {
		return err
	}
	return s.await(func() error { return work(run) })
}
