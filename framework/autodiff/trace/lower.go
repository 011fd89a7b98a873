package trace

import (
	"math"
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// Lowering goes back through the batches, asking each for just the lanes that are used and in the order
// of their use, and then forward, building. Throughout, a scalar stands for a list of equal numbers.
type lowering struct {
	*Tracer
	demands map[*batch][]*demand
}

// demand is results of one batch that are wanted as a vector.
type demand struct {
	numbers sequence
	value   ad.Value
}

// promise gives a value once the batches that it needs are built.
type promise func() ad.Value

func (t *Tracer) newLowering() *lowering {
	if t.batches == nil {
		t.makePlan()
	}
	return &lowering{t, map[*batch][]*demand{}}
}

// Values returns each list of numbers as a vector of the graph. None may be empty.
func (t *Tracer) Values(lists ...[]float64) []ad.Value {
	l := t.newLowering()
	promises := make([]promise, len(lists))
	for i, list := range lists {
		promises[i] = l.want(sequenceOf(list))
	}
	l.build()
	values := make([]ad.Value, len(lists))
	for i, p := range promises {
		values[i] = p().Broadcast(len(lists[i]))
	}
	return values
}

func (l *lowering) build() {
	var builders []func()
	for _, b := range slices.Backward(l.batches) {
		switch demands := l.demands[b]; {
		case len(demands) == 0:
		case b.scan != nil:
			builders = append(builders, l.lowerScan(b, demands))
		default:
			builders = append(builders, l.lowerBatch(b.group, demands)...)
		}
	}
	for _, build := range slices.Backward(builders) {
		build()
	}
}

// demand asks one batch for some numbers.
func (l *lowering) demand(b *batch, numbers sequence) promise {
	if numbers.uniform() {
		numbers.n = 1
	}
	earlier := l.demands[b][max(0, len(l.demands[b])-mostCompared):]
	d := &demand{numbers: numbers}
	if i := slices.IndexFunc(earlier, func(d *demand) bool { return d.numbers.equal(&numbers) }); i >= 0 {
		d = earlier[i]
	} else {
		l.demands[b] = append(l.demands[b], d)
	}
	return func() ad.Value { return d.value }
}

// locate returns the number that is computed for x, and its batch, which is nil for a known one.
func (t *Tracer) locate(x float64) (float64, *batch) {
	if !Unknown(x) {
		return x, nil
	}
	g := t.groups[groupOf(x)]
	if g.merged {
		x = t.originalOf(x)
	}
	return x, g.batchFor(x)
}

func (l *lowering) from(b *batch, numbers sequence) promise {
	switch {
	case b != nil:
		return l.demand(b, numbers)
	case numbers.uniform():
		return func() ad.Value { return l.graph.Const(numbers.at(0)) }
	}
	return func() ad.Value { return l.graph.Vector(numbers.list) }
}

// want asks for any numbers.
func (l *lowering) want(s sequence) promise {
	_, first := l.locate(s.at(0))
	if first == nil && (s.uniform() || !slices.ContainsFunc(s.list, Unknown)) {
		return l.from(nil, s)
	}
	if s.list == nil && !l.groups[groupOf(s.at(0))].merged && l.groups[groupOf(s.at(0))].batchOf == nil {
		return l.from(first, s)
	}
	var located sequence
	for i := range s.n {
		x, b := l.locate(s.at(i))
		if b != first {
			return l.wantMixed(s)
		}
		located.add(x)
	}
	return l.from(first, located)
}

// wantMixed picks from the distinct numbers of several batches, laid end to end.
func (l *lowering) wantMixed(s sequence) promise {
	type place struct{ part, at int }
	var parts []sequence
	var sources []*batch
	partOf, placeOf, places := map[*batch]int{}, map[uint64]place{}, make([]place, s.n)
	for i := range s.n {
		x, b := l.locate(s.at(i))
		p, seen := placeOf[math.Float64bits(x)]
		if !seen {
			if p.part, seen = partOf[b]; !seen {
				p.part, partOf[b] = len(parts), len(parts)
				parts, sources = append(parts, sequence{}), append(sources, b)
			}
			p.at = parts[p.part].n
			parts[p.part].add(x)
			placeOf[math.Float64bits(x)] = p
		}
		places[i] = p
	}
	promises, starts, positions := make([]promise, len(parts)), make([]int, len(parts)+1), make([]int, s.n)
	for k, part := range parts {
		promises[k], starts[k+1] = l.from(sources[k], part), starts[k]+part.n
	}
	for i, p := range places {
		positions[i] = starts[p.part] + p.at
	}
	return func() ad.Value {
		pieces := keep(promises)
		for k, part := range parts {
			if part.n > 1 {
				pieces[k] = pieces[k].Broadcast(part.n)
			}
		}
		return ad.Concat(pieces...).Gather(positions)
	}
}

func keep(promises []promise) []ad.Value {
	values := make([]ad.Value, len(promises))
	for i, p := range promises {
		values[i] = p()
	}
	return values
}

// serve meets demands from v, which has each number at the place that position gives.
func serve(demands []*demand, v ad.Value, position func(x float64) int) {
	for _, d := range demands {
		first := position(d.numbers.at(0))
		run := 1
		for run < d.numbers.n && position(d.numbers.at(run)) == first+run {
			run++
		}
		switch {
		case v.Shape() == nil:
			d.value = v
		case d.numbers.n == 1:
			d.value = v.At(first)
		case run == d.numbers.n:
			d.value = v.Slice(first, first+run)
		default:
			positions := make([]int, d.numbers.n)
			for i := range positions {
				positions[i] = position(d.numbers.at(i))
			}
			d.value = v.Gather(positions)
		}
	}
}

func flat(v ad.Value) ad.Value {
	if len(v.Shape()) == 2 {
		return v.Reshape(v.Size())
	}
	return v
}

// lowerBatch computes each demand apart if none shares a lane, since they are often of different forms.
// Otherwise it computes every lane that is wanted once.
func (l *lowering) lowerBatch(g *group, demands []*demand) (builders []func()) {
	if g.op == nil {
		return []func(){func() { serve(demands, flat(g.input), indexOf) }}
	}
	if build := l.lowerMarkov(g, demands); build != nil {
		return []func(){build}
	}
	single := g.size == 1 && !g.op.isBlock()
	if d := demands[0]; single && len(demands) == 1 && d.numbers.list == nil {
		results := l.lowerLanes(g, d.numbers)
		return []func(){func() { d.value = results() }}
	}
	var lanes []int32
	for _, d := range demands {
		for i := range d.numbers.n {
			lanes = append(lanes, int32(indexOf(d.numbers.at(i))/g.size))
		}
	}
	wanted := len(lanes)
	slices.Sort(lanes)
	lanes = slices.Compact(lanes)
	if single && len(lanes) == wanted && (len(demands) <= 2 || wanted >= 2*leastWidth*len(demands)) {
		for _, d := range demands {
			results := l.lowerLanes(g, d.numbers)
			builders = append(builders, func() { d.value = results() })
		}
		return builders
	}
	var all sequence
	for _, lane := range lanes {
		all.add(unknown(g.id, int(lane)))
	}
	results := l.lowerLanes(g, all)
	return []func(){func() {
		v := flat(results())
		serve(demands, v, func(x float64) int {
			lane := indexOf(x) / g.size
			at := lane - int(lanes[0])
			if at >= len(lanes) || int(lanes[at]) != lane {
				at, _ = slices.BinarySearch(lanes, int32(lane))
			}
			return (at*g.size + indexOf(x)%g.size) % v.Size() // lanes with the same operands are built once
		})
	}}
}

// lowerLanes applies a group's operation to the operands of some lanes.
func (l *lowering) lowerLanes(g *group, lanes sequence) promise {
	if width, _ := g.width(0); g.op.columns != nil && (lanes.n >= width || width <= 2) {
		columns := make([][]promise, len(g.args))
		for i := range g.args {
			columns[i] = l.wantColumns(&g.args[i], &lanes, width)
		}
		return func() ad.Value {
			args := make([][]ad.Value, len(columns))
			for i := range columns {
				args[i] = keep(columns[i])
			}
			return g.op.columns(args)
		}
	}
	promises := make([]promise, len(g.args))
	for i := range g.args {
		switch s := &g.args[i]; g.op.role(i) {
		case Entry:
			promises[i] = l.want(s.take(&lanes, 1, 0, 1))
		case Row:
			promises[i] = l.wantRows(s, &lanes, g.dims[i][0])
		case Whole:
			promises[i] = l.wantShaped(*s, g.dims[i]...)
		}
	}
	return func() ad.Value {
		args := keep(promises)
		for i, a := range args {
			if g.op.role(i) == Row && len(a.Shape()) == 2 { // each row then has an entry of its own
				for k := range args {
					if g.op.role(k) == Entry {
						args[k] = args[k].Broadcast(lanes.n)
					}
				}
			}
		}
		return g.op.Build(args)
	}
}

func (l *lowering) wantShaped(s sequence, dims ...int) promise {
	p := l.want(s)
	return func() ad.Value {
		v := p()
		if v.Shape() == nil {
			return v.Broadcast(dims...)
		}
		return v.Reshape(dims...)
	}
}

func (l *lowering) wantColumns(s, lanes *sequence, width int) []promise {
	columns := make([]promise, width)
	for k := range columns {
		columns[k] = l.want(s.take(lanes, width, k, k+1))
	}
	return columns
}

func (l *lowering) wantRows(s, lanes *sequence, width int) promise {
	taken := s.take(lanes, width, 0, width)
	same := true
	for i := width; same && i < taken.n; i++ {
		same = Same(l.originalOf(taken.at(i)), l.originalOf(taken.at(i-width)))
	}
	switch {
	case same:
		first := sequenceOf([]float64{lanes.at(0)})
		return l.wantShaped(s.take(&first, width, 0, width), width)
	case lanes.n < 2*leastWidth*width:
		return l.wantShaped(taken, lanes.n, width)
	}
	columns := l.wantColumns(s, lanes, width)
	return func() ad.Value { return rows(keep(columns)) }
}
