// Package hmc holds Hamiltonian Monte Carlo and NUTS, which share an integrator, a metric and their adaptation.
package hmc

import (
	"math"
	"slices"
	"sync"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/internal/option"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/proposals/optimize"
)

// kernelOptions are shared by the gradient moves.
type kernelOptions struct {
	StepSize       float64 `option:"step_size" above:"0" help:"A fixed leapfrog step, in free coordinates. Absent: tuned in the warm-up."`
	InverseMass    any     `option:"inverse_mass" help:"A fixed inverse mass in free coordinates: a number, a list (diagonal) or a matrix. Absent: learned in the warm-up, or 1 with a fixed step_size."`
	Metric         string  `option:"metric" choices:"auto,diagonal" help:"What to learn. With auto, directions of correlation join the diagonal where held-out draws confirm them."`
	Target         float64 `option:"target_acceptance" above:"0" below:"1" help:"The acceptance to tune the step for. Absent: 0.8, with a shorter step where trajectories come near to diverging."`
	MaxHalvings    *int    `option:"max_halvings" min:"0" max:"10" help:"A leapfrog step that meets stiff curvature is redone at half the size, up to this many times. Absent: 2, or 0 with a fixed step_size."`
	MaxEnergyError float64 `option:"max_energy_error" above:"0" help:"A trajectory whose energy rises by more than this has diverged."`
}

var defaultKernel = kernelOptions{Metric: "auto", MaxEnergyError: maxEnergyError}

// kernel is what Hamiltonian Monte Carlo and NUTS share: the integrator, the metric and their tuning.
type kernel struct {
	options     kernelOptions
	coordinates []framework.Coordinate
	metric      metric
	stepSize    float64
	fixedStep   bool
	halvings    int
	prepared    bool
	steps       stepSizeAdapter
	adapter     *metricAdapter // nil if the metric is fixed
	pool        *sync.Pool

	// The trajectory in progress:
	*trajectory
	energy    float64 // at its origin
	score     trajectoryScore
	leapfrogs int
}

func newKernel(o kernelOptions, coordinates []framework.Coordinate) (*kernel, error) {
	n := len(coordinates)
	d := &kernel{options: o, coordinates: coordinates, metric: newMetric(n), stepSize: firstStepSize, pool: trajectoryPool(n)}
	if o.StepSize > 0 {
		d.stepSize, d.fixedStep = o.StepSize, true
	}
	if o.MaxHalvings != nil {
		d.halvings = *o.MaxHalvings
	} else if !d.fixedStep {
		d.halvings = maxHalvings
	}
	if o.InverseMass != nil {
		return d, d.metric.read(o.InverseMass)
	}
	if !d.fixedStep {
		d.adapter = newMetricAdapter(coordinates, o.Metric == "auto")
	}
	return d, nil
}

// begin starts a trajectory at the current point, and returns the step size to use. release must follow.
func (d *kernel) begin(s *framework.Step) (stepSize float64, err error) {
	d.trajectory = d.pool.Get().(*trajectory)
	if !d.prepared || s.Index == 0 && s.Adapting() {
		if err := d.prepare(s); err != nil {
			return 0, err
		}
	}
	if err := d.resampleMomentum(s); err != nil {
		return 0, err
	}
	if d.adapter != nil && d.adapter.adapting() && !slices.Equal(d.origin.q, d.adapter.left) {
		d.adapter.movedByOthers = true
	}
	if d.fixedStep {
		return d.stepSize, nil
	}
	return d.stepSize * (1 - jitter + 2*jitter*s.Rand.Float64()), nil
}

func (d *kernel) release() {
	d.pool.Put(d.trajectory)
	d.trajectory = nil
}

// resampleMomentum gives the current point a fresh momentum.
func (d *kernel) resampleMomentum(s *framework.Step) error {
	o := &d.origin
	if err := s.Target.Gradient(o.gradient); err != nil {
		return err
	}
	x, logDensity := s.Target.Current()
	copy(o.q, x)
	d.metric.drawMomentum(s.Rand, o.p)
	d.metric.apply(o.velocity, o.p)
	d.metric.apply(o.acceleration, o.gradient)
	d.energy = vec.Dot(o.p, o.velocity)/2 - logDensity
	d.score, d.leapfrogs, o.logWeight = trajectoryScore{}, 0, 0
	s.Outcome.Energy, s.Outcome.Potential = d.energy, -logDensity
	return nil
}

// leapfrog moves e one step on, between two phase points that may be the same.
// It returns the log density there, and the log weight (minus the energy error), which is never NaN.
func (d *kernel) leapfrog(
	t framework.Target, e *trajectoryEnd, from, to *phasePoint, step float64,
) (logDensity, logWeight float64, err error) {
	vec.AddScaled(to.p, from.p, step/2, e.gradient)
	vec.Axpy(e.velocity, step/2, e.acceleration)
	vec.AddScaled(to.q, from.q, step, e.velocity)
	if logDensity, err = t.Try(to.q, e.gradient); err != nil {
		return 0, 0, err
	}
	d.metric.apply(e.acceleration, e.gradient)
	vec.Axpy(to.p, step/2, e.gradient)
	vec.Axpy(e.velocity, step/2, e.acceleration)
	kinetic := vec.Dot(to.p, e.velocity)
	logWeight = d.energy + logDensity - kinetic/2
	if !linalg.IsFinite(logWeight) || kinetic < 0 {
		return logDensity, math.Inf(-1), nil
	}
	return logDensity, logWeight, nil
}

// prepare runs before the first step, and before the first of a run that starts from another's tuning.
func (d *kernel) prepare(s *framework.Step) error {
	first := !d.prepared
	d.prepared = true
	if first && s.Adapting() && !d.fixedStep {
		if err := optimize.Approach(s.Target, d.coordinates); err != nil {
			return err
		}
	}
	if d.adapter != nil && s.Adapting() {
		if err := s.Target.Gradient(d.origin.gradient); err != nil {
			return err
		}
		x, _ := s.Target.Current()
		d.adapter.start(&d.metric, x, d.origin.gradient, first)
	}
	return d.searchStepSize(s)
}

// searchStepSize doubles or halves the step until one leapfrog's acceptance crosses 0.8, and starts
// dual averaging from there.
func (d *kernel) searchStepSize(s *framework.Step) error {
	if d.fixedStep {
		return nil
	}
	if err := d.resampleMomentum(s); err != nil {
		return err
	}
	factor := 0.0
	for range mostSearchSteps {
		d.probe.set(&d.origin)
		_, logWeight, err := d.leapfrog(s.Target, &d.probe, d.probe.phasePoint, d.probe.phasePoint, d.stepSize)
		if err != nil {
			return err
		}
		next := 0.5
		if logWeight > math.Log(targetAcceptance) {
			next = 2
		}
		if factor != 0 && next != factor || d.stepSize*next > d.longestStep() {
			break
		}
		factor = next
		d.stepSize = linalg.Clamp(d.stepSize * factor)
	}
	d.steps.restart(d.stepSize)
	return nil
}

// longestStep is half a period of a unit Gaussian, which is what a learned metric makes of the target.
func (d *kernel) longestStep() float64 {
	if d.adapter == nil {
		return linalg.Huge
	}
	return math.Pi
}

// finish ends a step in which the given number of points were scored, and tunes if it may.
func (d *kernel) finish(s *framework.Step, stepSize float64, points int) error {
	s.Outcome.Probability, s.Outcome.StepSize, s.Outcome.Leapfrogs = d.score.acceptance/float64(points), stepSize, d.leapfrogs
	if !s.Adapting() {
		return nil
	}
	if !d.fixedStep {
		d.stepSize = d.steps.update(s, d.score.worstError, d.options.Target, d.longestStep())
	}
	if d.adapter == nil {
		return nil
	}
	if s.Index == s.Warmup-1 && !d.fixedStep && d.options.Target == 0 {
		// A target that the metric cannot whiten has curvature that varies, and a short warm-up has seldom seen the stiffest.
		d.stepSize *= max(leastShrink, min(1, math.Sqrt(gaussianScaleRatio/d.adapter.maxScaleRatio)))
	}
	if err := s.Target.Gradient(d.origin.gradient); err != nil {
		return err
	}
	x, _ := s.Target.Current()
	firstEstimate := d.adapter.observe(&d.metric, s, x, d.origin.gradient)
	if firstEstimate {
		outcome := s.Outcome
		err := d.searchStepSize(s)
		s.Outcome = outcome
		return err
	}
	return nil
}

// SetStepSize fixes the step size from now on.
func (d *kernel) SetStepSize(size float64) error {
	if err := option.CheckStepSize(size); err != nil {
		return err
	}
	d.stepSize, d.fixedStep = size, true
	return nil
}

func (d *kernel) Tuning() map[string][]float64 {
	return map[string][]float64{
		"step_size": {d.stepSize}, "inverse_mass": d.metric.diagonal(), "rank": {float64(len(d.metric.eigenvalues))},
	}
}

func (d *kernel) State(a *framework.Archive) {
	a.Float(&d.stepSize)
	a.Bool(&d.prepared, &d.fixedStep)
	d.steps.State(a)
	if d.adapter != nil {
		d.metric.State(a)
		d.adapter.State(a)
	}
}
