package stan

import (
	"math"

	"temper.example/temper/framework/autodiff/trace"
)

// correlations give that of two points from their squared distance and the length scale.
var correlations = map[string]func(m *machine, squared, length float64) float64{
	"gp_exp_quad_cov cov_exp_quad": func(m *machine, squared, length float64) float64 {
		return m.exp(m.mul(squared, m.div(-0.5, m.square(length))))
	},
	"gp_exponential_cov": func(m *machine, squared, length float64) float64 {
		return m.exp(m.mul(m.sqrt(squared), m.div(-1, length)))
	},
	"gp_matern32_cov": func(m *machine, squared, length float64) float64 {
		r := m.mul(m.sqrt(squared), m.div(math.Sqrt(3), length))
		return m.mul(m.add(1, r), m.exp(m.neg(r)))
	},
	"gp_matern52_cov": func(m *machine, squared, length float64) float64 {
		r := m.mul(m.sqrt(squared), m.div(math.Sqrt(5), length))
		return m.mul(m.add(m.add(1, r), m.div(m.square(r), 3)), m.exp(m.neg(r)))
	},
}

// covariance tabulates a function of each pair of points, from one list or from two.
func (m *machine) covariance(points []value, of func(a, b value) float64) value {
	a, b := points[0], points[len(points)-1]
	if len(points) == 2 {
		return m.tabulate(a.Dims[0], b.Dims[0], func(i, j int) float64 { return of(a.row(i), b.row(j)) })
	}
	return m.mirror(m.tabulate(a.Dims[0], a.Dims[0], func(i, j int) float64 {
		if j > i {
			return 0
		}
		return of(a.row(i), a.row(j))
	}))
}

// separation is the squared distance, which from a point to itself is known.
func (m *machine) separation(a, b, lengths value) float64 {
	if len(a.Data) > 0 && len(b.Data) > 0 && &a.Data[0] == &b.Data[0] {
		return 0
	}
	gaps := m.combine(trace.Sub, a, b)
	if len(lengths.Dims) > 0 {
		gaps = m.combine(trace.Div, gaps, lengths)
	}
	return m.dotSelf(gaps)
}

func (m *machine) positive(names string, args ...value) {
	for _, a := range args {
		for _, x := range a.Data {
			if !m.holds(m.Apply(opCheckLess, 0, x)) {
				m.rejectf("%s must be positive, not %v", names, x)
			}
		}
	}
}

func (l library) addCovariances() {
	forms := func(rest string) (signatures string) {
		for _, points := range []string{"real[]", "real[], real[]", "vector[]", "vector[], vector[]"} {
			signatures += ";" + points + ", " + rest + " -> matrix"
		}
		return signatures[1:]
	}
	for names, correlation := range correlations {
		const byAxis = "; vector[], real, real[] -> matrix; vector[], vector[], real, real[] -> matrix"
		l.add(names, forms("real, real")+byAxis, func(m *machine, a []value) value {
			points, scale, lengths := a[:len(a)-2], a[len(a)-2], a[len(a)-1]
			m.positive("the magnitude and the length scale", scale, lengths)
			variance, length := m.square(scale.x()), 1.0
			if len(lengths.Dims) == 0 {
				length = lengths.x()
			}
			return m.covariance(points, func(p, q value) float64 {
				if squared := m.separation(p, q, lengths); squared != 0 {
					return m.mul(variance, correlation(m, squared, length))
				}
				return variance
			})
		})
	}
	l.add("gp_dot_prod_cov", forms("real"), func(m *machine, a []value) value {
		sigma := a[len(a)-1].x()
		if !m.areNumbers(sigma) || !m.atLeast(0, sigma) {
			m.rejectf("sigma of gp_dot_prod_cov cannot be %v", sigma)
		}
		variance := m.square(sigma)
		return m.covariance(a[:len(a)-1], func(p, q value) float64 { return m.add(variance, m.dot(p, q)) })
	})
	l.add("gp_periodic_cov", forms("real, real, real"), func(m *machine, a []value) value {
		points, rest := a[:len(a)-3], a[len(a)-3:]
		m.positive("the magnitude, the length scale and the period", rest...)
		variance, decay, frequency := m.square(rest[0].x()), m.div(-2, m.square(rest[1].x())), m.div(math.Pi, rest[2].x())
		return m.covariance(points, func(p, q value) float64 {
			angle := m.mul(m.sqrt(m.separation(p, q, value{})), frequency)
			return m.mul(variance, m.exp(m.mul(decay, m.square(m.Apply(opSin, angle)))))
		})
	})
}
