package summary

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
)

// Comparison weighs models against the one with the most evidence. Its runs are in the order given.
type Comparison struct {
	Best     string      `json:"best"`
	Runs     []contender `json:"runs"`
	Warnings []string    `json:"warnings"`
}

type contender struct {
	Run   string  `json:"run"`
	LogZ  float64 `json:"log_z"`
	Error float64 `json:"error"`
	// LogFactor is the log of this model's evidence over the best one's.
	LogFactor      float64 `json:"log_bayes_factor"`
	LogFactorError float64 `json:"log_bayes_factor_error"`
	Factor         float64 `json:"bayes_factor"`
	// Probability takes the models to be equally likely beforehand.
	Probability float64 `json:"probability"`
	Converged   bool    `json:"converged"`
}

// Compare gives the Bayes factors between runs. A run without evidence, or of other observations, is a [framework.InputError].
func Compare(runs []*Summary) (*Comparison, error) {
	best := runs[0]
	for _, s := range runs {
		if s.Record.PriorOnly() {
			return nil, framework.Invalid("", "%s holds draws from the prior alone, so it explains no data", s.Dir)
		}
		if s.Evidence == nil {
			return nil, framework.Invalid("", "%s has no evidence to compare: %s", s.Dir, s.NoEvidence)
		}
		if s.logZOfData() > best.logZOfData() {
			best = s
		}
	}
	c := &Comparison{Best: best.Dir, Warnings: []string{}}
	total := 0.0
	for i, s := range runs {
		for _, other := range runs[:i] {
			if err := checkSameObservations(other, s); err != nil {
				return nil, err
			}
		}
		r := contender{Run: s.Dir, LogZ: s.logZOfData(), Error: s.Evidence.Error, Converged: s.Verdict == Converged}
		r.LogFactor = r.LogZ - best.logZOfData()
		r.Factor = math.Exp(r.LogFactor)
		if s != best {
			r.LogFactorError = math.Hypot(r.Error, best.Evidence.Error)
		}
		c.Runs, total = append(c.Runs, r), total+r.Factor
		if s.Record.Observed == nil && (s.Record.Hashes["data"] == "") != (best.Record.Hashes["data"] == "") {
			c.Warnings = append(c.Warnings, fmt.Sprintf("It is not known what %s observes. "+
				"A Bayes factor means something only if both models explain the same observations.", s.Dir))
		}
		if !r.Converged {
			c.Warnings = append(c.Warnings, s.doubtOfEvidence())
		}
	}
	for i := range c.Runs {
		c.Runs[i].Probability = c.Runs[i].Factor / total
	}
	return c, nil
}

// logZOfData is the log evidence on the data's own scale.
func (s *Summary) logZOfData() float64 {
	logZ := s.Evidence.LogZ
	for _, o := range s.Record.Observed {
		logZ += o.OmittedLogJacobian
	}
	return logZ
}

// checkSameObservations goes by the data files where a model does not say what it observes.
func checkSameObservations(a, b *Summary) error {
	const why = "a Bayes factor compares two models of the same observations"
	if a.Record.Observed == nil || b.Record.Observed == nil {
		x, y := a.Record.Identity["model.data"], b.Record.Identity["model.data"]
		sameValues := x != "" && x == y
		if x, y := a.Record.Hashes["data"], b.Record.Hashes["data"]; x != "" && y != "" && x != y && !sameValues {
			return framework.Invalid("", "%s and %s were given different data, and %s; give both one file", a.Dir, b.Dir, why)
		}
		return nil
	}
	return CheckSameObserved(a.Dir, b.Dir, a.Record.Observed, b.Record.Observed, why)
}

// CheckSameObserved refuses two runs whose models say that they observe different things, and says why that matters.
func CheckSameObserved(a, b string, byA, byB []framework.Observed, why string) error {
	x, y := addUpObserved(byA), addUpObserved(byB)
	// Two columns of 0 and 1 may hold the same values by chance, but then have other names and another order.
	if maps.Equal(x.values, y.values) && (x.placed == y.placed || x.text == y.text) {
		return nil
	}
	if x.text == y.text {
		y.text = "other " + strings.TrimLeft(y.text, "0123456789 ")
	}
	return framework.Invalid("", "%s and %s observe different things: the first %s, and the second %s; %s",
		a, b, x.text, y.text, why)
}

// observations are all that a run observes, however they are divided among columns and statements.
type observations struct {
	values map[framework.Measure]uint64
	placed uint64
	text   string
}

func addUpObserved(all []framework.Observed) observations {
	sum := observations{values: map[framework.Measure]uint64{}}
	var texts []string
	for _, o := range all {
		sum.values[o.Measure] += o.Digest
		sum.placed += o.PlacedDigest
		texts = append(texts, fmt.Sprintf("%d %s values of %q", o.Count, o.Measure, o.Name))
	}
	slices.Sort(texts)
	sum.text = strings.Join(texts, " and ")
	return sum
}

// WriteText writes the comparison for a person to read, best first.
func (c *Comparison) WriteText(out io.Writer) error {
	runs := slices.Clone(c.Runs)
	slices.SortStableFunc(runs, func(a, b contender) int { return cmp.Compare(b.LogZ, a.LogZ) })
	table := Table{Header: []string{"run", "log Z", "log Bayes factor", "odds against", "probability"}, Words: 1}
	for i, r := range runs {
		row := []string{humanize.Printable(r.Run), plusMinus(r.LogZ, r.Error), "0", unknown, fixed(r.Probability, 3)}
		if i > 0 {
			row[2], row[3] = plusMinus(r.LogFactor, r.LogFactorError), odds(-r.LogFactor)
		}
		table.Rows = append(table.Rows, row)
	}
	w := new(strings.Builder)
	humanize.Paragraph(w, "", "Bayes factors against "+c.Best+". The probabilities take the models to be equally likely beforehand.")
	table.write(w)
	w.WriteByte('\n')
	humanize.Paragraph(w, "", conclusion(runs[0], runs[1]))
	return writeWarned(out, w, c.Warnings)
}

func odds(logFactor float64) string {
	switch {
	case logFactor > math.Log(1e6):
		return fmt.Sprintf("10^%.0f to 1", logFactor/math.Ln10)
	case logFactor > math.Log(10):
		return whole(math.Exp(logFactor)) + " to 1"
	}
	return fixed(math.Exp(logFactor), 1) + " to 1"
}

// conclusion follows the scale of Kass and Raftery, "Bayes Factors" (1995).
func conclusion(best, next contender) string {
	strength := "very strongly"
	switch gap := -next.LogFactor; {
	case gap <= 2*next.LogFactorError:
		return fmt.Sprintf("%s and %s cannot be told apart within the errors.", best.Run, next.Run)
	case gap < 1:
		strength = "only slightly"
	case gap < 3:
		strength = "moderately"
	case gap < 5:
		strength = "strongly"
	}
	return fmt.Sprintf("The data %s favour %s over %s.", strength, best.Run, next.Run)
}
