package peaks

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
)

// origin is where a climb begins.
type origin struct {
	u, gradient []float64
	logDensity  float64
	// passed has the peak of each point that was passed over, since a climb from it would only have ended there.
	passed []*peak
	// plain says that a chain might have started there. base is the peak that it was made from, if any.
	plain bool
	base  *peak
	// beside is the peak that it is one step from, if any. It then shows nothing of how large a basin is.
	beside []float64
}

// chooseOrigin takes turns among a chain's own starts, draws from the prior, and probes: peaks with some
// coordinates redrawn, which find a period's aliases. The more optima are known, the more points it picks the best of.
func (s *search) chooseOrigin(c *climber, number int) (best origin, err error) {
	if number == 0 && len(s.peaks) >= fewestCrossed && c.rng.Float64() < crossedShare {
		if best, err = s.cross(c); err != nil || best.u != nil {
			return best, err
		}
	}
	best = origin{logDensity: math.Inf(-1), plain: number%atOnce == 0}
	tries := min(max(1, len(s.peaks)*len(s.peaks)/optimaPerTry), mostTries)
	var kept []bool
	if len(s.peaks) > 0 && (number%atOnce == 3 || number%atOnce == 2 && tries > 1) {
		best.base, kept = s.chooseProbe(c)
	}
	for impossible := 0; tries > 0 && impossible+len(best.passed) < mostPassed; {
		u, gradient := make([]float64, len(c.coordinates)), make([]float64, len(c.coordinates))
		near, err := c.drawStart(u, best.plain)
		if err != nil {
			return best, err
		}
		if c.mapped != nil {
			s.spreadScales(c, number, near, u)
		}
		for i, keep := range kept {
			if keep {
				u[i], near[i] = best.base.u[i], best.base.u[i]
			}
		}
		logDensity, err := c.venture(near, u, gradient)
		known := slices.IndexFunc(s.peaks[:min(len(s.peaks), mostExplaining)], func(k *peak) bool { return !c.blind && k.explains(c.point) })
		switch {
		case err != nil:
			return best, err
		case math.IsInf(logDensity, -1):
			impossible++
			continue
		case known >= 0 && s.rough == nil: // whole numbers cut one quadratic into many modes
			best.passed = append(best.passed, s.peaks[known])
			continue
		case logDensity > best.logDensity:
			best.u, best.gradient, best.logDensity = u, gradient, logDensity
		}
		tries--
	}
	if c.mapped == nil || best.u == nil || best.plain {
		return best, nil
	}
	// Otherwise the scales would grow to take up the misfit of the rest, and every climb would end at the widest mode.
	climb, err := c.settle(best.u, settleCalls)
	if err == nil && climb != nil {
		best.u, _, _ = climb.Point()
		best.logDensity, err = c.evaluate(best.u, best.gradient)
	}
	return best, err
}

// cross gives a high peak one coordinate of another, where that makes a new point. Independent parts of a posterior
// that each have several modes make a mode of every such mixture.
func (s *search) cross(c *climber) (from origin, err error) {
	for try := range crossings {
		base, other := s.peaks[0], s.peaks[c.rng.IntN(len(s.peaks))]
		if 2*try >= crossings {
			base = s.pick(c)
		}
		u, apart := slices.Clone(base.u), c.apart(other, base)
		if total := floats.Sum(apart); total > 0 {
			floats.Scale(1/total, apart)
			i := density.Pick(c.rng, apart)
			u[i] = other.u[i]
		}
		if slices.ContainsFunc(s.peaks, func(k *peak) bool { return c.near(k, u) }) {
			continue
		}
		from = origin{u: u, gradient: make([]float64, len(u)), base: base}
		if from.logDensity, err = c.evaluate(u, from.gradient); err == nil && !math.IsInf(from.logDensity, -1) {
			return from, nil
		}
		break
	}
	return origin{}, err
}

// apart returns the squared distance of a peak from another in each coordinate, in the other's widths.
func (s *site) apart(k, from *peak) []float64 {
	d := s.offset(k.u, from.u)
	vec.Div(d, d, from.widths)
	vec.Mul(d, d, d)
	return d
}

// nearest returns the one of some peaks that is fewest of its own widths from k, or nil.
func (s *site) nearest(k *peak, peaks []*peak) (nearest *peak) {
	least := math.Inf(1)
	for _, other := range peaks {
		if distance := floats.Sum(s.apart(k, other)); nearest == nil || distance < least {
			nearest, least = other, distance
		}
	}
	return nearest
}

func (s *site) near(k *peak, u []float64) bool {
	for i, width := range k.widths {
		if math.Abs(s.coordinates[i].Difference(u[i], k.u[i])) > nearWidths*width {
			return false
		}
	}
	return true
}

// pick returns a peak, more often a high one.
func (s *search) pick(c *climber) *peak {
	return s.peaks[int(math.Pow(float64(len(s.peaks)+1), c.rng.Float64()))-1]
}

// spreadScales centres a start's effects. Half of the starts also go far down or up in the scales from the highest peak,
// since a scale's modes are as far apart as its logarithm allows, and its prior would draw from few of them.
func (s *search) spreadScales(c *climber, number int, near, u []float64) {
	if way := float64(2*(number%atOnce) - 3); math.Abs(way) == 1 {
		chosen := c.rng.IntN(len(s.scales))
		for i, k := range s.scales {
			if near[k] = 0; len(s.peaks) > 0 {
				near[k] = s.peaks[0].u[k]
			}
			if u[k] = near[k]; i == chosen || c.rng.IntN(3) == 0 {
				u[k] += way * (nearestScale + (farthestScale-nearestScale)*c.rng.Float64())
			}
		}
	}
	c.mapped.Centre(near)
	c.mapped.Centre(u)
}

// chooseProbe picks a peak, and the coordinates of it to keep.
func (s *search) chooseProbe(c *climber) (base *peak, kept []bool) {
	base, n := s.pick(c), len(c.coordinates)
	redrawn := c.rng.IntN(n)
	if other := s.pick(c); other != base && c.rng.Float64() < redrawFurthest {
		redrawn = floats.MaxIdx(c.apart(other, base))
	}
	kept = make([]bool, n)
	for i := range kept {
		kept[i] = i != redrawn && c.rng.IntN(2*n) > 0
	}
	return base, kept
}

// drawStart writes a point such as a chain starts from, or else one from the prior. If that cannot be drawn from, it
// strays far from a chain's start, which it returns as near.
func (c *climber) drawStart(u []float64, plain bool) (near []float64, _ error) {
	x, err := c.point.X, errors.ErrUnsupported
	if !plain && c.spec.Prior != framework.ImproperPrior {
		if err = c.starter.Candidate(c.rng, x, false); err == nil {
			_, _, err = c.starter.DrawPrior(c.rng, x, nil)
		}
	}
	stray := !plain && errors.Is(err, errors.ErrUnsupported)
	if errors.Is(err, errors.ErrUnsupported) {
		err = c.starter.Candidate(c.rng, x, c.rng.IntN(2) == 0)
	}
	if err != nil || !c.starter.InSupport(x) || !linalg.IsFinite(c.free.Inverse(x, u)) {
		vec.Fill(u, math.NaN())
		stray = false
	}
	copy(x, c.base)
	near = slices.Clone(u)
	if stray {
		c.starter.Stray(c.rng, c.block, u, widestPlain, widestLog)
	}
	return near, err
}

// venture evaluates u, going out to it from near in growing strides. It stops, and moves u there, where the density
// begins to fall far faster than a quadratic: further out a model may overflow, or take for ever.
func (c *climber) venture(near, u, gradient []float64) (logDensity float64, err error) {
	line := c.offset(u, near)
	length := floats.Norm(line, math.Inf(1))
	strides := 0
	for reach := float64(firstStride); reach < length; reach *= strideGrowth {
		strides++
	}
	for before := math.Inf(1); ; strides-- {
		vec.AddScaled(u, near, math.Pow(strideGrowth, -float64(strides)), line)
		roundIntegers(c.coordinates, u)
		logDensity, err = c.evaluate(u, gradient)
		if err != nil || strides == 0 || math.IsInf(logDensity, -1) || -logDensity > steepGrowth*before {
			return logDensity, err
		}
		before = math.Abs(logDensity) + 1
	}
}

// answer is what the model says of a point, on the parameters' own scales.
type answer struct {
	x, gradient []float64
	logDensity  float64
}

func answerAt(p *framework.Point) answer {
	a := answer{slices.Clone(p.X), slices.Clone(p.LikeGradient), p.LogPrior + p.LogLike}
	vec.Add(a.gradient, a.gradient, p.PriorGradient)
	return a
}

// explains reports whether a point lies on one quadratic with the peak. The trapezoid rule is exact for a quadratic's slope.
func (k *peak) explains(p *framework.Point) bool {
	top, rise := &k.answer, 0.0
	for i, x := range p.X {
		rise += (top.x[i] - x) * (top.gradient[i] + p.PriorGradient[i] + p.LikeGradient[i]) / 2
	}
	drop := top.logDensity - p.LogPrior - p.LogLike
	return math.Abs(rise-drop) <= quadraticTolerance*math.Abs(drop)
}
