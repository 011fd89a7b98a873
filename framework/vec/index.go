package vec

import (
	"slices"
)

// Index picks one of some levels for each row. It is checked once, and holds a plan that suits its
// pattern. The plan, and so the order of addition, depends on the index alone. Any number of goroutines may share one.
type Index struct {
	at      []int32
	levels  int
	runs    []run   // if they are long, as in sorted data
	turn    *Index  // or else, if the index repeats itself, as in nested loops, its first few whole turns
	striped []int32 // or else, if levels have many rows each, at with a copy of the levels for each stripe
}

// run is some rows whose level stays the same, or rises by one at each.
type run struct {
	from, to, level int32
	rises           bool
}

// Adding row after row to one place in memory would wait for each store. So where runs or levels have manyRows on
// average, a run is summed whole, or else the rows take turns among some stripes, which cover the wait.
const manyRows, stripes = 16, 8

// NewIndex allocates the index whose row i has level at[i]. It panics if one is not below levels.
func NewIndex(at []int32, levels int) *Index {
	if len(at) > 0 && (slices.Min(at) < 0 || int(slices.Max(at)) >= levels) {
		panic("vec: an index is out of range")
	}
	ix := &Index{at: slices.Clone(at), levels: levels, runs: longRuns(at)}
	if ix.runs != nil {
		return ix
	}
	if rows := turnRows(at); rows > 0 {
		ix.turn = &Index{at: ix.at[:rows], levels: levels}
	} else if len(at) >= manyRows*max(levels, stripes) {
		ix.striped = make([]int32, len(at))
		for row, level := range at {
			ix.striped[row] = level + int32(row%stripes*levels)
		}
	}
	return ix
}

func longRuns(at []int32) (runs []run) {
	for from, n := 0, len(at); from < n; {
		if len(runs) >= n/manyRows {
			return nil
		}
		to, step := from+1, int32(0)
		if to+1 < n && at[to] == at[from]+1 && at[to+1] != at[to] {
			step = 1
		}
		for to < n && at[to] == at[to-1]+step {
			to++
		}
		runs, from = append(runs, run{int32(from), int32(to), at[from], step == 1}), to
	}
	return runs
}

// turnRows returns a number of rows after which at repeats itself many times, or 0. It is whole vectors if it can be.
func turnRows(at []int32) int {
	const fewestTurns, longestTurn = 4, 256
	for period := 2; period <= min(longestTurn, len(at)/fewestTurns); period++ {
		if !slices.Equal(at[period:], at[:len(at)-period]) {
			continue
		}
		rows := period
		for (rows < 2*manyRows || rows%lanes != 0) && rows+period <= min(longestTurn, len(at)/fewestTurns) {
			rows += period
		}
		if rows < manyRows {
			break
		}
		return rows
	}
	return 0
}

// short is the number of rows below which Go is quicker than a call to assembly.
const short = 24

// Gather returns the function that sets rows[i] = levels[at[i]]. The two must not overlap.
func (ix *Index) Gather(rows, levels []float64) func() {
	dst, x, at := rows[:len(ix.at)], levels[:ix.levels], ix.at
	switch {
	case ix.runs != nil:
		return func() {
			for _, r := range ix.runs {
				if r.rises {
					copy(dst[r.from:r.to], x[r.level:])
				} else {
					Fill(dst[r.from:r.to], x[r.level])
				}
			}
		}
	case ix.turn != nil:
		first := ix.turn.Gather(dst, x)
		return func() {
			first()
			for done := len(ix.turn.at); done < len(dst); {
				done += copy(dst[done:], dst[:done])
			}
		}
	case len(at) < short:
		return func() { gatherPortable(dst, x, at) }
	}
	return func() { gather(dst, x, at) }
}

// ScatterAdd returns the function that sets levels[at[i]] += rows[i]: the transpose of Gather. It may allocate.
func (ix *Index) ScatterAdd(levels, rows []float64) func() {
	dst, x, at := levels[:ix.levels], rows[:len(ix.at)], ix.at
	switch {
	case ix.runs != nil:
		return func() {
			for _, r := range ix.runs {
				if part := x[r.from:r.to]; r.rises {
					Add(dst[r.level:][:len(part)], dst[r.level:], part)
				} else {
					dst[r.level] += Sum(part)
				}
			}
		}
	case ix.turn != nil:
		width, turns := len(ix.turn.at), len(x)/len(ix.turn.at)
		sums, ones, rest := make([]float64, width), slices.Repeat([]float64{1}, turns), x[turns*width:]
		add, whole := ix.turn.ScatterAdd(dst, sums), NewMatrix(turns, width, x).T()
		return func() {
			MatVec(sums, whole, ones)
			Add(sums[:len(rest)], sums, rest)
			add()
		}
	case ix.striped != nil:
		sums := make([]float64, stripes*len(dst))
		return func() {
			clear(sums)
			scatterRows(sums, x, ix.striped)
			for stripe := range slices.Chunk(sums, len(dst)) {
				Add(dst, dst, stripe)
			}
		}
	case len(at) < short:
		return func() { scatterRowsPortable(dst, x, at) }
	}
	return func() { scatterRows(dst, x, at) }
}

func gatherPortable(dst, x []float64, at []int32) {
	for i, level := range at[:len(dst)] {
		dst[i] = x[level]
	}
}

// scatterRowsPortable adds the rows in order.
func scatterRowsPortable(dst, x []float64, at []int32) {
	for i, level := range at[:len(x)] {
		dst[level] += x[i]
	}
}
