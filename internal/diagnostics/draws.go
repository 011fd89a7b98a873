package diagnostics

import "temper.example/temper/framework"

// Draws is a table of draws that may be too large for memory. A series is a chain, or one walker of
// a chain. Its methods are called from one goroutine at a time.
type Draws interface {
	// Shape gives the number of series, and the number of draws that each of them has.
	Shape() (series, length int)
	// Read fills dst with a block of one column, draw after draw.
	Read(column framework.Column, block Block, dst []float64) error
}

// Block is Width entries of a column from entry First, at Length draws of a series from draw From.
type Block struct {
	Series       int
	From, Length int
	First, Width int
}

// Rows is draws in memory, laid out as in [framework.History].
type Rows struct {
	// Chains holds each chain's rows, of Width values each.
	Chains         [][]float64
	Width, Walkers int
}

// Shape implements [Draws], with the length of the shortest chain.
func (r Rows) Shape() (series, length int) {
	for i, rows := range r.Chains {
		if n := len(rows) / (r.Width * r.Walkers); i == 0 || n < length {
			length = n
		}
	}
	return len(r.Chains) * r.Walkers, length
}

// Read implements [Draws].
func (r Rows) Read(column framework.Column, b Block, dst []float64) error {
	rows := r.Chains[b.Series/r.Walkers]
	at := (b.From*r.Walkers+b.Series%r.Walkers)*r.Width + column.Offset + b.First
	for i := range b.Length {
		for j := range b.Width {
			dst[i*b.Width+j] = rows[at+j]
		}
		at += r.Walkers * r.Width
	}
	return nil
}

// Span is Width neighbouring entries of a column, from entry First.
type Span struct {
	Column       framework.Column
	First, Width int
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

// circles lists the bounds of each periodic value, and zeros for the others.
func (ss Spans) circles() [][2]float64 {
	circles := make([][2]float64, ss.Size())
	at := 0
	for _, s := range ss {
		if s.Column.Circle != nil {
			copy(circles[at:], s.Column.Circle[s.First:s.First+s.Width])
		}
		at += s.Width
	}
	return circles
}

// gatherer turns blocks of rows into one run of numbers for each value.
type gatherer struct {
	draws Draws
	rows  []float64
}

// gather writes length draws of value v of one series to dst[v*stride:].
func (g *gatherer) gather(spans Spans, series, from, length int, dst []float64, stride int) error {
	const blockValues, fewestRows = 1 << 15, 8 // a block stays in cache, and fills whole lines of dst
	for v, i := 0, 0; i < len(spans); v, i = v+spans[i].Width, i+1 {
		s := spans[i]
		if s.Width == 1 {
			if err := g.draws.Read(s.Column, Block{series, from, length, s.First, 1}, dst[v*stride:][:length]); err != nil {
				return err
			}
			continue
		}
		step := max(blockValues/s.Width, fewestRows)
		for done := 0; done < length; done += step {
			n := min(step, length-done)
			g.rows = resize(g.rows, n*s.Width)
			if err := g.draws.Read(s.Column, Block{series, from + done, n, s.First, s.Width}, g.rows); err != nil {
				return err
			}
			for j := range s.Width {
				out := dst[(v+j)*stride+done:][:n]
				for k := range out {
					out[k] = g.rows[k*s.Width+j]
				}
			}
		}
	}
	return nil
}

// resize returns a slice of length n with any contents, which is s if that has room.
func resize[T any](s []T, n int) []T {
	if cap(s) < n {
		return make([]T, n)
	}
	return s[:n]
}
