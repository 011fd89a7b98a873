package summary

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
)

// culprits are the values that have one fault.
type culprits []Value

const namedCulprits = 3

// worstFirst orders them by a figure, the greatest first.
func (c culprits) worstFirst(badness func(Value) float64) {
	slices.SortStableFunc(c, func(a, b Value) int { return cmp.Compare(badness(b), badness(a)) })
}

func (s *Summary) valuesWith(fault func(Value) bool) (found culprits) {
	for v := range s.Values() {
		if fault(v) {
			found = append(found, v)
		}
	}
	return found
}

func (c culprits) String() string {
	return firstFew(len(c), namedCulprits, func(i int) string { return c[i].Title() })
}

// chanceRHat is the R-hat that chance alone gives one of many well-mixed values in about one run of
// a hundred. Over m half chains, (R² − 1)·ESS/m is near χ²/(m − 1) with m − 1 degrees of freedom,
// whose quantile is Wilson and Hilferty's. The function that it returns takes the ESS.
func chanceRHat(series, values int) func(ess float64) float64 {
	halves := 2 * float64(series)
	z := math.Sqrt2 * math.Erfcinv(0.01/float64(values)) // each value has a bulk and a folded R-hat
	a := 2 / (9 * (halves - 1))
	ratio := math.Pow(1-a+z*math.Sqrt(a), 3)
	return func(ess float64) float64 { return math.Sqrt(1 + ratio*halves/ess) }
}

// WantedESS is the least ESS that the verdict accepts.
func (s *Summary) WantedESS() float64 {
	return max(min(cmp.Or(s.config.Stop.ESS, enoughESS), enoughESS), leastESS)
}

func (s *Summary) judgeValues(run *store.Run) {
	wanted, ess, rhat := s.WantedESS(), s.ess, s.rhat
	byChance := chanceRHat(s.Record.Series(), s.Size())
	judged := func(v Value) bool { return v.Role() == diagnostics.Judged }
	stuck := s.valuesWith(func(v Value) bool { return v.Role() == diagnostics.Frozen })
	notFinite := s.valuesWith(func(v Value) bool { return v.Role() == diagnostics.Exempt && v.NotFinite })
	scarce := s.valuesWith(func(v Value) bool { return judged(v) && !(v.ESS() >= wanted) })
	apart := s.valuesWith(func(v Value) bool {
		// Chance is no excuse when the draws are also too few.
		own := cmp.Or(v.WithinESS, v.ESS())
		excused := min(own, v.ESS()) >= wanted/2 && v.RHat <= min(byChance(own/withinOptimism), worstRHat)
		return judged(v) && v.RHat >= goodRHat && !excused
	})
	astray := s.valuesWith(func(v Value) bool { return judged(v) && v.Stray })
	apart.worstFirst(func(v Value) float64 { return v.RHat })
	scarce.worstFirst(func(v Value) float64 { return -v.ESS() })
	if len(stuck) > 0 {
		s.note(true, s.unstickAdvice(), "A chain is stuck: %s never moved in %v.", s.stuckSeries(run, stuck[0]), stuck)
	}
	if len(apart) > 0 {
		s.noteShortfall(true, s.agreementAdvice(rhat), "The chains disagree about %v: R-hat reaches %s, and should be under %g.%s",
			apart, fixed(apart[0].RHat, 3), goodRHat, s.oddSeries(run, apart[0]))
	}
	if len(apart) == 0 && len(astray) > 0 {
		s.note(true, remedies(s.longerWarmup(), s.tempering()), "A few of the %d %ss stay far from the rest in %v.%s",
			s.Record.Series(), s.seriesNoun(), astray, s.oddSeries(run, astray[0]))
	}
	if s.transient > notableTransient {
		s.note(true, remedies("start a new run, and "+s.longerWarmup()),
			"The first draws were kept before the chains had reached the posterior, so they distort the means and the spreads.")
	}
	if len(apart)+len(astray)+len(scarce) == 0 && rhat >= goodRHat && s.config.Stop.ESS == 0 {
		s.note(false, "More draws would settle it.", "R-hat reaches %s: above the usual %g, "+
			"but no more than chance gives with this many values and effective draws.", fixed(rhat, 3), goodRHat)
	}
	if len(scarce) > 0 {
		// Among many estimates of an ESS, a few fall short by chance.
		serious := ess < max(wanted/2, leastESS) || len(scarce) > len(s.valuesWith(judged))/50
		advice := provided(rhat <= 1.5, s.drawsFor(wanted/ess)) // past that, length is not the trouble
		s.noteShortfall(serious, advice, "There are few effective draws of %v: the ESS falls to %s, and should be at least %.0f.", scarce,
			whole(math.Floor(ess)), wanted)
	}
	if target := s.config.Stop; target.ESS > 0 && (ess < target.ESS || target.RHat > 0 && rhat >= target.RHat) {
		s.note(true, s.moreDraws(), "The [stop] target (ESS %s, R-hat under %g) is not met: the run has ESS %s and R-hat %s.",
			whole(target.ESS), target.RHat, whole(math.Floor(ess)), fixed(rhat, 3))
	}
	s.judgeLogZTarget()
	if len(notFinite) > 0 {
		s.note(false, "", "Some draws of %v are NaN or infinite, so there is no estimate.", notFinite)
	}
}

// judgeModes describes the first value that has several modes, and names the others.
func (s *Summary) judgeModes() {
	modal := s.valuesWith(func(v Value) bool { return v.Modes != nil })
	if len(modal) == 0 {
		return
	}
	first, others := modal[0], modal[1:]
	s.Named = append(s.Named, modal[:min(len(modal), 1+namedCulprits)]...)
	closest := math.Inf(1)
	for i, mode := range first.Modes[1:] {
		closest = min(closest, mode.Median-first.Modes[i].Median)
	}
	places := firstFew(len(first.Modes), 6, func(i int) string {
		return percent(first.Modes[i].Share) + " near " + toError(first.Modes[i].Median, closest/100)
	})
	s.note(false, "A mean or an interval that spans modes misleads: see the marginals in `temper report`.",
		"The draws of %s fall in separate modes: %s.%s", first.Title(), places, provided(len(others) > 0,
			fmt.Sprintf(" So do those of %v.", others)))
}
