// Package progress shows how a run is going: as a bar on a terminal, and as occasional plain lines
// anywhere else. A run that ends before the first display is due shows nothing and starts nothing.
package progress

import (
	"fmt"
	"io"
	"os"
	"sync"
	"time"

	"golang.org/x/term"
)

// State is a moment in a run.
type State struct {
	// Phase is a word such as "warm-up". The time left is judged from the pace within the phase.
	Phase string
	// Done counts iterations, of at most Total. Total is 0 if there is no such limit.
	Done, Total int
	// Calls, if set, counts model calls, which then measure a phase of unknown length.
	Calls int
	// Warmup is the number of iterations that must be done before a target can be met.
	Warmup int
	// Acceptance is that of the coldest temperature, or NaN.
	Acceptance  float64
	Divergences int
	// ESS is 0 while it is not known, and TargetESS if there is no target.
	ESS, TargetESS float64
	// Deadline, if set, is when the time limit stops the run.
	Deadline time.Time
}

const (
	firstBar, barInterval = 300 * time.Millisecond, 150 * time.Millisecond
	// Plain lines come ever less often, so that the log of a long job stays short.
	firstLine, longestLineInterval = 2 * time.Second, 5 * time.Minute
)

// Display shows a run's progress. Its methods are safe for concurrent use.
type Display struct {
	out             io.Writer
	quiet, terminal bool
	now             func() time.Time

	mutex   sync.Mutex
	due     time.Time
	started time.Time
	pace    pace
	bar     *bar
}

// Relay leads to a program that shows the bar itself. Each frame is a line that begins with a carriage return.
type Relay struct{ io.Writer }

// New returns a display on out, which is normally standard error. A quiet one shows no progress.
func New(out io.Writer, quiet bool) *Display {
	if _, relayed := out.(Relay); relayed {
		return newDisplay(out, quiet, true, time.Now)
	}
	file, ok := out.(*os.File)
	return newDisplay(out, quiet, ok && os.Getenv("TERM") != "dumb" && term.IsTerminal(int(file.Fd())), time.Now)
}

func newDisplay(out io.Writer, quiet, terminal bool, now func() time.Time) *Display {
	d := &Display{out: out, quiet: quiet, terminal: terminal, now: now, started: now()}
	d.due = d.started.Add(firstLine)
	if terminal {
		d.due = d.started.Add(firstBar)
	}
	return d
}

// Due reports whether [Display.Show] would show anything now, so that costly figures can wait for it.
func (d *Display) Due() bool {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	return !d.quiet && !d.now().Before(d.due)
}

// Show notes the state, and shows it if that is due. It is cheap enough to call at every snapshot,
// which lets even the first display give the time left.
func (d *Display) Show(state State) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	now := d.now()
	d.pace.note(state, now)
	if d.quiet || now.Before(d.due) {
		return
	}
	v := d.pace.view(state, now)
	if !d.terminal {
		elapsed := now.Sub(d.started)
		fmt.Fprintln(d.out, v.line(elapsed))
		d.due = now.Add(min(max(elapsed/2, firstLine), longestLineInterval))
		return
	}
	d.due = now.Add(barInterval)
	if relay, ok := d.out.(Relay); ok {
		relay.send(v)
		return
	}
	if d.bar == nil {
		d.bar = startBar(d.out, v)
	}
	d.bar.current.Store(&v)
}

// Write prints a message, above the bar if there is one. A quiet display prints it too.
func (d *Display) Write(message []byte) (int, error) {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bar != nil {
		return d.bar.container.Write(message)
	}
	return d.out.Write(message)
}

// Close removes the bar. Later messages are still printed.
func (d *Display) Close() {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	if d.bar != nil {
		d.bar.stop()
	}
	d.bar, d.quiet = nil, true
}
