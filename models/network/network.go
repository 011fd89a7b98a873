// Package network is the model of a Bayesian multilayer perceptron, for regression and classification.
package network

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

const (
	classification = "classification"
	maxLayers      = 100
	// mostFitted predictions are stored with each draw, for the verdict to judge.
	mostFitted = 20
)

type options struct {
	Inputs      []string `option:"inputs" help:"The data that the network reads: columns of numbers or categories, or matrices."`
	Output      string   `option:"output" help:"The data that it predicts: a column, or for regression a matrix."`
	Task        string   `option:"task" choices:"regression,classification" help:"Normal noise around the outputs, or a softmax over classes."`
	Hidden      []int    `option:"hidden" min:"1" max:"100000" help:"The width of each hidden layer."`
	Activation  string   `option:"activation" choices:"tanh,relu,logistic" help:"The function that hidden units apply."`
	Standardise bool     `option:"standardise" help:"Scale the inputs, and a regression's output, to mean 0 and standard deviation 1."`
	Precision   *float64 `option:"precision" above:"0" help:"A regression's fixed 1 / variance, in the output's own units. Absent: the noise is learned, as sigma."`
	PriorMean   *float64 `option:"prior_mean" help:"The mean of the normal prior on each weight and bias. Absent: 0."`
	PriorSD     *float64 `option:"prior_sd" above:"0" help:"The standard deviation of that prior. Absent: 1."`
	NoiseScale  *float64 `option:"noise_scale" above:"0" help:"The scale of sigma's half-normal prior. Absent: the output's standard deviation."`
}

// Entry is the network model.
var Entry = framework.DefineCompiledModel("network",
	"A Bayesian multilayer perceptron, for regression or classification.\n\n"+
		"Its parameters are the weights w1, w2, ... and biases b1, b2, ... of each layer, and sigma where noise is learned. "+
		"It has its own prior unless [params] gives one. `temper predict` gives its predictions.",
	options{Task: "regression", Hidden: []int{10}, Activation: "tanh", Standardise: true}, compile)

// network is what the options and the training data fix.
type network struct {
	options
	data     *framework.Data
	inputs   []encoding
	output   encoding
	observed framework.Observed
	widths   []int
	params   framework.Params // w1, b1, w2, b2, ... and perhaps sigma
}

func (n *network) learnsNoise() bool { return n.Task != classification && n.Precision == nil }

func newNetwork(o options, setup framework.ModelSetup) (*network, error) {
	if err := o.check(len(setup.Params) > 0); err != nil {
		return nil, err
	}
	n := &network{options: o, data: setup.Data, widths: []int{0}}
	if err := n.encode(setup.Data); err != nil {
		return nil, err
	}
	for _, input := range n.inputs {
		n.widths[0] += input.width()
	}
	n.widths = append(append(n.widths, o.Hidden...), n.output.width())
	for l, width := range n.widths[1:] {
		n.params = append(n.params, framework.Real(fmt.Sprint("w", l+1), n.widths[l], width),
			framework.Real(fmt.Sprint("b", l+1), width))
	}
	if size := n.params.Size(); size >= framework.MaxValues {
		return nil, framework.Invalid("hidden", "the network would have %d weights, and the limit is %d; make it narrower",
			size, framework.MaxValues)
	}
	if n.learnsNoise() {
		n.params = append(n.params, framework.Real("sigma", n.output.columns...).Above(0))
	}
	return n, nil
}

// check refuses options that are missing, or that would have no effect.
func (o options) check(hasParams bool) error {
	switch {
	case len(o.Inputs) == 0 || o.Output == "":
		return framework.Invalid("", `the network needs to know its data; write, for example, inputs = ["x1",
			"x2"] and output = "y"`)
	case len(o.Hidden) > maxLayers:
		return framework.Invalid("hidden", "there are %d hidden layers, and the limit is %d; use fewer", len(o.Hidden), maxLayers)
	case o.Task == classification && o.Precision != nil:
		return framework.Invalid("precision", "classification has no noise; remove precision")
	case o.NoiseScale != nil && (o.Task == classification || o.Precision != nil):
		return framework.Invalid("noise_scale", "this network learns no noise; remove noise_scale")
	case hasParams && (o.PriorMean != nil || o.PriorSD != nil || o.NoiseScale != nil):
		return framework.Invalid("", "[params] gives this network's prior; remove it, or else prior_mean, prior_sd and noise_scale")
	}
	return nil
}

// outputs builds the means or the logits, with a row for each of x, which is row-major.
func (n *network) outputs(g *ad.Graph, x []float64, params []ad.Value) ad.Value {
	var weights, biases []ad.Value
	for l := range n.widths[1:] {
		weights, biases = append(weights, params[2*l]), append(biases, params[2*l+1])
	}
	activation := map[string]ad.Activation{"tanh": ad.TanhUnits, "relu": ad.ReLUUnits, "logistic": ad.LogisticUnits}[n.Activation]
	y := ad.Perceptron(g.Array(x, len(x)/n.widths[0], n.widths[0]), activation, weights, biases)
	switch {
	case n.Task == classification:
		return y
	case n.output.columns == nil:
		return y.Reshape(y.Size()).Scale(n.output.scales[0]).Shift(n.output.centres[0])
	}
	return y.Mul(g.Vector(n.output.scales)).Add(g.Vector(n.output.centres))
}

// noise is a regression's standard deviation.
func (n *network) noise(g *ad.Graph, params []ad.Value) ad.Value {
	if n.learnsNoise() {
		return params[len(params)-1]
	}
	return g.Const(1 / math.Sqrt(*n.Precision))
}

// spreadEntries picks entries evenly from all of v.
func spreadEntries(v ad.Value) ad.Value {
	positions := make([]int, min(v.Size(), mostFitted))
	for i := range positions {
		positions[i] = i * v.Size() / len(positions)
	}
	return v.Reshape(v.Size()).Gather(positions)
}

const unidentifiedNote = "Hidden units can swap places, so the verdict leaves out the weights, and their estimates mean nothing. " +
	"It judges `fitted`, the predictions for some rows of the data"

// instance is one worker's model.
type instance struct {
	framework.Model
	spec      framework.Spec
	abilities framework.Abilities
}

func (m *instance) Spec() framework.Spec { return m.spec }

func (m *instance) Abilities() framework.Abilities { return m.abilities }

func compile(o options, setup framework.ModelSetup) (func() framework.Model, error) {
	n, err := newNetwork(o, setup)
	if err != nil {
		return nil, err
	}
	x, err := n.design(setup.Data)
	if err != nil {
		return nil, err
	}
	m := ad.NewModel()
	params := make([]ad.Value, len(n.params))
	for i, p := range n.params {
		params[i] = m.Param(p)
	}
	outputs := n.outputs(m.Graph, x, params)
	var terms ad.Value
	if o.Task == classification {
		terms = dist.CategoricalLogit.LogDensity(m.Vector(n.output.observed), outputs)
	} else {
		terms = dist.Normal.LogDensity(m.Array(n.output.observed, outputs.Shape()...), outputs, n.noise(m.Graph, params))
	}
	m.AddLogLike(terms)
	if setup.Pointwise {
		m.KeepPointwise("observed", terms)
	}
	// A stored run goes on with the values that it began with.
	judgedByFit := len(o.Hidden) > 0 && !setup.Data.FirstEdition
	if judgedByFit && o.Task == classification {
		m.Keep("fitted", ad.Exp(spreadEntries(terms)))
	} else if judgedByFit {
		m.Keep("fitted", spreadEntries(outputs))
	}
	abilities := framework.Abilities{Predictor: n, Observer: n}
	if len(setup.Params) == 0 {
		p := newPrior(n)
		p.addTo(m, params)
		abilities.Starter, abilities.PriorSampler = p, p
	}
	compiled, err := m.Compile()
	if err != nil {
		return nil, framework.Invalid("hidden", "%v; use fewer rows or a narrower network", err)
	}
	return func() framework.Model {
		own := &instance{Model: compiled.New(), abilities: abilities}
		own.spec, own.abilities.Explainer = own.Model.Spec(), framework.AbilitiesOf(own.Model).Explainer
		own.spec.Observed = []framework.Observed{n.observed}
		if judgedByFit {
			own.spec.Unidentified = n.params[:2*len(n.widths[1:])].Names()
			own.spec.Warnings = append(slices.Clip(own.spec.Warnings), unidentifiedNote)
		}
		own.abilities.Simulator = &simulator{network: n, inputs: x}
		return own
	}, nil
}
