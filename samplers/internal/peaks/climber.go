package peaks

import (
	"fmt"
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
	rng         *framework.Stream
	point       *framework.Point // the model's last answer
	total       []float64
	calls, nans int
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
	if logDensity += p.LogPrior + p.LogLike; math.IsNaN(logDensity) {
		c.nans++
	}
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

// checkRounding refuses a posterior whose highest part is rounding error, as from a singular matrix, where NUTS would
// only crawl. Along a minute line such a density is NaN on and off; at a true boundary it would change once.
func (c *climber) checkRounding(top *peak) error {
	changes, wasNaN, u := 0, false, slices.Clone(top.u)
	var undefined []float64
	for k := range roundingPoints {
		for i, x := range top.u {
			u[i] = x + float64(k)*roundingStep*(1+math.Abs(x))
		}
		before := c.nans
		if _, err := c.evaluate(u, nil); err != nil {
			return err
		}
		if isNaN := c.nans > before; isNaN != wasNaN {
			changes, wasNaN = changes+1, isNaN
		}
		if wasNaN {
			undefined = slices.Clone(c.point.X)
		}
	}
	if changes < roundingChanges {
		return nil
	}
	cause := c.starter.Explain(undefined)
	if cause == "" {
		cause = "look for a matrix that is nearly singular there, or a difference of nearly equal numbers"
	}
	return fmt.Errorf("the posterior is highest where rounding decides whether the density is NaN, as at %s; %s", c.spec.Params.Format(undefined), cause)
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
