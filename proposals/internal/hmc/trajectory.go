package hmc

import "sync"

// phasePoint is a position and a momentum.
type phasePoint struct{ q, p []float64 }

func newPhasePoint(n int) *phasePoint {
	both := make([]float64, 2*n)
	return &phasePoint{q: both[:n:n], p: both[n:]}
}

func (z *phasePoint) set(from *phasePoint) {
	copy(z.q, from.q)
	copy(z.p, from.p)
}

// trajectoryEnd is one end of a trajectory. It carries the velocity M⁻¹p beside the momentum, so that a
// leapfrog step applies the metric once, to the gradient.
type trajectoryEnd struct {
	*phasePoint
	velocity, gradient, acceleration []float64
	logWeight                        float64 // minus the energy error
}

func newTrajectoryEnd(n int) trajectoryEnd {
	return trajectoryEnd{
		phasePoint: newPhasePoint(n),
		velocity:   make([]float64, n), gradient: make([]float64, n), acceleration: make([]float64, n),
	}
}

func (e *trajectoryEnd) set(from *trajectoryEnd) {
	e.phasePoint.set(from.phasePoint)
	copy(e.velocity, from.velocity)
	copy(e.gradient, from.gradient)
	copy(e.acceleration, from.acceleration)
	e.logWeight = from.logWeight
}

// trajectory is the memory that one step works in. Nothing in it outlasts the step, so chains share
// as many as run at once. The parts that only NUTS needs are made as it needs them.
type trajectory struct {
	origin, probe, spare trajectoryEnd
	firsts, lasts        []*phasePoint
	displacement         []float64
}

// pools holds a *sync.Pool of trajectories for each number of coordinates.
var pools sync.Map

func trajectoryPool(n int) *sync.Pool {
	pool, _ := pools.LoadOrStore(n, &sync.Pool{New: func() any {
		return &trajectory{origin: newTrajectoryEnd(n), probe: newTrajectoryEnd(n), displacement: make([]float64, n)}
	}})
	return pool.(*sync.Pool)
}
