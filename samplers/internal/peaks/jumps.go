package peaks

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
)

// withJumps returns a gradient proposal that also jumps between the modes.
func (f *Found) withJumps(entry framework.ProposalEntry) framework.ProposalEntry {
	build := entry.New
	entry.Name += "+jumps"
	entry.New = func(setup framework.ProposalSetup) (framework.Proposal, error) {
		n := len(setup.Coordinates)
		j := &jumper{modes: f.modes, q: &density.Blend{Coordinates: setup.Coordinates}, visits: make([]float64, len(f.modes)), to: make([]float64, n)}
		j.view = standardised{coordinates: setup.Coordinates, u: make([]float64, n), z: make([]float64, n), gradient: make([]float64, n)}
		for _, k := range f.modes {
			j.q.Add(math.Exp(jumpPower*(k.drawnMass-f.modes[0].drawnMass)), density.Single(setup.Coordinates, k.u, k.factor))
		}
		floats.Scale(1/floats.Sum(j.q.Weights), j.q.Weights)
		setup.Coordinates = nil
		for _, c := range j.q.Coordinates {
			setup.Coordinates = append(setup.Coordinates, framework.Coordinate{Name: c.Name, Lower: math.Inf(-1), Upper: math.Inf(1), Spread: 1})
		}
		var err error
		j.inner, err = build(setup)
		return j, err
	}
	return entry
}

// jumper moves on the posterior p(u) with a label k added, which has the chance r_k(u) = w_k q_k(u) / q(u) under the
// blend q of the modes' densities. With u = m_k + L_k z, a jump changes k and keeps z, and is accepted by the ratio of p/q
// (Wang, Jones and Meng 2022). The inner proposal moves z, where all modes look alike, so that one tuning serves them all.
type jumper struct {
	inner framework.Proposal
	modes []*peak
	q     *density.Blend
	view  standardised
	to    []float64
	// visits counts the steps after the warm-up that were made in each mode.
	visits []float64
}

func (j *jumper) Step(s *framework.Step) error {
	if s.Index == 0 {
		clear(j.visits)
	}
	for range jumpsEach {
		if err := j.jump(s); err != nil {
			return err
		}
	}
	u, _ := s.Target.Current()
	from, shares := j.to, j.q.Shares(u)
	copy(from, u)
	label := density.Pick(s.Rand, shares)
	before := shares[label]
	if !s.Adapting() {
		j.visits[label]++
	}
	j.view.Target, j.view.mode = s.Target, j.modes[label]
	step := *s
	step.Target = &j.view
	err := j.inner.Step(&step)
	s.Outcome = step.Outcome
	// The inner step is reversible under p alone, so the label's chance makes a Metropolis test of its own.
	u, _ = s.Target.Current()
	if err != nil || s.Rand.Float64()*before < j.q.Shares(u)[label] {
		return err
	}
	logDensity, err := s.Target.Try(from, nil)
	if err == nil && linalg.IsFinite(logDensity) {
		s.Target.Accept()
	}
	return err
}

func (j *jumper) jump(s *framework.Step) error {
	from, logFrom := s.Target.Current()
	logHastings := j.q.Jump(s.Rand, from, j.to)
	if math.IsInf(logHastings, -1) {
		return nil
	}
	logTo, err := s.Target.Try(j.to, nil)
	if err == nil && math.Log(s.Rand.Float64()) < logTo-logFrom+logHastings {
		s.Target.Accept()
	}
	return err
}

// Tuning implements [framework.Tuned].
func (j *jumper) Tuning() map[string][]float64 {
	tuning := tuningOf(j.inner)
	tuning["visits"] = slices.Clone(j.visits)
	return tuning
}

func tuningOf(p framework.Proposal) map[string][]float64 {
	if tuned, ok := framework.As[framework.Tuned](p); ok {
		return tuned.Tuning()
	}
	return map[string][]float64{}
}

func (j *jumper) State(a *framework.Archive) {
	a.Floats(j.visits)
	j.inner.State(a)
}

// standardised is a target in the coordinates z of one mode, with its log density counted from that mode's top.
type standardised struct {
	framework.Target
	mode           *peak
	coordinates    []framework.Coordinate
	u, z, gradient []float64
}

func (t *standardised) Current() ([]float64, float64) {
	u, logDensity := t.Target.Current()
	for i := range u {
		t.z[i] = t.coordinates[i].Difference(u[i], t.mode.u[i])
	}
	t.mode.factor.SolveL(t.z)
	return t.z, logDensity - t.mode.height
}

func (t *standardised) Gradient(grad []float64) error {
	err := t.Target.Gradient(t.gradient)
	t.pull(grad)
	return err
}

func (t *standardised) Try(z, grad []float64) (logDensity float64, err error) {
	copy(t.u, z)
	t.mode.factor.MulL(t.u)
	vec.Add(t.u, t.u, t.mode.u)
	if grad == nil {
		logDensity, err = t.Target.Try(t.u, nil)
	} else {
		logDensity, err = t.Target.Try(t.u, t.gradient)
		t.pull(grad)
	}
	return logDensity - t.mode.height, err
}

// pull writes Lᵀ times the gradient in u.
func (t *standardised) pull(grad []float64) {
	clear(grad)
	for i, slope := range t.gradient {
		vec.Axpy(grad[:i+1], slope, t.mode.factor.Row(i))
	}
}
