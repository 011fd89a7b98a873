// Package history keeps a thinned record of a warm-up.
package history

import "temper.example/temper/framework"

// Warmup remembers the later part of a chain's warm-up in bounded memory: evenly spaced points from
// about the last two thirds of the steps so far.
type Warmup struct {
	dim, Capacity int
	// points holds the positions at steps first, first+stride, and so on.
	points        []float64
	first, stride int
}

// A history takes at most 4 MiB, unless that holds too few points to fit anything to.
const mostValues, fewestPoints = 1 << 19, 16

// New makes a history of at most the given number of points.
func New(dim, mostPoints int) Warmup {
	return Warmup{dim: dim, Capacity: max(min(mostPoints, mostValues/dim), fewestPoints), stride: 1}
}

// Len is the number of points held.
func (t *Warmup) Len() int { return len(t.points) / t.dim }

// At is point i, oldest first. It holds until the next change.
func (t *Warmup) At(i int) []float64 { return t.points[i*t.dim:][:t.dim] }

// Restart forgets everything before the given step.
func (t *Warmup) Restart(step int) { t.points, t.first, t.stride = t.points[:0], step, 1 }

// Add offers the point of a step, which may come in parts.
func (t *Warmup) Add(step int, parts ...[]float64) {
	if step == 0 {
		t.Restart(0)
	}
	if step < t.first+t.Len()*t.stride {
		return
	}
	if len(t.points)+t.dim > cap(t.points) { // append would leave five times the points behind as garbage
		t.points = append(make([]float64, 0, min(4*t.Len()+fewestPoints, t.Capacity)*t.dim), t.points...)
	}
	for _, part := range parts {
		t.points = append(t.points, part...)
	}
	if step/3-t.first > t.Len()*t.stride/8 { // in lots, since forgetting moves every point
		t.forgetBefore(step / 3)
	}
	if n := t.Len(); n >= t.Capacity {
		for i := 2; i < n; i += 2 {
			copy(t.At(i/2), t.At(i))
		}
		t.points, t.stride = t.points[:(n+1)/2*t.dim], 2*t.stride
	}
}

// Release frees the memory, once no more points will come.
func (t *Warmup) Release() { t.points = nil }

func (t *Warmup) forgetBefore(step int) {
	if n := min((step-t.first)/t.stride, t.Len()); n > 0 {
		t.points = t.points[:copy(t.points, t.points[n*t.dim:])]
		t.first += n * t.stride
	}
}

// State saves or loads the points.
func (t *Warmup) State(a *framework.Archive) {
	a.Int(&t.first, &t.stride)
	a.Growing(&t.points)
}
