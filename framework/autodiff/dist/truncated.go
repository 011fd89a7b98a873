package dist

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

const widestBatch = 64

// batch finds the quantiles or means of truncated laws side by side, since each takes many of [Family.LogMass].
type batch struct {
	family   *Family
	machine  *ad.Machine
	from, to []float64   // the machine's inputs, one for each law
	args     [][]float64 // likewise
	laws     []waiting
}

// waiting is a law in a batch.
type waiting struct {
	result       *float64
	lower, upper float64
	share        float64 // of the mass, below the quantile that is sought
	total        float64 // the log mass
}

func newBatch(f *Family, width int) *batch {
	g := ad.NewGraph()
	inputs := []ad.Value{g.Input(width), g.Input(width)}
	for _, arg := range f.Args {
		least, most := arg.Domain.Ends()
		inputs = append(inputs, g.BoundedInput(least, most, width))
	}
	program, err := g.Compile(inputs, []ad.Value{f.LogMass(inputs[0], inputs[1], inputs[2:]...)})
	if err != nil {
		panic(err) // Law.Compile has checked the family
	}
	b := &batch{family: f, machine: program.NewMachine(), laws: make([]waiting, 0, width)}
	all := slices.Collect(slices.Chunk(b.machine.Input, width))
	b.from, b.to, b.args = all[0], all[1], all[2:]
	return b
}

// add puts a law in the batch, and finishes the batch if that fills it.
func (b *batch) add(result *float64, lower, upper, share float64, a []float64, work func(*batch)) {
	for k, x := range a {
		b.args[k][len(b.laws)] = x
	}
	b.laws = append(b.laws, waiting{result: result, lower: lower, upper: upper, share: share})
	if len(b.laws) == len(b.from) {
		b.finish(work)
	}
}

func (b *batch) finish(work func(*batch)) {
	if b == nil || len(b.laws) == 0 {
		return
	}
	for i, logMass := range b.logMass(func(i int) (float64, float64) { return b.laws[i].lower, b.laws[i].upper }) {
		b.laws[i].total = logMass
	}
	work(b)
	b.laws = b.laws[:0]
}

// logMass gives that of each law between some bounds.
func (b *batch) logMass(bounds func(i int) (from, to float64)) []float64 {
	for i := range b.laws {
		b.from[i], b.to[i] = bounds(i)
	}
	return b.machine.Run(0)[0][:len(b.laws)]
}

// quantiles inverts the truncated distribution functions. It halves the count of floating-point
// numbers between two ends, so 64 steps do whatever the scale.
func (b *batch) quantiles() (x [widestBatch]float64) {
	// flip turns the bits of a number into an integer of the same order, and back.
	flip := func(bits int64) int64 { return bits ^ int64(uint64(bits>>63)>>1) }
	number := func(order int64) float64 { return math.Float64frombits(uint64(flip(order))) }
	var below, above [widestBatch]int64
	var target [widestBatch]float64
	for i, l := range b.laws {
		below[i], above[i] = flip(int64(math.Float64bits(l.lower))), flip(int64(math.Float64bits(l.upper)))
		target[i] = math.Log(l.share) + l.total
	}
	middle := func(i int) int64 { return below[i]>>1 + above[i]>>1 + below[i]&above[i]&1 }
	for range 64 {
		for i, logMass := range b.logMass(func(i int) (float64, float64) { return b.laws[i].lower, number(middle(i)) }) {
			// A mass is NaN only where its formula overflows, so far out that it is all or nothing.
			if logMass < target[i] || math.IsNaN(logMass) && b.to[i] < 1 {
				below[i] = middle(i)
			} else {
				above[i] = middle(i)
			}
		}
	}
	for i, l := range b.laws {
		x[i] = max(number(below[i]), math.Nextafter(l.lower, l.upper))
		if b.family.Kind == framework.Integer || b.family.Atom && below[i] == 0 {
			x[i] = math.Ceil(number(below[i]))
		}
	}
	return x
}

func (b *batch) draw() {
	x := b.quantiles()
	for i, l := range b.laws {
		*l.result = x[i]
	}
}

func (b *batch) mean() {
	switch f := b.family; {
	case f.sizeBias != nil:
		b.countMean()
	case f.Kind == framework.Integer:
		b.summedMean()
	case f.Atom:
		b.meanWithAtom()
	case f == Normal && !slices.ContainsFunc(b.laws, func(l waiting) bool { return l.total < -12 }):
		b.normalMean()
	default:
		b.integratedMean()
	}
}

// meanWithAtom is the mean without the zeros, times the share of the rest.
func (b *batch) meanWithAtom() {
	var shares [widestBatch]float64
	for i := range b.laws {
		shares[i], b.args[0][i] = 1-b.args[0][i], 0
	}
	for i, logMass := range b.logMass(func(i int) (float64, float64) { return b.laws[i].lower, b.laws[i].upper }) {
		shares[i], b.laws[i].total = shares[i]*math.Exp(logMass-b.laws[i].total), logMass
	}
	b.integratedMean()
	for i, l := range b.laws {
		*l.result *= shares[i]
	}
}

// integratedMean is m + ∫ P(X > x) dx above m, less ∫ P(X < x) dx below it, for the median m. Each
// side is integrated over the logarithm of the distance, by the double-exponential rule of Takahasi
// and Mori (1974), which copes with infinite bounds and heavy tails.
func (b *batch) integratedMean() {
	const step, steps = 1.0 / 12, 42
	median := b.quantiles()
	for i, l := range b.laws {
		*l.result, b.laws[i].share = median[i], 0.75
	}
	quartile := b.quantiles()
	var weights [widestBatch]float64
	for k := -steps; k <= steps; k++ {
		t := float64(k) * step
		distance := math.Exp(math.Pi / 2 * math.Sinh(t))
		weight := distance * math.Pi / 2 * math.Cosh(t) * step
		for _, side := range [2]float64{-1, 1} {
			beyond := func(i int) (from, to float64) {
				spread, end := quartile[i]-median[i], b.laws[i].upper
				if side < 0 {
					end = b.laws[i].lower
				}
				squeeze := 1 / (1 + spread*distance/math.Abs(end-median[i])) // takes (0, ∞) to what room there is
				x := median[i] + side*spread*distance*squeeze
				weights[i] = side * spread * weight * squeeze * squeeze
				return min(x, end), max(x, end)
			}
			for i, logMass := range b.logMass(beyond) {
				if logMass > -inf {
					*b.laws[i].result += weights[i] * math.Exp(logMass-b.laws[i].total)
				}
			}
		}
	}
}

// normalMean is μ + σ (φ(α) - φ(β)) / mass, for the standardised bounds α and β. A small mass would cost it digits.
func (b *batch) normalMean() {
	for i, l := range b.laws {
		mean, sd := b.args[0][i], b.args[1][i]
		flux := func(bound float64) float64 {
			z := (bound - mean) / sd
			return math.Exp(-z*z/2 - logRootTwoPi - l.total)
		}
		*l.result = mean + sd*(flux(l.lower)-flux(l.upper))
	}
}

// countMean scales each result, which holds the mean of the whole law, by P(lower ≤ Y + 1 ≤ upper) / mass for the size-biased Y.
func (b *batch) countMean() {
	a := make([]float64, len(b.args))
	for i := range b.laws {
		for k := range a {
			a[k] = b.args[k][i]
		}
		b.family.sizeBias(a)
		for k := range a {
			b.args[k][i] = a[k]
		}
	}
	for i, logMass := range b.logMass(func(i int) (float64, float64) { return b.laws[i].lower - 1, b.laws[i].upper - 1 }) {
		if l := b.laws[i]; *l.result != 0 || l.lower > 0 {
			*l.result *= math.Exp(logMass - l.total)
		}
	}
}

// summedMean adds x P(X = x) over the counts between the bounds or, with no upper bound, takes that of the counts
// below them from the mean of the whole law. It gives NaN if there are more than mostCounts to add.
func (b *batch) summedMean() {
	const mostCounts = 1e6
	var first, counts, sums [widestBatch]float64
	for i, l := range b.laws {
		if first[i], counts[i] = l.lower, l.upper-l.lower+1; l.upper == inf {
			first[i], counts[i] = 0, l.lower
		}
		if b.family == DiscreteUniform {
			counts[i], sums[i] = 0, (l.lower+l.upper)/2
		} else if counts[i] > mostCounts {
			counts[i], sums[i] = 0, math.NaN()
		}
	}
	for k := range int(slices.Max(counts[:])) {
		for i, logMass := range b.logMass(func(i int) (float64, float64) { return first[i] + float64(k), first[i] + float64(k) }) {
			if float64(k) < counts[i] {
				sums[i] += b.from[i] * math.Exp(logMass-b.laws[i].total)
			}
		}
	}
	for i, l := range b.laws {
		if l.upper == inf {
			sums[i] = *l.result*math.Exp(-l.total) - sums[i]
		}
		*l.result = sums[i]
	}
}
