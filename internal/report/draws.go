package report

import (
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/plot"

	"temper.example/temper/internal/diagnostics"
)

// seriesKey names the series that are drawn apart.
func (r *Report) seriesKey() []string {
	var key []string
	walkers, legend := r.Record.Walkers(), "chain "
	for _, s := range r.series {
		name := fmt.Sprint(r.ChainNumber(s / walkers))
		if walkers > 1 {
			name, legend = fmt.Sprintf("%s.%d", name, s%walkers+1), "chain.walker "
		}
		key = append(key, name)
	}
	if len(key) > 0 {
		key[0] = legend + key[0]
	}
	return key
}

// each makes a figure with a panel for each quantity.
func (r *Report) each(key []string, panel func(*quantity) *plot.Plot) figure {
	var panels []*plot.Plot
	for _, q := range r.quantities {
		panels = append(panels, panel(q))
	}
	if len(panels) <= 3 {
		return grid(panels, widePanel, 150, key)
	}
	return grid(panels, narrowPanel, 112, key)
}

func (r *Report) marginals() figure {
	return r.each(r.runKey(), func(q *quantity) *plot.Plot {
		p := newPanel(q.title, "")
		q.addMarginal(p)
		p.X.Tick.Marker = roundTicks{most: 5, whole: q.integer, room: narrowPanel - 20}
		p.HideY()
		return p
	})
}

// addMarginal shades the histogram of one run, or outlines those of several.
func (q *quantity) addMarginal(p *plot.Plot) {
	tallest := 0.0
	for run, v := range q.runs {
		if v == nil {
			continue
		}
		h := v.histogram()
		tallest = max(tallest, slices.Max(h.heights))
		if len(q.runs) > 1 {
			h.fill(p, math.Inf(-1), math.Inf(1), chainColour(run, 0.15))
			addLine(p, h.outline(math.Inf(-1), math.Inf(1)), chainColour(run, 1), 1)
			continue
		}
		middle := central(0, v.sorted)
		from, median, to := middle.low, middle.middle, middle.high
		if v.integer {
			from, to = from-0.5, to+0.5
		}
		h.fill(p, math.Inf(-1), math.Inf(1), pale)
		h.fill(p, from, to, mid)
		bin := min(max(int((median-h.low)/h.width), 0), len(h.heights)-1)
		addLine(p, points{{X: median}, {X: median, Y: h.heights[bin]}}, deep, 1.2)
	}
	p.Add(crosshair{q.truth, math.NaN()})
	p.X.Min, p.X.Max = q.window()
	setRange(&p.Y, 0, 1.03*tallest)
}

// histogram has more bins if the draws crowd into a few of them, as narrow modes do.
func (v *value) histogram() histogram {
	const usualBins, mostBins = 60, 240
	low, high := v.window()
	if v.integer {
		each := math.Ceil((high - low) / usualBins) // a bin holds a whole number of integers
		bins := math.Ceil((high - low) / each)
		return newHistogram(v.sorted, low, low+bins*each, int(bins))
	}
	wanted := min(max(int(math.Sqrt(float64(len(v.sorted)))/1.8), 5), usualBins)
	for bins := wanted; ; bins *= 2 {
		h := newHistogram(v.sorted, low, high, bins)
		// This is the number of bins that the draws would fill if they were spread evenly, as they are in the fullest.
		filled := 1 / (floats.Dot(h.heights, h.heights) * h.width * h.width)
		if filled > float64(wanted)/3.5 || 2*bins > mostBins || v.sorted[0] == v.sorted[len(v.sorted)-1] {
			return h
		}
	}
}

func (r *Report) traces() figure {
	shown := r.quantities
	if r.logDensity != nil {
		shown = append(slices.Clone(shown), r.logDensity)
	}
	const pointsInFigure, pointsInPanel = 40000, 3000
	var panels []*plot.Plot
	for _, q := range shown {
		p := newPanel(q.title, "")
		for i, x := range q.runs[0].trace {
			step := ceilDiv(len(x)*len(r.series), min(pointsInFigure/len(shown), pointsInPanel))
			addLine(p, along(1, float64(step*r.step), every(max(step, 1), x)), chainColour(i, 0.65), 0.5)
		}
		setRange(&p.X, 0, float64(r.Draws))
		p.X.Tick.Marker = roundTicks{most: 5, whole: true, room: widePanel - 50}
		p.Y.Tick.Marker = roundTicks{most: 5, whole: q.integer}
		panels = append(panels, p)
	}
	return grid(panels, widePanel, 112, r.seriesKey())
}

func (r *Report) ranks() figure {
	return r.each(r.seriesKey(), func(q *quantity) *plot.Plot {
		p, v := newPanel(q.title, ""), q.runs[0]
		bins := min(max(len(v.trace[0])/40, 2), 20)
		for i, x := range v.trace {
			shares := make([]float64, bins)
			for _, draw := range x {
				// A tied draw is shared among the bins that its ranks span.
				first, end := ranksOf(draw, v.sorted)
				first = min(first, len(v.sorted)-1)
				scale := float64(bins) / float64(len(v.sorted))
				from, to := float64(first)*scale, float64(max(end, first+1))*scale
				for bin := int(from); bin < bins && float64(bin) < to; bin++ {
					shares[bin] += (min(to, float64(bin+1)) - max(from, float64(bin))) / (to - from) * float64(bins) / float64(len(x))
				}
			}
			addLine(p, histogram{0, 1 / float64(bins), shares}.outline(0, 1), chainColour(i, 0.85), 0.9)
		}
		addRule(p, 0, 1, 1)
		setRange(&p.Y, 0, max(p.Y.Max, 2))
		p.X.Tick.Marker, p.Y.Tick.Marker = roundTicks{most: 2}, roundTicks{most: 3}
		return p
	})
}

func (r *Report) autocorrelations() figure {
	if r.Draws < diagnostics.FewestDraws {
		return figure{}
	}
	return r.each(r.seriesKey(), func(q *quantity) *plot.Plot {
		const fewestLags, mostPoints = 20, 60
		p, v := newPanel(q.title, ""), q.runs[0]
		all, step := v.tail, 1
		if !(v.length < 5*float64(r.step)) {
			all, step = v.trace, r.step // a slow chain needs the whole run, and loses nothing by thinning
		}
		lags := len(all[0]) / 2
		if !math.IsNaN(v.length) {
			lags = min(lags, max(int(3*v.length)/step, fewestLags))
		}
		skip := ceilDiv(lags, mostPoints)
		for i, x := range all {
			addLine(p, along(0, float64(skip*step), every(max(skip, 1), diagnostics.Autocorrelation(x, lags))),
				chainColour(i, 0.85), 0.9)
		}
		addRule(p, 0, float64(lags*step), 0)
		setRange(&p.Y, min(p.Y.Min, -0.2), 1)
		p.X.Tick.Marker, p.Y.Tick.Marker = roundTicks{most: 4, whole: true}, roundTicks{most: 4}
		return p
	})
}

func (r *Report) energies() figure {
	if r.energy == nil || r.BFMI == nil {
		return figure{}
	}
	var panels []*plot.Plot
	reach := 0.0
	for i, tail := range r.energy.tail {
		energies := slices.DeleteFunc(slices.Clone(tail), notFinite)
		if len(energies) < diagnostics.FewestDraws || slices.Min(energies) == slices.Max(energies) {
			continue
		}
		changes := make([]float64, len(energies)-1)
		floats.SubTo(changes, energies[1:], energies[:len(changes)])
		mean, sd := stat.MeanStdDev(energies, nil)
		floats.AddConst(-mean, energies)
		if reach == 0 {
			reach = 4 * max(sd, stat.StdDev(changes, nil))
		}
		series := r.series[i]
		p := newPanel(fmt.Sprintf("chain %d, E-BFMI %.2f", r.ChainNumber(series/r.Record.Walkers()), r.BFMI[series]), "")
		levels, steps := newHistogram(energies, -reach, reach, 30), newHistogram(changes, -reach, reach, 30)
		levels.fill(p, -reach, reach, pale)
		addLine(p, steps.outline(-reach, reach), deep, 1)
		setRange(&p.Y, 0, 1.03*max(slices.Max(levels.heights), slices.Max(steps.heights)))
		p.HideY()
		panels = append(panels, p)
	}
	return grid(panels, narrowPanel, 112, nil)
}
