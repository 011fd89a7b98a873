package samplers

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/samplers/internal/ladder"
	"temper.example/temper/samplers/internal/learn"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/walker"
)

// chain is a ladder of walkers. It is a [schedule.Chain] whose tasks are its walkers.
type chain struct {
	*plan
	worker    *schedule.Worker
	number    int
	iteration int
	all       []*walker.Walker    // by temperature, then by index
	halves    [2][]*walker.Walker // an ensemble moves one half while the other stands still
	ladder    *ladder.Ladder
	logLikes  []float64    // of all, for the ladder
	draws     *learn.Draws // nil unless the plan is weighted
	history   framework.History

	stage  stage
	active []*walker.Walker // those with a task in this stage
	goal   int              // the iteration to stop at
}

type stage int

const (
	idle stage = iota
	starting
	movingFirstHalf
	movingSecondHalf
	deriving
)

func newChain(p *plan, number int, worker *schedule.Worker, factory *walker.Factory) (*chain, error) {
	c := &chain{plan: p, worker: worker, number: number, ladder: ladder.New(&p.spacing, p.walkers)}
	half := (p.walkers + 1) / 2
	for i := range p.temperatures() * p.walkers {
		w, err := factory.New(&c.ladder.Betas[i/p.walkers], p.Warmup)
		if err != nil {
			return nil, err
		}
		side := i % p.walkers / half
		c.all, c.halves[side] = append(c.all, w), append(c.halves[side], w)
	}
	for i := range c.halves[1] {
		first := i - i%half
		c.halves[0][i].Peers, c.halves[1][i].Peers = c.halves[1][first:][:half], c.halves[0][first:][:half]
	}
	c.logLikes = make([]float64, len(c.all))
	if p.weighted {
		var err error
		if c.draws, err = p.learned.NewDraws(worker, framework.NewStream(p.Seed, drawStreams, uint64(number))); err != nil {
			return nil, err
		}
	}
	c.seedStreams()
	return c, nil
}

func (c *chain) seedStreams() {
	c.ladder.Rand = framework.NewStream(c.Seed, swapStreams, uint64(c.number))
	for i, w := range c.all {
		w.Seed(framework.NewStream(c.Seed, walkerStreams, uint64(c.number), uint64(i/c.walkers), uint64(i%c.walkers)))
	}
}

func (c *chain) Next() (tasks int) {
	switch c.stage {
	case idle:
		c.reserve(c.goal - c.iteration)
		if slices.ContainsFunc(c.all, func(w *walker.Walker) bool { return !w.Placed() }) {
			return c.begin(starting, c.all)
		}
	case movingFirstHalf:
		if c.walkers > 1 {
			return c.begin(movingSecondHalf, c.halves[1])
		}
		fallthrough
	case movingSecondHalf:
		if len(c.all) > c.walkers && !c.ladder.Idle(c.iteration, c.Warmup) {
			c.temper()
		}
		if c.spec.DeferDerived && len(c.all[0].Point().Derived) > 0 && c.keptIn() != nil {
			if c.KeepHot {
				return c.begin(deriving, c.all)
			}
			return c.begin(deriving, c.all[:c.walkers])
		}
		fallthrough
	case deriving:
		c.record()
		c.iteration++
		if c.Logger != nil && c.LogEvery > 0 && c.iteration%c.LogEvery == 0 {
			c.log()
		}
	}
	if c.iteration >= c.goal {
		return c.begin(idle, nil)
	}
	return c.begin(movingFirstHalf, c.halves[0])
}

func (c *chain) begin(s stage, walkers []*walker.Walker) (tasks int) {
	c.stage, c.active = s, walkers
	return len(walkers)
}

func (c *chain) Work(task int) error {
	switch w := c.active[task]; {
	case c.stage == starting && !w.Placed() && c.learned != nil:
		return c.learned.Start(w, c.worker, framework.NewStream(c.Seed, startStreams, uint64(c.number), uint64(task)))
	case c.stage == starting && !w.Placed() && c.found != nil:
		return c.found.Start(w, c.worker, c.number, framework.NewStream(c.Seed, startStreams, uint64(c.number)))
	case c.stage == starting:
		return w.Start()
	case c.stage == deriving:
		return w.Derive()
	case c.draws != nil:
		return c.draws.Next(w)
	default:
		return w.Iterate(c.iteration)
	}
}

// temper follows the walkers' moves with swaps, then tunes the ladder or adds to the evidence.
func (c *chain) temper() {
	for i, w := range c.all {
		c.logLikes[i] = w.Point().LogLike
	}
	for _, cold := range c.ladder.Step(c.iteration, c.Warmup, c.logLikes) {
		c.all[cold].Swap(c.all[cold+c.walkers])
	}
}

func (c *chain) log() {
	point := c.all[0].Point()
	counts := framework.TemperatureTally{Moves: walker.MoveTallies(c.all[:1])}.Counts()
	c.Logger.LogAttrs(context.Background(), slog.LevelInfo, "iteration",
		slog.Int("chain", c.number+1), slog.Int("iteration", c.iteration), slog.Bool("warmup", c.iteration <= c.Warmup),
		slog.Float64("loglike", point.LogLike), slog.Float64("logprior", point.LogPrior),
		slog.Float64("acceptance", counts.Acceptance/float64(max(counts.Steps, 1))), slog.Int("divergences", counts.Divergences))
}

func (c *chain) Iteration() int { return c.iteration }

func (c *chain) Point(temperature, walker int) *framework.Point {
	return c.all[temperature*c.walkers+walker].Point()
}

func (c *chain) Points() []*framework.Point {
	points := make([]*framework.Point, len(c.all))
	for i, w := range c.all {
		points[i] = w.Point()
	}
	if c.draws != nil {
		points = append(points, c.draws.Points()...)
	}
	return points
}

func (c *chain) Proposal(temperature, walker, move int) framework.Proposal {
	return c.all[temperature*c.walkers+walker].Proposal(move)
}

func (c *chain) SetPosition(temperature, walker int, x []float64) error {
	if temperature < 0 || temperature >= c.temperatures() || walker < 0 || walker >= c.walkers {
		return fmt.Errorf("there is no walker %d at temperature %d", walker, temperature)
	}
	return c.all[temperature*c.walkers+walker].Place(x)
}

func (c *chain) Tally() framework.Tally {
	t := framework.Tally{Chain: c.number, Iterations: c.iteration}
	c.ladder.Fill(&t, c.noEvidence() == "" && c.spacing.ReachesPrior())
	for i := range t.Temperatures {
		t.Temperatures[i].Moves = walker.MoveTallies(c.all[i*c.walkers:][:c.walkers])
	}
	for _, w := range c.all {
		w.AddCalls(&t)
	}
	if evidence := c.noEvidence() == ""; c.draws != nil {
		c.draws.Fill(&t, evidence)
	} else if c.learned != nil && evidence {
		c.learnedEvidence(&t)
	}
	return t
}

func (c *chain) State(a *framework.Archive) {
	a.Int(&c.iteration)
	c.ladder.State(a)
	for _, w := range c.all {
		w.State(a)
	}
	if c.draws != nil {
		c.draws.State(a)
	}
	if a.Loading() {
		c.stage = idle
	}
}

func (c *chain) Rewind() error {
	if c.draws != nil {
		return errors.New("weighted draws hold only for the posterior that their proposal was learned on")
	}
	c.iteration = 0
	c.ladder.Rewind()
	c.seedStreams()
	c.DropHistory()
	for _, w := range c.all {
		if err := w.Rewind(); err != nil {
			return err
		}
	}
	return nil
}
