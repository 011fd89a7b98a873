package centring

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework/vec"
)

// series takes M for a recurrence. The likelihood's curvature H = Mᵀ D M then makes Aᵀ H a lower triangle,
// which gives the column of A under an entry from the few columns of H after it.
func (r *rereading) series(parents []int) *mixing {
	pattern, _ := r.net.like.among(r.members)
	later, middle := pattern.neighbours(len(r.members)), 0
	for j, all := range later {
		count, _ := slices.BinarySearch(all, j)
		if later[j] = all[count:]; j <= len(later)/2 && len(later[j]) > longestLag+1 {
			middle = j
		}
	}
	level := r.slopes(r.base)
	for lags := 1; lags <= longestLag && lags+1 < len(later[middle]) && level != nil; lags++ {
		if a := r.recurrence(r.base, level, middle, later[middle][:lags+2], lags); a == nil {
			continue
		}
		for j := range later {
			later[j] = later[j][:min(lags, len(later[j]))]
		}
		return r.recurrences(parents, later)
	}
	return nil
}

// recurrence returns the entries of A under entry j, in the first few of some later rows. It gives nil unless the other rows agree.
func (r *rereading) recurrence(x, level []float64, j int, later []int, lags int) []float64 {
	h, want := mat.NewDense(len(later), lags, nil), mat.NewVecDense(len(later), nil)
	for k, moved := range later {
		column := r.slopes(x, moved)
		if column == nil {
			return nil
		}
		size := math.Abs(column[later[0]]-level[later[0]]) + math.Abs(column[j]-level[j])
		want.SetVec(k, (level[j]-column[j])/size)
		for lag, i := range later[:lags] {
			h.Set(k, lag, (column[i]-level[i])/size)
		}
	}
	var a, got mat.VecDense
	if !finite(mat.Sum(h)) || a.SolveVec(h, want) != nil {
		return nil
	}
	got.MulVec(h, &a)
	if !mat.EqualApprox(&got, want, exactRecurrence) {
		return nil
	}
	return a.RawVector().Data
}

// recurrences reads all of A at two sites. Entries that change alike between those are then read through one of them.
func (r *rereading) recurrences(parents []int, later [][]int) *mixing {
	m := &mixing{tying: tying{innovations: true}}
	for j := range later {
		for _, i := range later[j] {
			m.pairs = append(m.pairs, pair{i, j})
		}
	}
	read := func(x []float64, pairs pattern) []float64 {
		level, values := r.slopes(x), make([]float64, len(pairs))
		for k := 0; k < len(pairs) && level != nil; k++ {
			t := pairs[k]
			if a := r.recurrence(x, level, t.j, later[t.j], len(later[t.j])); a != nil {
				values[k] = a[slices.Index(later[t.j], t.i)]
			}
		}
		return values
	}
	other := slices.Clone(r.base)
	for _, k := range parents {
		other[k] -= (1 + scattered(k)) / 4
	}
	all := m.pairs.sorted()
	first, second := read(r.base, all), read(other, all)
	var changes, sizes []float64
	var leaders pattern
	var kinds []int
	m.pairs = nil
	for k, t := range all {
		change := second[k] / first[k]
		if !finite(change) || math.Abs(first[k]) < faintest {
			continue
		}
		kind := slices.IndexFunc(changes, func(c float64) bool { return math.Abs(change/c-1) < exactFit })
		if kind < 0 {
			kind, changes, leaders = len(changes), append(changes, change), append(leaders, t)
		}
		m.pairs, kinds, sizes = append(m.pairs, t), append(kinds, kind), append(sizes, first[k])
		if len(leaders) > mostKinds {
			return nil
		}
	}
	level := read(r.base, leaders)
	m.ties = func(x []float64) []float64 {
		changes, ties := read(x, leaders), slices.Clone(sizes)
		vec.Div(changes, changes, level)
		for k, kind := range kinds {
			ties[k] *= changes[kind]
		}
		return ties
	}
	m.factor = r.factorReader(m.pairs, m.ties)
	return m
}
