package run

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"
	"text/tabwriter"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/framework/gradcheck"
	"temper.example/temper/framework/repeatcheck"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
)

// Check does all that comes before a run's first iteration, tests the model and times it, and prints
// the plan to out. It writes no file.
func Check(ctx context.Context, job Job, out io.Writer) error {
	var plan checklist
	err := inMemory(ctx, job, nil, func(s *session) error {
		r, err := s.newState()
		if err != nil {
			return err
		}
		return r.check(s.halted, &plan)
	})
	if err != nil {
		return err
	}
	if plan.fault == nil {
		fmt.Fprintf(&plan.text, "\n%s is ready to run.\n", job.Config)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err = plan.text.WriteTo(table)
	return cmp.Or(err, table.Flush(), plan.fault)
}

// checklist is what Check has found. fault is the first test that the model failed.
type checklist struct {
	text  bytes.Buffer
	fault error
}

func (c *checklist) add(label, format string, args ...any) {
	fmt.Fprintf(&c.text, "%s\t%s\n", label, fmt.Sprintf(format, args...))
}

func (c *checklist) fail(test string, err error) {
	c.add(test, "failed its test")
	c.fault = cmp.Or(c.fault, fmt.Errorf("the %s test failed: %w", test, err))
}

func (r *runState) check(ctx context.Context, plan *checklist) error {
	const mostPoints = 3
	piloted := r.pilot != nil
	if err := r.startUnpiloted(ctx); err != nil {
		return err
	}
	r.describePlan(plan, piloted)
	var positions [][]float64
	for _, chain := range r.chains[:min(len(r.chains), mostPoints)] {
		positions = append(positions, chain.Points()[0].X)
	}
	r.testRepeats(plan, positions)
	timing, err := r.timeEvaluation(positions[0])
	if err != nil {
		return err
	}
	plan.add("evaluation", "%s", timing)
	r.testGradient(plan, positions)
	for _, warning := range r.record.Warnings {
		plan.add("warning", "%s", warning)
	}
	return nil
}

// startUnpiloted finds starting points with a pilot's first guess, since a whole one may take hours.
func (r *runState) startUnpiloted(ctx context.Context) error {
	if r.pilot != nil {
		if err := r.endPilot(); err != nil {
			return err
		}
	}
	if err := r.newSampler(); err != nil {
		return err
	}
	if err := r.place(ctx); err != nil {
		return err
	}
	start, err := r.snapshot()
	return cmp.Or(err, r.reserveStates(start.States))
}

// testRepeats looks for answers that depend on what the model was asked before.
func (r *runState) testRepeats(plan *checklist, positions [][]float64) {
	var fresh framework.Model
	if r.parts.ModelIsPlugin() {
		fresh, _ = r.parts.Model(r.setup.Workers) // one past those that the sampler may use
	}
	noise, err := repeatcheck.Check(r.parts.First(), fresh, positions...)
	if err != nil {
		plan.fail("repeatability", err)
	} else if noise > 0 {
		plan.add("repeatability", "the log density repeats to within %.2g", noise)
	}
}

func (r *runState) testGradient(plan *checklist, positions [][]float64) {
	if !r.parts.Spec().Gradient {
		plan.add("gradient", "none")
		return
	}
	switch err := gradcheck.Check(r.parts.First(), positions...); {
	case errors.Is(err, gradcheck.ErrInconclusive):
		plan.add("gradient", "%v", err)
	case err != nil:
		plan.fail("gradient", err)
	default:
		plan.add("gradient", "agrees with finite differences at %s", humanize.Count(len(positions), "starting point"))
	}
}

// timeEvaluation repeats a quick evaluation until the clock can resolve it, and takes the best batch.
func (r *runState) timeEvaluation(x []float64) (string, error) {
	const enough = 10 * time.Millisecond
	model := r.parts.First()
	point := framework.NewPoint(model.Spec())
	copy(point.X, x)
	var timings []string
	for _, suffix := range []string{"", " with the gradient"} {
		point.WantGradient = suffix != ""
		if point.WantGradient && !model.Spec().Gradient {
			break
		}
		each := time.Duration(math.MaxInt64)
		for batch, first := 1, time.Now(); batch == 1 || time.Since(first) < enough; batch *= 2 {
			began := time.Now()
			for range batch {
				if err := model.Evaluate(point); err != nil {
					return "", framework.FailedAt(model, point, err)
				}
			}
			each = min(each, time.Since(began)/time.Duration(batch))
		}
		digit := time.Duration(1)
		for digit*1000 < each {
			digit *= 10
		}
		timings = append(timings, each.Round(digit).String()+suffix)
	}
	return strings.Join(timings, "; "), nil
}

func (r *runState) describeData(list *checklist) {
	data := r.parts.Data
	size := humanize.Count(len(data.Arrays), "array")
	if len(data.Lines) > 0 {
		size = humanize.Count(len(data.Lines), "row") + " of " + humanize.Count(len(data.Arrays), "column")
	}
	list.add("data", "%s: %s", data.Source, size)
	for _, note := range data.Notes {
		list.add("", "%s", note)
	}
	for _, a := range data.Arrays {
		if a.Days != nil {
			list.add("", "%s, as a number, counts days since 1970-01-01", humanize.Printable(a.Name))
		}
	}
}

func (r *runState) describePlan(list *checklist, piloted bool) {
	c, plan, spec, add := r.parts.Config, r.record.Plan, r.parts.Spec(), list.add
	model := r.parts.Entry.Name
	if r.parts.ModelIsPlugin() {
		model += ", in a plugin" + r.parts.Delegation(r.setup).Describe()
	}
	add("model", "%s", model)
	if r.parts.Data != nil {
		r.describeData(list)
	}
	var sampled, derived []string
	for _, p := range spec.Params {
		sampled = append(sampled, p.Label(p.Size()-1))
	}
	for _, v := range spec.Derived {
		derived = append(derived, v.Label(v.Size()-1))
	}
	add("parameters", "%s (%s)", listed(sampled), humanize.Count(spec.Params.Size(), "value"))
	if derived != nil {
		add("derived", "%s", listed(derived))
	}
	layout := humanize.Count(c.Chains, "chain")
	switch {
	case plan.Search != nil, piloted && plan.Temperatures == 1:
		layout += ", after a search for modes"
	case piloted:
		layout += ", after a pilot"
	case plan.Temperatures > 1:
		layout += " of " + humanize.Count(plan.Temperatures, "temperature")
	}
	if plan.Walkers > 1 {
		layout += ", " + humanize.Count(plan.Walkers, "walker") + " each"
	}
	add("sampler", "%s: %s, on %s", r.parts.Sampler.Name, layout, humanize.Count(plan.Workers, "worker"))
	for _, move := range plan.Moves {
		schedule := ""
		if move.Weight != 1 || move.Every != 1 {
			schedule = fmt.Sprintf(" (weight %g, every %d)", move.Weight, move.Every)
		}
		add("proposal", "%s on %s%s", move.Name, listed(move.Params), schedule)
	}
	add("warm-up", "%s", humanize.Count(plan.Warmup, "iteration"))
	add("draws", "%s", describeDraws(c, 8*r.record.Series()*plan.Columns.Width()))
	switch why := spec.WhyNoEvidence(); {
	case why != "":
		add("evidence", "none: %s", why)
	case plan.NoEvidence != "":
		add("evidence", "afterwards, from `temper evidence`")
	default:
		add("evidence", "log Z, with its error")
	}
	add("memory", "about %s, besides any plugin's own", gigabytes(r.memory))
}

func describeDraws(c *config.Config, bytesEach int) string {
	text := fmt.Sprintf("%d for each chain, taking %.1f MB", c.Draws, float64(c.Draws)*float64(bytesEach)/1e6)
	if c.Stop.ESS > 0 {
		target := fmt.Sprintf("until ESS is at least %g and R-hat is under %g", c.Stop.ESS, c.Stop.RHat)
		if c.Stop.LogZ > 0 {
			target += fmt.Sprintf(", and the error of log Z is under %g", c.Stop.LogZ)
		}
		text = target + "; at most " + text
		if c.Draws == config.MaxDraws {
			text = target
		}
	}
	if c.Output.Thin > 1 {
		text += fmt.Sprintf("; one is kept in %d iterations", c.Output.Thin)
	}
	return text
}

func listed(names []string) string { return humanize.List(names, 12) }
