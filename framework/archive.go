package framework

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"slices"
)

// Stateful is anything that a checkpoint holds.
type Stateful interface {
	// State passes every field that changes to the archive, in a fixed order. The same method
	// saves and loads, so the two cannot disagree.
	State(a *Archive)
}

// Archive carries state to or from bytes, keeping every bit. After the first fault it does nothing.
type Archive struct {
	bytes   []byte
	loading bool
	err     error
}

var errShortState = errors.New("the saved state is too short for this configuration")

// Save returns the state of s.
func Save(s Stateful) ([]byte, error) {
	var a Archive
	s.State(&a)
	return a.bytes, a.err
}

// Load gives s a state from [Save]. After an error s must not be used.
func Load(s Stateful, state []byte) error {
	a := Archive{bytes: state, loading: true}
	s.State(&a)
	if a.err == nil && len(a.bytes) > 0 {
		return errors.New("the saved state is too long for this configuration")
	}
	return a.err
}

// Loading reports whether fields are being overwritten, for state that has to be rebuilt afterwards.
func (a *Archive) Loading() bool { return a.loading && a.err == nil }

// Fail records an error, if it is the first.
func (a *Archive) Fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *Archive) word(w *uint64) {
	switch {
	case a.err != nil:
	case !a.loading:
		a.bytes = binary.LittleEndian.AppendUint64(a.bytes, *w)
	case len(a.bytes) < 8:
		a.err = errShortState
	default:
		*w, a.bytes = binary.LittleEndian.Uint64(a.bytes), a.bytes[8:]
	}
}

// Float saves or loads numbers.
func (a *Archive) Float(values ...*float64) {
	for _, v := range values {
		w := math.Float64bits(*v)
		a.word(&w)
		*v = math.Float64frombits(w)
	}
}

// Int saves or loads whole numbers.
func (a *Archive) Int(values ...*int) {
	for _, v := range values {
		w := uint64(*v)
		a.word(&w)
		*v = int(w)
	}
}

// Bool saves or loads flags.
func (a *Archive) Bool(values ...*bool) {
	for _, v := range values {
		var w uint64
		if *v {
			w = 1
		}
		a.word(&w)
		*v = w != 0
	}
}

// Len saves n or loads the length of a list whose items each take at least one byte.
func (a *Archive) Len(n int) int {
	a.Int(&n)
	if a.loading && (n < 0 || n > len(a.bytes)) {
		a.Fail(errShortState)
	}
	if a.err != nil {
		return 0
	}
	return n
}

// Floats saves or loads slices whose lengths never change.
func (a *Archive) Floats(lists ...[]float64) {
	for _, list := range lists {
		if n := a.Len(len(list)); n != len(list) {
			a.Fail(fmt.Errorf("the saved state has %d values where this configuration has %d", n, len(list)))
		}
		a.items(list)
	}
}

// Growing saves or loads slices whose lengths change.
func (a *Archive) Growing(lists ...*[]float64) {
	for _, list := range lists {
		if n := a.Len(len(*list)); a.Loading() {
			*list = slices.Grow((*list)[:0], n)[:n]
		}
		a.items(*list)
	}
}

func (a *Archive) items(list []float64) {
	switch {
	case a.err != nil:
	case a.loading:
		for i := range list {
			a.Float(&list[i])
		}
	default: // in one loop, since a tuning history can be long and is saved often
		saved := slices.Grow(a.bytes, 8*len(list))
		for _, x := range list {
			saved = binary.LittleEndian.AppendUint64(saved, math.Float64bits(x))
		}
		a.bytes = saved
	}
}

// Bytes saves or loads state that is encoded already.
func (a *Archive) Bytes(b *[]byte) { a.Part(encoded{b}) }

type encoded struct{ bytes *[]byte }

func (e encoded) State(a *Archive) { a.Rest(e.bytes) }

// Part saves or loads s with its length, so that s may use [Archive.Rest]. A proposal is passed
// this way, which gives it the same bytes in process and as a plugin.
func (a *Archive) Part(s Stateful) {
	n := a.Len(0)
	switch {
	case a.err != nil:
	case a.loading:
		a.Fail(Load(s, a.bytes[:n]))
		a.bytes = a.bytes[n:]
	default:
		start := len(a.bytes)
		s.State(a)
		binary.LittleEndian.PutUint64(a.bytes[start-8:], uint64(len(a.bytes)-start))
	}
}

// Rest saves or loads all that is left of a state or of an [Archive.Part], as [Save] encoded it elsewhere.
func (a *Archive) Rest(b *[]byte) {
	switch {
	case a.err != nil:
	case a.loading:
		*b, a.bytes = slices.Clone(a.bytes), nil
	default:
		a.bytes = append(a.bytes, *b...)
	}
}
