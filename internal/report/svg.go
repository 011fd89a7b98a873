package report

import (
	"bytes"
	"fmt"
	"io"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"

	"temper.example/temper/internal/lazy"
)

// portableSVG is for machines that lack the font that set the text. It names fonts of the same
// metrics, and holds each text to its length in case those are missing too.
type portableSVG struct {
	*vgsvg.Canvas
	lengths []vg.Length
}

func (c *portableSVG) FillString(face font.Face, at vg.Point, text string) {
	text = strings.TrimRight(text, " ")
	c.lengths = append(c.lengths, advance(face, text))
	c.Canvas.FillString(face, at, text)
}

// The text's own angle brackets have been escaped, so these are all tags.
var textTag = lazy.Regexp(`<text [^>]*>`)

var shorterStyle = strings.NewReplacer("Liberation Sans", "Liberation Sans,Arial,Helvetica,sans-serif",
	"font-variant:normal;", "", "font-weight:normal;", "", "font-style:normal;", "")

func (c *portableSVG) WriteTo(w io.Writer) (int64, error) {
	var svg bytes.Buffer
	if _, err := c.Canvas.WriteTo(&svg); err != nil {
		return 0, err
	}
	next := -1
	n, err := w.Write(textTag().ReplaceAllFunc(svg.Bytes(), func(tag []byte) []byte {
		next++
		return fmt.Appendf(nil, `<text textLength="%.1f" lengthAdjust="spacingAndGlyphs"%s`,
			c.lengths[next], shorterStyle.Replace(string(tag[len("<text"):])))
	}))
	return int64(n), err
}
