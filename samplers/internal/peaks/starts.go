package peaks

import (
	"errors"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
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
}

// chooseOrigin takes turns among a chain's own starts, draws from the prior, and probes: peaks with some
// coordinates redrawn, which find a period's aliases. The more optima are known, the more points it picks the best of.
func (s *Search) chooseOrigin(c *climber, number int) (best origin, err error) {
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
		for i, keep := range kept {
			if keep {
				u[i], near[i] = best.base.u[i], best.base.u[i]
			}
		}
		logDensity, err := c.venture(near, u, gradient)
		known := slices.IndexFunc(s.peaks[:min(len(s.peaks), mostExplaining)], func(k *peak) bool { return k.explains(c.point) })
		switch {
		case err != nil:
			return best, err
		case math.IsInf(logDensity, -1):
			impossible++
			continue
		case known >= 0:
			best.passed = append(best.passed, s.peaks[known])
			continue
		case logDensity > best.logDensity:
			best.u, best.gradient, best.logDensity = u, gradient, logDensity
		}
		tries--
	}
	return best, nil
}

// chooseProbe picks a peak, more often a high one, and the coordinates of it to keep.
func (s *Search) chooseProbe(c *climber) (base *peak, kept []bool) {
	pick := func() *peak { return s.peaks[int(math.Pow(float64(len(s.peaks)+1), c.rng.Float64()))-1] }
	base, n := pick(), len(c.coordinates)
	redrawn := c.rng.IntN(n)
	if other := pick(); other != base && c.rng.Float64() < redrawFurthest {
		apart := c.offset(other.u, base.u)
		vec.Div(apart, apart, base.widths)
		vec.Mul(apart, apart, apart)
		redrawn = floats.MaxIdx(apart)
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
	near = slices.Clone(u)
	if stray {
		c.starter.Stray(c.rng, u, widestPlain, widestLog)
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
