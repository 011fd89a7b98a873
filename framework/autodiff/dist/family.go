// Package dist has probability distributions for [autodiff] graphs: normalised log densities,
// supports, truncation and random draws. Arguments come in Stan's order.
package dist

import (
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Family is a distribution whose arguments are still to be given.
type Family struct {
	Name, Help string
	Args       []Arg
	// Kind is the kind of parameter that it gives as a prior.
	Kind framework.Kind
	// Joint says that it describes a whole vector, or each row of a matrix, not each entry.
	// See also [Family.OfMatrices].
	Joint bool
	// Series says that it describes one vector, each of whose entries follows from the one before. It is only a prior.
	Series bool
	// DataOnly says that no kind of parameter has its support, so that it cannot be a prior.
	DataOnly bool
	// Atom says that it has a probability at 0, and a density elsewhere.
	Atom bool
	// Constraint, if set, says what the arguments must satisfy beyond their domains.
	Constraint string

	lower, upper limit
	open         bool // see [Family.Excludes]
	logDensity   formula
	// inside, if set, is 0 where x is in the support of a joint family, and -Inf elsewhere.
	inside formula
	// carefulDensity, if set, is the form of logDensity to use where that is not finite, and for a size past [large].
	carefulDensity formula
	// size, if set, is the count or shape with which the terms of logDensity grow, while their sum does not.
	size func(x ad.Value, a []ad.Value) []ad.Value
	mean func(a []float64) float64
	draw func(rng *framework.Stream, a []float64) float64
	// natural, if set, turns the arguments into those that mean and draw take.
	natural  func(a []ad.Value) []ad.Value
	unlinked *Family // the one that takes those
	general  *Family // if set, that one is drawn from in place of this
	// A law that can be truncated has either logTail and middle, or else logMass.
	// logTail is log P(X < x) where below is 1, and log P(X ≥ x) where it is 0, for x inside the support.
	logTail func(x, below ad.Value, a []ad.Value) ad.Value
	// middle is a point in neither far tail.
	middle func(a []ad.Value) ad.Value
	// logMass is log P(lower ≤ X ≤ upper), for bounds in order and within the support; or, with an atom, for any.
	logMass func(lower, upper ad.Value, a []ad.Value) ad.Value
	// sizeBias, for a count X, turns the arguments into those of Y, where P(Y = x - 1) = x P(X = x) / E X.
	sizeBias func(a []float64)
	// symmetric says that the law is symmetric about its middle.
	symmetric bool
	// vectors replaces mean and draw for a family whose arguments are not read entry by entry.
	vectors *vectorRules
}

// formula is a function of an outcome and the arguments of its family.
type formula func(x ad.Value, a []ad.Value) ad.Value

// Arg is an argument of a family.
type Arg struct {
	Name   string
	Domain Domain
}

var inf = math.Inf(1)

// limit is an end of a support: none (the zero limit), a number, or an argument.
type limit struct {
	set   bool
	value float64
	arg   int // counted from 1
}

var (
	zero, one = limit{set: true}, limit{set: true, value: 1}
	arg1      = limit{set: true, arg: 1}
	arg2      = limit{set: true, arg: 2}
	arg3      = limit{set: true, arg: 3}
)

func (l limit) at(a []float64, none float64) float64 {
	switch {
	case l.arg > 0:
		return a[l.arg-1]
	case l.set:
		return l.value
	}
	return none
}

func (l limit) in(g *ad.Graph, a []ad.Value, none float64) ad.Value {
	if l.arg > 0 {
		return a[l.arg-1]
	}
	return g.Const(l.at(nil, none))
}

// All lists the families.
func All() []*Family {
	return []*Family{
		Normal, HalfNormal, LogNormal, StudentT, HalfStudentT, Cauchy, HalfCauchy, Laplace, Logistic,
		SkewNormal, ExpModNormal, SkewDoubleExponential, Gumbel,
		Exponential, Gamma, InvGamma, ChiSquare, InvChiSquare, ScaledInvChiSquare, Weibull, Rayleigh,
		Frechet, LogLogistic, Pareto, ParetoType2,
		Beta, BetaProportion, Uniform, LogUniform, PowerLaw, Sine, Cosine, VonMises, Flat,
		Dirichlet, MultiNormal, MultiNormalCholesky, MultiNormalPrec, MultiStudentT, MultiStudentTCholesky,
		RandomWalk, Autoregressive,
		LKJ, LKJCholesky, Wishart, WishartCholesky, InvWishart, InvWishartCholesky,
		Bernoulli, BernoulliLogit, Binomial, BinomialLogit, BetaBinomial, Hypergeometric, Poisson, PoissonLog,
		NegBinomial, NegBinomial2, NegBinomial2Log, NegBinomialLog, BetaNegBinomial, YuleSimon, DiscreteUniform,
		Categorical, CategoricalLogit, OrderedLogistic, OrderedProbit, Multinomial, MultinomialLogit, DirichletMultinomial,
		ZeroInflatedPoisson, ZeroInflatedNegBinomial2, ZeroInflatedBinomial, ZeroInflatedBetaBinomial, ZeroInflatedBeta,
		HurdlePoisson, HurdleNegBinomial2, HurdleBinomial, HurdleBetaBinomial, HurdleGamma, HurdleLogNormal,
	}
}

// Find returns the family of a name, or nil.
func Find(name string) *Family {
	all := All()
	if i := slices.IndexFunc(all, func(f *Family) bool { return f.Name == name }); i >= 0 {
		return all[i]
	}
	return nil
}

// Signature shows how f is written, such as "normal(mean, sd)".
func (f *Family) Signature() string {
	if len(f.Args) == 0 {
		return f.Name
	}
	names := make([]string, len(f.Args))
	for i, a := range f.Args {
		names[i] = a.Name
	}
	return f.Name + "(" + strings.Join(names, ", ") + ")"
}

// About describes f as the command line lists it.
func (f *Family) About() framework.Info {
	help := f.Signature() + ": " + f.Help
	if len(f.Args) > 0 {
		help += "\n\nArguments: " + f.Requirements() + "."
	}
	return framework.Info{Name: f.Name, Help: help}
}

// Requirements says in words what the arguments must be.
func (f *Family) Requirements() string {
	var parts []string
	for _, a := range f.Args {
		parts = append(parts, a.Name+" is "+a.Domain.String())
	}
	if f.Constraint != "" {
		parts = append(parts, f.Constraint)
	}
	return strings.Join(parts, "; ")
}

// accepts reports whether f can take the arguments, and else records why not.
func (f *Family) accepts(g *ad.Graph, args []ad.Value) bool {
	switch {
	case len(args) != len(f.Args):
		g.Fail("%s was given %d arguments", f.Signature(), len(args))
	case slices.ContainsFunc(args, func(a ad.Value) bool { return !a.Valid() }):
		g.Fail("an argument of %s is not set", f.Name)
	default:
		return f.vectors == nil || f.vectors.accepts(g, f, args)
	}
	return false
}

// Support returns the least and greatest values that f can give, which may be infinite.
func (f *Family) Support(g *ad.Graph, args ...ad.Value) (lower, upper ad.Value) {
	if !f.accepts(g, args) {
		return lower, upper
	}
	if f.vectors != nil && !f.Joint {
		return g.Const(1), g.Const(float64(f.vectors.classes(args)))
	}
	return f.lower.in(g, args, -inf), f.upper.in(g, args, inf)
}

// Excludes reports whether x is an end of the support at which the density is in general 0 or infinite.
func (f *Family) Excludes(x float64) bool {
	return f.open && (x == f.lower.at(nil, -inf) && !f.Atom || x == f.upper.at(nil, inf))
}

// Shape returns the shape of the least value that f describes with these arguments.
func (f *Family) Shape(args ...ad.Value) []int {
	var shape []int
	if f.vectors != nil {
		return f.vectors.shape(args)
	}
	for _, a := range args {
		if len(a.Shape()) > len(shape) {
			shape = a.Shape()
		}
	}
	return shape
}

// Rank says how much of an argument one outcome takes: 0 for an entry, 1 for a vector or a row, and 2 for a whole matrix.
func (f *Family) Rank(arg int) int {
	if f.vectors == nil {
		return 0
	}
	return f.vectors.ranks[arg]
}

// Entrywise reports whether each outcome is one number, and takes one entry of each argument.
func (f *Family) Entrywise() bool { return f.vectors == nil }

// OfMatrices reports whether an outcome is a whole matrix.
func (f *Family) OfMatrices() bool { return f.Kind >= framework.Correlation }

// describes reports whether x is of a shape that a joint family can describe, and else records why not.
func (f *Family) describes(x ad.Value, args []ad.Value) bool {
	shape := f.Shape(args...)
	fits := x.Shape() != nil && (shape == nil || columns(x) == shape[len(shape)-1]) && (isSquare(x) || !f.OfMatrices())
	switch {
	case f.Series && len(x.Shape()) != 1:
		x.Graph().Fail("%s describes a vector, not %v", f.Name, x)
		return false
	case fits:
	case shape == nil:
		x.Graph().Fail("%s describes a square matrix, not %v", f.Name, x)
	default:
		x.Graph().Fail("%s with %v does not describe %v", f.Name, args[len(args)-1], x)
	}
	return fits
}

// LogDensity returns the normalised log density at each entry of x, or at each row for a joint
// family. It is -Inf outside the support, and -Inf or NaN for arguments outside their domains.
func (f *Family) LogDensity(x ad.Value, args ...ad.Value) ad.Value {
	return f.checkedDensity(x, args, true)
}

func (f *Family) checkedDensity(x ad.Value, args []ad.Value, checkSupport bool) ad.Value {
	g := x.Graph()
	lower, upper := f.Support(g, args...)
	if !lower.Valid() || !x.Valid() || f.Joint && !f.describes(x, args) {
		return ad.Value{}
	}
	density := g.Seamless(func() ad.Value { return f.density(x, args) })
	if checkSupport && f.inside != nil {
		density = density.Add(g.Seamless(func() ad.Value { return f.inside(x, args) }))
	}
	if checkSupport && !f.Joint {
		inside := between(lower, x, upper)
		if f.Kind == framework.Integer && slices.ContainsFunc(x.Constant(), func(x float64) bool { return !Whole.Holds(x) }) {
			inside = inside.Mul(ad.Floor(x).Equal(x))
		}
		density = ad.Where(inside, density, g.Const(-inf))
	}
	return g.Seamless(func() ad.Value { return f.withinDomains(density, args) })
}

func (f *Family) density(x ad.Value, a []ad.Value) ad.Value {
	quick := f.logDensity(x, a)
	switch {
	case f.size != nil:
		return unlessLarge(quick, func() ad.Value { return f.carefulDensity(x, a) }, f.size(x, a)...)
	case f.carefulDensity != nil && quick.Valid():
		return ad.Fallback(x.Graph().Const(0), quick, f.carefulDensity(x, a))
	}
	return quick
}

// Undefined is 0 for the valid arguments of a family of vectors, and NaN for others, which a mixture would otherwise hide.
func (f *Family) Undefined(args ...ad.Value) ad.Value {
	g := args[0].Graph()
	return g.Seamless(func() ad.Value {
		checks := f.withinDomains(g.Const(0), args)
		if f.vectors.valid != nil {
			checks = checks.Add(ad.Sum(f.vectors.valid(args[len(args)-1])))
		}
		return ad.Where(g.Const(-inf).Less(checks), g.Const(0), g.Const(math.NaN()))
	})
}

// withinDomains makes a density -Inf for the invalid arguments that do not already make it undefined.
func (f *Family) withinDomains(density ad.Value, args []ad.Value) ad.Value {
	for i, a := range args {
		_, isSoftmax := ad.Logits(a)
		if d := f.Args[i].Domain; d != Real && d != Scale && d != LogOdds && d != Whole && !isSoftmax {
			valid := d.roughlyHolds(a)
			if f.vectors != nil {
				density = density.Add(ad.Sum(require(valid)))
			} else {
				density = density.Add(require(valid))
			}
		}
	}
	return density
}

// columns is the length of a vector, or of the rows of a matrix.
func columns(v ad.Value) int {
	if shape := v.Shape(); len(shape) > 0 {
		return shape[len(shape)-1]
	}
	return 1
}

// allows reports whether the numbers are valid arguments of a family that takes one of each.
func (f *Family) allows(a []float64) bool {
	for i, x := range a {
		if !f.Args[i].Domain.Holds(x) {
			return false
		}
	}
	lower, upper := f.lower.at(a, -inf), f.upper.at(a, inf)
	return lower < upper || lower == upper && f.Kind == framework.Integer
}
