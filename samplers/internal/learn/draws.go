package learn

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/walker"
)

// Draws makes a chain of equal-weight draws out of independent draws from the learned proposal. Each is
// repeated κw times, rounded up or down by lot, for its weight w (Sahu and Zhigljavsky 2003). That is exact
// for any κ, and copies are neighbours, so the usual effective sample size counts them as it should.
type Draws struct {
	learned *Learned
	source  *source
	worker  *schedule.Worker
	spec    framework.Spec
	free    *transform.Transform
	rng     *framework.Stream

	// queue holds the evaluated points that have copies to give, and held counts those still due of the walker's point.
	queue []weighted
	held  int

	// The parts of the proposal take turns along a golden-ratio sequence, and each carries over what rounding
	// has left of its copies. Both begin at random, so they bias nothing, and a minor mode's share varies far less.
	turn    float64
	carried []float64

	tries, draws, moves int
	squares             float64
	weights             framework.Weights
}

type weighted struct {
	point  *framework.Point
	copies int
}

// NewDraws makes the draws of one chain on a worker.
func (l *Learned) NewDraws(worker *schedule.Worker, rng *framework.Stream) (*Draws, error) {
	spec := worker.Model.Spec()
	q, err := l.newBlend()
	d := &Draws{learned: l, source: newSource(q, l.speeds, l.regions), worker: worker, rng: rng, spec: spec, free: transform.Whole(spec.Params)}
	d.turn = rng.Float64()
	for range q.Parts {
		d.carried = append(d.carried, rng.Float64())
	}
	return d, err
}

// drawInTurn returns a point inside the bounds, and the part that it came from.
func (d *Draws) drawInTurn() (x []float64, part int) {
	x = make([]float64, d.free.Size())
	for inside := false; !inside; d.tries++ {
		_, d.turn = math.Modf(d.turn + math.Phi)
		part = density.Quantile(d.turn, d.source.q.Weights)
		inside = d.source.q.DrawFrom(part, d.rng, x)
	}
	return x, part
}

// Next moves the walker to the next draw.
func (d *Draws) Next(w *walker.Walker) error {
	fresh := d.held == 0
	if fresh {
		for len(d.queue) == 0 {
			if err := d.refill(w); err != nil {
				return err
			}
		}
		d.held, d.moves = d.queue[0].copies, d.moves+1
		w.MoveTo(&d.queue[0].point)
		d.queue = d.queue[1:]
	}
	d.held, d.draws = d.held-1, d.draws+1
	w.NoteJump(fresh)
	return nil
}

// refill evaluates a block of draws from the proposal.
func (d *Draws) refill(w *walker.Walker) error {
	var points []*framework.Point
	var logRest []float64 // of each point's weight, beside its densities
	ends, parts := make([]int, d.learned.block), make([]int, d.learned.block)
	for g := range ends {
		first, part := d.drawInTurn()
		for i, u := range d.source.groupOf(d.rng, first) {
			p := framework.NewPoint(d.spec)
			p.WantDerived, p.Follows = !d.spec.DeferDerived, i > 0
			if rest := logWeight(d.free.Forward(u, p.X), d.source.q.LogDensity(u)); linalg.IsFinite(rest) {
				points, logRest = append(points, p), append(logRest, rest-d.learned.logZ)
			}
		}
		ends[g], parts[g] = len(points), part
	}
	if err := d.worker.EvaluateAll(points); err != nil {
		return err
	}
	first := 0
	for g, end := range ends {
		if err := d.enqueue(w, parts[g], points[first:end], logRest[first:end]); err != nil {
			return err
		}
		first = end
	}
	return nil
}

// enqueue gives the points of one group their copies.
func (d *Draws) enqueue(w *walker.Walker, part int, group []*framework.Point, logRest []float64) error {
	total, carried := 0.0, d.carried[part]
	for i, p := range group {
		w.Sanitise(p)
		weight := math.Exp(p.LogPrior + p.LogLike + logRest[i])
		total, carried = total+weight, carried+d.learned.copies*weight
		if carried > mostCopies {
			return fmt.Errorf("the posterior at %s is far above all that the search for modes had found, so it missed one; "+
				"a resume would meet it again, so start a new run with a larger sampler.search, or with an init near that point", d.spec.Params.Format(p.X))
		}
		if copies := int(carried); copies > 0 {
			p.Follows = false
			d.queue, carried = append(d.queue, weighted{p, copies}), carried-float64(copies)
		}
	}
	d.carried[part] = carried
	d.count(total / float64(d.source.group))
	return nil
}

func (d *Draws) count(w float64) {
	logW, tail := math.Log(w), &d.weights.Tail
	d.weights.Count, d.weights.Sum, d.squares = d.weights.Count+1, d.weights.Sum+w, d.squares+w*w
	if place, _ := slices.BinarySearch(*tail, logW); w > 0 && (place > 0 || len(*tail) < keptTail) {
		*tail = slices.Insert(*tail, place, logW)
		*tail = (*tail)[max(0, len(*tail)-keptTail):]
	}
}

// Fill writes its share of a tally. The evidence is the mean weight.
func (d *Draws) Fill(t *framework.Tally, evidence bool) {
	counts := framework.StepCounts{Steps: d.draws, Evaluations: t.Evaluations, Acceptance: float64(d.moves)}
	t.Temperatures[0].Moves = []framework.MoveTally{{Name: "learned", Sampling: counts}}
	if d.weights.Sum == 0 {
		return
	}
	t.Weights = &framework.Weights{Count: d.weights.Count, Sum: d.weights.Sum, Tail: slices.Clone(d.weights.Tail)}
	if sum, n := d.weights.Sum, float64(d.tries); evidence {
		t.Evidence = evidenceOf(d.learned.logZ+math.Log(sum/n), math.Sqrt(max(0, d.squares/(sum*sum)-1/n)))
	}
}

// Points lists the evaluated points that wait to be drawn.
func (d *Draws) Points() (points []*framework.Point) {
	for _, waiting := range d.queue {
		points = append(points, waiting.point)
	}
	return points
}

// State implements [framework.Stateful].
func (d *Draws) State(a *framework.Archive) {
	d.rng.State(a)
	listState(a, &d.queue, func(waiting *weighted) {
		if a.Loading() {
			waiting.point = framework.NewPoint(d.spec)
			waiting.point.WantDerived = !d.spec.DeferDerived
		}
		p := waiting.point
		a.Floats(p.X, p.Derived)
		a.Float(&p.LogPrior, &p.LogLike)
		a.Int(&waiting.copies)
	})
	a.Int(&d.held, &d.tries, &d.draws, &d.moves, &d.weights.Count)
	a.Floats(d.carried)
	a.Float(&d.turn, &d.squares, &d.weights.Sum)
	a.Growing(&d.weights.Tail)
}
