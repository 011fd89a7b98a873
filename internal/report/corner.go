package report

import (
	"image/color"
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"

	"temper.example/temper/internal/diagnostics"
)

const (
	pageCorner                  = 8 // values, unless the user names them
	fewestChief                 = 4 // scalars, and values that the verdict names, to make a corner plot by themselves
	specksInPanel, specksInPage = 400, 30_000
)

// cornerQuantities are those that the corner plot has room for. Of many, it prefers the scalars.
func (r *Report) cornerQuantities() []*quantity {
	shown := slices.Clone(r.quantities)
	if r.Names != nil || len(shown) <= pageCorner+2 {
		return shown
	}
	if chief := slices.DeleteFunc(slices.Clone(shown), func(q *quantity) bool { return q.minor }); len(chief) >= fewestChief {
		shown = chief
	}
	return slices.DeleteFunc(shown, func(q *quantity) bool { return r.Figure == "" && q.rank >= pageCorner })
}

func (r *Report) corner() figure {
	shown := r.cornerQuantities()
	n := len(shown)
	if n < 2 {
		return figure{}
	}
	side := min(max((figureWidth-60)/vg.Length(n), 70), 220)
	panels := make([]*plot.Plot, n*n)
	var work sync.WaitGroup
	for row, y := range shown {
		work.Go(func() {
			for column, x := range shown[:row+1] {
				p := newPanel("", "")
				if column == row {
					x.addMarginal(p)
					// HideY would widen the panel.
					p.Y.Tick.Marker, p.Y.Color, p.Y.Tick.Color = plot.ConstantTicks{}, color.Transparent, color.Transparent
				} else {
					addPair(p, x, y, int(2*side), min(specksInPanel, 2*specksInPage/(n*(n-1))))
					p.Y.Tick.Marker = roundTicks{most: 4, whole: y.integer, bare: column > 0}
				}
				p.X.Min, p.X.Max = x.cornerWindow()
				p.X.Tick.Marker = roundTicks{most: 4, whole: x.integer, bare: row < n-1}
				if column == 0 && row > 0 {
					p.Y.Label.Text = y.title
				}
				panels[row*n+column] = p
			}
		})
	}
	work.Wait()
	bottom := panels[n*(n-1):]
	slant := slices.ContainsFunc(bottom, func(p *plot.Plot) bool { return crowded(p.X, side-gutter) })
	for i, p := range bottom {
		p.X.Label.Text = shown[i].title
		if slant {
			ticks := p.X.Tick.Marker.Ticks(p.X.Min, p.X.Max)
			for i := range ticks {
				ticks[i].Label += " " // or it touches its mark
			}
			p.X.Tick.Marker = plot.ConstantTicks(ticks)
			p.X.Tick.Label.Rotation, p.X.Tick.Label.XAlign, p.X.Tick.Label.YAlign = math.Pi/2, text.XRight, text.YCenter
		}
	}
	return figure{panels: panels, columns: n, width: side, height: side, key: r.runKey(), joined: true}
}

// cornerWindow leaves a margin, so that draws at a bound are not hidden by an axis.
func (q *quantity) cornerWindow() (low, high float64) {
	low, high = q.window()
	margin := (high - low) / 40
	return low - margin, high + margin
}

func zip(x, y []float64) points {
	xys := make(points, len(x))
	for i := range xys {
		xys[i] = plotter.XY{X: x[i], Y: y[i]}
	}
	return xys
}

// spreadOut gives the pooled draws, with each whole number spread evenly over its own unit.
func (v *value) spreadOut() []float64 {
	if !v.integer {
		return v.pooled
	}
	x, rng := slices.Clone(v.pooled), rand.New(rand.NewPCG(uint64(v.place), 0))
	for i := range x {
		x[i] += rng.Float64() - 0.5
	}
	return x
}

func (v *value) extent() extent {
	low, high := v.window()
	near := (high - low) / 40
	e := extent{low, high, v.integer || diagnostics.Quantile(v.sorted, 0.015) < low+near,
		v.integer || diagnostics.Quantile(v.sorted, 0.985) > high-near}
	if !e.lowWall {
		e.low -= near
	}
	if !e.highWall {
		e.high += near
	}
	return e
}

// pairDensity gives the draws of two values, and their density unless they are too few.
func pairDensity(x, y *value, finest int) (points, *density) {
	// A long autocorrelation is mostly that of the jumps between modes, within which the draws say more.
	const fewest, mostRepeats = 100, 4
	xys := zip(x.spreadOut(), y.spreadOut())
	if len(xys) < fewest {
		return xys, nil
	}
	repeats := 1.0
	for _, v := range []*value{x, y} {
		if v.ess > 0 {
			repeats = min(max(repeats, float64(len(xys))/v.ess), mostRepeats)
		}
	}
	return xys, newDensity(xys, x.extent(), y.extent(), repeats, min(finest, 300))
}

func addPair(p *plot.Plot, x, y *quantity, finest, mostSpecks int) {
	for run, xs := range x.runs {
		ys := y.runs[run]
		if xs == nil || ys == nil {
			continue
		}
		xys, d := pairDensity(xs, ys, finest)
		outer, inner, edge, dots := color.Color(pale), color.Color(mid), color.Color(mid), color.Color(faint)
		if len(x.runs) > 1 {
			outer, inner, edge, dots = chainColour(run, 0.2), chainColour(run, 0.4), chainColour(run, 1), chainColour(run, 1)
		}
		var regions []plot.Plotter
		if d != nil {
			outside := d.level(0.95)
			xys = slices.DeleteFunc(xys, func(p plotter.XY) bool { return d.at(p) > outside || len(x.runs) > 1 })
			regions = []plot.Plotter{shapes{d.region(0.95), outer, edge}, shapes{d.region(0.68), inner, edge}}
		}
		p.Add(specks{pick(xys, mostSpecks), dots, 0.8})
		p.Add(regions...)
		if len(x.runs) == 1 {
			p.Add(specks{pick(zip(xs.divergent, ys.divergent), mostSpecks), alarm, 2.4})
		}
	}
	p.Add(crosshair{x.truth, y.truth})
	p.Y.Min, p.Y.Max = y.cornerWindow()
}
