package peaks

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
)

// peak is a local optimum in free coordinates.
type peak struct {
	u, widths []float64
	foot      []float64 // where its climb reached the level of typical points
	height    float64
	answer    answer
	hits      int
	foundAt   int  // the number of its first climb
	plain     bool // a climb from a chain's own start reached it

	// Once it has been weighed it has a log mass, and the factor of its Gaussian's covariance if the curvature gives one.
	weighed bool
	logMass float64
	factor  linalg.Cholesky
	// Once draws from that have been tried, fits says whether they were near the posterior, and drawnMass is their estimate.
	tried, fits bool
	drawnMass   float64
	// joined says that no deep valley parts it from a heavier one.
	joined bool
}

// expand makes the Laplace approximation. Where the curvature allows none, as on a ridge, its diagonal stands in.
func (c *climber) expand(k *peak) error {
	n := len(k.u)
	k.weighed, k.logMass = true, k.height+float64(n)/2*math.Log(2*math.Pi)
	if n > mostWeighed {
		return nil
	}
	if !c.crowded() {
		if err := c.centreRough(k); err != nil {
			return err
		}
	}
	curvature, centre := mat.NewDense(n, n, nil), make([]float64, n)
	if _, err := c.evaluate(k.u, centre); err != nil {
		return err
	}
	for i, width := range k.widths {
		row := curvature.RawRowView(i)
		if slices.Contains(c.rough, i) {
			row[i] = 0.5 / (width * width)
			continue
		}
		if err := c.differentiate(k, i, centre, row); err != nil {
			return err
		}
		vec.Scale(row, 0.5, row)
		if at := c.coordinates[i]; at.Periodic { // no angle is wider than its circle
			row[i] += 0.5 * 12 / (at.Upper - at.Lower) / (at.Upper - at.Lower)
		}
	}
	curvature.Add(curvature, mat.DenseCopyOf(curvature.T()))
	root := linalg.Factorise(mat.NewSymDense(n, curvature.RawMatrix().Data))
	if root == nil {
		diagonal := make([]float64, n)
		for i, width := range k.widths {
			diagonal[i] = cmp.Or(math.Sqrt(math.Abs(curvature.At(i, i))), 1/width)
		}
		root = linalg.Diagonal(diagonal)
	}
	if k.logMass -= root.LogDet(n); n <= mostFitted && !c.crowded() {
		k.factor = linalg.Factorise(linalg.Gram(root.Inverse(n)))
	}
	return nil
}

// differentiate writes a row of the curvature, given the gradient at the peak. A climb knows no width along a coordinate
// that it did not move, so the difference is taken again if it shows that the width was far off.
func (c *climber) differentiate(k *peak, i int, centre, row []float64) error {
	for range mostDifferences {
		u, step := slices.Clone(k.u), differenceShare*k.widths[i]
		u[i] += step
		if logDensity, err := c.evaluate(u, row); err != nil || math.IsInf(logDensity, -1) {
			clear(row)
			return err
		}
		vec.Sub(row, centre, row)
		vec.Scale(row, 1/step, row)
		measured := max(k.widths[i], 1)
		if row[i] > 0 {
			measured = 1 / math.Sqrt(row[i])
		}
		if measured < widthsAgree*k.widths[i] && k.widths[i] < widthsAgree*measured {
			break
		}
		k.widths[i] = measured
	}
	return nil
}

// try weighs draws from a peak's Gaussian against the posterior.
func (c *climber) try(k *peak) error {
	k.tried = true
	if len(k.factor) == 0 {
		return nil
	}
	q, u := density.Single(continuous(c.coordinates), k.u, k.factor), make([]float64, len(k.u))
	logWeights := slices.Repeat([]float64{math.Inf(-1)}, trialDraws)
	for i := range logWeights {
		q.Draw(c.rng, u)
		if _, inside := q.Inverse(u); !inside {
			continue
		}
		logDensity, err := c.evaluate(u, nil)
		if err != nil {
			return err
		}
		logWeights[i] = logDensity - q.At(u)
	}
	k.drawnMass = floats.LogSumExp(logWeights) - math.Log(trialDraws)
	overlap := 0.0
	for _, logWeight := range logWeights {
		overlap += min(1, math.Exp(logWeight-k.drawnMass)) / trialDraws
	}
	k.fits = overlap > fitsFrom
	return nil
}

// weigh expands the peaks that may matter, if there are several, and tries the Gaussian of the heaviest.
func (s *search) weigh(ctx context.Context) error {
	if !s.mustChoose() {
		return nil
	}
	lowest := s.peaks[0].height - lowBy - lowByEach*float64(s.size())
	fresh := slices.DeleteFunc(slices.Clone(s.peaks), func(k *peak) bool { return k.weighed || k.height < lowest })
	if err := s.each(ctx, len(fresh), func(c *climber, i int) error { return c.expand(fresh[i]) }); err != nil {
		return err
	}
	return s.tryAll(ctx, s.heavy(0)[:1])
}

func (s *search) tryAll(ctx context.Context, peaks []*peak) error {
	fresh := slices.DeleteFunc(slices.Clone(peaks), func(k *peak) bool { return k.tried })
	return s.each(ctx, len(fresh), func(c *climber, i int) error { return c.try(fresh[i]) })
}

// confirm ends a search. Of the peaks that jumps would reach, it joins those that NUTS can pass between, and tries the rest.
func (s *search) confirm(ctx context.Context) error {
	if err := s.reweighLight(ctx); err != nil {
		return err
	}
	s.keepTops()
	heavy := s.heavy(jumpsWithin)
	if len(heavy) < 2 {
		return nil
	}
	heavy = heavy[:min(len(heavy), mostJumpedTo)]
	err := s.each(ctx, len(heavy)-1, func(c *climber, i int) error {
		separate, err := c.standsApart(heavy[i+1], heavy[:i+1])
		heavy[i+1].joined = !separate
		return err
	})
	if err != nil || !heavy[0].fits {
		return err
	}
	return s.tryAll(ctx, heavy)
}

// reweighLight checks the high peaks that seem too light to matter, since Laplace's approximation misses nearly all the mass
// under a sharp top. One that stands apart and that no Gaussian fits is taken to matter, so that some chains begin there.
func (s *search) reweighLight(ctx context.Context) error {
	heavy := s.heavy(mattersWithin)
	if len(heavy) == 0 || !heavy[0].fits {
		return nil
	}
	top := heavy[0]
	light := slices.DeleteFunc(slices.Clone(s.peaks), func(k *peak) bool {
		return !k.weighed || k.height < top.height-lowBy || slices.Contains(heavy, k)
	})
	return s.each(ctx, min(len(light), mostJumpedTo), func(c *climber, i int) error {
		k := light[i]
		separate, err := c.standsApart(k, heavy)
		if err != nil || !separate {
			return err
		}
		if err := c.try(k); err != nil {
			return err
		}
		if k.fits {
			k.logMass = max(k.logMass, k.drawnMass)
		} else if k.height > top.height-deepDip || k.drawnMass > k.logMass+1 {
			k.logMass = top.logMass - mattersWithin/2
		}
		return nil
	})
}

// standsApart reports whether a deep valley parts a peak from the first of some heavier ones, and from the nearest.
func (c *climber) standsApart(k *peak, heavier []*peak) (bool, error) {
	separate, err := c.dips(k, heavier[0], deepDip)
	if nearest := c.nearest(k, heavier); separate && err == nil && nearest != heavier[0] {
		return c.dips(k, nearest, deepDip)
	}
	return separate, err
}

// heavy returns the peaks that may be within so many nats of the heaviest's mass, heaviest first.
func (s *search) heavy(nats float64) []*peak {
	peaks := slices.DeleteFunc(slices.Clone(s.peaks), func(k *peak) bool { return !k.weighed })
	slices.SortStableFunc(peaks, func(a, b *peak) int { return cmp.Compare(b.logMass, a.logMass) })
	if len(peaks) == 0 {
		return nil
	}
	least := peaks[0].logMass - nats - peaks[0].doubt()
	if s.crowded() {
		least = peaks[0].logMass - nats - crowdedDoubt
	}
	return slices.DeleteFunc(peaks, func(k *peak) bool { return k.logMass < least })
}

// doubt is how far the log mass may be overstated beside another peak's.
func (k *peak) doubt() float64 {
	switch n := float64(len(k.u)); {
	case k.fits:
		return 0
	case n > mostWeighed:
		return doubtEach * n
	case len(k.factor) == 0:
		return math.Sqrt(doubtEach * n)
	default:
		return math.Sqrt(doubtEach*n) + min(max(k.logMass-k.drawnMass, 0), n)
	}
}

// copies reports whether two peaks look like relabellings or mirror images of each other.
func (k *peak) copies(other *peak) bool {
	return math.Abs(k.height-other.height) < copyHeight && (!k.fits && !other.fits || math.Abs(k.logMass-other.logMass) < copyMass)
}

func allCopies(peaks []*peak) bool {
	return !slices.ContainsFunc(peaks, func(k *peak) bool { return !k.copies(peaks[0]) })
}

// seldomShare is the share of the mass in peaks with under so many hits. After Good and Turing, about as much is still unseen.
func seldomShare(peaks []*peak, hits int) float64 {
	return massShare(peaks, func(k *peak) bool { return k.hits < hits })
}

func massShare(peaks []*peak, chosen func(*peak) bool) float64 {
	var part, total float64
	for _, k := range peaks {
		mass := math.Exp(k.logMass - peaks[0].logMass)
		if total += mass; chosen(k) {
			part += mass
		}
	}
	return part / total
}

func (k *peak) State(a *framework.Archive) {
	a.Growing(&k.u, &k.widths, &k.foot, &k.answer.x, &k.answer.gradient, (*[]float64)(&k.factor))
	a.Float(&k.height, &k.answer.logDensity, &k.logMass, &k.drawnMass)
	a.Int(&k.hits, &k.foundAt)
	a.Bool(&k.plain, &k.weighed, &k.tried, &k.fits, &k.joined)
}

func peaksState(a *framework.Archive, peaks *[]*peak) {
	if n := a.Len(len(*peaks)); a.Loading() {
		*peaks = make([]*peak, n)
		for i := range n {
			(*peaks)[i] = new(peak)
		}
	}
	for _, k := range *peaks {
		k.State(a)
	}
}
