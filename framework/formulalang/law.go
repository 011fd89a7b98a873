package formulalang

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

func arguments(n int) string {
	if n == 1 {
		return "1 argument"
	}
	return fmt.Sprintf("%d arguments", n)
}

// Family returns the distribution that e calls or names, or nil.
func (e *Expr) Family() *dist.Family {
	if e.kind != exprCall && e.kind != exprName {
		return nil
	}
	return dist.Find(e.text)
}

// density returns the family and the suffix of a call such as normal_lpdf(...), or nil.
func (e *Expr) density() (family *dist.Family, suffix string) {
	cut := strings.LastIndexByte(e.operation(), '_')
	if cut < 0 || !slices.Contains([]string{"lpdf", "lpmf", "lcdf", "lccdf"}, e.text[cut+1:]) {
		return nil, ""
	}
	return dist.Find(e.text[:cut]), e.text[cut+1:]
}

// Law builds a distribution such as normal(mu, 1).
func (s *Scope) Law(e *Expr) (dist.Law, error) {
	law, err := s.lawFor(e, nil)
	return law, cmp.Or(err, s.doubt)
}

// lawFor builds the distribution of an outcome, which may be nil.
func (s *Scope) lawFor(e, outcome *Expr) (dist.Law, error) {
	family := e.Family()
	switch {
	case e.kind != exprCall && (e.kind != exprName || family == nil && outcome != nil):
		return dist.Law{}, e.Errorf("expected a distribution, " +
			"such as normal(0, 1); a regression is written y ~ normal(a + b * x, sigma)")
	case family == nil:
		return dist.Law{}, e.Errorf("there is no distribution %.60q; %s", e.text, instead(e.text, familyNames("")))
	case len(e.args) != len(family.Args):
		return dist.Law{}, e.Errorf("%s takes %s, not %d", family.Signature(), arguments(len(family.Args)), len(e.args))
	}
	if err := s.align(e.args, outcome); err != nil {
		return dist.Law{}, err
	}
	return s.law(e, family, e.args)
}

func (s *Scope) law(e *Expr, family *dist.Family, exprs []*Expr) (dist.Law, error) {
	args, err := s.all(exprs)
	if err != nil {
		return dist.Law{}, err
	}
	law := dist.Law{Family: family, Values: valuesOf(args)}
	lower, upper := family.Support(s.Graph, law.Values...)
	empty := upper.AtMost(lower)
	if family.Kind == framework.Integer {
		empty = upper.Less(lower)
	}
	if err := s.blame(e); err != nil || s.guarded > 0 {
		return law, err
	}
	for i, arg := range family.Args {
		complaint := fmt.Sprintf("the %s of %s must be %v, not %%v", arg.Name, family.Name, arg.Domain)
		if err := args[i].demand(exprs[i], arg.Domain.Holds, complaint); err != nil {
			return law, err
		}
	}
	if i := slices.Index(empty.Constant(), 1); i >= 0 {
		return law, e.Errorf("%sthe lower bound of %s must be below its upper bound", from(empty, args...).place(i), family.Name)
	}
	return law, nil
}

// callFamily builds NAME_lpdf and its kin.
func (s *Scope) callFamily(e *Expr) (operand, error) {
	family, suffix := e.density()
	switch {
	case dist.Find(e.text) != nil:
		return operand{}, e.Errorf("%s is a distribution: write it after ~, or use %s_lpdf(x, ...) for its log density",
			e.text, e.text)
	case family == nil:
		return operand{}, e.Errorf("there is no function %.60q; "+
			"%s", e.text, instead(e.text, append(FunctionNames(), familyNames("_lpdf")...)))
	case len(e.args) != len(family.Args)+1:
		return operand{}, e.Errorf("%s takes a value and then the arguments of %s: %s, not %d",
			e.text, family.Signature(), arguments(len(family.Args)+1), len(e.args))
	}
	if err := s.align(e.args); err != nil {
		return operand{}, err
	}
	x, err := s.outcome(e.args[0], family)
	if err != nil {
		return x, err
	}
	law, err := s.law(e, family, e.args[1:])
	if err != nil {
		return x, err
	}
	operands, _ := s.all(e.args[1:]) // they have been built
	operands = append([]operand{x}, operands...)
	switch {
	case strings.HasSuffix(suffix, "cdf") && !family.CanTruncate():
		return x, e.Errorf("there is no %s, since %s has no distribution function here; sum the probabilities with %[2]s_lpmf",
			e.text, family.Name)
	case suffix == "lcdf":
		return from(family.LogMass(s.Graph.Const(math.Inf(-1)), x.Value, law.Values...), operands...), nil
	case suffix == "lccdf":
		return from(family.LogAbove(x.Value, law.Values...), operands...), nil
	}
	return from(law.LogDensity(x.Value), operands...), nil
}

// outcome builds a value that a family is to describe. Only one of classes can describe text.
func (s *Scope) outcome(e *Expr, family *dist.Family) (operand, error) {
	if !isCategorical(family) && !isOrdinal(family) {
		return s.numbers(e)
	}
	o, err := s.categories(e)
	if err != nil || !isOrdinal(family) {
		return o, err
	}
	if problem := unranked(o.textColumn(), family.Name); problem != "" {
		return o, e.Errorf("%s", problem)
	}
	return o, nil
}

// observedLaw builds the right side of an observation, with its truncation.
func (s *Scope) observedLaw(statement *statement) (law Law, err error) {
	if statement.right.isMixture() {
		law, err = s.mixture(statement.right, statement.left)
	} else {
		law.Law, err = s.lawFor(statement.right, statement.left)
	}
	switch {
	case err != nil:
		return law, err
	case !law.CanDraw():
		return law, statement.right.Errorf("%s is only a prior; data cannot follow it", law.Name)
	case statement.bounds == [2]*Expr{}:
		return law, nil
	}
	if err := s.align(statement.bounds[:], statement.left); err != nil {
		return law, err
	}
	bounds := []ad.Value{s.Graph.Const(math.Inf(-1)), s.Graph.Const(math.Inf(1))}
	for i, e := range statement.bounds {
		if e != nil {
			bound, err := s.numbers(e)
			if err != nil {
				return law, err
			}
			bounds[i] = bound.Value
		}
	}
	law.truncate(bounds[0], bounds[1])
	return law, nil
}

// observe checks the data of an observation, and returns the log likelihood of each of its entries.
func (s *Scope) observe(t *term) (operand, error) {
	if err := s.leaveOutGaps(t); err != nil {
		return operand{}, err
	}
	statement, left := t.statement, t.left
	law, err := s.observedLaw(statement)
	if err != nil {
		return operand{}, err
	}
	if law.Series {
		return operand{}, t.right.Errorf("%s is only a prior; for a series of data write y[2:] ~ normal(a + rho * y[:len(y) - 1], sigma), "+
			"or, to forecast, give that prior to a parameter and write y ~ normal(level[t], sigma)", law.Name)
	}
	y, err := s.outcome(left, law.Family)
	if err != nil {
		return operand{}, err
	}
	if y.Constant() == nil && y.origin.array != nil && gapsOf(y.origin.array) != nil {
		return operand{}, left.Errorf("%q has missing values, so it must stand alone on the left of ~; for a logarithm, use lognormal",
			y.origin.array.Name)
	}
	if y.Constant() == nil {
		return operand{}, left.Errorf("the left side of ~ must be data, and this depends on a parameter; "+
			"give priors under [params], or write loglike += %s_lpdf(...)", law.Name)
	}
	if shape := law.shape(); len(shape) > len(y.Shape()) || !slices.Equal(shape, y.Shape()[len(y.Shape())-len(shape):]) {
		return operand{}, statement.right.Errorf("the data is %v, but %s describes %v here",
			y.Value, law.name(), s.Graph.Input(shape...))
	}
	if _, most := law.Support(s.Graph, law.Values...); isOrdinal(law.Family) && y.levels() != nil && most.Valid() {
		if classes, cutpoints := len(y.levels()), int(most.Constant()[0])-1; classes != cutpoints+1 {
			return operand{}, t.right.args[1].Errorf(`%[1]q has %[2]d categories, which need %[3]d cutpoints, not %[4]d; `+
				`use size = "levels(%[1]s) - 1"`, y.raw.array.Name, classes, classes-1, cutpoints)
		}
	}
	if t.censored, err = s.censoring(statement, y, law); err != nil {
		return operand{}, err
	}
	if err := s.checkSupport(left, y, law, t.censored); err != nil {
		return operand{}, err
	}
	density := from(law.LogDensity(y.Value), y)
	if t.censored != nil {
		density.Value = t.censored.logLikelihood(law, y.Value, density.Value)
	}
	if err := s.blame(statement.right); err != nil {
		return operand{}, err
	}
	if t.weight, err = s.weights(statement, density.Value); err != nil {
		return operand{}, err
	}
	density.Value = t.weigh(density.Value)
	if built := s.built[left]; built.columns != nil && law.Joint {
		density.origin = built.origin
	}
	return density, nil
}

// checkSupport finds an observation that has zero density whatever the parameters are.
func (s *Scope) checkSupport(e *Expr, y operand, law Law, censored *censoring) error {
	if err := y.demand(e, isFinite, "the observation is %v"); err != nil {
		return err
	}
	if law.Kind == framework.Integer {
		if err := y.demand(e, dist.Whole.Holds, "%v is not a whole number, which "+law.Name+" needs"); err != nil {
			return err
		}
	}
	lower, upper := law.support(s.Graph)
	if law.Lower.Valid() {
		lower, upper = ad.Max(lower, law.Lower), ad.Min(upper, law.Upper)
	}
	// at is a bound for entry i: its value, or the loosest that it can have.
	at := func(bound ad.Value, side int) func(int) float64 {
		if values := bound.Constant(); values != nil {
			return func(i int) float64 { return values[i%len(values)] }
		}
		least, most := bound.Range()
		return func(int) float64 { return [2]float64{least, most}[side] }
	}
	least, most := at(lower, 0), at(upper, 1)
	for i, x := range y.Constant() {
		switch a, b := least(i), most(i); {
		case censored.covers(i):
		case x < a || x > b:
			return e.Errorf("%s%v is outside the support of %s, which is %g to %g", y.place(i), x, law.name(), a, b)
		case !slices.ContainsFunc(law.each(), func(c dist.Law) bool { return !c.Excludes(x) }):
			return e.Errorf("%s%v is on the edge of the support of %s, where its density is 0 or infinite", y.place(i), x, law.name())
		}
	}
	if law.Kind == framework.Simplex {
		for i, row := range slices.Collect(slices.Chunk(y.Constant(), y.Shape()[len(y.Shape())-1])) {
			if sum := ad.Sum(s.Graph.Vector(row)).Constant()[0]; math.Abs(sum-1) > dist.SimplexTolerance {
				return e.Errorf("%sthe shares sum to %v, and %s needs 1", y.place(i*len(row)), sum, law.Name)
			}
		}
	}
	return nil
}
