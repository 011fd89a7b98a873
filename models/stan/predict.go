package stan

import (
	"math"
	"slices"
	"strconv"

	"temper.example/temper/framework"
	"temper.example/temper/framework/stanlang"
	"temper.example/temper/framework/vec"
)

// Predictions runs the generated quantities again, as CmdStan's generate_quantities does. Each is taken as a new observation.
func (in *instance) Predictions(other *framework.Data) (*framework.Predictions, error) {
	p, predictions := in.posterior, &framework.Predictions{Params: in.spec.Params}
	if other != nil {
		var err error
		if p, err = p.withData(other); err != nil {
			return nil, err
		}
		if len(p.Blocks[stanlang.TransformedData]) > 0 {
			predictions.Notes = []string{"the transformed data are worked out from the new data alone, as is any mean or scale among them"}
		}
	}
	for _, v := range p.stored[p.transformed:] {
		if v.size > 0 {
			predictions.Outputs = append(predictions.Outputs, framework.Output{Variable: framework.Variable{Name: v.Name, Shape: v.dims}})
		}
	}
	if predictions.Outputs == nil {
		return nil, framework.Invalid("", "%v", p.Errorf("the program has no generated quantities to predict with"))
	}
	predictions.Parts = []framework.Part{{Size: sizeOf(p.stored[p.transformed:]), New: p.newPredict}}
	return predictions, nil
}

func (p *posterior) newPredict() (framework.Predict, error) {
	in, point := p.newInstance(), framework.NewPoint(p.spec)
	return func(rng *framework.Stream, x, means, outcomes []float64) {
		point.X, point.WantDerived, point.Seed = x, true, rng.Uint32()
		err := in.Evaluate(point)
		copy(outcomes, point.Derived[sizeOf(p.stored[:p.transformed]):])
		if vec.Fill(means, math.NaN()); err != nil {
			vec.Fill(outcomes, math.NaN())
		}
	}, nil
}

// withData loads the program again for other data, whose parameters must keep their sizes.
func (p *posterior) withData(other *framework.Data) (*posterior, error) {
	again, err := load(p.options, renumbered(other, p.given))
	if err != nil {
		return nil, framework.Invalid("", "%v", err)
	}
	for i, own := range p.parameters {
		if dims := again.parameters[i].dims; !slices.Equal(dims, own.dims) {
			return nil, framework.Invalid("", "%s makes the parameter %s %s, but its draws are of %s",
				other.Source, own.Name, describeSizes(dims), describeSizes(own.dims))
		}
	}
	return again, nil
}

// renumbered gives the categories of each column of text the numbers that they had in the fit.
func renumbered(other, fitted *framework.Data) *framework.Data {
	data := *other
	data.Arrays = slices.Clone(other.Arrays)
	for i, a := range data.Arrays {
		at := slices.Index(fitted.Names(), a.Name)
		if at < 0 || fitted.Arrays[at].Levels == nil {
			continue
		}
		column := *a
		column.Values, column.Levels = slices.Clone(a.Values), fitted.Arrays[at].Levels
		numbers := make(map[string]float64, len(column.Levels))
		for k, level := range column.Levels {
			numbers[level] = float64(k + 1)
		}
		for row, number := range a.Values {
			level := strconv.FormatFloat(number, 'f', -1, 64) // a few new rows may happen to look like numbers
			if a.Levels != nil {
				level = a.Levels[int(number)-1]
			}
			if column.Values[row] = numbers[level]; column.Values[row] == 0 { // which matters only if the program reads the column
				column.Values, column.NotNumbers = nil, other.Place(a, row)+" is "+strconv.Quote(level)+", which the fit never saw"
				break
			}
		}
		data.Arrays[i] = &column
	}
	return &data
}
