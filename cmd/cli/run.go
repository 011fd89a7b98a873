package cli

import (
	"context"
	"errors"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/run"
)

func runCommand(registry *framework.Registry) *cobra.Command {
	job := run.Job{Registry: registry}
	var shard string
	var priorOnly bool
	command := &cobra.Command{
		Use:   "run CONFIG",
		Short: "Start a run, or continue it",
		Long: `Start the run that CONFIG describes, or continue the one in its directory, and print the summary.
A finished run is left as it is, unless the config now asks for more draws or a tighter target.
CONFIG may also be a Stan program, whose name ends in .stan.

On SIGTERM, SIGINT, SIGUSR1 or the config's stop.time, the run saves a checkpoint and exits 85.
After that, or any kill, the same command continues it to the same draws.`,
		Example: `  temper run fit.toml
  temper run model.stan --data data.json
  temper run fit.toml -o long.run --set draws=10000
  temper run fit.toml -o careful.run --set proposal.name=nuts --set proposal.target_acceptance=0.95
  temper run fit.toml --shard 2/4`,
		RunE: func(c *cobra.Command, args []string) (err error) {
			job.Config = args[0]
			if info, err := os.Stat(job.Config); err == nil && info.IsDir() {
				return framework.Invalid("", "%s is a directory; name a config, or continue a run with `temper resume DIR`",
					job.Config)
			}
			if c.Flags().Changed("output") && job.Dir == "" {
				return framework.Invalid("", "-o is empty; name a directory, or leave it out for %s", run.DefaultDir(job.Config))
			}
			if c.Flags().Changed("shard") {
				if job.Shard, err = parseShard(shard); err != nil {
					return err
				}
			}
			if priorOnly {
				job.Set = append(job.Set, "prior_only=true")
			}
			return sample(c, job, run.Run)
		},
	}
	flags := command.Flags()
	flags.StringVarP(&job.Dir, "output", "o", "", "the run's `DIR` (default: NAME.run beside the config)")
	flags.StringVar(&shard, "shard", "", "run only share `I/N` of the chains (default directory: NAME.run/shard-I-of-N)")
	flags.BoolVar(&priorOnly, "prior-only", false,
		"leave the likelihood out, and draw from the prior (default directory: NAME.prior.run)")
	flags.StringVar(&job.InitFrom, "init-from", "", "start from the positions and tuning of the run in `DIR`")
	addSamplingFlags(command, &job)
	return command
}

func resumeCommand(registry *framework.Registry) *cobra.Command {
	job := run.Job{Registry: registry}
	command := &cobra.Command{
		Use:   "resume DIR",
		Short: "Continue a run from the config recorded in it",
		Long: `Continue the run in DIR from the config recorded there, earlier uses of --set included.
The config file is not read again, but its data and plugins are.`,
		Example: `  temper resume fit.run
  temper resume fit.run --set draws=5000`,
		RunE: func(c *cobra.Command, args []string) error {
			job.Dir = args[0]
			return sample(c, job, run.Resume)
		},
	}
	addSamplingFlags(command, &job)
	return command
}

func addConfigFlags(command *cobra.Command, job *run.Job) {
	addSetFlag(command, &job.Set)
	addDataFlag(command, &job.Set)
	addWorkersFlag(command, job)
}

func addWorkersFlag(command *cobra.Command, job *run.Job) {
	command.Flags().IntVar(&job.Workers, "workers", 0, "use at most `N` workers (default: one for each usable core)")
	command.PreRunE = func(c *cobra.Command, _ []string) error {
		if c.Flags().Changed("workers") && job.Workers < 1 {
			return errors.New("--workers must be at least 1; leave it out to use every core")
		}
		return nil
	}
}

func addSamplingFlags(command *cobra.Command, job *run.Job) {
	addConfigFlags(command, job)
	command.Flags().BoolVarP(&job.Quiet, "quiet", "q", false, "show no progress")
}

func parseShard(text string) (run.Shard, error) {
	first, second, _ := strings.Cut(text, "/")
	index, _ := strconv.Atoi(first)
	count, _ := strconv.Atoi(second)
	if index < 1 || count < index {
		return run.Shard{}, framework.Invalid("", "--shard %s: write I/N with I from 1 to N, such as 2/4", text)
	}
	return run.Shard{Index: index, Count: count}, nil
}

func sample(c *cobra.Command, job run.Job, start func(context.Context, run.Job) (*run.Result, error)) error {
	ctx, stop := untilSignal(c)
	defer stop()
	job.Summary, job.Log = c.OutOrStdout(), c.ErrOrStderr()
	_, err := start(ctx, job)
	return err
}
