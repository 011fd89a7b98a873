package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework/vec"
)

// form gives each entry of a layer a linear function of coordinates outside it.
type form struct {
	offsets []float64
	parents []int     // those that many entries share
	slopes  []float64 // a row for each of them
	links   []link    // the rest
}

// link is the slope of one entry in one coordinate.
type link struct {
	entry, parent int
	slope         float64
}

// shared reports whether a coordinate is linked to so many entries that a row for it costs less than the links.
func shared(links, entries int) bool { return links*linkCost >= entries }

// newForm takes the values that the entries have at a point, or at 0 if that is nil.
func newForm(values, at []float64, links []link) form {
	n := len(values)
	f, counts, rows := form{offsets: values}, map[int]int{}, map[int]int{}
	for _, l := range links {
		counts[l.parent]++
	}
	for _, l := range links {
		if at != nil {
			f.offsets[l.entry] -= l.slope * at[l.parent]
		}
		if !shared(counts[l.parent], n) {
			f.links = append(f.links, l)
			continue
		}
		if _, known := rows[l.parent]; !known {
			rows[l.parent] = len(f.parents)
			f.parents, f.slopes = append(f.parents, l.parent), append(f.slopes, make([]float64, n)...)
		}
		f.slopes[rows[l.parent]*n+l.entry] += l.slope
	}
	return f
}

func (f *form) constant() bool { return len(f.parents)+len(f.links) == 0 }

// inputs lists the coordinates that f reads, some more than once.
func (f *form) inputs() []int {
	inputs := slices.Clone(f.parents)
	for _, l := range f.links {
		inputs = append(inputs, l.parent)
	}
	return inputs
}

// allLinks lists the slopes that are not 0.
func (f *form) allLinks() []link {
	links, n := slices.Clone(f.links), len(f.offsets)
	for k, slope := range f.slopes {
		if slope != 0 {
			links = append(links, link{k % n, f.parents[k/n], slope})
		}
	}
	return links
}

// combined is a weighted sum of forms.
func combined(weights []float64, forms []form) form {
	offsets := make([]float64, len(forms[0].offsets))
	var links []link
	for k, f := range forms {
		vec.Axpy(offsets, weights[k], f.offsets)
		for _, l := range f.allLinks() {
			links = append(links, link{l.entry, l.parent, weights[k] * l.slope})
		}
	}
	return newForm(offsets, nil, links)
}

// joined returns a form with one entry for each run of equal ones, or else f and nil if there are many such runs.
func (f *form) joined() (form, []row) {
	n, near := len(f.offsets), func(a, b float64) bool { return math.Abs(a-b) <= silent*(1+math.Abs(a)) }
	links := make([][]link, n)
	for _, l := range f.allLinks() {
		links[l.entry] = append(links[l.entry], l)
	}
	runs := equalRuns(n, func(i, j int) bool {
		alike := func(a, b link) bool { return a.parent == b.parent && near(a.slope, b.slope) }
		return near(f.offsets[i], f.offsets[j]) && slices.EqualFunc(links[i], links[j], alike)
	})
	if runs == nil {
		return *f, nil
	}
	var offsets []float64
	var kept []link
	for entry, r := range runs {
		offsets = append(offsets, f.offsets[r.first])
		for _, l := range links[r.first] {
			kept = append(kept, link{entry, l.parent, l.slope})
		}
	}
	return newForm(offsets, nil, kept), runs
}

// equalRuns divides n entries into runs of equal ones. It gives nil unless those are long enough to save time.
func equalRuns(n int, equal func(i, j int) bool) (runs []row) {
	for i := range n {
		if i == 0 || !equal(i, runs[len(runs)-1].first) {
			runs = append(runs, row{i, 0})
		}
		runs[len(runs)-1].size++
	}
	if 2*len(runs) > n {
		return nil
	}
	return runs
}

// at writes the entries at x.
func (f *form) at(dst, x []float64) {
	n := len(dst)
	copy(dst, f.offsets)
	for k, parent := range f.parents {
		axpy(dst, x[parent], f.slopes[k*n:][:n])
	}
	for _, l := range f.links {
		dst[l.entry] += l.slope * x[l.parent]
	}
}

// pull adds to grad the gradient of Σ weights × entries.
func (f *form) pull(grad, weights []float64) {
	n := len(weights)
	for k, parent := range f.parents {
		grad[parent] += dot(weights, f.slopes[k*n:][:n])
	}
	for _, l := range f.links {
		grad[l.parent] += l.slope * weights[l.entry]
	}
}
