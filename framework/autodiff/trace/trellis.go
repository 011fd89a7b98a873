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

// offshoot is a node of a trellis plus some numbers from outside it.
type offshoot struct {
	node  int32
	terms []float64
}

// asTrellis writes each step of a scan as an offshoot. It returns nil if some step is of another kind.
func (t *Tracer) asTrellis(b *batch) (r *trellis, edges []offshoot, steps map[uint64]offshoot) {
	r, steps = &trellis{ends: []int32{0}}, map[uint64]offshoot{}
	for _, step := range b.scan {
		g := t.groups[groupOf(step)]
		if g.op != Add && g.op != sum && g.op != logSumExp {
			return nil, nil, nil
		}
		var own offshoot
		t.scratch = g.operands(t.scratch[:0], indexOf(step))
		for _, x := range t.scratch {
			operand := offshoot{terms: []float64{x}}
			if x, source := t.locate(x); source == b {
				operand = steps[math.Float64bits(x)]
			}
			switch {
			case g.op == logSumExp:
				edges, r.parents = append(edges, operand), append(r.parents, operand.node)
			case own.node != 0 && operand.node != 0, len(own.terms)+len(operand.terms) > mostTerms:
				return nil, nil, nil
			default:
				own = offshoot{own.node + operand.node, slices.Concat(own.terms, operand.terms)}
			}
		}
		if g.op == logSumExp {
			own.node, r.ends = int32(len(r.ends)), append(r.ends, int32(len(edges)))
		}
		steps[math.Float64bits(step)] = own
	}
	return r, edges, steps
}

// lowerTrellis lowers a scan that is one, and returns nil for any other.
func (l *lowering) lowerTrellis(b *batch, demands []*demand) func() {
	r, edges, steps := l.asTrellis(b)
	if edges == nil {
		return nil
	}
	weights, nodes, offsets := l.wantTerms(edges), make([][]int, len(demands)), make([]promise, len(demands))
	for k, d := range demands {
		wanted := make([]offshoot, d.numbers.n)
		for i := range wanted {
			wanted[i] = steps[math.Float64bits(d.numbers.at(i))]
			nodes[k] = append(nodes[k], int(wanted[i].node))
		}
		offsets[k] = l.wantTerms(wanted)
	}
	return func() {
		routine := &ad.Routine{Size: len(r.ends), Saves: len(r.parents), Forward: r.newForward, Backward: r.newBackward}
		all := routine.Of(weights().Broadcast(len(r.parents)))
		for k, d := range demands {
			if d.value = all.Gather(nodes[k]).Add(offsets[k]()); d.numbers.n == 1 {
				d.value = d.value.At(0)
			}
		}
	}
}

// wantTerms asks for the sum of the terms of each offshoot.
func (l *lowering) wantTerms(list []offshoot) promise {
	promises := []promise{l.from(nil, sequenceOf([]float64{0}))}
	for k := 0; slices.ContainsFunc(list, func(o offshoot) bool { return k < len(o.terms) }); k++ {
		var column sequence
		for _, o := range list {
			if k < len(o.terms) {
				column.add(o.terms[k])
			} else {
				column.add(0)
			}
		}
		promises = append(promises, l.want(column))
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
