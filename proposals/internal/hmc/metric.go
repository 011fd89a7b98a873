package hmc

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/internal/option"
	"temper.example/temper/proposals/linalg"
)

// metric is an inverse mass matrix, diagonal plus low rank:
//
//	M⁻¹ = S [I + U (Λ - I) Uᵀ] S
//
// with S diagonal and U orthonormal. It costs O(dimensions × rank) to apply.
type metric struct {
	variance     []float64 // S²
	eigenvectors []float64 // the columns of S U, as rows
	eigenvalues  []float64 // Λ

	// The rest follows from those, and is rebuilt when the eigenvectors have changed.
	ready                bool
	isDense              bool       // one product with all of M⁻¹ is quicker than two with the eigenvectors
	dense, rows, columns vec.Matrix // M⁻¹, and views of the eigenvectors; making a view in each step would slow a small model
	shrink               []float64  // Λ^-½ - I
	along, scratch       []float64
}

func newMetric(n int) metric {
	return metric{variance: slices.Repeat([]float64{1}, n), scratch: make([]float64, n)}
}

func (m *metric) eigenvector(k int) []float64 {
	return m.eigenvectors[k*len(m.variance):][:len(m.variance)]
}

func (m *metric) prepare() {
	n, rank := len(m.variance), len(m.eigenvalues)
	m.ready, m.isDense, m.shrink, m.along = true, n <= max(fewCoordinates, 2*rank), make([]float64, rank), make([]float64, rank)
	m.rows = vec.NewMatrix(rank, n, m.eigenvectors)
	m.columns = m.rows.T()
	for k, eigenvalue := range m.eigenvalues {
		m.shrink[k] = 1/math.Sqrt(eigenvalue) - 1
	}
	if !m.isDense {
		return
	}
	weighted := make([]float64, len(m.eigenvectors))
	for k, eigenvalue := range m.eigenvalues {
		vec.Scale(weighted[k*n:][:n], eigenvalue-1, m.eigenvector(k))
	}
	dense := make([]float64, n*n)
	m.dense = vec.NewMatrix(n, n, dense).T()
	vec.MatMul(m.dense.T(), m.columns, vec.NewMatrix(rank, n, weighted))
	for i, variance := range m.variance {
		dense[i*n+i] += variance
	}
}

// apply writes M⁻¹ x.
func (m *metric) apply(dst, x []float64) {
	if len(m.eigenvalues) > 0 && !m.ready {
		m.prepare()
	}
	if m.isDense {
		vec.MatVec(dst, m.dense, x)
		return
	}
	vec.Mul(dst, m.variance, x)
	if len(m.eigenvalues) > 0 {
		vec.MatVec(m.along, m.rows, x)
		for k, eigenvalue := range m.eigenvalues {
			m.along[k] *= eigenvalue - 1
		}
		vec.MatVecAdd(dst, m.columns, m.along)
	}
}

// drawMomentum draws from N(0, M), as S⁻¹ [I + U (Λ^-½ - I) Uᵀ] z.
func (m *metric) drawMomentum(rng *framework.Stream, p []float64) {
	linalg.FillNormal(rng, p)
	vec.Sqrt(m.scratch, m.variance)
	vec.Div(p, p, m.scratch)
	if len(m.eigenvalues) == 0 {
		return
	}
	if !m.ready {
		m.prepare()
	}
	vec.MatVec(m.along, m.rows, p)
	vec.Mul(m.along, m.along, m.shrink)
	vec.MatVec(m.scratch, m.columns, m.along)
	vec.Div(m.scratch, m.scratch, m.variance)
	vec.Add(p, p, m.scratch)
}

// addEigenpair stretches the variance along a unit vector of the space that S whitens.
func (m *metric) addEigenpair(direction []float64, eigenvalue float64) {
	for i, variance := range m.variance {
		m.eigenvectors = append(m.eigenvectors, direction[i]*math.Sqrt(variance))
	}
	m.eigenvalues, m.ready = append(m.eigenvalues, eigenvalue), false
}

func (m *metric) dropEigenpairs() {
	m.eigenvectors, m.eigenvalues, m.isDense = m.eigenvectors[:0], m.eigenvalues[:0], false
}

// diagonal returns the diagonal of M⁻¹.
func (m *metric) diagonal() []float64 {
	d := slices.Clone(m.variance)
	for k, eigenvalue := range m.eigenvalues {
		for i, a := range m.eigenvector(k) {
			d[i] += (eigenvalue - 1) * a * a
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
		m.variance, err = option.PerCoordinate(key, diagonal.Values, n)
		return err
	}
	var full struct {
		Rows [][]float64 `option:"inverse_mass"`
	}
	if options.Decode(&full) != nil || len(full.Rows[0]) == 1 {
		return framework.Invalid(key, "inverse_mass must be a positive number, a list of them, or a matrix given as a list of rows")
	}
	matrix, _, err := option.Matrix(key, full.Rows, n)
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
	values, vectors, ok := linalg.Eigen(matrix)
	if !ok || values[0] <= 0 {
		return framework.Invalid(key, "inverse_mass is too nearly singular; check that its correlations lie between -1 and 1")
	}
	for k, value := range values {
		m.addEigenpair(vectors.RawRowView(k), value)
	}
	return nil
}

func (m *metric) State(a *framework.Archive) {
	a.Floats(m.variance)
	a.Growing(&m.eigenvectors, &m.eigenvalues)
	if a.Loading() {
		m.ready, m.isDense = false, false
	}
}
