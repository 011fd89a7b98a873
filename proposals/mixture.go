package proposals

import (
	"temper.example/temper/framework"
)

type mixtureOptions struct {
	MaxComponents int  `option:"max_components" min:"1" max:"64" help:"The most components to fit."`
	Climb         bool `option:"climb" help:"Begin the warm-up by climbing to the posterior and measuring its curvature, with finite differences."`
}

// Mixture is the learned proposal.
var Mixture = framework.DefineProposal("mixture",
	"Learns a mixture of Student t components in the warm-up, and draws from it in a self-weighting cycle with local moves. It is the default for a model without a gradient.",
	framework.Needs{Free: true, Continuous: true}, mixtureOptions{MaxComponents: 16, Climb: true},
	func(o mixtureOptions, s framework.ProposalSetup) (framework.Proposal, error) {
		n := len(s.Coordinates)
		w, err := covarianceOptions{Rule: "haario"}.newWalk("mixture", s.Coordinates, normalShape{}, n)
		if err != nil {
			return nil, err
		}
		const remembered = 6000
		cycle := &cycle{
			walk: w, covariance: w.rule.(*covarianceRule), trail: newTrail(n, remembered),
			fit: &studentMixture{chart: chart{coordinates: s.Coordinates}}, crank: 0.5, jump: make([]float64, n), from: make([]float64, n), charted: make([]float64, n),
		}
		return &mixture{cycle: cycle, step: framework.Metropolis(cycle), climbs: o.Climb, maxComponents: o.MaxComponents}, nil
	}).WithWarmup(8000, 500)

// mixture is the cycle, and what trains it: a climb, a survey and rounds of fitting. Those run only
// in the warm-up, and so need not leave the target invariant.
type mixture struct {
	*cycle
	step          framework.Proposal
	climbs        bool
	maxComponents int
	climber       *climber // nil unless it is climbing
}

func (m *mixture) Step(s *framework.Step) error {
	if s.Index == 0 && s.Adapting() {
		x, _ := s.Target.Current()
		m.restart(0, 10*len(x), x)
		if m.climbs && len(m.fit.components) == 0 {
			m.climber = newClimber(m.walk.coordinates)
		}
	}
	if !s.Adapting() {
		return m.step.Step(s)
	}
	if m.climber == nil {
		if err := m.step.Step(s); err != nil {
			return err
		}
		return m.endRound(s)
	}
	done, err := m.climber.step(s.Target, s.Warmup)
	if err != nil || !done {
		return err
	}
	widths := m.climber.widths
	m.climber = nil
	return m.survey(s, widths)
}

// endRound refits if a round ends here. Rounds double in length, and the last tenth of the warm-up
// weighs the jumps under the last fit.
func (m *mixture) endRound(s *framework.Step) error {
	n, end := len(m.from), s.Warmup-s.Warmup/10
	for end > s.Index+1 {
		end /= 2
	}
	if s.Index == s.Warmup-1 {
		m.trail.points = nil
	}
	if end != s.Index+1 || m.trail.len() < min(100+20*n, m.trail.capacity/3) {
		return nil
	}
	trail := make([][]float64, m.trail.len())
	for i := range trail {
		trail[i] = m.trail.at(i)
	}
	recalled, err := recall(s, m.fit, trail)
	if err == nil {
		m.adopt(refit(m.fit, trail, recalled, m.maxComponents, 2*end > s.Warmup, s.Rand))
	}
	return err
}

func (m *mixture) State(a *framework.Archive) {
	climbing := m.climber != nil
	if a.Bool(&climbing); !climbing {
		m.climber = nil
	} else {
		if m.climber == nil {
			m.climber = newClimber(m.walk.coordinates)
		}
		m.climber.State(a)
	}
	m.cycle.State(a)
}
