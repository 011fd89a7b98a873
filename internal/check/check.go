// Package check tests a config's model, times it, and prints the plan of its run.
package check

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
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/run"
)

// Run does all that comes before a run's first iteration, tests the model and times it, and prints
// the plan to out. It writes no file.
func Run(ctx context.Context, job run.Job, out io.Writer) error {
	var list checklist
	if err := run.Rehearse(ctx, job, func(r run.Rehearsal) error { return rehearsal{r}.check(&list) }); err != nil {
		return err
	}
	if list.fault == nil {
		fmt.Fprintf(&list.text, "\n%s is ready to run.\n", job.Config)
	}
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	_, err := list.text.WriteTo(table)
	return cmp.Or(err, table.Flush(), list.fault)
}

type rehearsal struct{ run.Rehearsal }

func (r rehearsal) check(list *checklist) error {
	const mostPoints = 3
	r.describePlan(list)
	positions := r.Starts[:min(len(r.Starts), mostPoints)]
	r.testRepeats(list, positions)
	timing, err := r.timeEvaluation(positions[0])
	if err != nil {
		return err
	}
	list.add("evaluation", "%s", timing)
	r.testGradient(list, positions)
	for _, warning := range r.Record.Warnings {
		list.add("warning", "%s", warning)
	}
	return nil
}

// checklist is what Run has found. fault is the first test that the model failed.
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

// testRepeats looks for answers that depend on what the model was asked before.
func (r rehearsal) testRepeats(list *checklist, positions [][]float64) {
	var fresh framework.Model
	if r.ModelIsPlugin() {
		fresh, _ = r.Model(r.Workers) // one past those that the sampler may use
	}
	noise, err := repeatcheck.Check(r.First(), fresh, positions...)
	if err != nil {
		list.fail("repeatability", err)
	} else if noise > 0 {
		list.add("repeatability", "the log density repeats to within %.2g", noise)
	}
}

func (r rehearsal) testGradient(list *checklist, positions [][]float64) {
	if !r.Spec().Gradient {
		list.add("gradient", "none")
		return
	}
	switch err := gradcheck.Check(r.First(), positions...); {
	case errors.Is(err, gradcheck.ErrInconclusive):
		list.add("gradient", "%v", err)
	case err != nil:
		list.fail("gradient", err)
	default:
		list.add("gradient", "agrees with finite differences at %s", humanize.Count(len(positions), "starting point"))
	}
}

// timeEvaluation repeats a quick evaluation until the clock can resolve it, and takes the best batch.
func (r rehearsal) timeEvaluation(x []float64) (string, error) {
	const enough = 10 * time.Millisecond
	model := r.First()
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
