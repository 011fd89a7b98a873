package framework

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// Stream is a source of random numbers whose whole state is two words. It has the methods of
// rand.Rand and serves as a rand.Source. It must not be copied.
type Stream struct {
	rand.Rand
	pcg rand.PCG
	_   [32]byte // a cache line of its own, since neighbours may belong to other workers
}

// NewStream derives a stream from a seed and a path, such as chain, temperature and walker.
// Different paths give independent streams.
func NewStream(seed uint64, path ...uint64) *Stream {
	key := binary.LittleEndian.AppendUint64(nil, seed)
	for _, part := range path {
		key = binary.LittleEndian.AppendUint64(key, part)
	}
	sum := sha256.Sum256(key)
	s := &Stream{}
	s.Rand = *rand.New(&s.pcg)
	s.SetWords(binary.LittleEndian.Uint64(sum[:]), binary.LittleEndian.Uint64(sum[8:]))
	return s
}

// Float64 is rand.Rand's, without its call through an interface.
func (s *Stream) Float64() float64 { return float64(s.pcg.Uint64()<<11>>11) / (1 << 53) }

// Words returns the state, so that it can travel to a plugin and back.
func (s *Stream) Words() (high, low uint64) {
	var room [20]byte
	state, _ := s.pcg.AppendBinary(room[:0]) // "pcg:" and two words; it cannot fail
	return binary.BigEndian.Uint64(state[4:]), binary.BigEndian.Uint64(state[12:])
}

// SetWords restores a state from [Stream.Words].
func (s *Stream) SetWords(high, low uint64) { s.pcg.Seed(high, low) }

// State saves or loads the stream.
func (s *Stream) State(a *Archive) {
	high, low := s.Words()
	a.word(&high)
	a.word(&low)
	s.SetWords(high, low)
}
