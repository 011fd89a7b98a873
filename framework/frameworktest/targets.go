package frameworktest

import (
	"math"

	"temper.example/temper/framework"
)

// target is a small model that can be drawn from exactly at any temperature, by rejection: its log
// likelihood is never above 0.
type target struct {
	name   string
	params framework.Params
	betas  []float64 // nil if it is not tempered
	// draw draws from the prior. prior and like return log densities, and fill their gradients.
	draw        func(rng *framework.Stream, x []float64)
	prior, like func(x, gradient []float64) float64
}

func (t *target) Spec() framework.Spec {
	return framework.Spec{Params: t.params, Gradient: true, Prior: framework.UnnormalisedPrior}
}

func (t *target) Evaluate(p *framework.Point) error {
	clear(p.PriorGradient)
	clear(p.LikeGradient)
	p.LogPrior, p.LogLike = t.prior(p.X, p.PriorGradient), t.like(p.X, p.LikeGradient)
	return nil
}

func (t *target) DrawPrior(rng *framework.Stream, x []float64) error {
	t.draw(rng, x)
	return nil
}

func (t *target) drawExactly(rng *framework.Stream, beta float64, x []float64) error {
	unused := make([]float64, len(x))
	for t.draw(rng, x); beta*t.like(x, unused) < -rng.ExpFloat64(); {
		t.draw(rng, x)
	}
	return nil
}

func normalPrior(x, gradient []float64) (sum float64) {
	for i, v := range x {
		sum, gradient[i] = sum-v*v/2, -v
	}
	return sum
}

func drawNormal(rng *framework.Stream, x []float64) {
	for i := range x {
		x[i] = rng.NormFloat64()
	}
}

// ridge favours x[1] near a parabola in x[0].
func ridge(x, gradient []float64) float64 {
	miss := x[1] - x[0] - 0.3*x[0]*x[0]
	gradient[0], gradient[1] = 4*miss*(1+0.6*x[0]), -4*miss
	return -2 * miss * miss
}

var targets = []*target{
	{name: "curved", params: framework.Params{framework.Real("x", 2)}, draw: drawNormal, prior: normalPrior, like: ridge},
	{name: "tempered", params: framework.Params{framework.Real("x", 2)}, betas: []float64{1, 0.2}, draw: drawNormal, prior: normalPrior, like: ridge},
	{
		name:   "bounded",
		params: framework.Params{framework.Real("share").Within(0, 1), framework.Real("rate").Above(0)},
		draw:   func(rng *framework.Stream, x []float64) { x[0], x[1] = rng.Float64(), rng.ExpFloat64() },
		prior: func(x, gradient []float64) float64 {
			gradient[1] = -1
			return -x[1]
		},
		like: ridge,
	},
	{
		// The mode straddles the seam of the azimuth, and lies near a pole.
		name:   "periodic",
		params: framework.Params{framework.Real("azimuth").Within(0, 2*math.Pi).As(framework.Periodic), framework.Real("polar").Within(0, math.Pi)},
		draw: func(rng *framework.Stream, x []float64) {
			x[0], x[1] = 2*math.Pi*rng.Float64(), math.Acos(2*rng.Float64()-1)
		},
		prior: func(x, gradient []float64) float64 {
			gradient[1] = 1 / math.Tan(x[1])
			return math.Log(math.Sin(x[1]))
		},
		like: func(x, gradient []float64) float64 {
			gradient[0], gradient[1] = -1.5*math.Sin(x[0]-0.3), -2*math.Sin(x[1])
			return 1.5*(math.Cos(x[0]-0.3)-1) + 2*(math.Cos(x[1])-1)
		},
	},
	{
		name:   "integer",
		params: framework.Params{framework.Real("count").Within(0, 6).As(framework.Integer), framework.Real("level").Within(0, 4)},
		draw:   func(rng *framework.Stream, x []float64) { x[0], x[1] = float64(rng.IntN(7)), 4*rng.Float64() },
		prior:  func(_, _ []float64) float64 { return 0 },
		like: func(x, gradient []float64) float64 {
			gradient[1] = (x[0] - x[1]) / 2
			return -(x[0]-x[1])*(x[0]-x[1])/4 - x[0]/3
		},
	},
	{
		name:   "simplex and ordered",
		params: framework.Params{framework.Real("weights", 3).As(framework.Simplex), framework.Real("cuts", 2).Within(0, 1).As(framework.Ordered)},
		draw: func(rng *framework.Stream, x []float64) {
			a, b, c, d := rng.Float64(), rng.Float64(), rng.Float64(), rng.Float64()
			x[0], x[1], x[2], x[3], x[4] = min(a, b), math.Abs(a-b), 1-max(a, b), min(c, d), max(c, d)
		},
		prior: func(_, _ []float64) float64 { return 0 },
		like: func(x, gradient []float64) float64 {
			gradient[2], gradient[3] = -8*(x[2]-x[3]), 8*(x[2]-x[3])
			return -4 * (x[2] - x[3]) * (x[2] - x[3])
		},
	},
}
