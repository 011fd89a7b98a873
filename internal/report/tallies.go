package report

import (
	"fmt"
	"math"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"

	"temper.example/temper/framework"
	"temper.example/temper/internal/lazy"
	"temper.example/temper/internal/summary"
)

const mostMoves = 6

// chains returns the tallies of the chains that are drawn apart, and their key.
func (r *Report) chains() (tallies []framework.Tally, key []string) {
	chains := spread(len(r.Tallies), mostSeries)
	if r.Record.Walkers() == 1 && len(r.Tallies) == r.Record.Series() {
		chains = r.series
	}
	for _, i := range chains {
		tallies, key = append(tallies, r.Tallies[i]), append(key, fmt.Sprint(r.ChainNumber(i)))
	}
	if len(key) > 0 {
		key[0] = "chain " + key[0]
	}
	return tallies, key
}

func (r *Report) coldMoves() []summary.Move {
	if len(r.Temperatures) == 0 {
		return nil
	}
	moves := r.Temperatures[0].Moves
	return moves[:min(len(moves), mostMoves)]
}

func (r *Report) moveTitle(m int) string {
	if len(r.Temperatures[0].Moves) == 1 {
		return shorten(r.coldMoves()[m].Name)
	}
	return fmt.Sprintf("%d. %s", m+1, shorten(r.coldMoves()[m].Name))
}

// byTemperature has a line for each chain. height gives NaN where there is nothing to draw.
func (r *Report) byTemperature(title, xLabel string, height func(t framework.TemperatureTally) float64) *plot.Plot {
	p := newPanel(title, xLabel)
	tallies, _ := r.chains()
	for i, chain := range tallies {
		var xys points
		for _, t := range spread(len(chain.Temperatures), 200) {
			xys = append(xys, plotter.XY{X: float64(t + 1), Y: height(chain.Temperatures[t])})
		}
		addDottedLine(p, xys, chainColour(i, 0.8))
	}
	setRange(&p.X, 0.5, max(p.X.Max, 1)+0.5)
	p.X.Tick.Marker = roundTicks{most: 8, whole: true}
	return p
}

func moveAcceptance(move framework.MoveTally) float64 {
	return summary.Acceptance(framework.TemperatureTally{Moves: []framework.MoveTally{move}}.Counts())
}

func (r *Report) acceptance() figure {
	var panels []*plot.Plot
	tallies, key := r.chains()
	for m, move := range r.coldMoves() {
		var p *plot.Plot
		if r.Tempered() {
			p = r.byTemperature(r.moveTitle(m), "temperature, coldest first", func(t framework.TemperatureTally) float64 {
				if m >= len(t.Moves) || t.Moves[m].Name != move.Name {
					return math.NaN()
				}
				return moveAcceptance(t.Moves[m])
			})
		} else {
			p, key = newPanel(r.moveTitle(m), "chain"), nil
			var ticks plot.ConstantTicks
			for i, chain := range tallies {
				if rate := moveAcceptance(chain.Temperatures[0].Moves[m]); rate > 0 {
					histogram{float64(i) - 0.3, 0.6, []float64{rate}}.fill(p, -1, mostSeries, chainColour(i, 0.85))
				}
				ticks = append(ticks, plot.Tick{Value: float64(i), Label: fmt.Sprint(chain.Chain + 1)})
			}
			setRange(&p.X, -0.6, float64(len(tallies))-0.4)
			p.X.Tick.Marker = ticks
		}
		setRange(&p.Y, 0, 1)
		panels = append(panels, p)
	}
	return grid(panels, widePanel, 150, key)
}

// logarithmic labels an axis whose numbers are logs to base 10.
func logarithmic(axis *plot.Axis) {
	setRange(axis, math.Floor(min(axis.Min, axis.Max)), math.Ceil(axis.Max))
	axis.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick {
		ticks := roundTicks{most: 6, whole: true}.Ticks(low, high)
		for i := range ticks {
			ticks[i].Label = fmt.Sprintf("%.3g", math.Pow(10, ticks[i].Value))
		}
		return ticks
	})
}

func (r *Report) stepSizes() figure {
	var panels []*plot.Plot
	tallies, key := r.chains()
	for m := range r.coldMoves() {
		p := newPanel(r.moveTitle(m), "iteration")
		for i, chain := range tallies {
			move := chain.Temperatures[0].Moves[m]
			var logs []float64
			for _, size := range move.StepSizes {
				logs = append(logs, math.Log10(size))
			}
			done := min(chain.Iterations, r.Record.Plan.Warmup)
			addLine(p, along(0, float64(done)/float64(len(logs)), logs), chainColour(i, 0.85), 0.9)
		}
		if p.Y.Min <= p.Y.Max {
			logarithmic(&p.Y)
			p.X.Tick.Marker = roundTicks{most: 6, whole: true}
			panels = append(panels, p)
		}
	}
	return grid(panels, widePanel, 150, key)
}

func (r *Report) ladder() figure {
	if !r.Tempered() {
		return figure{}
	}
	title := "beta"
	if r.Temperatures[len(r.Temperatures)-1].Beta == 0 {
		title = "beta (the hottest is 0)"
	}
	betas := r.byTemperature(title, "temperature, coldest first",
		func(t framework.TemperatureTally) float64 { return math.Log10(t.Beta) })
	logarithmic(&betas.Y)
	swaps := r.byTemperature("swap rate", "colder temperature of the pair", func(t framework.TemperatureTally) float64 {
		if t.Swaps == 0 {
			return math.NaN()
		}
		return t.SwapRate
	})
	setRange(&swaps.Y, 0, 1)
	_, key := r.chains()
	return grid([]*plot.Plot{betas, swaps}, widePanel, 150, key)
}

var spareDigits = lazy.Regexp(`(\.0*\d{4})\d+`)

// Modes has a row for each of the heaviest modes that a search found, if it found several.
func (r *Report) Modes() summary.Table {
	table := summary.Table{Header: []string{"mode", "near", "share of the mass"}, Words: 2}
	var modes []framework.Mode
	if search := r.Search(); search != nil {
		modes = search.Modes
	} else if peaks := r.Peaks(); peaks != nil {
		modes = peaks.Modes
	}
	for i := 0; len(modes) > 1 && i < min(len(modes), 50); i++ {
		near := spareDigits().ReplaceAllString(modes[i].Near, "$1")
		table.Rows = append(table.Rows, []string{fmt.Sprint(i + 1), near, fmt.Sprintf("%.3g%%", 100*modes[i].Share)})
	}
	return table
}
