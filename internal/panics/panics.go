// Package panics keeps a panic in a user's model or proposal from ending the program.
package panics

import (
	"fmt"
	"runtime/debug"
)

// Catch turns a panic into an error with a traceback. It must be deferred.
func Catch(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("a model or proposal panicked: %v\n%s", cause, debug.Stack())
	}
}
