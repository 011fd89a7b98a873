// Package lazy puts off work that a package would otherwise do at the start of every command.
package lazy

import (
	"regexp"
	"sync"
)

// Regexp compiles a pattern when it is first wanted.
func Regexp(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}
