package stan

import (
	"slices"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/autodiff/trace"
)

// A multivariate normal or t is one piece of the graph for each matrix that it is given. Where a loop has a new
// small matrix in each turn, the factors are worked out by entries, and all the turns are one piece.

// factored gives for each of those families the form that takes a Cholesky factor.
var factored = map[*dist.Family]*dist.Family{
	dist.MultiNormal: dist.MultiNormalCholesky, dist.MultiNormalCholesky: dist.MultiNormalCholesky,
	dist.MultiStudentT: dist.MultiStudentTCholesky, dist.MultiStudentTCholesky: dist.MultiStudentTCholesky,
}

// rowwiseDensity is the density of such a family, with the entries of a factor as a row. It is that of the
// standard law at L⁻¹(x - mean), less the log determinant of L. It is nil for any other family.
func rowwiseDensity(d *distribution) *trace.Op {
	family := factored[d.Family]
	if family == nil {
		return nil
	}
	roles := slices.Clone(d.density.Roles)
	mean, factor := len(roles)-2, len(roles)-1
	roles[factor] = trace.Row
	op := &trace.Op{Roles: roles, Build: func(a []ad.Value) ad.Value {
		g, gaps, entries := a[0].Graph(), a[0].Sub(a[mean]).T(), a[factor].T()
		k, rows := gaps.Shape()[0], max(gaps.At(0).Size(), entries.At(0).Size())
		z, logScale := make([]ad.Value, k), g.Const(0)
		for i := range z {
			rest := gaps.At(i)
			for j := range i {
				rest = rest.Sub(entries.At(i*k + j).Mul(z[j]))
			}
			diagonal := entries.At(i*k + i)
			z[i], logScale = rest.Div(diagonal).Broadcast(rows), logScale.Add(ad.Log(diagonal))
		}
		standard := append(slices.Clone(a[1:mean]), g.Const(0).Broadcast(k), g.Eye(k))
		return family.LogDensity(ad.Columns(z...), standard...).Sub(logScale)
	}}
	densities[op] = d
	return op
}

// goesRowwise reports whether one case of a density is of that sort. A prior is not, since the evidence looks into its arguments.
func (m *machine) goesRowwise(d *distribution, args []value) bool {
	const fewMatrices = 16 // as of the classes of a mixture, which serve many rows each
	matrix := args[len(args)-1]
	isParameter := func(x float64) bool {
		own, _ := m.parameterOf(x)
		return own != nil
	}
	if d.rowwise == nil || len(args[0].Dims) > 1 || len(args[len(args)-2].Dims) > 1 || !m.byEntries(matrix) ||
		slices.ContainsFunc(args[0].Data, isParameter) {
		return false
	}
	seen := m.matrices[m.Site]
	if slices.ContainsFunc(seen, func(other []float64) bool { return m.Equivalent(other, matrix.Data) }) {
		return false
	}
	if len(seen) < fewMatrices {
		m.matrices[m.Site] = append(seen, slices.Clone(matrix.Data))
	}
	return len(seen) == fewMatrices
}

func (m *machine) rowwiseTerm(d *distribution, args []trace.Array) float64 {
	last := len(args) - 1
	factor := value{Array: args[last]}
	if factored[d.Family] != d.Family {
		factor = m.cholesky(factor)
	}
	return m.Call(d.rowwise, append(args[:last:last], trace.Vector(factor.Data))...)
}
