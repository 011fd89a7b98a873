package trace

import (
	"slices"

	ad "temper.example/temper/framework/autodiff"
)

// Total is a running sum, such as a log density. It is kept as its terms, so that it is no recurrence.
// The zero Total is 0.
type Total struct {
	plain float64 // the known terms, or on a tape all of them
	parts []*part
	found map[partKey]*part
}

// part is the terms of a total that one group gave, with one sign.
type part struct {
	partKey
	terms sequence
}

type partKey struct {
	group    int
	negative bool
}

// Plain returns the sum of the known terms. On a tape it returns the whole sum.
func (s *Total) Plain() float64 { return s.plain }

// Empty reports whether nothing but known zeros has been added.
func (s *Total) Empty() bool { return s.plain == 0 && s.parts == nil }

// AddTo adds x to a total.
func (t *Tracer) AddTo(s *Total, x float64) {
	if t.graph == nil {
		s.plain = t.Apply(Add, s.plain, x)
		return
	}
	type summand struct {
		x        float64
		negative bool
	}
	for stack := append(make([]summand, 0, 8), summand{x, false}); len(stack) > 0; {
		top := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if !Unknown(top.x) || t.err != nil {
			s.plain += top.x * sign(top.negative)
			continue
		}
		g, lane := t.groups[groupOf(top.x)], indexOf(top.x)
		if !g.expand(lane) {
			s.part(partKey{g.id, top.negative}).terms.add(top.x)
			continue
		}
		t.scratch = g.operands(t.scratch[:0], lane)
		for i, x := range slices.Backward(t.scratch) {
			stack = append(stack, summand{x, top.negative != (g.op == Neg || g.op == Sub && i == 1)})
		}
	}
}

func sign(negative bool) float64 {
	if negative {
		return -1
	}
	return 1
}

// expand reports whether to take a lane apart. Doing so only once keeps the work linear.
func (g *group) expand(lane int) bool {
	if g.op != Add && g.op != Sub && g.op != Neg && g.op != sum {
		return false
	}
	g.expanded = append(g.expanded, make([]bool, g.lanes-len(g.expanded))...)
	first := !g.expanded[lane]
	g.expanded[lane] = true
	return first
}

func (s *Total) part(key partKey) *part {
	for _, p := range s.parts[max(0, len(s.parts)-4):] {
		if p.partKey == key {
			return p
		}
	}
	if s.found == nil {
		s.found = map[partKey]*part{}
	}
	if s.found[key] == nil {
		s.found[key] = &part{partKey: key}
		s.parts = append(s.parts, s.found[key])
	}
	return s.found[key]
}

// Current returns the sum so far, as a number.
func (t *Tracer) Current(s *Total) float64 {
	x := s.plain
	for _, p := range s.parts {
		x = t.Apply(Add, x, t.Apply(Mul, sign(p.negative), t.Sum(p.terms.numbers())))
	}
	return x
}

// Term is some of the unknown terms of a total, all from one operation at one site.
type Term struct {
	// Value holds numbers to be added up.
	Value ad.Value
	Site  int
	Op    *Op // nil for an input
	// OfInputs says that the results were added, and that the unknowns of their first argument were all inputs.
	OfInputs bool
	// OfKnown says that they were added, and that it was known.
	OfKnown bool

	added *weighted
}

// Terms returns the unknown terms of each total.
func (t *Tracer) Terms(totals ...*Total) [][]Term {
	l, terms := t.newLowering(), make([][]Term, len(totals))
	var finish []func()
	for i, s := range totals {
		for _, p := range s.parts {
			g := t.groups[p.group]
			for _, w := range t.weigh(g, p.terms) {
				value := l.want(w.terms)
				finish = append(finish, func() {
					v := w.times(value()).Scale(sign(p.negative))
					terms[i] = append(terms[i], Term{v, g.site, g.op, !p.negative && t.ofInputs(g), !p.negative && g.known&1 == 1, w})
				})
			}
		}
	}
	l.build()
	for _, f := range finish {
		f()
	}
	return terms
}

func (t *Tracer) ofInputs(g *group) bool {
	for k := 0; g.op != nil && k < g.args[0].distinct(); k++ {
		if x := g.args[0].at(k); Unknown(x) && t.groups[groupOf(x)].op != nil {
			return false
		}
	}
	return g.op != nil && g.known&1 == 0
}

// weighted is distinct terms, with the number of times that each was added.
type weighted struct {
	terms  sequence
	counts sequence
}

func (w *weighted) times(v ad.Value) ad.Value {
	switch {
	case !w.counts.uniform():
		return v.Mul(v.Graph().Vector(w.counts.list))
	case v.Shape() == nil:
		return v.Scale(w.counts.at(0) * float64(w.terms.n))
	}
	return v.Scale(w.counts.at(0))
}

// weigh counts the terms from a group. It parts those whose operands came by different ways, as by the
// two sides of a branch on data, so that each part is of one form.
func (t *Tracer) weigh(g *group, terms sequence) []*weighted {
	counts := make([]int32, g.lanes*g.size)
	for i := range terms.n {
		x, _ := t.locate(terms.at(i))
		counts[indexOf(x)]++
	}
	collect := func(formOf func(lane int) uint64) (list []*weighted) {
		var forms []uint64
		for lane, count := range counts {
			if count == 0 {
				continue
			}
			form := formOf(lane)
			k := slices.Index(forms, form)
			if k < 0 {
				k, forms, list = len(forms), append(forms, form), append(list, &weighted{})
			}
			if k == mostForms {
				return nil
			}
			list[k].terms.add(unknown(g.id, lane))
			list[k].counts.add(float64(count))
		}
		return list
	}
	if g.op != nil && g.op.Roles == nil && terms.n >= mostForms*leastWidth {
		if list := collect(func(lane int) uint64 { return g.form(lane) }); list != nil {
			return list
		}
	}
	return collect(func(int) uint64 { return 0 })
}

// form is a hash of the groups that a lane's operands come from.
func (g *group) form(lane int) (hash uint64) {
	for i := range g.args {
		if x := g.args[i].at(lane); Unknown(x) {
			hash = (hash + uint64(groupOf(x)) + 1) * 0x9e3779b97f4a7c15
		}
	}
	return hash
}
