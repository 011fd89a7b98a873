package vec

// Matrix is a view of a slice as a matrix. Products are fastest where the long side of each operand
// is contiguous, so keep tall thin data as [Matrix.Packed] returns it.
type Matrix struct {
	data         []float64
	rows, cols   int
	down, across int // the steps in data to the next row and the next column
}

// NewMatrix views row-major data. For column-major data, use NewMatrix(cols, rows, data).T().
func NewMatrix(rows, cols int, data []float64) Matrix {
	return Matrix{data: data[:rows*cols], rows: rows, cols: cols, down: cols, across: 1}
}

// Dims returns the numbers of rows and columns.
func (m Matrix) Dims() (rows, cols int) { return m.rows, m.cols }

// At returns the entry in row i and column j, counted from 0.
func (m Matrix) At(i, j int) float64 { return m.data[i*m.down+j*m.across] }

// T views the transpose.
func (m Matrix) T() Matrix {
	return Matrix{data: m.data, rows: m.cols, cols: m.rows, down: m.across, across: m.down}
}

// Packed allocates a copy whose longer side is contiguous.
func (m Matrix) Packed() Matrix {
	if m.rows > m.cols {
		return m.T().Packed().T()
	}
	data := make([]float64, m.rows*m.cols)
	for j := range m.cols {
		for i := range m.rows {
			data[i*m.cols+j] = m.At(i, j)
		}
	}
	return NewMatrix(m.rows, m.cols, data)
}

// MatVec sets dst = a x. For aᵀ x, pass a.T(). dst must not overlap a or x.
func MatVec(dst []float64, a Matrix, x []float64) {
	product(NewMatrix(a.rows, 1, dst), a, NewMatrix(a.cols, 1, x), false)
}

// MatVecAdd sets dst += a x.
func MatVecAdd(dst []float64, a Matrix, x []float64) {
	product(NewMatrix(a.rows, 1, dst), a, NewMatrix(a.cols, 1, x), true)
}

// MatMul sets dst = a b. Any of the three may be a transposed view. dst must not overlap a or b.
func MatMul(dst, a, b Matrix) { product(dst, a, b, false) }

// MatMulAdd sets dst += a b.
func MatMulAdd(dst, a, b Matrix) { product(dst, a, b, true) }
