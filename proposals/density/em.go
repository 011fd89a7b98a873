package density

import (
	"iter"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// sample holds points by coordinate, so that EM's passes are long vector operations.
type sample struct {
	columns  [][]float64
	distinct int
	logSlope float64 // the mean of the transport map's, which makes densities under different maps comparable
	// work has a value for each point. near and far each hold a block of points.
	work, near, far []float64
	// For each component and point: its share of the point, and the precision ν+n over ν+distance²
	// by which a t weighs the point.
	responsibilities, precisions [][]float64
}

func newSample(on TransportMap, points [][]float64) *sample {
	n := len(on.Coordinates)
	s := &sample{work: make([]float64, len(points)), near: make([]float64, n*blockPoints), far: make([]float64, n*blockPoints)}
	for j, p := range points {
		if j == 0 || !slices.Equal(p, points[j-1]) {
			s.distinct++
		}
	}
	for i := range on.Coordinates {
		column := make([]float64, len(points))
		for j, p := range points {
			column[j] = p[i]
		}
		if on.Links != nil {
			s.logSlope += on.Links[i].apply(column)
		}
		for j, value := range column {
			column[j] = on.Coordinates[i].Difference(value, on.Centre[i])
		}
		for j := 0; on.Tails != nil && on.Tails[i] > 0 && j < len(column); j++ {
			value, logSlope := shortenTail(column[j], on.Tails[i])
			column[j], s.logSlope = value, s.logSlope+logSlope/float64(len(column))
		}
		s.columns = append(s.columns, column)
	}
	s.addFunnel(on.Funnel)
	for _, w := range on.Unwraps {
		s.unwound(&on, w, s.work)
		copy(s.columns[w.Angle], s.work)
	}
	for _, by := range on.Shears {
		s.addShear(by)
	}
	for _, by := range on.Skews {
		s.addSkew(by)
	}
	return s
}

// blockPoints is few enough for a block to stay in the nearest cache between the passes over it.
const blockPoints = 128

// blocks yields each block's first point, and its points less the mean, which lie in s.near.
func (s *sample) blocks(mean []float64) iter.Seq2[int, vec.Matrix] {
	return func(yield func(int, vec.Matrix) bool) {
		for from := 0; from < len(s.work); from += blockPoints {
			size := min(blockPoints, len(s.work)-from)
			for i, column := range s.columns {
				vec.Affine(s.near[i*size:][:size], 1, column[from:], -mean[i])
			}
			if !yield(from, vec.NewMatrix(len(mean), size, s.near)) {
				return
			}
		}
	}
}

// distances writes the squared length of L⁻¹ (point - mean), for every point.
func (s *sample) distances(c Component, squares []float64) {
	inverse := linalg.View(c.Factor.Inverse(len(c.Mean)))
	clear(squares)
	for from, offsets := range s.blocks(c.Mean) {
		n, size := offsets.Dims()
		vec.MatMul(vec.NewMatrix(n, size, s.far), inverse, offsets)
		for white := range slices.Chunk(s.far[:n*size], size) {
			vec.MulAdd(squares[from:][:size], white, white)
		}
	}
}

// scatter returns Σ weight (point - mean)(point - mean)ᵀ.
func (s *sample) scatter(weights, mean []float64) *mat.SymDense {
	sums := mat.NewDense(len(mean), len(mean), nil)
	for from, offsets := range s.blocks(mean) {
		n, size := offsets.Dims()
		for i := range n {
			vec.Mul(s.far[i*size:][:size], weights[from:], s.near[i*size:])
		}
		vec.MatMulAdd(linalg.View(sums), vec.NewMatrix(n, size, s.far), offsets.T())
	}
	return mat.NewSymDense(len(mean), sums.RawMatrix().Data)
}

func (s *sample) resize(components int) {
	for len(s.responsibilities) < components {
		size := len(s.columns[0])
		s.responsibilities, s.precisions = append(s.responsibilities, make([]float64, size)), append(s.precisions, make([]float64, size))
	}
	s.responsibilities, s.precisions = s.responsibilities[:components], s.precisions[:components]
}

// seed gives each point to the nearest of some points chosen far apart (k-means++).
func (s *sample) seed(components int, rng *framework.Stream) {
	s.resize(components)
	size := len(s.columns[0])
	nearest, owner, distances := slices.Repeat([]float64{1}, size), make([]int, size), s.work
	variances, term := make([]float64, len(s.columns)), make([]float64, size)
	for i, column := range s.columns {
		mean := vec.Sum(column) / float64(size)
		variances[i] = vec.Dot(column, column)/float64(size) - mean*mean + linalg.Tiny
	}
	for k := range components {
		floats.ScaleTo(distances, 1/vec.Sum(nearest), nearest)
		chosen := Pick(rng, distances)
		clear(distances)
		for i, column := range s.columns {
			vec.Parabola(term, column, 1/variances[i], -column[chosen], 0)
			vec.Add(distances, distances, term)
		}
		for j, distance := range distances {
			if k == 0 || distance < nearest[j] {
				nearest[j], owner[j] = distance, k
			}
			s.responsibilities[k][j], s.precisions[k][j] = 0, 1
		}
	}
	for j, k := range owner {
		s.responsibilities[k][j] = 1
	}
}

// improve runs passes of expectation-maximisation (Peel and McLachlan 2000) while they gain.
func (s *sample) improve(m *Mixture, passes int) bool {
	for before := math.Inf(-1); passes > 0; passes-- {
		now := s.eStep(m)
		if !linalg.IsFinite(now) || !s.mStep(m) {
			return false
		}
		if math.Abs(now-before) < settled {
			break
		}
		before = now
	}
	return true
}

// eStep sets the responsibilities and precisions, and returns the mean log density of the points.
func (s *sample) eStep(m *Mixture) float64 {
	s.resize(len(m.Components))
	size, power := len(s.columns[0]), m.DOF+float64(len(s.columns))
	highest := slices.Repeat([]float64{math.Inf(-1)}, size)
	for k, c := range m.Components {
		squares, logs := s.precisions[k], s.responsibilities[k]
		s.distances(c, squares)
		vec.Affine(squares, 1/m.DOF, squares, 1)
		vec.Log(logs, squares)
		vec.Affine(logs, -power/2, logs, c.logPeak)
		vec.Fill(s.work, power/m.DOF)
		vec.Div(squares, s.work, squares)
		vec.Max(highest, highest, logs)
	}
	totals := s.work
	clear(totals)
	for _, responsibilities := range s.responsibilities {
		vec.Axpy(responsibilities, -1, highest)
		vec.Exp(responsibilities, responsibilities)
		vec.Axpy(totals, 1, responsibilities)
	}
	for _, responsibilities := range s.responsibilities {
		vec.Div(responsibilities, responsibilities, totals)
	}
	vec.Log(totals, totals)
	return (vec.Sum(totals)+vec.Sum(highest))/float64(size) + s.logSlope
}

// mStep sets the components from the responsibilities and precisions. Each covariance is shrunk towards
// their mean, and a component of too few points is dropped.
func (s *sample) mStep(m *Mixture) bool {
	n, size := len(s.columns), float64(len(s.columns[0]))
	fewest := float64(n+2) * size / float64(s.distinct)
	pooled := mat.NewSymDense(n, nil)
	var scatters []*mat.SymDense
	m.Weights, m.Components = nil, nil
	for k, responsibilities := range s.responsibilities {
		count := vec.Sum(responsibilities)
		if count < min(fewest/2, size/4) {
			continue
		}
		weights, mean := s.precisions[k], make([]float64, n)
		vec.Mul(weights, weights, responsibilities)
		total := vec.Sum(weights)
		for i, column := range s.columns {
			mean[i] = vec.Dot(weights, column) / total
		}
		// Dividing by the total weight, not the count, converges sooner to the same fit (Kent, Tyler and Vardi 1994).
		scatter := s.scatter(weights, mean)
		scatter.ScaleSym(count/total, scatter)
		pooled.AddSym(pooled, scatter)
		scatters, m.Weights, m.Components = append(scatters, scatter), append(m.Weights, count), append(m.Components, Component{Mean: mean})
	}
	pooled.ScaleSym(fewest/vec.Sum(m.Weights), pooled)
	for k, scatter := range scatters {
		scatter.AddSym(scatter, pooled)
		scatter.ScaleSym(1/(m.Weights[k]+fewest), scatter)
		if m.Components[k].Factor = linalg.Factorise(scatter); m.Components[k].Factor == nil {
			return false
		}
	}
	floats.Scale(1/vec.Sum(m.Weights), m.Weights)
	m.Prepare()
	return len(m.Components) > 0
}
