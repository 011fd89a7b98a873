package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/slurm"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/store/shards"
)

func submitCommand() *cobra.Command {
	var job slurm.Job
	var dryRun bool
	command := &cobra.Command{
		Use:   "submit CONFIG [-- SBATCH-OPTION...]",
		Short: "Send a run to Slurm",
		Long: `Send the run to Slurm as a job array, with a task for each shard, and a job that merges the shards
when all have finished. A task that is pre-empted or reaches its time limit is requeued, and goes
on from its checkpoint. Submitting again continues the same shards, or extends them.

A model with pool = "mpi" goes as one MPI job instead, with a task for each worker and one for temper.

The shards, the script and the logs go under the run's directory, which every node must see.
Options after -- go to sbatch, for both jobs.`,
		Example: `  temper submit fit.toml --dry-run
  temper submit fit.toml --shards 4 --workers 8 --time 12:00:00 -- --account=astro --mem=4G
  temper submit slow.toml --set model.pool=mpi --workers 255 --nodes 4`,
		Args: func(c *cobra.Command, args []string) error {
			if dash := c.ArgsLenAtDash(); dash >= 0 {
				args = args[:dash]
			}
			return takes(1, 1)(c, args)
		},
		RunE: func(c *cobra.Command, args []string) error {
			if job.Workers < 1 || job.Workers > run.MaxWorkers || c.Flags().Changed("shards") && job.Shards < 1 {
				return framework.Invalid("", "--shards must be at least 1, and --workers from 1 to %d", run.MaxWorkers)
			}
			for _, name := range []string{"time", "partition", "nodes"} {
				if flag := c.Flag(name); flag.Changed {
					job.Options = append(job.Options, "--"+name+"="+flag.Value.String())
				}
			}
			job.Config, job.Options = args[0], append(job.Options, args[1:]...)
			if err := planSubmission(&job, c.Flags().Changed("nodes"), dryRun); err != nil {
				return err
			}
			if !dryRun {
				return job.Submit(c.Context(), c.OutOrStdout(), c.ErrOrStderr())
			}
			script, err := job.Script()
			if err == nil {
				_, err = io.WriteString(c.OutOrStdout(), script)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVarP(&job.Dir, "output", "o", "", "the run's `DIR` (default: NAME.run beside the config)")
	addSetFlag(command, &job.Set)
	addDataFlag(command, &job.Set)
	flags.IntVar(&job.Shards, "shards", 0, "split the chains into `N` tasks (default: one for each chain)")
	flags.IntVar(&job.Workers, "workers", 1, "give each shard `N` cores, or the MPI job N workers")
	flags.String("nodes", "", "spread the MPI job over `N` nodes (default: Slurm's choice)")
	flags.String("time", "", "each task's time `LIMIT`, as sbatch takes it")
	flags.String("partition", "", "the partition's `NAME`")
	flags.BoolVar(&dryRun, "dry-run", false, "print the script, and send nothing")
	return command
}

// planSubmission completes a job, and refuses what every one of its tasks would.
func planSubmission(job *slurm.Job, hasNodes, dryRun bool) error {
	c, err := config.Read(job.Config, job.Set)
	if err != nil {
		return err
	}
	job.Dir = cmp.Or(job.Dir, run.DefaultDir(job.Config))
	switch {
	case c.Model.Options["pool"] == pluginhost.MPI:
		err = planMPIJob(job, c, dryRun)
	case hasNodes:
		err = framework.Invalid("", `--nodes is for a Python model with pool = "mpi"; each shard takes one node, so use --shards`)
	default:
		err = planShards(job, c)
	}
	if err != nil {
		return err
	}
	var errs [4]error
	job.Program, errs[0] = os.Executable()
	job.WorkingDir, errs[1] = os.Getwd()
	job.Config, errs[2] = filepath.Abs(job.Config)
	job.Dir, errs[3] = filepath.Abs(job.Dir)
	return errors.Join(errs[:]...)
}

func planMPIJob(job *slurm.Job, c *config.Config, dryRun bool) error {
	switch begun, err := store.ShardsIn(job.Dir); {
	case err != nil:
		return err
	case job.Shards > 0:
		return framework.Invalid("", `a model with pool = "mpi" runs as one job; leave out --shards, and set --workers`)
	case len(begun) > 0:
		return framework.Invalid("", "%s holds shards; merge them first, or choose another directory", job.Dir)
	case dryRun:
		return nil
	}
	source, _, err := pluginhost.Split(c.Model.Options, c.Dir)
	if err == nil {
		err = source.CheckMPI()
	}
	return c.Explain(framework.Within(err, "model"))
}

func planShards(job *slurm.Job, c *config.Config) error {
	begun, seed, err := shards.Begun(job.Dir)
	if err != nil {
		return err
	}
	job.Shards = cmp.Or(job.Shards, begun, c.Chains)
	if begun > 0 && job.Shards != begun {
		return framework.Invalid("", "the run in %s was split into %d shards, not %d; leave out --shards, or choose another directory",
			job.Dir, begun, job.Shards)
	}
	if c.Seed == nil {
		if begun == 0 {
			seed = uint64(rand.Uint32())
		}
		job.Set = append(job.Set, fmt.Sprint("seed=", int64(seed)))
	}
	return run.CheckShards(run.Job{Config: job.Config, Set: job.Set, Shard: run.Shard{Index: 1, Count: job.Shards}})
}
