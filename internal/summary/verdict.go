package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
)

// Verdict says whether the draws can be trusted.
type Verdict string

// The verdicts.
const (
	Converged    Verdict = "converged"
	NotConverged Verdict = "not converged"
	NotKnown     Verdict = "not known"
)

// Finding is something that the user should know.
type Finding struct {
	// Problem and Advice are whole sentences. Advice may be empty.
	Problem, Advice string
	// Serious is set if the finding rules out convergence.
	Serious bool
}

func (f Finding) String() string { return strings.TrimSpace(f.Problem + " " + f.Advice) }

const (
	enoughESS = 400 // below this R-hat and the ESS are themselves unreliable (Vehtari et al.)
	leastESS  = 100 // a lower [stop] target lowers the standard this far

	goodRHat, worstRHat = 1.01, 1.05

	// Sound models diverge now and then. A rate above this one means a region that the chains miss.
	strayDivergences  = 0.0025
	notableSaturation = 0.01
	lowBFMI, badBFMI  = 0.3, 0.2
)

func (s *Summary) note(serious bool, advice, format string, args ...any) {
	s.Findings = append(s.Findings, Finding{Problem: fmt.Sprintf(format, args...), Advice: advice, Serious: serious})
}

func (s *Summary) judge(notices []string) {
	judged := s.Draws >= diagnostics.FewestDraws
	switch {
	case s.Draws == 0:
		s.note(false, s.moreDraws(), "The run has no draws yet.")
	case !judged:
		s.note(false, s.moreDraws(), "%s a chain are too few for R-hat or an effective sample size.", count(s.Draws, "draw"))
	default:
		s.judgeTrajectories()
		s.judgeLadder()
		s.judgeValues()
	}
	if judged && s.Record.Series() == 1 {
		judged = false
		s.note(false, "Run several chains (chains = 4).", "One chain cannot show whether others would agree with it, so R-hat is not known.")
	}
	if s.NaNs > 0 {
		s.note(false, "If the density is not truly zero there, mend the model or bound the parameters.",
			"The model gave NaN or +Inf %s, first at %s; such points were rejected.", count(s.NaNs, "time"), s.NaNPoint)
	}
	for _, message := range slices.Concat(notices, s.Record.Warnings) {
		s.note(false, "", "%s", strings.TrimSuffix(message, ".")+".")
	}
	slices.SortStableFunc(s.Findings, func(a, b Finding) int { return weight(b) - weight(a) })
	switch {
	case len(s.Findings) > 0 && s.Findings[0].Serious:
		s.Verdict = NotConverged
	case judged:
		s.Verdict = Converged
	default:
		s.Verdict = NotKnown
	}
}

func weight(f Finding) int {
	if f.Serious {
		return 1
	}
	return 0
}

// Headline gives the verdict in one sentence.
func (s *Summary) Headline() string {
	soFar := ""
	if s.Status.State != store.Finished {
		soFar = " so far"
	}
	switch s.Verdict {
	case NotKnown:
		return "Convergence is not known."
	case NotConverged:
		return "Not converged" + soFar + ": do not rely on these estimates."
	}
	ess, rhat := math.Inf(1), 0.0
	for v := range s.Values() {
		if v.Role() == diagnostics.Judged {
			ess, rhat = min(ess, v.ESS()), max(rhat, v.RHat)
		}
	}
	return fmt.Sprintf("Converged%s: the chains agree (R-hat at most %.3f), and every ESS is at least %s.", soFar, rhat, whole(math.Floor(ess)))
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

// culprits counts the values that have one fault, and keeps the worst few.
type culprits struct {
	count int
	worst []culprit
}

type culprit struct {
	Value
	badness float64
}

func (c *culprits) add(v Value, badness float64) {
	const named = 3
	c.count++
	at := len(c.worst)
	for at > 0 && c.worst[at-1].badness < badness {
		at--
	}
	if at < named {
		c.worst = slices.Insert(c.worst, at, culprit{v, badness})
		c.worst = c.worst[:min(len(c.worst), named)]
	}
}

func (c *culprits) String() string {
	var names []string
	for _, v := range c.worst {
		names = append(names, printable(v.Name()))
	}
	if more := c.count - len(names); more > 0 {
		names = append(names, count(more, "other"))
	}
	last := len(names) - 1
	if last == 0 {
		return names[0]
	}
	return strings.Join(names[:last], ", ") + " and " + names[last]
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

func (s *Summary) judgeValues() {
	var stuck, apart, scarce, unmoved, notFinite culprits
	wanted := float64(enoughESS)
	if s.target.ESS > 0 {
		wanted = max(min(s.target.ESS, wanted), leastESS)
	}
	byChance := chanceRHat(s.Record.Series(), s.Size())
	judged, ess, rhat := 0, math.Inf(1), 0.0
	for v := range s.Values() {
		switch role := v.Role(); {
		case role == diagnostics.Frozen:
			stuck.add(v, 0)
		case role == diagnostics.Exempt && v.NotFinite:
			notFinite.add(v, 0)
		case role == diagnostics.Exempt && !v.Column.Derived:
			unmoved.add(v, 0)
		case role == diagnostics.Judged:
			judged, ess, rhat = judged+1, min(ess, v.ESS()), max(rhat, v.RHat)
			// Chance is no excuse when the draws are also too few.
			if v.RHat > worstRHat || v.RHat >= goodRHat && v.ESS() >= wanted/2 && v.RHat > byChance(v.ESS()) {
				apart.add(v, v.RHat)
			}
			if v.ESS() < wanted {
				scarce.add(v, -v.ESS())
			}
		}
	}
	const unstick = "Lengthen the warm-up, give the proposal smaller steps, or start the chains (init) where the density is high."
	if stuck.count > 0 {
		s.note(true, unstick, "A chain is stuck: it never moved in %v.", &stuck)
	}
	if unmoved.count > 0 {
		s.note(judged == 0, "That is right only if the posterior leaves no other value.", "Every draw of %v is the same.", &unmoved)
	}
	if apart.count > 0 {
		s.note(true, s.agreementAdvice(rhat), "The chains disagree about %v: R-hat reaches %s, and should be under %g.", &apart, fixed(apart.worst[0].badness, 3), goodRHat)
	}
	if scarce.count > 0 {
		// Among many estimates of an ESS, a few fall short by chance.
		serious := ess < max(wanted/2, leastESS) || scarce.count > judged/50
		advice := s.moreDraws()
		if rhat > 1.5 {
			advice = "" // length is not the trouble
		} else if s.Status.State == store.Finished {
			advice = fmt.Sprintf("Run it again with draws = %.0f, or a [stop] ess target; that extends the same chains.", roundUp(float64(s.Draws)*1.5*wanted/ess))
		}
		s.note(serious, advice, "There are few effective draws of %v: the ESS falls to %s, and should be at least %.0f.", &scarce, whole(math.Floor(ess)), wanted)
	}
	if judged > 0 && s.target.ESS > 0 {
		s.judgeTarget(ess, rhat)
	}
	if notFinite.count > 0 {
		s.note(false, "", "Some draws of %v are NaN or infinite, so there is no estimate.", &notFinite)
	}
}

// judgeTarget holds a run to its own standard.
func (s *Summary) judgeTarget(ess, rhat float64) {
	slack := 1.0
	if s.Draws*s.Record.Series() > diagnostics.Brisk.Exact {
		slack = 0.75 // the stop rule went by an estimate
	}
	if ess < slack*s.target.ESS || slack == 1 && s.target.RHat > 0 && rhat >= s.target.RHat {
		s.note(true, s.moreDraws(), "The [stop] target (ESS %s, R-hat under %g) is not met: the run has ESS %s and R-hat %s.",
			whole(s.target.ESS), s.target.RHat, whole(math.Floor(ess)), fixed(rhat, 3))
	}
}

func (s *Summary) agreementAdvice(rhat float64) string {
	switch {
	case rhat < 1.2:
		return "They mix slowly or are still settling: take more draws, and lengthen the warm-up."
	case s.Tempered():
		return "They may be in different modes: lengthen the warm-up, add temperatures, or make the hottest one hotter."
	}
	return `They may be in different modes: try [sampler] name = "parallel-tempering". If they are still on their way, lengthen the warm-up.`
}

// roundUp rounds up to one significant digit.
func roundUp(x float64) float64 {
	unit := math.Pow(10, math.Floor(math.Log10(x)))
	return math.Ceil(x/unit) * unit
}

func (s *Summary) judgeLadder() {
	if !s.Tempered() {
		return
	}
	idle := 0
	for _, chain := range s.Tallies {
		if chain.RoundTrips == 0 {
			idle++
		}
	}
	advice := "Take more draws, and check that the proposals move at every temperature."
	weakest := 0
	for i, t := range s.Temperatures[:len(s.Temperatures)-1] {
		if t.SwapRate < s.Temperatures[weakest].SwapRate {
			weakest = i
		}
	}
	if rate := s.Temperatures[weakest].SwapRate; rate < 0.1 {
		advice = fmt.Sprintf(`Temperatures %d and %d swap with a chance of only %.2g: add temperatures, or use ladder = "adaptive".`, weakest+1, weakest+2, rate)
	}
	switch {
	case s.RoundTrips == 0:
		s.note(true, advice, "The ladder made no round trips, so the weights of any separate modes are not known.")
	case idle > 0:
		s.note(false, advice, "%d of the %d chains made no round trip of the ladder.", idle, len(s.Tallies))
	}
}

func (s *Summary) judgeTrajectories() {
	var steps int
	if len(s.Temperatures) > 0 {
		for _, move := range s.Temperatures[0].Moves {
			if move.Counts.Divergences+move.Counts.Saturated > 0 {
				steps += move.Counts.Steps
			}
		}
	}
	cold := s.Cold()
	const reparameterise = "Reparameterise (write a hierarchical term as mu + tau * z, with z ~ normal(0, 1))"
	if rate := float64(cold.Divergences) / float64(steps); rate > strayDivergences && cold.Divergences > 1 {
		s.note(true, reparameterise+", or raise the proposal's target_acceptance.",
			"%s of %s trajectories (%s) ended in a divergence, so the chains miss part of the posterior.", whole(float64(cold.Divergences)), whole(float64(steps)), percent(rate))
	} else if cold.Divergences > 0 {
		s.note(false, "So few seldom bias the estimates; a higher target_acceptance should remove them.",
			"%s of %s trajectories ended in a divergence.", whole(float64(cold.Divergences)), whole(float64(steps)))
	}
	if rate := float64(cold.Saturated) / float64(steps); rate > notableSaturation {
		s.note(false, "That costs time but biases nothing: raise max_depth, or rescale the parameters.", "%s of trajectories hit the limit on tree depth.", percent(rate))
	}
	if least := s.leastBFMI(); least < lowBFMI {
		s.note(least < badBFMI, reparameterise+", or use priors with lighter tails.",
			"The chains explore the energy slowly: E-BFMI falls to %.2f, and should be at least %g.", least, lowBFMI)
	}
}

func (s *Summary) leastBFMI() float64 {
	least := math.NaN()
	for _, fraction := range s.BFMI {
		if fraction < least || math.IsNaN(least) {
			least = fraction
		}
	}
	return least
}
