package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/export"
)

func exportCommand() *cobra.Command {
	var names []string
	for _, format := range export.Formats {
		names = append(names, format.Name)
	}
	var name, path, labels string
	var independent bool
	command := &cobra.Command{
		Use:   "export DIR --format FORMAT -o PATH",
		Short: "Write the draws for another tool",
		Long: `Write a run's draws in another format. A live or stopped run gives those of its last checkpoint.

  netcdf       a file like posterior.nc, for ArviZ
  csv          a line for each draw, at full precision; -o - is standard output
  stan-csv     CmdStan's files, one for each chain: PATH/chain_1.csv, ..., or fit_1.csv, ... for -o fit.csv
  getdist      PATH_1.txt, PATH_2.txt, ..., PATH.paramnames and PATH.ranges
  tensorboard  a folder of event files: energies, acceptance and tree depth, by chain`,
		Example: `  temper export fit.run --format csv -o draws.csv
  temper export fit.run --format getdist -o chains/fit --independent`,
		RunE: func(c *cobra.Command, args []string) error {
			i := slices.Index(names, name)
			switch {
			case name == "" || path == "":
				return framework.Invalid("", "export needs a format and a path, as in --format csv -o draws.csv")
			case i < 0:
				return framework.Invalid("", "there is no format %q; %s", name, framework.Suggest(name, names))
			case labels != "" && name != "getdist":
				return framework.Invalid("", "only getdist takes --labels")
			case path == "-" && name != "csv":
				return framework.Invalid("", "only csv can go to standard output; give -o a path")
			}
			return exportRun(c, args[0], export.Formats[i], path, labels, independent)
		},
	}
	flags := command.Flags()
	flags.StringVar(&name, "format", "", "the `FORMAT`: netcdf, csv, stan-csv, getdist or tensorboard")
	flags.StringVarP(&path, "output", "o", "", "the `PATH` to write")
	flags.BoolVar(&independent, "independent", false, "keep one draw in each autocorrelation length")
	flags.StringVar(&labels, "labels", "", "for getdist, "+labelsHelp)
	completeFlag(command, "format", names)
	return command
}

func exportRun(c *cobra.Command, dir string, format export.Format, path, labels string, independent bool) error {
	run, err := openWithDraws(c, dir)
	if err != nil {
		return err
	}
	defer run.Close()
	job, spacing := writingTo(c, run, path), ""
	if format.Name == "getdist" {
		if job.Labels, err = labelsOf(c, labels, run); err != nil {
			return err
		}
		job.Inputs = append(job.Inputs, labels)
	}
	if independent {
		if job.Step, err = export.IndependentStep(run); err != nil {
			return err
		}
		spacing = fmt.Sprintf(", one in every %d,", job.Step)
	}
	ctx, stop := untilSignal(c) // so that an interrupted export removes its half-written file
	defer stop()
	place, err := format.Write(ctx, job)
	if err != nil {
		return err
	}
	fmt.Fprintf(c.ErrOrStderr(), "Wrote %d × %d draws%s to %s.\n", run.Series(), job.Draws(), spacing, place)
	return nil
}
