package hmc

import (
	"cmp"
	"math"

	"temper.example/temper/framework"
)

type hamiltonianOptions struct {
	Steps     int     `option:"steps" min:"1" max:"1000000" help:"Leapfrog steps in a trajectory. Absent: drawn afresh each time, for a length of up to max_length."`
	MaxLength float64 `option:"max_length" above:"0" help:"The most that step size times steps may be, if steps is absent. Absent: pi, which takes a unit normal from one side to the other."`
	kernelOptions
}

// Hamiltonian is Hamiltonian Monte Carlo with trajectories of a set length.
var Hamiltonian = framework.DefineProposal("hamiltonian",
	"Hamiltonian Monte Carlo with a set number of leapfrog steps.",
	framework.Needs{Free: true, Gradient: true}, hamiltonianOptions{kernelOptions: defaultKernel},
	func(o hamiltonianOptions, s framework.ProposalSetup) (framework.Proposal, error) {
		d, err := newKernel(o.kernelOptions, s.Coordinates)
		return &hamiltonian{kernel: d, length: o.Steps, maxLength: cmp.Or(o.MaxLength, math.Pi)}, err
	}).WithWarmup(hamiltonianWarmup, 0)

// hamiltonian is the algorithm of Neal's figure 2 (arXiv 1206.1901).
type hamiltonian struct {
	*kernel
	length    int
	maxLength float64
}

func (h *hamiltonian) Step(s *framework.Step) error {
	stepSize, err := h.begin(s)
	defer h.release()
	if err != nil {
		return err
	}
	length := h.length
	if length == 0 {
		length = 1 + s.Rand.IntN(int(min(math.Ceil(h.maxLength/stepSize), 1<<maxDepth)))
	}
	logDensity, logWeight, reversible, err := h.integrate(s, length, stepSize)
	if err != nil {
		return err
	}
	// Only the end is judged, and zero density on the way, so that a trajectory and its reverse fare alike.
	s.Outcome.Diverged = -logWeight > h.options.MaxEnergyError
	if !reversible {
		logWeight = math.Inf(-1)
	}
	s.Decide(logWeight)
	if s.Outcome.Accepted {
		s.Outcome.Energy, s.Outcome.Potential = h.energy-logWeight, -logDensity
	}
	h.score.add(logWeight, math.Exp(logWeight))
	return h.finish(s, stepSize, 1)
}

// integrate makes so many leapfrog steps, unless it meets zero density or a halving that the way back would not repeat.
func (h *hamiltonian) integrate(s *framework.Step, length int, step float64) (logDensity, logWeight float64, reversible bool, err error) {
	end, from, to := &h.origin, h.origin.phasePoint, h.probe.phasePoint
	for reversible = true; h.leapfrogs < length && reversible && err == nil && !math.IsInf(logWeight, -1); h.leapfrogs++ {
		before := logWeight
		logDensity, logWeight, err = h.leapfrog(s.Target, end, from, to, step)
		// The step size is tuned with no halving, so that halving stays rare.
		if err == nil && h.halvings > 0 && !s.Adapting() && exceedsTolerance(before, logWeight) {
			logDensity, logWeight, reversible, err = h.halve(s.Target, end, from, to, step, before)
		}
		from, to = to, from
	}
	return logDensity, logWeight, reversible, err
}
