package proposals

import (
	"math"

	"temper.example/temper/framework"
)

// refiner redoes a leapfrog step that changed the energy too much as 2, 4, ... shorter ones, so that
// a step size tuned on the bulk still gets through a stiffer region that the warm-up never saw. It is
// the deterministic form of within-orbit adaptation (Bou-Rabee, Carpenter, Kleppe and Liu, arXiv 2506.18746).
type refiner struct {
	*dynamics
	halvings int
	spare    particle
}

// rough reports whether a step between two energies needs refining. It is the same both ways round.
func rough(before, after float64) bool {
	const tolerance = 2
	return math.Abs(after-before) > tolerance
}

// lost reports a leaf at which to give the trajectory up. The test is from the origin, so it is fair
// only between leaves of which one has no weight to speak of; a low threshold flags, but cuts nothing.
func (r *refiner) lost(fall float64) bool {
	const leastCut = 100
	return -fall > max(r.options.MaxEnergyError, leastCut)
}

// refine replaces the rough step from one leaf to the next with the coarsest that is smooth, or else
// the finest. The step is reversible only if the way back would choose the same; if it would not,
// the trajectory must end here. Like leapfrog, it leaves the new leaf as the point tried last.
func (r *refiner) refine(t framework.Target, e *particle, from, to phase, step, startFall float64) (logDensity, fall float64, reversible bool, err error) {
	if r.spare.q == nil {
		r.spare = newParticle(len(to.q))
	}
	level := 0
	for fall = math.Inf(-1); level < r.halvings && rough(startFall, fall); {
		level++
		if logDensity, fall, err = r.cross(t, e, from, to, step, level); err != nil {
			return 0, 0, false, err
		}
	}
	if r.lost(fall) {
		return logDensity, fall, false, nil
	}
	for coarser := range level {
		_, back, err := r.cross(t, &r.spare, to, r.spare.phase, -step, coarser)
		if err != nil || !rough(fall, back) {
			return logDensity, fall, false, err
		}
	}
	_, err = t.Try(to.q, e.gradient)
	return logDensity, fall, true, err
}

// cross makes one step as 2^level leapfrogs. It first recomputes what e carries, so that the
// usual step need not save it.
func (r *refiner) cross(t framework.Target, e *particle, from, to phase, step float64, level int) (logDensity, fall float64, err error) {
	if _, err := t.Try(from.q, e.gradient); err != nil {
		return 0, 0, err
	}
	r.metric.apply(e.velocity, from.p)
	r.metric.apply(e.acceleration, e.gradient)
	for range 1 << level {
		if logDensity, fall, err = r.leapfrog(t, e, from, to, math.Ldexp(step, -level)); err != nil || math.IsInf(fall, -1) {
			break
		}
		from = to
	}
	return logDensity, fall, err
}
