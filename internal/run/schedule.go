package run

import (
	"time"

	"temper.example/temper/internal/config"
)

// schedule sizes epochs, the stretches between snapshots, and says when a checkpoint is due. It reads
// the clock, which is safe because snapshots never change the draws.
type schedule struct {
	every config.Interval
	// deadline is zero without a time limit.
	deadline, lastSaved time.Time

	// The last epoch's length, its time for one iteration, and the time spent at its snapshot.
	length                  int
	iteration, snapshotCost time.Duration
}

// next returns the length of the epoch that starts after the given number of iterations.
func (p *schedule) next(done int, now time.Time) int {
	span := min(max(usualEpoch, amortised*max(p.iteration, p.snapshotCost)), longestEpoch)
	if p.every.Time > 0 {
		span = min(span, p.every.Time-now.Sub(p.lastSaved))
	}
	if !p.deadline.IsZero() {
		span = min(span, p.deadline.Sub(now))
	}
	n := max(1, min(growth*p.length, int(span/max(p.iteration, 1))))
	if every := p.every.Iterations; every > 0 {
		n = min(n, every-done%every)
	}
	return n
}

// note takes the timing of an epoch that could have been as long as planned.
func (p *schedule) note(planned, length int, advancing, snapshot time.Duration) {
	p.length, p.iteration, p.snapshotCost = planned, advancing/time.Duration(length), snapshot
}

// due reports whether to write a checkpoint at this snapshot.
func (p *schedule) due(done int, now time.Time) bool {
	if p.every.Iterations > 0 {
		return done%p.every.Iterations == 0
	}
	// An epoch aims to end when one is due, and may fall a little short.
	return now.Sub(p.lastSaved) >= p.every.Time-min(p.every.Time/10, usualEpoch)
}
