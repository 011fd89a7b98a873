package proposals

import (
	"math"

	"temper.example/temper/framework"
)

// stepTuner is dual averaging (Hoffman and Gelman, arXiv 1111.4246). With a the acceptance and δ its target:
//
//	H̄ ← (1-w) H̄ + w (δ - a),  w = 1/(t+10)
//	log ε = log(10 ε₀) - H̄ √t / 0.05
//	log ε̄ ← t^-0.75 log ε + (1 - t^-0.75) log ε̄
type stepTuner struct {
	count, shortfall, anchor, logAverage float64
}

func (t *stepTuner) restart(stepSize float64) {
	t.count, t.shortfall, t.anchor, t.logAverage = 0, 0, math.Log(10*stepSize), math.Log(stepSize)
}

// update returns the next step size, which is the average after the last step of the warm-up.
func (t *stepTuner) update(s *framework.Step, target, plain, symmetric, longest float64) float64 {
	if target == 0 {
		target = 0.8
	}
	// The symmetric measure counts errors of both signs, but would punish the fall towards the posterior.
	acceptance := plain
	if s.Index >= s.Warmup/2 {
		acceptance = symmetric
	}
	t.count++
	t.shortfall += (target - acceptance - t.shortfall) / (t.count + 10)
	logStep := min(t.anchor-t.shortfall*math.Sqrt(t.count)/0.05, math.Log(longest))
	t.logAverage += math.Pow(t.count, -0.75) * (logStep - t.logAverage)
	if s.Index == s.Warmup-1 {
		logStep = t.logAverage
	}
	return clampWidth(math.Exp(logStep))
}

func (t *stepTuner) State(a *framework.Archive) {
	a.Float(&t.count, &t.shortfall, &t.anchor, &t.logAverage)
}
