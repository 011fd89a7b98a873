package gradcheck

import (
	"errors"
	"math"
	"testing"

	"temper.example/temper/framework"
)

const epoch = 1e9

// wave oscillates in a time whose doubles are 1e-7 apart. Its slope is wrong by a factor.
type wave struct{ factor float64 }

func (wave) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("arrival").Within(epoch, epoch+0.1)}, Gradient: true, Prior: framework.NormalisedPrior}
}

func (w wave) Evaluate(p *framework.Point) error {
	sin, cos := math.Sincos(600 * (p.X[0] - epoch))
	if p.LogLike = 30 * sin; p.WantGradient {
		p.LikeGradient[0] = w.factor * 30 * 600 * cos
	}
	return nil
}

func TestRoundingOfALargeValueIsNoFault(t *testing.T) {
	rng := framework.NewStream(1)
	for range 200 {
		x := []float64{epoch + 0.01 + 0.08*rng.Float64()}
		if err := Check(wave{1}, x); err != nil {
			t.Fatal(err)
		}
		if Check(wave{1.05}, x) == nil {
			t.Fatalf("a slope that is 5%% too steep passes at %v", x)
		}
	}
}

// tail is a normal log density, plus a probit term whose difference from 1 has only a few bits left.
type tail struct{ factor float64 }

func (tail) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x")}, Gradient: true, Prior: framework.ImproperPrior}
}

func (m tail) Evaluate(p *framework.Point) error {
	x := p.X[0]
	above := 1 - math.Erfc(-x/math.Sqrt2)/2
	if p.LogLike = math.Log(above) - 30*x*x; p.WantGradient {
		p.LikeGradient[0] = m.factor * (-math.Exp(-x*x/2)/math.Sqrt(2*math.Pi)/above - 60*x)
	}
	return nil
}

func TestATermThatRoundsToStairsIsNoFault(t *testing.T) {
	for x := 6.0; x < 8.25; x += 0.01 {
		if err := Check(tail{1}, []float64{x}, []float64{1}); err != nil {
			t.Fatal(err)
		}
		if err := Check(tail{1.2}, []float64{x}); err == nil {
			t.Fatalf("a slope that is too steep passes at %v", x)
		}
	}
}

// bowl is a normal log density, seen through some damage. Its slope is wrong by a factor.
type bowl struct {
	factor, scale float64
	damage        func(logLike, x float64) float64
}

func (bowl) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x"), framework.Real("unused")}, Gradient: true, Prior: framework.ImproperPrior}
}

func (b bowl) Evaluate(p *framework.Point) error {
	z := p.X[0] / b.scale
	p.LogLike = b.damage(-1400-z*z/2, z)
	if p.WantGradient {
		p.LikeGradient[0] = -b.factor * z / b.scale
	}
	return nil
}

func TestAWrongSlopeNeverPassesAndARightOneNeverFails(t *testing.T) {
	noisy := func(size float64) func(logLike, x float64) float64 {
		return func(logLike, x float64) float64 {
			return logLike + size*framework.NewStream(math.Float64bits(x)).NormFloat64()
		}
	}
	for name, c := range map[string]struct {
		bowl
		judged bool
	}{
		"clean":            {bowl{scale: 1, damage: noisy(0)}, true},
		"wide":             {bowl{scale: 1e12, damage: noisy(0)}, true},
		"slight noise":     {bowl{scale: 1, damage: noisy(1e-5)}, true},
		"single precision": {bowl{scale: 1, damage: func(logLike, _ float64) float64 { return float64(float32(logLike)) }}, true},
		"noise":            {bowl{scale: 1, damage: noisy(0.03)}, false},
		"much noise":       {bowl{scale: 1, damage: noisy(3)}, false},
	} {
		rng := framework.NewStream(1) // for each case, since a map's order is random
		for range 200 {
			x := []float64{c.scale * (1 + rng.Float64()), 0}
			c.factor = 1
			if err := Check(c.bowl, x); err != nil && !errors.Is(err, ErrInconclusive) || (err == nil) != c.judged && name != "single precision" {
				t.Fatalf("%s: a right slope gives %v", name, err)
			}
			for _, c.factor = range []float64{-1, math.NaN()} {
				if err := Check(c.bowl, x); err == nil || c.judged && errors.Is(err, ErrInconclusive) {
					t.Fatalf("%s: %v times the slope gives %v", name, c.factor, err)
				}
			}
		}
	}
}
