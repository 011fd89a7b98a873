package report

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"temper.example/temper/internal/config"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

// The checks of fit use at most so many values of each response, at about so many draws.
const (
	FitValues = 3000
	FitDraws  = 400
)

const mostResponses, worstRows = 6, 8

// Fit is how well the model predicts its own data.
type Fit struct {
	// Verdict is "fits", "misfit", or else empty.
	Verdict, Headline string
	Findings          []summary.Finding
	// Worst has a table for each response.
	Worst []summary.Table

	figures []figure
}

// CheckFit adds the section on the fit.
func (r *Report) CheckFit(sampled []responses.Sampled) {
	r.Fit = &Fit{}
	responses := make([]*response, min(len(sampled), mostResponses))
	var work sync.WaitGroup
	for i := range responses {
		work.Go(func() { responses[i] = newResponse(sampled[i], r.Record.PriorOnly()) })
	}
	work.Wait()
	model := modelText(r.Record)
	var judged, faulted []string
	for _, response := range responses {
		if len(response.observations) == 0 {
			continue
		}
		response.keepPredictors(responses, model)
		var culprit *covariate
		if why := response.unjudged(); why != "" {
			r.Fit.remark("%s", why)
		} else if r.Record.PriorOnly() {
			r.Fit.remark("%s", response.ranges())
		} else {
			var findings []summary.Finding
			findings, culprit = response.judge()
			if judged = append(judged, response.Name); findings != nil {
				faulted = append(faulted, response.Name)
			}
			r.Fit.Findings = append(findings, r.Fit.Findings...)
			if findings == nil && response.Classes == nil && !response.binary() {
				r.Fit.remark("The 90%% intervals of %s hold %.0f%% of its %s.", response.Name,
					100*response.covered()/float64(len(response.observations)), humanize.Count(len(response.observations), "value"))
			}
		}
		if response.Data == nil && response.simulated() && !r.Record.PriorOnly() {
			r.Fit.remark("The config names no data, so the errors in %s cannot be set against its columns.", response.Name)
		}
		if len(response.Index) < response.Total {
			r.Fit.remark("This section uses %d of the %s of %s, evenly spread; `temper loo` ranks them all.",
				len(response.Index), humanize.Count(response.Total, "value"), response.Name)
		}
		if f := r.fitFigure(response, culprit); !f.empty() {
			r.Fit.figures = append(r.Fit.figures, f)
		}
		if !r.Record.PriorOnly() {
			r.Fit.Worst = append(r.Fit.Worst, response.worstTable())
		}
	}
	if len(sampled) > len(responses) {
		r.Fit.remark("Only the first %d of the model's %d responses are checked.", len(responses), len(sampled))
	}
	switch {
	case r.Record.PriorOnly():
		r.Fit.Headline = "These are the prior's predictions: they should cover the data, and stay within reason."
	case faulted != nil:
		r.Fit.Verdict, r.Fit.Headline = "misfit", "The model does not fit "+humanize.List(faulted, 3)+"."
		r.notice("%s", strings.TrimSuffix(r.Fit.Findings[0].Problem, "."))
	case judged == nil:
		r.Fit.Headline = "The fit is not judged."
	default:
		r.Fit.Verdict, r.Fit.Headline = "fits", "The checks find no misfit in "+humanize.List(judged, 3)+"."
	}
	if r.Verdict == summary.NotConverged && judged != nil {
		r.Fit.Verdict = strings.TrimPrefix(r.Fit.Verdict, "fits")
		r.Fit.remark("The chains have not converged, so this may change.")
	}
}

// modelText is the run's formula, Stan program or network inputs, or "".
func modelText(record store.Record) string {
	c, err := config.Parse(record.ConfigPath, record.ConfigPath, record.Config, nil)
	if err != nil {
		return ""
	}
	if path, ok := c.Model.Options["stan"].(string); ok {
		program, _ := os.ReadFile(c.Path(path))
		return string(program)
	}
	if inputs, ok := c.Model.Options["inputs"].([]any); ok {
		return fmt.Sprintf(strings.Repeat("`%v` ", len(inputs)), inputs...)
	}
	formula, _ := c.Model.Options["likelihood"].(string)
	return formula
}

func (f *Fit) remark(format string, args ...any) {
	f.Findings = append(f.Findings, summary.Finding{Problem: fmt.Sprintf(format, args...)})
}

// unjudged says why a response is only drawn, or is empty.
func (r *response) unjudged() string {
	switch {
	case r.Unlike != "":
		return r.Name + " is " + r.Unlike + " and simulated data are not, so the two are not set side by side."
	case !r.simulated():
		return "The model gives log likelihoods for " + r.Name + ", but simulates no data to set beside it."
	case len(r.observations) < fewestObservations:
		return r.Name + " has too few values to judge by."
	case len(r.observations[0].replicates) < fewestReplicates:
		return "There are too few draws to judge " + r.Name + " by."
	}
	return ""
}

// ranges sets the extent of the predictions beside that of the data.
func (r *response) ranges() string {
	if r.Classes != nil || r.binary() {
		return "The figure shows how often the prior gives each outcome of " + r.Name + "."
	}
	lows, highs := r.column(func(o observation) float64 { return o.low }), r.column(func(o observation) float64 { return o.high })
	observed := r.column(observedOf)
	return fmt.Sprintf("The 90%% intervals of %s reach from %.4g to %.4g, and the data from %.4g to %.4g.",
		r.Name, slices.Min(lows), slices.Max(highs), slices.Min(observed), slices.Max(observed))
}

// number shows x with enough digits to tell it from others that lie a tenth of spread away.
func number(x, spread float64) string {
	digits := 4
	for size := spread * 100; spread > 0 && size < max(x, -x) && digits < 15; size *= 10 {
		digits++
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(x, 'g', digits, 64), 64)
	return strconv.FormatFloat(rounded, 'g', -1, 64)
}

func (r *response) show(x float64) string {
	if class := int(x) - 1; class >= 0 && class < len(r.Classes) {
		return shorten(r.Classes[class])
	}
	return strconv.FormatFloat(x, 'g', 10, 64)
}

func (r *response) worstTable() summary.Table {
	shown, classes := r.covariates[:min(len(r.covariates), 3)], r.Classes != nil || r.binary()
	table := summary.Table{Header: []string{"where"}, Words: 1}
	for _, c := range shown {
		table.Header = append(table.Header, shorten(c.name))
	}
	switch {
	case !r.simulated():
		table.Header = append(table.Header, "log density of "+shorten(r.Name))
	case classes:
		table.Header = append(table.Header, shorten(r.Name), "its predicted chance")
	default:
		table.Header = append(table.Header, shorten(r.Name), "predicted", "5%", "95%")
	}
	for _, o := range r.worst()[:min(len(r.observations), worstRows)] {
		row := []string{r.placeOf(o)}
		at := slices.IndexFunc(r.observations, func(other observation) bool { return other.index == o.index })
		for _, c := range shown {
			if level := int(c.values[at]) - 1; level >= 0 && level < len(c.levels) {
				row = append(row, plain(abridge(c.levels[level], c.levels, 36)))
			} else {
				row = append(row, strconv.FormatFloat(c.values[at], 'g', 10, 64))
			}
		}
		switch width := o.high - o.low; {
		case !r.simulated():
			row = append(row, number(o.logDensity, 0))
		case classes:
			row = append(row, r.show(o.observed), fmt.Sprintf("%.2f", o.chance(o.observed)))
		default:
			row = append(row, r.show(o.observed), number(o.median, width), number(o.low, width), number(o.high, width))
		}
		table.Rows = append(table.Rows, row)
	}
	return table
}

func (r *Report) fit() figure {
	if r.Fit == nil {
		return figure{}
	}
	return figure{stack: r.Fit.figures}
}
