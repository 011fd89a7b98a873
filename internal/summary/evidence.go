package summary

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// findEvidence takes the sampler's evidence, or else one that was kept with the run.
func (s *Summary) findEvidence(run *store.Run) {
	s.Evidence = framework.CombineEvidence(run.Tallies)
	if plan := run.Record.Plan; plan != nil && plan.NoEvidence != "" {
		s.Evidence, s.NoEvidence = nil, plan.NoEvidence
	} else if s.Evidence == nil {
		s.NoEvidence = "there are too few draws" + provided(s.Status.State != store.Finished, " so far")
		for _, chain := range run.Tallies {
			s.NoEvidence = cmp.Or(chain.NoEvidence, s.NoEvidence)
		}
	}
	if s.Evidence != nil {
		s.Evidence.Error = math.Hypot(s.Evidence.Error, s.Record.PriorError)
	} else if bridged, kept := run.Bridged(); kept {
		s.SetBridged(bridged)
	}
}

// SetBridged gives the run an evidence that was worked out from its draws.
func (s *Summary) SetBridged(b store.Bridged) {
	s.Evidence = &framework.Evidence{LogZ: b.LogZ, Error: math.Hypot(b.Error, s.Record.PriorError), Noise: b.Error, Thermodynamic: math.NaN()}
	s.bridged, s.NoEvidence = &b, ""
}

func (s *Summary) evidenceFacts() []Fact {
	switch {
	case s.Evidence != nil:
		return []Fact{{"Evidence", s.evidenceText()}}
	case s.Tempered() || s.Search() != nil:
		return []Fact{{"Evidence", "not known, as " + s.NoEvidence}}
	}
	return nil
}

func (s *Summary) evidenceText() string {
	e := s.Evidence
	text := "log Z = " + plusMinus(e.LogZ, e.Error)
	if s.bridged != nil {
		return text + " (by bridge sampling, in " + humanize.Count(s.bridged.Evaluations, "model call") + ")"
	}
	return text + provided(s.Tempered(), " (thermodynamic integration gives "+toError(e.Thermodynamic, e.Error)+")")
}

func (s *Summary) judgeLogZTarget() {
	const unmet = "The [stop] target (an error of log Z under %g) is not met: %s."
	switch target := s.config.Stop.LogZ; {
	case target == 0:
	case s.Evidence == nil:
		s.note(true, "", unmet, target, s.NoEvidence)
	case s.Evidence.Error >= target:
		s.note(true, s.moreDraws(), unmet, target, "the error is "+significant(s.Evidence.Error))
	}
}

func (s *Summary) doubtOfEvidence() string {
	return fmt.Sprintf("%s is not known to have converged, so its evidence may be off by more than its error. %s",
		s.Dir, s.Findings[0].Problem)
}

// EvidenceReport is a run's evidence alone.
type EvidenceReport struct {
	LogZ  float64 `json:"log_z"`
	Error float64 `json:"error"`
	// Method is "sampler" or "bridge", and Evaluations counts the calls that were made after the run.
	Method      string   `json:"method"`
	Evaluations int      `json:"evaluations"`
	Converged   bool     `json:"converged"`
	Warnings    []string `json:"warnings"`

	text string
}

// EvidenceReport describes the evidence of a run that has one.
func (s *Summary) EvidenceReport() EvidenceReport {
	r := EvidenceReport{LogZ: s.Evidence.LogZ, Error: s.Evidence.Error, Method: "sampler", Converged: s.Verdict == Converged,
		Warnings: []string{}, text: s.evidenceText()}
	if s.bridged != nil {
		r.Method, r.Evaluations = "bridge", s.bridged.Evaluations
	}
	if !r.Converged {
		r.Warnings = append(r.Warnings, s.doubtOfEvidence())
	}
	return r
}

// WriteText writes the report for a person to read.
func (r EvidenceReport) WriteText(out io.Writer) error {
	w := new(strings.Builder)
	humanize.Paragraph(w, "", r.text)
	return writeWarned(out, w, r.Warnings)
}
