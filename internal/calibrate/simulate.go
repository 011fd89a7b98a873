package calibrate

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/internal/components"
	"temper.example/temper/internal/responses"
)

// checkSimulable refuses a model whose observations cannot all be drawn anew and put in the data.
func (s *study) checkSimulable() error {
	observed, err := responses.Of(s.Model, s.Data)
	if err != nil {
		return err
	}
	if formula, ok := s.Likelihood.(interface{ Undrawn() error }); ok {
		if err := formula.Undrawn(); err != nil {
			return framework.Within(err, "model", "likelihood")
		}
	}
	written := map[*framework.Array][]bool{}
	for _, o := range observed {
		switch {
		case o.ReplicatesAt < 0:
			return framework.Invalid("", "the model does not draw the observations of %q, so its data cannot be simulated", o.Name)
		case o.Censored:
			return framework.Invalid("", "%q is censored, and the model does not say how, so its data cannot be simulated", o.Name)
		case o.Weighted:
			return framework.Invalid("", "%q is weighted, so its likelihood is not a distribution that data can be simulated from", o.Name)
		case len(o.Arrays) == 0:
			return framework.Invalid("", "the model observes %q in a form that is not in its data file, so simulated values "+
				"cannot take its place; put that form in the file", o.Name)
		}
		for i := range o.Observed {
			a, cell := cellOf(s.Data, o, i)
			if written[a] == nil {
				written[a] = make([]bool, len(a.Values))
			}
			if written[a][cell] {
				return framework.Invalid("", "%s is observed twice, so it cannot be simulated", s.Data.Place(a, cell))
			}
			written[a][cell] = true
		}
	}
	return nil
}

func cellOf(data *framework.Data, o responses.Response, entry int) (*framework.Array, int) {
	a, _ := data.Find(o.Arrays[entry%len(o.Arrays)]) // the model has found it
	if o.Cells != nil {
		return a, o.Cells[entry/len(o.Arrays)]
	}
	return a, entry / len(o.Arrays)
}

// simulate returns the model on data drawn at x, and its densities there. One response's law may depend on another's
// values, so it draws again with the same random numbers, on the data last drawn, until they no longer change.
func (s *study) simulate(worker int, seed uint64, x []float64) (*components.Trial, *framework.Point, error) {
	data, priorOdds := s.Data, math.NaN()
	for round := 0; ; round++ {
		trial, err := s.NewTrial(worker, data, false)
		if err != nil {
			return nil, nil, framework.Invalid("", "the model refuses data drawn from its own prior, at %s: %v; narrow the priors",
				s.Model.Spec().Params.Format(x), err)
		}
		truth, reference := framework.NewPoint(trial.Model.Spec()), framework.NewPoint(trial.Model.Spec())
		copy(truth.X, x)
		copy(reference.X, s.reference)
		observed, values, err := draw(trial.Model, data, seed, truth)
		if err == nil {
			err = framework.EvaluateAll(trial.Model, []*framework.Point{truth, reference})
		}
		odds := truth.LogPrior - reference.LogPrior
		switch {
		case err != nil:
		case math.Abs(odds-priorOdds) > 1e-6*(1+math.Abs(odds)):
			err = framework.Invalid("", "the prior depends on the observed data, so no data can be drawn from it; write it in numbers")
		case round > 0 && slices.Equal(values, observedIn(observed)):
			return trial, truth, nil
		case round > len(observed):
			err = framework.Invalid("", "the model's data cannot be simulated in one go: an observation's distribution depends on "+
				"the values observed, as in a time series, or the model does not read them from its data")
		}
		trial.Close()
		if err != nil {
			return nil, nil, err
		}
		data, priorOdds = replaced(data, observed, values), odds
	}
}

func draw(model framework.Model, data *framework.Data, seed uint64, truth *framework.Point) ([]responses.Response, []float64, error) {
	observed, err := responses.Of(model, data)
	if err != nil {
		return nil, nil, err
	}
	values := observedIn(observed)
	if err := framework.AbilitiesOf(model).Simulator.Simulate(framework.NewStream(seed), truth.X, values); err != nil {
		return nil, nil, framework.FailedAt(model, truth, err)
	}
	if slices.ContainsFunc(values, func(x float64) bool { return math.IsNaN(x) || math.IsInf(x, 0) }) {
		return nil, nil, framework.Invalid("", "the data drawn at %s are not all finite; narrow the priors",
			model.Spec().Params.Format(truth.X))
	}
	return observed, values, nil
}

func observedIn(observed []responses.Response) (values []float64) {
	for _, o := range observed {
		values = append(values, o.Observed...)
	}
	return values
}

// replaced returns a copy of the data with other values of the responses.
func replaced(data *framework.Data, observed []responses.Response, values []float64) *framework.Data {
	other := *data
	other.Arrays = slices.Clone(data.Arrays)
	for i, a := range other.Arrays {
		if slices.ContainsFunc(observed, func(o responses.Response) bool { return slices.Contains(o.Arrays, a.Name) }) {
			own := *a
			own.Values, other.Arrays[i] = slices.Clone(a.Values), &own
		}
	}
	for _, o := range observed {
		for i := range o.Observed {
			a, cell := cellOf(&other, o, i)
			a.Values[cell] = values[o.ReplicatesAt+i]
		}
	}
	return &other
}
