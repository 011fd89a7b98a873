package summary

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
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
	// curable is set if more draws may lift it.
	curable bool
}

func (f Finding) String() string { return strings.TrimSpace(f.Problem + " " + f.Advice) }

// note adds a finding. The serious ones come first.
func (s *Summary) note(serious bool, advice, format string, args ...any) {
	s.add(Finding{Advice: advice, Serious: serious}, format, args...)
}

// noteShortfall is note for a finding that more draws may lift, so that a run with a target goes on.
func (s *Summary) noteShortfall(serious bool, advice, format string, args ...any) {
	s.add(Finding{Advice: advice, Serious: serious, curable: true}, format, args...)
}

func (s *Summary) add(finding Finding, format string, args ...any) {
	finding.Problem = fmt.Sprintf(format, args...)
	for _, arg := range args {
		if values, ok := arg.(culprits); ok {
			s.Named = append(s.Named, values[:min(len(values), namedCulprits)]...)
		}
	}
	at := slices.IndexFunc(s.Findings, func(f Finding) bool { return finding.Serious && !f.Serious })
	if at < 0 {
		at = len(s.Findings)
	}
	s.Findings = slices.Insert(s.Findings, at, finding)
}

func (s *Summary) judge(run *store.Run) {
	s.judgeSearch()
	judged := s.Draws >= diagnostics.FewestDraws
	switch {
	case s.Draws == 0 && s.Status.State == store.Running:
		s.note(false, "They can be read from the first checkpoint after the warm-up; "+
			"[checkpoint] every says how often those come.", "The run has saved no draws yet.")
	case s.Draws == 0:
		s.note(false, s.moreDraws(), "The run has no draws yet.")
	case !judged:
		s.note(false, s.moreDraws(), "With only %s a chain, R-hat and the effective sample size are not known.",
			humanize.Count(s.Draws, "draw"))
	default:
		s.judgeLadder()
		s.judgeValues(run)
		s.judgeTrajectories()
		s.judgeReach()
	}
	if judged && math.IsInf(s.ess, 1) && !s.troubled() {
		judged = false
		s.note(false, "Store derived values that stand for what they do together.", "The model's parameters mean nothing one by one.")
	}
	if judged && s.Record.Series() == 1 {
		judged = false
		advice := "Run several chains (chains = 4)."
		if s.Record.Sharded() {
			advice = "Summarise the folder that holds all the shards."
		}
		s.note(false, advice, "One chain cannot show whether others would agree with it, so R-hat is not known.")
	}
	s.judgeModes()
	if s.NaNs > 0 {
		s.note(false, "If the density is not truly zero there, mend the model or bound the parameters.",
			"The model gave NaN or +Inf %s, first at %s; such points were rejected.", humanize.Count(s.NaNs, "time"), s.NaNPoint)
	}
	for _, flaw := range s.Record.Flaws {
		s.note(true, "Start a new run in another directory.", "%s.", strings.TrimSuffix(flaw, "."))
	}
	for _, message := range slices.Concat(run.Notices, s.Record.Warnings) {
		s.note(false, "", "%s", strings.TrimSuffix(message, ".")+".")
	}
	switch {
	case s.troubled():
		s.Verdict = NotConverged
	case judged:
		s.Verdict = Converged
	default:
		s.Verdict = NotKnown
	}
}

func (s *Summary) troubled() bool { return len(s.Findings) > 0 && s.Findings[0].Serious }

// NeedsDraws reports whether the run has not converged, and only for reasons that more draws may lift.
func (s *Summary) NeedsDraws() bool {
	return s.troubled() && !slices.ContainsFunc(s.Findings, func(f Finding) bool { return f.Serious && !f.curable })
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
	return fmt.Sprintf("Converged%s: the chains agree (R-hat at most %.3f), and every ESS is at least %s.",
		soFar, s.rhat, whole(math.Floor(s.ess)))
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
		advice = fmt.Sprintf("Temperatures %d and %d swap with a chance of only %.2g. ", weakest+1, weakest+2, rate) +
			remedies(s.moreTemperatures(),
				provided(len(s.config.Sampler.Options) > 0, "leave out the ladder's options and let temper choose"))
	}
	switch {
	case s.RoundTrips == 0 && s.Search() != nil && s.Search().Good:
		s.note(false, advice, "The ladder made no round trips, so it adds nothing to the search for modes.")
	case s.RoundTrips == 0:
		s.noteShortfall(true, advice, "The ladder made no round trips, so the weights of any separate modes are not known.")
	case idle > 0:
		s.note(false, advice, "%d of the %d chains made no round trip of the ladder.", idle, len(s.Tallies))
	}
}
