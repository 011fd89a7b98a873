package samplers

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/interp"

	"temper.example/temper/framework"
)

const maxTemperatures = 1000

type ladderOptions struct {
	Temperatures   int       `option:"temperatures" min:"1" max:"1000" help:"Number of temperatures. Absent: a pilot run chooses it from the barrier that it measures."`
	Ladder         string    `option:"ladder" choices:"adaptive,geometric" help:"An adaptive ladder, the default unless betas is given, is respaced in the first half of the warm-up."`
	MaxTemperature float64   `option:"max_temperature" above:"1" help:"The hottest temperature, 1/beta. Absent: an adaptive ladder ends at beta = 0, or at temperature 100 under an improper prior."`
	Betas          []float64 `option:"betas" min:"0" max:"1" help:"The ladder itself, falling from 1. With ladder = \"adaptive\" it is where respacing starts."`
	SwapInterval   int       `option:"swap_interval" min:"1" help:"Iterations between swaps."`
}

// ladderDesign is the ladder that every chain starts with.
type ladderDesign struct {
	betas        []float64 // coldest first
	adaptive     bool
	swapInterval int
}

func (d *ladderDesign) reachesPrior() bool { return d.betas[len(d.betas)-1] == 0 }

func designLadder(l layout, spec framework.Spec) (ladderDesign, error) {
	// Under an improper prior a hot posterior may be improper too, so the default stays mild.
	const improperMax, firstGuess = 100, 1e4
	d := ladderDesign{betas: []float64{1}, swapInterval: l.SwapInterval}
	improper := spec.Prior == framework.ImproperPrior
	switch {
	case !l.tempered:
		return d, nil
	case l.Betas != nil:
		d.betas, d.adaptive = l.Betas, l.Ladder == "adaptive"
		return d, l.checkBetas(improper)
	case l.Ladder == "geometric" && (l.Temperatures == 0 || l.MaxTemperature == 0 && l.Temperatures > 1):
		return d, framework.Invalid("ladder", `a geometric ladder needs temperatures and max_temperature; give both, or use ladder = "adaptive"`)
	case l.Temperatures == 1:
		return d, nil
	}
	d.adaptive = l.Ladder != "geometric"
	if l.MaxTemperature > 0 || improper {
		d.betas = geometric(l.Temperatures, cmp.Or(l.MaxTemperature, improperMax))
	} else {
		d.betas = append(geometric(l.Temperatures-1, firstGuess), 0)
	}
	return d, nil
}

// geometric is β_j = hottest^(-j/(n-1)).
func geometric(n int, hottest float64) []float64 {
	betas := make([]float64, n)
	for j := range betas {
		betas[j] = math.Pow(hottest, -float64(j)/float64(max(n-1, 1)))
	}
	return betas
}

func (o ladderOptions) checkBetas(improper bool) error {
	n := len(o.Betas)
	switch {
	case n == 0 || n > maxTemperatures || o.Betas[0] != 1:
		return framework.Invalid("betas", "betas must start at 1, the posterior itself, and fall in at most %d values, as in [1, 0.3, 0.1, 0]", maxTemperatures)
	case o.Temperatures != 0 && o.Temperatures != n:
		return framework.Invalid("temperatures", "temperatures is %d but betas has %d values; remove temperatures", o.Temperatures, n)
	case o.Ladder == "geometric" || o.MaxTemperature != 0 && o.Ladder != "adaptive":
		return framework.Invalid("betas", `betas gives the whole ladder; remove it, or remove ladder = "geometric" and max_temperature`)
	case o.Betas[n-1] == 0 && improper:
		return framework.Invalid("betas", "beta = 0 would sample the prior, which is improper; end betas above 0, or use proper priors")
	}
	for i := 1; i < n; i++ {
		if o.Betas[i] >= o.Betas[i-1] {
			return framework.Invalid("betas", "betas is out of order: %g follows %g; list them falling, coldest first", o.Betas[i], o.Betas[i-1])
		}
	}
	return nil
}

// ladder is one chain's temperatures and the swaps between them.
type ladder struct {
	design *ladderDesign
	betas  []float64
	pairs  []pairCounts // pair i joins temperatures i and i+1
	rng    *framework.Stream
	sweeps int
	// journeys says, for the point that each walker holds, which end of the ladder it touched last.
	journeys   []int
	roundTrips int
}

// pairCounts covers the swaps of one pair since the ladder last changed.
type pairCounts struct {
	tries    int
	accepted float64 // summed probabilities
	// live counts the tries in which the hotter point had a likelihood. The others fail however
	// close the temperatures are, so they say nothing of the spacing.
	live   int
	logGap float64 // summed log(1 + |difference of log likelihoods|) of those, for the hottest pair
}

func newLadder(d *design) ladder {
	n := len(d.ladderDesign.betas)
	return ladder{design: &d.ladderDesign, betas: slices.Clone(d.ladderDesign.betas), pairs: make([]pairCounts, n-1), journeys: make([]int, n*d.walkers)}
}

// tune runs after each warm-up iteration. Rounds double in length and the last ends half way, so
// that the proposals finish their own tuning on a frozen ladder (Syed et al., arXiv 1905.02939).
func (l *ladder) tune(done, warmup int) {
	if done == warmup {
		clear(l.pairs)
		l.roundTrips = 0
	}
	if !l.design.adaptive {
		return
	}
	const shortestRound = 8
	for end := warmup / 2; end >= max(done, shortestRound*l.design.swapInterval); end /= 2 {
		if end == done {
			copy(l.betas, l.respaced(len(l.betas)))
			clear(l.pairs)
		}
	}
}

// barriers returns the cumulative barrier at each temperature. A pair whose log likelihoods are
// Gaussian rejects r = erf(√π Λ / 2) of its swaps; inverting that keeps a coarse ladder, whose
// rejection rates saturate, from underrating its widest gaps.
func (l *ladder) barriers() []float64 {
	const least, mostRejected = 1e-3, 0.999
	total := make([]float64, len(l.betas))
	for i, pair := range l.pairs {
		rejected := 0.5
		if pair.live > 0 {
			rejected = max(0, min(1-pair.accepted/float64(pair.live), mostRejected))
		}
		total[i+1] = total[i] + max(least, 2/math.SqrtPi*math.Erfinv(rejected))
	}
	return total
}

// respaced returns n betas between the same ends, with equal barriers between them. It interpolates
// log(β + knee), in which the barrier grows about evenly: linearly in β while β is too small to
// tell two prior draws apart, and with log β beyond.
func (l *ladder) respaced(n int) []float64 {
	last := len(l.pairs) - 1
	knee := math.Exp(-l.pairs[last].logGap / float64(max(l.pairs[last].live, 1)))
	barriers, heights := l.barriers(), make([]float64, len(l.betas))
	for i, beta := range l.betas {
		heights[i] = math.Log1p(beta / knee)
	}
	var curve interp.FritschButland
	_ = curve.Fit(barriers, heights) // it cannot fail: barriers rise strictly
	betas := make([]float64, n)
	betas[0], betas[n-1] = 1, l.betas[last+1]
	for i := 1; i < n-1; i++ {
		betas[i] = knee * math.Expm1(curve.Predict(barriers[last+1]*float64(i)/float64(n-1)))
		if falls := betas[i] < betas[i-1] && betas[i] > betas[n-1]; !falls {
			betas[i] = (betas[i-1] + betas[n-1]) / 2
		}
	}
	return betas
}

func (l *ladder) rewind() {
	hottest := len(l.betas) - 1
	if !l.design.adaptive || l.betas[hottest] != l.design.betas[hottest] {
		copy(l.betas, l.design.betas)
	}
	clear(l.pairs)
	clear(l.journeys)
	l.sweeps, l.roundTrips = 0, 0
}

func (l *ladder) State(a *framework.Archive) {
	l.rng.State(a)
	a.Floats(l.betas)
	a.Int(&l.sweeps, &l.roundTrips)
	for i := range l.pairs {
		pair := &l.pairs[i]
		a.Int(&pair.tries, &pair.live)
		a.Float(&pair.accepted, &pair.logGap)
	}
	for i := range l.journeys {
		a.Int(&l.journeys[i])
	}
}
