package report

import (
	"math"
	"math/cmplx"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework/psis"
	"temper.example/temper/internal/responses"
)

// observation is one value of a response, beside what the model says of it.
type observation struct {
	// index is its place in the response, and row its row of the data or -1; both count from 0.
	index, row int
	observed   float64
	replicates []float64
	// low and high bound the central 90% of the replicates.
	mean, low, median, high float64
	// These are as if it had been left out of the fit, where the model gives log likelihoods. rank is the
	// share of predictions below it, with ties split at random, and residual is the normal score of that.
	rank, residual, logDensity float64
	// leftOut says that they can be relied on to be.
	leftOut bool
}

// response is something that the model observes.
type response struct {
	responses.Sampled
	observations []observation
	covariates   []covariate
}

func newResponse(s responses.Sampled, priorOnly bool) *response {
	r, rng := &response{Sampled: s}, rand.New(rand.NewPCG(1, 1))
	middle := direction(s.Observed, s.Period)
	for i, index := range s.Index {
		o := observation{index: index, row: -1, logDensity: math.NaN()}
		if len(s.Rows) == len(s.Index) {
			o.row = s.Rows[i]
		}
		var weights []float64
		if s.LogLike != nil && !priorOnly {
			weights = o.leaveOut(s.LogLike[i])
		}
		if r.simulated() {
			o.observed, o.replicates = s.Observed[i], s.Replicates[i]
			if notFinite(o.observed) || slices.ContainsFunc(o.replicates, math.IsNaN) {
				continue
			}
			o.unwind(s.Period, middle)
			o.compare(weights, rng.Float64())
		}
		r.observations = append(r.observations, o)
	}
	r.covariates = r.findCovariates()
	return r
}

func (r *response) simulated() bool { return r.Observed != nil && r.Replicates != nil }

func (r *response) binary() bool {
	other := func(x float64) bool { return x != 0 && x != 1 }
	return r.Classes == nil && r.Whole && !slices.ContainsFunc(r.observations, func(o observation) bool {
		return other(o.observed) || slices.ContainsFunc(o.replicates, other)
	})
}

// column lists one figure of each observation.
func (r *response) column(of func(observation) float64) []float64 {
	x := make([]float64, len(r.observations))
	for i, o := range r.observations {
		x[i] = of(o)
	}
	return x
}

func observedOf(o observation) float64 { return o.observed }
func meanOf(o observation) float64     { return o.mean }
func residualOf(o observation) float64 { return o.residual }

// leaveOut gives the weights that take the observation out of the posterior, or nil if there are none.
func (o *observation) leaveOut(logLikes []float64) []float64 {
	const fewestDraws, worstK = 25, 0.7
	if len(logLikes) < fewestDraws || slices.ContainsFunc(logLikes, notFinite) {
		return nil
	}
	if slices.Min(logLikes) == slices.Max(logLikes) {
		o.leftOut, o.logDensity = true, logLikes[0]
		return nil
	}
	weights := floats.ScaleTo(make([]float64, len(logLikes)), -1, logLikes)
	k := psis.Weights(weights, psis.TailLengthAt(len(weights), 1))
	top, sum := slices.Max(logLikes), 0.0
	for i, weight := range weights {
		sum += weight * math.Exp(logLikes[i]-top)
	}
	o.leftOut, o.logDensity = k < worstK, top+math.Log(sum)
	return weights
}

// direction is the mean of some angles.
func direction(angles []float64, period float64) float64 {
	var sum complex128
	for _, x := range angles {
		sum += cmplx.Rect(1, 2*math.Pi*x/period)
	}
	return cmplx.Phase(sum) * period / (2 * math.Pi)
}

// unwind cuts the circle of an angle opposite its prediction, which it takes within half a turn of middle.
func (o *observation) unwind(period, middle float64) {
	if period == 0 {
		return
	}
	centre := middle + math.Remainder(direction(o.replicates, period)-middle, period)
	o.observed = centre + math.Remainder(o.observed-centre, period)
	for i, x := range o.replicates {
		o.replicates[i] = centre + math.Remainder(x-centre, period)
	}
}

// compare gives the randomised quantile residual (Dunn and Smyth 1996), which is standard normal
// under a true model of any kind of outcome.
func (o *observation) compare(weights []float64, uniform float64) {
	most, n := central(0, o.replicates), float64(len(o.replicates))
	o.low, o.median, o.high = most.low, most.middle, most.high
	below, tied := 0.0, 1.0
	for i, x := range o.replicates {
		weight := 1.0
		if weights != nil {
			weight = n * weights[i]
		}
		if x < o.observed {
			below += weight
		} else if x == o.observed {
			tied += weight
		}
	}
	o.mean, o.rank = stat.Mean(o.replicates, nil), min(max(below+uniform*tied, 0.5), n+0.5)/(n+1)
	o.residual = distuv.UnitNormal.Quantile(o.rank)
}

// distance is how far x lies from the middle prediction, in lengths of the interval's arm on its side.
func (o observation) distance(x float64, whole bool) float64 {
	arm := o.high - o.median
	if x < o.median {
		arm = o.median - o.low
	}
	if whole {
		arm++
	}
	return math.Abs(x-o.median) / max(arm, math.SmallestNonzeroFloat64)
}

// chance is the share of the replicates that equal x.
func (o observation) chance(x float64) float64 {
	return float64(floats.Count(func(y float64) bool { return y == x }, o.replicates)) / float64(len(o.replicates))
}
