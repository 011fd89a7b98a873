package formulalang

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"

	ad "temper.example/temper/framework/autodiff"
)

// extent is the least and the greatest of the points that a basis was laid over. New points keep those of the fit.
type extent struct {
	least, most float64
	boundary    float64 // of hsgp: how far it reaches from the middle
}

// basis builds a call of spline or hsgp.
func (s *Scope) basis(e *Expr) (operand, error) {
	args, err := s.all(e.args)
	if err != nil {
		return operand{}, err
	}
	x := args[0]
	if len(x.Shape()) != 1 || x.Constant() == nil {
		return x, e.args[0].Errorf("%s takes a vector of data first, which depends on no parameter", e.text)
	}
	if err := x.demand(e.args[0], isFinite, "this gives %v; mend the data"); err != nil {
		return x, err
	}
	if _, isNew := s.extents[e]; !isNew {
		s.extents[e] = extent{least: slices.Min(x.Constant()), most: slices.Max(x.Constant())}
	}
	if s.extents[e].least == s.extents[e].most {
		return x, e.args[0].Errorf("%s needs points that differ, and all these are %v", e.text, x.Constant()[0])
	}
	if e.text == "hsgp" {
		return s.hsgp(e, args)
	}
	const fewest = 4
	k, ok := whole(args[1].Value, "the size of a spline")
	if ok && (k < fewest || k > ad.MaxSize/x.Size()) {
		return x, e.args[1].Errorf("a cubic spline of these points has %d to %d columns, not %d", fewest, ad.MaxSize/x.Size(), k)
	}
	if !ok {
		return operand{}, nil // the graph keeps the mistake
	}
	return operand{Value: s.Graph.Array(cubicBSplines(x.Constant(), s.extents[e], k), x.Size(), k)}, nil
}

// cubicBSplines has a row of k values for each point, on evenly spaced knots (Eilers and Marx 1996).
// Past the ends each goes on in a straight line.
func cubicBSplines(points []float64, over extent, k int) []float64 {
	rows, pieces := make([]float64, len(points)*k), float64(k-3)
	for i, x := range points {
		place := (x - over.least) / (over.most - over.least) * pieces
		inside := max(0, min(place, pieces))
		piece := min(math.Floor(inside), pieces-1)
		row, t := rows[i*k+int(piece):], inside-piece
		for j, t := range [2]float64{t, 1 - t} { // the four pieces are two and their mirror images
			past := (place - inside) * float64(1-2*j)
			row[3-3*j] = t*t*t/6 + past*t*t/2
			row[1+j] = (3*t*t*t-6*t*t+4)/6 + past*(3*t*t-4*t)/2
		}
	}
	return rows
}

// hsgp is Σ z[j] √S(ω[j]) sin(ω[j] (x + L)) / √L, where ω[j] = jπ / 2L, x is centred, L is the boundary, and
// S(ω) = amplitude² length √(2π) exp(-(length ω)² / 2) (Solin and Särkkä 2020; Riutort-Mayol et al. 2023).
func (s *Scope) hsgp(e *Expr, args []operand) (operand, error) {
	x, amplitude, length, z, room := args[0], args[1], args[2], args[3], 1.5
	if len(args) > 4 {
		given := args[4].Constant()
		if len(given) != 1 || !isFinite(given[0]) || given[0] <= 1 {
			return x, e.args[4].Errorf("the boundary factor of hsgp must be one number above 1, which depends on no parameter")
		}
		room = given[0]
	}
	if amplitude.Shape() != nil || length.Shape() != nil || len(z.Shape()) != 1 || z.Size() > ad.MaxSize/x.Size() {
		return x, e.Errorf("hsgp(x, amplitude, length, z) takes two numbers, and then a vector z of up to %d standard normals",
			ad.MaxSize/x.Size())
	}
	over := s.extents[e]
	centre, boundary := over.least/2+over.most/2, room*(over.most-over.least)/2
	over.boundary = boundary
	s.extents[e] = over
	frequencies := make([]float64, z.Size())
	for j := range frequencies {
		frequencies[j] = float64(j+1) * math.Pi / (2 * boundary)
	}
	waves := make([]float64, 0, x.Size()*z.Size())
	for i, at := range x.Constant() {
		if math.Abs(at-centre) >= boundary {
			return x, e.args[0].Errorf("%s%v is outside the boundary of hsgp, which is from %g to %g; "+
				"fit again with a boundary factor above %g as its fifth argument", x.place(i), at, centre-boundary, centre+boundary, room)
		}
		for _, omega := range frequencies {
			waves = append(waves, math.Sin(omega*(at-centre+boundary))/math.Sqrt(boundary))
		}
	}
	falloff := ad.Exp(ad.Square(length.Mul(s.Graph.Vector(frequencies))).Scale(-0.25))
	weights := amplitude.Mul(ad.Sqrt(length.Scale(math.Sqrt(2 * math.Pi)))).Mul(falloff).Mul(z.Value)
	return from(ad.MatMul(s.Graph.Array(waves, x.Size(), z.Size()), weights), x), nil
}

// watchBases stores the length of each hsgp, with the range in which its basis is accurate (Riutort-Mayol et al. 2023):
// the boundary is at least 3.2 lengths from the middle, and there are 1.75 waves for each length in that distance.
func (l *Likelihood) watchBases(model *ad.Model, terms []*term) {
	all, taken := list(), distinct{}
	for _, t := range terms {
		all.args = append(all.args, t.parts())
	}
	l.walk(all, func(e *Expr) {
		if e.operation() != "hsgp" {
			return
		}
		boundary, waves := l.extents[e].boundary, float64(l.built[e.args[3]].Size())
		name := taken.add("hsgp_length")
		model.Keep(name, l.built[e.args[2]].Value)
		l.Spec.Approximations = append(l.Spec.Approximations, framework.Approximation{
			Name: name, Lower: 1.75 * boundary / waves, Upper: boundary / 3.2,
			Raise: fmt.Sprintf("Both ends grow in proportion to the fifth argument of hsgp, which is %.3g, so raise that.",
				2*boundary/(l.extents[e].most-l.extents[e].least)),
			Lessen: fmt.Sprintf("The lower end falls in proportion to the size of hsgp's vector z, which is %g, so raise that.", waves),
		})
	})
}
