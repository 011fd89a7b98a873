package summary

import (
	"io"
	"strings"

	"github.com/mattn/go-runewidth"

	"temper.example/temper/internal/humanize"
)

// WriteText writes the summary for a person to read. Unless all is set, long vectors are abridged.
func (s *Summary) WriteText(out io.Writer, all bool) error {
	w := new(strings.Builder)
	humanize.Paragraph(w, "", s.Outline())
	if s.Draws > 0 {
		s.writeValues(w, all)
	}
	s.Proposals().write(w)
	s.Ladder().write(w)
	for i, fact := range s.Facts() {
		if i == 0 {
			w.WriteByte('\n')
		}
		humanize.Paragraph(w, fact.Name+": ", fact.Text)
	}
	w.WriteByte('\n')
	humanize.Paragraph(w, "", s.Headline())
	for _, finding := range s.Findings {
		if finding.Serious {
			humanize.Paragraph(w, "  ! ", finding.String())
		} else {
			humanize.Paragraph(w, "  - ", finding.String())
		}
	}
	_, err := io.WriteString(out, w.String())
	return err
}

func (s *Summary) writeValues(w *strings.Builder, all bool) {
	limit := Abridgement{Entries: 12, Rows: 100}
	if all {
		limit = Abridgement{}
	}
	s.Estimates(limit).write(w)
	s.writeSensitivities(w, all)
}

func (t Table) String() string {
	w := new(strings.Builder)
	t.write(w)
	return w.String()
}

// write sets the table after a blank line: words to the left, and numbers to the right.
func (t Table) write(w *strings.Builder) {
	if len(t.Rows) == 0 {
		return
	}
	rows := append([][]string{t.Header}, t.Rows...)
	widths := make([]int, len(t.Header))
	for _, row := range rows {
		for i := 0; len(row) > 1 && i < len(row); i++ {
			widths[i] = max(widths[i], runewidth.StringWidth(row[i]))
		}
	}
	w.WriteByte('\n')
	for _, row := range rows {
		line := ""
		for i, cell := range row {
			padding := strings.Repeat(" ", max(widths[i]-runewidth.StringWidth(cell), 0))
			if i < t.Words {
				line += cell + padding + "  "
			} else {
				line += padding + cell + "  "
			}
		}
		w.WriteString(strings.TrimRight(line, " ") + "\n")
	}
}

// writeWarned ends a text with its warnings.
func writeWarned(out io.Writer, w *strings.Builder, warnings []string) error {
	for _, warning := range warnings {
		humanize.Paragraph(w, "  ! ", warning)
	}
	_, err := io.WriteString(out, strings.TrimPrefix(w.String(), "\n"))
	return err
}
