package diagnostics

import (
	"math"
	"slices"
)

// A run too long to sort is read once, in a fixed number of batches. A pilot sample first sets the
// knots at which ranks are told apart. The effective sample sizes come from the batches' means of
// the draws, their normal scores and their tail indicators; R-hat comes from each batch's first draw.
const (
	totalBatches  = 1 << 14
	fewestBatches = 256 // in a series
	pilotDraws    = 4096
	knotCount     = 31
)

// The functions of a draw whose batch sums are kept.
const (
	sumOfDraws = iota
	sumOfScores
	sumBelowLow
	sumBelowHigh
	sumKinds
)

// batching divides each series into batches. The draws left over count towards the moments alone.
type batching struct {
	series, batches, size int
}

// stream takes the draws of one value in order.
type stream struct {
	batching
	angles       *circle
	origin, unit float64
	knots        [knotCount + 1]float64
	scores       [knotCount + 1]float64
	marks        [3]float64 // the pilot's quantiles

	counts       [knotCount + 1]int
	below        [3]float64 // how many draws are at most each mark
	sum, squares float64
	sums         [sumKinds][]float64
	thinned      []float64
}

func describeLong(draws Draws, values Spans, memory int, stats []Stats) error {
	series, length := draws.Shape()
	b := batching{series: series, size: length / max(totalBatches/series, fewestBatches)}
	b.size = max(b.size, 2)
	b.batches = length / b.size
	const blockDraws = 1 << 15
	width := min(max(memory*3/4/(8*((sumKinds+1)*series*b.batches+blockDraws)), 1), len(stats))
	spaces := newWorkspaces(series, b.batches, width, memory/4)
	held, streams := make([]float64, width*blockDraws), make([]stream, width)
	g := gatherer{draws: draws}
	for first := 0; first < len(stats); first += width {
		batch := values.Slice(first, first+width)
		circles := batch.circles()
		taken, err := g.pilot(batch, held, blockDraws)
		if err != nil {
			return err
		}
		parallel(len(spaces), len(circles), func(worker, v int) {
			streams[v].start(b, held[v*blockDraws:][:taken], circles[v], &spaces[worker].sorter)
		})
		for s := range series {
			for from := 0; from < length; from += blockDraws {
				n := min(blockDraws, length-from)
				if err := g.gather(batch, s, from, n, held, blockDraws); err != nil {
					return err
				}
				parallel(len(spaces), len(circles), func(_, v int) { streams[v].add(s, from, held[v*blockDraws:][:n]) })
			}
		}
		parallel(len(spaces), len(circles), func(worker, v int) { stats[first+v] = streams[v].finish(spaces[worker]) })
	}
	return nil
}

// pilot gathers short windows from all over the run, and returns the number of draws in them.
func (g *gatherer) pilot(spans Spans, dst []float64, stride int) (int, error) {
	series, length := g.draws.Shape()
	windows := min(max(series*length>>13, 32), 512)
	n := pilotDraws / windows
	for i := range windows {
		if err := g.gather(spans, i%series, (length-n)*i/(windows-1), n, dst[i*n:], stride); err != nil {
			return 0, err
		}
	}
	return windows * n, nil
}

func (s *stream) start(b batching, pilot []float64, bounds [2]float64, sorter *sorter) {
	n := b.series * b.batches
	*s = stream{batching: b, unit: 1, sums: s.sums, thinned: resize(s.thinned, n)}
	for kind := range s.sums {
		s.sums[kind] = resize(s.sums[kind], n)
		clear(s.sums[kind])
	}
	if bounds[0] != bounds[1] {
		s.angles = newCircle(bounds, pilot)
		uncounted := *s.angles
		uncounted.unwrap(pilot)
	}
	if !sorter.sort(pilot) {
		return
	}
	sorted := sorter.sorted
	for i, p := range Probabilities {
		s.marks[i] = Quantile(sorted, p)
	}
	s.origin, s.unit = s.marks[1], unitOf(sorted[len(sorted)-1]/2-sorted[0]/2)
	const knotSpacing = 0.18 // in normal scores
	before := 0
	for i := range s.knots {
		s.knots[i] = math.Inf(1)
		if i < knotCount {
			s.knots[i] = Quantile(sorted, math.Erfc(float64(knotCount/2-i)*knotSpacing/math.Sqrt2)/2)
		}
		upTo := countUpTo(sorted, s.knots[i])
		s.scores[i] = normalQuantile((float64(before+upTo)/2 + 0.5) / float64(len(sorted)+1))
		before = upTo
	}
}

func countUpTo(sorted []float64, limit float64) int {
	count, _ := slices.BinarySearch(sorted, math.Nextafter(limit, math.Inf(1)))
	return count
}

// add takes the draws of a series that begin at the given one.
func (s *stream) add(series, from int, x []float64) {
	if s.angles != nil {
		s.angles.unwrap(x)
	}
	for len(x) > 0 {
		batch, into := from/s.size, from%s.size
		n := min(s.size-into, len(x))
		sums := s.total(x[:n])
		if batch < s.batches {
			at := series*s.batches + batch
			if into == 0 {
				s.thinned[at] = x[0]
			}
			for kind, sum := range sums {
				s.sums[kind][at] += sum
			}
		}
		x, from = x[n:], from+n
	}
}

func (s *stream) total(x []float64) [sumKinds]float64 {
	var sum, squares, scores float64
	var low, middle, high uint64
	perUnit := 1 / s.unit
	for _, value := range x {
		d := (value - s.origin) * perUnit
		sum, squares = sum+d, squares+d*d
		low, middle, high = low+bit(value <= s.marks[0]), middle+bit(value <= s.marks[1]), high+bit(value <= s.marks[2])
		bin := 16 * bit(value > s.knots[15])
		bin += 8 * bit(value > s.knots[(bin+7)&knotCount])
		bin += 4 * bit(value > s.knots[(bin+3)&knotCount])
		bin += 2 * bit(value > s.knots[(bin+1)&knotCount])
		bin += bit(value > s.knots[bin&knotCount])
		s.counts[bin&knotCount]++
		scores += s.scores[bin&knotCount]
	}
	s.sum, s.squares = s.sum+sum, s.squares+squares
	s.below[0], s.below[1], s.below[2] = s.below[0]+float64(low), s.below[1]+float64(middle), s.below[2]+float64(high)
	return [sumKinds]float64{sum, scores, float64(low), float64(high)}
}

func (s *stream) finish(w *workspace) Stats {
	stats := unknown()
	if stats.NotFinite = math.IsNaN(s.squares-s.squares) || !w.sort(s.thinned); stats.NotFinite {
		return stats
	}
	var n, score, scoreSquared float64
	for bin, count := range s.counts {
		n += float64(count)
		score += float64(count) * s.scores[bin]
		scoreSquared += float64(count) * s.scores[bin] * s.scores[bin]
	}
	// The share of all draws below a mark corrects the thinned draws' quantile near it.
	for i, p := range Probabilities {
		excess := float64(countUpTo(w.sorted, s.marks[i]))/float64(len(w.sorted)) - s.below[i]/n
		stats.Quantiles[i] = Quantile(w.sorted, p+excess)
	}
	variance := max(s.squares-s.sum*s.sum/n, 0) / (n - 1)
	stats.Mean, stats.SD = s.origin+s.sum/n*s.unit, math.Sqrt(variance)*s.unit
	if s.squares == 0 {
		stats.MCSE, stats.Constant, stats.Stuck = 0, true, true
		return stats
	}
	// The effective sample size is the variance of a draw over that of the mean.
	ess := func(kind int, variance float64) float64 {
		w.split(s.sums[kind])
		if w.variance() == 0 || variance <= 0 {
			return n
		}
		return min(variance*float64(s.size)*float64(s.size)/w.variance()*w.ess(), n*math.Log10(n))
	}
	meanESS := ess(sumOfDraws, variance)
	stats.MCSE, stats.Length = stats.SD/math.Sqrt(meanESS), math.Ceil(n/meanESS)
	stats.BulkESS = ess(sumOfScores, (scoreSquared-score*score/n)/n)
	low, high := s.below[0]/n, s.below[2]/n
	stats.TailESS = min(ess(sumBelowLow, low*(1-low)), ess(sumBelowHigh, high*(1-high)))
	stats.Stuck = anyConstant(s.thinned, s.batches)
	_, rhat := w.ranked()
	stats.RHat = max(rhat, 1)
	if s.angles != nil {
		s.angles.revise(&stats)
	}
	return stats
}
