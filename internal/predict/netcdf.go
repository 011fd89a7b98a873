package predict

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"

	"temper.example/temper/internal/responses"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/internal/export"
	"temper.example/temper/internal/store"
)

// WriteNetCDF writes a copy of the run's output with the groups that ArviZ's checks need.
func WriteNetCDF(ctx context.Context, job Job) (result Result, err error) {
	run := job.Out.Run
	if job.Draws > 0 {
		job.Out.Step = responses.StepFor(run, job.Draws)
	}
	result = Result{Place: job.Out.Path, Draws: run.Series() * job.Out.Draws()}
	c := &copier{out: job.Out, fractional: map[string]bool{}}
	if job.Data != "" {
		if err := c.addPredictions(ctx, job); err != nil {
			return result, err
		}
	}
	err = job.Out.WriteFile(func(file *os.File) error {
		return responses.Open(ctx, responses.Source{Registry: job.Registry, Run: run, Plugins: true}, func(f *responses.Fit) error {
			if f.NoPointwise != nil && f.NoSimulator != nil && c.other == nil {
				return f.NoSimulator
			}
			c.Fit = f
			return c.write(ctx, file.Name())
		})
	})
	if err != nil {
		return result, err
	}
	result.Lines = max(c.Simulated, c.Terms)
	if c.other != nil {
		result.Lines, result.Notes = c.other.Size(), slices.Clone(c.other.Notes)
	}
	if c.Spec.MixedPrior != "" {
		result.Notes = append(result.Notes, "the file has no log_prior, for ArviZ's sensitivity: "+c.Spec.MixedPrior)
	}
	if c.NoSimulator != nil {
		result.Notes = append(result.Notes, "the file has no predictive draws: "+c.NoSimulator.Error())
	}
	if c.NoPointwise != nil {
		result.Notes = append(result.Notes, "the file has no log_likelihood: "+c.NoPointwise.Error())
	}
	return result, nil
}

// copier lays out and fills the groups of one file.
type copier struct {
	*responses.Fit
	out    export.Job
	groups []store.Group
	// fractional holds the responses that were observed as whole numbers, and have turned out not to be drawn as such.
	fractional map[string]bool
	// other is nil unless there are other data to predict for.
	other *otherRows

	// logLikes and replicates go by response; stored, by the columns that are copied.
	logLikes   []*store.Array
	replicates [][]*store.Array
	stored     []*store.Array
	columns    framework.Columns
}

// notWhole is the name of a response whose replicates cannot be stored as integers.
type notWhole string

func (notWhole) Error() string { return "a replicate is no whole number" }

// write stores counts as integers, by which ArviZ knows them, and begins again if a response proves to be none.
func (c *copier) write(ctx context.Context, path string) error {
	for {
		c.layOut()
		err := c.Run.WriteExtended(ctx, path, c.out.Step, c.groups, func(put store.Put) error { return c.fill(ctx, put) })
		name, again := errors.AsType[notWhole](err)
		if !again {
			return err
		}
		c.fractional[string(name)] = true
	}
}

// add puts an array in a group, which it makes if need be.
func (c *copier) add(group string, a store.Array) *store.Array {
	i := slices.IndexFunc(c.groups, func(g store.Group) bool { return g.Name == group })
	if i < 0 {
		i, c.groups = len(c.groups), append(c.groups, store.Group{Name: group, ByDraw: a.Values == nil && a.Texts == nil})
	}
	c.groups[i].Arrays = append(c.groups[i].Arrays, &a)
	return &a
}

func (c *copier) layOut() {
	c.groups, c.stored, c.columns = nil, nil, nil
	c.logLikes, c.replicates = make([]*store.Array, len(c.Responses)), make([][]*store.Array, len(c.Responses))
	predictive := []string{"posterior_predictive"}
	if c.Run.Record.PriorOnly() {
		predictive = append(predictive, "prior_predictive")
	}
	for i, o := range c.Responses {
		a := store.Array{Name: o.Name, Type: framework.FloatValues, Axes: axesOf(o.Variable, o.Rows, c.Data), Labels: o.Classes}
		if o.TermsAt >= 0 {
			c.logLikes[i] = c.add(framework.GroupPointwise, store.Array{Name: o.Name, Type: a.Type, Axes: axesOf(o.Terms, o.Rows, c.Data)})
		}
		if responses.AreWhole(o.Observed) && !c.fractional[o.Name] {
			a.Type = framework.IntValues
		}
		for j := 0; o.ReplicatesAt >= 0 && j < len(predictive); j++ {
			c.replicates[i] = append(c.replicates[i], c.add(predictive[j], a))
		}
		if a.Values = slices.Clone(o.Observed); a.Values != nil {
			countFromZero(o, a.Values)
			c.add("observed_data", a)
		}
	}
	for _, column := range c.Run.Columns() {
		a := store.Array{Name: column.Name, Type: column.Type}
		switch {
		case column.Group == framework.GroupPosterior && c.Run.Record.PriorOnly():
			a.Axes = c.Run.AxesOf(column)
			c.stored, c.columns = append(c.stored, c.add("prior", a)), append(c.columns, column)
		case column.Group == framework.GroupStats && column.Name == "logprior" && c.Spec.MixedPrior == "":
			c.stored, c.columns = append(c.stored, c.add("log_prior", a)), append(c.columns, column)
		}
	}
	c.addTable()
	if c.other != nil {
		c.other.layOut(c)
	}
}

// countFromZero numbers classes as ArviZ does.
func countFromZero(o responses.Response, values []float64) {
	if o.Classes != nil {
		vec.Affine(values, 1, values, -1)
	}
}

// axesOf labels the first axis by the rows of the data, counted from 1, if it goes by them.
func axesOf(v framework.Variable, rows []int, data *framework.Data) []store.Axis {
	axes := store.NumberedAxes(v)
	for i := 0; len(axes) > 0 && axes[0].Size == len(rows) && i < len(rows); i++ {
		axes[0].Numbers = append(axes[0].Numbers, float64(data.RowNumber(rows[i])))
	}
	return axes
}

// addTable adds a table's other columns, with categories by name, along the first response that has all its rows.
func (c *copier) addTable() {
	if c.Data == nil || len(c.Data.Lines) == 0 {
		return
	}
	axes := []store.Axis{{Name: "row", Size: len(c.Data.Lines)}}
	hasAll := func(o responses.Response) bool { return len(o.Rows) == len(c.Data.Lines) && slices.IsSorted(o.Rows) }
	if i := slices.IndexFunc(c.Responses, hasAll); i >= 0 {
		axes = axesOf(c.Responses[i].Variable, c.Responses[i].Rows, c.Data)[:1]
	}
	for _, column := range c.Data.Arrays {
		isObserved := func(o responses.Response) bool { return o.Name == column.Name && o.Classes == nil }
		if column.Values == nil || column.Name == "" || column.Per != "" || column.Size() != axes[0].Size ||
			slices.ContainsFunc(c.Responses, isObserved) {
			continue
		}
		a := store.Array{Name: column.Name, Type: framework.FloatValues, Axes: axes, Values: column.Values}
		for i := 0; column.Levels != nil && i < len(column.Values); i++ {
			text := ""
			if level := column.Values[i]; level >= 1 {
				text = column.Levels[int(level)-1]
			}
			a.Texts = append(a.Texts, text)
		}
		c.add("constant_data", a)
	}
}

func (c *copier) fill(ctx context.Context, put store.Put) error {
	view := c.Run.Every(c.out.Step)
	for _, s := range responses.Stretches(view) {
		if err := c.Evaluate(ctx, view, s, true, func(b responses.Batch) error { return c.putBatch(put, s.Series, b) }); err != nil {
			return err
		}
	}
	for series := range view.Series() {
		err := c.out.EachDraw(ctx, series, c.columns, func(draw int, values []float64) (err error) {
			for i, a := range c.stored {
				size := c.columns[i].Size()
				err, values = cmp.Or(err, put(a, series, draw/c.out.Step, 0, values[:size])), values[size:]
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	if c.other == nil {
		return nil
	}
	return c.other.fill(ctx, c.out, put)
}

func (c *copier) putBatch(put store.Put, series int, b responses.Batch) (err error) {
	for d := range b.Draws {
		for i, o := range c.Responses {
			if a := c.logLikes[i]; a != nil {
				err = cmp.Or(err, put(a, series, b.First+d, 0, b.LogLikes[d][o.TermsAt:][:o.Terms.Size()]))
			}
			for j, a := range c.replicates[i] {
				values := b.Replicates[d][o.ReplicatesAt:][:o.Size()]
				if a.Type == framework.IntValues && !responses.AreWhole(values) {
					return notWhole(o.Name)
				}
				if j == 0 {
					countFromZero(o, values)
				}
				if j < len(c.replicates[i])-1 {
					values = slices.Clone(values)
				}
				err = cmp.Or(err, put(a, series, b.First+d, 0, values))
			}
		}
	}
	return err
}
