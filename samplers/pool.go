package samplers

import (
	"time"

	"temper.example/temper/framework"
)

// pool spreads a batch over several instances of a model, which is how one chain uses more than
// one core. Its timings choose only where a point is evaluated, never what the answer is.
type pool struct {
	models []framework.Model
	shares [][]*framework.Point
	// batches have been evaluated, and work is a running mean of the time that one takes on one instance.
	batches int
	work    time.Duration
}

// worthwhile reports whether a batch takes long enough to repay waking other threads.
func (p *pool) worthwhile() bool {
	const firstBatches, handover = 16, 50 * time.Microsecond
	return p.batches < firstBatches || p.work > handover
}

func (p *pool) evaluate(points []*framework.Point) error {
	n := 1
	if p.worthwhile() {
		n = min(len(p.models), len(points))
	}
	err := inParallel(n, func(i int) error {
		// Dealt in turn, since the cost of a call may follow its temperature.
		share := p.shares[i][:0]
		for j := i; j < len(points); j += n {
			share = append(share, points[j])
		}
		p.shares[i] = share
		began := time.Now()
		err := framework.EvaluateAll(p.models[i], share)
		if i == 0 {
			const memory = 8
			p.work += (time.Since(began)*time.Duration(n) - p.work) / memory
		}
		return err
	})
	p.batches++
	return err
}
