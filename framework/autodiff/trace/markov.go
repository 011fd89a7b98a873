package trace

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// markov is a trellis that is wanted only in total, and whose edges weigh the same at every step but for terms that
// belong to one state. It is then [ad.HMMMarginal], which takes an exponential for each state where a trellis
// takes one for each edge, and a logarithm too.
type markov struct {
	emissions [][][]float64 // terms, by step from the last and by state
	moves     [][]float64   // terms, by the state left and the state entered; nil with only one step
}

func (g *group) recurs() bool { return g.batchOf != nil || g.batch.scan != nil }

// summands appends the terms of x. It takes apart the additions of a recurrence, and others to the given depth.
func (t *Tracer) summands(terms []float64, x float64, depth int) []float64 {
	if x = t.originalOf(x); Unknown(x) && len(terms) <= mostTerms && depth > -mostTerms {
		if g := t.groups[groupOf(x)]; g.op == Add && (depth > 0 || g.recurs()) {
			terms = t.summands(terms, g.args[0].at(indexOf(x)), depth-1)
			return t.summands(terms, g.args[1].at(indexOf(x)), depth-1)
		}
	}
	return append(terms, x)
}

// branches gives the terms of each operand of a LogSumExp, less the nodes of a recurrence, which it lists apart.
// It fails unless all operands have one node, or all have none.
func (t *Tracer) branches(x float64) (nodes []float64, terms [][]float64, ok bool) {
	isNode := func(x float64) bool {
		return Unknown(x) && t.groups[groupOf(x)].op == logSumExp && t.groups[groupOf(x)].recurs()
	}
	for _, operand := range t.groups[groupOf(x)].operands(nil, indexOf(x)) {
		own := t.summands(nil, operand, 2) // a state, a move and an emission, in any order
		if i := slices.IndexFunc(own, isNode); i >= 0 {
			nodes, own = append(nodes, own[i]), slices.Delete(own, i, i+1)
		}
		if len(own) > mostTerms || slices.ContainsFunc(own, isNode) {
			return nil, nil, false
		}
		terms = append(terms, own)
	}
	return nodes, terms, nodes == nil || len(nodes) == len(terms)
}

// takeShared removes and returns the terms that all the lists have.
func takeShared(lists [][]float64) (shared []float64) {
	for _, x := range slices.Clone(lists[0]) {
		same := func(y float64) bool { return Same(x, y) }
		if slices.ContainsFunc(lists, func(list []float64) bool { return !slices.ContainsFunc(list, same) }) {
			continue
		}
		for i, list := range lists {
			at := slices.IndexFunc(list, same)
			lists[i] = slices.Delete(list, at, at+1)
		}
		shared = append(shared, x)
	}
	return shared
}

func sameNumbers(a, b []float64) bool { return slices.EqualFunc(a, b, Same) }

// findMarkov goes back from a total to the first step. It returns nil for any other form, or on meeting a node that was seen before.
func (t *Tracer) findMarkov(total float64, seen map[uint64]bool) *markov {
	nodes, last, ok := t.branches(total)
	if !ok {
		return nil
	}
	m, k := &markov{emissions: [][][]float64{last}}, len(last)
	for nodes != nil {
		if seen[math.Float64bits(nodes[0])] {
			return nil
		}
		seen[math.Float64bits(nodes[0])] = true
		var parents []float64
		edges, later, earlier := make([][]float64, k*k), m.emissions[len(m.emissions)-1], make([][]float64, k)
		for to, node := range nodes {
			own, terms, ok := t.branches(node)
			if !ok || len(terms) != k || to > 0 && !sameNumbers(own, parents) {
				return nil
			}
			parents, later[to] = own, append(later[to], takeShared(terms)...)
			for from := range k {
				edges[from*k+to] = terms[from]
			}
		}
		for from := range k {
			earlier[from] = takeShared(edges[from*k:][:k])
		}
		if m.moves != nil && !slices.EqualFunc(edges, m.moves, sameNumbers) {
			return nil
		}
		nodes, m.moves, m.emissions = parents, edges, append(m.emissions, earlier)
	}
	return m
}

// lowerMarkov lowers some lanes of a LogSumExp if each ends a chain of its own, and returns nil otherwise.
func (l *lowering) lowerMarkov(g *group, demands []*demand) func() {
	if g.op != logSumExp || g.recurs() || !slices.ContainsFunc(l.groups, func(g *group) bool { return g.op == logSumExp && g.recurs() }) {
		return nil
	}
	var totals []float64
	for _, d := range demands {
		totals = append(totals, d.numbers.numbers()...)
	}
	totals = sortedSet(totals)
	chains, seen := make([]*markov, len(totals)), map[uint64]bool{}
	for i, total := range totals {
		if chains[i] = l.findMarkov(total, seen); chains[i] == nil || i >= leastWidth && len(seen) < i {
			return nil
		}
	}
	if len(seen) < leastMarkovSteps*len(chains) {
		return nil
	}
	promises, position := make([]promise, len(chains)), map[int]int{}
	for i, m := range chains {
		promises[i], position[indexOf(totals[i])] = l.wantMarkov(m), i
	}
	return func() {
		serve(demands, ad.Concat(keep(promises)...), func(x float64) int { return position[indexOf(x)] })
	}
}

// wantSums asks for the sum of each list, as a vector.
func (l *lowering) wantSums(lists [][]float64) promise {
	promises := []promise{l.from(nil, sequenceOf([]float64{0}))}
	for i := 0; slices.ContainsFunc(lists, func(list []float64) bool { return i < len(list) }); i++ {
		column := make([]float64, len(lists))
		for row, list := range lists {
			if i < len(list) {
				column[row] = list[i]
			}
		}
		promises = append(promises, l.want(sequenceOf(column)))
	}
	return func() ad.Value { return fold(keep(promises), ad.Value.Add).Broadcast(len(lists)) }
}

func (l *lowering) wantMarkov(m *markov) promise {
	k, n := len(m.emissions[0]), len(m.emissions)
	if n == 1 {
		terms := l.wantSums(m.emissions[0])
		return func() ad.Value { return ad.LogSumExp(terms()) }
	}
	var pieces []promise
	for state := range k {
		row := make([][]float64, n)
		for step := range row {
			row[step] = m.emissions[n-1-step][state]
		}
		for _, piece := range [][][]float64{row[:1], row[1 : n-1], row[n-1:]} { // the ends often have other terms
			if len(piece) > 0 {
				pieces = append(pieces, l.wantSums(piece))
			}
		}
	}
	moves := l.wantSums(m.moves)
	return func() ad.Value { return marginal(ad.Concat(keep(pieces)...).Reshape(k, n), moves().Reshape(k, k)) }
}

// marginal is the logarithm of the total over all paths. The moves are scaled so that those from a state sum to at most 1.
// If one of them then underflows, the trellis takes over.
func marginal(logEmissions, logMoves ad.Value) ad.Value {
	const faintest = -600
	g, k, n := logMoves.Graph(), logEmissions.Shape()[0], logEmissions.Shape()[1]
	return g.Seamless(func() ad.Value {
		scale := ad.Greatest(ad.LogSumExp(logMoves))
		scaled := logMoves.Sub(scale)
		lost := ad.Sum(scaled.Less(g.Const(faintest)).Mul(ad.IsFinite(scaled)))
		quick := ad.HMMMarginal(logEmissions, ad.Exp(scaled), g.Const(1).Broadcast(k)).Add(scale.Scale(float64(n - 1)))
		return ad.Fallback(lost, quick, marginalByTrellis(flat(logEmissions), flat(logMoves), k, n))
	})
}

func marginalByTrellis(logEmissions, logMoves ad.Value, k, n int) ad.Value {
	r := &trellis{ends: []int32{0}}
	var emissions, moves, ends []int
	for step := range n - 1 {
		for to := range k {
			for from := range k {
				r.parents = append(r.parents, int32(max(0, 1+(step-1)*k+from)))
				emissions, moves = append(emissions, from*n+step), append(moves, from*k+to)
			}
			r.ends = append(r.ends, int32(len(r.parents)))
		}
	}
	for state := range k {
		ends = append(ends, state*n+n-1)
	}
	nodes := r.of(logEmissions.Gather(emissions).Add(logMoves.Gather(moves)))
	return ad.LogSumExp(nodes.Slice(len(r.ends)-k, len(r.ends)).Add(logEmissions.Gather(ends)))
}
