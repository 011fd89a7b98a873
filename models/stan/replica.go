package stan

import (
	"math"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/framework/vec"
)

// replicaEndings mark a generated quantity as a new draw of the data whose name comes before them.
var replicaEndings = []string{"_rep", "rep", "_sim", "_ppc"}

// replicas returns the data that has a replica, and the place of each replica in the derived values.
func (p *posterior) replicas() (responses []framework.Response, places []int) {
	at := 0
	for _, v := range p.spec.Derived {
		for _, ending := range replicaEndings {
			name, cut := strings.CutSuffix(v.Name, ending)
			a, _ := p.given.Find(name) // an ambiguous name gives nothing
			known := func(o framework.Response) bool { return o.Name == a.Name }
			if cut && a != nil && a.Values != nil && slices.Equal(a.Shape, v.Shape) && !slices.ContainsFunc(responses, known) {
				responses, places = append(responses, framework.Response{Variable: a.Variable}), append(places, at)
			}
		}
		at += v.Size()
	}
	return responses, places
}

// Responses lists the data that the generated quantities draw anew.
func (p *posterior) Responses() ([]framework.Response, error) {
	responses, _ := p.replicas()
	if responses == nil {
		return nil, framework.Invalid("", "the Stan program draws no new data; in generated quantities, "+
			"draw y_rep with the shape of the data y")
	}
	return responses, nil
}

// Simulate draws the replicas at x.
func (in *instance) Simulate(rng *framework.Stream, x, values []float64) error {
	if in.simulated == nil {
		in.simulated = framework.NewPoint(in.spec)
	}
	point := in.simulated
	point.X, point.WantDerived, point.Seed = x, true, rng.Uint32()
	if err := in.Evaluate(point); err != nil {
		return err
	}
	responses, places := in.replicas()
	for i, o := range responses {
		values = values[copy(values[:o.Size()], point.Derived[places[i]:]):]
	}
	return nil
}

// noteMixedPrior warns of a term that was taken for likelihood and may be prior, unless log_lik accounts for the whole
// likelihood, up to a constant, at a few points.
func (p *posterior) noteMixedPrior() {
	if p.doubtful == "" {
		return
	}
	var gaps []float64
	if p.spec.Pointwise != nil {
		in, point, rng := p.newInstance(), framework.NewPoint(p.spec), framework.NewStream(0)
		point.WantDerived = true
		const tries, enough = 20, 3
		for try := 0; try < tries && len(gaps) < enough; try++ {
			for _, t := range transform.Singles(p.spec.Params) {
				u := make([]float64, t.Size())
				for i := range u {
					u[i] = 2*rng.Float64() - 1
				}
				t.Forward(u, point.X)
			}
			err := in.Evaluate(point)
			gap := point.LogLike - vec.Sum(point.Derived[len(point.Derived)-p.spec.Pointwise[0].Size():])
			if err == nil && gap-gap == 0 {
				gaps = append(gaps, gap)
			}
		}
		if len(gaps) == enough && slices.Max(gaps)-slices.Min(gaps) < 1e-9*(1+math.Abs(gaps[0])+math.Abs(point.LogLike)) {
			return
		}
	}
	p.spec.MixedPrior = "the term at " + p.doubtful + " may be prior or likelihood; " +
		"put priors on the parameters themselves, and give the whole likelihood as log_lik"
}
