package formulalang

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// Law is what follows ~: one distribution, or a mixture of several.
type Law struct {
	// Law is the only component, or else the first, which says what kind of value they all describe.
	dist.Law
	// Components and LogShares are nil unless it is a mixture.
	Components []dist.Law
	LogShares  []ad.Value
}

const mixtureAdvice = "write y ~ mixture([p, 1 - p], normal(m1, s1), normal(m2, s2)), with a share for each distribution"

func (e *Expr) isMixture() bool { return e.operation() == "mixture" }

// distributions lists those that the right side of ~ calls. A mixture's shares come first, as a categorical one.
func (e *Expr) distributions() []*Expr {
	if !e.isMixture() {
		return []*Expr{e}
	}
	return append([]*Expr{called(dist.Categorical.Name, e, e.args[:1]...)}, e.args[1:]...)
}

// withArguments returns a right side, which has been built, with each argument changed. For rank, see [dist.Family.Rank].
func (e *Expr) withArguments(change func(arg *Expr, rank int) *Expr) *Expr {
	all := e.distributions()
	for k, d := range all {
		all[k] = d.with()
		for i, arg := range d.args {
			all[k].args = append(all[k].args, change(arg, d.Family().Rank(i)))
		}
	}
	if !e.isMixture() {
		return all[0]
	}
	return e.with(append(all[0].args, all[1:]...)...)
}

// family is that of an observation, or of the first component of its mixture. It is nil if there is none.
func (s *statement) family() *dist.Family {
	if s.right.isMixture() && len(s.right.args) > 1 {
		return s.right.args[1].Family()
	}
	return s.right.Family()
}

// mixture builds mixture(shares, first, second, ...) for an outcome, which may be nil.
func (s *Scope) mixture(e, outcome *Expr) (mixed Law, err error) {
	isLaw := func(e *Expr) bool {
		return dist.Find(e.operation()) != nil && !slices.Contains(FunctionNames(), e.text)
	}
	if len(e.args) < 3 || isLaw(e.args[0]) {
		return mixed, e.Errorf("a mixture takes its shares, and then two distributions or more; %s", mixtureAdvice)
	}
	for _, component := range e.args[1:] {
		if component.isMixture() {
			return mixed, component.Errorf("list all the components in one mixture")
		}
		law, err := s.lawFor(component, outcome)
		if mixed.Components == nil {
			mixed.Law = law
		}
		switch {
		case err != nil:
			return mixed, err
		case !law.Entrywise() || !law.CanDraw() || law.Kind == framework.Periodic:
			return mixed, component.Errorf("a mixture takes distributions of one number that is not a class or an angle, so not %s; "+
				"write loglike += log_add_exp(log(p) + a, log1p(-p) + b), for the log densities a and b", law.Name)
		case measureOf(law.Family) != measureOf(mixed.Family):
			return mixed, component.Errorf("%s and %s cannot be mixed, since one gives a probability where the other gives a density",
				mixed.Name, law.Name)
		}
		mixed.Components = append(mixed.Components, law)
	}
	shares, err := s.numbers(e.args[0])
	if err != nil {
		return mixed, err
	}
	if shape := shares.Shape(); shape == nil || shape[len(shape)-1] != len(mixed.Components) {
		return mixed, e.args[0].Errorf("the shares are %v, and there are %d distributions; %s, or columns(p, 1 - p) if they vary by row",
			shares.Value, len(mixed.Components), mixtureAdvice)
	}
	choice, err := s.lawFor(e.distributions()[0], outcome)
	for k := 0; k < len(mixed.Components) && err == nil; k++ {
		mixed.LogShares = append(mixed.LogShares, choice.LogDensity(s.Graph.Const(float64(k+1)).Broadcast(choice.Shape(choice.Values...)...)))
	}
	for row := range slices.Chunk(shares.Constant(), len(mixed.Components)) {
		if sum := floats.Sum(row); math.Abs(sum-1) > dist.SimplexTolerance {
			return mixed, e.args[0].Errorf("the shares of a mixture must sum to 1, not %v", sum)
		}
	}
	return mixed, err
}

func (l Law) name() string {
	if l.Components != nil {
		return "the mixture"
	}
	return l.Name
}

// each lists the components, or the one distribution.
func (l Law) each() []dist.Law {
	if l.Components == nil {
		return []dist.Law{l.Law}
	}
	return l.Components
}

// mix is log Σ share × exp(of(component)).
func (l Law) mix(of func(dist.Law) ad.Value) (sum ad.Value) {
	if l.Components == nil {
		return of(l.Law)
	}
	for k, c := range l.Components {
		term := l.LogShares[k].Add(of(c))
		if c.Lower.Valid() { // a component that the bounds leave nothing of is undefined
			g := term.Graph()
			never := g.Const(math.Inf(-1))
			term = g.Seamless(func() ad.Value { return ad.Where(l.LogShares[k].Equal(never), never, term) })
		}
		if k > 0 {
			term = ad.LogAddExp(sum, term)
		}
		sum = term
	}
	return sum
}

// LogDensity is that of [dist.Law], for the whole mixture.
func (l Law) LogDensity(x ad.Value) ad.Value {
	return l.mix(func(c dist.Law) ad.Value { return c.LogDensity(x) })
}

// LogBetween is that of [dist.Law], for the whole mixture.
func (l Law) LogBetween(from, to ad.Value) ad.Value {
	return l.mix(func(c dist.Law) ad.Value { return c.LogBetween(from, to) })
}

// truncate cuts off the whole of a mixture, which moves its shares towards the components that lose least.
func (l *Law) truncate(lower, upper ad.Value) {
	l.Lower, l.Upper = lower, upper
	if l.Components == nil {
		return
	}
	mass := func(c dist.Law) ad.Value { return c.LogMass(lower, upper, c.Values...) }
	total := l.mix(mass)
	for k := range l.Components {
		c := &l.Components[k]
		c.Lower, c.Upper, l.LogShares[k] = lower, upper, l.LogShares[k].Add(mass(*c)).Sub(total)
	}
}

// support gives the least and greatest values of any component, before truncation.
func (l Law) support(g *ad.Graph) (lower, upper ad.Value) {
	lower, upper = l.Support(g, l.Values...)
	for _, c := range l.each()[1:] {
		least, most := c.Support(g, c.Values...)
		lower, upper = ad.Min(lower, least), ad.Max(upper, most)
	}
	return lower, upper
}

// shape is that of the least value that the law describes.
func (l Law) shape() []int {
	shape := l.Shape(l.Values...)
	for k, c := range l.Components {
		for _, own := range [][]int{c.Shape(c.Values...), l.LogShares[k].Shape()} {
			if len(own) > len(shape) {
				shape = own
			}
		}
	}
	return shape
}
