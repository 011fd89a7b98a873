package report

import (
	"cmp"
	"iter"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/lazy"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

const (
	usualValues = 14 // with the log density, they fill a grid of traces
	fewValues   = 20 // a run with no more has them all drawn
	mostValues  = 24
)

func drawable(v summary.Value) bool { return !v.NotFinite && !math.IsNaN(v.Mean) }

// byVariable groups the values that can be drawn.
func byVariable(values iter.Seq[summary.Value]) (groups [][]summary.Value) {
	for v := range values {
		if !drawable(v) {
			continue
		}
		if len(groups) == 0 || groups[len(groups)-1][0].Column != v.Column {
			groups = append(groups, nil)
		}
		groups[len(groups)-1] = append(groups[len(groups)-1], v)
	}
	return groups
}

var standardNormal = lazy.Regexp(`^\s*(std_normal\b|normal\(\s*0\.?0*\s*,\s*1\.?0*\s*\))`)

// findAuxiliary names the vectors of parameters that only stand in for a derived one of the same size:
// those of which it is a shifted and scaled copy in one draw, and those with a standard normal prior.
// It also names a Stan program's replicates and log likelihoods, which the section on the fit draws.
func findAuxiliary(run *store.Run) (map[string]bool, error) {
	auxiliary, priors := map[string]bool{}, map[string]any{}
	if c, err := config.Parse("", "", run.Record.Config, nil); err == nil {
		for _, p := range c.Params {
			if table, ok := p.Value.(map[string]any); ok {
				priors[p.Name] = table["prior"]
			}
		}
	}
	row := make([]float64, run.Columns().Width())
	if err := run.Read(store.Kept, 0, store.Range{To: 1}, store.Range{To: len(row)}, row); err != nil {
		return nil, err
	}
	for _, kept := range run.Columns() {
		if kept.Derived && (strings.HasSuffix(kept.Name, "_rep") || strings.HasPrefix(kept.Name, "log_lik")) {
			auxiliary[kept.Name] = true
			continue
		}
		for _, z := range run.Columns() {
			if !kept.Derived || z.Derived || z.Group != framework.GroupPosterior || z.Size() != kept.Size() || z.Size() < 2 {
				continue
			}
			prior, _ := priors[z.Name].(string)
			copied := z.Size() > 2 && stat.Correlation(row[z.Offset:][:z.Size()], row[kept.Offset:][:z.Size()], nil) > 1-1e-9
			auxiliary[z.Name] = auxiliary[z.Name] || copied || standardNormal().MatchString(prior)
		}
	}
	return auxiliary, nil
}

// chooseValues picks values to draw, the most telling first: those that the verdict names, the scalars,
// the worst mixed of each vector, and then the first entries. It leaves out auxiliary ones where it may.
func chooseValues(s *summary.Summary, auxiliary map[string]bool) []summary.Value {
	var scalars, worst, first []summary.Value
	for _, entries := range byVariable(s.Values()) {
		entries = slices.DeleteFunc(entries, func(v summary.Value) bool { return v.Constant && v.Column.Derived })
		switch {
		case len(entries) == 0 || auxiliary[entries[0].Column.Name]:
		case len(entries) == 1:
			scalars = append(scalars, entries[0])
		default:
			least := entries[0]
			for _, v := range entries {
				if v.Worse(least) {
					least = v
				}
			}
			worst, first = append(worst, least), append(first, entries[:min(len(entries), fewValues+1)]...)
		}
	}
	var chosen []summary.Value
	take := func(values []summary.Value, most int) {
		for _, v := range values {
			if len(chosen) < most && drawable(v) && !slices.Contains(chosen, v) {
				chosen = append(chosen, v)
			}
		}
	}
	take(s.Named, fewValues)
	take(slices.Concat(scalars, worst), fewValues)
	if len(scalars)+len(first) <= fewValues {
		take(first, mostValues)
	} else {
		take(first, usualValues)
	}
	return chosen
}

// findValues looks up a variable, or an entry by its number or its category.
func findValues(s *summary.Summary, name string) (found []summary.Value, known []string) {
	for v := range s.Values() {
		if v.Entry == 0 {
			known = append(known, v.Column.Name)
		}
		if !strings.HasPrefix(name, v.Column.Name) {
			continue
		}
		if name == v.Column.Name || name == byCategory(v) || strings.ReplaceAll(name, ", ", ",") == v.Name() {
			found = append(found, v)
		} else if v.Label() != "" {
			known = append(known, byCategory(v))
		}
	}
	return found, known
}

// choice is a value to draw, and the run that it was first found in.
type choice struct {
	summary.Value
	run int
}

// choose lists the values to draw, the most telling first. Runs share a value if they call it alike.
func (r *Report) choose() ([]choice, error) {
	var chosen []choice
	seen := map[string]bool{}
	add := func(run int, values []summary.Value) {
		for _, v := range values {
			if drawable(v) && !seen[byCategory(v)] {
				chosen, seen[byCategory(v)] = append(chosen, choice{v, run}), true
			}
		}
	}
	if r.Names == nil {
		for run, s := range r.summaries {
			add(run, chooseValues(s, r.auxiliary))
		}
		return chosen[:min(len(chosen), mostValues)], nil
	}
	for _, name := range r.Names {
		var all []summary.Value
		var known []string
		for run, s := range r.summaries {
			found, names := findValues(s, name)
			add(run, found)
			all, known = append(all, found...), append(known, names...)
		}
		switch {
		case all == nil:
			return nil, framework.Invalid("", "%s has no value %q; %s", r.Dir, name, framework.Suggest(name, known))
		case len(chosen) > mostValues && r.Figure != "forest":
			return nil, framework.Invalid("",
				"a figure holds at most %d values; name single entries, such as %s, or use --figure forest",
				mostValues, all[0].Name())
		case r.Draws > 0 && slices.ContainsFunc(all, func(v summary.Value) bool { return !drawable(v) }):
			r.notice("some of %s is not drawn, as its draws are not all finite", name)
		}
	}
	return chosen, nil
}

// strays picks the series to draw apart. If there are too many, half of those are the ones that differ most from the rest.
func strays(values []*value, series int) []int {
	order := spread(series, series)
	if series <= mostSeries {
		return order
	}
	oddness := make([]float64, series)
	for _, v := range values {
		sorted := slices.Sorted(slices.Values(v.pooled))
		for i := range order {
			// The mean rank shows a shift, and the mean distance from the middle rank another spread.
			var shift, width float64
			own := v.pooled[i*len(sorted)/series : (i+1)*len(sorted)/series]
			for _, x := range own {
				first, end := ranksOf(x, sorted)
				rank, tied := float64(first+end)/float64(2*len(sorted))-0.5, float64(end-first)/float64(len(sorted))
				shift, width = shift+rank, width+max(math.Abs(rank), tied/4)-0.25
			}
			oddness[i] = max(oddness[i], max(math.Abs(shift), 2*math.Abs(width))/float64(max(len(own), 1)))
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(oddness[b], oddness[a]) })
	odd, rest := order[:mostSeries/2], slices.Sorted(slices.Values(order[mostSeries/2:]))
	return slices.Sorted(slices.Values(slices.Concat(odd, pick(rest, mostSeries/2))))
}
