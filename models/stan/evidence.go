package stan

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
)

// A program's prior is known to integrate to a constant if each entry of the parameters has one built-in density,
// whose arguments are valid and never lead back to it, and whose mass within the declared bounds is known.

// mostWeighed is the most entries whose prior is looked into. No evidence could be estimated for more.
const mostWeighed = 10_000

// priorAudit goes through the terms of a prior.
type priorAudit struct {
	*machine
	parents map[uint64][]float64 // by the bits of an entry, the arguments of its density
	masses  map[string]float64
	logMass float64
}

// priorConstant returns what must be added to the terms of the prior to normalise them, or else why that is not known.
func (p *posterior) priorConstant(m *machine, terms []trace.Term) (float64, string) {
	if why := p.obstacle(m); why != "" {
		return 0, why
	}
	a := &priorAudit{machine: m, parents: map[uint64][]float64{}, masses: map[string]float64{}}
	for _, term := range terms {
		for x, count := range term.Results() {
			if why := a.add(x, count); why != "" {
				return 0, fmt.Sprintf("the prior at %v %s", p.sites[term.Site], why)
			}
		}
	}
	var entries []float64
	for _, own := range p.parameters {
		for i, x := range own.get(m).Data {
			if _, found := a.parents[math.Float64bits(x)]; trace.Unknown(x) && !found {
				return 0, framework.Variable{Name: own.Name, Shape: own.dims}.Label(i) + " has no built-in distribution of its own"
			}
			entries = append(entries, x)
		}
	}
	if !m.Acyclic(entries, func(x float64) []float64 { return a.parents[math.Float64bits(x)] }) {
		return 0, "the priors of the parameters depend on each other in a circle"
	}
	// The program may leave the mass within the bounds out, as most do, or allow for it, as brms's do.
	if constant := m.target.Plain(); constant != 0 && !(math.Abs(constant+a.logMass) < 1e-9*(1+math.Abs(constant))) {
		return 0, "the program adds a constant that may be prior or likelihood"
	}
	return -a.logMass, ""
}

// obstacle names anything else in the program that may move the mass of its prior, or is empty.
func (p *posterior) obstacle(m *machine) string {
	switch {
	case p.spec.Params.Size() > mostWeighed:
		return fmt.Sprintf("that of over %d parameters is not looked into", mostWeighed)
	case !p.traced || len(m.routines) > 0:
		return "the path through the program depends on a parameter"
	case m.dropped:
		return "the program drops constants; write target += with _lpdf or _lpmf"
	case m.rejects:
		return "the program has a reject, which may cut it"
	case !m.jacobian.Empty():
		return "the program adds a Jacobian, or has bounds that depend on a parameter"
	}
	for _, v := range p.variables[stanlang.TransformedParameters] {
		x := v.get(m)
		lower, upper := v.limits(m, x.Dims)
		for i, entry := range x.Data {
			if trace.Unknown(entry) && (structures[v.Sized.Word] != nil || !m.sureWithin(entry, lower.cycle(i), upper.cycle(i))) {
				return "the constraint on " + v.Name + " may cut it"
			}
		}
	}
	return ""
}

// add takes one density of some entries, and says what is wrong with it, if anything.
func (a *priorAudit) add(density, count float64) string {
	op, args := a.Origin(density)
	d, outcome := densities[op], args[0].Data
	var numbers []float64
	for i, arg := range args[1:] {
		numbers = append(numbers, arg.Data...)
		if slices.ContainsFunc(arg.Data, func(x float64) bool { return trace.Unknown(x) && !a.sureIn(d.Args[i].Domain, x) }) {
			return "has an argument, " + d.Args[i].Name + ", that may not be " + d.Args[i].Domain.String()
		}
		// The bounds of a uniform must be in order, and a Wishart's nu large enough.
		if tied := d.Family == dist.Uniform || d.OfMatrices() && d.Args[i].Name == "nu"; tied && trace.Unknown(arg.Data[0]) ||
			d.Rank(i) == 2 && !a.sureDefinite(arg, strings.HasSuffix(d.Name, "_cholesky")) {
			return "has an argument, " + d.Args[i].Name + ", that may not be valid"
		}
	}
	for i, x := range outcome {
		if !trace.Unknown(x) || d.OfMatrices() && i%args[0].Dims[1] > i/args[0].Dims[1] { // the upper triangle may repeat the lower
			continue
		}
		if _, again := a.parents[math.Float64bits(x)]; again || count != 1 {
			return "is a second one for its parameter"
		}
		a.parents[math.Float64bits(x)] = numbers
	}
	logMass := a.massWithin(d, outcome, numbers)
	if a.logMass += logMass; logMass-logMass != 0 {
		return "has a mass within the declared constraints that is not known"
	}
	return ""
}

// massWithin is the log of a density's integral over the support of its outcome, or NaN if that is not one known number.
func (a *priorAudit) massWithin(d *distribution, outcome, args []float64) float64 {
	own, entry := a.parameterOf(outcome[slices.IndexFunc(outcome, trace.Unknown)])
	kind := d.Kind
	switch {
	case kind == framework.Continuous && d.Joint:
		for _, x := range outcome {
			if own, entry := a.parameterOf(x); own == nil || own.Kind != kind || !unbounded(own.Bounds(entry)) {
				return math.NaN()
			}
		}
		return 0
	case d.Joint:
		if own.Kind != kind || !own.isElement(outcome, entry) {
			return math.NaN()
		}
		return 0
	case own.Kind != framework.Continuous || kind != framework.Continuous || !d.CanTruncate():
		return math.NaN()
	}
	lower, upper := own.Bounds(entry)
	key := fmt.Sprint(d.Name, lower, upper, args) // which shows any unknown as NaN
	if _, found := a.masses[key]; !found {
		a.masses[key] = constantMass(d, lower, upper, args)
	}
	return a.masses[key]
}

func unbounded(lower, upper float64) bool { return math.IsInf(lower, -1) && math.IsInf(upper, 1) }

// constantMass is the log mass between two bounds, if that is the same for any valid values of the unknown arguments.
func constantMass(d *distribution, lower, upper float64, args []float64) float64 {
	if unbounded(lower, upper) {
		return 0
	}
	g, values := ad.NewGraph(), make([]ad.Value, len(args))
	for i, x := range args {
		if least, most := d.Args[i].Domain.Ends(); trace.Unknown(x) {
			values[i] = g.BoundedInput(least, most)
		} else {
			values[i] = g.Const(x)
		}
	}
	if mass := d.LogMass(g.Const(lower), g.Const(upper), values...); mass.Valid() && mass.Constant() != nil {
		return mass.Constant()[0]
	}
	return math.NaN()
}

// tryPrior tests at a few points what the program's terms leave open. A term that was taken for likelihood may be prior,
// unless log_lik accounts for the whole likelihood, up to a constant. And a point with no density may show a cut.
func (p *posterior) tryPrior() {
	const tries, enough, widest = 24, 3, 3
	normalised, accounts := p.spec.Prior == framework.NormalisedPrior, p.doubtful != "" && p.spec.Pointwise != nil
	in, point, rng := p.newInstance(), framework.NewPoint(p.spec), framework.NewStream(0)
	var gaps []float64
	var rounding float64
	for try := 0; try < tries && (normalised || accounts && len(gaps) < enough); try++ {
		point.WantDerived = accounts && len(gaps) < enough
		reach := float64(widest)
		if point.WantDerived {
			reach = 1
		}
		for _, t := range transform.Singles(p.spec.Params) {
			u := make([]float64, t.Size())
			for i := range u {
				u[i] = (2*rng.Float64() - 1) * reach
			}
			t.Forward(u, point.X)
		}
		err := in.Evaluate(point)
		if err != nil || math.IsNaN(point.LogPrior+point.LogLike) {
			normalised = false
		} else if point.WantDerived {
			gap := point.LogLike - vec.Sum(point.Derived[len(point.Derived)-p.spec.Pointwise[0].Size():])
			if gap-gap == 0 {
				gaps, rounding = append(gaps, gap), max(rounding, 1e-9*(1+math.Abs(point.LogLike)))
			}
		}
	}
	why := ""
	switch {
	case p.doubtful != "" && !(len(gaps) == enough && slices.Max(gaps)-slices.Min(gaps) < rounding+1e-9*math.Abs(gaps[0])):
		p.spec.MixedPrior = "the term at " + p.doubtful + " may be prior or likelihood; " +
			"put priors on the parameters themselves, and give the whole likelihood as log_lik"
		why = p.spec.MixedPrior
	case p.doubtful != "" && math.Abs(gaps[0]) > rounding:
		why = "the likelihood differs from the sum of log_lik by a constant"
	case !normalised:
		why = "the program has no density at some points that the prior allows"
	}
	if why != "" && p.spec.Prior == framework.NormalisedPrior {
		p.spec.Prior, p.spec.PriorNote = framework.ImproperPrior, why
	}
}
