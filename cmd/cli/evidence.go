package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/evidence"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/store/shards"
	"temper.example/temper/internal/summary"
)

func evidenceCommand(registry *framework.Registry) *cobra.Command {
	job, asJSON := run.Job{Registry: registry}, false
	command := &cobra.Command{
		Use:   "evidence DIR",
		Short: "Give a finished run's evidence, log Z, with its error",
		Long: `Give log Z and its standard error. Unless the sampler gave them already, they are worked out by
bridge sampling, which calls the model, and kept with the run. That needs a normalised prior and a
run that has converged.`,
		Example: `  temper evidence fit.run
  temper evidence fit.run --json | jq .log_z`,
		RunE: func(c *cobra.Command, args []string) error {
			s, err := summariseWithEvidence(c, job, args[0], false)
			if err != nil {
				return err
			}
			return writeResult(c, s.EvidenceReport(), asJSON)
		},
	}
	addJSONFlag(command, &asJSON)
	addWorkersFlag(command, &job)
	return command
}

// summariseWithEvidence also finds, if asked, what the run observed.
func summariseWithEvidence(c *cobra.Command, job run.Job, dir string, observed bool) (*summary.Summary, error) {
	stored, err := shards.Open(dir)
	if err != nil {
		return nil, err
	}
	defer stored.Close()
	s, err := summary.Of(stored, diagnostics.Thorough)
	if err != nil {
		return nil, err
	}
	ctx, stop := untilSignal(c)
	defer stop()
	job.Log, job.Quiet = c.ErrOrStderr(), true
	if err := evidence.Complete(ctx, job, stored, s); err != nil || !observed || s.Record.Observed != nil {
		return s, err
	}
	if s.Record.Observed, err = run.Observed(ctx, job, stored); err != nil {
		return nil, fmt.Errorf("finding what %s observes: %w", dir, err)
	}
	return s, nil
}
