package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/humanize"
	"temper.example/temper/internal/predict"
)

func predictCommand(registry *framework.Registry) *cobra.Command {
	job, path, format := predict.Job{Registry: registry}, "", ""
	formats := []string{"csv", "netcdf"}
	command := &cobra.Command{
		Use:   "predict DIR [--data FILE] [--format FORMAT] [-o FILE]",
		Short: "Write predictions, as a table or for ArviZ",
		Long: `Write a model's predictions as CSV, for the run's own data or for the rows of another file.

Each line gives the mean, sd and central interval of an observation's expected value, and then those
of a new observation. For classes, a line gives the probability of one class in one row. The row's own
cells follow. A Stan program's generated quantities are run again, and each counts as a new observation.
The same run and data always give the same file.

With --format netcdf, write a copy of the run's output that also has posterior_predictive, observed_data,
log_likelihood and log_prior, for ArviZ. That serves any model that can draw new data.`,
		Example: `  temper predict fit.run
  temper predict fit.run --data new.csv --interval 0.95 -o predictions.csv
  temper predict fit.run --format netcdf -o checks.nc`,
		PreRunE: func(*cobra.Command, []string) error { return checkInterval(job.Interval) },
		RunE: func(c *cobra.Command, args []string) error {
			switch {
			case c.Flags().Changed("draws") && (job.Draws < 2 || job.Draws > predict.MaxDraws):
				return framework.Invalid("", "--draws must be from 2 to %d, not %d", predict.MaxDraws, job.Draws)
			case path == "":
				return framework.Invalid("", "-o needs a path, or - for standard output")
			case !slices.Contains(formats, format):
				return framework.Invalid("", "there is no format %q; %s", format, framework.Suggest(format, formats))
			case format == "netcdf" && path == "-":
				return framework.Invalid("", "only csv can go to standard output; give -o a path")
			case format == "netcdf" && c.Flags().Changed("interval"):
				return framework.Invalid("", "only csv takes --interval, since netcdf holds every draw")
			}
			run, err := openWithDraws(c, args[0])
			if err != nil {
				return err
			}
			defer run.Close()
			job.Out = writingTo(c, run, path)
			job.Out.Inputs = append(job.Out.Inputs, job.Data)
			ctx, stop := untilSignal(c)
			defer stop()
			write := predict.Write
			if format == "netcdf" {
				write = predict.WriteNetCDF
			}
			result, err := write(ctx, job)
			if err == nil {
				showNotices(c, result.Notes)
				fmt.Fprintf(c.ErrOrStderr(), "Wrote %s, from %s, to %s.\n",
					humanize.Count(result.Lines, "prediction"), humanize.Count(result.Draws, "draw"), result.Place)
			}
			return err
		},
	}
	flags := command.Flags()
	flags.StringVar(&job.Data, "data", "", "the `FILE` of rows to predict for (default: the run's own data)")
	flags.StringVarP(&path, "output", "o", "-", "the `FILE` to write; - is standard output")
	flags.Float64Var(&job.Interval, "interval", 0.9, "the `PROBABILITY` inside each interval")
	flags.IntVar(&job.Draws, "draws", 0, "use about `N` of the draws, evenly spaced (default: up to 4000, or for netcdf all)")
	flags.StringVar(&format, "format", "csv", "the `FORMAT`: csv or netcdf")
	completeFlag(command, "format", formats)
	return command
}
