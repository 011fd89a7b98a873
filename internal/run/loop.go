package run

import (
	"cmp"
	"context"
	"math"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// sample takes the run to its end. whole is the caller's context, without the time limit.
func (s *session) sample(whole context.Context) error {
	if err := s.build(); err != nil {
		return err
	}
	if err := s.start(); err != nil {
		return err
	}
	for advanced := false; ; advanced = true {
		reason, err := s.stopReason()
		switch {
		case err != nil:
			return err
		case reason != "" && advanced:
			return s.finish(reason)
		case reason != "":
			// With only this left to do, a time limit would stop every attempt at the same place.
			defer s.stopWith(whole)()
			return s.finish(reason)
		case advanced && s.stopping.Err() != nil:
			return ErrStopped
		case advanced && s.state.pilot == nil:
			err = s.probe(false)
		}
		if err == nil && advanced && s.schedule.due(s.latest.Iteration, time.Now()) {
			err = s.checkpoint()
		}
		if err := cmp.Or(err, s.begin()); err != nil {
			return err
		}
		if err := s.epoch(); err != nil {
			return err
		}
	}
}

func (s *session) updateBoard() error {
	if !s.config.Output.TensorBoard || s.state.pilot != nil {
		return nil
	}
	run, err := s.writer.View()
	if err != nil {
		return err
	}
	return s.board.Update(s.halted, run)
}

// build makes the run in memory.
func (s *session) build() error {
	var built *runState
	if err := s.await(func() (err error) {
		built, err = s.newState()
		return err
	}); err != nil {
		return err
	}
	s.state = built
	return nil
}

// snapshotAfter does some work and, if all goes well, makes the state after it the latest.
func (s *session) snapshotAfter(work func() error) error {
	var after store.Checkpoint
	if err := s.await(func() (err error) {
		if err := work(); err != nil {
			return err
		}
		after, err = s.state.snapshot()
		return err
	}); err != nil {
		return err
	}
	s.latest = after
	return nil
}

// start makes the pilot ready to advance, if there is one that needs to. Otherwise it builds the sampler, and gives
// its chains their stored states or their first points.
func (s *session) start() error {
	r := s.state
	if r.pilot != nil {
		var done bool
		err := s.snapshotAfter(func() (err error) {
			done, err = r.advance(s.halted, 0)
			return err
		})
		if err != nil || !done {
			return err
		}
		if err := r.endPilot(); err != nil {
			return err
		}
	}
	err := s.snapshotAfter(func() error {
		if err := r.newSampler(); err != nil {
			return err
		}
		if s.resumes() {
			return s.restore(r)
		}
		return r.place(s.halted)
	})
	if err == nil && !s.resumes() {
		err = r.reserveStates(s.latest.States)
	} else if err == nil {
		err = s.recheckDraws()
	}
	if err != nil {
		return err
	}
	// Asking for fewer draws than there are discards none.
	r.record.Draws = max(r.record.Draws, s.kept())
	s.latest.Record, s.schedule.length = r.record, 0
	if s.writer != nil {
		return s.writer.SetRecord(r.record)
	}
	return nil
}

// epoch advances the pilot, or every chain, to the next snapshot.
func (s *session) epoch() error {
	began, before, calls := time.Now(), s.latest, s.evaluations()
	planned := s.schedule.next(before.Iteration, began)
	n := min(planned, s.room())
	var advancing time.Duration
	var pilotDone bool
	err := s.snapshotAfter(func() (err error) {
		pilotDone, err = s.state.advance(s.halted, n)
		advancing = time.Since(began)
		return err
	})
	s.readClock(s.evaluations() - calls)
	if err == nil && s.state.pilot == nil {
		err = s.storeDraws(before)
	}
	if err != nil {
		return err
	}
	s.schedule.note(min(planned, growth*n), n, advancing, time.Since(began)-advancing)
	if !pilotDone {
		return s.report()
	}
	if err := s.state.endPilot(); err != nil {
		return err
	}
	return s.start()
}

// storeDraws moves the chains' new draws to the store. If that fails, the state before them stays the latest.
func (s *session) storeDraws(before store.Checkpoint) error {
	histories := make([]framework.History, len(s.state.chains))
	for i, chain := range s.state.chains {
		histories[i] = chain.History()
		defer chain.DropHistory()
	}
	if err := s.writer.Append(histories); err != nil {
		s.latest = before
		return err
	}
	return s.updateBoard()
}

// room is the most iterations before the run must pause: to end, to check its target, or
// to empty its history.
func (s *session) room() int {
	if s.state.pilot != nil {
		return math.MaxInt
	}
	plan, thin, done := s.state.record.Plan, s.state.record.Thin, s.latest.Iteration
	rows := max(1, historyBytes/(8*s.state.record.Series()*plan.Columns.Width()))
	full := done + rows*thin
	if !s.state.record.KeepWarmup {
		full = max(done, plan.Warmup) + rows*thin
	}
	draws := s.state.record.Draws
	if s.config.Stop.ESS > 0 {
		draws = min(draws, nextCheck(max(done-plan.Warmup, 0)/thin+1))
	}
	return min(full-done, s.state.sampler.Remaining(draws))
}

// iterationOf is the iteration at which a run of so many draws ends.
func (s *session) iterationOf(draws int) int {
	return s.latest.Record.Plan.Warmup + draws*s.latest.Record.Thin
}

// kept is the number of draws that each chain has.
func (s *session) kept() int {
	record := s.latest.Record
	return (max(s.latest.Iteration-record.Plan.Warmup, 0) + record.Thin - 1) / record.Thin
}

// finishedAlready reports whether the directory holds a finished run that needs no more draws.
func (s *session) finishedAlready() bool {
	return !s.working && s.previous != nil && s.previous.State == store.Finished
}

// finish writes posterior.nc, unless the run had finished already.
func (s *session) finish(reason string) error {
	if s.finishedAlready() {
		s.latest = *s.previous
		if s.previous.Record.Hashes["model"] != s.hashes["model"] {
			s.notice("the model's code has changed since the run, but it gave the same answers at every point that was tested")
		}
		if !s.job.Quiet {
			s.notice(s.job.Dir + " has finished already")
		}
		return nil
	}
	if err := s.begin(); err != nil {
		return err
	}
	if err := s.testModel(); err != nil {
		return err
	}
	if err := s.probe(true); err != nil {
		return err
	}
	s.latest.Record.Draws, s.latest.Reason = s.kept(), reason
	s.stampTimes()
	return s.writer.Finish(s.halted, s.latest)
}
