package diagnostics

import (
	"cmp"
	"math"
	"math/bits"
	"slices"
)

const (
	digitBits = 11
	digitMask = 1<<digitBits - 1
	// An entry holds a key of three digits above the place of its draw.
	placeBits = 64 - 3*digitBits
	placeMask = 1<<placeBits - 1
)

// sorter sorts draws, and remembers where each came from.
type sorter struct {
	sorted []float64
	// order holds the entry of each sorted value.
	order, spare []uint64
}

// ordered maps floats to integers in the same order.
func ordered(x float64) uint64 {
	b := math.Float64bits(x)
	return b ^ (uint64(int64(b)>>63) | 1<<63)
}

// sort is a radix sort on the leading bits in which the draws differ, and then a comparison sort of
// the few that those bits leave tied. It reports false if a draw is not finite.
func (s *sorter) sort(x []float64) bool {
	n := len(x)
	s.sorted, s.order, s.spare = resize(s.sorted, n), resize(s.order, n), resize(s.spare, n)
	a, b := s.spare[:n], s.order[:n]
	least, most := uint64(math.MaxUint64), uint64(0)
	for i, value := range x {
		key := ordered(value)
		a[i], least, most = key, min(least, key), max(most, key)
	}
	if least <= ordered(math.Inf(-1)) || most >= ordered(math.Inf(1)) {
		return false
	}
	shift := uint(bits.LeadingZeros64(most-least)) & 63
	var starts [3][1 << digitBits]uint32
	for i, key := range a {
		entry := (key-least)<<shift&^placeMask | uint64(i)
		a[i] = entry
		starts[0][entry>>placeBits&digitMask]++
		starts[1][entry>>(placeBits+digitBits)&digitMask]++
		starts[2][entry>>(placeBits+2*digitBits)]++
	}
	var low, middle, high uint32
	for d := range 1 << digitBits {
		starts[0][d], low = low, low+starts[0][d]
		starts[1][d], middle = middle, middle+starts[1][d]
		starts[2][d], high = high, high+starts[2][d]
	}
	scatter(b, a, &starts[0], placeBits)
	scatter(a, b, &starts[1], placeBits+digitBits)
	scatter(b, a, &starts[2], placeBits+2*digitBits)
	s.settle(x)
	return true
}

func scatter(to, from []uint64, starts *[1 << digitBits]uint32, shift uint) {
	for _, entry := range from {
		start := &starts[entry>>(shift&63)&digitMask]
		to[*start] = entry
		*start++
	}
}

// settle fetches the values in order, and sorts each run of equal keys that is out of order.
func (s *sorter) settle(x []float64) {
	order, sorted := s.order, s.sorted[:len(s.order)]
	for i, entry := range order {
		sorted[i] = x[entry&placeMask]
	}
	for i := 1; i < len(sorted); i++ {
		if sorted[i-1] <= sorted[i] {
			continue
		}
		key, first, end := order[i]>>placeBits, i, i
		for first > 0 && order[first-1]>>placeBits == key {
			first--
		}
		for end < len(order) && order[end]>>placeBits == key {
			end++
		}
		slices.SortFunc(order[first:end], func(a, b uint64) int { return cmp.Compare(x[a&placeMask], x[b&placeMask]) })
		for j := first; j < end; j++ {
			sorted[j] = x[order[j]&placeMask]
		}
	}
}

// dropMiddles removes the middle draw of each series of an odd length, and renumbers the rest.
func (s *sorter) dropMiddles(length int) {
	kept, middle := 0, uint32(length/2)
	for i, entry := range s.order {
		place := uint32(entry & placeMask)
		series, draw := place/uint32(length), place%uint32(length)
		if draw != middle {
			s.order[kept], s.sorted[kept] = uint64(place-series)-bit(draw > middle), s.sorted[i]
			kept++
		}
	}
	s.order, s.sorted = s.order[:kept], s.sorted[:kept]
}

// normalScores tabulates Φ⁻¹((r − 3/8)/(n + 1/4)) for the ranks r = 1, 1.5, … n.
func normalScores(n int) []float32 {
	scores := make([]float32, max(2*n-1, 0))
	for i := range n - 1 {
		z := float32(normalQuantile((float64(i)/2 + 0.625) / (float64(n) + 0.25)))
		scores[i], scores[len(scores)-1-i] = z, -z
	}
	return scores
}

func normalQuantile(p float64) float64 { return math.Sqrt2 * math.Erfinv(2*p-1) }

// normalise writes the normal score of each draw's rank to its place in z. Ties share their mean rank.
func (s *sorter) normalise(scores []float32, z []float64) {
	order, sorted := s.order, s.sorted[:len(s.order)]
	// Runs of ties are common and of random length, so both passes find their ends without a branch.
	firsts := s.spare[:len(sorted)]
	first, previous := uint64(0), math.NaN()
	for i, value := range sorted {
		first = max(first, uint64(i)&-bit(value != previous))
		firsts[i], previous = first, value
	}
	last, following := uint64(0), uint64(math.MaxUint64)
	for i := len(firsts) - 1; i >= 0; i-- {
		first := firsts[i]
		last ^= (last ^ uint64(i)) & -bit(first != following)
		z[order[i]&placeMask], following = float64(scores[first+last]), first
	}
}

// normaliseFolded is normalise for the distances of an even number of draws from their median. Those
// on either side of it are in order already, so a merge sorts them. It works from both ends at once,
// since each step waits on the one before.
func (s *sorter) normaliseFolded(scores []float32, z []float64) {
	n := len(s.order)
	order, sorted, merged, distances := s.order, s.sorted[:n], s.spare[:n], z[:n]
	median := sorted[n/2-1]/2 + sorted[n/2]/2
	for i, value := range sorted {
		distances[i] = math.Abs(value - median)
	}
	// The bits of numbers that are not negative are in the numbers' order.
	key := func(i int) uint64 { return math.Float64bits(distances[i]) }
	nearLow, nearHigh, farLow, farHigh := n/2-1, n/2, 0, n-1
	for i := range n / 2 {
		low := int(bit(key(nearLow) <= key(nearHigh)))
		near := nearHigh ^ (nearHigh^nearLow)&-low
		nearLow, nearHigh = nearLow-low, nearHigh+1-low
		low = int(bit(key(farLow) > key(farHigh)))
		far := farHigh ^ (farHigh^farLow)&-low
		farLow, farHigh = farLow+low, farHigh-1+low
		merged[i], sorted[i], merged[n-1-i], sorted[n-1-i] = order[near], distances[near], order[far], distances[far]
	}
	s.order, s.spare = merged, order
	s.normalise(scores, z)
}
