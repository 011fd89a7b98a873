package recheck

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// An integer that never moved may be determined by the data, or only stuck: its other values may
// hold most of the posterior, and need the other parameters to move with them. So each is tried at
// stored draws x. The odds of a value k' against k are the mean of exp(r), where
//
//	r = log p(k', x) − log p(k, x),
//
// and k' is ruled out if that mean is small and the spread of r hides no rare large term.

const integerDraws = 64 // of each chain

// determinedIntegers lists the places of the integers that are the same in all the draws, and whose other
// values are ruled out. An integer of a wide range has only its two neighbours tried.
func determinedIntegers(model framework.Model, draws [][]float64) (determined []int, err error) {
	const fewValues = 10
	var base []*framework.Point
	place := 0
	for _, param := range model.Spec().Params {
		for entry := 0; param.Kind == framework.Integer && entry < param.Size(); entry++ {
			at := place + entry
			k := draws[0][at]
			if slices.ContainsFunc(draws, func(x []float64) bool { return x[at] != k }) {
				continue
			}
			if base == nil {
				if base, err = evaluateWith(model, draws, at, k); err != nil {
					return nil, err
				}
			}
			lower, upper := param.Bounds(entry)
			if upper-lower >= fewValues {
				lower, upper = max(lower, k-1), min(upper, k+1)
			}
			alone := true
			for i := 0.0; alone && i <= upper-math.Ceil(lower); i++ {
				if other := math.Ceil(lower) + i; other != k {
					moved, err := evaluateWith(model, draws, at, other)
					if err != nil {
						return nil, err
					}
					alone = ruledOut(base, moved)
				}
			}
			if alone {
				determined = append(determined, at)
			}
		}
		place += param.Size()
	}
	return determined, nil
}

// evaluateWith evaluates each draw with one of its values replaced.
func evaluateWith(model framework.Model, draws [][]float64, place int, value float64) ([]*framework.Point, error) {
	points := make([]*framework.Point, len(draws))
	for i, x := range draws {
		points[i] = framework.NewPoint(model.Spec())
		copy(points[i].X, x)
		points[i].X[place] = value
	}
	return points, framework.EvaluateAll(model, points)
}

// ruledOut judges another value of an integer from the same draws with and without it.
func ruledOut(base, moved []*framework.Point) bool {
	const (
		// The chain never moved, so the plain mean is smaller than this already. The tails decide.
		negligible = -3
		// Where k' frees a parameter, r is χ² and so skewed, and the room gained may be a factor of e²⁰.
		skewed, mostRoom = 1, 20
		// A misfit that varies more than this comes from parameters that the data do not hold, such as the
		// slope of a term that is switched off. It must then stay so many standard deviations from a fit.
		loose, farEnough = 1.5, 5
		// Spreads smaller than this are noise.
		steady = 0.01
	)
	var prior, ratio []float64
	allowed := false // a prior that allows k' at no draw may allow it elsewhere
	for i, p := range moved {
		allowed = allowed || p.LogPrior > math.Inf(-1)
		if p.LogPrior+p.LogLike > math.Inf(-1) {
			prior, ratio = append(prior, p.LogPrior-base[i].LogPrior), append(ratio, p.LogLike-base[i].LogLike)
		}
	}
	if len(ratio) < 3 {
		return len(ratio) == 0 && allowed
	}
	// A prior that depends on the integer, as a spike and slab does, says only that the other
	// parameters would have to move. It cannot count against k'.
	depends := stat.StdDev(prior, nil) > steady
	misfit := make([]float64, len(ratio))
	for i := range ratio {
		if !depends || prior[i] > 0 {
			ratio[i] += prior[i]
		}
		misfit[i] = math.Sqrt(max(-2*ratio[i], 0))
	}
	// The misfit u = √(−2r) is near normal, and then the mean of exp(−u²/2) is at most this.
	mean, sd := stat.MeanStdDev(misfit, nil)
	logOdds := -mean * mean / (2 * (1 + sd*sd))
	if stat.StdDev(ratio, nil) > steady && stat.Skew(ratio, nil) > skewed {
		logOdds += mostRoom
	}
	return logOdds < negligible && (sd < loose || mean > farEnough*sd)
}

// Integers lists the places of the integers that never moved in a series, and whose other values are ruled out.
func Integers(model framework.Model, run *store.Run, series int) ([]int, error) {
	run = run.Every((run.Rows(store.Kept) + integerDraws - 1) / integerDraws)
	points, err := readPoints(run, series, run.Rows(store.Kept))
	if err != nil {
		return nil, err
	}
	draws := make([][]float64, len(points))
	for i, p := range points {
		draws[i] = p.X
	}
	return determinedIntegers(model, draws)
}
