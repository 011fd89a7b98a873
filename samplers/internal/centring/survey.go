package centring

import (
	"cmp"
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// Part is the coordinates of one parameter.
type Part struct {
	First, Size int
	// Bounded says that the parameter has a bound, as scales do.
	Bounded bool
}

func (p Part) coordinates() []int {
	coordinates := make([]int, p.Size)
	for i := range coordinates {
		coordinates[i] = p.First + i
	}
	return coordinates
}

func (p Part) of(x []float64) []float64 { return x[p.First:][:p.Size] }

// part is one that the survey takes for effects, with what it shows at the origin.
type part struct {
	Part
	mean               form
	prior, data, reach form // the logarithms of p, h² and r
	predictors         []int
	kinked             bool
}

func (p *part) scales() []int { return slices.Concat(p.prior.inputs(), p.data.inputs()) }

func (p *part) inputs() []int { return slices.Concat(p.scales(), p.mean.inputs()) }

// Gradients writes the gradients of the log prior, with any Jacobian, and of the log likelihood. It reports whether it could.
type Gradients func(x, prior, like []float64) bool

// Hierarchy is what a model has that a map may mend.
type Hierarchy struct {
	stacks     [][]*design // ways to map the effects; in each, a design is after those that it depends on
	scales     []int       // those of the effects that are no effects themselves
	skewed     []int       // those of them that belong to small parameters
	vague      []int       // the coordinates whose priors may leave a long tail
	intercepts intercepts
	hidden     []hiddenPrior
	joined     []int // the levels that the last stack maps with the effects
	// The couplings that may be tried: of all the effects, or else of the intercepts.
	whole, levels division
}

// Survey finds the parts that are effects, and returns nil if there is nothing to map. At the origin, which has
// every effect at 0, the curvature in an effect is a product of powers of its scales
// however the model is written, so differences of the gradient give those powers.
// Coordinates in no part are left out of the map altogether.
func Survey(gradients Gradients, origin []float64, parts []Part) *Hierarchy {
	n := len(origin)
	if n < 2 || n > mostCoordinates {
		return nil
	}
	s := &survey{gradients: gradients, open: make([]bool, n), unbounded: make([]bool, n), x: make([]float64, n), curved: map[int]bool{}}
	for side := range s.sides {
		s.sides[side] = newGradient(n)
	}
	// Effects outnumber their parents, or else their scales are as many.
	rank := func(p Part) int {
		if p.Bounded {
			return 2*p.Size - 1
		}
		return 2 * p.Size
	}
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(rank(a), rank(b)) })
	for _, p := range parts {
		s.setOpen(p, true)
	}
	aside := slices.Clone(origin)
	for _, p := range parts {
		for k := p.First; k < p.First+p.Size && !p.Bounded; k++ {
			aside[k], s.unbounded[k] = aside[k]+scattered(k)-0.5, true
		}
	}
	hidden := s.findHidden(origin, parts)
	s.gradients = uncovered(gradients, hidden, n)
	var vague []int
	var levels []Part
	for _, p := range slices.Backward(parts) {
		if p.Bounded && slices.ContainsFunc(p.coordinates(), func(k int) bool { return s.curved[k] }) {
			continue
		}
		s.setOpen(p, false)
		s.flat, s.far = false, false
		e := s.examine(p, origin)
		for k := p.First; k < p.First+p.Size && e == nil && p.Bounded && s.flat; k++ {
			vague = append(vague, k)
		}
		if e == nil && p.Size > 1 { // it may multiply something that is 0 at the origin
			e = s.examine(p, slices.Concat(aside[:p.First], origin[p.First:][:p.Size], aside[p.First+p.Size:]))
		}
		if e == nil && s.far {
			levels = append(levels, p)
		}
		if e == nil {
			s.setOpen(p, true)
		} else {
			s.found = slices.Insert(s.found, 0, e)
		}
	}
	for _, e := range s.found {
		e.predictors = s.ranked(e.predictors, parts)
	}
	h := &Hierarchy{vague: vague, hidden: hidden}
	h.whole = s.coupled()
	s.origin = origin
	if levels != nil && s.probe(0, 0, s.sides[level]) {
		h.intercepts = s.findIntercepts(levels)
	}
	if s.found != nil {
		h.stacks, h.joined = s.refine(origin, parts)
	}
	for _, d := range slices.Concat(h.stacks...) {
		h.scales = append(h.scales, d.scales...)
	}
	h.scales = slices.DeleteFunc(slices.Compact(slices.Sorted(slices.Values(h.scales))), func(k int) bool { return !s.open[k] })
	for _, p := range parts {
		if p.Size <= mostSkewed {
			h.skewed = append(h.skewed, slices.DeleteFunc(p.coordinates(), func(k int) bool { return !slices.Contains(h.scales, k) })...)
		}
	}
	for _, l := range h.intercepts { // a skew would take a far predictor's coefficient off its ridge
		h.skewed = slices.DeleteFunc(h.skewed, func(k int) bool { return k == l.parent })
	}
	h.levels = s.levels(parts, h.scales)
	if len(h.stacks)+len(h.vague)+len(h.intercepts) == 0 {
		return nil
	}
	return h
}

// gradient is those of the prior and the likelihood.
type gradient struct{ prior, like []float64 }

func newGradient(n int) gradient { return gradient{make([]float64, n), make([]float64, n)} }

const below, level, above = 0, 1, 2

type survey struct {
	gradients Gradients
	origin, x []float64
	base      []float64 // where the effects are read again
	open      []bool    // the coordinates that the part in hand may depend on
	sides     [3]gradient
	found     []*part
	unbounded []bool
	// curved coordinates set a prior's scale, but not as a power. That prior's normalising constant would pass for their own.
	curved map[int]bool
	// What the part in hand has shown: a prior that is nearly flat, and predictors far from 0.
	flat, far bool
}

func (s *survey) setOpen(p Part, open bool) {
	for i := range p.Size {
		s.open[p.First+i] = open
	}
}

// ranked keeps the coordinates that are not effects, with those of small parameters first.
func (s *survey) ranked(coordinates []int, parts []Part) []int {
	sizes := make([]int, len(s.open))
	for _, p := range parts {
		for i := range p.Size {
			sizes[p.First+i] = p.Size
		}
	}
	coordinates = slices.DeleteFunc(coordinates, func(k int) bool { return !s.open[k] })
	slices.SortStableFunc(coordinates, func(a, b int) int { return sizes[a] - sizes[b] })
	return coordinates[:min(len(coordinates), mostPredictors)]
}

// probe takes the gradients a step from the origin. The effects found so far move with their means,
// so that a mean shows its own prior and its effects' data.
func (s *survey) probe(coordinate int, step float64, g gradient) bool {
	copy(s.x, s.origin)
	s.x[coordinate] += step
	return s.probeWith(s.found, g)
}

func (s *survey) probeWith(children []*part, g gradient) bool {
	for _, e := range children {
		e.mean.at(e.of(s.x), s.x)
		vec.Add(e.of(s.x), e.of(s.x), e.of(s.origin))
	}
	if !s.gradients(s.x, g.prior, g.like) {
		return false
	}
	for _, e := range slices.Backward(children) {
		e.mean.pull(g.prior, e.of(g.prior))
		e.mean.pull(g.like, e.of(g.like))
	}
	return true
}

// straddle probes both sides of the origin.
func (s *survey) straddle(coordinate int, step float64) bool {
	return s.probe(coordinate, -step, s.sides[below]) && s.probe(coordinate, step, s.sides[above])
}

func (s *survey) differences(along int) (prior, like differences) {
	return differences{s.sides[below].prior, s.sides[level].prior, s.sides[above].prior, along},
		differences{s.sides[below].like, s.sides[level].like, s.sides[above].like, along}
}

// findings is what the probes of one part have shown.
type findings struct {
	means, logPrecisions     []float64
	mean, prior, data, reach []link
	neighbours               map[int]int // for each coordinate, the entries that the likelihood ties it to
	scaled                   bool        // something besides the noise of the data sets a spread
}

// examine returns the part as effects, or nil. A part that is not takes only a few probes.
func (s *survey) examine(p Part, origin []float64) *part {
	s.origin = origin
	if !s.probe(0, 0, s.sides[level]) {
		return nil
	}
	start := func() *findings {
		return &findings{means: make([]float64, p.Size), logPrecisions: make([]float64, p.Size), neighbours: map[int]int{}}
	}
	f := start()
	for _, entry := range slices.Compact([]int{0, p.Size - 1}) {
		if !s.read(f, p, entry) {
			return nil
		}
	}
	if !f.scaled {
		return nil
	}
	kinked := s.kinked(p.First + p.Size - 1)
	f = start()
	for entry := range p.Size {
		if !s.read(f, p, entry) {
			return nil
		}
	}
	if kinked { // the curvature read is 1 / (scale × step), and the variance 2 scale²
		vec.Affine(f.logPrecisions, 2, f.logPrecisions, math.Log(probeStep*probeStep/2))
		for k := range f.prior {
			f.prior[k].slope *= 2
		}
	}
	e := &part{
		Part: p, kinked: kinked, mean: newForm(f.means, s.origin, f.mean), prior: newForm(f.logPrecisions, s.origin, f.prior),
		data: newForm(make([]float64, p.Size), s.origin, f.data), reach: newForm(make([]float64, p.Size), s.origin, f.reach),
	}
	for k := range s.open {
		if f.neighbours[k] > 1 && shared(f.neighbours[k], p.Size) || f.neighbours[k] == p.Size {
			e.predictors = append(e.predictors, k)
		}
	}
	return e
}

// kinked reports whether the prior of the coordinate just read has a sharp peak, as Laplace's has.
// Its gradient then does not grow with the step.
func (s *survey) kinked(i int) bool {
	prior, _ := s.differences(i)
	near := prior.slope(i)
	return s.straddle(i, 2*probeStep) && prior.slope(i)/near < 1+tolerance
}

// read adds the findings for one entry, and reports whether it has a prior with a peak.
func (s *survey) read(f *findings, p Part, entry int) bool {
	i := p.First + entry
	if !s.straddle(i, probeStep) {
		return false
	}
	prior, like := s.differences(i)
	s.far = s.far || s.farPredictors(i) != nil
	precision := -prior.slope(i)
	s.flat = s.flat || max(math.Abs(precision), math.Abs(prior.level[i])) < fastestRate
	if !finite(math.Log(precision)) {
		return false
	}
	f.means[entry], f.logPrecisions[entry] = s.origin[i]+prior.level[i]/precision, math.Log(precision)
	for k, open := range s.open {
		if !open {
			continue
		}
		power := prior.power(k)
		if slope := (prior.slope(k) - power*prior.level[i]) / precision; power == 0 && slope != 0 || math.Abs(slope) > leastPower {
			f.mean = append(f.mean, link{entry, k, slope})
			if power != 0 { // the curvature of a skewed prior changes with the distance from its mean, which is no change of scale
				power = math.Round(power + slope*prior.power(i))
			}
		}
		if power != 0 {
			f.prior, f.scaled = append(f.prior, link{entry, k, power}), true
		}
		if like.slope(k) != 0 {
			f.neighbours[k]++
		}
		if !s.unbounded[k] && !p.Bounded && p.Size > 1 { // it may be a scale, though no power of it is
			isFactor := math.Abs(like.level[k]) < faintestTie*math.Abs(like.slope(k))
			exact := prior.exactPower(k)
			f.scaled = f.scaled || isFactor || math.Abs(exact) > faintestPower
			if math.Abs(exact-math.Round(exact)) > tolerance {
				s.curved[k] = true
			}
		}
		f.readData(&like, entry, k)
	}
	return true
}

// readData notes how coordinate k changes what the data say of an entry. A scale of the noise has the same power
// in the gradient as in the curvature, and a factor of the effect half of it.
func (f *findings) readData(like *differences, entry, k int) {
	i, power := like.along, like.power(k)
	fits := func(reach float64) bool {
		return power != 0 && power == math.Round(power) &&
			math.Abs(like.slope(k)-reach*like.level[i]) <= tolerance*math.Abs(like.level[i])+probeStep*math.Abs(like.slope(i))
	}
	switch {
	case fits(power/2) && (power > 0 || !fits(power)):
		f.data, f.reach, f.scaled = append(f.data, link{entry, k, power}), append(f.reach, link{entry, k, power / 2}), true
	case fits(power):
		f.data, f.reach = append(f.data, link{entry, k, power}), append(f.reach, link{entry, k, power})
	}
}
