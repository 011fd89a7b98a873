// Package slurm sends the shards of a run to Slurm, as a job array and a job that merges them.
package slurm

import (
	"context"
	_ "embed" // the script's template
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"text/template"

	"al.essio.dev/pkg/shellescape"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store"
)

// Job is a sharded run. Its paths are absolute, and the same on every node.
type Job struct {
	// Program is temper itself.
	Program                 string
	WorkingDir, Config, Dir string
	// Set holds values for --set, and Options further arguments for sbatch.
	Set, Options    []string
	Shards, Workers int
}

// JobsDir holds the script and the logs.
func (j Job) JobsDir() string { return filepath.Join(j.Dir, store.JobsName) }

// LogPattern is JobsDir as sbatch's --output takes it, where % begins a placeholder.
func (j Job) LogPattern() string { return strings.ReplaceAll(j.JobsDir(), "%", "%%") }

// Users' text reaches the script only through quote and command, and never a comment or a #SBATCH
// line, where quoting would not hold.
//
//go:embed job.sh.tmpl
var scriptTemplate string

// Script returns the batch script.
func (j Job) Script() (string, error) {
	if strings.Contains(j.Dir, `\`) {
		return "", framework.Invalid("", "Slurm cannot write logs under %s, since it holds a backslash; choose another directory with -o", j.Dir)
	}
	script, err := template.New("job").Funcs(template.FuncMap{
		"quote":   shellescape.Quote,
		"command": func(words ...string) string { return shellescape.QuoteCommand(words) },
	}).Parse(scriptTemplate)
	if err != nil {
		return "", err
	}
	var text strings.Builder
	err = script.Execute(&text, j)
	return text.String(), err
}

// Submit saves the script and runs it to send the jobs. What it says goes to the two writers.
func (j Job) Submit(ctx context.Context, stdout, stderr io.Writer) error {
	if _, err := exec.LookPath("sbatch"); err != nil {
		return framework.Invalid("", "sbatch is not on PATH; submit from a machine of the Slurm cluster, or see the script with --dry-run")
	}
	script, err := j.Script()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(j.JobsDir(), 0o777); err != nil {
		return err
	}
	path := filepath.Join(j.JobsDir(), "job.sh")
	if err := os.WriteFile(path, []byte(script), 0o666); err != nil {
		return err
	}
	command := exec.CommandContext(ctx, "bash", path, "submit")
	command.Stdout, command.Stderr = stdout, stderr
	if err := command.Run(); err != nil {
		return fmt.Errorf("sbatch did not take a job (%w); mend what it says above, and submit again", err)
	}
	return nil
}
