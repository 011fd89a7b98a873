package framework

import (
	"fmt"
	"slices"
)

// Model gives the densities of a posterior. One instance serves one worker, so it may keep scratch
// space, but its answer must depend on the point alone. A model that holds resources also
// implements io.Closer. What else it can do is in its [Abilities].
type Model interface {
	// Spec describes the model. It must not change.
	Spec() Spec
	// Evaluate reads p.X and overwrites the densities and whatever p asks for. Zero density is -Inf;
	// an error stops the run. p.X lies inside the parameters' fixed bounds.
	Evaluate(p *Point) error
}

// PriorKind says what a model's log prior is.
type PriorKind int

// The kinds of prior. Evidence needs a normalised one, and a beta = 0 temperature a proper one.
const (
	NoPrior           PriorKind = iota // a likelihood alone, which [params] completes
	ImproperPrior                      // its integral may be infinite
	UnnormalisedPrior                  // its integral is finite but unknown
	NormalisedPrior                    // it integrates to 1
)

// Spec describes a model.
type Spec struct {
	Params Params
	// Derived are values stored with each draw. They lie end to end in Point.Derived.
	Derived []Variable
	// Pointwise are the log likelihoods of single observations. They follow Derived in Point.Derived.
	Pointwise []Variable
	// IndexedBy names, for each axis of a parameter or derived value, the data's column of text whose
	// categories its entries stand for, or "". Summaries then show the categories.
	IndexedBy map[string][]string
	// Categories names the entries for any of those columns that is not in the data.
	Categories map[string][]string
	// DeferDerived asks for derived values only at stored draws, at the price of one more call for each.
	DeferDerived bool
	// RandomDerived says that deferred values are drawn at random, from [Point.Seed], and so anew for each draw.
	RandomDerived bool
	// Gradient says that Evaluate honours Point.WantGradient.
	Gradient bool
	// Discontinuous names the parameters with which the likelihood jumps, where no gradient shows it.
	Discontinuous []string
	// Unidentified names the parameters that mean nothing one by one, as a network's weights do. Chains need not agree
	// about them, so the run is judged by its other values: give derived ones that stand for what they do together.
	Unidentified []string
	Prior        PriorKind
	// PriorNote tells the user why a prior is not normalised, such as "alpha has a flat prior".
	PriorNote string
	// PriorError is the standard error of a constant that normalises the log prior, if that was estimated.
	PriorError float64
	// MixedPrior, if set, says why some of the prior may be counted in the likelihood or, under
	// [ModelSetup.LeaveOneOut], why the prior and the pointwise values do not make up the posterior.
	MixedPrior string
	// Observed says what the likelihood is a density of, if the model knows.
	Observed []Observed
	// Warnings are shown with the run's results.
	Warnings []string
	// Approximations say where the model is near enough to the one that it stands for.
	Approximations []Approximation
}

// Approximation holds while a stored number lies between two bounds. A run in which its median does not is not converged.
type Approximation struct {
	Name  string  `json:"name"`
	Lower float64 `json:"lower"`
	Upper float64 `json:"upper"`
	// Raise and Lessen are sentences that say how to raise the upper bound, and how to lessen the lower.
	Raise  string `json:"raise"`
	Lessen string `json:"lessen"`
}

// DerivedSize is the length of Point.Derived.
func (s Spec) DerivedSize() int {
	size := 0
	for _, v := range slices.Concat(s.Derived, s.Pointwise) {
		size += v.Size()
	}
	return size
}

// Validate reports a spec that cannot be sampled or stored.
func (s Spec) Validate() error {
	if len(s.Params) == 0 {
		return Invalid("params", "there is no parameter to sample; give each one a prior under [params]")
	}
	stored := make([]Variable, 0, len(s.Params)+len(s.Derived))
	for _, p := range s.Params {
		if err := p.Validate(); err != nil {
			return Within(Invalid(p.Name, "%v", err), "params")
		}
		stored = append(stored, p.Variable)
	}
	for _, group := range [][]Variable{append(stored, s.Derived...), s.Pointwise} {
		seen := map[string]bool{}
		for _, v := range group {
			if err := v.validate(); err != nil {
				return Invalid("model", "%v", err)
			}
			if seen[v.Name] {
				return Invalid("model", "two stored values are called %q; rename one", v.Name)
			}
			seen[v.Name] = true
		}
	}
	if size := max(s.Params.Size(), s.DerivedSize()); size > MaxValues {
		return Invalid("model", "a draw would hold %d values; the limit is %d", size, MaxValues)
	}
	return nil
}

// Point is a position and what a model says of it. The caller owns every slice.
type Point struct {
	// X holds the parameters on their natural scale, in the order of Spec.Params.
	X []float64
	// WantGradient and WantDerived say which of the slices below the model must fill. It may leave
	// them alone at zero density, and the likelihood too where the prior is zero.
	WantGradient, WantDerived bool
	// OnlyDerived says, with WantDerived, that the caller knows the densities already, so the model need not give them.
	OnlyDerived bool
	// Follows says that the slow parameters are as in the point before it in a batch, so one instance should take both.
	Follows bool
	// Seed tells apart the draws at one point, for a model with RandomDerived.
	Seed uint32

	// LogPrior and PriorGradient are ignored for a model with NoPrior.
	LogPrior, LogLike float64
	// The gradients are in X, with no Jacobian. Entries for integers are ignored.
	PriorGradient, LikeGradient []float64
	Derived                     []float64
}

// NewPoint allocates a point for a model.
func NewPoint(spec Spec) *Point {
	n := spec.Params.Size()
	p := &Point{X: make([]float64, n), Derived: make([]float64, spec.DerivedSize())}
	if spec.Gradient {
		p.PriorGradient, p.LikeGradient = make([]float64, n), make([]float64, n)
	}
	return p
}

// PointError is a model's failure at a known point.
type PointError struct {
	Point string // from Params.Format
	Err   error
}

func (e *PointError) Error() string { return fmt.Sprintf("the model failed at %s: %v", e.Point, e.Err) }

func (e *PointError) Unwrap() error { return e.Err }
