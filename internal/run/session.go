package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/components"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/internal/progress"
	"temper.example/temper/internal/store"
)

// grace is how long the work in hand may go on after a request to stop.
const grace = time.Second

// session is one process's turn at a run.
type session struct {
	job    Job
	config *config.Config
	own    chainRange
	began  time.Time
	// seconds totals what the clock has shown since this command began.
	clock   framework.Clock
	seconds store.Seconds

	// stopping ends at a request to stop, and halted when the grace after it is over.
	stopping, halted context.Context
	// abandoned is set once work has been left running. Only latest and the writer are safe after that.
	abandoned bool

	plugins *pluginhost.Host
	parts   *components.Set
	// hashes identify the data and the plugins, once those have been found.
	hashes map[string]string
	state  *runState

	// writer is nil until there is a directory.
	writer *store.Writer
	// previous is what the directory held, or nil for a new run.
	previous *store.Checkpoint
	// latest is the state at the last snapshot, which goes with the rows that the writer has.
	latest store.Checkpoint
	// working is set once the directory has begun to change.
	working  bool
	schedule schedule
	monitor  diagnostics.Monitor
	// The model's probes were chosen from probedDraws of each chain, and it was last tested at testedDraws.
	probedDraws, testedDraws int
	// stats describes the values at the latest check, if that looked at them all.
	stats []diagnostics.Stats
	board export.Board

	display *progress.Display
	logger  *slog.Logger
	// statusAt is when the status was last written, and essDue when the ESS may next be worked out.
	statusAt, essDue time.Time
	// pilotStage is the pilot's own word for what it is doing, if it has one.
	pilotStage string
	// essRate is the ESS for each draw of a chain, as last worked out.
	essRate float64
}

// describe gives the config and the chains to run, given the directory's record if it has one.
type describe func(*store.Record) (*config.Config, chainRange, error)

func execute(ctx context.Context, job Job, read describe) (*Result, error) {
	job, err := job.withDefaults()
	if err != nil {
		return nil, err
	}
	// Damage found in mid-run is mended by opening the directory again, at an earlier state.
	const attempts = 3
	began := time.Now()
	for attempt := 1; ; attempt++ {
		s := newSession(job, began)
		result, err := s.run(ctx, read)
		err = cmp.Or(err, s.close())
		if !errors.Is(err, store.ErrDamaged) || attempt == attempts {
			return result, err
		}
	}
}

func newSession(job Job, began time.Time) *session {
	s := &session{job: job, began: began, display: progress.New(job.Log, job.Quiet), statusAt: began, plugins: pluginhost.New()}
	s.parts = &components.Set{Registry: job.Registry, Plugins: s.plugins, Workers: job.Workers, Edition: framework.LatestEdition}
	s.logger = slog.New(slog.NewTextHandler(s.display, nil))
	s.plugins.Logger, s.plugins.PoolWorkers = s.logger, job.Workers
	return s
}

// configure takes the config's seed, or else the run's own, or else a new one.
func (s *session) configure(c *config.Config, own chainRange) {
	s.config, s.parts.Config, s.own = c, c, own
	s.parts.Seed = 1 + rand.Uint64N(math.MaxUint32) // short enough to type, and exact in any reader of JSON
	if s.previous != nil {
		s.parts.Seed, s.parts.Edition = s.previous.Record.Seed, s.previous.Record.Edition()
	}
	if c.Seed != nil {
		s.parts.Seed = uint64(*c.Seed)
	}
}

func (s *session) run(ctx context.Context, read describe) (*Result, error) {
	record, err := s.open()
	if err != nil {
		return nil, err
	}
	c, own, err := read(record)
	if err != nil {
		return nil, err
	}
	s.configure(c, own)
	s.schedule = schedule{every: s.config.Checkpoint, lastSaved: time.Now()}
	limited := ctx
	if limit := s.config.Stop.Time; limit > 0 {
		var cancel context.CancelFunc
		s.schedule.deadline = s.began.Add(limit)
		limited, cancel = context.WithDeadlineCause(ctx, s.schedule.deadline, fmt.Errorf("the time limit of %v was reached", limit))
		defer cancel()
	}
	defer s.stopWith(limited)()
	err = s.sample(ctx)
	if outdated, ok := errors.AsType[*outdatedError](err); ok {
		return s.leaveOutdated(ctx, outdated)
	} else if err != nil {
		return nil, s.end(err)
	}
	s.release() // the summary needs the memory
	return s.conclude(ctx)
}

// open takes the directory's lock and returns its record, if it holds a run.
func (s *session) open() (*store.Record, error) {
	writer, err := store.Resume(s.job.Dir)
	if errors.Is(err, store.ErrNoRun) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	last := writer.Last()
	s.writer, s.previous = writer, &last
	s.notice(writer.Notices()...)
	return &last.Record, nil
}

// stopWith makes the session stop when ctx ends.
func (s *session) stopWith(ctx context.Context) (release func()) {
	halted, halt := context.WithCancel(framework.WithClock(context.WithoutCancel(ctx), &s.clock))
	s.stopping, s.halted = ctx, halted
	forget := context.AfterFunc(ctx, func() { time.AfterFunc(grace, halt) })
	return func() {
		forget()
		halt()
	}
}

// await does work that may call a model, and so may never return. Once the session has halted it
// leaves the work running, so the work must touch neither latest nor the writer.
func (s *session) await(work func() error) error {
	done := make(chan error, 1)
	go func() {
		var err error
		defer func() { done <- err }()
		defer framework.CatchPanic(&err)
		err = work()
	}()
	select {
	case err := <-done:
		return err
	case <-s.halted.Done():
	}
	const unwinding = 100 * time.Millisecond
	select {
	case <-done: //nolint:errcheck // whatever it came to, it came too late
	case <-time.After(unwinding):
		s.abandoned = true
	}
	return ErrStopped
}

// end saves what a stop or a failure leaves, and returns the error for the user.
func (s *session) end(cause error) error {
	if _, refused := errors.AsType[*framework.InputError](cause); refused && !s.working || errors.Is(cause, store.ErrDamaged) {
		return cause
	}
	stopped := s.wasStopped(cause)
	state, reason := store.Failed, cause.Error()
	if stopped {
		state, reason = store.Stopped, context.Cause(s.stopping).Error()
	}
	if !s.working {
		if stopped {
			return fmt.Errorf("%w while starting: %s; run the same command again", ErrStopped, reason)
		}
		return cause
	}
	s.latest.State, s.latest.Reason = state, reason
	saveErr := cmp.Or(s.checkpoint(), s.writer.Flush())
	switch {
	case stopped && saveErr == nil:
		return fmt.Errorf("%w at %s: %s; run the same command again to continue", ErrStopped, s.position(), reason)
	case stopped:
		cause = saveErr
	case saveErr == nil:
		// Not wrapped: whatever its kind, this is now the failure of a run.
		cause = fmt.Errorf("%s\n%s is saved at %s, and can be resumed once the fault is mended", reason, s.job.Dir, s.position())
	}
	// After a full disk this may fail too; the user has the cause already.
	_ = s.writer.SetStatus(store.Status{State: store.Failed, Phase: s.phase(), Message: reason})
	return cause
}

// wasStopped tells a stop from a failure. A scheduler signals plugins too, so one that dies at the
// same moment as the request is part of the stop.
func (s *session) wasStopped(cause error) bool {
	if errors.Is(cause, ErrStopped) || s.stopping.Err() != nil {
		return true
	}
	if s.state == nil || !s.parts.ModelIsPlugin() && s.parts.PluginMoves() == nil {
		return false
	}
	select {
	case <-s.stopping.Done():
		return true
	case <-time.After(100 * time.Millisecond):
		return false
	}
}

func (s *session) position() string {
	if s.latest.Record.Plan == nil {
		return "the pilot"
	}
	return fmt.Sprintf("iteration %d", s.latest.Iteration)
}

// begin makes the directory, or marks an old one as running again. Every check comes before it.
func (s *session) begin() (err error) {
	if s.working {
		return nil
	}
	if s.writer == nil {
		if s.writer, err = store.Create(s.job.Dir, s.latest.Record); err != nil {
			return err
		}
		s.notice(s.writer.Notices()...)
	}
	s.working, s.schedule.lastSaved = true, time.Now()
	if err := s.plugins.LogTo(s.job.Dir); err != nil {
		return err
	}
	s.notice(s.state.record.Warnings...)
	if s.previous != nil {
		s.notice(changeNotices(s.previous, s.state.record)...)
		if err := s.setStatus(); err != nil {
			return err
		}
	}
	// What only this command knows must outlive a kill, for `temper resume`.
	if s.previous != nil && s.previous.Record.Config != s.latest.Record.Config || s.job.InitFrom != "" {
		return cmp.Or(s.checkpoint(), s.writer.Flush())
	}
	return nil
}

func (s *session) elapsed() float64 {
	seconds := time.Since(s.began).Seconds()
	if s.previous != nil {
		seconds += s.previous.Elapsed
	}
	return seconds
}

func (s *session) checkpoint() error {
	s.stampTimes()
	s.schedule.lastSaved = time.Now()
	return s.writer.Checkpoint(s.latest)
}

// release frees the chains and the models, and ends the plugins.
func (s *session) release() {
	if !s.abandoned {
		s.parts.Close()
		s.state = nil
	}
	// The run is safe by now, so a plugin that ends badly changes nothing.
	_ = s.plugins.Close()
}

// close frees the directory too.
func (s *session) close() (err error) {
	s.display.Close()
	s.release()
	if s.writer != nil {
		err = s.writer.Close()
	}
	return err
}
