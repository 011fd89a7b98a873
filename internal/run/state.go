package run

import (
	"context"
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/components"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/version"
)

// runState is a run in memory: its components, and the pilot or the sampler that they make.
type runState struct {
	parts  *components.Set
	setup  framework.SamplerSetup
	record store.Record
	// warmStart is the run to start from, or nil.
	warmStart *warmStart

	// pilot is nil if there is none, or none any more; it then leaves its findings in the setup.
	pilot                             framework.Pilot
	pilotIterations, pilotEvaluations int

	sampler framework.Sampler
	chains  []framework.Chain
	// starts has the [framework.Tally.Start] of each chain.
	starts []string
	// memory is the estimate of the run's peak, in bytes, of which the model and its data take modelMemory.
	memory, modelMemory float64
}

// newState checks the config against any run in the directory, and builds the pilot if one is to
// be run. Input errors come back with their places.
func (s *session) newState() (*runState, error) {
	p := s.parts
	if err := p.Find(); err != nil {
		return nil, p.Explain(err)
	}
	// Plugins start, and files are hashed, side by side.
	p.Prepare(min(p.Workers, s.own.count))
	hashes := sync.OnceValues(p.Hashes)
	go hashes() //nolint:errcheck // the second call gets the error
	warnings, err := p.Check()
	if err != nil {
		return nil, p.Explain(err)
	}
	r := &runState{parts: p, setup: p.SamplerSetup(s.own.first, s.own.count), starts: make([]string, s.own.count), modelMemory: liveHeap()}
	r.setup.Logger, r.setup.Reserve = s.logger, r.reserve
	if err := r.reserve(s.own.count, false); err != nil { // the least that any sampler holds
		return nil, err
	}
	r.warmStart, err = s.findWarmStart()
	if err != nil {
		return nil, err
	}
	if err := p.ChooseSampler(s.inheritedSampler(r), r.setup); err != nil {
		return nil, p.Explain(err)
	}
	if s.hashes, err = hashes(); err != nil {
		return nil, err
	}
	if r.record, err = s.newRecord(r, warnings); err != nil {
		return nil, err
	}
	if err := s.matchRecord(r); err != nil {
		return nil, err
	}
	switch {
	case s.resumes():
		r.setup.Findings, r.pilotEvaluations = s.previous.Pilot, s.previous.PilotEvaluations
	case r.warmStart != nil && r.warmStart.setAlike(r.record):
		r.setup.Findings = r.warmStart.old.Pilot
	default:
		err = s.newPilot(r)
	}
	return r, p.Explain(err)
}

// resumes reports whether the directory holds the states of chains.
func (s *session) resumes() bool { return s.previous != nil && len(s.previous.States) > 0 }

// inheritedSampler is the one that the run began with. A run that starts from another's chains takes the registry's first.
func (s *session) inheritedSampler(r *runState) string {
	switch samplers := s.job.Registry.Samplers; {
	case s.previous != nil:
		return strings.Trim(s.previous.Record.Identity["sampler.name"], `"`)
	case r.warmStart != nil && len(samplers) > 0:
		return samplers[0].Name
	}
	return ""
}

func (s *session) newRecord(r *runState, warnings []string) (store.Record, error) {
	c, p, seed := s.config, r.parts, int64(r.setup.Seed)
	identity := p.Identity()
	if r.warmStart != nil {
		identity[warmStartKey] = fmt.Sprintf("iteration %d of a run with seed %d", r.warmStart.old.Iteration,
			r.warmStart.old.Record.Seed)
	} else if s.resumes() && s.previous.Record.Identity[warmStartKey] != "" {
		identity[warmStartKey] = s.previous.Record.Identity[warmStartKey]
	}
	dir, err := filepath.Abs(s.job.Dir)
	spec := p.Spec()
	record := store.Record{
		Version: version.String(), LastEdition: framework.LatestEdition, Hashes: s.hashes, Warnings: warnings,
		Config: c.Resolved(seed), ConfigPath: c.File, RunPath: dir, Seed: uint64(seed), Identity: identity,
		TotalChains: c.Chains, FirstChain: s.own.first, Chains: s.own.count,
		Draws: c.Draws, Thin: c.Output.Thin, KeepWarmup: c.Output.Warmup,
		Labels: store.NewLabels(spec, p.Data), Observed: spec.Observed, ImproperPrior: spec.Prior == framework.ImproperPrior,
		PriorError: spec.PriorError, MixedPrior: spec.MixedPrior, Approximations: spec.Approximations,
	}
	if r.setup.Edition < framework.LatestEdition {
		record.Flaws = spec.Warnings
	} else {
		record.Warnings = slices.Concat(warnings, spec.Warnings)
	}
	if p.Data != nil {
		record.DataNotes, record.DroppedRows = p.Data.Notes, len(p.Data.DroppedLines)
		if p.Data.FirstEdition { // its notes tell of rows that it should not have fitted
			record.Flaws, record.DataNotes = slices.Concat(record.Flaws, p.Data.Notes), nil
		}
	}
	return record, err
}

// newPilot builds the sampler's pilot, if it has one, and takes it to where the directory's stopped.
func (s *session) newPilot(r *runState) error {
	if r.parts.Sampler.NewPilot == nil {
		return nil
	}
	pilot, err := r.parts.Sampler.NewPilot(r.setup)
	if err != nil || pilot == nil {
		return err
	}
	r.pilot = r.parts.Delegation(r.setup).DelegatePilot(pilot)
	// A pilot that cannot show what it learned from begins again if the model may have changed.
	witness, testable := pilot.(interface{ Points() []*framework.Point })
	if s.previous == nil || len(s.previous.Pilot) == 0 || !testable && s.codeChanged() {
		return nil
	}
	r.pilotIterations = s.previous.Iteration
	if err := framework.Load(r.pilot, s.previous.Pilot); err != nil {
		return s.cannotContinue(fmt.Sprintf("the model has changed, and the stored pilot does not fit it: %v", err))
	}
	if !testable {
		return nil
	}
	return s.refuseChange(s.comparison().Points(s.halted, witness.Points(), s.effort()))
}

// endPilot keeps what the pilot has learned, for the sampler and for every checkpoint from now on.
func (r *runState) endPilot() (err error) {
	r.setup.Findings, err = r.pilot.Findings()
	r.pilot, r.pilotEvaluations = nil, r.pilot.Evaluations()
	return err
}

// newSampler builds the sampler, with the pilot's findings, and notes its plan.
func (r *runState) newSampler() error {
	sampler, err := r.parts.Sampler.New(r.setup)
	if err != nil {
		return r.parts.Explain(err)
	}
	sampler = r.parts.Delegation(r.setup).Delegate(sampler)
	plan := sampler.Plan()
	r.sampler, r.chains, r.record.Plan = sampler, sampler.Chains(), &plan
	return r.parts.Explain(r.parts.CheckLogZTarget(plan.NoEvidence))
}

// place gives every chain its starting points.
func (r *runState) place(ctx context.Context) error {
	if r.warmStart != nil {
		if err := r.warmStart.start(r); err != nil {
			return err
		}
	}
	if err := r.sampler.Advance(ctx, 0); err != nil {
		return r.parts.Explain(err)
	}
	for i, chain := range r.chains {
		if points := chain.Points(); r.starts[i] == "" && len(points) > 0 {
			r.starts[i] = hashStart(r.parts.Spec().Params, points[0].X)
		}
	}
	return nil
}

// points lists those at which the chains stand.
func (r *runState) points() (points []*framework.Point) {
	for _, chain := range r.chains {
		points = append(points, chain.Points()...)
	}
	return points
}

// snapshot returns the whole state as it stands.
func (r *runState) snapshot() (c store.Checkpoint, err error) {
	c = store.Checkpoint{Record: r.record, Pilot: r.setup.Findings, PilotEvaluations: r.pilotEvaluations, CPU: cpuClass(),
		State: store.Running}
	if r.pilot != nil {
		c.Iteration, c.PilotEvaluations = r.pilotIterations, r.pilot.Evaluations()
		c.Pilot, err = framework.Save(r.pilot)
		return c, err
	}
	for i, chain := range r.chains {
		state, err := framework.Save(chain)
		if err != nil {
			return c, err
		}
		tally := chain.Tally()
		tally.Start = r.starts[i]
		c.Iteration, c.States, c.Tallies = chain.Iteration(), append(c.States, state), append(c.Tallies, tally)
	}
	return c, nil
}

// advance runs n iterations of the pilot, if there is one, and else of the chains.
func (r *runState) advance(ctx context.Context, n int) (pilotDone bool, err error) {
	if r.pilot == nil {
		return false, r.sampler.Advance(ctx, n)
	}
	r.pilotIterations += n
	pilotDone, err = r.pilot.Advance(ctx, n)
	return pilotDone, r.parts.Explain(err)
}

// hashStart identifies a point by its continuous values, since integers may agree by chance. It is
// empty if there are none.
func hashStart(params framework.Params, x []float64) string {
	var values []byte
	for _, p := range params {
		if p.Kind != framework.Integer {
			values = append(values, vec.Bytes(x[:p.Size()])...)
		}
		x = x[p.Size():]
	}
	if values == nil {
		return ""
	}
	return fmt.Sprintf("%.8x", sha256.Sum256(values))
}
