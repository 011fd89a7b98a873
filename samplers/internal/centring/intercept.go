package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework"
)

// intercepts centres predictors that lie far from 0, such as timestamps: an intercept moves as the level at their mean.
// Otherwise its ridge with their coefficients is too thin for a climb or a metric to find. Each entry is a coordinate.
type intercepts []link

func (c intercepts) forward(x []float64) (logJacobian float64) {
	for _, l := range c {
		x[l.entry] += l.slope * x[l.parent]
	}
	return 0
}

func (c intercepts) inverse(x []float64) (logJacobian float64) {
	for _, l := range c {
		x[l.entry] -= l.slope * x[l.parent]
	}
	return 0
}

func (c intercepts) pull(grad []float64) {
	for _, l := range c {
		grad[l.parent] += l.slope * grad[l.entry]
	}
}

// flatten sets the coefficients to 0, if that is better than where the chain starts. A random one puts the level absurdly far out.
func (c intercepts) flatten(t framework.Target) error {
	x, before := t.Current()
	x = slices.Clone(x)
	for _, l := range c {
		x[l.parent] = 0
	}
	after, err := t.Try(x, nil)
	if err == nil && after > before {
		t.Accept()
	}
	return err
}

// farPredictors reads the latest probes of coordinate i for the means of predictors, of which it may be the intercept.
func (s *survey) farPredictors(i int) (links []link) {
	_, like := s.differences(i)
	for k, plain := range s.unbounded {
		if mean := like.slope(k) / like.slope(i); plain && s.unbounded[i] && math.Abs(mean) > farMean && finite(mean) && like.power(k) == 0 {
			links = append(links, link{i, k, -mean})
		}
	}
	return links
}

// findIntercepts probes each entry of the parts, and keeps a coefficient if its intercepts account for nearly all its curvature.
func (s *survey) findIntercepts(parts []Part) intercepts {
	var links []link
	explained, steepest := make([]float64, len(s.open)), make([]float64, len(s.open))
	for _, p := range parts {
		for i := p.First; i < p.First+p.Size && s.straddle(i, probeStep); i++ {
			_, like := s.differences(i)
			for _, l := range s.farPredictors(i) {
				links, steepest[l.parent] = append(links, l), max(steepest[l.parent], math.Abs(l.slope))
				explained[l.parent] += l.slope * l.slope * like.slope(i)
			}
		}
	}
	ridge := make([]bool, len(s.open))
	for k, mean := range steepest {
		if mean > 0 && s.open[k] && s.straddle(k, probeStep/mean) {
			_, like := s.differences(k)
			ridge[k] = math.Abs(explained[k]/(like.slope(k)*mean)-1) < tolerance
		}
	}
	// No coordinate may both move and be read.
	return slices.DeleteFunc(links, func(l link) bool { return !ridge[l.parent] || ridge[l.entry] })
}
