package summary

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// Sampling is what the chains have counted, taken together.
type Sampling struct {
	// Tallies holds each chain's own counts.
	Tallies     []framework.Tally
	Evaluations int
	NaNs        int
	NaNPoint    string
	// Temperatures runs from the coldest to the hottest.
	Temperatures []Temperature
	// Barrier is the sum of the swaps' rejection rates. A ladder needs about twice that many temperatures.
	Barrier    float64
	RoundTrips int
}

// Temperature covers one temperature of every chain.
type Temperature struct {
	// Beta is the mean over chains, each of which adapts its own ladder.
	Beta float64
	// SwapRate is the chance of a swap with the next hotter temperature.
	SwapRate float64
	// Counts covers the steps after the warm-up, or those in it until it is over.
	Counts framework.StepCounts
	Moves  []Move
}

// Move covers one proposal at one temperature of every chain.
type Move struct {
	Name string
	// Counts is as for [Temperature], and Evaluations also counts the warm-up.
	Counts      framework.StepCounts
	Evaluations int
	// Tuning holds each chain's values of each setting.
	Tuning map[string][][]float64
}

// Acceptance is the share of steps accepted, or NaN if there were none.
func Acceptance(counts framework.StepCounts) float64 {
	return counts.Acceptance / float64(counts.Steps)
}

// Steps counts the steps that gave the chains' draws, which on a ladder are those at the coldest temperature.
func Steps(tallies []framework.Tally) (steps framework.StepCounts) {
	for _, chain := range tallies {
		if len(chain.Temperatures) > 0 {
			steps.Add(chain.Temperatures[0].Counts())
		}
	}
	return steps
}

// Tempered reports whether the chains have ladders.
func (s *Sampling) Tempered() bool { return len(s.Temperatures) > 1 }

func addUp(tallies []framework.Tally) Sampling {
	s := Sampling{Tallies: tallies, Barrier: math.NaN()}
	for _, chain := range tallies {
		s.Evaluations += chain.Evaluations
		s.NaNs += chain.NaNs
		s.RoundTrips += chain.RoundTrips
		if s.NaNPoint == "" {
			s.NaNPoint = chain.NaNPoint
		}
	}
	if len(tallies) == 0 {
		return s
	}
	for t := range tallies[0].Temperatures {
		s.Temperatures = append(s.Temperatures, addUpTemperature(tallies, t))
	}
	if s.Tempered() {
		s.Barrier = 0
		for _, t := range s.Temperatures[:len(s.Temperatures)-1] {
			s.Barrier += 1 - t.SwapRate
		}
	}
	return s
}

func addUpTemperature(tallies []framework.Tally, t int) Temperature {
	var all Temperature
	var swaps, accepted float64
	for c, chain := range tallies {
		own := chain.Temperatures[t]
		all.Beta += (own.Beta - all.Beta) / float64(c+1)
		swaps, accepted = swaps+float64(own.Swaps), accepted+float64(own.Swaps)*own.SwapRate
		all.Counts.Add(own.Counts())
		warm := slices.ContainsFunc(own.Moves, func(move framework.MoveTally) bool { return move.Sampling.Steps > 0 })
		for m, move := range own.Moves {
			if m == len(all.Moves) {
				all.Moves = append(all.Moves, Move{Name: move.Name, Tuning: map[string][][]float64{}})
			}
			total := &all.Moves[m]
			total.Evaluations += move.Warmup.Evaluations + move.Sampling.Evaluations
			if warm {
				total.Counts.Add(move.Sampling)
			} else {
				total.Counts.Add(move.Warmup)
			}
			for name, values := range move.Tuning {
				total.Tuning[name] = append(total.Tuning[name], values)
			}
		}
	}
	all.SwapRate = accepted / swaps
	return all
}
