package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/progress"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

// notice tells the user something, even in a quiet run.
func (s *session) notice(messages ...string) {
	for _, message := range messages {
		fmt.Fprintln(s.display, "temper:", message)
	}
}

func (s *session) phase() string {
	switch plan := s.latest.Record.Plan; {
	case plan == nil:
		return cmp.Or(s.pilotStage, "pilot")
	case s.latest.Iteration < plan.Warmup:
		return "warm-up"
	}
	return "sampling"
}

// evaluations counts the model calls up to the latest snapshot.
func (s *session) evaluations() int {
	calls := s.latest.PilotEvaluations
	for _, tally := range s.latest.Tallies {
		calls += tally.Evaluations
	}
	return calls
}

func (s *session) setStatus() error {
	status := store.Status{Phase: s.phase(), Iteration: s.latest.Iteration, Evaluations: s.evaluations(), Elapsed: s.elapsed()}
	if s.latest.Record.Plan != nil {
		status.Iterations = s.iterationOf(s.state.record.Draws)
	}
	s.statusAt = time.Now()
	return s.writer.SetStatus(status)
}

// report follows each snapshot.
func (s *session) report() error {
	if pilot, ok := s.state.pilot.(interface{ Stage() string }); ok {
		s.pilotStage = pilot.Stage()
	}
	if time.Since(s.statusAt) > usualEpoch/2 {
		if err := s.setStatus(); err != nil {
			return err
		}
	}
	steps := summary.Steps(s.latest.Tallies)
	state := progress.State{
		Phase: s.phase(), Done: s.latest.Iteration, Acceptance: summary.Acceptance(steps),
		TargetESS: s.config.Stop.ESS, Deadline: s.schedule.deadline,
	}
	if s.latest.Record.Plan == nil {
		state.Calls = s.evaluations()
	} else {
		state.Total, state.Warmup = s.iterationOf(s.state.record.Draws), s.iterationOf(0)
		if s.kept() > 0 {
			if err := s.refreshESS(); err != nil {
				return err
			}
			state.Divergences, state.ESS = steps.Divergences, s.essRate*float64(s.kept())
		}
	}
	s.display.Show(state)
	return nil
}

// refreshESS works out the current ESS if it is to be shown, and has taken under 1% of the time.
// The checks of a stop target give a better figure.
func (s *session) refreshESS() error {
	began := time.Now()
	if s.config.Stop.ESS > 0 && s.essRate > 0 || !s.display.Due() || began.Before(s.essDue) {
		return nil
	}
	run, err := s.writer.View()
	if err != nil {
		return err
	}
	ess, err := diagnostics.CurrentESS(haltingDraws{run, s.halted}, run.Columns())
	s.essRate, s.essDue = ess/float64(s.kept()), began.Add(100*time.Since(began))
	return err
}

// conclude prints a finished run's summary, unless the caller cannot wait for it.
func (s *session) conclude(ctx context.Context, flaws ...string) (*Result, error) {
	s.display.Close()
	run, err := s.writer.View()
	if err != nil {
		return nil, err
	}
	run.Record.Flaws = slices.Concat(run.Record.Flaws, flaws)
	result := &Result{Dir: s.job.Dir, Draws: run.Rows(store.Kept), Reason: run.Reason, Tallies: run.Tallies}
	if s.job.Summary == nil {
		return result, nil
	}
	defer s.stopWith(ctx)()
	var text bytes.Buffer
	err = s.await(func() error {
		whole, err := summary.FromStats(run, diagnostics.Brisk, s.stats)
		if err != nil {
			return err
		}
		return whole.WriteText(&text, false)
	})
	if errors.Is(err, ErrStopped) {
		s.notice(fmt.Sprintf("the run has finished; `temper summary %s` shows it", s.job.Dir))
		return result, nil
	} else if err != nil {
		return nil, err
	}
	_, err = text.WriteTo(s.job.Summary)
	return result, err
}
