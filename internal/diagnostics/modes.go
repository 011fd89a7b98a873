package diagnostics

import (
	"math"
	"slices"
)

// Mode is a group of draws that a nearly empty stretch parts from the rest.
type Mode struct {
	Median, Share float64
}

// findModes returns the modes in order, or nil unless there are several. period is 0 on a line.
func findModes(sorted []float64, ess, period float64) []Mode {
	cells := min(ess, float64(len(sorted))) / cellDraws
	if !(cells > 2*modeCells) {
		return nil
	}
	c := cutting{sorted: sorted, period: period, cells: int(min(cells, mostCells))}
	var room [mostCells]float64
	widths := c.measure(room[:c.cells])
	if period > 0 {
		// A circle is opened where it is emptiest.
		if widest := slices.Max(widths); widest > sorted[0]+period-sorted[len(sorted)-1] {
			c.first = c.gapIn(slices.Index(widths, widest))
			c.measure(widths)
		}
	}
	if slices.Min(widths) == 0 {
		return nil // the value is discrete, and has no density
	}
	var modes []Mode
	from := 0
	end := func(to int) {
		modes, from = append(modes, Mode{c.at((from + to) / 2), float64(to-from) / float64(len(sorted))}), to
	}
	for _, cell := range appendTroughs(nil, widths, 0) {
		end(c.gapIn(cell))
	}
	if modes != nil {
		end(len(sorted))
	}
	return modes
}

// cutting numbers sorted draws from the first of them, and on round the circle.
type cutting struct {
	sorted       []float64
	period       float64
	first, cells int
}

func (c cutting) at(i int) float64 {
	i += c.first
	if i >= len(c.sorted) {
		return c.sorted[i-len(c.sorted)] + c.period
	}
	return c.sorted[i]
}

func (c cutting) edge(cell int) int { return cell * (len(c.sorted) - 1) / c.cells }

func (c cutting) measure(widths []float64) []float64 {
	left := c.at(0)
	for cell := range widths {
		right := c.at(c.edge(cell + 1))
		widths[cell], left = right-left, right
	}
	return widths
}

// gapIn returns the draw that follows the widest gap in a cell.
func (c cutting) gapIn(cell int) (after int) {
	widest := -1.0
	for i := c.edge(cell) + 1; i <= c.edge(cell+1); i++ {
		if gap := c.at(i) - c.at(i-1); gap > widest {
			widest, after = gap, i
		}
	}
	return after
}

// appendTroughs splits some cells, numbered from first, at the deepest trough, and then each side again.
func appendTroughs(troughs []int, widths []float64, first int) []int {
	trough, depth, narrowest := -1, float64(troughWidth), math.Inf(1)
	var after [mostCells + 1]float64 // the narrowest cell from each one on
	after[len(widths)] = narrowest
	for i, width := range slices.Backward(widths) {
		after[i] = min(after[i+1], width)
	}
	for i, width := range widths {
		// The narrowest cells rule out nearly every candidate, and cost no sorting.
		if i >= modeCells && i < len(widths)-modeCells && width > depth*max(narrowest, after[i+1]) {
			if ratio := width / max(median(widths[:i]), median(widths[i+1:])); ratio > depth {
				trough, depth = i, ratio
			}
		}
		narrowest = min(narrowest, width)
	}
	if trough < 0 {
		return troughs
	}
	troughs = append(appendTroughs(troughs, widths[:trough], first), first+trough)
	return appendTroughs(troughs, widths[trough+1:], first+trough+1)
}

func median(widths []float64) float64 {
	var room [mostCells]float64
	sorted := room[:copy(room[:], widths)]
	slices.Sort(sorted)
	return Quantile(sorted, 0.5)
}
