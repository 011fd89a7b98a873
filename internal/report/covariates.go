package report

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/internal/lazy"
)

const mostCovariates = 40

// covariate has a number for each observation of a response.
type covariate struct {
	name   string
	values []float64
	// levels names the values of a category, which count from 1.
	levels []string
	// source is nil unless it comes from the data.
	source *framework.Array
}

// findCovariates takes the data's columns, and those of its matrices, that vary between the observations.
func (r *response) findCovariates() (found []covariate) {
	if r.Data == nil || len(r.observations) == 0 {
		return nil
	}
	rows, place := r.Total, func(o observation) int { return o.index }
	if r.observations[0].row >= 0 && r.Data.Lines != nil {
		rows, place = len(r.Data.Lines), func(o observation) int { return o.row }
	}
	for _, source := range r.Data.Arrays {
		a, name := source, source.Name
		if a.Days != nil {
			a, name = a.Days, name+" (days since 1970)"
		}
		if a.Values == nil || a.Per != "" || len(a.Shape) == 0 || len(a.Shape) > 2 || a.Shape[0] != rows {
			continue
		}
		width := a.Size() / rows
		for k := range min(width, mostCovariates) {
			c := covariate{name, r.column(func(o observation) float64 { return a.Values[place(o)*width+k] }), a.Levels, source}
			if len(a.Shape) == 2 {
				c.name = fmt.Sprintf("%s[:,%d]", name, k+1)
			}
			if !slices.ContainsFunc(c.values, notFinite) && slices.Min(c.values) < slices.Max(c.values) {
				found = append(found, c)
			}
		}
	}
	return found
}

var (
	leftSides   = lazy.Regexp(`(?m)^([^#~\n]*)~`)
	indices     = lazy.Regexp(`\[.*\]`)
	namePattern = lazy.Regexp("`[^`]+`|#.*|[\\pL_][\\pL\\pN_]*")
)

// mentions lists the arrays that a formula names.
func mentions(data *framework.Data, formula string) (arrays []*framework.Array) {
	for _, name := range append(namePattern().FindAllString(formula, -1), formula) {
		if a, _ := data.Find(strings.Trim(name, "`")); a != nil {
			arrays = append(arrays, a)
		}
	}
	return arrays
}

// keepPredictors drops the covariates that are outcomes, and those that the model's text, if it has one,
// does not use. A model may be sound and still leave errors that follow another outcome.
func (r *response) keepPredictors(all []*response, model string) {
	var outcomes []*framework.Array
	for _, other := range all {
		outcomes = append(outcomes, mentions(r.Data, other.Name)...)
	}
	for _, side := range leftSides().FindAllStringSubmatch(model, -1) {
		outcomes = append(outcomes, mentions(r.Data, indices().ReplaceAllString(side[1], ""))...)
	}
	used, observed := mentions(r.Data, model), r.column(observedOf)
	order, named := centredRanks(observed), mentions(r.Data, r.Name)
	r.covariates = slices.DeleteFunc(r.covariates, func(c covariate) bool {
		if floats.Equal(c.values, observed) {
			if len(named) == 0 || slices.Contains(named, c.source) { // and not a copy of its column
				r.Name = c.name // as the user spelt it
			}
			return true
		}
		if model == "" {
			return slices.Contains(outcomes, c.source) || floats.Equal(centredRanks(c.values), order)
		}
		return slices.Contains(outcomes, c.source) || !slices.Contains(used, c.source)
	})
	r.covariates = r.covariates[:min(len(r.covariates), mostCovariates)]
}

// ranksOf gives the ranks that a number takes among sorted ones: from first up to end, which is more than one if it is tied.
func ranksOf(x float64, sorted []float64) (first, end int) {
	first, _ = slices.BinarySearch(sorted, x)
	end, _ = slices.BinarySearch(sorted, math.Nextafter(x, math.Inf(1)))
	return first, end
}

// centredRanks spreads numbers evenly from -1 to 1, in their order. Equal numbers stay equal.
func centredRanks(x []float64) []float64 {
	sorted, ranks := slices.Sorted(slices.Values(x)), make([]float64, len(x))
	for i, value := range x {
		first, end := ranksOf(value, sorted)
		ranks[i] = float64(first+end)/float64(len(x)) - 1
	}
	return ranks
}

// basis gives orthonormal patterns: the contrasts of a category, or else polynomials of rising degree.
// Those are in the ranks if some values lie far from the rest.
func (c covariate) basis(degree int) [][]float64 {
	const mostLevels = 50
	n, places := len(c.values), make([]float64, len(c.values))
	mean, sd := stat.MeanStdDev(c.values, nil)
	for i, x := range c.values {
		places[i] = (x - mean) / (2 * sd)
	}
	if !(floats.Norm(places, math.Inf(1)) < 1.5) {
		places = centredRanks(c.values)
	}
	basis := [][]float64{slices.Repeat([]float64{1 / math.Sqrt(float64(n))}, n)}
	if c.levels != nil {
		degree = min(len(c.levels), mostLevels)
	}
	for k := 1; k <= degree; k++ {
		pattern := make([]float64, n)
		for i, x := range c.values {
			if c.levels == nil {
				pattern[i] = math.Pow(places[i], float64(k))
			} else if x == float64(k) {
				pattern[i] = 1
			}
		}
		for _, earlier := range basis {
			floats.AddScaled(pattern, -floats.Dot(pattern, earlier), earlier)
		}
		if size := floats.Norm(pattern, 2); size > 1e-6 {
			basis = append(basis, floats.ScaleTo(pattern, 1/size, pattern))
		}
	}
	return basis[1:]
}
