package density

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/proposals/linalg"
)

// modelSelection chooses among fits to most of a history by the likelihood of the rest. The old fit, which
// has seen none of the rest, takes part.
type modelSelection struct {
	old           *Mixture
	fitted, held  [][]float64
	maxComponents int
	independent   bool // the points, whose tails can therefore be trusted
	rng           *framework.Stream

	best          *Mixture
	bestScore     float64
	bestShrinkage float64 // the share of the old fit's covariance that best does best with
}

// Refit returns the best fit to a chain's history and to points replayed from the old fit.
func (m *Mixture) Refit(history, replayed [][]float64, maxComponents int, last bool, rng *framework.Stream) *Mixture {
	c := &modelSelection{old: m, maxComponents: maxComponents, rng: rng}
	// Points are held out in long blocks, since neighbours on a chain are near copies, and from the part
	// of the history that is newer than the old fit.
	for i, point := range history {
		block := i * heldOutBlocks / len(history)
		c.add(point, block >= heldOutBlocks/4 && block%3 == 1)
	}
	for i, point := range replayed {
		c.add(point, (len(history)+i)%4 == 0)
	}
	// Before the last round a wider margin also finds the tails for the next fit.
	if last {
		return c.choose(narrowMargin)
	}
	return c.choose(1)
}

// Fit returns the best fit to points that are independent but for neighbouring copies. The rival, which may
// have no components, must not have been fitted to them; it is returned if nothing does better.
func Fit(rival *Mixture, points [][]float64, maxComponents int, rng *framework.Stream) *Mixture {
	c := &modelSelection{old: rival, maxComponents: maxComponents, independent: true, rng: rng}
	distinct := 0
	for i, point := range points {
		if i > 0 && !slices.Equal(point, points[i-1]) {
			distinct++
		}
		c.add(point, distinct%4 == 3)
	}
	if distinct < 2*(len(rival.Coordinates)+2) {
		return rival
	}
	return c.choose(narrowMargin)
}

func (c *modelSelection) add(point []float64, held bool) {
	if held {
		c.held = append(c.held, point)
	} else {
		c.fitted = append(c.fitted, point)
	}
}

// choose returns the best fit. Likelihood fits the bulk, but a sampler sticks wherever the fit is too
// thin, so a fit that has more than one covariance to get wrong is widened by a margin.
func (c *modelSelection) choose(margin float64) *Mixture {
	c.best, c.bestScore = c.old, math.Inf(-1)
	if len(c.old.Components) > 0 {
		c.bestScore = newSample(c.old.TransportMap, c.held).eStep(c.old)
	}
	all := slices.Concat(c.fitted, c.held)
	plain := centredOn(c.old.Coordinates, findLinks(c.old.Coordinates, c.fitted), all)
	linked := plain
	if c.independent {
		plain = c.addTails(linked)
	}
	straight := c.chooseMap(plain, all)
	if c.independent {
		if opened, better := c.addFunnel(linked, straight); better {
			plain, straight = opened, c.chooseMap(opened, all)
		}
	}
	// Separate modes can pass for a curve or a skew, so a fit that still needs several components is tried both ways.
	if c.grow(straight) > 2 && !straight.plain() {
		c.grow(plain)
	}
	switch {
	case c.best == c.old || !newSample(c.best.TransportMap, all).improve(c.best, 3):
		return c.old
	case c.bestShrinkage > 0:
		return c.best.shrinkTowards(c.old, c.bestShrinkage)
	case len(c.best.Components) > 1 || !c.best.plain():
		return c.best.Scaled(c.best.DOF, 1+margin/math.Sqrt(float64(len(plain.Centre)+2)))
	}
	return c.best
}

// chooseMap returns the map under which one component fits best.
func (c *modelSelection) chooseMap(plain TransportMap, all [][]float64) TransportMap {
	unwrapped := c.addUnwraps(plain)
	sheared := c.addShears(unwrapped)
	best, reached := c.addObliqueSkews(c.addSkews(sheared))
	if len(sheared.Shears) == 0 {
		return best
	}
	// A skew can pass for a curve. And links are chosen for a Gaussian, but a parabola is one only on its own scale.
	others := []TransportMap{unwrapped}
	if natural := NaturalLinks(plain.Coordinates, all[len(all)-1]); natural != nil && !slices.Equal(natural, plain.Links) {
		others = append(others, c.addShears(c.addUnwraps(centredOn(plain.Coordinates, natural, all))))
	}
	for _, other := range others {
		if evened, score := c.addObliqueSkews(c.addSkews(other)); score > reached {
			best, reached = evened, score
		}
	}
	return best
}

// addUnwraps adds phase unwraps to a transport map while they gather its angles.
func (c *modelSelection) addUnwraps(on TransportMap) TransportMap {
	const pieces, passes = 12, 12
	for len(on.Unwraps) < mostUnwraps && len(on.Centre) > 1 {
		training, local := newSample(on, c.fitted), &Mixture{TransportMap: on, DOF: lightestTails(len(on.Centre))}
		if spread, _ := training.spreadAngles(&on); spread == nil {
			break
		}
		training.seed(pieces, c.rng)
		if !training.mStep(local) || !training.improve(local, passes) {
			break
		}
		next, found := training.findUnwrap(local)
		if !found {
			break
		}
		on.Unwraps = append(on.Unwraps, next)
	}
	return on
}

// addShears adds shears to a transport map while they make the held-out points likelier.
func (c *modelSelection) addShears(plain TransportMap) TransportMap {
	training, testing := newSample(plain, c.fitted), newSample(plain, c.held)
	straight, reached := plain, c.scoreMap(plain, training, testing)
	for len(straight.Shears) < mostShears && len(plain.Centre) > 1 {
		next, ok := training.findShear(c.rng)
		if !ok {
			break
		}
		training.addShear(next)
		testing.addShear(next)
		score := c.scoreMap(plain, training, testing)
		if score < reached+worthwhile {
			break
		}
		straight.Shears, reached = append(straight.Shears, next), score
	}
	return straight
}

// addSkews adds skews to a transport map if together they make the held-out points likelier.
func (c *modelSelection) addSkews(on TransportMap) TransportMap {
	training, evened := newSample(on, c.fitted), on
	evened.Skews = training.findSkews()
	if evened.Skews == nil {
		return on
	}
	before := c.scoreMap(on, training, newSample(on, c.held))
	after := c.scoreMap(evened, newSample(evened, c.fitted), newSample(evened, c.held))
	if after < before+worthwhile {
		return on
	}
	return evened
}

// addObliqueSkews adds skews in other directions while they make the held-out points likelier.
func (c *modelSelection) addObliqueSkews(on TransportMap) (evened TransportMap, reached float64) {
	training, testing := newSample(on, c.fitted), newSample(on, c.held)
	reached, evened = c.scoreMap(on, training, testing), on
	for i := 0; i < mostObliqueSkews && len(on.Centre) > 1; i++ {
		next, ok := training.findObliqueSkew(c.rng)
		if !ok {
			break
		}
		training.addSkew(next)
		testing.addSkew(next)
		score := c.scoreMap(on, training, testing)
		if score < reached+skewGain {
			break
		}
		evened.Skews, reached = append(slices.Clip(evened.Skews), next), score
	}
	return evened, reached
}

// scoreMap judges a transport map by how well one component fits the points on it.
func (c *modelSelection) scoreMap(on TransportMap, training, testing *sample) float64 {
	return c.score(&Mixture{TransportMap: on, DOF: 12}, training, testing, 1, 0)
}

// score fits m with the given number of components, and returns the mean log density of testing.
func (c *modelSelection) score(m *Mixture, training, testing *sample, components, passes int) float64 {
	training.seed(components, c.rng)
	if !training.mStep(m) || !training.improve(m, passes) {
		return math.Inf(-1)
	}
	return testing.eStep(m)
}

// grow enters fits of 1, 2, 4, ... components while they get better, and returns the number that did best.
func (c *modelSelection) grow(on TransportMap) (needed int) {
	n := len(on.Centre)
	training, testing := newSample(on, c.fitted), newSample(on, c.held)
	consider := func(components int, dof float64, passes int) float64 {
		m := &Mixture{TransportMap: on, DOF: dof}
		chosen := training
		if stride := len(c.fitted) / (pointsForEach * components * (n + 2)); stride > 1 && components > 1 {
			chosen = newSample(on, everyNth(c.fitted, stride))
		}
		score := c.score(m, chosen, testing, components, passes)
		if score-worthwhile*math.Log2(float64(components)) > c.bestScore {
			c.best, c.bestScore, c.bestShrinkage = m, score-worthwhile*math.Log2(float64(components)), 0
		}
		if components == 1 && linalg.IsFinite(score) && len(c.old.Components) == 1 && on.commensurate(&c.old.TransportMap) {
			for _, shrinkage := range []float64{1.0 / 3, 2.0 / 3, 1} {
				if shrunk := testing.eStep(m.shrinkTowards(c.old, shrinkage)); shrunk > c.bestScore {
					c.best, c.bestScore, c.bestShrinkage = m, shrunk, shrinkage
				}
			}
		}
		return score
	}
	needed, reached := 1, max(consider(1, lightestTails(n), 1), consider(1, heavyTails, 4))
	most := min(2*c.maxComponents-1, (training.distinct-1)/(fewestForEach*(n+2)))
	for components, failures := 2, 0; failures < patience && components <= most; components *= 2 {
		score := consider(min(components, c.maxComponents), max(7, float64(n)), emPasses)
		failures++
		if score > reached+worthwhile {
			needed, reached, failures = components, score, 0
		} else if score < reached-hopeless {
			break
		}
	}
	return needed
}

func everyNth(points [][]float64, n int) (chosen [][]float64) {
	for i := 0; i < len(points); i += n {
		chosen = append(chosen, points[i])
	}
	return chosen
}

// shrinkTowards returns m, of one component, with a share of its covariance replaced by other's at
// the same overall size. In many dimensions a shape from the curvature beats one from a few points.
func (m *Mixture) shrinkTowards(other *Mixture, share float64) *Mixture {
	n := len(m.Centre)
	own, target := m.Components[0].Factor, other.Components[0].Factor
	size := math.Exp(2 * (own.LogDet(n) - target.LogDet(n)) / float64(n))
	cov, rest := own.Covariance(n), target.Covariance(n)
	cov.ScaleSym(1-share, cov)
	rest.ScaleSym(share*size, rest)
	cov.AddSym(cov, rest)
	shrunk := *m
	shrunk.Components = []Component{{Mean: m.Components[0].Mean, Factor: linalg.Factorise(cov)}}
	if shrunk.Components[0].Factor == nil {
		return m
	}
	shrunk.Prepare()
	return &shrunk
}
