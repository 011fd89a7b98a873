package loo

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/summary"
)

// Comparison ranks runs by their scores. Its runs are in the order given.
type Comparison struct {
	Best     string      `json:"best"`
	Runs     []contender `json:"runs"`
	Warnings []string    `json:"warnings"`
}

type contender struct {
	Run        string  `json:"run"`
	Rank       int     `json:"rank"` // from 1
	ELPD       float64 `json:"elpd"`
	SE         float64 `json:"se"`
	Parameters float64 `json:"p_loo"`
	// Difference is this score less the best. Its error is taken observation by observation.
	Difference   float64 `json:"elpd_diff"`
	DifferenceSE float64 `json:"se_diff"`
	Reliable     bool    `json:"reliable"`
}

// Compare ranks scores. Those of other observations are a [framework.InputError].
func Compare(scores []*Score) (*Comparison, error) {
	ranked := slices.Clone(scores)
	slices.SortStableFunc(ranked, func(a, b *Score) int { return cmp.Compare(b.ELPD, a.ELPD) })
	best := ranked[0]
	c := &Comparison{Best: best.Dir, Warnings: []string{}}
	for _, s := range scores {
		if err := c.checkSameObservations(best, s); err != nil {
			return nil, err
		}
		differences, err := pair(s, best)
		if err != nil {
			return nil, err
		}
		r := contender{Run: s.Dir, Rank: 1 + slices.Index(ranked, s), ELPD: s.ELPD, SE: s.SE, Parameters: s.Parameters,
			Reliable: len(s.warnings()) == 0}
		// As in ArviZ, this variance has the divisor n, and that of a score n - 1.
		r.Difference, r.DifferenceSE = floats.Sum(differences), math.Sqrt(float64(len(differences))*stat.PopVariance(differences, nil))
		c.Runs, c.Warnings = append(c.Runs, r), append(c.Warnings, s.warnings()...)
	}
	return c, nil
}

// checkSameObservations goes by what the models say that they observe, and warns if one does not say.
func (c *Comparison) checkSameObservations(a, b *Score) error {
	refuse := func(what string) error {
		return framework.Invalid("", "%s and %s %s, so their scores cannot be compared", a.Dir, b.Dir, what)
	}
	x, y := a.observed(), b.observed()
	switch {
	case a.stated != nil && b.stated != nil:
		const why = "scores compare two models of the same observations"
		if err := summary.CheckSameObserved(a.Dir, b.Dir, a.stated, b.stated, why); err != nil {
			return err
		}
		if a.placedDigest() != b.placedDigest() {
			return refuse("have their observations in different orders")
		}
	case x != nil && y != nil && !slices.Equal(x, y):
		return refuse("observe different values")
	case (x == nil || y == nil) && a.record.Hashes["data"] != b.record.Hashes["data"]:
		c.Warnings = append(c.Warnings, fmt.Sprintf("%s and %s were given different data. "+
			"Their scores can be compared only if both observe the same values, in the same order.", a.Dir, b.Dir))
	}
	return nil
}

func (s *Score) placedDigest() (sum uint64) {
	for _, o := range s.stated {
		sum += o.PlacedDigest
	}
	return sum
}

// observed lays the observed values end to end, or is nil unless all are known.
func (s *Score) observed() (values []float64) {
	for _, o := range s.responses {
		if o.Observed == nil {
			return nil
		}
		values = append(values, o.Observed...)
	}
	return values
}

// pair takes b's density from a's for each observation or, if the two divide the data differently, for each row.
func pair(a, b *Score) ([]float64, error) {
	alike := func(x, y responses.Response) bool {
		return x.Terms.Size() == y.Terms.Size() && (x.Rows == nil || y.Rows == nil || slices.Equal(x.Rows, y.Rows))
	}
	sameValues := a.observed() == nil || b.observed() == nil || slices.Equal(a.observed(), b.observed())
	if slices.EqualFunc(a.responses, b.responses, alike) && (sameValues || len(a.responses) == 1) {
		return floats.SubTo(make([]float64, len(a.Densities)), a.Densities, b.Densities), nil
	}
	x, y := a.byRow(), b.byRow()
	rows := slices.Sorted(maps.Keys(x))
	if x == nil || !slices.Equal(rows, slices.Sorted(maps.Keys(y))) {
		return nil, framework.Invalid("", "the %s of %s cannot be paired with the %d of %s; give both models the same observations",
			humanize.Count(len(a.Densities), "observation"), a.Dir, len(b.Densities), b.Dir)
	}
	differences := make([]float64, len(rows))
	for i, row := range rows {
		differences[i] = x[row] - y[row]
	}
	return differences, nil
}

// byRow sums the densities of each row of the data. It is nil unless every observation has a row.
func (s *Score) byRow() map[int]float64 {
	sums := map[int]float64{}
	for _, o := range s.responses {
		for i := range o.Terms.Size() {
			row := o.Row(o.Terms, i)
			if row < 0 {
				return nil
			}
			sums[row] += s.Densities[o.TermsAt+i]
		}
	}
	return sums
}

// WriteText writes the comparison for a person to read, best first.
func (c *Comparison) WriteText(out io.Writer) error {
	runs := slices.SortedFunc(slices.Values(c.Runs), func(a, b contender) int { return a.Rank - b.Rank })
	table := summary.Table{Header: []string{"run", "elpd", "p_loo", "difference"}, Words: 1}
	for _, r := range runs {
		table.Rows = append(table.Rows, []string{humanize.Printable(r.Run), fmt.Sprintf("%.1f ± %.1f", r.ELPD, r.SE),
			fmt.Sprintf("%.1f", r.Parameters), fmt.Sprintf("%.1f ± %.1f", r.Difference, r.DifferenceSE)})
	}
	table.Rows[0][3] = "0"
	w := new(strings.Builder)
	humanize.Paragraph(w, "", "Leave-one-out scores against "+c.Best+". Higher is better.")
	w.WriteString(table.String() + "\n")
	// A difference under 4 is small, and its error is then unreliable (Sivula, Magnusson, Matamoros and Vehtari 2025).
	conclusion := "%s predicts better than %s."
	switch gap := -runs[1].Difference; {
	case gap < 4:
		conclusion = "%s and %s predict about equally well."
	case gap < 2*runs[1].DifferenceSE:
		conclusion = "%s scores higher than %s, but by less than two standard errors."
	}
	humanize.Paragraph(w, "", fmt.Sprintf(conclusion, runs[0].Run, runs[1].Run))
	for _, warning := range c.Warnings {
		humanize.Paragraph(w, "  ! ", warning)
	}
	_, err := io.WriteString(out, w.String())
	return err
}
