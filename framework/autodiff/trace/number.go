// Package trace turns ordinary loops over numbers into an [autodiff] graph of vector operations.
//
// Code that is traced works on float64s. One that depends on an input is unknown: it is a signalling
// NaN that names the operation which made it. A [Tracer] computes at once whatever is known, and records
// the rest by site, the place in the code. All that one site did then becomes one vector operation,
// whatever loops, calls and branches on data led there. Sites that feed themselves are a recurrence,
// which runs a step at a time: as vectors where many run side by side, and else on a scalar machine.
//
// Code whose path depends on an input cannot be recorded once. A [Tape] records each path that it
// meets for the scalar machine, and an [autodiff.Routine] puts that in a graph.
package trace

import (
	"math"
	"slices"
)

// The bits of an unknown number are a tag, a group and an index in the group's results. Arithmetic
// quietens a NaN and so spoils the tag: an unknown that is used by mistake becomes a plain NaN.
const (
	indexBits = 28
	groupBits = 22
	tag       = 0x7ff4 << 48
)

// Unknown reports whether x stands for a number that depends on an input.
func Unknown(x float64) bool {
	return math.Float64bits(x)>>(indexBits+groupBits) == tag>>(indexBits+groupBits)
}

func unknown(group, index int) float64 {
	return math.Float64frombits(tag | uint64(group)<<indexBits | uint64(index))
}

func groupOf(x float64) int { return int(math.Float64bits(x) >> indexBits & (1<<groupBits - 1)) }
func indexOf(x float64) int { return int(math.Float64bits(x) & (1<<indexBits - 1)) }

// Same reports whether x and y are one number, known or not.
func Same(x, y float64) bool { return math.Float64bits(x) == math.Float64bits(y) }

// Array is a scalar (no Dims), or numbers in row-major order.
type Array struct {
	Dims []int
	Data []float64
}

// sequence is a list of numbers. It takes no room while they are all the same, or evenly spaced in one group.
type sequence struct {
	n           int
	first, step uint64
	list        []float64
	shared      bool // list is part of the caller's data, which runs on to its capacity
}

func sequenceOf(list []float64) (s sequence) {
	for _, x := range list {
		s.add(x)
	}
	return s
}

func (s *sequence) at(i int) float64 {
	if s.list != nil {
		return s.list[i]
	}
	return math.Float64frombits(s.first + uint64(i)*s.step)
}

func (s *sequence) add(x float64) {
	bits := math.Float64bits(x)
	near := Unknown(x) && bits>>indexBits == s.first>>indexBits
	switch {
	case s.shared && s.n < cap(s.list) && Same(s.list[:s.n+1][s.n], x):
		s.list = s.list[:s.n+1]
	case s.shared:
		s.list, s.shared = append(slices.Clip(s.list), x), false
	case s.list != nil:
		s.list = append(s.list, x)
	case s.n == 0:
		s.first = bits
	case s.n == 1 && near:
		s.step = bits - s.first
	case bits != s.first+uint64(s.n)*s.step || s.step != 0 && !near:
		s.list = append(s.numbers(), x)
	}
	s.n++
}

func (s *sequence) uniform() bool { return s.list == nil && s.step == 0 }

// numbers lists s. The result is read-only.
func (s *sequence) numbers() []float64 {
	if s.list != nil {
		return s.list
	}
	list := make([]float64, s.n)
	for i := range list {
		list[i] = s.at(i)
	}
	return list
}

// distinct is how many of the first numbers of s it takes to meet every group in it.
func (s *sequence) distinct() int {
	if s.list == nil {
		return min(s.n, 1)
	}
	return s.n
}

func (s *sequence) equal(t *sequence) bool {
	if s.n != t.n || s.list == nil || t.list == nil {
		return s.n == t.n && s.list == nil && t.list == nil && s.first == t.first && s.step == t.step
	}
	return s.holds(0, t.list)
}

// holds reports whether s has the numbers from a place on.
func (s *sequence) holds(from int, numbers []float64) bool {
	for i, x := range numbers {
		if !Same(s.at(from+i), x) {
			return false
		}
	}
	return true
}

// take reads s as rows of a width, and returns some columns of the rows that lanes names.
func (s *sequence) take(lanes *sequence, width, from, to int) (taken sequence) {
	if to-from == width && lanes.n*width == s.n && lanes.list == nil && lanes.step <= 1 {
		return *s
	}
	for i := range lanes.n {
		row := indexOf(lanes.at(i)) * width
		for k := from; k < to; k++ {
			taken.add(s.at(row + k))
		}
	}
	return taken
}
