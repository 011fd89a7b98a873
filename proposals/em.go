package proposals

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"temper.example/temper/framework"
)

// refit fits mixtures of more and more components to most of the trail, and returns the one under
// which the rest is likeliest. That may be the old fit, which has seen none of the rest.
func refit(old *studentMixture, t *trail, maxComponents int, rng *framework.Stream) *studentMixture {
	n := t.dim
	const blocks, fewestForEach = 8, 4
	if t.len() < blocks*(n+2) {
		return old
	}
	// Held out in long blocks, since neighbours on a chain are near copies.
	var all, fitted, held [][]float64
	for i := range t.len() {
		if all = append(all, t.at(i)); i*blocks/t.len() == 3 || i*blocks/t.len() == 6 {
			held = append(held, t.at(i))
		} else {
			fitted = append(fitted, t.at(i))
		}
	}
	centre := chartCentre(old.coordinates, all)
	training, testing := newSample(old.coordinates, centre, fitted), newSample(old.coordinates, centre, held)

	best, bestScore := old, math.Inf(-1)
	if len(old.components) > 0 {
		bestScore = newSample(old.coordinates, old.centre, held).expect(old)
	}
	try := func(components int, freedom float64, passes int) float64 {
		m := &studentMixture{coordinates: old.coordinates, centre: centre, freedom: freedom}
		training.seed(components, rng)
		if !training.maximise(m) || !training.improve(m, passes) {
			return math.Inf(-1)
		}
		score := testing.expect(m)
		if score > bestScore {
			best, bestScore = m, score
		}
		return score
	}
	// Tails are kept a little heavier than a Gaussian's, the more so in few dimensions, where it costs least.
	lightest := max(12, 3*float64(n))
	reached := max(try(1, lightest, 1), try(1, 4, 4))
	const patience, worthwhile = 2, 0.02
	for components, failures := 2, 0; failures < patience && components/2 < maxComponents && components*fewestForEach*(n+2) < training.distinct; components *= 2 {
		score := try(min(components, maxComponents), max(7, float64(n)), 12)
		if failures++; score > reached+worthwhile {
			failures = 0
		} else if score < reached-0.5 {
			break
		}
		reached = max(reached, score)
	}
	if best == old || !newSample(old.coordinates, centre, all).improve(best, 3) {
		return old
	}
	return best
}

// chartCentre is a point amid the others. For an angle it lies opposite the widest gap between them.
func chartCentre(coordinates []framework.Coordinate, points [][]float64) []float64 {
	centre := slices.Clone(points[len(points)-1])
	for i, c := range coordinates {
		if !c.Periodic {
			continue
		}
		period, angles := c.Upper-c.Lower, make([]float64, len(points), len(points)+1)
		for j, p := range points {
			angles[j] = p[i]
		}
		slices.Sort(angles)
		angles = append(angles, angles[0]+period)
		widest := 0.0
		for j := range points {
			if gap := angles[j+1] - angles[j]; gap > widest {
				widest, centre[i] = gap, angles[j]+gap/2-period/2
			}
		}
	}
	return centre
}

// sample holds points by coordinate, so that EM's passes are long vector operations.
type sample struct {
	columns, work [][]float64
	distinct      int
	// For each component and point: its share of the point, and the precision ν+n over ν+distance²
	// by which a t weighs the point.
	shares, precisions [][]float64
}

func newSample(coordinates []framework.Coordinate, centre []float64, points [][]float64) *sample {
	s := &sample{}
	for j, p := range points {
		if j == 0 || !slices.Equal(p, points[j-1]) {
			s.distinct++
		}
	}
	for i := range coordinates {
		column := make([]float64, len(points))
		for j, p := range points {
			column[j] = coordinates[i].Difference(p[i], centre[i])
		}
		s.columns, s.work = append(s.columns, column), append(s.work, make([]float64, len(points)))
	}
	return s
}

func (s *sample) resize(components int) {
	for len(s.shares) < components {
		size := len(s.columns[0])
		s.shares, s.precisions = append(s.shares, make([]float64, size)), append(s.precisions, make([]float64, size))
	}
	s.shares, s.precisions = s.shares[:components], s.precisions[:components]
}

// seed gives each point to the nearest of some points chosen far apart (k-means++).
func (s *sample) seed(components int, rng *framework.Stream) {
	s.resize(components)
	size := len(s.columns[0])
	nearest, owner, distances := slices.Repeat([]float64{1}, size), make([]int, size), s.work[0]
	variances := make([]float64, len(s.columns))
	for i, column := range s.columns {
		mean := floats.Sum(column) / float64(size)
		variances[i] = dot(column, column)/float64(size) - mean*mean + tinyWidth
	}
	for k := range components {
		floats.ScaleTo(distances, 1/floats.Sum(nearest), nearest)
		chosen := pick(rng, distances)
		clear(distances)
		for i, column := range s.columns {
			at, precision := column[chosen], 1/variances[i]
			for j, x := range column {
				distances[j] += (x - at) * (x - at) * precision
			}
		}
		for j, distance := range distances {
			if k == 0 || distance < nearest[j] {
				nearest[j], owner[j] = distance, k
			}
			s.shares[k][j], s.precisions[k][j] = 0, 1
		}
	}
	for j, k := range owner {
		s.shares[k][j] = 1
	}
}

// improve runs passes of expectation-maximisation (Peel and McLachlan 2000).
func (s *sample) improve(m *studentMixture, passes int) bool {
	for range passes {
		if !isFinite(s.expect(m)) || !s.maximise(m) {
			return false
		}
	}
	return true
}

// expect sets the shares and precisions, and returns the mean log density of the points.
func (s *sample) expect(m *studentMixture) float64 {
	s.resize(len(m.components))
	size, power := len(s.columns[0]), m.freedom+float64(len(s.columns))
	highest := slices.Repeat([]float64{math.Inf(-1)}, size)
	for k, c := range m.components {
		squares, logs := s.precisions[k], s.shares[k]
		clear(squares)
		for i, column := range s.columns {
			row, white := c.factor.row(i), s.work[i]
			affine(white, 1/row[i], column, -c.mean[i]/row[i])
			for j := range i {
				axpy(white, -row[j]/row[i], s.work[j])
			}
			mulAdd(squares, white, white)
		}
		affine(squares, 1/m.freedom, squares, 1)
		vlog(logs, squares)
		for j := range logs {
			logs[j] = c.logPeak - power/2*logs[j]
			if logs[j] > highest[j] {
				highest[j] = logs[j]
			}
			squares[j] = power / m.freedom / squares[j]
		}
	}
	totals := s.work[0]
	clear(totals)
	for _, shares := range s.shares {
		axpy(shares, -1, highest)
		vexp(shares, shares)
		axpy(totals, 1, shares)
	}
	for _, shares := range s.shares {
		floats.Div(shares, totals)
	}
	vlog(totals, totals)
	return (floats.Sum(totals) + floats.Sum(highest)) / float64(size)
}

// maximise sets the components from the shares and precisions. Each covariance is shrunk towards
// their mean, and a component of too few points is dropped.
func (s *sample) maximise(m *studentMixture) bool {
	n, size := len(s.columns), float64(len(s.columns[0]))
	fewest := float64(n+2) * size / float64(s.distinct)
	pooled, weighted := mat.NewSymDense(n, nil), make([]float64, len(s.columns[0]))
	var scatters []*mat.SymDense
	m.weights, m.components = nil, nil
	for k, shares := range s.shares {
		count := floats.Sum(shares)
		if count < min(fewest/2, size/4) {
			continue
		}
		weights, mean, scatter := s.precisions[k], make([]float64, n), mat.NewSymDense(n, nil)
		floats.Mul(weights, shares)
		total := floats.Sum(weights)
		for i, column := range s.columns {
			mean[i] = dot(weights, column) / total
			affine(s.work[i], 1, column, -mean[i])
			vmul(weighted, weights, s.work[i])
			for j := range i + 1 {
				// Dividing by the total weight, not the count, converges sooner to the same fit (Kent, Tyler and Vardi 1994).
				scatter.SetSym(i, j, dot(weighted, s.work[j])*count/total)
			}
		}
		pooled.AddSym(pooled, scatter)
		scatters, m.weights, m.components = append(scatters, scatter), append(m.weights, count), append(m.components, component{mean: mean})
	}
	pooled.ScaleSym(fewest/floats.Sum(m.weights), pooled)
	for k, scatter := range scatters {
		scatter.AddSym(scatter, pooled)
		scatter.ScaleSym(1/(m.weights[k]+fewest), scatter)
		if m.components[k].factor = factorise(scatter); m.components[k].factor == nil {
			return false
		}
	}
	floats.Scale(1/floats.Sum(m.weights), m.weights)
	m.prepare()
	return len(m.components) > 0
}
