package centring

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/optimize"
)

// Target is a target that can also give the gradient of its log prior alone, with the Jacobian.
type Target interface {
	framework.Target
	// PriorGradient writes that at the current point, once Gradient has been called there.
	PriorGradient(grad []float64)
	// LikeGradient writes the tempered likelihood's, at the point that was tried last with a gradient.
	LikeGradient(grad []float64)
}

// Learner runs a gradient proposal in the coordinates that it learns for one walker.
type Learner struct {
	*Hierarchy
	proposal    framework.Proposal
	target      Target
	mapped      mappedTarget
	stack       int
	layers      []*layer // of that stack, once it has been fitted
	tails       []*tail
	skews       []*skew
	coupling    *coupling // nil unless it is in use
	draws       []float64 // each is a point, its two gradients and its log density
	began       int       // the step at which the coordinates last changed
	level       float64   // the log density that the last climb reached
	coordinates []framework.Coordinate
	step        framework.Step
}

// New returns a learner for a proposal that needs a gradient and free coordinates.
func (h *Hierarchy) New(proposal framework.Proposal, target Target, coordinates []framework.Coordinate) *Learner {
	n := len(coordinates)
	l := &Learner{proposal: proposal, target: target, Hierarchy: h, coordinates: coordinates}
	l.mapped = mappedTarget{Target: target, x: make([]float64, n), y: make([]float64, n)}
	l.activate()
	return l
}

// Step makes the proposal's step. When the coordinates change, the proposal sees a new warm-up that starts from its old tuning.
func (l *Learner) Step(s *framework.Step) error {
	if s.Index == 0 {
		l.began, l.draws = 0, nil
	}
	if s.Index == 0 && s.Adapting() && len(l.intercepts) > 0 {
		if err := l.intercepts.flatten(s.Target); err != nil {
			return err
		}
	}
	l.step = framework.Step{Target: s.Target, Rand: s.Rand, Index: s.Index - l.began, Warmup: s.Warmup - l.began}
	if len(l.mapped.stages) > 0 {
		l.step.Target, l.mapped.known = &l.mapped, false
	}
	err := l.proposal.Step(&l.step)
	if s.Outcome = l.step.Outcome; err != nil || !s.Adapting() {
		return err
	}
	return l.learn(s)
}

func (l *Learner) learn(s *framework.Step) error {
	share := func(part float64) int { return int(part * float64(s.Warmup)) }
	done, n := s.Index+1, len(l.mapped.x)
	if len(l.intercepts) > 0 && done <= share(lastFit) {
		if err := l.finishApproach(s); err != nil {
			return err
		}
	}
	if done <= share(firstDraw) || done > share(extraFit) || done > share(lastFit) && len(l.draws) == 0 {
		return nil
	}
	if s.Outcome.Accepted && done%(1+share(lastFit-firstFit)/mostDraws) == 0 {
		x, logDensity := s.Target.Current()
		d := slices.Concat(x, x, x, []float64{logDensity})
		if err := s.Target.Gradient(d[n : 2*n]); err != nil {
			return err
		}
		l.target.PriorGradient(d[2*n : 3*n])
		if finite(vec.Dot(d, d)) {
			l.draws = append(l.draws, d...)
		}
	}
	if done != share(firstFit) && done != share(lastFit) && done != share(extraFit) {
		return nil
	}
	before := l.choices()
	poor, err := l.refit(s)
	l.draws = slices.Delete(l.draws, 0, len(l.draws)/(3*n+1)/2*(3*n+1))
	if done == share(extraFit) || done == share(lastFit) && !poor && slices.Equal(before, l.choices()) {
		l.draws = nil
	}
	return err
}

func (l *Learner) couplesLevels() bool {
	return l.coupling != nil && slices.Equal(l.coupling.members, l.levels.members)
}

// choices says which maps are in use.
func (l *Learner) choices() []bool {
	choices := []bool{l.coupling != nil && !l.couplesLevels()}
	for _, layer := range l.layers {
		choices = append(choices, layer.active())
	}
	return choices
}

// finishApproach climbs again if the chain is still rising. The proposal's own climb
// may end on the plateau where a far predictor's signal passes for noise.
func (l *Learner) finishApproach(s *framework.Step) error {
	_, logDensity := s.Target.Current()
	if s.Index == 0 {
		l.level = logDensity
	}
	if logDensity < l.level+stillRising*float64(len(l.mapped.x)) {
		return nil
	}
	err := optimize.Approach(&l.mapped, l.coordinates)
	_, l.level = s.Target.Current()
	l.began, l.draws = s.Index+1, nil
	return err
}

// copyDraws unpacks the draws, less those from before the log density first reached its recent level.
func (l *Learner) copyDraws() (draws []draw) {
	n := len(l.mapped.x)
	var levels []float64
	for d := range slices.Chunk(slices.Clone(l.draws), 3*n+1) {
		draws, levels = append(draws, draw{d[:n], d[n : 2*n], d[2*n : 3*n]}), append(levels, d[3*n])
	}
	if len(draws) <= fewestDraws {
		return draws
	}
	lowest := slices.Min(levels[len(levels)/2:])
	return draws[min(slices.IndexFunc(levels, func(level float64) bool { return level >= lowest }), len(draws)-fewestDraws):]
}

// refit goes back to the last fit if that had a coupling and this one has not. It reports a coupling that was wanted in vain.
func (l *Learner) refit(s *framework.Step) (poor bool, err error) {
	if l.coupling == nil || l.couplesLevels() {
		return l.fit(s)
	}
	last, err := framework.Save(l)
	if err == nil {
		poor, err = l.fit(s)
	}
	if err != nil || l.coupling != nil && !l.couplesLevels() {
		return poor, err
	}
	return poor, framework.Load(l, last)
}

func (l *Learner) fit(s *framework.Step) (poor bool, err error) {
	draws, before := l.copyDraws(), l.Recentred()
	if len(draws) < fewestDraws {
		return false, nil
	}
	plain, f := l.Hierarchy.fit(draws, func(x, total, like []float64) bool {
		logDensity := math.NaN()
		if err == nil {
			logDensity, err = s.Target.Try(x, total)
		}
		if err != nil || !finite(logDensity) {
			return false
		}
		l.target.LikeGradient(like)
		vec.Sub(total, total, like)
		return true
	})
	if err != nil {
		return false, err
	}
	l.tails = nil
	for _, at := range l.vague {
		if t := fitTail(f.draws, at); t != nil {
			l.tails = append(l.tails, t)
		}
	}

	l.coupling, l.skews, l.stack, l.layers = nil, nil, plain.stack, plain.layers
	l.activate()
	n := float64(len(l.whole.members))
	if n > 0 && plain.misfit > poorFit*n && f.misfit > poorFit*n {
		err = l.couple(s.Rand, l.whole, min(keptShare*plain.misfit, goodFit*n))
	}
	if l.coupling == nil {
		l.stack, l.layers = f.stack, f.layers
	}
	for _, at := range l.skewed { // the draws' gradients know nothing of a coupling or a tail
		if l.coupling != nil || slices.ContainsFunc(l.tails, func(t *tail) bool { return t.at == at }) {
			continue
		}
		if fitted := fitSkew(f.draws, at); fitted != nil {
			l.skews = append(l.skews, fitted)
		}
	}
	l.activate()
	if err == nil && l.coupling == nil && l.levels.members != nil && f.misfit < closeFit*float64(countMapped(l.layers)) {
		err = l.coupleLevels(s.Rand)
	}
	if before+l.Recentred() > 0 {
		l.began = s.Index + 1
	}
	return n > 0 && !l.choices()[0] && f.misfit > poorFit*n, err
}

// points gives the draws in the present coordinates.
func (l *Learner) points() (points [][]float64) {
	for _, d := range l.copyDraws() {
		points = append(points, make([]float64, len(d.x)))
		l.mapped.inverse(d.x, points[len(points)-1])
	}
	return points
}

// coupleLevels adds a coupling of the intercepts, if the width of one changes with the scales. So it does where the groups are few.
func (l *Learner) coupleLevels(rng *framework.Stream) error {
	points, newton := l.points(), newNewton(&l.mapped, l.levels.members)
	logWidths := make([][]float64, len(l.levels.members))
	for site := range widthSites {
		x := points[site*len(points)/widthSites]
		if _, err := l.mapped.Try(x, newton.gradient); err != nil {
			return err
		}
		factor, err := newton.curvature(x)
		if err != nil {
			return err
		}
		for k := 0; k < len(logWidths) && factor != nil; k++ {
			logWidths[k] = append(logWidths[k], math.Log(factor.Row(k)[k]))
		}
	}
	if !slices.ContainsFunc(logWidths, func(logs []float64) bool { return stat.StdDev(logs, nil) > unevenWidth }) {
		return nil
	}
	return l.couple(rng, l.levels, goodFit*float64(len(l.levels.members)))
}

// couple adds a coupling, if it leaves less than a given misfit.
func (l *Learner) couple(rng *framework.Stream, of division, most float64) error {
	c := newCoupling(of)
	if err := c.fit(&l.mapped, l.points(), rng); err != nil || len(c.surface.offsets) == 0 {
		return err
	}
	l.coupling = c
	l.activate()
	misfit, err := c.misfit(&l.mapped, rng)
	if !finite(misfit) || misfit > most {
		l.coupling = nil
		l.activate()
	}
	return err
}

func (l *Learner) activate() {
	l.mapped.stages, l.mapped.known = nil, false
	if l.coupling != nil {
		l.mapped.stages = []stage{l.coupling}
	}
	if len(l.intercepts) > 0 {
		l.mapped.stages = append(l.mapped.stages, l.intercepts)
	}
	for _, t := range l.tails {
		l.mapped.stages = append(l.mapped.stages, t)
	}
	for _, s := range l.skews {
		l.mapped.stages = append(l.mapped.stages, s)
	}
	for _, layer := range l.layers {
		if layer.active() {
			l.mapped.stages = append(l.mapped.stages, layer)
		}
	}
}

// Recentred counts the coordinates whose map is learned.
func (l *Learner) Recentred() int {
	count := len(l.tails) + len(l.skews)
	if l.coupling != nil && !l.couplesLevels() {
		return count + len(l.whole.members)
	}
	if l.coupling != nil {
		count += len(l.levels.members)
	}
	return count + countMapped(l.layers)
}
