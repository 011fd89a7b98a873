package report

import (
	"image/color"
	"math"
	"slices"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// points may hold numbers that are not finite, which are not drawn.
type points []plotter.XY

func (xys points) finite() plotter.XYs {
	var kept plotter.XYs
	for _, p := range xys {
		if !notFinite(p.X) && !notFinite(p.Y) {
			kept = append(kept, p)
		}
	}
	return kept
}

// along spaces heights evenly from first.
func along(first, step float64, heights []float64) points {
	xys := make(points, len(heights))
	for i, y := range heights {
		xys[i] = plotter.XY{X: first + float64(i)*step, Y: y}
	}
	return xys
}

func addLine(p *plot.Plot, xys points, colour color.Color, width vg.Length) {
	if kept := xys.finite(); len(kept) > 0 {
		p.Add(&plotter.Line{XYs: kept, LineStyle: draw.LineStyle{Color: colour, Width: width}})
	}
}

func addDottedLine(p *plot.Plot, xys points, colour color.Color) {
	addLine(p, xys, colour, 1)
	if kept := xys.finite(); len(kept) > 0 && len(kept) <= 64 {
		p.Add(&plotter.Scatter{XYs: kept, GlyphStyle: draw.GlyphStyle{Color: colour, Radius: 2.2, Shape: draw.CircleGlyph{}}})
	}
}

// addRule draws a dashed level line.
func addRule(p *plot.Plot, from, to, level float64) {
	p.Add(&plotter.Line{XYs: plotter.XYs{{X: from, Y: level}, {X: to, Y: level}},
		LineStyle: draw.LineStyle{Color: ink, Width: 0.6, Dashes: []vg.Length{3, 2}}})
}

// shapes fills polygons as one path, which keeps a file small. edge may be nil.
type shapes struct {
	polygons     []points
	colour, edge color.Color
}

func (s shapes) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var path vg.Path
	for _, polygon := range s.polygons {
		corners := make([]vg.Point, len(polygon))
		for i, corner := range polygon {
			corners[i] = vg.Point{X: x(corner.X), Y: y(corner.Y)}
		}
		path.Move(coarse(corners[0].X, corners[0].Y))
		for _, corner := range simplify(corners) {
			path.Line(coarse(corner.X, corner.Y))
		}
		path.Close()
	}
	if len(path) == 0 {
		return
	}
	c.SetColor(s.colour)
	c.Fill(path)
	stroke(c, path, s.edge, 0.4)
}

// simplify gives the corners of a line, after its first, that can be seen (Douglas and Peucker).
func simplify(line []vg.Point) []vg.Point {
	const visible = 0.08
	first, last := line[0], line[len(line)-1]
	farthest, distance := 0, visible
	for i := 1; i < len(line)-1; i++ {
		way, to := last.Sub(first), line[i].Sub(first)
		share := min(max(to.Dot(way)/max(way.Dot(way), 1e-9), 0), 1)
		if off := to.Sub(way.Scale(share)); math.Sqrt(float64(off.Dot(off))) > distance {
			farthest, distance = i, math.Sqrt(float64(off.Dot(off)))
		}
	}
	if farthest == 0 {
		return []vg.Point{last}
	}
	return append(simplify(line[:farthest+1]), simplify(line[farthest:])...)
}

// crosshair marks true values with lines across a panel. Either may be NaN.
type crosshair plotter.XY

func (h crosshair) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	style := draw.LineStyle{Color: ink, Width: 0.8, Dashes: []vg.Length{4, 2}}
	if at := x(h.X); c.ContainsX(at) {
		c.StrokeLine2(style, at, c.Min.Y, at, c.Max.Y)
	}
	if at := y(h.Y); c.ContainsY(at) {
		c.StrokeLine2(style, c.Min.X, at, c.Max.X, at)
	}
}

// strokes draws separate straight lines as one path. They must lie in range.
type strokes struct {
	ends   points
	colour color.Color
	width  vg.Length
}

func (s strokes) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var path vg.Path
	for pair := range slices.Chunk(s.ends, 2) {
		path.Move(coarse(x(pair[0].X), y(pair[0].Y)))
		path.Line(coarse(x(pair[1].X), y(pair[1].Y)))
	}
	stroke(c, path, s.colour, s.width)
}

func stroke(c draw.Canvas, path vg.Path, colour color.Color, width vg.Length) {
	if len(path) > 0 && colour != nil {
		c.SetLineStyle(draw.LineStyle{Color: colour, Width: width})
		c.Stroke(path)
	}
}

func (s strokes) DataRange() (left, right, bottom, top float64) {
	return plotter.XYRange(plotter.XYs(s.ends))
}

// interval is a range and its middle, at some place on the other axis.
type interval struct{ place, low, middle, high float64 }

type intervals []interval

// add draws the intervals level or upright, each with a dot at its middle.
func (is intervals) add(p *plot.Plot, level bool, line, dot color.Color) {
	var ends, middles points
	at := func(place, x float64) plotter.XY {
		if level {
			return plotter.XY{X: x, Y: place}
		}
		return plotter.XY{X: place, Y: x}
	}
	for _, i := range is {
		if !notFinite(i.place + i.low + i.high) {
			ends, middles = append(ends, at(i.place, i.low), at(i.place, i.high)), append(middles, at(i.place, i.middle))
		}
	}
	width := vg.Length(min(120/float64(len(is)), 2))
	p.Add(strokes{ends, line, max(width, 0.6)}, specks{middles, dot, 1.8 * max(width, 0.6)})
}

// coarse rounds to what can be seen, which takes fewer digits.
func coarse(x, y vg.Length) vg.Point {
	return vg.Point{X: vg.Length(math.Round(float64(x)*10) / 10), Y: vg.Length(math.Round(float64(y)*10) / 10)}
}

// specks draws each point that is in range as a small square, all in one path.
type specks struct {
	xys    points
	colour color.Color
	size   vg.Length
}

func (s specks) Plot(c draw.Canvas, p *plot.Plot) {
	x, y := p.Transforms(&c)
	var path vg.Path
	for _, point := range s.xys {
		if at := (vg.Point{X: x(point.X), Y: y(point.Y)}); c.Contains(at) {
			path.Move(coarse(at.X-s.size/2, at.Y))
			path.Line(coarse(at.X+s.size/2, at.Y))
		}
	}
	stroke(c, path, s.colour, s.size)
}

// histogram holds the share of draws in each of some equal bins, over their width.
type histogram struct {
	low, width float64
	heights    []float64
}

func newHistogram(x []float64, low, high float64, bins int) histogram {
	h := histogram{low, (high - low) / float64(bins), make([]float64, bins)}
	for _, value := range x {
		if value >= low && value <= high {
			h.heights[min(int((value-low)/h.width), bins-1)] += 1 / (float64(len(x)) * h.width)
		}
	}
	return h
}

// outline follows the tops of the bins between two places.
func (h histogram) outline(from, to float64) points {
	var xys points
	for i, height := range h.heights {
		if left, right := max(h.low+float64(i)*h.width, from), min(h.low+float64(i+1)*h.width, to); left < right {
			xys = append(xys, plotter.XY{X: left, Y: height}, plotter.XY{X: right, Y: height})
		}
	}
	return xys
}

// fill shades the bins between two places.
func (h histogram) fill(p *plot.Plot, from, to float64, colour color.Color) {
	if top := h.outline(from, to); len(top) > 0 {
		p.Add(shapes{[]points{append(top, plotter.XY{X: top[len(top)-1].X}, plotter.XY{X: top[0].X})}, colour, nil})
	}
}
