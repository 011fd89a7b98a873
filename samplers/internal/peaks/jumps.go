package peaks

import (
	"maps"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/internal/centring"
)

// jumper passes between modes. With u = m_k + L_k z in mode k, a jump changes k and keeps z, and is accepted by the ratio
// of p/q, where p is the posterior and q the blend of the modes' densities (Wang, Jones and Meng 2022).
type jumper struct {
	q           *density.Blend
	coordinates []framework.Coordinate
	mapped      *centring.Map // nil unless the modes are in a recentring's coordinates
	from, to    []float64
	// visits counts the steps after the warm-up that were made in each mode.
	visits []float64
}

func (f *Found) newJumper(coordinates []framework.Coordinate) *jumper {
	n := len(coordinates)
	j := &jumper{coordinates: coordinates, visits: make([]float64, len(f.modes)), from: make([]float64, n), to: make([]float64, n)}
	j.q = &density.Blend{Coordinates: continuous(coordinates)}
	for _, k := range f.modes {
		j.q.Add(math.Exp(jumpPower*(k.drawnMass-f.modes[0].drawnMass)), density.Single(j.q.Coordinates, k.u, k.factor))
	}
	floats.Scale(1/floats.Sum(j.q.Weights), j.q.Weights)
	if f.recentring != nil {
		j.mapped = f.recentring.Copy()
	}
	return j
}

// jumpsAlone returns the jumps as a proposal of their own.
func (f *Found) jumpsAlone() framework.ProposalEntry {
	return framework.DefineProposal("jumps", "Passes between the modes that the search found.", framework.Needs{Free: true}, struct{}{},
		func(_ struct{}, setup framework.ProposalSetup) (framework.Proposal, error) {
			return f.newJumper(setup.Coordinates), nil
		})
}

func (j *jumper) Step(s *framework.Step) error {
	_, _, err := j.jumps(s)
	return err
}

// jumps makes a step's jumps. It returns a label for the mode that they ended in, which has the chance
// r_k(u) = w_k q_k(u) / q(u).
func (j *jumper) jumps(s *framework.Step) (label int, chance float64, _ error) {
	if s.Index == 0 {
		clear(j.visits)
	}
	target := s.Target
	if j.mapped != nil {
		target = j.mapped.View(target)
	}
	s.Outcome = framework.Outcome{}
	for range jumpsEach {
		logFrom := j.locate(s.Rand, target)
		logHastings := j.q.Jump(s.Rand, j.from, j.to)
		if math.IsInf(logHastings, -1) {
			continue
		}
		roundIntegers(j.coordinates, j.to)
		logTo, err := target.Try(j.to, nil)
		if err != nil {
			return 0, 0, err
		}
		if math.Log(s.Rand.Float64()) < logTo-logFrom+logHastings {
			target.Accept()
			s.Outcome.Accepted, s.Outcome.Probability = true, 1
		}
	}
	j.locate(s.Rand, target)
	shares := j.q.Shares(j.from)
	if label = density.Pick(s.Rand, shares); !s.Adapting() {
		j.visits[label]++
	}
	return label, shares[label], nil
}

// locate copies the current point, with each integer drawn from its step, and returns the log density.
func (j *jumper) locate(rng *framework.Stream, target framework.Target) float64 {
	u, logDensity := target.Current()
	copy(j.from, u)
	for i := range j.coordinates {
		if j.coordinates[i].Integer {
			j.from[i] += rng.Float64() - 0.5
		}
	}
	return logDensity
}

// Tuning implements [framework.Tuned].
func (j *jumper) Tuning() map[string][]float64 {
	return map[string][]float64{"visits": slices.Clone(j.visits)}
}

func (j *jumper) State(a *framework.Archive) { a.Floats(j.visits) }

// withJumps returns a gradient proposal that also jumps between the modes.
func (f *Found) withJumps(entry framework.ProposalEntry) framework.ProposalEntry {
	build := entry.New
	entry.Name += "+jumps"
	entry.New = func(setup framework.ProposalSetup) (framework.Proposal, error) {
		n := len(setup.Coordinates)
		j := &gradientJumper{jumper: f.newJumper(setup.Coordinates), modes: f.modes}
		j.view = standardised{coordinates: setup.Coordinates, u: make([]float64, n), z: make([]float64, n), gradient: make([]float64, n)}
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

// gradientJumper moves on the posterior with the label added. Its inner proposal moves z, where all modes look alike, so
// that one tuning serves them all.
type gradientJumper struct {
	*jumper
	inner framework.Proposal
	modes []*peak
	view  standardised
}

func (j *gradientJumper) Step(s *framework.Step) error {
	target := s.Target
	label, before, err := j.jumps(s)
	if err != nil {
		return err
	}
	j.view.Target, j.view.mode = target, j.modes[label]
	step := *s
	step.Target = &j.view
	err = j.inner.Step(&step)
	s.Outcome = step.Outcome
	// The inner step is reversible under p alone, so the label's chance makes a Metropolis test of its own.
	u, _ := target.Current()
	if err != nil || s.Rand.Float64()*before < j.q.Shares(u)[label] {
		return err
	}
	logDensity, err := target.Try(j.from, nil)
	if err == nil && linalg.IsFinite(logDensity) {
		target.Accept()
	}
	return err
}

// Tuning implements [framework.Tuned].
func (j *gradientJumper) Tuning() map[string][]float64 {
	tuning := tuningOf(j.inner)
	maps.Copy(tuning, j.jumper.Tuning())
	return tuning
}

func tuningOf(p framework.Proposal) map[string][]float64 {
	if tuned, ok := framework.As[framework.Tuned](p); ok {
		return tuned.Tuning()
	}
	return map[string][]float64{}
}

func (j *gradientJumper) State(a *framework.Archive) {
	j.jumper.State(a)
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
