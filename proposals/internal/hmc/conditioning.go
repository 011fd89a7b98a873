package hmc

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework/vec"
)

// eigenpair is a confirmed direction, with the held-out draws and gradients along it.
type eigenpair struct {
	value           float64
	direction, x, g []float64
}

// helpful drops all but the strongest eigenpairs, unless the rest together improve the conditioning. Where thousands of
// directions are correlated, as in a spatial model, a few draws confirm many that shorten no trajectory and slow every step.
func helpful(pairs []eigenpair, heldX, heldG *mat.Dense) []eigenpair {
	if count, n := heldX.Dims(); len(pairs) <= leastRank || n < coordinatesEachHeld*count {
		return pairs
	}
	strength := func(p eigenpair) float64 { return math.Abs(math.Log(p.value)) }
	slices.SortStableFunc(pairs, func(a, b eigenpair) int { return cmp.Compare(strength(b), strength(a)) })
	if conditioning(pairs, heldX, heldG) < conditioning(pairs[:leastRank], heldX, heldG) {
		return pairs
	}
	return pairs[:leastRank]
}

// conditioning is in proportion to tr Σ² tr Σ⁻², for the covariance Σ that some eigenpairs leave. The mean square of the dot
// products of independent draws is the first factor, and that of their gradients the second.
func conditioning(pairs []eigenpair, heldX, heldG *mat.Dense) float64 {
	var long, stiff float64
	count, _ := heldX.Dims()
	for i := range count {
		for j := range i {
			x, g := vec.Dot(heldX.RawRowView(i), heldX.RawRowView(j)), vec.Dot(heldG.RawRowView(i), heldG.RawRowView(j))
			for _, p := range pairs {
				x, g = x+(1/p.value-1)*p.x[i]*p.x[j], g+(p.value-1)*p.g[i]*p.g[j]
			}
			long, stiff = long+x*x, stiff+g*g
		}
	}
	return long * stiff
}
