package summary

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/psis"
	"temper.example/temper/internal/humanize"
)

// notableWeight is the share of all importance weight above which one draw can move an estimate.
// Under it, a heavy Pareto tail is the shape of a bounded set of weights, and harmless.
// One of dominantWeight is a fault whatever the shape.
const notableWeight, dominantWeight = 0.01, 0.05

// Search is the run's search for modes, or nil if it made none.
func (s *Summary) Search() *framework.Search {
	if s.Record.Plan == nil {
		return nil
	}
	return s.Record.Plan.Search
}

// Weights pools the chains' importance weights. It gives the Pareto shape of their tail and the greatest one's
// share of them all, or NaN where the draws come from Markov moves.
func (s *Sampling) Weights() (paretoK, greatest float64) {
	var tail []float64
	count, sum, complete := 0, 0.0, math.Inf(-1)
	for _, chain := range s.Tallies {
		if w := chain.Weights; w != nil {
			count, sum, tail, complete = count+w.Count, sum+w.Sum, append(tail, w.Tail...), max(complete, w.Tail[0])
		}
	}
	if count == 0 {
		return math.NaN(), math.NaN()
	}
	slices.Sort(tail)
	first, _ := slices.BinarySearch(tail, complete) // below this, some chain has not kept its weights
	first = max(first, len(tail)-1-psis.TailLength(count))
	return psis.Shape(tail[first+1:], tail[first]), math.Exp(tail[len(tail)-1]) / sum
}

// searchFacts say what was searched, and what could still be missing.
func (s *Summary) searchFacts() (facts []Fact) {
	search := s.Search()
	if search == nil {
		return s.peaksFacts()
	}
	source, space := "draws from the prior", "the prior"
	if search.FromStarts {
		source, space = "starting points, as the prior cannot be drawn from,", "their range"
	}
	text := fmt.Sprintf("%s %s and %s found %s", whole(search.Draws), source,
		humanize.Count(search.Climbs, "climb"), humanize.Count(len(search.Modes), "separate mode"))
	if n := len(search.Modes); n > 1 {
		text += fmt.Sprintf(", with from %s to %s of the mass", percent(search.Modes[0].Share), percent(search.Modes[n-1].Share))
	}
	text += fmt.Sprintf(". A mode that dominates under %s of %s could be missing; sampler.search = %d would look ten times as hard",
		percent(3/float64(search.Draws)), space, tenfold(search.Draws))
	facts = append(facts, Fact{"Search", text})
	if k, greatest := s.Weights(); !math.IsNaN(greatest) {
		facts = append(facts, Fact{"Weights", fmt.Sprintf("Pareto k %s; the greatest is %s of them all", fixed(k, 2), percent(greatest))})
	}
	return facts
}

// tenfold is ten times n, to two digits.
func tenfold(n int) int {
	if n < 100 {
		return 10 * n
	}
	return 10 * tenfold(n/10)
}

func (s *Summary) judgeSearch() {
	search := s.Search()
	if search == nil {
		s.judgePeaks()
		return
	}
	wider := fmt.Sprintf("start a new run with sampler.search = %d", tenfold(search.Draws))
	if search.Flat {
		s.note(true, remedies("narrow the priors", "give the parameters an init near the peak"),
			"The likelihood was the same at all %s points that were searched, so any peak has been missed.", whole(search.Draws))
	}
	if search.AtBounds > 0 {
		s.note(true, remedies("use a prior that does not pile up at its bound", "give the model a gradient and use NUTS",
			provided(search.PriorReachesBounds, `set sampler.name = "parallel-tempering"`)),
			"About %s of the posterior lies within rounding of a bound, and the draws and the evidence leave it out.", percent(search.AtBounds))
	}
	if search.Unfinished {
		s.note(true, remedies(wider, "narrow the priors to one of the modes"),
			"The search was still finding modes when it reached its limit, after %s.", humanize.Count(search.Optima, "peak"))
	}
	if k, greatest := s.Weights(); k > psis.Reliable && greatest > notableWeight || greatest > dominantWeight && s.Draws >= 100 {
		s.note(true, remedies("take more draws", wider),
			"A few draws carry too much weight (Pareto k %.2f; one has %s), so the learned proposal misses part of the posterior.",
			k, percent(greatest))
	}
	if !search.Good {
		s.note(false, "", "No proposal could be learned that fits the whole posterior, so the chains went on with Markov moves.")
	}
}
