package density

import (
	"math"
	"slices"
	"testing"

	"temper.example/temper/framework"
)

var logits = []framework.Coordinate{{Logit: true, Spread: 2}, {Logit: true, Spread: 2}}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

// drawn returns the logits of points in the unit square.
func drawn(n int, draw func(rng *framework.Stream) (a, b float64)) (points [][]float64) {
	for rng := framework.NewStream(1); len(points) < n; {
		if a, b := draw(rng); min(a, b) > 0 && max(a, b) < 1 {
			points = append(points, []float64{logit(a), logit(b)})
		}
	}
	return points
}

var shapes = map[string]func(rng *framework.Stream) (a, b float64){
	"ridge": func(rng *framework.Stream) (a, b float64) {
		a = rng.Float64()
		return a, 0.3 + a/2 + 0.01*rng.NormFloat64()
	},
	"flat": func(rng *framework.Stream) (a, b float64) { return rng.Float64(), rng.Float64() },
	"oblique": func(rng *framework.Stream) (a, b float64) {
		skewed, plain := 0.03*rng.ExpFloat64(), 0.03*rng.NormFloat64()
		return 0.4 + skewed + plain, 0.4 + skewed - plain
	},
	"funnel": func(rng *framework.Stream) (a, b float64) {
		z := rng.NormFloat64()
		return 0.5 + 0.1*z, 0.3 + 0.04*math.Exp(z)*rng.NormFloat64()
	},
	"parabola": func(rng *framework.Stream) (a, b float64) {
		z := rng.NormFloat64()
		return 0.5 + 0.1*z, 0.1 + 0.08*z*z + 0.02*rng.NormFloat64()
	},
}

func fitted(name string) *Mixture {
	return Fit(New(logits), drawn(3000, shapes[name]), 4, framework.NewStream(2))
}

func TestFitChoosesTheMapThatSuits(t *testing.T) {
	if links := fitted("ridge").Links; !slices.Equal(links, []Link{Interval, Interval}) {
		t.Errorf("a straight ridge has the links %v", links)
	}
	if links := fitted("flat").Links; !slices.Equal(links, []Link{Probit, Probit}) {
		t.Errorf("a flat square has the links %v", links)
	}
	skewed := Fit(New(logits), drawn(3000, shapes["oblique"]), 1, framework.NewStream(2))
	if !slices.ContainsFunc(skewed.Skews, func(k SkewMap) bool { return k.Coordinate == oblique }) {
		t.Errorf("a skewed diagonal has the map %+v", skewed.TransportMap)
	}
	for name := range shapes {
		if f := fitted(name).Funnel; (f.Rates != nil) != (name == "funnel") {
			t.Errorf("%s has the funnel %+v", name, f)
		}
	}
	if len(fitted("parabola").Shears) == 0 {
		t.Error("a parabola has no shear")
	}
}

// In Neal's funnel, 2.3% of the mass lies below v = -6. A fit that has seen none of that must still cover it.
func TestFitReachesIntoANeckThatItHasNotSeen(t *testing.T) {
	const n = 10
	var seen, unseen [][]float64
	for rng := framework.NewStream(1); len(seen) < 3000; {
		x := []float64{3 * rng.NormFloat64()}
		for i := 1.0; i < n; i++ {
			x = append(x, i+math.Exp(x[0]/2)*rng.NormFloat64())
		}
		if x[0] > -6 {
			seen = append(seen, x)
		} else {
			unseen = append(unseen, x)
		}
	}
	fit, shortfall := Fit(New(make([]framework.Coordinate, n)), seen, 4, framework.NewStream(2)).Scaled(1, 1), 0.0
	for _, x := range unseen {
		exact := -x[0]*x[0]/18 - math.Log(3) - (n-1)*(x[0]+1)/2 - n*math.Log(2*math.Pi)/2 // on average over the others
		shortfall += (exact - fit.At(x)) / float64(len(unseen))
	}
	if shortfall > 3 {
		t.Errorf("the fit is %.1f nats too thin in the neck", shortfall)
	}
}

// The share of draws in a box must be the density's integral over it, which tests every Jacobian.
func TestBlendDrawsFromItsDensity(t *testing.T) {
	for name := range shapes {
		fit, saved := fitted(name), &Blend{Coordinates: logits}
		saved.Add(0.7, fit)
		saved.Add(0.2, fit.Scaled(1, 1.5))
		saved.Add(0.1, fit.Around(drawn(3, shapes[name]), 0.9, 0.8))
		state, _ := framework.Save(saved)
		b := &Blend{Coordinates: logits}
		if err := framework.Load(b, state); err != nil {
			t.Fatal(err)
		}
		const draws, cells, from, to = 50_000, 300, -2.5, 0.1
		share, x := 0.0, make([]float64, 2)
		for i, rng := 0, framework.NewStream(3); i < draws; i++ {
			if saved.Draw(rng, x) && slices.Min(x) > from && slices.Max(x) < to {
				share += 1.0 / draws
			}
		}
		integral, step := 0.0, (to-from)/cells
		for i := range cells * cells {
			integral += step * step * math.Exp(b.LogDensity([]float64{from + step*(float64(i/cells)+0.5), from + step*(float64(i%cells)+0.5)}))
		}
		if share < 0.1 || math.Abs(share-integral) > 0.008 {
			t.Errorf("%s: a box has %.4f of the draws and %.4f of the density", name, share, integral)
		}
	}
}

// Local steps from exact draws must leave the law as it is, and must not without their Hastings ratio.
func TestLocalStepsKeepTheTarget(t *testing.T) {
	b := &Blend{Coordinates: logits}
	b.Add(0.5, fitted("parabola").Scaled(5, 2))
	b.Add(0.5, fitted("oblique"))
	logTarget := func(x []float64) float64 { return -(x[0]*x[0] + (x[1]+1)*(x[1]+1)) / (2 * 0.25) }
	for name, step := range map[string]func(*framework.Stream, float64, []float64, []float64) float64{"pCN": b.PCN, "walk": b.Walk} {
		for _, hastings := range []float64{1, 0} {
			const walkers = 4000
			rng, to := framework.NewStream(4), make([]float64, 2)
			var mean, square float64
			for range walkers {
				x := []float64{0.5 * rng.NormFloat64(), 0.5*rng.NormFloat64() - 1}
				for range 20 {
					ratio := step(rng, 0.7, x, to)
					if !math.IsInf(ratio, -1) && math.Log(rng.Float64()) < logTarget(to)-logTarget(x)+hastings*ratio {
						copy(x, to)
					}
				}
				mean, square = mean+(x[1]+1)/0.5/walkers, square-logTarget(x)/walkers
			}
			if kept := math.Hypot(mean, square-1)*math.Sqrt(walkers) < 4; kept != (hastings == 1) {
				t.Errorf("%s with %g of its Hastings ratio: mean %.3f, mean square %.3f", name, hastings, mean, square)
			}
		}
	}
}
