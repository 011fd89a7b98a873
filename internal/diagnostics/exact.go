package diagnostics

import (
	"math"

	"temper.example/temper/framework/vec"
)

// workspace describes one value after another, for a fixed shape of draws.
type workspace struct {
	series, length int
	scores         []float32

	sorter
	correlogram
	// halves holds some function of the draws, for each half of each series.
	halves []float64
}

// describe takes the series laid end to end, and may change them.
func (w *workspace) describe(x []float64, bounds [2]float64) Stats {
	if bounds[0] == bounds[1] {
		return w.describeLine(x, 0)
	}
	angles := newCircle(bounds, x)
	angles.unwrap(x)
	angles.add(x)
	stats := w.describeLine(x, angles.period)
	angles.revise(&stats)
	return stats
}

// describeLine takes the period of angles that have been unwrapped, or 0.
func (w *workspace) describeLine(x []float64, period float64) Stats {
	stats := unknown()
	stats.NotFinite = !w.sort(x)
	if stats.NotFinite {
		return stats
	}
	for i, p := range probabilities {
		stats.Quantiles[i] = Quantile(w.sorted, p)
	}
	n := float64(len(x))
	least, median, most := w.sorted[0], stats.Quantiles[1], w.sorted[len(x)-1]
	if len(x) == 1 {
		stats.Mean = median
		return stats
	} else if least == most {
		return constant(median)
	}
	enough := w.length >= FewestDraws
	if enough {
		stats.Stuck = anyConstant(x, w.length)
		stats.TailESS = min(w.quantileESS(x, stats.Quantiles[0]), w.quantileESS(x, stats.Quantiles[2]))
		stats.Modes = findModes(w.sorted, stats.TailESS, period)
		w.rank(&stats)
	}

	// Taken from the median in units of the range, the moments neither cancel nor overflow.
	unit := unitOf(most/2 - least/2)
	vec.Affine(x, 1/unit, x, -median/unit)
	shift := centre(x)
	stats.Mean = median + shift*unit
	stats.SD = math.Sqrt(vec.Dot(x, x)/(n-1)) * unit
	if enough {
		w.split(x)
		stats.MCSE = stats.SD / math.Sqrt(w.ess())
		w.load(x, w.series)
		stats.Length = math.Ceil(max(1, w.autocorrelationTime(w.at(0))))
	}
	return stats
}

// unitOf returns a power of two near size, whose reciprocal is finite too.
func unitOf(size float64) float64 {
	_, exponent := math.Frexp(size)
	return math.Ldexp(1, min(max(exponent, -1000), 1000))
}

// Quantile interpolates linearly between sorted values: Hyndman and Fan's type 7.
func Quantile(sorted []float64, p float64) float64 {
	place := min(max(p, 0), 1) * float64(len(sorted)-1)
	i := int(place)
	if i == len(sorted)-1 {
		return sorted[i]
	}
	return sorted[i] + (place-float64(i))*(sorted[i+1]-sorted[i])
}

func anyConstant(x []float64, length int) bool {
	for ; len(x) > 0; x = x[length:] {
		i := 1
		for i < length && x[i] == x[0] {
			i++
		}
		if i == length {
			return true
		}
	}
	return false
}

// half returns one of the halves of the series in x. An odd series' middle draw is in neither.
func (w *workspace) half(x []float64, i int) []float64 {
	n := w.length / 2
	return x[i/2*w.length+i%2*(w.length-n):][:n]
}

// split loads the halves of the series in x into the correlogram.
func (w *workspace) split(x []float64) {
	n := w.length / 2
	w.halves = resize(w.halves, len(x))
	for i := range 2 * w.series {
		copy(w.halves[i*n:], w.half(x, i))
	}
	w.load(w.halves[:2*w.series*n], 2*w.series)
}

// quantileESS is the effective sample size of the indicator x ≤ limit.
func (w *workspace) quantileESS(x []float64, limit float64) float64 {
	n := w.length / 2
	w.halves = resize(w.halves, len(x))
	for i := range 2 * w.series {
		from := w.half(x, i)
		to := w.halves[i*n:][:len(from)]
		for j, value := range from {
			to[j] = math.Float64frombits(-bit(value <= limit) & 0x3ff0000000000000) // 1 or 0, with no branch
		}
	}
	w.load(w.halves[:2*w.series*n], 2*w.series)
	return w.ess()
}

// rank finds what follows from the ranks of the values sorted last, and uses up their order.
func (w *workspace) rank(stats *Stats) {
	if w.length%2 == 1 {
		w.dropMiddles(w.length)
	}
	z := w.halves[:len(w.sorted)]
	w.normalise(w.scores, z)
	w.load(z, 2*w.series)
	stats.BulkESS, stats.RHat, stats.Stray = w.ess(), w.rhat(), w.stray()
	if stats.RHat >= GoodRHat {
		stats.WithinESS = w.withinESS()
	}
	w.normaliseFolded(w.scores, z)
	w.load(z, 2*w.series)
	if folded := w.rhat(); folded > stats.RHat {
		stats.RHat = folded
		if folded >= GoodRHat {
			stats.WithinESS = w.withinESS()
		}
	}
}

// bit compiles to a flag instruction, so that a coin-flip comparison costs no mispredicted branch.
func bit(b bool) uint64 {
	if b {
		return 1
	}
	return 0
}
