package proposals

import (
	"math"
	"slices"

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
			walk: w, covariance: w.rule.(*covarianceRule), maxComponents: o.MaxComponents, trail: newTrail(n, remembered),
			fit: &studentMixture{chart: chart{coordinates: s.Coordinates}}, crank: 0.5, jump: make([]float64, n), from: make([]float64, n), charted: make([]float64, n),
		}
		return &mixture{cycle: cycle, step: framework.Metropolis(cycle), climbs: o.Climb}, nil
	}).WithWarmup(8000, 500)

// mixture is the cycle, with a climb and a survey to start it off. Those run only in the warm-up,
// and so need not leave the target invariant.
type mixture struct {
	*cycle
	step    framework.Proposal
	climbs  bool
	climber *climber // nil unless it is climbing
}

func (m *mixture) Step(s *framework.Step) error {
	if s.Index == 0 && s.Adapting() {
		x, _ := s.Target.Current()
		m.restart(0, 10*len(x), x)
		if m.climbs && len(m.fit.components) == 0 {
			m.climber = newClimber(m.walk.coordinates)
		}
	}
	if m.climber == nil || !s.Adapting() {
		return m.step.Step(s)
	}
	done, err := m.climber.step(s.Target, s.Warmup)
	if err != nil || !done {
		return err
	}
	widths := m.climber.widths
	m.climber = nil
	return m.survey(s, widths)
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

// The jumps of the cycle.
const (
	walkJump = iota
	independentJump
	crankJump
	jumpKinds
)

// cycle picks one of three jumps at random, with weights that are fixed after the warm-up: a random
// walk, an independent draw from the fitted mixture, and a Crank-Nicolson step about one of its
// components, which still moves where the fit is too rough for whole draws.
type cycle struct {
	walk          *walk
	covariance    *covarianceRule
	maxComponents int
	trail         trail
	fit           *studentMixture
	crank         float64 // the Crank-Nicolson step: √(1 - ρ²)
	// scores is each jump's mean squared distance moved, over its last tries.
	scores, tries, weights [jumpKinds]float64

	kind int       // of the jump just proposed
	jump []float64 // and its displacement

	// The fit's density at the current point, which a rejection leaves as it was.
	from, charted []float64
	known         bool
	logFrom       float64
	shares        []float64
}

func (c *cycle) Propose(s *framework.Step, from, to []float64) (logHastings float64, err error) {
	if c.kind = walkJump; len(c.fit.components) > 0 {
		c.kind = pick(s.Rand, c.weights[:])
	}
	if c.kind == walkJump {
		logHastings, err = c.walk.Propose(s, from, to)
	} else {
		logHastings = c.proposeFromFit(s.Rand, from, to)
	}
	if s.Adapting() {
		for i := range to {
			c.jump[i] = c.walk.coordinates[i].Difference(to[i], from[i])
		}
	}
	return logHastings, err
}

// proposeFromFit makes a jump that is reversible under the fit q, so its Hastings ratio is q(from)/q(to).
func (c *cycle) proposeFromFit(rng *framework.Stream, from, to []float64) float64 {
	if !c.known || !slices.Equal(from, c.from) {
		c.fit.enter(c.charted, from)
		c.logFrom, c.known = c.fit.logDensity(c.charted), true
		copy(c.from, from)
		c.shares = append(c.shares[:0], c.fit.shares...)
	}
	if c.kind == independentJump {
		c.fit.draw(rng, to)
	} else {
		step := c.crank * (1 - 0.7*rng.Float64()) // of many lengths, since the tails need shorter ones than the bulk
		c.fit.crankNicolson(rng, pick(rng, c.shares), step, c.charted, to)
	}
	logTo := c.fit.logDensity(to)
	if !c.fit.leave(to) {
		return math.Inf(-1)
	}
	return c.logFrom - logTo
}

// pick draws an index in proportion to weights that sum to 1.
func pick(rng *framework.Stream, weights []float64) int {
	u := rng.Float64()
	for i, w := range weights {
		if u -= w; u < 0 {
			return i
		}
	}
	return len(weights) - 1
}

func (c *cycle) Adapt(s *framework.Step, x []float64) error {
	w, probability := &c.walk.width, s.Outcome.Probability
	switch c.kind {
	case walkJump:
		c.covariance.tuneScale(w, s)
	case crankJump:
		const target = 0.35
		c.crank = max(1e-3, min(c.crank*math.Exp((probability-target)/math.Sqrt(c.tries[crankJump]+10)), 1))
	}
	c.score(probability)
	c.covariance.follow(w, s, x)
	s.Outcome.StepSize = w.size(0)

	c.trail.add(s.Index, x)
	// Rounds double in length. The last tenth of the warm-up weighs the jumps under the last fit.
	for end := s.Warmup - s.Warmup/10; end > s.Index && end >= 200+40*len(x); end /= 2 {
		if end == s.Index+1 {
			c.adopt(refit(c.fit, &c.trail, c.maxComponents, 2*end > s.Warmup, s.Rand))
		}
	}
	if s.Index == s.Warmup-1 {
		c.trail.points = nil
	}
	return nil
}

// score weighs the jumps by the square of their mean squared distance, measured in the posterior's
// own widths. Each keeps a share: the others reach tails that whole draws would miss.
func (c *cycle) score(probability float64) {
	const memory = 2000
	distance := 0.0
	if probability > 0 {
		distance = probability * min(c.walk.factor.whiten(c.jump), 4*float64(len(c.jump)))
	}
	c.tries[c.kind] = min(c.tries[c.kind]+1, memory)
	c.scores[c.kind] += (distance - c.scores[c.kind]) / c.tries[c.kind]

	floors, spare, total := [jumpKinds]float64{0.05, 0.1, 0.1}, 0.75, 0.0
	for _, score := range c.scores {
		total += score*score + tinyWidth
	}
	for i, score := range c.scores {
		c.weights[i] = floors[i] + spare*(score*score+tinyWidth)/total
	}
}

// restart forgets the way in. The walk's covariance is taken to be worth credit steps of learning.
func (c *cycle) restart(step, credit int, mean []float64) {
	c.covariance.restart(step, credit, mean)
	c.trail.restart(step)
}

// adopt replaces the fit, and forgets most of how the old one fared.
func (c *cycle) adopt(fit *studentMixture) {
	const kept = 10
	c.fit, c.known = fit, false
	for i := range c.tries {
		c.tries[i] = min(c.tries[i], kept)
	}
}

func (c *cycle) Tuning() map[string][]float64 {
	tuning := c.walk.Tuning()
	tuning["components"] = []float64{float64(len(c.fit.components))}
	tuning["shears"] = []float64{float64(len(c.fit.shears))}
	if len(c.fit.components) > 0 {
		tuning["walk_independent_local_weights"] = slices.Clone(c.weights[:])
	}
	return tuning
}

func (c *cycle) State(a *framework.Archive) {
	c.walk.State(a)
	c.trail.State(a)
	c.fit.State(a)
	a.Float(&c.crank)
	a.Floats(c.scores[:], c.tries[:], c.weights[:])
	c.known = false
}
