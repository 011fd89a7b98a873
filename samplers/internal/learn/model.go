package learn

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/proposals/density"
	"temper.example/temper/proposals/linalg"
	"temper.example/temper/samplers/schedule"
	"temper.example/temper/samplers/start"
)

// modelPosterior is the posterior of a worker's model. It counts the calls.
type modelPosterior struct {
	worker      *schedule.Worker
	spec        framework.Spec
	starter     *start.Starter
	free        *transform.Transform
	coordinates []framework.Coordinate
	exactPrior  bool
	speeds      speeds
	reach       density.Box
	// Unless the prior is exact, some starting points and their spreads stand in for it.
	starts       []Point
	startSpreads []float64
	// atoms are the draws at a bound that turned up while surveying the prior, and logAtoms is their evidence.
	atoms     [][]float64
	surveying bool
	logAtoms  float64
	// atomsNearBest is another estimate, as a share of the posterior.
	atomsNearBest float64

	evaluations, nans int
	nanPoint          []float64
	best              framework.Point // with no X until some point has had any density
	// witnesses are some of the model's answers, from every stride-th batch, to tell later whether it has changed.
	witnesses       []*framework.Point
	batches, stride int
}

func newModelPosterior(worker *schedule.Worker, o SearchOptions, rng *framework.Stream) (_ *modelPosterior, err error) {
	spec := worker.Model.Spec()
	m := &modelPosterior{worker: worker, spec: spec, starter: start.New(worker.Model), free: transform.Whole(spec.Params), stride: 1, logAtoms: math.Inf(-1)}
	m.coordinates = m.free.Coordinates()
	if m.speeds, err = newSpeeds(spec.Params, o); err != nil {
		return nil, err
	}
	return m, m.measurePrior(rng)
}

func (m *modelPosterior) Coordinates() []framework.Coordinate { return m.coordinates }

func (m *modelPosterior) Evaluate(points []Point) error {
	var asked []*framework.Point
	var owners []*Point
	for i := range points {
		p := framework.NewPoint(m.spec)
		logJacobian := m.free.Forward(points[i].X, p.X)
		points[i].LogDensity, points[i].LogLike = math.Inf(-1), math.Inf(-1)
		if linalg.IsFinite(logJacobian) {
			points[i].LogDensity, asked, owners = logJacobian, append(asked, p), append(owners, &points[i])
		}
	}
	if err := m.worker.EvaluateAll(m.speeds.arranged(asked)); err != nil {
		return err
	}
	for i, p := range asked {
		owners[i].LogDensity += p.LogPrior + p.LogLike
		owners[i].LogLike = p.LogLike
		if !linalg.IsFinite(owners[i].LogDensity) {
			owners[i].LogDensity, owners[i].LogLike = math.Inf(-1), math.Inf(-1)
		}
		m.count(p)
	}
	m.keepWitness(asked)
	return nil
}

func (m *modelPosterior) count(p *framework.Point) {
	if math.IsInf(p.LogPrior, -1) {
		return
	}
	m.evaluations++
	if sum := p.LogPrior + p.LogLike; linalg.IsFinite(sum) && (len(m.best.X) == 0 || sum > m.best.LogPrior+m.best.LogLike) {
		m.best = framework.Point{X: slices.Clone(p.X), LogPrior: p.LogPrior, LogLike: p.LogLike}
	}
	if valid := p.LogPrior < math.Inf(1) && p.LogLike < math.Inf(1); !valid {
		if m.nans == 0 {
			m.nanPoint = p.X
		}
		m.nans++
	}
}

// keepWitness keeps points spread evenly over all the batches, by halving the list whenever it is full.
func (m *modelPosterior) keepWitness(batch []*framework.Point) {
	const most = 256
	i := slices.IndexFunc(batch, func(p *framework.Point) bool { return linalg.IsFinite(p.LogPrior + p.LogLike) })
	m.batches++
	if i < 0 || m.batches%m.stride != 0 {
		return
	}
	m.witnesses = append(m.witnesses, batch[i])
	if len(m.witnesses) == most {
		for k := range most / 2 {
			m.witnesses[k] = m.witnesses[2*k+1]
		}
		m.witnesses, m.stride = m.witnesses[:most/2], 2*m.stride
	}
}

// format shows a point that is given in coordinates.
func (m *modelPosterior) format(u []float64) string {
	x := make([]float64, m.spec.Params.Size())
	m.free.Forward(u, x)
	return m.spec.Params.Format(x)
}

// explain says why no draw had any density, given the last of them.
func (m *modelPosterior) explain(failure *noDensityError) error {
	x := make([]float64, m.spec.Params.Size())
	m.free.Forward(failure.last, x)
	cause := ""
	if explainer := framework.AbilitiesOf(m.worker.Model).Explainer; explainer != nil {
		cause = explainer.Explain(x)
	}
	switch {
	case cause != "":
		cause = ", where " + cause
	case m.nans > 0:
		cause = fmt.Sprintf("; %d of them gave NaN or +Inf", m.nans)
	}
	return errors.New(failure.Error() + ", such as " + m.spec.Params.Format(x) + cause +
		"; narrow the priors, or give the parameters an init at which the likelihood is above zero")
}

func (m *modelPosterior) State(a *framework.Archive) {
	a.Int(&m.evaluations, &m.nans, &m.batches, &m.stride)
	a.Growing(&m.nanPoint, &m.best.X)
	a.Float(&m.logAtoms, &m.atomsNearBest, &m.best.LogPrior, &m.best.LogLike)
	listState(a, &m.witnesses, func(p **framework.Point) {
		if a.Loading() {
			*p = new(framework.Point)
		}
		a.Growing(&(*p).X)
		a.Float(&(*p).LogPrior, &(*p).LogLike)
	})
}
