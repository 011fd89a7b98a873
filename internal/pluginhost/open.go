package pluginhost

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/transform"
	"temper.example/temper/plugins/protocol"
	"temper.example/temper/plugins/protocol/wire"
)

// mostProbes bounds the search for a point at which a model shows its derived values.
const mostProbes = 1000

func openModel(plugin *hosted, name string, setup framework.ModelSetup) (framework.Model, error) {
	opening, err := wire.EncodeModelSetup(name, setup)
	if err != nil {
		return nil, err
	}
	w := plugin.worker(setup.Worker)
	m := &remoteModel{worker: w, opening: opening}
	err = w.open(&m.instance, &opening.Id, m.build)
	if err == nil {
		err = m.adoptSpec()
	}
	if err == nil && m.offered.WantsProbe {
		err = m.probe(setup)
	}
	if err != nil {
		return nil, err
	}
	return m, nil
}

// adoptSpec takes the plugin's spec, once it is sure that a point can be allocated for it.
func (m *remoteModel) adoptSpec() error {
	spec, source := wire.DecodeSpec(m.offered), m.worker.plugin.source
	if spec.Prior < framework.NoPrior || spec.Prior > framework.NormalisedPrior {
		return m.worker.misshapen(fmt.Errorf("the unknown kind of prior %d", spec.Prior))
	}
	variables := wire.Map(spec.Params, func(p framework.Param) framework.Variable { return p.Variable })
	for _, v := range slices.Concat(variables, spec.Derived, spec.Pointwise) {
		if err := (framework.Param{Variable: v}).Validate(); err != nil {
			return framework.Invalid(source.key(), "%s: %v", source, err)
		}
	}
	m.spec, m.size, m.derivedSize = spec, spec.Params.Size(), spec.DerivedSize()
	m.can = framework.Abilities{Batcher: m, Explainer: m, Serial: !m.takesWhole()}
	if m.offered.Observes {
		m.can.Observer = m
	}
	if m.offered.Simulates {
		m.can.Simulator = m
	}
	if m.offered.Starts {
		m.can.Starter = m
	}
	// A plugin may offer draws from its prior, and then refuse every one.
	if m.offered.DrawsPrior && !errors.Is(m.DrawPrior(framework.NewStream(0), make([]float64, m.size)), errors.ErrUnsupported) {
		m.can.PriorSampler = m
	}
	if m.offered.RedrawsPrior {
		m.can.BlockPriorSampler = m
	}
	return m.addLinks()
}

// probe shows the model points inside the prior until one tells it what derived values it has. Each
// worker shows its own, so that a model that keeps something from its first call cannot hide that.
func (m *remoteModel) probe(setup framework.ModelSetup) error {
	rng, x := framework.NewStream(uint64(setup.Worker)), make([]float64, m.size)
	derived := &protocol.Variables{}
	for range mostProbes {
		if err := m.pointInPrior(setup, rng, x); errors.Is(err, errors.ErrUnsupported) {
			break // [params] does not fit the model, which is for whoever wraps it to say
		} else if err != nil {
			return err
		}
		m.worker.mu.Lock()
		m.worker.spend(1)
		reply, err := m.worker.call(&m.instance, &protocol.Request{Probe: &protocol.Probe{Id: m.id, X: x}})
		m.worker.mu.Unlock()
		if err != nil {
			return framework.FailedAt(m, &framework.Point{X: x}, err)
		}
		if reply.Derived != nil {
			derived = reply.Derived
			break
		}
	}
	m.opening.Derived, m.offered.Derived, m.offered.WantsProbe = derived, derived.Variables, false
	return m.adoptSpec()
}

func (m *remoteModel) pointInPrior(setup framework.ModelSetup, rng *framework.Stream, x []float64) error {
	if m.spec.Prior == framework.NoPrior && setup.InPrior != nil {
		return pickByName(setup, rng, m.spec.Params, x)
	}
	// A model with a prior of its own checks the point against it first.
	if err := m.spec.Validate(); err != nil {
		return err
	}
	if m.can.PriorSampler != nil {
		return m.DrawPrior(rng, x)
	}
	for i := range x {
		x[i] = math.NaN()
	}
	if m.can.Starter != nil {
		if err := m.Start(rng, x); err != nil {
			return err
		}
	}
	for i, value := range pointInBounds(m.spec.Params, rng) {
		if math.IsNaN(x[i]) {
			x[i] = value
		}
	}
	return nil
}

// pickByName fills x, the values of some parameters, from a point inside the prior of [params].
func pickByName(setup framework.ModelSetup, rng *framework.Stream, wanted framework.Params, x []float64) error {
	all := make([]float64, setup.Params.Size())
	if err := setup.InPrior(rng, all); err != nil {
		return err
	}
	names := setup.Params.Names()
	for _, p := range wanted {
		i := slices.Index(names, p.Name)
		if i < 0 || setup.Params[i].Size() != p.Size() {
			return errors.ErrUnsupported
		}
		x = x[copy(x[:p.Size()], all[setup.Params[:i].Size():]):]
	}
	return nil
}

// pointInBounds draws each free coordinate from (-2, 2).
func pointInBounds(params framework.Params, rng *framework.Stream) []float64 {
	block := make([]int, len(params))
	for i := range block {
		block[i] = i
	}
	transform := transform.Free(params, block)
	u, x := make([]float64, len(transform.Coordinates())), make([]float64, params.Size())
	for i, c := range transform.Coordinates() {
		u[i] = 4*rng.Float64() - 2
		if c.Integer {
			u[i] = min(max(math.Round(u[i]), math.Ceil(c.Lower)), math.Floor(c.Upper))
		}
	}
	transform.Forward(u, x)
	return x
}
