package run

import (
	"fmt"
	"math"
	"runtime/metrics"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"golang.org/x/sys/unix"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
)

// Peak resident bytes, measured on 8,000 to 200,000 independent normal values in 4 to 16 chains.
const (
	baseMemory = 100 << 20
	// For each value of each walker, with its share of the snapshots and of a checkpoint being written.
	gradientMemory, walkMemory = 800, 300
	// A gradient move also keeps some of its warm-up, up to a limit for each walker.
	historyMemory, mostHistory = 2500, 20 << 20
	// For each stored value that is not a parameter.
	derivedMemory = 100
	// A saved state is held by its chain, by two snapshots and twice by a checkpoint.
	stateCopies = 5
)

// reserve estimates the memory that so many walkers will take, before they are made.
func (r *runState) reserve(walkers int, gradient bool) error {
	spec := r.parts.Spec()
	values := spec.Params.Size()
	each := values * walkMemory
	if gradient {
		each = values*gradientMemory + min(values*historyMemory, mostHistory)
	}
	return r.need(float64(walkers) * float64(each+spec.DerivedSize()*derivedMemory))
}

// reserveStates raises the estimate for proposals that hold far more than their points, as a full covariance does.
func (r *runState) reserveStates(states [][]byte) error {
	size := 0
	for _, state := range states {
		size += len(state)
	}
	return r.need(stateCopies * float64(size))
}

// need refuses a run whose sampler would take more memory than the model and its data leave.
func (r *runState) need(sampler float64) error {
	r.memory = max(r.memory, baseMemory+r.modelMemory+sampler)
	if r.memory < 2*baseMemory {
		return nil // not worth reading the limits
	}
	if limit, source := memoryLimit(); r.memory > limit {
		return framework.Invalid("", "the run would take about %s of memory, and %s %s; use fewer chains, temperatures or walkers, "+
			"share the chains among machines with --shard, or get more memory", gigabytes(r.memory), source, gigabytes(limit))
	}
	return nil
}

// liveHeap is the memory in use at the last garbage collection.
func liveHeap() float64 {
	sample := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(sample)
	return float64(sample[0].Value.Uint64())
}

// memoryLimit is the tightest limit on this process, with words that say whose it is.
func memoryLimit() (limit float64, source string) {
	limit = math.Inf(1)
	consider := func(name string, read func() (uint64, error)) {
		if bytes, err := read(); err == nil && bytes > 0 && float64(bytes) < limit {
			limit, source = float64(bytes), name
		}
	}
	consider("this machine has", memlimit.FromSystem)
	consider("this job or container is allowed", memlimit.FromCgroup)
	consider("ulimit -v allows", func() (uint64, error) {
		var space unix.Rlimit
		err := unix.Getrlimit(unix.RLIMIT_AS, &space)
		return space.Cur, err
	})
	return limit, source
}

func gigabytes(bytes float64) string {
	if bytes < 1e10 {
		return fmt.Sprintf("%.2g GB", bytes/1e9)
	}
	return humanize.Thousands(fmt.Sprintf("%.0f", bytes/1e9)) + " GB"
}
