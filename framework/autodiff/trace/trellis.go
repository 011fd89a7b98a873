package trace

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/vec"
)

// trellis is a recurrence of sums and LogSumExps, as the forward algorithm of a hidden Markov model is when
// written in logarithms. Node 0 is 0, and each other is log Σ exp(parent + weight) over its edges.
type trellis struct {
	parents []int32 // by edge
	ends    []int32 // of each node's edges
}

// offshoot is a node of a trellis plus some terms from outside it, which are a list that ends at last.
type offshoot struct{ node, last, terms int32 }

// term is an entry of such a list. Entry 0 is the number 0, and comes before itself.
type term struct {
	x      float64
	before int32
}

// trellisCompiler writes each step of a scan as an offshoot.
type trellisCompiler struct {
	*lowering
	trellis
	batch *batch
	edges []offshoot
	steps map[*group][]offshoot // by lane
	terms []term
}

func (c *trellisCompiler) step(x float64) *offshoot {
	g := c.groups[groupOf(x)]
	steps := c.steps[g]
	if steps == nil {
		steps = make([]offshoot, g.lanes)
		c.steps[g] = steps
	}
	return &steps[indexOf(x)]
}

func (c *trellisCompiler) plus(o offshoot, x float64) offshoot {
	c.terms = append(c.terms, term{x, o.last})
	return offshoot{o.node, int32(len(c.terms) - 1), o.terms + 1}
}

// add reports whether a step is of a kind that a trellis can have.
func (c *trellisCompiler) add(step float64) bool {
	g, own := c.groups[groupOf(step)], offshoot{}
	if g.op != Add && g.op != sum && g.op != logSumExp {
		return false
	}
	c.scratch = g.operands(c.scratch[:0], indexOf(step))
	outside := c.scratch[:0]
	for _, x := range c.scratch {
		located, source := c.locate(x)
		switch {
		case g.op == logSumExp && source == c.batch:
			c.edges = append(c.edges, *c.step(located))
		case g.op == logSumExp:
			c.edges = append(c.edges, c.plus(offshoot{}, x))
		case source != c.batch:
			outside = append(outside, x)
		case own != offshoot{}:
			return false
		default:
			own = *c.step(located)
		}
	}
	for _, x := range outside {
		own = c.plus(own, x)
	}
	if g.op == logSumExp {
		own.node, c.ends = int32(len(c.ends)), append(c.ends, int32(len(c.edges)))
	}
	*c.step(step) = own
	return own.terms <= mostTerms
}

// lowerTrellis lowers a scan that is one, and returns nil for any other.
func (l *lowering) lowerTrellis(b *batch, demands []*demand) func() {
	c := &trellisCompiler{lowering: l, trellis: trellis{ends: []int32{0}}, batch: b, steps: map[*group][]offshoot{}, terms: []term{{}}}
	if slices.ContainsFunc(b.scan, func(step float64) bool { return !c.add(step) }) || c.edges == nil {
		return nil
	}
	r := new(c.trellis)
	for _, e := range c.edges {
		r.parents = append(r.parents, e.node)
	}
	weights, nodes, offsets := c.wantTerms(c.edges), make([][]int, len(demands)), make([]promise, len(demands))
	for k, d := range demands {
		wanted := make([]offshoot, d.numbers.n)
		for i := range wanted {
			wanted[i] = *c.step(d.numbers.at(i))
			nodes[k] = append(nodes[k], int(wanted[i].node))
		}
		offsets[k] = c.wantTerms(wanted)
	}
	return func() {
		all := r.of(weights().Broadcast(len(r.parents)))
		for k, d := range demands {
			if d.value = all.Gather(nodes[k]).Add(offsets[k]()); d.numbers.n == 1 {
				d.value = d.value.At(0)
			}
		}
	}
}

// of gives the nodes, from the weights of the edges.
func (r *trellis) of(weights ad.Value) ad.Value {
	return (&ad.Routine{Size: len(r.ends), Saves: len(r.parents), Forward: r.newForward, Backward: r.newBackward}).Of(weights)
}

// wantTerms asks for the sum of the terms of each offshoot. It uses them up.
func (c *trellisCompiler) wantTerms(list []offshoot) promise {
	promises := []promise{c.from(nil, sequenceOf([]float64{0}))}
	for slices.ContainsFunc(list, func(o offshoot) bool { return o.last != 0 }) {
		var column sequence
		for i, o := range list {
			column.add(c.terms[o.last].x)
			list[i].last = c.terms[o.last].before
		}
		promises = append(promises, c.want(column))
	}
	return func() ad.Value { return fold(keep(promises), ad.Value.Add) }
}

// newForward takes a node as the logarithm of its likeliest path, which needs only sums and comparisons, plus that of
// its total over all paths relative to that one, which needs only products. The exponentials between the two passes wait
// for nothing, and no state can underflow. A relative total could overflow, so the nodes go a run at a time.
func (r *trellis) newForward() func(weights, nodes, shares []float64) {
	const runEdges = 512 // so a node has fewer than 2^272 paths in its run
	totals := make([]float64, len(r.ends))
	return func(weights, nodes, shares []float64) {
		nodes[0], totals[0] = 0, 1
		for from, to := 1, 1; from < len(nodes); from = to {
			first := r.ends[from-1]
			for e := first; to < len(nodes) && e < first+runEdges; to++ {
				peak, start, end := -math.MaxFloat64, e, r.ends[to]
				for ; e < end; e++ {
					shares[e] = nodes[r.parents[e]] + weights[e]
					peak = greater(shares[e], peak)
				}
				for nodes[to] = peak; start < end; start++ {
					shares[start] -= peak
				}
			}
			vec.Exp(shares[first:r.ends[to-1]], shares[first:])
			for node, e := from, first; node < to; node++ {
				total, start, end := 0.0, e, r.ends[node]
				for ; e < end; e++ {
					shares[e] *= totals[r.parents[e]]
					total += shares[e]
				}
				totals[node] = total
				for inverse := 1 / total; start < end; start++ {
					shares[start] *= inverse
				}
			}
			vec.Log(totals[from:to], totals[from:])
			vec.Add(nodes[from:to], nodes[from:], totals[from:])
			vec.Fill(totals[from:to], 1)
		}
	}
}

// greater is max without its care for NaN, which costs time.
func greater(a, b float64) float64 {
	if a > b {
		return a
	}
	return b
}

func (r *trellis) newBackward() func(_, _, shares, adjoint, gradient []float64) {
	d := make([]float64, len(r.ends))
	return func(_, _, shares, adjoint, gradient []float64) {
		copy(d, adjoint)
		clear(gradient)
		for node := len(d) - 1; node > 0; node-- {
			for e, a := r.ends[node-1], d[node]; e < r.ends[node] && a != 0; e++ { // the shares of an impossible state are NaN
				gradient[e] = a * shares[e]
				d[r.parents[e]] += gradient[e]
			}
		}
	}
}
