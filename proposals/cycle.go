package proposals

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// The jumps of the cycle.
const (
	walkJump      = iota
	shortWalkJump // for a mode narrower than the walk was tuned in
	independentJump
	crankJump
	jumpKinds
)

// cycle picks a jump at random, with weights that are fixed after the warm-up: a long or short random
// walk, an independent draw from the fitted mixture, and a Crank-Nicolson step about one of its
// components, which still moves where the fit is too rough for whole draws.
type cycle struct {
	walk       *walk
	covariance *covarianceRule
	trail      trail
	fit        *studentMixture
	crank      float64 // the Crank-Nicolson step: √(1 - ρ²)
	// scores is each jump's mean squared distance moved, over its last tries.
	scores, tries, weights [jumpKinds]float64

	kind int       // of the jump just proposed
	jump []float64 // and its displacement

	// The fit's density at the current point, which a rejection leaves as it was.
	from, charted    []float64
	known, strayFrom bool
	logFrom          float64
	shares           []float64
}

func (c *cycle) Propose(s *framework.Step, from, to []float64) (logHastings float64, err error) {
	if c.kind = walkJump; len(c.fit.components) == 0 {
		logHastings, err = c.walk.Propose(s, from, to)
	} else {
		logHastings = c.proposeWithFit(s.Rand, from, to)
	}
	if s.Adapting() {
		for i := range to {
			c.jump[i] = c.walk.coordinates[i].Difference(to[i], from[i])
		}
	}
	return logHastings, err
}

// strayWeights serve where the fit says nothing, as in a mode that it has not seen. A point there
// must go on walking, or it would never make its way down a ladder to be learned.
var strayWeights = [jumpKinds]float64{0.1, 0.45, 0.35, 0.1}

func (c *cycle) weightsAt(stray bool) []float64 {
	if stray {
		return strayWeights[:]
	}
	return c.weights[:]
}

// proposeWithFit returns a Hastings ratio in two parts: the chances of picking the same jump from
// either end, and q(from)/q(to) for the two jumps that are reversible under the fit q.
func (c *cycle) proposeWithFit(rng *framework.Stream, from, to []float64) (logHastings float64) {
	if !c.known || !slices.Equal(from, c.from) {
		logSlope := c.fit.enter(c.charted, from)
		c.logFrom, c.strayFrom = c.fit.logDensity(c.charted)
		c.logFrom += logSlope
		c.known, c.shares = true, append(c.shares[:0], c.fit.shares...)
		copy(c.from, from)
	}
	switch c.kind = pick(rng, c.weightsAt(c.strayFrom)); c.kind {
	case walkJump, shortWalkJump:
		width := c.walk.width
		if c.kind == shortWalkJump {
			width.scale *= 0.1 + 0.5*rng.Float64()
		}
		normalShape{}.propose(&width, rng, from, to)
		c.fit.enter(c.jump, to)
	case independentJump:
		c.fit.draw(rng, c.jump)
	case crankJump:
		step := c.crank * (1 - 0.7*rng.Float64()) // of many lengths, since the tails need shorter ones than the bulk
		c.fit.crankNicolson(rng, pick(rng, c.shares), step, c.charted, c.jump)
	}
	logTo, strayTo := c.fit.logDensity(c.jump)
	if c.kind == independentJump || c.kind == crankJump {
		copy(to, c.jump)
		logSlope, ok := c.fit.leave(to)
		if !ok {
			return math.Inf(-1)
		}
		logHastings = c.logFrom - (logTo + logSlope)
	}
	if strayTo != c.strayFrom {
		logHastings += math.Log(c.weightsAt(strayTo)[c.kind] / c.weightsAt(c.strayFrom)[c.kind])
	}
	return logHastings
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

	floors, spare, total := [jumpKinds]float64{0.04, 0.02, 0.1, 0.1}, 0.74, 0.0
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
	tuning["skews"] = []float64{float64(len(c.fit.skews))}
	if len(c.fit.components) > 0 {
		tuning["weights"] = slices.Clone(c.weights[:])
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
