package summary

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Number is null in JSON unless it is finite.
type Number float64

// MarshalJSON keeps every digit.
func (n Number) MarshalJSON() ([]byte, error) { return appendNumber(nil, float64(n)), nil }

func appendNumber(text []byte, x float64) []byte {
	if !finite(x) {
		return append(text, "null"...)
	}
	return strconv.AppendFloat(text, x, 'g', -1, 64)
}

type runJSON struct {
	Converged  bool        `json:"converged"`
	Verdict    Verdict     `json:"verdict"`
	Warnings   []string    `json:"warnings"`
	State      store.State `json:"state"`
	StopReason *string     `json:"stop_reason"`

	Seed        uint64 `json:"seed"`
	Chains      int    `json:"chains"`
	Walkers     int    `json:"walkers"`
	Warmup      *int   `json:"warmup"`
	Draws       int    `json:"draws"`
	Evaluations int    `json:"evaluations"`
	Estimated   bool   `json:"estimated"`
	DroppedRows int    `json:"dropped_rows"`

	Seconds store.Seconds `json:"seconds"`
	Best    *bestPoint    `json:"best"`

	Acceptance  []Number `json:"acceptance"`
	Divergences int      `json:"divergences"`
	Saturated   int      `json:"saturated"`
	BFMI        []Number `json:"bfmi"`
	NaNs        int      `json:"nans"`
	NaNPoint    *string  `json:"nan_point"`

	Betas      []Number          `json:"betas"`
	SwapRates  []Number          `json:"swap_rates"`
	Barrier    Number            `json:"barrier"`
	RoundTrips *int              `json:"round_trips"`
	Search     *framework.Search `json:"search"`
	Peaks      *framework.Peaks  `json:"peaks"`
	ParetoK    Number            `json:"pareto_k"`
	Evidence   evidenceJSON      `json:"evidence"`
	Proposals  []moveJSON        `json:"proposals"`
}

type evidenceJSON struct {
	LogZ          Number  `json:"log_z"`
	Error         Number  `json:"error"`
	Noise         Number  `json:"noise"`
	Spacing       Number  `json:"spacing"`
	Thermodynamic Number  `json:"thermodynamic"`
	Reason        *string `json:"reason"`
}

type moveJSON struct {
	Name        string                 `json:"name"`
	Temperature int                    `json:"temperature"`
	Params      []string               `json:"params"`
	Acceptance  Number                 `json:"acceptance"`
	Steps       int                    `json:"steps"`
	Evaluations int                    `json:"evaluations"`
	Divergences int                    `json:"divergences"`
	Saturated   int                    `json:"saturated"`
	Tuning      map[string][][]float64 `json:"tuning"`
}

func orNull(text string) *string {
	if text == "" {
		return nil
	}
	return &text
}

func (s *Summary) runJSON() runJSON {
	nan := math.NaN()
	e := framework.Evidence{LogZ: nan, Error: nan, Noise: nan, Spacing: nan, Thermodynamic: nan}
	if s.Evidence != nil {
		e = *s.Evidence
	}
	steps := Steps(s.Tallies)
	j := runJSON{
		Converged: s.Verdict == Converged, Verdict: s.Verdict, State: s.Status.State, StopReason: orNull(s.Status.Message),
		Seed: s.Record.Seed, Chains: s.Record.Chains, Walkers: s.Record.Walkers(), Draws: s.Draws,
		Evaluations: s.Evaluations, Estimated: s.Estimated, Divergences: steps.Divergences, Saturated: steps.Saturated,
		DroppedRows: s.Record.DroppedRows, NaNs: s.NaNs, NaNPoint: orNull(s.NaNPoint), Barrier: Number(s.Barrier),
		Evidence: evidenceJSON{Number(e.LogZ), Number(e.Error), Number(e.Noise), Number(e.Spacing), Number(e.Thermodynamic),
			orNull(s.NoEvidence)},
		Warnings: []string{}, Acceptance: []Number{}, BFMI: []Number{}, Betas: []Number{}, SwapRates: []Number{},
		Proposals: []moveJSON{}, Seconds: s.seconds, Best: s.best,
	}
	k, _ := s.Weights()
	j.Search, j.Peaks, j.ParetoK = s.Search(), s.Peaks(), Number(k)
	if s.Record.Plan != nil {
		j.Warmup = &s.Record.Plan.Warmup
	}
	if s.Tempered() {
		j.RoundTrips = &s.RoundTrips
	}
	for _, finding := range s.Findings {
		j.Warnings = append(j.Warnings, finding.String())
	}
	for _, fraction := range s.BFMI {
		j.BFMI = append(j.BFMI, Number(fraction))
	}
	for i, t := range s.Temperatures {
		j.Acceptance, j.Betas = append(j.Acceptance, Number(Acceptance(t.Counts))), append(j.Betas, Number(t.Beta))
		if i < len(s.Temperatures)-1 {
			j.SwapRates = append(j.SwapRates, Number(t.SwapRate))
		}
		for m, move := range t.Moves {
			c := move.Counts
			j.Proposals = append(j.Proposals, moveJSON{
				move.Name, i + 1, s.movedBy(i, m), Number(Acceptance(c)), c.Steps, move.Evaluations, c.Divergences, c.Saturated,
				move.Tuning,
			})
		}
	}
	return j
}

// WriteJSON writes the summary as one object. The values, which may be millions, are written one
// by one and in their own order.
func (s *Summary) WriteJSON(out io.Writer) error { return s.writeWithParams(out, s.runJSON()) }

func (s *Summary) writeWithParams(out io.Writer, head any) error {
	text, err := json.MarshalIndent(head, "", "  ")
	if err != nil {
		return err
	}
	const flushAt = 1 << 16
	text = append(text[:len(text)-len("\n}")], ",\n  \"params\": {"...)
	separator := "\n    "
	for v := range s.Values() {
		text, separator = v.appendJSON(append(text, separator...)), ",\n    "
		if len(text) > flushAt {
			if _, err := out.Write(text); err != nil {
				return err
			}
			text = text[:0]
		}
	}
	_, err = out.Write(append(text, "\n  }\n}\n"...))
	return err
}

func (v Value) appendJSON(text []byte) []byte {
	text = append(appendString(text, v.Name()), ": {"...)
	if label := v.Label(); label != "" {
		text = append(appendString(append(text, `"label": `...), label), ", "...)
	}
	keys := [...]string{"mean", "sd", "q5", "median", "q95", "mcse_mean", "ess_bulk", "ess_tail", "rhat", "autocorrelation_length"}
	text = appendFields(text, keys[:], v.Mean, v.SD, v.Quantiles[0], v.Quantiles[1], v.Quantiles[2], v.MCSE, v.BulkESS,
		v.TailESS, v.RHat, v.Length)
	text = appendFields(text, []string{"best"}, v.summary.best.of(v))
	if bounds := v.summary.bounds; bounds != nil {
		text = appendFields(text, []string{"lower", "upper"}, bounds[v.number][:]...)
	}
	if all := v.summary.sensitivities; all != nil {
		text = appendFields(text, []string{"prior_sensitivity", "likelihood_sensitivity"},
			all[v.number].prior, all[v.number].likelihood)
	}
	if v.Modes != nil {
		var modes []string
		for _, mode := range v.Modes {
			modes = append(modes, fmt.Sprintf(`{"median": %v, "share": %v}`, mode.Median, mode.Share))
		}
		text = fmt.Appendf(text, `"modes": [%s], `, strings.Join(modes, ", "))
	}
	return fmt.Appendf(text, `"derived": %t, "circular": %t}`, v.Column.Derived, v.Column.Circle != nil)
}

func appendString(text []byte, s string) []byte {
	quoted, _ := json.Marshal(s) // a string always has an encoding
	return append(text, quoted...)
}

func appendFields(text []byte, keys []string, values ...float64) []byte {
	for i, x := range values {
		text = append(appendNumber(append(strconv.AppendQuote(text, keys[i]), ": "...), x), ", "...)
	}
	return text
}
