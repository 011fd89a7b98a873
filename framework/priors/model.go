package priors

import (
	"fmt"
	"io"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// model is a likelihood with priors.
type model struct {
	priors      *Priors
	likelihood  framework.Model
	spec, inner framework.Spec
	abilities   framework.Abilities
	inherited   framework.Abilities // the likelihood's
	density     *ad.Machine         // nil if the log prior is constant

	direct   bool      // the likelihood lays its parameters out as this model does
	spans    []span    // where else they go
	template []float64 // the likelihood's X, with the fixed values in place
	checks   []check

	// Scratch space, made on first use.
	points, asked, askers []*framework.Point
	samplers              []*dist.Sampler
	terms, joint          *ad.Machine
	old, parents          []float64
}

// span is a stretch of values that this model shares with its likelihood, or with a program.
type span struct{ outer, inner, size int }

func (r span) end() span { return span{outer: r.outer + r.size, inner: r.inner + r.size} }

func read(inner, outer []float64, spans []span) {
	for _, r := range spans {
		copy(inner[r.inner:r.inner+r.size], outer[r.outer:])
	}
}

// check holds the likelihood's own moving bounds on a parameter, which no transform keeps to.
type check struct {
	framework.Param
	at           int
	lower, upper []float64
}

func newCheck(p framework.Param, at int) check {
	return check{p, at, make([]float64, p.Size()), make([]float64, p.Size())}
}

func (c *check) holds(x []float64) bool {
	for k := range c.lower {
		c.lower[k], c.upper[k] = c.Bounds(k)
	}
	c.Moving.At(x, c.lower, c.upper)
	for k, value := range x[c.at:][:len(c.lower)] {
		if value < c.lower[k] || value > c.upper[k] {
			return false
		}
	}
	return true
}

func (m *model) Spec() framework.Spec { return m.spec }

func (m *model) Close() error {
	if closer, ok := m.likelihood.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// logPrior leaves the machine ready for [model.priorGradient].
func (m *model) logPrior(x []float64) float64 {
	if m.density == nil {
		return m.priors.constant
	}
	return m.runDensity(x)
}

// runDensity stands apart so that logPrior is inlined.
func (m *model) runDensity(x []float64) float64 {
	copy(m.density.Input, x)
	if logPrior := m.density.Run(0)[0][0]; !math.IsNaN(logPrior) {
		return logPrior
	}
	return math.Inf(-1)
}

func (m *model) priorGradient(gradient []float64) {
	if m.density == nil {
		clear(gradient)
	} else {
		copy(gradient, m.density.Run(1)[0])
	}
}

func (m *model) Evaluate(p *framework.Point) (err error) {
	logPrior := m.logPrior(p.X)
	switch {
	case logPrior < -math.MaxFloat64:
		p.LogPrior, p.LogLike = logPrior, logPrior
		return nil
	case m.direct && m.checks == nil:
		err = m.likelihood.Evaluate(p)
	default:
		if inner := m.ask(p, 0); inner != nil {
			err = m.likelihood.Evaluate(inner)
			m.answer(p, inner)
		}
	}
	// A likelihood may have written over these.
	p.LogPrior = logPrior
	if p.WantGradient {
		m.priorGradient(p.PriorGradient)
	}
	return err
}

// ask returns the likelihood's point number i, set to p. It gives p a zero likelihood, and returns nil,
// if the likelihood's own bounds rule p out.
func (m *model) ask(p *framework.Point, i int) *framework.Point {
	if i == len(m.points) {
		spec := m.inner
		spec.Derived, spec.Pointwise = nil, nil // those go straight into the caller's buffer
		m.points = append(m.points, framework.NewPoint(spec))
		copy(m.points[i].X, m.template)
	}
	inner := m.points[i]
	inner.WantGradient, inner.WantDerived, inner.Derived, inner.Follows = p.WantGradient, p.WantDerived, p.Derived, p.Follows
	if m.direct {
		inner.X, inner.LikeGradient = p.X, p.LikeGradient
	} else {
		read(inner.X, p.X, m.spans)
	}
	for k := range m.checks {
		if !m.checks[k].holds(inner.X) {
			p.LogLike = math.Inf(-1)
			return nil
		}
	}
	return inner
}

func (m *model) answer(p, inner *framework.Point) {
	p.LogLike = inner.LogLike
	if p.WantGradient && !m.direct {
		clear(p.LikeGradient)
		for _, r := range m.spans {
			copy(p.LikeGradient[r.outer:r.outer+r.size], inner.LikeGradient[r.inner:])
		}
	}
}

// Abilities are those of the priors, and those of the likelihood that they can pass on.
func (m *model) Abilities() framework.Abilities { return m.abilities }

// Explain names the parameter whose prior is zero, or else asks the likelihood.
func (m *model) Explain(x []float64) string {
	for i, term := range m.logPriors(x) {
		if p := m.priors.free[i]; !dist.Real.Holds(term[0]) {
			return fmt.Sprintf("the log prior of %s is %v; check its arguments and bounds", p.Name, term[0])
		}
	}
	if m.priors.joint != nil {
		if broken, _ := m.jointTerms(x); broken >= 0 {
			return m.priors.joint.complaints[broken]
		}
	}
	if m.inherited.Explainer == nil {
		return ""
	}
	return m.inherited.Explainer.Explain(m.forLikelihood(x))
}

// Simulate asks the likelihood, which must be a simulator.
func (m *model) Simulate(rng *framework.Stream, x, values []float64) error {
	return m.inherited.Simulator.Simulate(rng, m.forLikelihood(x), values)
}

func (m *model) forLikelihood(x []float64) []float64 {
	inner := slices.Clone(m.template)
	read(inner, x, m.spans)
	return inner
}

func (m *model) EvaluateBatch(points []*framework.Point) error {
	m.asked, m.askers = m.asked[:0], m.askers[:0]
	for _, p := range points {
		p.LogPrior = m.logPrior(p.X)
		if math.IsInf(p.LogPrior, -1) {
			p.LogLike = p.LogPrior
			continue
		}
		if p.WantGradient {
			m.priorGradient(p.PriorGradient)
		}
		if inner := m.ask(p, len(m.asked)); inner != nil {
			m.asked, m.askers = append(m.asked, inner), append(m.askers, p)
		}
	}
	if len(m.asked) == 0 {
		return nil
	}
	if err := framework.EvaluateAll(m.likelihood, m.asked); err != nil {
		return err
	}
	for i, p := range m.askers {
		m.answer(p, m.asked[i])
	}
	return nil
}
