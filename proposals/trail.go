package proposals

import "temper.example/temper/framework"

// trail remembers the later part of a chain's warm-up in bounded memory: evenly spaced points from
// about the last two thirds of the steps so far.
type trail struct {
	dim, capacity int
	// points holds the positions at steps first, first+stride, and so on.
	points        []float64
	first, stride int
}

func newTrail(dim, mostPoints int) trail {
	const mostValues = 1 << 19
	return trail{dim: dim, capacity: max(min(mostPoints, mostValues/dim), 16), stride: 1}
}

func (t *trail) len() int { return len(t.points) / t.dim }

func (t *trail) at(i int) []float64 { return t.points[i*t.dim:][:t.dim] }

// restart forgets everything before the given step.
func (t *trail) restart(step int) { t.points, t.first, t.stride = t.points[:0], step, 1 }

func (t *trail) add(step int, x []float64) {
	if step == 0 {
		t.restart(0)
	}
	if step < t.first+t.len()*t.stride {
		return
	}
	t.points = append(t.points, x...)
	if step/3-t.first > t.len()*t.stride/8 { // in lots, since forgetting moves every point
		t.forgetBefore(step / 3)
	}
	if n := t.len(); n >= t.capacity {
		for i := 2; i < n; i += 2 {
			copy(t.at(i/2), t.at(i))
		}
		t.points, t.stride = t.points[:(n+1)/2*t.dim], 2*t.stride
	}
}

func (t *trail) forgetBefore(step int) {
	if n := min((step-t.first)/t.stride, t.len()); n > 0 {
		t.points = t.points[:copy(t.points, t.points[n*t.dim:])]
		t.first += n * t.stride
	}
}

func (t *trail) State(a *framework.Archive) {
	a.Int(&t.first, &t.stride)
	a.Growing(&t.points)
}
