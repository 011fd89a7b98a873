package proposals

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
	"gonum.org/v1/gonum/stat"

	"temper.example/temper/framework"
)

// survey measures the gradient and curvature at the current point, for about n²/2 calls. A walk
// needs hundreds of times that to learn a covariance, so where the posterior is near Gaussian this
// saves most of a warm-up. It runs only in the warm-up, and so need not leave the target invariant.
//
// Far from the posterior it takes a Newton step and comes back soon. Once a step gains no more than
// a typical point lies below the mode, it offers the Gaussian as a fit, and retires.
func (m *mixture) survey(s *framework.Step) error {
	x, here := s.Target.Current()
	x = slices.Clone(x)
	n := len(x)
	if m.surveyCalls += n * (n + 3) / 2; m.surveyCalls > s.Warmup/2 {
		return nil
	}
	axes := mat.DenseCopyOf(m.walk.factor.dense(n).T())
	axes.Scale(m.walk.scale, axes)
	gradient, curvature, err := differences(s.Target, x, here, axes)
	if err != nil || curvature == nil {
		return err
	}
	newton, factor := newtonStep(gradient, curvature, axes, m.walk.coordinates)
	if factor == nil {
		return nil
	}
	const halvings, lightTails = 8, 12
	point := make([]float64, n)
	for length := 1.0; length > 1.0/(1<<halvings); length /= 2 {
		copy(point, x)
		axpy(point, length, newton)
		there, err := s.Target.Try(point, nil)
		if err != nil {
			return err
		}
		if there-here > float64(n)+10 {
			s.Target.Accept()
			m.useCovariance(s, factor, point, 10*n)
			m.nextSurvey = s.Index + 20 + 2*n
			return nil
		}
	}
	axpy(x, 1, newton)
	fit := &studentMixture{
		coordinates: m.walk.coordinates, centre: x, freedom: max(lightTails, 3*float64(n)),
		weights: []float64{1}, components: []component{{mean: make([]float64, n), factor: factor}},
	}
	fit.prepare()
	if good, err := matches(s, fit, point); err != nil || !good {
		return err
	}
	m.useCovariance(s, factor, x, 200*n)
	m.adopt(fit)
	return nil
}

// useCovariance restarts the walk from a covariance that is worth credit steps of its own learning.
func (m *mixture) useCovariance(s *framework.Step, factor triangle, mean []float64, credit int) {
	copy(m.walk.factor, factor)
	m.walk.scale = optimalScale(len(mean))
	m.covariance.restart(s.Index, credit, mean)
	m.trail.restart(s.Index)
}

// differences returns the gradient and minus the Hessian of the log density along the rows of axes,
// or nil if it met zero density.
func differences(t framework.Target, x []float64, here float64, axes *mat.Dense) (gradient []float64, curvature *mat.SymDense, err error) {
	n := len(x)
	point, failed := make([]float64, n), false
	// rise is the change in log density from x to x + a axis_i + b axis_j.
	rise := func(i int, a float64, j int, b float64) (there float64) {
		if !failed {
			copy(point, x)
			axpy(point, a, axes.RawRowView(i))
			axpy(point, b, axes.RawRowView(j))
			there, err = t.Try(point, nil)
			failed = err != nil || !isFinite(there)
		}
		return there - here
	}
	gradient, curvature = make([]float64, n), mat.NewSymDense(n, nil)
	ahead := make([]float64, n)
	for i := range n {
		ahead[i] = rise(i, 1, i, 0)
		behind := rise(i, -1, i, 0)
		gradient[i] = (ahead[i] - behind) / 2
		curvature.SetSym(i, i, -ahead[i]-behind)
		for j := range i {
			curvature.SetSym(i, j, ahead[i]+ahead[j]-rise(i, 1, j, 1))
		}
	}
	if failed {
		return nil, nil, err
	}
	return gradient, curvature, nil
}

// newtonStep returns the step to the top of the quadratic, and the factor of its covariance, in
// coordinates. A direction that curves the wrong way is taken to curve the right way as much, and
// none is taken to be wider than the starting points were spread.
func newtonStep(gradient []float64, curvature *mat.SymDense, axes *mat.Dense, coordinates []framework.Coordinate) (step []float64, factor triangle) {
	values, vectors, ok := eigen(curvature)
	if !ok {
		return nil, nil
	}
	const widest = 3 // spreads
	step = make([]float64, len(gradient))
	directions := times(vectors, axes)
	for k, value := range values {
		direction, least := directions.RawRowView(k), 0.0
		for i, d := range direction {
			least += d * d / (widest * widest * coordinates[i].Spread * coordinates[i].Spread)
		}
		value = max(math.Abs(value), min(least, 1))
		axpy(step, dot(vectors.RawRowView(k), gradient)/value, direction)
		affine(direction, 1/math.Sqrt(value), direction, 0)
	}
	return step, factorise(gram(directions))
}

// matches reports whether draws from the fit have importance weights even enough to be of use.
func matches(s *framework.Step, fit *studentMixture, point []float64) (bool, error) {
	const draws = 24
	logWeights := make([]float64, draws)
	for i := range logWeights {
		fit.draw(s.Rand, point)
		logDensity, err := s.Target.Try(point, nil)
		if err != nil {
			return false, err
		}
		logWeights[i] = logDensity - fit.logDensity(point)
	}
	return stat.StdDev(logWeights, nil) < 1+math.Sqrt(float64(len(point)))/2, nil
}
