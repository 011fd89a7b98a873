package peaks

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/proposals/optimize"
	"temper.example/temper/samplers/internal/centring"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/start"
)

// site is a worker, with what its tasks share.
type site struct {
	*space
	worker      *schedule.Worker
	spec        framework.Spec
	starter     *start.Starter
	free        *transform.Transform
	coordinates []framework.Coordinate
}

func newSite(worker *schedule.Worker, s *space) *site {
	spec := worker.Model.Spec()
	free := transform.Free(spec.Params, s.block)
	return &site{space: s, worker: worker, spec: spec, starter: start.New(worker.Model), free: free, coordinates: free.Coordinates()}
}

// climber is one task's view of the posterior, in the search's space.
type climber struct {
	*site
	rng             *framework.Stream
	point           *framework.Point // the model's last answer
	total, unmapped []float64
	mapped          *centring.Map // its own copy of the recentring, if there is one
	calls, nans     int
	extra           int // the calls for differences
}

func (s *site) newClimber(rng *framework.Stream) *climber {
	c := &climber{site: s, rng: rng, point: framework.NewPoint(s.spec), total: make([]float64, s.spec.Params.Size())}
	if copy(c.point.X, s.base); s.recentring != nil {
		c.mapped = s.recentring.Copy()
	}
	return c
}

// evaluate is an [optimize.Slope]. The gradient may be nil.
func (c *climber) evaluate(u, gradient []float64) (float64, error) {
	if gradient != nil && c.blind {
		return c.difference(u, gradient)
	}
	p, logDensity := c.point, 0.0
	c.unmapped = append(c.unmapped[:0], u...)
	if roundIntegers(c.coordinates, c.unmapped); c.mapped != nil {
		logDensity = c.mapped.Forward(c.unmapped)
	}
	if logDensity += c.free.Forward(c.unmapped, p.X); !linalg.IsFinite(logDensity) {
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
		if c.mapped != nil {
			c.mapped.Pull(gradient)
		}
		for _, i := range c.rough {
			gradient[i] = 0
		}
		logDensity += 0 * vec.Dot(gradient, gradient) // NaN unless that is finite
	}
	if !linalg.IsFinite(logDensity) {
		return math.Inf(-1), nil
	}
	return logDensity, nil
}

// follow goes on with a climb until it is level, or the climber has made so many calls.
func (c *climber) follow(climb *optimize.Climb, limit int) (err error) {
	for err == nil && !climb.Level && c.calls < limit {
		err = climb.Step()
	}
	return err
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
	return c.locked(a, line, nats)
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
