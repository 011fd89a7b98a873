package framework

import "math"

// A simplex of K entries is a broken stick: entry k (from 0) takes the share
// logistic(u_k - log(K-1-k)) of what is left, so that u = 0 is the centre.

func (p *part) toSimplex(u, v []float64) (logJacobian float64) {
	left := 1.0
	for k, coordinate := range u {
		if p.free {
			odds := math.Exp(coordinate) / float64(len(u)-k)
			left /= 1 + odds
			v[k] = left * odds
			logJacobian += math.Log(v[k] / (1 + odds))
		} else {
			v[k] = coordinate
			left -= coordinate
		}
		if positive := v[k] > 0 && left > 0; !positive {
			return math.Inf(-1)
		}
	}
	v[len(u)] = left
	return logJacobian
}

func fromSimplex(v, u []float64) (logJacobian float64) {
	after := v[len(u)]
	for k := len(u) - 1; k >= 0; k-- {
		u[k] = math.Log(v[k] / after * float64(len(u)-k))
		logJacobian += math.Log(v[k] * (after / (v[k] + after)))
		after += v[k]
	}
	return logJacobian
}

// pullSimplex uses log |dv/du| = Σ log v_k over all K entries, which makes the Jacobian one more
// term, 1/v_k, of each entry's gradient.
func (p *part) pullSimplex(v, g, out []float64) {
	last := len(out)
	if !p.free {
		for k := range out {
			out[k] = g[k] - g[last]
		}
		return
	}
	after, weighted := v[last], g[last]*v[last]+1
	for k := last - 1; k >= 0; k-- {
		own := g[k]*v[k] + 1
		out[k] = (own*after - weighted*v[k]) / (v[k] + after)
		after += v[k]
		weighted += own
	}
}
