package diagnostics

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"temper.example/temper/internal/parallel"
	"temper.example/temper/internal/store"
)

// The signals, which are the functions of a draw whose autocovariances are needed.
const (
	distanceSignal = iota // from the median
	bulkSignal
	foldedSignal
	lowSignal
	highSignal
	signals
)

// streamingWorker describes some long values at a time, on one core.
type streamingWorker struct {
	draws          Draws
	series, length int
	memory         int
	normal         []float32 // scores for a sample

	turn *sync.Mutex // of all the workers
	sorter
	correlogram
	streams       []stream
	held, scratch []float64
	signals       [signals][blockDraws]float64
}

func describeStreaming(draws Draws, values Spans, memory int, stats []Stats) error {
	series, length := shape(draws)
	workers := min(runtime.GOMAXPROCS(0), len(stats), max(memory/(16<<20), 1))
	// A value has its sample with scores, a block, and a twentieth of its draws for the quantiles.
	bytes := 8 * (2*sampleDraws + 2*blockDraws + min(series*length/20, len(probabilities)*mostKept))
	width := min(max(memory/2/workers/bytes, 1), (len(stats)+workers-1)/workers)
	normal := normalScores(min(sampleDraws, series*length) + 2)
	team, turn := make([]*streamingWorker, workers), new(sync.Mutex)
	for i := range team {
		team[i] = &streamingWorker{
			draws: draws, series: series, length: length, memory: memory / workers, normal: normal, turn: turn,
			held: make([]float64, width*blockDraws), scratch: make([]float64, blockDraws+mostReach+lagTile), streams: make([]stream, width),
		}
	}
	return parallel.For(context.Background(), workers, (len(stats)+width-1)/width, func(worker, batch int) error {
		w, some := team[worker], values.Slice(batch*width, (batch+1)*width)
		if err := w.describe(some, w.streams[:some.Size()]); err != nil {
			return err
		}
		for v := range some.Size() {
			stats[batch*width+v] = w.streams[v].finish()
		}
		return nil
	})
}

func (w *streamingWorker) describe(values Spans, streams []stream) error {
	for v := range streams {
		streams[v].reset()
	}
	whole := []store.Range{{To: w.length}}
	if err := w.sweep(values, streams, whole, (*stream).survey); err != nil {
		return err
	}
	for v, value := range values.All() {
		streams[v].aim(w, value)
	}
	for slices.ContainsFunc(streams, func(s stream) bool { return s.active }) {
		if err := w.sweep(values, streams, whole, (*stream).sift); err != nil {
			return err
		}
		for v := range streams {
			streams[v].settle(w)
		}
	}
	for {
		if needed, err := w.correlate(values, streams); !needed {
			return err
		}
	}
}

// correlate makes a pass over the halves, for as many of the signals that need one as memory allows. It reports whether any did.
func (w *streamingWorker) correlate(values Spans, streams []stream) (needed bool, err error) {
	room, bytes, long := w.memory/2, 0, false
	for v := 0; v < len(streams) && bytes <= room; v++ {
		bytes += streams[v].prepare(w, room-bytes)
		needed = needed || streams[v].active
		long = long || streams[v].active && min(streams[v].batches, w.length/2) > ownBatches
	}
	if !needed {
		return false, nil
	}
	if bytes > 0 && long { // the transforms of long series take more than a worker's share
		w.turn.Lock()
		defer w.turn.Unlock()
		defer func() { w.transformer = transformer{} }()
	}
	// An odd series' middle draw is in neither half.
	halves := []store.Range{{To: w.length / 2}, {From: w.length - w.length/2, To: w.length}}
	if err := w.sweep(values, streams, halves, (*stream).correlate); err != nil {
		return false, err
	}
	for v := range streams {
		streams[v].conclude(w)
	}
	return true, nil
}

// block is some neighbouring draws of a series, in one of the parts that it is read in.
type block struct {
	x []float64
	// part counts those of all series, and from is the place of x in this one.
	part, from int
	last       bool
}

// sweep gives each active stream the parts of every series, in order.
func (w *streamingWorker) sweep(values Spans, streams []stream, parts []store.Range, take func(*stream, *streamingWorker, block)) error {
	for len(streams) > 0 && !streams[len(streams)-1].active {
		streams = streams[:len(streams)-1]
	}
	first := 0
	for first < len(streams) && !streams[first].active {
		first++
	}
	values, streams = values.Slice(first, len(streams)), streams[first:]
	for i := range w.series * len(parts) {
		rows := parts[i%len(parts)]
		for from := 0; from < rows.Len(); from += blockDraws {
			n := min(blockDraws, rows.Len()-from)
			if err := gather(w.draws, values, i/len(parts), rows.From+from, n, w.held, blockDraws); err != nil {
				return err
			}
			for v := range streams {
				if s, x := &streams[v], w.held[v*blockDraws:][:n]; s.active {
					if s.angles != nil {
						s.angles.unwrap(x)
					}
					take(s, w, block{x, i, from, from+n == rows.Len()})
				}
			}
		}
	}
	return nil
}
