package framework

import (
	"fmt"
	"runtime/debug"
)

// CatchPanic turns a panic in a model or proposal into an error with a traceback. It must be deferred.
func CatchPanic(err *error) {
	cause := recover()
	if failure, ok := cause.(*PointError); ok { // from a method that cannot return one
		*err = failure
	} else if cause != nil {
		*err = fmt.Errorf("a model or proposal panicked: %v\n%s", cause, debug.Stack())
	}
}
