package wire

import (
	"fmt"

	"temper.example/temper/framework"
)

// What a point of an EVALUATE frame can want.
const (
	WantGradient = 1
	WantDerived  = 2
	SeedUnit     = 256 // times the point's seed
)

// Flag is a truth value as a word.
func Flag(b bool) float64 {
	if b {
		return 1
	}
	return 0
}

// AppendStream adds a stream's state, in parts that a double holds exactly.
func AppendStream(words []float64, s *framework.Stream) []float64 {
	high, low := s.Words()
	return append(words, float64(high>>32), float64(uint32(high)), float64(low>>32), float64(uint32(low)))
}

// AppendOutcome adds the outcome of a step.
func AppendOutcome(words []float64, o *framework.Outcome) []float64 {
	return append(words, Flag(o.Accepted), o.Probability, o.StepSize, o.Energy, o.Potential,
		float64(o.Leapfrogs), float64(o.Depth), Flag(o.Diverged), Flag(o.Saturated))
}

// Reader takes a frame apart. Past the end it gives zeros, and Finish reports the fault.
type Reader struct {
	Words []float64
	at    int
}

// Float reads a number.
func (r *Reader) Float() float64 {
	r.at++
	if r.at > len(r.Words) {
		return 0
	}
	return r.Words[r.at-1]
}

// Int reads a whole number.
func (r *Reader) Int() int { return int(r.Float()) }

// Bool reads a flag.
func (r *Reader) Bool() bool { return r.Float() != 0 }

// Take reads n numbers in place, or none if there are too few.
func (r *Reader) Take(n int) []float64 {
	r.at += n
	if r.at > len(r.Words) {
		return nil
	}
	return r.Words[r.at-n : r.at]
}

// Fill reads len(values) numbers.
func (r *Reader) Fill(values []float64) { copy(values, r.Take(len(values))) }

// Stream reads a stream's state into s.
func (r *Reader) Stream(s *framework.Stream) {
	var parts [4]float64
	r.Fill(parts[:])
	s.SetWords(uint64(parts[0])<<32|uint64(parts[1]), uint64(parts[2])<<32|uint64(parts[3]))
}

// Outcome reads the outcome of a step.
func (r *Reader) Outcome() framework.Outcome {
	return framework.Outcome{
		Accepted: r.Bool(), Probability: r.Float(), StepSize: r.Float(), Energy: r.Float(), Potential: r.Float(),
		Leapfrogs: r.Int(), Depth: r.Int(), Diverged: r.Bool(), Saturated: r.Bool(),
	}
}

// Finish reports a frame that was longer or shorter than what has been read.
func (r *Reader) Finish() error { return CheckLength(r.Words, r.at) }

// CheckLength reports a frame that is not of the expected length.
func CheckLength(words []float64, expected int) error {
	if len(words) == expected {
		return nil
	}
	return fmt.Errorf("a frame of the wrong shape: it has %d numbers where %d belong", len(words), expected)
}
