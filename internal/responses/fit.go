// Package responses asks the model of a stored run about each observation at each draw: for its log likelihood, and
// for a replicate, which is a new value drawn in its place.
package responses

import (
	"cmp"
	"context"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/store"
)

// Source says which run to check, and how to build its model.
type Source struct {
	Registry *framework.Registry
	Run      *store.Run
	// Plugins lets the model's plugin start. Without it, a model that has one gives [run.ErrPlugin].
	Plugins bool
}

// Fit is a run with its model, which can be asked about each observation at each draw.
type Fit struct {
	Run *store.Run
	// Data is nil if the run has none.
	Data      *framework.Data
	Responses []Response
	// NoPointwise and NoSimulator say why the model gives no log likelihoods or no replicates. They are nil if it does.
	NoPointwise, NoSimulator error
	// Spec is the model's, and Terms the number of its pointwise log likelihoods.
	Spec  framework.Spec
	Terms int
	// Simulated is the number of replicates at a draw.
	Simulated int

	model   run.Reopened
	workers []*worker
}

// Response is something that the model observes. Observed is nil if only its log likelihoods are known.
type Response struct {
	framework.Response
	// Terms has the shape of the log likelihoods. That lacks the last axis for a joint law.
	Terms framework.Variable
	// TermsAt and ReplicatesAt are its places among those of a draw, or -1 if it has none.
	TermsAt, ReplicatesAt int
}

// Row is the row of the data, counted from 0, of an entry of a variable that goes by the response's observations, or -1.
func (o Response) Row(v framework.Variable, entry int) int {
	if o.Rows == nil || len(v.Shape) == 0 || v.Shape[0] != len(o.Rows) {
		return -1
	}
	return o.Rows[entry/(v.Size()/len(o.Rows))]
}

// Open builds the run's model, which must not have changed, and keeps it until visit returns.
func Open(ctx context.Context, source Source, visit func(*Fit) error) error {
	how := run.Reopening{Plugins: source.Plugins, Recheck: true, Observations: true}
	return run.Reopen(ctx, run.Job{Registry: source.Registry}, source.Run, how, func(o run.Reopened) error {
		model := o.First()
		f := &Fit{Run: source.Run, Data: o.Data, Spec: model.Spec(), model: o}
		if f.Terms = f.Spec.DerivedSize() - sizeOf(f.Spec.Derived); f.Terms == 0 {
			f.NoPointwise = cmp.Or(o.NoPointwise, errNoPointwise)
		}
		f.Responses, f.NoSimulator = Of(model, o.Data)
		f.NoSimulator = o.ExplainModel(f.NoSimulator)
		for _, o := range f.Responses {
			if o.ReplicatesAt >= 0 {
				f.Simulated += o.Size()
			}
		}
		return visit(f)
	})
}

var (
	errNoPointwise = framework.Invalid("", "the model gives no log likelihoods of single observations; "+
		"a Stan program needs log_lik, a Python model pointwise, and a Go model Spec.Pointwise")
	errNoSimulator = framework.Invalid("", "the model cannot draw new data; a Python model needs simulate, and a Go model Simulate")
)

func sizeOf(variables []framework.Variable) int {
	return framework.Spec{Derived: variables}.DerivedSize()
}

// Of pairs what a model observes with its log likelihoods. If it cannot simulate, the error says why, and the
// responses still hold.
func Of(model framework.Model, data *framework.Data) (responses []Response, noSimulator error) {
	stated, noSimulator := framework.ResponsesOf(model, data)
	if noSimulator == nil && (framework.AbilitiesOf(model).Simulator == nil || len(stated) == 0) {
		noSimulator = errNoSimulator
	}
	at := 0
	for _, o := range stated {
		responses = append(responses, Response{Response: o, TermsAt: -1, ReplicatesAt: -1})
		if noSimulator == nil {
			responses[len(responses)-1].ReplicatesAt = at
		}
		at += o.Size()
	}
	return withTerms(responses, model.Spec().Pointwise, data), noSimulator
}

// withTerms gives each response the log likelihoods of its name, or the only ones. The rest stand alone.
func withTerms(responses []Response, pointwise []framework.Variable, data *framework.Data) []Response {
	at, single := 0, len(responses) == 1 && len(pointwise) == 1
	for _, terms := range pointwise {
		i := slices.IndexFunc(responses, func(o Response) bool {
			leads := len(terms.Shape) <= len(o.Shape) && slices.Equal(terms.Shape, o.Shape[:len(terms.Shape)])
			return o.TermsAt < 0 && (o.Name == terms.Name || single && leads)
		})
		if i < 0 {
			alone := Response{Response: framework.Response{Variable: terms}, ReplicatesAt: -1}
			alone.Rows = data.RowsOf(terms)
			i, responses = len(responses), append(responses, alone)
		}
		responses[i].Terms, responses[i].TermsAt = framework.Variable{Name: responses[i].Name, Shape: terms.Shape}, at
		at += terms.Size()
	}
	return responses
}
