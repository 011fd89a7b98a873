package report

import (
	"strings"
	"unicode"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgpdf"
)

// outlinedPDF draws text beyond ASCII, such as θ, as shapes: vgpdf would garble it.
type outlinedPDF struct{ *vgpdf.Canvas }

func (c outlinedPDF) FillString(face font.Face, at vg.Point, text string) {
	if !strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
		c.Canvas.FillString(face, at, text)
		return
	}
	const em = 1024
	scale := face.Font.Size / em / 64
	point := func(p fixed.Point26_6) vg.Point {
		return vg.Point{X: at.X + vg.Length(p.X)*scale, Y: at.Y - vg.Length(p.Y)*scale}
	}
	for _, letter := range text {
		// A letter that the font lacks is drawn as its box, and one that it cannot load as a gap.
		glyph, _ := face.Face.GlyphIndex(nil, letter)
		segments, _ := face.Face.LoadGlyph(nil, glyph, fixed.I(em), nil)
		var path vg.Path
		var last vg.Point
		for _, s := range segments {
			a, b := point(s.Args[0]), point(s.Args[1])
			switch s.Op {
			case sfnt.SegmentOpMoveTo:
				path.Move(a)
			case sfnt.SegmentOpLineTo:
				path.Line(a)
			default: // TrueType's only curve is the quadratic, and PDF's is the cubic
				path.CubeTo(last.Add(a.Sub(last).Scale(2.0/3)), b.Add(a.Sub(b).Scale(2.0/3)), b)
				a = b
			}
			last = a
		}
		if len(path) > 0 {
			c.Fill(path)
		}
		at.X += face.Width(string(letter))
	}
}
