package framework

import "math"

// Jump is the short form of a proposal: a candidate and its Hastings ratio.
type Jump interface {
	// Propose overwrites to with a candidate and returns log q(from | to) - log q(to | from).
	// -Inf rejects without a call to the model. Of s.Target it may use only Peer.
	Propose(s *Step, from, to []float64) (logHastings float64, err error)
	Stateful
}

// Adapter is a jump that tunes itself.
type Adapter interface {
	// Adapt follows each accept test of the warm-up. x is where the chain now stands, and
	// s.Outcome holds the verdict. It must not use s.Target.
	Adapt(s *Step, x []float64) error
}

// Accepts is the Metropolis-Hastings test: it accepts with probability min(1, exp(logRatio)), and
// rejects NaN.
func Accepts(rng *Stream, logRatio float64) (probability float64, accepted bool) {
	const unreachable = -40 // below the resolution of a uniform draw
	switch {
	case logRatio >= 0:
		return 1, true
	case logRatio > unreachable:
		u := rng.Float64()
		probability = QuickExp(logRatio)
		return probability, u < probability
	}
	return 0, false
}

// Decide applies [Accepts] to the point tried last, and records the verdict.
func (s *Step) Decide(logRatio float64) {
	s.Outcome.Probability, s.Outcome.Accepted = Accepts(s.Rand, logRatio)
	if s.Outcome.Accepted {
		s.Target.Accept()
	}
}

// Metropolis makes a proposal of a jump.
func Metropolis(jump Jump) Proposal {
	adapter, _ := jump.(Adapter)
	return &metropolis{jump: jump, adapter: adapter}
}

// JumpOf returns the jump of a proposal made by [Metropolis].
func JumpOf(p Proposal) (Jump, bool) {
	m, ok := p.(*metropolis)
	if !ok {
		return nil, false
	}
	return m.jump, true
}

// As finds an optional interface, such as [Tuned], on a proposal or on its jump.
func As[T any](p Proposal) (T, bool) {
	if jump, ok := JumpOf(p); ok {
		found, ok := jump.(T)
		return found, ok
	}
	found, ok := p.(T)
	return found, ok
}

type metropolis struct {
	jump      Jump
	adapter   Adapter
	candidate []float64
}

func (m *metropolis) State(a *Archive) { m.jump.State(a) }

func (m *metropolis) Step(s *Step) error {
	x, current := s.Target.Current()
	if m.candidate == nil {
		m.candidate = make([]float64, len(x))
	}
	logDensity := math.Inf(-1)
	logHastings, err := m.jump.Propose(s, x, m.candidate)
	if err == nil && logHastings >= -math.MaxFloat64 {
		logDensity, err = s.Target.Try(m.candidate, nil)
	}
	if err != nil {
		return err
	}
	s.Decide(logHastings + (logDensity - current))
	if !s.Adapting() || m.adapter == nil {
		return nil
	}
	x, _ = s.Target.Current()
	return m.adapter.Adapt(s, x)
}
