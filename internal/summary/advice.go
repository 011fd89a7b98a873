package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"temper.example/temper/internal/config"
	"temper.example/temper/internal/store"
)

// Advice leaves out what the run's config has tried already, and what it has no use for.

// remedies joins those that are not empty as one sentence.
func remedies(all ...string) string {
	text := strings.Join(slices.DeleteFunc(all, func(remedy string) bool { return remedy == "" }), ", or ")
	if text == "" {
		return ""
	}
	return string(unicode.ToUpper(rune(text[0]))) + text[1:] + "."
}

const mendNaNs = "Mend the model first: it gave NaN or +Inf, as noted below."

func provided(useful bool, remedy string) string {
	if useful {
		return remedy
	}
	return ""
}

func (s *Summary) moreDraws() string {
	switch s.Status.State {
	case store.Running:
		return "Let it run."
	case store.Finished:
		return "Raise draws and run it again; that extends the same chains."
	}
	return "Run the same command again to continue it."
}

// drawsFor is the advice for a run whose ESS is too small by a factor.
func (s *Summary) drawsFor(factor float64) string {
	if s.Status.State != store.Finished {
		return s.moreDraws()
	}
	return fmt.Sprintf("Run it again with draws = %.0f%s; that extends the same chains.",
		roundUp(float64(s.Draws)*1.5*factor), provided(s.config.Stop.ESS == 0, ", or a [stop] ess target"))
}

// roundUp rounds up to one significant digit.
func roundUp(x float64) float64 {
	unit := math.Pow10(exponent(x))
	return math.Ceil(x/unit) * unit
}

func (s *Summary) longerWarmup() string {
	return fmt.Sprintf("lengthen the warm-up (warmup = %.0f)", roundUp(max(3*float64(s.Record.Plan.Warmup), 1000)))
}

func (s *Summary) unstickAdvice() string {
	if s.NaNs > 0 {
		return mendNaNs
	}
	hasInit := slices.ContainsFunc(s.config.Params, func(p config.Param) bool {
		table, _ := p.Value.(map[string]any)
		return table["init"] != nil
	})
	return remedies(s.longerWarmup(), provided(s.config.Proposals != nil, "give the proposal smaller steps"),
		provided(!hasInit, "start the chains (init) where the density is high"))
}

func (s *Summary) agreementAdvice(rhat float64) string {
	switch {
	case rhat < driftingRHat:
		return "They mix slowly or are still settling: take more draws, and " + s.longerWarmup() + "."
	case s.Tempered():
		return "They may be in different modes. " + remedies(s.longerWarmup(), s.moreTemperatures(),
			provided(s.Temperatures[len(s.Temperatures)-1].Beta > 0, "make the hottest one hotter"))
	}
	return "They may be in different modes: " + s.tempering() + ". If they are still on their way, " + s.longerWarmup() + "."
}

func (s *Summary) moreTemperatures() string {
	return fmt.Sprintf("add temperatures (temperatures = %d)", 2*len(s.Temperatures))
}

func (s *Summary) tempering() string {
	return provided(!s.Tempered(), `try [sampler] name = "parallel-tempering"`)
}

// smallerSteps names the next target_acceptance to try, unless that is as high as is useful.
func (s *Summary) smallerSteps() string {
	tried, place := 0.0, ` in a [[proposal]] with name = "nuts"`
	for _, proposal := range s.config.Proposals {
		if target, ok := proposal.Options["target_acceptance"].(float64); ok {
			tried, place = max(tried, target), ""
		}
	}
	for _, target := range []float64{0.95, 0.99} {
		if target > tried {
			return fmt.Sprintf("raise target_acceptance (as to %g)%s", target, place)
		}
	}
	return ""
}
