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

// findCliffs records the cliffs in the latest checkpoint, once in each session.
func (s *session) findCliffs() error {
	if s.cliffsFound || s.state.pilot != nil || !s.parts.ModelIsPlugin() || s.kept() == 0 {
		return nil
	}
	var cliffs []store.Cliff
	draws := min(s.kept(), recheck.CliffDraws)
	if err := s.withDraws(func(run *store.Run) (err error) {
		cliffs, err = s.comparison().Cliffs(run, draws)
		return err
	}); err != nil {
		return err
	}
	s.cliffsFound, s.state.record.Cliffs, s.latest.Record.Cliffs = draws == recheck.CliffDraws, cliffs, cliffs
	return nil
}

// testIntegers notes in the latest tallies which integers are determined.
func (s *session) testIntegers() error {
	if s.kept() == 0 || !slices.ContainsFunc(s.parts.Spec().Params, func(p framework.Param) bool { return p.Kind == framework.Integer }) {
		return nil
	}
	tallies := slices.Clone(s.latest.Tallies)
	err := s.withDraws(func(run *store.Run) (err error) {
		for i := 0; i < len(tallies) && err == nil; i++ {
			tallies[i].Determined, err = recheck.Integers(s.parts.First(), run, i*run.Record.Walkers())
		}
		return err
	})
	if err == nil {
		s.latest.Tallies = tallies
	}
	return err
}

// withDraws awaits work on the draws so far.
func (s *session) withDraws(work func(*store.Run) error) error {
	run, err := s.writer.View()
	if err != nil {
		return err
	}
	return s.await(func() error { return work(run) })
}
