package hmc

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// improve returns the best conditioned of a fit and two rivals. With far more coordinates than draws, a fit confirms many
// directions that slow every step and shorten no trajectory, as in a spatial model, so one rival has only the strongest.
func (w whitened) improve(f spectrum, rng *framework.Stream) spectrum {
	strength := func(p eigenpair) float64 { return math.Abs(math.Log(p.value)) }
	slices.SortStableFunc(f.pairs, func(a, b eigenpair) int { return cmp.Compare(strength(b), strength(a)) })
	best := spectrum{1, f.basis, f.pairs[:leastRank]}
	least := w.conditioning(best)
	for _, rival := range []spectrum{f, w.fitDepartures(f.basis, rng)} {
		if conditioning := w.conditioning(rival); conditioning < least {
			best, least = rival, conditioning
		}
	}
	return best
}

// fitDepartures suits a posterior that has one variance outside a few directions. At unit variance a gradient is minus
// the draw, so their sums lie in those directions, with none of the noise of the rest.
func (w whitened) fitDepartures(basis *mat.Dense, rng *framework.Stream) spectrum {
	outside := func(rows *mat.Dense) float64 {
		whole, inside := mat.Norm(rows, 2), mat.Norm(linalg.MulT(rows, basis), 2)
		return whole*whole - inside*inside
	}
	bulk := math.Sqrt(outside(w.heldX) / outside(w.heldG))
	if !linalg.IsFinite(math.Log(bulk)) {
		return spectrum{bulk: 1}
	}
	scaled := func(factor float64, rows *mat.Dense) *mat.Dense {
		var m mat.Dense
		m.Scale(factor, rows)
		return &m
	}
	sd := math.Sqrt(bulk)
	w = whitened{scaled(1/sd, w.fitX), scaled(sd, w.fitG), scaled(1/sd, w.heldX), scaled(sd, w.heldG)}
	var sums mat.Dense
	sums.Add(w.fitX, w.fitG)
	count, n := sums.Dims()
	rank, _ := basis.Dims()
	f := w.fit(leadingSubspace(&sums, mat.NewDense(1, n, nil), min(rank, int(departureShare*float64(count))), rng))
	f.bulk = bulk
	return f
}

// conditioning is in proportion to tr Σ² tr Σ⁻², for the covariance Σ that a metric leaves. The mean square of the dot
// products of independent draws is the first factor, and that of their gradients the second.
func (w whitened) conditioning(f spectrum) float64 {
	var long, stiff float64
	count, _ := w.heldX.Dims()
	for i := range count {
		for j := range i {
			x := vec.Dot(w.heldX.RawRowView(i), w.heldX.RawRowView(j)) / f.bulk
			g := vec.Dot(w.heldG.RawRowView(i), w.heldG.RawRowView(j)) * f.bulk
			for _, p := range f.pairs {
				x, g = x+(1/p.value-1)*p.x[i]*p.x[j], g+(p.value-1)*p.g[i]*p.g[j]
			}
			long, stiff = long+x*x, stiff+g*g
		}
	}
	return long * stiff
}
