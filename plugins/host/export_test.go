package host

import (
	"testing"
	"time"
)

// CountEveryCallAsQuick takes the clock out of the choice of where chains run.
func CountEveryCallAsQuick(t *testing.T) {
	usual := slowCalls
	slowCalls = [2]time.Duration{time.Minute, time.Minute}
	t.Cleanup(func() { slowCalls = usual })
}
