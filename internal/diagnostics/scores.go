package diagnostics

import (
	"math"
	"slices"
)

// A table has 16 cells for each of 64 octaves of distance, on each side of the median.
const (
	cellShift = 52 - 4
	sideCells = 16 * 64
	firstCell = (1023 - 60) << 4 // the leading bits of 2⁻⁶⁰
)

// score is the normal score of a draw's rank, and that of its distance from the median.
type score struct{ bulk, folded float32 }

// scoreTable gives draws that are too many to rank the scores of their like in a sample.
type scoreTable struct {
	sample []float64 // sorted
	scores []score
	// cells holds the mean score of each cell, or NaN where the scores differ too much for that.
	cells [2 * sideCells]score
	// starts holds the place in the sample of each cell's first draw.
	starts [2*sideCells + 1]int32
}

// cellOf takes a signed distance from the median, in units of the range.
func cellOf(distance float64) uint64 {
	b := math.Float64bits(distance)
	cell := b<<1>>(cellShift+1) - firstCell
	if cell >= sideCells {
		return sideCells // for distances that are all but 0; none is too great
	}
	return (cell ^ uint64(int64(b)>>63) + sideCells) % (2 * sideCells)
}

// build takes a sorted sample, and the normal scores for its size.
func (t *scoreTable) build(sample []float64, median, unit float64, s *sorter, normal []float32) {
	n := len(sample)
	t.sample, t.scores = sample, resize(t.scores, n)
	z := make([]float64, n)
	s.sort(sample)
	s.normalise(normal, z)
	for i, value := range sample {
		t.scores[i].bulk, z[i] = float32(z[i]), math.Abs(value/unit-median/unit)
	}
	s.sort(z)
	s.normalise(normal, z)
	end := 0
	for cell := range t.cells {
		first, bulk, folded := end, 0.0, 0.0
		for ; end < n && cellOf(sample[end]/unit-median/unit) == uint64(cell); end++ {
			t.scores[end].folded = float32(z[end])
			bulk, folded = bulk+float64(t.scores[end].bulk), folded+z[end]
		}
		t.starts[cell+1] = int32(end)
		const widest = 0.125 // which adds a thousandth to the scores' variance
		differ := func(a, b float32) bool { return max(a-b, b-a) > widest }
		switch count := float64(end - first); {
		case count == 0:
			t.cells[cell] = t.scores[min(first, n-1)]
		case differ(t.scores[first].bulk, t.scores[end-1].bulk), differ(t.scores[first].folded, t.scores[end-1].folded):
			t.cells[cell].bulk = float32(math.NaN())
		default:
			t.cells[cell] = score{float32(bulk / count), float32(folded / count)}
		}
	}
}

// lookUp writes the scores of draws, given their distances from the median too.
func (t *scoreTable) lookUp(bulk, folded, x, distances []float64) {
	bulk, folded = bulk[:len(distances)], folded[:len(distances)]
	for i, distance := range distances {
		cell := cellOf(distance)
		s := t.cells[cell]
		if s.bulk != s.bulk { //nolint:staticcheck,gocritic // NaN
			s = t.search(cell, x[i])
		}
		bulk[i], folded[i] = float64(s.bulk), float64(s.folded)
	}
}

func (t *scoreTable) search(cell uint64, value float64) score {
	first := int(t.starts[cell])
	at, _ := slices.BinarySearch(t.sample[first:t.starts[cell+1]-1], value)
	return t.scores[first+at]
}
