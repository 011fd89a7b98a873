package examples_test

import (
	"bytes"
	"testing"

	"temper.example/temper/internal/testenv"
)

func TestProposal(t *testing.T) {
	program, plugin := testenv.Build(t, "cmd/temper"), testenv.Build(t, "examples/proposal")
	check := []string{"plugin", "test", "proposal/run.toml", "--set=proposal.plugin=" + plugin}
	temper(t, check...)
	if output := execute(t, 1, program, append(check, "--set=proposal.name=multiply-wrongly")...); !bytes.Contains(output, []byte("Hastings")) {
		t.Errorf("the wrong proposal fails for another reason:\n%s", output)
	}

	// The script fails unless the ranks are uniform for all but the wrong proposal.
	python := testenv.Python(t, "numpy", "scipy")
	t.Logf("\n%s", execute(t, 0, python, "proposal/calibrate.py", "--temper", program, "--plugin", plugin, "--sets", "40"))
}
