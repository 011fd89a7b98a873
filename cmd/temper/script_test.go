package main

import (
	"errors"
	"os/exec"
	"strconv"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"temper.example/temper/internal/testenv"
)

// In a script, `temper CODE ARGS...` runs the real binary and checks its exit code.
func TestScripts(t *testing.T) {
	t.Parallel()
	binary := testenv.Build(t, "cmd/temper")
	testscript.Run(t, testscript.Params{
		Dir: "testdata/scripts",
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"temper": func(ts *testscript.TestScript, _ bool, args []string) {
				code := 0
				err := ts.Exec(binary, args[1:]...)
				if exit, ok := errors.AsType[*exec.ExitError](err); ok {
					code, err = exit.ExitCode(), nil
				}
				if ts.Check(err); strconv.Itoa(code) != args[0] {
					ts.Fatalf("the exit code is %d, want %s", code, args[0])
				}
			},
		},
	})
}
