package evidence

import (
	"context"
	"math"
	"slices"
	"sync/atomic"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/walker"
)

// posterior is prior × likelihood as a density of continuous coordinates without bounds.
type posterior struct {
	spec        framework.Spec
	coordinates []framework.Coordinate
	integers    []normalScore
	// recentrings has a map for each worker, once the coordinates have been changed to remove a funnel.
	recentrings []*walker.Recentring
	team        schedule.Team
	seed        uint64
	// jobs counts the calls of each, which gives every task a stream of its own.
	jobs  uint64
	calls atomic.Int64
}

// streamPath keeps these random numbers apart from those of the run.
const streamPath = 1<<63 + 15

// point is a place in the coordinates. The gradient of its log density may be nil.
type point struct {
	u, gradient []float64
	logDensity  float64
}

// locate gives draws their coordinates, having learned the integers' scores from the first few.
// A draw that has none, as on a bound, is left without u: it lies where no reference has any mass.
func (p *posterior) locate(draws []*framework.Point, training int) []point {
	free, rng := transform.Whole(p.spec.Params), framework.NewStream(p.seed, streamPath)
	points := make([]point, len(draws))
	for i, draw := range draws {
		u := make([]float64, free.Size())
		points[i] = point{u: u, logDensity: draw.LogPrior + draw.LogLike + free.Inverse(draw.X, u)}
	}
	p.coordinates = free.Coordinates()
	for j, c := range p.coordinates {
		if !c.Integer {
			continue
		}
		score := newNormalScore(j, column(points[:training], j))
		for i := range points {
			z, logSlope := score.score(points[i].u[j] + rng.Float64())
			points[i].u[j], points[i].logDensity = z, points[i].logDensity+logSlope
		}
		p.integers = append(p.integers, score)
		p.coordinates[j] = framework.Coordinate{Name: c.Name, Lower: math.Inf(-1), Upper: math.Inf(1), Spread: 1}
	}
	for i, draw := range draws {
		if !linalg.IsFinite(points[i].logDensity) || transform.AtBoundary(p.spec.Params, draw.X) {
			points[i].u = nil
		}
	}
	return points
}

func column(points []point, j int) []float64 {
	values := make([]float64, len(points))
	for i, p := range points {
		values[i] = p.u[j]
	}
	return values
}

// task is one of many independent pieces of work, with its own stream and scratch space.
type task struct {
	*posterior
	index  int
	rng    *framework.Stream
	worker *schedule.Worker
	free   *transform.Transform
	asked  *framework.Point
}

// evaluate fills in a point's log density, and its gradient unless that is nil.
func (t *task) evaluate(at *point) error {
	u, logJacobian := slices.Clone(at.u), 0.0
	for _, s := range t.integers {
		k, logSlope := s.integer(u[s.coordinate])
		u[s.coordinate], logJacobian = k, logJacobian+logSlope
	}
	if t.recentrings != nil {
		logJacobian += t.recentrings[t.worker.Index].Forward(u)
	}
	p := t.asked
	logJacobian += t.free.Forward(u, p.X)
	at.logDensity = math.Inf(-1)
	if !linalg.IsFinite(logJacobian) || transform.AtBoundary(t.spec.Params, p.X) {
		return nil
	}
	p.WantGradient = at.gradient != nil
	t.calls.Add(1)
	if err := t.worker.Evaluate(p); err != nil || !linalg.IsFinite(p.LogPrior+p.LogLike) {
		return err
	}
	at.logDensity = p.LogPrior + p.LogLike + logJacobian
	if at.gradient == nil {
		return nil
	}
	for i, slope := range p.LikeGradient {
		p.PriorGradient[i] += slope
	}
	t.free.Pullback(p.X, p.PriorGradient, at.gradient)
	if t.recentrings != nil {
		recentring := t.recentrings[t.worker.Index]
		recentring.Inverse(u) // since other tasks have used it during the call
		recentring.Pull(at.gradient)
	}
	for _, s := range t.integers {
		at.gradient[s.coordinate] = -at.u[s.coordinate]
	}
	return nil
}

// each does n tasks on all the workers. What a task finds does not depend on which one does it.
func (p *posterior) each(ctx context.Context, n int, work func(*task) error) error {
	const widest, mostValues = 512, 1 << 18 // of one worker's tasks at once
	p.jobs++
	width := max(min(widest, mostValues/len(p.coordinates), n/(4*len(p.team))), 1)
	var taken atomic.Int64
	return p.team.Each(ctx, func(w *schedule.Worker) error {
		free := transform.Whole(p.spec.Params)
		return w.Run([]schedule.Chain{&share{taken: &taken, total: n, width: width, work: func(i int) error {
			return work(&task{p, i, framework.NewStream(p.seed, streamPath, p.jobs, uint64(i)), w, free, framework.NewPoint(p.spec)})
		}}})
	})
}

// share is the tasks that one worker takes, a few at a time, so that their calls make batches.
type share struct {
	taken               *atomic.Int64
	total, width, first int
	work                func(i int) error
}

func (s *share) Next() int {
	s.first = int(s.taken.Add(int64(s.width))) - s.width
	return max(min(s.width, s.total-s.first), 0)
}

func (s *share) Work(task int) error { return s.work(s.first + task) }
