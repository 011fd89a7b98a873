package stan

import (
	"slices"
	"strings"

	"temper.example/temper/framework"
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
