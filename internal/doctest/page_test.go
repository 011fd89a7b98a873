package doctest

import (
	"bytes"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/text"

	"temper.example/temper/internal/testenv"
)

// page is what can be checked in one Markdown file.
type page struct {
	path    string
	blocks  []block
	spans   []string
	links   []string
	anchors []string
}

type block struct {
	line           int
	language, text string
	marks          map[string]string
}

func (b block) is(mark string) bool {
	_, marked := b.marks[mark]
	return marked
}

func readPage(t *testing.T, path string) page {
	source, err := os.ReadFile(path)
	must(t, err)
	p := page{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	must(t, ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if entering {
			p.note(node, source)
		}
		return ast.WalkContinue, nil
	}))
	return p
}

func (p *page) note(node ast.Node, source []byte) {
	switch n := node.(type) {
	case *ast.FencedCodeBlock:
		b := block{line: 1 + bytes.Count(source[:n.Pos()], []byte("\n")), text: string(n.Lines().Value(source)), marks: map[string]string{}}
		if n.Info != nil {
			words := strings.Fields(string(n.Info.Value(source)))
			b.language = words[0]
			for _, word := range words[1:] {
				mark, value, _ := strings.Cut(word, "=")
				b.marks[mark] = value
			}
		}
		p.blocks = append(p.blocks, b)
	case *ast.CodeBlock:
		p.blocks = append(p.blocks, block{line: 1 + bytes.Count(source[:n.Lines().At(0).Start], []byte("\n"))})
	case *ast.CodeSpan:
		p.spans = append(p.spans, plainText(n, source))
	case *ast.Link:
		p.links = append(p.links, string(n.Destination))
	case *ast.Image:
		p.links = append(p.links, string(n.Destination))
	case *ast.Heading:
		p.addAnchor(plainText(n, source))
	}
}

func plainText(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return string(leaf.Value(source))
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += plainText(child, source)
	}
	return all
}

var punctuation = regexp.MustCompile(`[^\pL\pN_ -]`)

// addAnchor names a heading as GitHub does.
func (p *page) addAnchor(heading string) {
	name := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
	anchor := name
	for n := 1; slices.Contains(p.anchors, anchor); n++ {
		anchor = name + "-" + strconv.Itoa(n)
	}
	p.anchors = append(p.anchors, anchor)
}

func eachPage(t *testing.T, test func(*testing.T, page)) {
	top, _ := filepath.Glob(filepath.Join(testenv.Root(), "*.md"))
	docs, _ := filepath.Glob(filepath.Join(testenv.Root(), "docs", "*.md"))
	if len(docs) == 0 {
		t.Fatal("there are no pages")
	}
	for _, path := range append(top, docs...) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			t.Parallel()
			test(t, readPage(t, path))
		})
	}
}

func TestLinksResolve(t *testing.T) {
	eachPage(t, func(t *testing.T, p page) {
		for _, link := range p.links {
			address, err := url.Parse(link)
			must(t, err)
			if address.IsAbs() {
				continue
			}
			target := p.path
			if address.Path != "" {
				target = filepath.Join(filepath.Dir(p.path), address.Path)
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s leads to no file", link)
			} else if address.Fragment != "" && !slices.Contains(readPage(t, target).anchors, address.Fragment) {
				t.Errorf("%s leads to no heading", link)
			}
		}
	})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
