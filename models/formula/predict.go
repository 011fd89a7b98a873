package formula

import (
	"math"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
	"temper.example/temper/framework/formulalang"
)

// build makes the likelihood again, on a graph of its own.
func (f *formula) build() (*formulalang.Likelihood, error) {
	setup := f.setup
	setup.Pointwise = false
	return formulalang.NewLikelihood(ad.NewModel(), f.source, f.keep, setup)
}

// compiled returns the function that takes some inputs, end to end, to some values. It reuses its results.
func compiled(inputs []ad.Value, values ...ad.Value) (func(x []float64) [][]float64, error) {
	program, err := inputs[0].Graph().Compile(inputs, values)
	if err != nil {
		return nil, err
	}
	machine := program.NewMachine()
	return func(x []float64) [][]float64 {
		copy(machine.Input, x)
		return machine.Run(0)
	}, nil
}

// Predictions has an output for each statement with ~.
func (f *formula) Predictions(other *framework.Data) (*framework.Predictions, error) {
	l, err := f.build()
	if err != nil {
		return nil, err
	}
	outputs, err := l.Outputs(other)
	if err != nil {
		return nil, framework.Within(err, "likelihood")
	}
	p := &framework.Predictions{Params: l.Params, Notes: l.Notes}
	var pending []stretch // of observations that can share a part
	flush := func() {
		if len(pending) > 0 {
			p.Parts, pending = append(p.Parts, f.part(other, pending)), nil
		}
	}
	for i, output := range outputs {
		size := output.Size()
		if size == 0 {
			continue
		}
		p.Outputs = append(p.Outputs, output)
		if !output.Conditional {
			pending = append(pending, stretch{i, 0, size})
			continue
		}
		flush()
		for first := 0; first < size; first += conditionalRows {
			p.Parts = append(p.Parts, f.part(other, []stretch{{i, first, min(conditionalRows, size-first)}}))
		}
	}
	flush()
	if p.Parts == nil {
		return nil, framework.Invalid("", "there is nothing to predict, since no statement with ~ selects a row of %s", other.Source)
	}
	return p, nil
}

// stretch is count of an observation's predictions, from first.
type stretch struct{ observation, first, count int }

func (f *formula) part(other *framework.Data, stretches []stretch) (part framework.Part) {
	for _, s := range stretches {
		part.Size += s.count
	}
	part.New = func() (framework.Predict, error) {
		l, err := f.build()
		predicts := make([]framework.Predict, len(stretches))
		for i := 0; i < len(stretches) && err == nil; i++ {
			predicts[i], err = stretches[i].predict(l, other)
		}
		if err != nil {
			return nil, err
		}
		withNewGroups := drawGroups(l)
		return func(rng *framework.Stream, x, means, outcomes []float64) {
			x = withNewGroups(rng, x)
			for i, s := range stretches {
				predicts[i](rng, x, means[:s.count], outcomes[:s.count])
				means, outcomes = means[s.count:], outcomes[s.count:]
			}
		}, nil
	}
	return part
}

// drawGroups returns what adds, after the parameters x, a draw of the effects of each group that the fit lacks.
func drawGroups(l *formulalang.Likelihood) func(rng *framework.Stream, x []float64) []float64 {
	var samplers []*dist.Sampler
	for _, draw := range l.Draws {
		samplers = append(samplers, draw.NewSampler())
	}
	var inputs []float64
	return func(rng *framework.Stream, x []float64) []float64 {
		inputs = append(inputs[:0], x...)
		for i, draw := range l.Draws {
			given := len(inputs)
			inputs = append(inputs, make([]float64, draw.Size)...)
			samplers[i].Draw(rng, inputs[:given], inputs[given:])
		}
		return inputs
	}
}

func (s stretch) predict(l *formulalang.Likelihood, other *framework.Data) (framework.Predict, error) {
	switch f, err := l.Forecast(s.observation, other, s.first, s.count); {
	case err != nil:
		return nil, framework.Within(err, "likelihood")
	case f.Classes != nil:
		return predictClasses(l, f)
	case f.Given != nil:
		return predictConditional(l, f, s.count)
	default:
		return predictNumbers(l, f)
	}
}

// predictNumbers works out no expected values if the slice for them is nil.
func predictNumbers(l *formulalang.Likelihood, f formulalang.Forecast) (framework.Predict, error) {
	if f.Law.Components != nil {
		return predictMixture(l, f)
	}
	source, err := f.Law.Compile(l.Graph, l.Inputs)
	if err != nil {
		return nil, err
	}
	spread := l.Graph.Const(math.NaN())
	switch law := f.Law; {
	case !f.Curved, law.Lower.Valid():
	case law.Family == dist.Normal:
		spread = law.Values[1]
	case law.Family == dist.MultiNormal:
		spread = ad.Sqrt(ad.Diagonal(law.Values[1]))
	case law.Family == dist.MultiNormalCholesky:
		spread = ad.Sqrt(ad.Diagonal(ad.MatMul(law.Values[1], law.Values[1].T())))
	}
	spreads, err := compiled(l.Inputs, spread)
	if err != nil {
		return nil, err
	}
	sampler := source.NewSampler()
	return onDataScale(f, func(rng *framework.Stream, x, means, outcomes []float64) []float64 {
		if means != nil {
			sampler.Mean(x, means)
		}
		sampler.Draw(rng, x, outcomes)
		return spreads(x)[0]
	})
}

// predictClasses takes an ordinal law, or a categorical one, which may have more classes than the data, or one row for all.
func predictClasses(l *formulalang.Likelihood, f formulalang.Forecast) (framework.Predict, error) {
	columns := make([]ad.Value, len(f.Classes))
	for k := range columns {
		share := ad.Exp(f.Law.LogDensity(l.Graph.Const(float64(k + 1)).Broadcast(f.Law.Shape(f.Law.Values...)...)))
		columns[k] = share.Reshape(share.Size())
	}
	shares, err := compiled(l.Inputs, ad.Columns(columns...))
	return func(_ *framework.Stream, x, means, _ []float64) {
		for own := shares(x)[0]; len(means) > 0; {
			means = means[copy(means, own):]
		}
	}, err
}
