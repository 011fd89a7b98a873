package centring

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework/vec"
)

// draw is a point with the gradients of its log density and of its log prior.
type draw struct{ x, total, prior []float64 }

func cloneDraws(draws []draw) (clones []draw) {
	for _, d := range draws {
		clones = append(clones, draw{d.x, slices.Clone(d.total), slices.Clone(d.prior)})
	}
	return clones
}

// fitted is one of a hierarchy's stacks, with the draws' gradients in its coordinates.
type fitted struct {
	stack  int
	layers []*layer
	draws  []draw
	misfit float64
	time   float64 // of a leapfrog step, in nominal nanoseconds
}

// fit tries each stack, and returns the first and the one that best repays its time.
// The likelihood's gradient must be tempered as in the draws.
func (h *Hierarchy) fit(draws []draw, gradients Gradients) (plain, best fitted) {
	plain.draws, best.draws = draws, draws
	gradients = h.resplit(draws, gradients)
	least := math.Inf(1)
	bare := float64(stepTime + stepTimeEach*len(draws[0].x))
	costOf := func(tension, time float64) float64 {
		return tension/math.Sqrt(float64(len(h.scales))) + timeWeight*math.Log(time)
	}
	for k, stack := range h.stacks {
		time, size := bare, 0
		for _, d := range stack {
			time, size = time+d.time, size+len(d.members)
		}
		if costOf(leastTension(draws, h.scales), time) > least {
			break
		}
		f := fitted{stack: k, layers: h.newLayers(k), draws: cloneDraws(draws), time: bare}
		for _, l := range slices.Backward(f.layers) {
			if f.misfit += l.fit(f.draws, gradients, leastGain); l.active() {
				f.time += l.time
			}
		}
		cost := costOf(tension(f.draws, h.scales), f.time) + math.Log1p(f.misfit/float64(size))
		if k == 0 {
			plain = f
		}
		if k == 0 || cost < least && f.misfit < plain.misfit {
			best, least = f, cost
		}
	}
	return plain, best
}

// resplit parts the gradients between prior and likelihood as the layers do, in the draws too.
func (h *Hierarchy) resplit(draws []draw, gradients Gradients) Gradients {
	if gradients = uncovered(gradients, h.hidden, len(draws[0].x)); h.hidden != nil {
		like := make([]float64, len(draws[0].x))
		for _, d := range draws {
			gradients(d.x, d.prior, like)
		}
	}
	return flattened(gradients, draws, h.joined)
}

func (h *Hierarchy) newLayers(stack int) (layers []*layer) {
	for k := 0; stack < len(h.stacks) && k < len(h.stacks[stack]); k++ {
		layers = append(layers, newLayer(h.stacks[stack][k]))
	}
	return layers
}

// fit sets the layer from draws, and leaves it inactive unless it loosens the tie between the effects and their scales by the least gain.
// If it is active, the draws' gradients are left in its coordinates, for the layers above.
// The misfit is the Fisher divergence of y from a unit normal, whose gradient is -y.
func (l *layer) fit(draws []draw, gradients Gradients, least float64) (misfit float64) {
	l.set(nil, form{offsets: make([]float64, len(l.members))})
	var weights []float64
	if l.pairs != nil {
		weights = l.measure(draws, gradients)
	}
	l.set(l.regress(draws, weights))
	mapped, y := cloneDraws(draws), make([]float64, len(draws[0].x))
	for _, d := range mapped {
		copy(y, d.x)
		l.inverse(y)
		l.pull(d.total)
		for _, k := range l.members {
			misfit += (y[k] + d.total[k]) * (y[k] + d.total[k]) / float64(len(draws))
		}
	}
	if gain := tension(draws, l.scales) - tension(mapped, l.scales); !finite(gain) || gain < least {
		l.set(nil, form{})
		return misfit
	}
	for t, d := range draws {
		copy(d.total, mapped[t].total)
		for _, e := range l.effects {
			e.mean.pull(d.prior, picked(d.prior, e.members))
		}
	}
	return misfit
}

func picked(all []float64, places []int) []float64 {
	some := make([]float64, len(places))
	for i, k := range places {
		some[i] = all[k]
	}
	return some
}

// tension sums the log variances of the gradient in the scales. Each is the mean curvature in that scale with all else
// held, so it is least where the other coordinates tell nothing of the scale.
func tension(draws []draw, scales []int) float64 {
	return sumLogVariances(draws, scales, func(d draw) []float64 { return d.total })
}

// leastTension is that of scales which are normal and independent of all else.
func leastTension(draws []draw, scales []int) float64 {
	return -sumLogVariances(draws, scales, func(d draw) []float64 { return d.x })
}

func sumLogVariances(draws []draw, coordinates []int, of func(draw) []float64) (sum float64) {
	column := make([]float64, len(draws))
	for _, k := range coordinates {
		for t, d := range draws {
			column[t] = of(d)[k]
		}
		sum += math.Log(stat.Variance(column, nil))
	}
	return sum
}

// inward turns a gradient into that in v, at the point that was located last.
func (l *layer) inward(grad []float64) []float64 {
	inV := picked(grad, l.members)
	for k, t := range l.outward {
		inV[t.j] += l.machine.values[l.outwardSlots[k]] * grad[l.members[t.i]]
	}
	return inV
}

// regress fits b by least squares, to the gradient that is not from the effects' own prior. It fits a diagonal D too, if none is given.
//
//	g / r = b(θ) - h D h v / r
//
// That has no noise if the likelihood is normal and ties the effects only to the predictors.
// Otherwise it averages over what is left out.
func (l *layer) regress(draws []draw, weights []float64) ([]float64, form) {
	n, count := len(l.members), len(draws)
	effects, slopes, spare := make([]float64, count*n), make([]float64, count*n), make([]float64, len(draws[0].x))
	for t, d := range draws {
		effect, slope := effects[t*n:][:n], slopes[t*n:][:n]
		copy(spare, d.x)
		l.inverse(spare)
		h, reach, u := picked(l.machine.values, l.seen), picked(l.machine.values, l.reach), picked(l.machine.values, l.plain)
		vec.Sub(spare, d.total, d.prior)
		vec.Div(slope, l.inward(spare), reach)
		vec.Mul(u, u, h)
		vec.Div(h, h, reach)
		vec.Mul(effect, u, h)
		for k, p := range l.pairs {
			slope[p.i] += h[p.i] * weights[n+k] * u[p.j]
			slope[p.j] += h[p.j] * weights[n+k] * u[p.i]
		}
	}
	b := newBasis(draws, l.predictors[:min(len(l.predictors), count/drawsEachPredictor)])
	alongEffects, alongSlopes := b.remove(effects), b.remove(slopes)
	ee, es, ss := make([]float64, n), make([]float64, n), make([]float64, n)
	for t := range draws {
		effect, slope := effects[t*n:][:n], slopes[t*n:][:n]
		vec.MulAdd(ee, effect, effect)
		vec.MulAdd(es, effect, slope)
		vec.MulAdd(ss, slope, slope)
	}
	measured := weights != nil
	if !measured {
		weights = make([]float64, n)
	}
	for i := range n {
		if !measured {
			weights[i] = -es[i] / ee[i]
		}
		noise := max(0, ss[i]+weights[i]*(2*es[i]+weights[i]*ee[i])) / float64(count-b.size()-1)
		if !measured { // a weight too slight to measure may still be as large as its error, and then bounds v at large scales
			weights[i] = max(weights[i], math.Sqrt(noise/ee[i]))
		}
		for k := range b.size() {
			c := alongSlopes[k*n+i] + weights[i]*alongEffects[k*n+i]
			if k > 0 && c != 0 { // noise in many entries would add up in the predictor's gradient
				c *= max(0, 1-shrinkage*noise/(c*c))
			}
			alongSlopes[k*n+i] = c
		}
	}
	return weights, b.form(alongSlopes)
}

// basis is an orthonormal one for a constant and some coordinates, over the draws.
type basis struct {
	parents []int
	vectors [][]float64
	recipes [][]float64 // each vector's coefficients of the constant and the parents
}

func newBasis(draws []draw, candidates []int) *basis {
	b := &basis{}
	b.add(slices.Repeat([]float64{1}, len(draws)), len(candidates)+1)
	for _, k := range candidates {
		column := make([]float64, len(draws))
		for t, d := range draws {
			column[t] = d.x[k]
		}
		if b.add(column, len(candidates)+1) {
			b.parents = append(b.parents, k)
		}
	}
	return b
}

func (b *basis) size() int { return len(b.vectors) }

// add is a step of Gram-Schmidt. It refuses a column that depends on those before it.
func (b *basis) add(column []float64, width int) bool {
	recipe, before := make([]float64, width), vec.Dot(column, column)
	recipe[b.size()] = 1
	for k, v := range b.vectors {
		along := vec.Dot(column, v)
		vec.Axpy(column, -along, v)
		vec.Axpy(recipe, -along, b.recipes[k])
	}
	after := vec.Dot(column, column)
	if after <= dependent*before {
		return false
	}
	vec.Scale(column, 1/math.Sqrt(after), column)
	vec.Scale(recipe, 1/math.Sqrt(after), recipe)
	b.vectors, b.recipes = append(b.vectors, column), append(b.recipes, recipe)
	return true
}

// remove takes the basis out of a matrix with a row for each draw, and returns a row of coefficients for each vector.
func (b *basis) remove(rows []float64) []float64 {
	count := len(b.vectors[0])
	n, vectors := len(rows)/count, slices.Concat(b.vectors...)
	q, along := vec.NewMatrix(b.size(), count, vectors), make([]float64, b.size()*n)
	vec.MatMul(vec.NewMatrix(b.size(), n, along), q, vec.NewMatrix(count, n, rows))
	vec.Scale(vectors, -1, vectors)
	vec.MatMulAdd(vec.NewMatrix(count, n, rows), q.T(), vec.NewMatrix(b.size(), n, along))
	return along
}

// form turns such coefficients into a function of the parents.
func (b *basis) form(along []float64) form {
	n := len(along) / b.size()
	rows := make([]float64, len(along))
	for k, recipe := range b.recipes {
		for j, share := range recipe[:k+1] {
			vec.Axpy(rows[j*n:][:n], share, along[k*n:][:n])
		}
	}
	return form{offsets: rows[:n:n], parents: b.parents, slopes: rows[n:]}
}
