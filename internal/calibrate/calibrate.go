// Package calibrate tests a model and its sampler together, by simulation-based calibration (Talts, Betancourt,
// Simpson, Vehtari and Gelman 2018). Each run draws parameters from the prior and data from them, and samples the
// posterior. If all is right, the rank of each true value among independent draws is uniform.
package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"temper.example/temper/internal/parallel"

	"temper.example/temper/framework"
	"temper.example/temper/internal/components"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/run"
)

// The limits on the number of runs. With fewer, the test's own error rate is not known.
const (
	FewestRuns = 20
	MostRuns   = 100_000
)

const (
	// rankedDraws is how many draws each true value is ranked among.
	rankedDraws = 49
	// mostRanked bounds the values that are ranked, and with it the loss of power to many tests.
	mostRanked = 200
	// A chain's length doubles between these, until its draws are worth twice those that are ranked.
	shortestChain, longestChain = 4 * rankedDraws, 512 * rankedDraws
)

// study is the runs of one config.
type study struct {
	*components.Set
	// Model is the config's own, and Likelihood is that model without any [params].
	Model, Likelihood framework.Model
	// places are those of the ranked parameters in a point. The log likelihood is ranked after them, since it
	// catches a sampler that ignores the data (Modrák and others 2025).
	places []int
	// reference is a point inside the prior, against which its density is measured.
	reference []float64
}

// outcome is what one run found.
type outcome struct {
	ranks []int
	mixed bool
}

// Run makes so many runs, on all the job's workers. The result depends on the config's seed, and not on the workers.
func Run(ctx context.Context, job run.Job, runs int) (*Result, error) {
	result := &Result{Runs: runs, Draws: rankedDraws}
	adjust := func(c *config.Config) error {
		if c.PriorOnly {
			return framework.Invalid("prior_only", "this command needs the likelihood; remove prior_only")
		}
		c.Output, c.Stop.LogZ = config.Output{Thin: 1}, 0
		return nil
	}
	err := run.Open(ctx, job, adjust, func(parts *components.Set) error {
		s := &study{Set: parts, Model: parts.First(), Likelihood: parts.Likelihood(0)}
		if err := s.checkSimulable(); err != nil {
			return err
		}
		names := s.choose()
		var err error
		if s.reference, err = s.drawPrior(ctx, 0, framework.NewStream(s.Seed)); err != nil {
			return err
		}
		outcomes := make([]outcome, runs)
		err = parallel.For(ctx, s.Workers, runs, func(worker, i int) (err error) {
			outcomes[i].ranks, outcomes[i].mixed, err = s.runOne(ctx, worker, framework.NewStream(s.Seed, uint64(i)))
			if _, refused := errors.AsType[*framework.InputError](err); err != nil && !refused {
				return fmt.Errorf("run %d of %d failed: %w", i+1, runs, err)
			}
			return err
		})
		if err == nil {
			result.Seed = s.Seed
			result.judge(names, outcomes)
		}
		return err
	})
	return result, err
}

// choose takes every value of a small parameter, and some of a large one, and names them.
func (s *study) choose() (names []string) {
	params := s.Model.Spec().Params
	share, at := max(1, mostRanked/len(params)), 0
	for _, p := range params {
		for i := range min(p.Size(), share) {
			entry := i * p.Size() / min(p.Size(), share)
			s.places, names = append(s.places, at+entry), append(names, p.Label(entry))
		}
		at += p.Size()
	}
	name := "loglike"
	for slices.Contains(names, name) {
		name += "_"
	}
	return append(names, name)
}

func (s *study) runOne(ctx context.Context, worker int, rng *framework.Stream) (ranks []int, mixed bool, err error) {
	x, err := s.drawPrior(ctx, worker, rng)
	if err != nil {
		return nil, false, err
	}
	trial, truth, err := s.simulate(worker, rng.Uint64(), x)
	if err != nil {
		return nil, false, err
	}
	defer trial.Close()
	c, err := s.newChain(trial, rng.Uint64())
	if err == nil {
		mixed, err = c.mix(ctx)
	}
	if err != nil {
		return nil, false, err
	}
	for i, draws := range c.values {
		value := truth.LogLike
		if i < len(s.places) {
			value = x[s.places[i]]
		}
		below, ties := 0, 0
		for j := range rankedDraws {
			if draw := draws[(j+1)*len(draws)/rankedDraws-1]; draw < value {
				below++
			} else if draw == value {
				ties++
			}
		}
		ranks = append(ranks, below+rng.IntN(ties+1))
	}
	return ranks, mixed, nil
}

// drawPrior draws exactly if it can, and else takes a late draw of a chain that has mixed.
func (s *study) drawPrior(ctx context.Context, worker int, rng *framework.Stream) ([]float64, error) {
	trial, err := s.NewTrial(worker, s.Data, true)
	if err != nil {
		return nil, err
	}
	defer trial.Close()
	x := make([]float64, trial.Model.Spec().Params.Size())
	if exact := framework.AbilitiesOf(trial.Model).PriorSampler; exact != nil {
		return x, exact.DrawPrior(rng, x)
	}
	c, err := s.newChain(trial, rng.Uint64())
	if err != nil {
		return nil, err
	}
	mixed, err := c.mix(ctx)
	if err != nil || !mixed {
		return nil, cmp.Or(err, framework.Invalid("", "a chain on the prior alone does not mix, so true values cannot be drawn; "+
			"give every parameter a proper prior"))
	}
	err = c.extend(ctx, len(c.values[0])*5/4)
	return c.last[:len(x)], err
}

// chain holds the draws of the ranked values, from one walker.
type chain struct {
	framework.Sampler
	places []int // in a row
	values [][]float64
	last   []float64
}

func (s *study) newChain(trial *components.Trial, seed uint64) (*chain, error) {
	sampler, err := trial.NewSampler(seed)
	if err != nil {
		return nil, err
	}
	logLike, _ := sampler.Plan().Columns.Find(framework.GroupStats, "loglike")
	places := append(slices.Clone(s.places), logLike.Offset)
	return &chain{Sampler: sampler, places: places, values: make([][]float64, len(places))}, nil
}

// mix reports whether the chain has come to be worth enough independent draws.
func (c *chain) mix(ctx context.Context) (bool, error) {
	spans := diagnostics.Spans{{Width: len(c.values)}}
	for length := shortestChain; length <= longestChain; length *= 2 {
		if err := c.extend(ctx, length); err != nil {
			return false, err
		}
		held := diagnostics.Held{Count: 1, Length: len(c.values[0]), Values: c.values}
		stats, err := diagnostics.Describe(held, spans, diagnostics.Brisk)
		if err != nil {
			return false, err
		}
		isShort := func(s diagnostics.Stats) bool { return s.BulkESS < 2*rankedDraws || s.TailESS < rankedDraws }
		moves := func(s diagnostics.Stats) bool { return !s.Constant }
		if !slices.ContainsFunc(stats, isShort) && (slices.ContainsFunc(stats, moves) || length >= 16*shortestChain) {
			return true, nil
		}
	}
	return false, nil
}

// extend goes on until there are so many draws.
func (c *chain) extend(ctx context.Context, draws int) error {
	const stretch = 256 // iterations, whose whole rows are held at once
	plan, own := c.Plan(), c.Chains()[0]
	width := plan.Columns.Width()
	for left := c.Remaining(draws); left > 0; left = c.Remaining(draws) {
		if err := c.Advance(ctx, min(left, stretch)); err != nil {
			return err
		}
		for rows := range slices.Chunk(own.History().Draws, width*max(plan.Walkers, 1)) {
			for i, place := range c.places {
				c.values[i] = append(c.values[i], rows[place])
			}
			c.last = append(c.last[:0], rows[:width]...)
		}
		own.DropHistory()
	}
	return nil
}
