package diagnostics

import (
	"context"
	"math"

	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/parallel"
	"temper.example/temper/internal/store"
)

// Held is [Draws] in memory. Values has an entry for each place in a row, with its series laid end to end.
type Held struct {
	Count, Length int // of the series
	Values        [][]float64
}

// Series is as in [Draws].
func (h Held) Series() int { return h.Count }

// Rows is as in [Draws].
func (h Held) Rows(store.Phase) int { return h.Length }

// ReadStrided is as in [Draws].
func (h Held) ReadStrided(_ store.Phase, series int, rows, columns store.Range, dst []float64, stride int) error {
	for i, values := range h.Values[columns.From:columns.To] {
		copy(dst[i*stride:], values[series*h.Length:][rows.From:rows.To])
	}
	return nil
}

// Each visits each value, by its number, with all its draws, which visit may change. It works on at most so many
// workers, and holds a few million numbers at a time, or else one value's.
func Each(draws Draws, values Spans, workers int, visit func(worker, value int, x []float64)) error {
	return each(draws, values, workers, 32<<20, visit)
}

func each(draws Draws, values Spans, workers, memory int, visit func(worker, value int, x []float64)) error {
	const ampleWidth = 4096 // reading more at once is no faster
	series, length := shape(draws)
	n, size := max(series*length, 1), values.Size()
	width := min(max(memory/(8*n), 1), size, max(ampleWidth, (1<<20)/n))
	held := make([]float64, width*n)
	for first := 0; first < size; first += width {
		batch := values.Slice(first, first+width)
		for s := range series {
			if err := gather(draws, batch, s, 0, length, held[s*length:], n); err != nil {
				return err
			}
		}
		if err := parallel.For(context.Background(), workers, batch.Size(), func(worker, v int) error {
			visit(worker, first+v, held[v*n:][:n])
			return nil
		}); err != nil {
			return err
		}
	}
	return nil
}

// Efficiency is the effective sample size of a mean for each draw, averaged over the values that are finite.
// With one series it is 1. These are ArviZ's conventions for the tail of importance weights.
func Efficiency(draws Draws, values Spans, workers int) (float64, error) {
	series, length := shape(draws)
	if series < 2 || length < FewestDraws {
		return 1, nil
	}
	spaces, sizes := make([]workspace, workers), make([]float64, values.Size())
	err := Each(draws, values, workers, func(worker, value int, x []float64) {
		w := &spaces[worker]
		w.series, w.length = series, length
		vec.Affine(x, 1, x, -x[0]) // a constant must leave no rounding
		w.split(x)
		sizes[value] = w.ess()
	})
	total, count := 0.0, 0.0
	for _, ess := range sizes {
		if !math.IsNaN(ess) {
			total, count = total+ess, count+1
		}
	}
	if count == 0 {
		return 1, err
	}
	return total / count / float64(series*length), err
}

// Blocks visits all the draws of the value at a place in a row, series by series, some thousands at a time.
func Blocks(draws Draws, place int, visit func(series, from int, x []float64)) error {
	series, length := shape(draws)
	buffer := make([]float64, min(length, 1<<14))
	for s := range series {
		for from := 0; from < length; from += len(buffer) {
			rows := store.Range{From: from, To: min(from+len(buffer), length)}
			if err := draws.ReadStrided(store.Kept, s, rows, store.Range{From: place, To: place + 1}, buffer, len(buffer)); err != nil {
				return err
			}
			visit(s, from, buffer[:rows.Len()])
		}
	}
	return nil
}
