package proposals

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/vec"
)

// metric is an inverse mass matrix, diagonal plus low rank:
//
//	M⁻¹ = S [I + U (Λ - I) Uᵀ] S
//
// with S diagonal and U orthonormal. It costs O(dimensions × rank) to apply.
type metric struct {
	variance []float64 // S²
	axes     []float64 // the columns of S U, as rows
	stretch  []float64 // Λ
	scratch  []float64
}

func newMetric(n int) metric {
	return metric{variance: slices.Repeat([]float64{1}, n), scratch: make([]float64, n)}
}

func (m *metric) axis(k int) []float64 { return m.axes[k*len(m.variance):][:len(m.variance)] }

// apply writes M⁻¹ x.
func (m *metric) apply(dst, x []float64) {
	dst, x = dst[:len(m.variance)], x[:len(m.variance)]
	for i, variance := range m.variance {
		dst[i] = variance * x[i]
	}
	for k, stretch := range m.stretch {
		axis := m.axis(k)
		vec.Axpy(dst, (stretch-1)*vec.Dot(axis, x), axis)
	}
}

// drawMomentum draws from N(0, M), as S⁻¹ [I + U (Λ^-½ - I) Uᵀ] z.
func (m *metric) drawMomentum(rng *framework.Stream, p []float64) {
	for i, variance := range m.variance {
		p[i] = rng.NormFloat64() / math.Sqrt(variance)
	}
	if len(m.stretch) == 0 {
		return
	}
	clear(m.scratch)
	for k, stretch := range m.stretch {
		axis := m.axis(k)
		vec.Axpy(m.scratch, (1/math.Sqrt(stretch)-1)*vec.Dot(axis, p), axis)
	}
	for i, variance := range m.variance {
		p[i] += m.scratch[i] / variance
	}
}

// addAxis stretches the variance along a unit vector of the space that S whitens.
func (m *metric) addAxis(direction []float64, stretch float64) {
	for i, variance := range m.variance {
		m.axes = append(m.axes, direction[i]*math.Sqrt(variance))
	}
	m.stretch = append(m.stretch, stretch)
}

func (m *metric) dropAxes() { m.axes, m.stretch = m.axes[:0], m.stretch[:0] }

// diagonal returns the diagonal of M⁻¹.
func (m *metric) diagonal() []float64 {
	d := slices.Clone(m.variance)
	for k, stretch := range m.stretch {
		for i, a := range m.axis(k) {
			d[i] += (stretch - 1) * a * a
		}
	}
	return d
}

// read sets the metric from the option inverse_mass: a number, a list or a matrix.
func (m *metric) read(value any) (err error) {
	const key = "inverse_mass"
	options, n := framework.Options{key: value}, len(m.variance)
	var diagonal struct {
		Values []float64 `option:"inverse_mass" above:"0"`
	}
	if options.Decode(&diagonal) == nil {
		m.variance, err = perCoordinate(key, diagonal.Values, n)
		return err
	}
	var full struct {
		Rows [][]float64 `option:"inverse_mass"`
	}
	if options.Decode(&full) != nil || len(full.Rows[0]) == 1 {
		return framework.Invalid(key, "inverse_mass must be a positive number, a list of them, or a matrix given as a list of rows")
	}
	matrix, _, err := readMatrix(key, full.Rows, n)
	if err != nil {
		return err
	}
	for i := range n {
		m.variance[i] = matrix.At(i, i)
	}
	for i := range n {
		for j := range i + 1 {
			matrix.SetSym(i, j, matrix.At(i, j)/math.Sqrt(m.variance[i]*m.variance[j]))
		}
	}
	values, vectors, ok := eigen(matrix)
	if !ok || values[0] <= 0 {
		return framework.Invalid(key, "inverse_mass is too nearly singular; check that its correlations lie between -1 and 1")
	}
	for k, value := range values {
		m.addAxis(vectors.RawRowView(k), value)
	}
	return nil
}

func (m *metric) State(a *framework.Archive) {
	a.Floats(m.variance)
	a.Growing(&m.axes, &m.stretch)
}
