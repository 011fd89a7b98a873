package framework

import "math"

// alike says whether all of a part's entries are mapped alike, and so can be mapped at once. Most of a
// large model is such parts.
type alike int

const (
	unlike     alike = iota
	wholeLines       // any real numbers
	halfLines        // free, above fixed bounds
	intervals        // free, between fixed bounds
)

// Kernels are functions of many values at once, whose dst may be x.
type Kernels struct {
	Exp, Tanh func(dst, x []float64)
}

// Use has long parameters transformed by quicker functions than math's. It changes their last bits.
func (t *Transform) Use(kernels Kernels) { t.kernels = kernels }

// repay reports whether to call the kernels for n values.
func (k *Kernels) repay(n int) bool { return n >= 4 && k.Exp != nil }

func (p *part) findAlike() {
	if p.Kind != Continuous || p.Moving != nil {
		return
	}
	var lowers, uppers int
	for k := range p.lower {
		if !math.IsInf(p.lower[k], 0) {
			lowers++
		}
		if !math.IsInf(p.upper[k], 0) {
			uppers++
		}
	}
	switch {
	case lowers+uppers == 0:
		p.alike = wholeLines
	case p.free && lowers == p.dim && uppers == 0:
		p.alike = halfLines
	case p.free && lowers == p.dim && uppers == p.dim:
		p.alike = intervals
		for k := range p.lower {
			p.logWidths += math.Log(p.upper[k]/2-p.lower[k]/2) + math.Ln2
		}
	}
}

func toWholeLines(u, v []float64) (logJacobian float64) {
	for k, value := range u {
		if v[k] = value; math.IsNaN(value - value) {
			return math.Inf(-1)
		}
	}
	return 0
}

func (p *part) toHalfLines(kernels *Kernels, u, v []float64) (logJacobian float64) {
	if kernels.repay(len(u)) {
		kernels.Exp(v, u)
	} else {
		for k, value := range u {
			v[k] = math.Exp(value)
		}
	}
	for k, value := range u {
		if v[k], logJacobian = p.lower[k]+v[k], logJacobian+value; !inside(v[k], p.lower[k], p.upper[k]) {
			return math.Inf(-1)
		}
	}
	return logJacobian
}

// toIntervals sums the log slopes, log width - |u| - 2 log(1 + e), with one logarithm for many.
func (p *part) toIntervals(kernels *Kernels, u, v []float64) (logJacobian float64) {
	if p.halves == nil {
		p.halves = make([]float64, len(u))
	}
	e, t := v[:len(u)], p.halves[:len(u)]
	for k, value := range u {
		e[k], t[k] = -math.Abs(value), value/2
	}
	if kernels.repay(len(u)) {
		kernels.Exp(e, e)
		kernels.Tanh(t, t)
	} else {
		for k, value := range u {
			e[k], t[k] = math.Exp(e[k]), middleTanh(value)
		}
	}
	product := 1.0
	for k, value := range u {
		if product *= 1 + e[k]; product > 1e300 {
			logJacobian, product = logJacobian-2*math.Log(product), 1
		}
		if v[k], logJacobian = between(value, e[k], t[k], p.lower[k], p.upper[k]), logJacobian-math.Abs(value); !inside(v[k], p.lower[k], p.upper[k]) {
			return math.Inf(-1)
		}
	}
	return p.logWidths + logJacobian - 2*math.Log(product)
}
