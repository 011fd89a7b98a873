package stan

import (
	"fmt"
	"io"
	"sync"
	"time"

	"temper.example/temper/framework/stanlang"
)

const (
	mostPrinted = 200 // lines, from the density and again from the generated quantities
	// printTime is spent on running a density a second time for what it prints, since the graph prints nothing.
	printTime = time.Second
)

// printer takes the first lines that all the workers print.
type printer struct {
	io.Writer
	lock  sync.Mutex
	lines int
	spent time.Duration
}

// Write takes one line.
func (p *printer) Write(line []byte) (int, error) {
	p.lock.Lock()
	defer p.lock.Unlock()
	switch p.lines++; {
	case p.lines <= mostPrinted:
		return p.Writer.Write(line)
	case p.lines == mostPrinted+1:
		return fmt.Fprintf(p.Writer, "(print shows only its first %d lines)\n", mostPrinted)
	}
	return len(line), nil
}

// open counts some time, and reports whether there is room for more.
func (p *printer) open(spent time.Duration) bool {
	if p == nil {
		return false
	}
	p.lock.Lock()
	defer p.lock.Unlock()
	p.spent += spent
	return p.lines <= mostPrinted && p.spent < printTime
}

// startPrinting gives a printer to each part of a run that may print.
func (p *posterior) startPrinting(output io.Writer) {
	if p.prints[stanlang.TransformedParameters] || p.prints[stanlang.Model] {
		p.densityPrinter = &printer{Writer: output}
	}
	if p.prints[stanlang.GeneratedQuantities] {
		p.generated, p.generatedPrinter = nil, &printer{Writer: output}
	}
}

// printDensity shows what the density prints at x, while there is room.
func (in *instance) printDensity(x []float64) {
	if in.quiet = in.quiet || !in.densityPrinter.open(0); in.quiet {
		return
	}
	m, began := in.machine, time.Now()
	m.restart()
	m.output = in.densityPrinter
	m.try(func() {
		in.bind(m, x)
		in.runDensity(m)
	})
	m.output = nil
	in.densityPrinter.open(time.Since(began))
}
