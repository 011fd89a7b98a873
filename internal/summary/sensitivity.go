package summary

import (
	"cmp"
	"fmt"
	"math"
	"runtime"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/psis"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/store"
)

// sensitive is the least sensitivity worth a remark.
const sensitive = 0.05

// sensitivity is how fast a value's distribution moves as the prior, or the likelihood, is raised to a power near 1
// (Kallioinen, Paananen, Bürkner and Vehtari 2024).
type sensitivity struct{ prior, likelihood float64 }

func (s sensitivity) diagnosis() string {
	switch {
	case s.prior >= sensitive && s.likelihood >= sensitive:
		return "the prior may conflict with the data"
	case s.prior >= sensitive:
		return "the prior outweighs the data"
	}
	return ""
}

// SetSensitivity measures that of each value, from the draws that were summarised and their densities in the run.
func (s *Summary) SetSensitivity(run *store.Run, draws diagnostics.Draws) error {
	const fewestDraws = 25
	n := run.Series() * s.Draws
	switch {
	case run.Record.PriorOnly():
		return framework.Invalid("", "%s holds draws from the prior, so there is no likelihood to weigh it against", run.Dir)
	case run.Record.MixedPrior != "":
		return framework.Invalid("", "the model's prior cannot be scaled alone: %s", run.Record.MixedPrior)
	case n < fewestDraws:
		return framework.Invalid("", "%s has %d draws, and sensitivity needs at least %d; raise draws", run.Dir, n, fewestDraws)
	}
	powers := [2]float64{0.99, 1.01}
	var weights [2][len(powers)][]float64
	for i, name := range []string{"logprior", "loglike"} {
		column, stored := run.Columns().Find(framework.GroupStats, name)
		if !stored {
			return framework.Invalid("", "the sampler of %s stores no %s, which sensitivity needs", run.Dir, name)
		}
		err := diagnostics.Each(run, diagnostics.Spans{{Column: column, Width: 1}}, 1, func(_, _ int, density []float64) {
			for j, power := range powers {
				weights[i][j] = make([]float64, n)
				vec.Scale(weights[i][j], power-1, density)
				psis.Weights(weights[i][j], psis.TailLengthAt(n, 1))
			}
		})
		if err != nil {
			return err
		}
	}
	values := slices.Collect(s.Values())
	s.sensitivities = make([]sensitivity, len(values))
	return diagnostics.Each(draws, s.values, runtime.GOMAXPROCS(0), func(_, i int, x []float64) {
		var found [2]float64
		values[i].unwrap(x)
		order := make([]int, n)
		for j := range order {
			order[j] = j
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(x[a], x[b]) })
		for density := range found {
			for j, power := range powers {
				distance := cumulativeDistance(x, weights[density][j], order)
				slices.Reverse(order)
				found[density] += max(distance, cumulativeDistance(x, weights[density][j], order)) / math.Abs(math.Log2(power)) / 2
			}
		}
		s.sensitivities[i] = sensitivity{found[0], found[1]}
	})
}

// cumulativeDistance is the cumulative Jensen-Shannon distance (Nguyen and Vreeken 2015) between the distribution
// function P of some draws, taken in rising or falling order, and Q of the same draws weighted. With M = (P + Q) / 2,
// its square is ∫ P log₂(P/M) + Q log₂(Q/M) over ∫ P + Q. It is NaN for a constant.
func cumulativeDistance(x, weights []float64, order []int) float64 {
	var divergence, bound, q float64
	for rank, i := range order[:len(order)-1] {
		p, width := float64(rank+1)/float64(len(order)), math.Abs(x[order[rank+1]]-x[i])
		q += weights[i]
		divergence += width * (p*math.Log(2*p/(p+q)) + q*math.Log(2*q/(p+q)+math.SmallestNonzeroFloat64))
		bound += width * (p + q)
	}
	return math.Sqrt(max(divergence, 0) / bound / math.Ln2)
}

// writeSensitivities shows, of a long list, the values that follow the prior most.
func (s *Summary) writeSensitivities(w *strings.Builder, all bool) {
	const mostShown = 20
	if s.sensitivities == nil {
		return
	}
	values := slices.Collect(s.Values())
	table := Table{Header: []string{"sensitivity to", "", "prior", "likelihood"}, Words: 2}
	if !all && len(values) > mostShown {
		slices.SortStableFunc(values, func(a, b Value) int {
			return cmp.Compare(s.sensitivities[b.number].prior, s.sensitivities[a.number].prior)
		})
		values = values[:mostShown]
	}
	for _, v := range values {
		own := s.sensitivities[v.number]
		table.Rows = append(table.Rows, []string{v.Title(), own.diagnosis(), fixed(own.prior, 3), fixed(own.likelihood, 3)})
	}
	if hidden := s.Size() - len(values); hidden > 0 {
		table.Rows = append(table.Rows, []string{"... and " + whole(hidden) + " more, none as sensitive to the prior"})
	}
	table.write(w)
	humanize.Paragraph(w, "",
		fmt.Sprintf("Under %v, a value hardly depends on how strong the prior, or the likelihood, is.", sensitive))
}
