package peaks

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/start"
)

// site is a worker, with what its tasks share.
type site struct {
	worker      *schedule.Worker
	spec        framework.Spec
	starter     *start.Starter
	free        *transform.Transform
	coordinates []framework.Coordinate
}

func newSite(worker *schedule.Worker) *site {
	spec := worker.Model.Spec()
	free := transform.Whole(spec.Params)
	return &site{worker: worker, spec: spec, starter: start.New(worker.Model), free: free, coordinates: free.Coordinates()}
}

// climber is one task's view of the posterior, in free coordinates.
type climber struct {
	*site
	rng   *framework.Stream
	point *framework.Point // the model's last answer
	total []float64
	calls int
}

func (s *site) newClimber(rng *framework.Stream) *climber {
	return &climber{site: s, rng: rng, point: framework.NewPoint(s.spec), total: make([]float64, s.spec.Params.Size())}
}

// evaluate is an [optimize.Slope]. The gradient may be nil.
func (c *climber) evaluate(u, gradient []float64) (float64, error) {
	p := c.point
	logDensity := c.free.Forward(u, p.X)
	if !linalg.IsFinite(logDensity) {
		return math.Inf(-1), nil
	}
	p.WantGradient = gradient != nil
	c.calls++
	if err := c.worker.Evaluate(p); err != nil {
		return 0, err
	}
	logDensity += p.LogPrior + p.LogLike
	if gradient != nil && linalg.IsFinite(logDensity) {
		vec.Add(c.total, p.PriorGradient, p.LikeGradient)
		c.free.Pullback(p.X, c.total, gradient)
		logDensity += 0 * vec.Dot(gradient, gradient) // NaN unless that is finite
	}
	if !linalg.IsFinite(logDensity) {
		return math.Inf(-1), nil
	}
	return logDensity, nil
}

// offset returns to - from, the short way round any angle.
func (s *site) offset(to, from []float64) []float64 {
	d := make([]float64, len(to))
	for i := range d {
		d[i] = s.coordinates[i].Difference(to[i], from[i])
	}
	return d
}

// dips reports whether the density falls by over so many nats below the lower of two peaks, on the line between them.
func (c *climber) dips(a, b *peak, nats float64) (bool, error) {
	if a.height > b.height {
		a, b = b, a
	}
	line, u := c.offset(b.u, a.u), slices.Clone(a.u)
	for _, share := range lineShares {
		vec.AddScaled(u, a.u, share, line)
		if logDensity, err := c.evaluate(u, nil); err != nil || logDensity < a.height-nats {
			return true, err
		}
	}
	return false, nil
}

// tasks is so many independent pieces of work, as a [schedule.Chain].
type tasks struct {
	left int
	work func(task int) error
}

func (t *tasks) Next() (n int) {
	n, t.left = t.left, 0
	return n
}

func (t *tasks) Work(task int) error { return t.work(task) }
