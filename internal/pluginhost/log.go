package pluginhost

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"temper.example/temper/internal/lazy"
)

const (
	mostHeld   = 4 << 20   // bytes kept while there is no run directory
	largestLog = 128 << 20 // a log that reaches this is set aside, in place of the last such one
	tailBytes  = 64 << 10  // bytes of output that an error chooses its lines from
)

// logFile takes what one worker's processes print. A fault in writing it never stops a run.
type logFile struct {
	name string

	mu         sync.Mutex
	dir        string
	file       *os.File
	size       int64
	held, tail []byte
}

func (l *logFile) Write(output []byte) (int, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.tail = appendBounded(l.tail, output, tailBytes)
	l.held = appendBounded(l.held, output, mostHeld)
	_ = l.flush()
	return len(output), nil
}

// appendBounded appends, keeping at least the last limit bytes and at most twice as many.
func appendBounded(kept, more []byte, limit int) []byte {
	kept = append(kept, more...)
	if len(kept) > 2*limit {
		return append(kept[:0], kept[len(kept)-limit:]...)
	}
	return kept
}

func (l *logFile) moveTo(dir string) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.dir = dir
	return l.flush()
}

func (l *logFile) flush() (err error) {
	if l.dir == "" || len(l.held) == 0 {
		return nil
	}
	if l.file == nil {
		if err := l.open(); err != nil {
			return err
		}
	}
	n, err := l.file.Write(l.held)
	l.held = l.held[:0]
	l.size += int64(n)
	if l.size >= largestLog {
		_ = l.file.Close()
		path := l.file.Name()
		l.file = nil
		return os.Rename(path, path+".old")
	}
	return err
}

func (l *logFile) open() error {
	if err := os.MkdirAll(l.dir, 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(filepath.Join(l.dir, l.name), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o666)
	if err != nil {
		return err
	}
	l.file, l.size = file, 0
	if info, err := file.Stat(); err == nil {
		l.size = info.Size()
	}
	return nil
}

// crashReport matches the first line of a Go or Python runtime's report, which says more than its last.
var crashReport = lazy.Regexp(`^(panic: |fatal error: |SIG[A-Z]+: |Fatal Python error: )`)

// takeTail returns the last lines printed since it was last called, ready to follow an error message.
func (l *logFile) takeTail() string {
	const mostLines, longestLine, beforeReport = 30, 200, 10
	l.mu.Lock()
	defer l.mu.Unlock()
	tail := strings.TrimSpace(strings.ToValidUTF8(string(l.tail), "?"))
	l.tail = l.tail[:0]
	if tail == "" {
		return ""
	}
	lines := slices.DeleteFunc(strings.Split(tail, "\n"), func(line string) bool {
		return line == "" || strings.HasPrefix(line, `  File "/proc/`) // the adapter's own frames
	})
	first := len(lines) - mostLines
	if report := slices.IndexFunc(lines, crashReport().MatchString); report >= 0 {
		first = min(first, report-beforeReport)
	}
	lines = lines[max(first, 0):]
	text := "; its last output was:"
	for _, line := range lines[:min(len(lines), mostLines)] {
		text += fmt.Sprintf("\n    %.*s", longestLine, line)
	}
	return text
}

func (l *logFile) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.file.Close()
	l.file = nil
}
