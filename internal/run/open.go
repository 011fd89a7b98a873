package run

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"temper.example/temper/internal/components"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/store"
)

// Open builds and checks the components of the job's config, after adjust has had its say, and keeps their plugins
// running until visit returns or, soon after, ctx ends. It writes no file.
func Open(ctx context.Context, job Job, adjust func(*config.Config) error, visit func(*components.Set) error) error {
	return inMemory(ctx, job, nil, func(s *session) error {
		if err := adjust(s.config); err != nil {
			return s.config.Explain(err)
		}
		p := s.parts
		err := p.Find()
		if err == nil {
			_, err = p.Check()
		}
		if err == nil {
			err = p.ChooseSampler("", p.SamplerSetup(0, s.config.Chains))
		}
		if err == nil {
			err = visit(p)
		}
		return p.Explain(err)
	})
}

// Rehearsal is a run that has done all that comes before its first iteration, but for any pilot, which may take hours.
type Rehearsal struct {
	*components.Set
	// Record has the plan that goes with a pilot's first guess, if the run is Piloted.
	Record  store.Record
	Piloted bool
	// Starts has a point for each chain, and Memory is the estimate of the run's peak.
	Starts [][]float64
	Memory string
}

// Rehearse is [Open] for a run's whole start.
func Rehearse(ctx context.Context, job Job, visit func(Rehearsal) error) error {
	return inMemory(ctx, job, nil, func(s *session) error {
		r, err := s.newState()
		if err != nil {
			return err
		}
		rehearsal := Rehearsal{Set: s.parts, Piloted: r.pilot != nil}
		if rehearsal.Piloted {
			if err := r.endPilot(); err != nil {
				return err
			}
		}
		if err := r.newSampler(); err != nil {
			return err
		}
		if err := r.place(s.halted); err != nil {
			return err
		}
		start, err := r.snapshot()
		if err := cmp.Or(err, r.reserveStates(start.States)); err != nil {
			return err
		}
		for _, chain := range r.chains {
			rehearsal.Starts = append(rehearsal.Starts, chain.Points()[0].X)
		}
		rehearsal.Record, rehearsal.Memory = r.record, gigabytes(r.memory)
		return visit(rehearsal)
	})
}

// inMemory does work that saves nothing, in a session that has a stored run's config or else the job's.
func inMemory(ctx context.Context, job Job, stored *store.Run, work func(*session) error) error {
	job, err := job.withDefaults()
	if err != nil {
		return err
	}
	s := newSession(job, time.Now())
	defer s.close() //nolint:errcheck // only a writer's close can fail
	var c *config.Config
	if stored == nil {
		c, err = config.Read(job.Config, job.Set)
	} else {
		s.job.Dir, s.previous = stored.Dir, &stored.Checkpoint
		c, err = recordedConfig(s.job, stored.Record)
	}
	if err != nil {
		return err
	}
	s.configure(c, chainRange{0, c.Chains})
	defer s.stopWith(ctx)()
	err = s.await(func() error { return work(s) })
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%w: %w; nothing was saved", ErrStopped, context.Cause(ctx))
	}
	return err
}
