package main

import (
	"math"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat/distuv"

	"temper.example/temper/framework"
)

var classes = []string{"a", "b", "c"}

// chances gives the classes' true probabilities at a point: a pinwheel, which no straight lines can divide.
func chances(x, y float64) []float64 {
	radius, angle := math.Hypot(x, y), math.Atan2(y, x)
	p := make([]float64, len(classes))
	for k := range p {
		p[k] = math.Exp(3 * radius * math.Cos(angle-1.2*radius-2*math.Pi*float64(k)/float64(len(p))))
	}
	floats.Scale(1/floats.Sum(p), p)
	return p
}

// simulate returns labelled points, and their true probabilities row by row.
func simulate(seed uint64, rows int) (data *framework.Data, truth []float64) {
	column := func(name string) *framework.Array {
		return &framework.Array{Variable: framework.Variable{Name: name, Shape: []int{rows}}, Values: make([]float64, rows)}
	}
	x, y, class := column("x"), column("y"), column("class")
	class.Levels = classes
	rng := framework.NewStream(seed)
	for i := range rows {
		x.Values[i], y.Values[i] = 4*rng.Float64()-2, 4*rng.Float64()-2
		p := chances(x.Values[i], y.Values[i])
		class.Values[i] = 1 + distuv.NewCategorical(p, rng).Rand()
		truth = append(truth, p...)
	}
	return &framework.Data{Source: "the pinwheel", Arrays: []*framework.Array{x, y, class}}, truth
}
