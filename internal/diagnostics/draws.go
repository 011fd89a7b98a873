package diagnostics

import (
	"iter"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Draws is a table of draws that may be too large for memory, such as a [store.Run]. A series is a
// chain, or one walker of a chain. Reading must be safe for concurrent use.
type Draws interface {
	Series() int
	Rows(store.Phase) int
	ReadStrided(phase store.Phase, series int, rows, columns store.Range, dst []float64, stride int) error
}

func shape(draws Draws) (series, length int) { return draws.Series(), draws.Rows(store.Kept) }

// Span is Width neighbouring entries of a column, from entry First.
type Span struct {
	Column       framework.Column
	First, Width int
}

func (s Span) places() store.Range {
	return store.Range{From: s.Column.Offset + s.First, To: s.Column.Offset + s.First + s.Width}
}

// Posterior returns the whole of each column that holds a parameter or a derived value.
func Posterior(columns framework.Columns) Spans {
	var spans Spans
	for _, c := range columns {
		if c.Group == framework.GroupPosterior {
			spans = append(spans, Span{Column: c, Width: c.Size()})
		}
	}
	return spans
}

// Spans is a list of values, numbered from 0 across its spans.
type Spans []Span

// Size is the number of values.
func (ss Spans) Size() int {
	size := 0
	for _, s := range ss {
		size += s.Width
	}
	return size
}

// Slice returns the values numbered from first up to, and not including, end.
func (ss Spans) Slice(first, end int) Spans {
	var part Spans
	for _, s := range ss {
		if from, to := max(first, 0), min(end, s.Width); from < to {
			part = append(part, Span{s.Column, s.First + from, to - from})
		}
		first, end = first-s.Width, end-s.Width
	}
	return part
}

// All gives each value as a span of its own, with its number.
func (ss Spans) All() iter.Seq2[int, Span] {
	return func(yield func(int, Span) bool) {
		v := 0
		for _, s := range ss {
			for entry := range s.Width {
				if !yield(v, Span{s.Column, s.First + entry, 1}) {
					return
				}
				v++
			}
		}
	}
}

// circle is the bounds of the first value if it is periodic, and else zeros.
func (s Span) circle() (bounds [2]float64) {
	if s.Column.Circle != nil {
		bounds = s.Column.Circle[s.First]
	}
	return bounds
}

// gather writes length draws of one series to dst[v*stride:], for each value v.
func gather(draws Draws, spans Spans, series, from, length int, dst []float64, stride int) error {
	for i, v := 0, 0; i < len(spans); {
		columns := spans[i].places()
		for i++; i < len(spans) && spans[i].places().From == columns.To; i++ {
			columns.To += spans[i].Width
		}
		rows := store.Range{From: from, To: from + length}
		if err := draws.ReadStrided(store.Kept, series, rows, columns, dst[v*stride:], stride); err != nil {
			return err
		}
		v += columns.Len()
	}
	return nil
}

// resize returns a slice of length n with any contents, which is s if that has room.
func resize[T any](s []T, n int) []T { return slices.Grow(s[:0], n)[:n] }
