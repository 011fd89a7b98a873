// Package stan is the model that a Stan program describes.
//
// The program is compiled to closures, which a machine runs once with the data known and the parameters
// unknown. Package trace records that run and turns it into a graph of vector operations, on the same
// distributions and rewrites as formulas. The machine itself runs transformed data, generated
// quantities, and whatever takes a path that depends on the parameters.
package stan

import (
	"math"
	"os"
	"path/filepath"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// pointwiseName is the variable that by custom holds the log likelihood of each observation.
const pointwiseName = "log_lik"

// dataPath sets the stream of transformed data apart from the others that come from the same seed.
const dataPath = 0x7374616e

type options struct {
	Stan string `option:"stan" help:"The file of the program."`
	Seed int    `option:"seed" help:"Seeds the random draws of transformed data, in place of the run's seed."`
}

// Entry is the Stan model.
var Entry = framework.DefineCompiledModel("stan",
	"A program in the Stan language, with its own parameters and priors.\n\n"+
		"Its transformed parameters and generated quantities are stored with the draws.",
	options{}, compileEntry)

func compileEntry(o options, setup framework.ModelSetup) (func() framework.Model, error) {
	switch {
	case o.Stan == "":
		return nil, framework.Invalid("stan", `name the program's file, as in stan = "model.stan"`)
	case setup.Params != nil:
		return nil, framework.Invalid("stan", "a Stan program declares its own parameters and priors; remove [params]")
	case !filepath.IsAbs(o.Stan):
		o.Stan = filepath.Join(setup.Dir, o.Stan)
	}
	if setup.Options["seed"] == nil {
		o.Seed = int(setup.Seed)
	}
	p, err := load(o, setup.Data)
	if err != nil {
		return nil, framework.Invalid("stan", "%v", err)
	}
	return func() framework.Model { return p.newInstance() }, nil
}

func load(o options, data *framework.Data) (*posterior, error) {
	tree, err := stanlang.Read(o.Stan)
	if err != nil {
		return nil, err
	}
	p := &posterior{options: o, given: data}
	if p.program, err = compile(tree); err != nil {
		return nil, err
	}
	if err := p.read(data, framework.NewStream(uint64(o.Seed), dataPath), os.Stderr); err != nil {
		return nil, err
	}
	if err := p.build(); err != nil {
		return nil, err
	}
	p.tryPrior()
	p.startPrinting(os.Stderr)
	return p, nil
}

// instance serves one worker.
type instance struct {
	*posterior
	graph     framework.Model
	generator *ad.Machine // nil unless the generated quantities were recorded
	machine   *machine
	quiet     bool             // the density prints no more
	simulated *framework.Point // nil until it is wanted
}

func (p *posterior) newInstance() *instance {
	m := p.newMachine(trace.New(nil))
	m.rng = framework.NewStream(0)
	in := &instance{posterior: p, graph: p.compiled.New(), machine: m}
	if p.generated != nil {
		in.generator = p.generated.NewMachine()
	}
	return in
}

func (in *instance) Spec() framework.Spec { return in.spec }

func (in *instance) Evaluate(p *framework.Point) error {
	in.printDensity(p.X)
	if err := in.graph.Evaluate(p); err != nil {
		return err
	}
	if in.mayStop && !p.OnlyDerived && math.IsNaN(p.LogLike) {
		if failure := in.replay(p.X); failure != nil && failure.fatal {
			return failure.Error
		}
	}
	if !p.WantDerived || len(in.spec.Derived) == 0 {
		return nil
	}
	return in.derive(p.Seed, p.X, p.Derived)
}

// replay runs the program at x, to find what rejects it.
func (in *instance) replay(x []float64) *fault {
	m := in.machine
	m.restart()
	m.explaining = true
	failure := m.try(func() {
		in.bind(m, x)
		in.runDensity(m)
	})
	m.explaining = false
	return failure
}

func (in *instance) Explain(x []float64) string {
	failure := in.replay(x)
	if failure == nil {
		return ""
	}
	return failure.At().String() + ": " + failure.Message
}
