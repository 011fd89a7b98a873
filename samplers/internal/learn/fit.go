package learn

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	"temper.example/temper/framework/psis"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
)

// fitter is adaptive importance sampling. It starts from the Gaussians of the modes, and after each round of draws
// fits the proposal anew to all rounds. It stops when it has spent about what the draws themselves will cost.
type fitter struct {
	SearchOptions
	speeds
	posterior Posterior
	rng       *framework.Stream
	regions   []region
	broad     *density.Mixture
	archive   archive
	source    *source // of the open round; nil until it is needed

	// These count a group of calls that share their slow values as one.
	calls, roundSize int
	// struggled is the calls at the end of the last round whose weights were wild.
	struggled int
	// efficiency is the last round's effective size for each call, and paretoK the shape of its weights' tail.
	efficiency, paretoK float64
	logZ, uncovered     float64
	// drawnInside is the share of the last round's draws that cost a call.
	drawnInside float64
	done, good  bool
}

// begin makes the first proposal. Without a mode, it is as broad as the prior.
func (f *fitter) begin(regions []region) error {
	if err := f.fitPrior(); err != nil {
		return err
	}
	f.regions = regions
	if len(regions) == 0 {
		f.regions = []region{newRegion(f.broad, 0)}
	}
	f.openRound(firstPower)
	return nil
}

func (f *fitter) fitPrior() error {
	coordinates := f.posterior.Coordinates()
	draws, err := drawMany(f.posterior, f.rng, priorPoints, f.posterior.DrawPrior)
	if err != nil {
		return err
	}
	points := make([][]float64, len(draws))
	for i, p := range draws {
		points[i] = p.X
	}
	plain := density.Single(coordinates, points[0], linalg.Diagonal(spreads(coordinates)))
	f.broad = density.Fit(plain, points, 1, f.rng).Scaled(broadTails, 1)
	return nil
}

func (f *fitter) openRound(power float64) {
	n := len(f.posterior.Coordinates())
	regions := math.Sqrt(float64(max(1, len(f.within(mattersWithin)))))
	smallest := smallestRound(n)
	if f.group > 1 {
		smallest = max(smallestRound(n-len(f.fast)), 2*smallest/float64(f.group))
	}
	f.source, f.roundSize = nil, f.wholeBatches(min(max(int(regions*smallest), f.calls/roundGrowth), mostArchived/2/f.group))
	f.archive.rounds = append(f.archive.rounds, round{proposal: f.blend(power)})
}

// within returns the regions whose log mass is within so many nats of the greatest.
func (f *fitter) within(nats float64) []region {
	greatest := math.Inf(-1)
	for _, r := range f.regions {
		greatest = max(greatest, r.logMass)
	}
	return slices.DeleteFunc(slices.Clone(f.regions), func(r region) bool { return r.logMass < greatest-nats })
}

// gaussians describes the regions that matter, heaviest first.
func (f *fitter) gaussians() (gaussians []gaussian) {
	regions := slices.SortedStableFunc(slices.Values(f.within(mattersWithin)), func(a, b region) int { return cmp.Compare(b.logMass, a.logMass) })
	total, rng := 0.0, framework.NewStream(0)
	for _, r := range regions {
		total += math.Exp(r.logMass - regions[0].logMass)
	}
	for _, r := range regions {
		gaussians = append(gaussians, f.gaussianOf(r.fit, rng, math.Exp(r.logMass-regions[0].logMass)/total))
	}
	return gaussians
}

// step evaluates one batch, and refits if that ends a round.
func (f *fitter) step() error {
	r := &f.archive.rounds[len(f.archive.rounds)-1]
	if f.source == nil {
		var gaussians []gaussian
		if f.group > 1 {
			gaussians = f.gaussians()
		}
		f.source = newSource(r.proposal, f.speeds, gaussians)
	}
	var points []Point
	for range min(f.roundSize-len(r.points)/f.group, batchesInStep*f.Batch) {
		group, tries := f.source.draw(f.rng)
		for _, x := range group {
			points = append(points, Point{X: x})
		}
		r.tries += tries * f.group
	}
	if err := f.posterior.Evaluate(points); err != nil {
		return err
	}
	r.points, f.calls = append(r.points, points...), f.calls+len(points)/f.group
	if len(r.points) == f.roundSize*f.group {
		f.drawnInside = float64(len(r.points)) / float64(r.tries)
		f.endRound()
	}
	return nil
}

func (f *fitter) endRound() {
	n := len(f.posterior.Coordinates())
	f.archive.close()
	f.efficiency, f.paretoK = 0, math.Inf(1)
	unsure := math.Inf(1)
	if last := f.archive.lastLogWeights(f.group); !math.IsInf(vec.Greatest(last), -1) {
		f.efficiency, f.paretoK = effectiveSize(relative(last))/float64(f.roundSize), psis.ShapeOf(last)
	}
	if logs := f.archive.logWeights(); len(logs) > 0 {
		f.logZ = floats.LogSumExp(logs)
		weights, thin := relative(logs), f.thinlyCovered()
		floats.Scale(1/floats.Sum(weights), weights)
		f.uncovered = max(floats.Dot(weights, thin), f.uncovered/uncoveredFading)
		unsure = doubtInVariances(f.archive.points, weights, thin)
		var shares []share
		f.regions, shares = deal(f.rng, f.regions, f.archive.points, logs)
		for k := range f.regions {
			f.regions[k].refit(f.rng, shares[k])
		}
		if effectiveSize(relative(logs)) > pointsForFit(n) {
			f.regions = f.within(droppedBeyond)
		}
	}
	if f.efficiency < wildEfficiency || f.paretoK > psis.Reliable && f.uncovered > toleratedUncovered {
		f.struggled = f.calls
	}
	f.good = f.learnedEnough() && (unsure < toleratedDoubt || f.calls*f.group > mostFitCalls(n)*2/3)
	f.done = f.good || float64(f.calls)*math.Sqrt(float64(f.group)) > float64(mostFitCalls(n))
	f.openRound(learningPower)
}

// thinlyCovered is 1 for each point at which the last proposal was far too thin, and else 0.
func (f *fitter) thinlyCovered() []float64 {
	proposal, thin := f.archive.logProposals[len(f.archive.logProposals)-1], make([]float64, len(f.archive.points))
	limit := f.logZ + math.Log(max(thinBy, thinByEfficiency/f.efficiency)/f.drawnInside)
	for i, p := range f.archive.points {
		if p.LogDensity-proposal[i] > limit {
			thin[i] = 1
		}
	}
	return thin
}

// doubtInVariances is the most that is in doubt of any coordinate's variance: its relative standard error, and the share of
// it that is thinly covered. A long tail of little mass shows here first. Far points are clipped, so that a Cauchy has one too.
func doubtInVariances(points []Point, weights, thin []float64) (doubt float64) {
	shares, typical := make([]float64, len(points)), resample(framework.NewStream(0), points, weights, quantilePoints)
	for i := range points[0].X {
		values := make([]float64, len(typical))
		for j, x := range typical {
			values[j] = x[i]
		}
		slices.Sort(values)
		median, farthest := values[len(values)/2], clippedBeyond*(values[len(values)*3/4]-values[len(values)/4])
		for j, p := range points {
			offset := min(math.Abs(p.X[i]-median), farthest)
			shares[j] = weights[j] * offset * offset
		}
		doubt = max(doubt, (floats.Norm(shares, 2)+floats.Dot(shares, thin))/floats.Sum(shares))
	}
	return doubt
}

// learnedEnough weighs the calls spent against those that the draws will take. Uncovered mass is the near end of a
// tail that goes on unseen, so it buys more rounds; the more so where the posterior has needed many components.
func (f *fitter) learnedEnough() bool {
	regions, components := f.within(mattersWithin), 0
	for _, r := range regions {
		components += len(r.fit.Components)
	}
	n := len(f.broad.Coordinates)
	if f.calls*f.group < callsForComponent(n)*min(components-len(regions), mostComponents) ||
		f.calls < min(afterStruggle*f.struggled, mostFitCalls(n)/2/f.group) {
		return false
	}
	doubt := 1 + f.uncovered*math.Sqrt(float64(min(components, mostComponents)))/toleratedUncovered
	tame := f.paretoK < psis.Reliable || f.uncovered < toleratedUncovered/10
	return tame && f.efficiency*float64(f.calls) > doubt*nominalDraws*min(1, 2*(1-f.efficiency))
}

func (f *fitter) State(a *framework.Archive) {
	coordinates := f.posterior.Coordinates()
	listState(a, &f.regions, func(r *region) { r.state(a, coordinates) })
	if a.Loading() {
		f.source, f.broad = nil, density.New(coordinates)
	}
	f.broad.State(a)
	f.archive.state(a, coordinates)
	a.Int(&f.calls, &f.roundSize, &f.struggled)
	a.Float(&f.efficiency, &f.paretoK, &f.logZ, &f.uncovered, &f.drawnInside)
	a.Bool(&f.done, &f.good)
}
