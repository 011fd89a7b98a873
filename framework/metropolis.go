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

// Decide is the Metropolis-Hastings test: it accepts the point tried last with probability
// min(1, exp(logRatio)), and records the verdict.
func (s *Step) Decide(logRatio float64) {
	probability := 0.0 // also for NaN
	if logRatio >= 0 {
		probability = 1
	} else if logRatio > -40 { // below the resolution of a uniform draw
		probability = math.Exp(logRatio)
	}
	accepted := probability == 1 || probability > 0 && s.Rand.Float64() < probability
	s.Outcome.Probability, s.Outcome.Accepted = probability, accepted
	if accepted {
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
	logRatio, err := m.jump.Propose(s, x, m.candidate)
	if err != nil {
		return err
	}
	if logRatio > math.Inf(-1) {
		proposed, err := s.Target.Try(m.candidate, nil)
		if err != nil {
			return err
		}
		logRatio += proposed - current
	}
	s.Decide(logRatio)
	if m.adapter == nil || !s.Adapting() {
		return nil
	}
	x, _ = s.Target.Current()
	return m.adapter.Adapt(s, x)
}
