// Package evidence gives the evidence of a finished run, by bridge sampling between its draws and a density fitted
// to other draws of it.
package evidence

import (
	"context"
	"fmt"
	"math"

	"temper.example/temper/framework"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
	"temper.example/temper/samplers/schedule"
)

const (
	// About mostDraws are read, or fewer if they would hold over mostValues.
	mostDraws, mostValues = 8000, 1 << 24
	// The work may take twice the run's own calls, or leastBudget.
	leastBudget = 100_000
)

// Complete gives a run's summary an evidence, unless it has one, and keeps that in the run's directory.
// A run that can have none gives a [framework.InputError].
func Complete(ctx context.Context, job run.Job, stored *store.Run, s *summary.Summary) error {
	if s.Evidence != nil {
		return nil
	}
	refuse := func(format string, args ...any) error {
		return framework.Invalid("", "%s has no evidence: %s", stored.Dir, fmt.Sprintf(format, args...))
	}
	if stored.Status.State != store.Finished {
		return refuse("it has not finished; wait for it, or continue it with `temper resume %s`", stored.Dir)
	}
	return run.Reopen(ctx, job, stored, run.Reopening{Plugins: true, Recheck: true}, func(m run.Reopened) error {
		if why := m.Spec().WhyNoEvidence(); why != "" {
			return refuse("%s", why)
		}
		if s.Verdict != summary.Converged {
			return refuse("it is not known to have converged. %s", s.Findings[0])
		}
		if s.Peaks().OneCopy() {
			return refuse("its chains keep to one of several relabellings of a mode. Order the parameters, so that there is only one")
		}
		p := problem{seed: stored.Record.Seed, budget: max(2*s.Evaluations, leastBudget)}
		var err error
		if p.training, p.judged, err = readHalves(stored, m.Spec().Params.Size()); err != nil {
			return err
		}
		m.Prepare(m.Workers)
		if p.team, err = schedule.NewTeam(m.Model, m.Workers, m.Workers); err != nil {
			return err
		}
		bridged, err := estimate(ctx, p)
		if err != nil {
			return err
		}
		if bridged.Error > worstError {
			return refuse("no density could be fitted that is near enough to the posterior. Raise draws and run it again, " +
				"or use the sampler \"parallel-tempering\"")
		}
		s.SetBridged(bridged)
		if err := stored.KeepBridged(bridged); err != nil {
			fmt.Fprintf(job.Log, "temper: the evidence could not be kept with the run: %v\n", err)
		}
		return nil
	})
}

// readHalves reads draws from the first and the second half of every chain. They come chain by chain, and in order of
// time within one, since the walkers of an ensemble depend on each other.
func readHalves(stored *store.Run, size int) (first, second []*framework.Point, err error) {
	columns, walkers := stored.Columns(), stored.Record.Walkers()
	prior, hasPrior := columns.Find(framework.GroupStats, "logprior")
	likelihood, hasLikelihood := columns.Find(framework.GroupStats, "loglike")
	if !hasPrior || !hasLikelihood {
		return nil, nil, framework.Invalid("", "%s has no evidence: its sampler stores no logprior and loglike", stored.Dir)
	}
	const fewestRows = 2 * batches
	wanted := max(min(mostDraws, mostValues/size)/stored.Series(), fewestRows)
	stored = stored.Every(int(math.Ceil(float64(stored.Rows(store.Kept)) / float64(wanted))))
	rows := stored.Rows(store.Kept)
	table := make([]float64, rows*(size+2))
	for chain := range stored.Record.Chains {
		draws := make([]*framework.Point, rows*walkers)
		for walker := range walkers {
			at := 0
			for _, span := range [][2]int{{0, size}, {prior.Offset, 1}, {likelihood.Offset, 1}} {
				places := store.Range{From: span[0], To: span[0] + span[1]}
				if err := stored.Read(store.Kept, chain*walkers+walker, store.Range{To: rows}, places, table[at:]); err != nil {
					return nil, nil, err
				}
				at += rows * span[1]
			}
			for row := range rows {
				p := &framework.Point{X: make([]float64, size), LogPrior: table[size*rows+row], LogLike: table[(size+1)*rows+row]}
				for j := range p.X {
					p.X[j] = table[j*rows+row]
				}
				draws[row*walkers+walker] = p
			}
		}
		first, second = append(first, draws[:rows/2*walkers]...), append(second, draws[rows/2*walkers:]...)
	}
	return first, second, nil
}
