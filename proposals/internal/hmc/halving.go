package hmc

import (
	"math"

	"temper.example/temper/framework"
)

// A leapfrog step that changed the energy too much is redone as 2, 4, ... shorter ones, so that
// a step size tuned on the bulk still gets through a stiffer region that the warm-up never saw. It is
// the deterministic form of within-orbit adaptation (Bou-Rabee, Carpenter, Kleppe and Liu, arXiv 2506.18746).

// exceedsTolerance reports whether a step between two energies needs halving. It is the same both ways round.
func exceedsTolerance(before, after float64) bool {
	return math.Abs(after-before) > energyTolerance
}

// diverged reports a leaf at which to give the trajectory up. The test is from the origin, so it is fair
// only between leaves of which one has no weight to speak of; a low threshold flags, but cuts nothing.
func (d *kernel) diverged(logWeight float64) bool {
	return -logWeight > max(d.options.MaxEnergyError, leastCut)
}

// halve replaces the inaccurate step from one leaf to the next with the coarsest that is within the tolerance, or else
// the finest. The step is reversible only if the way back would choose the same; if it would not,
// the trajectory must end here. Like leapfrog, it leaves the new leaf as the point tried last.
func (d *kernel) halve(
	t framework.Target, e *trajectoryEnd, from, to *phasePoint, step, startLogWeight float64,
) (logDensity, logWeight float64, reversible bool, err error) {
	if d.spare.phasePoint == nil {
		d.spare = newTrajectoryEnd(len(to.q))
	}
	level := 0
	for logWeight = math.Inf(-1); level < d.halvings && exceedsTolerance(startLogWeight, logWeight); {
		level++
		if logDensity, logWeight, err = d.substep(t, e, from, to, step, level); err != nil {
			return 0, 0, false, err
		}
	}
	if d.diverged(logWeight) {
		return logDensity, logWeight, false, nil
	}
	for coarser := range level {
		_, back, err := d.substep(t, &d.spare, to, d.spare.phasePoint, -step, coarser)
		if err != nil || !exceedsTolerance(logWeight, back) {
			return logDensity, logWeight, false, err
		}
	}
	_, err = t.Try(to.q, e.gradient)
	return logDensity, logWeight, true, err
}

// substep makes one step as 2^level leapfrogs. It first recomputes what e carries, so that the
// usual step need not save it.
func (d *kernel) substep(
	t framework.Target, e *trajectoryEnd, from, to *phasePoint, step float64, level int,
) (logDensity, logWeight float64, err error) {
	if _, err := t.Try(from.q, e.gradient); err != nil {
		return 0, 0, err
	}
	d.metric.apply(e.velocity, from.p)
	d.metric.apply(e.acceleration, e.gradient)
	for range 1 << level {
		logDensity, logWeight, err = d.leapfrog(t, e, from, to, math.Ldexp(step, -level))
		if err != nil || math.IsInf(logWeight, -1) {
			break
		}
		from = to
	}
	return logDensity, logWeight, err
}
