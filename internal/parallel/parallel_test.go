package parallel

import (
	"fmt"
	"slices"
	"testing"
)

func TestTheFirstFailureIsReportedWhateverTheWorkers(t *testing.T) {
	for _, workers := range []int{1, 3, 200} {
		done := make([]bool, 100)
		err := For(t.Context(), workers, len(done), func(_, task int) error {
			done[task] = true
			if task >= 40 {
				return fmt.Errorf("task %d", task)
			}
			return nil
		})
		if fmt.Sprint(err) != "task 40" || slices.Contains(done[:40], false) || workers == 1 && done[41] {
			t.Errorf("%d workers gave %v, having done %v", workers, err, done)
		}
	}
}
