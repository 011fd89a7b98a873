package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/google/renameio/v2"
	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/report"
	"temper.example/temper/internal/responses"
	"temper.example/temper/internal/run"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/store/shards"
)

// reportJob is what the command line asks of a report.
type reportJob struct {
	report.Options
	source       responses.Source
	path, labels string
}

func reportCommand(registry *framework.Registry) *cobra.Command {
	job := reportJob{source: responses.Source{Registry: registry}}
	command := &cobra.Command{
		Use:   "report DIR...",
		Short: "Draw a run as one HTML page, or save one of its figures",
		Long: `Write DIR/report.html: the verdict, the fit to the data, the estimates, the figures and the config, in
one file that needs no network. DIR may be a live run or a folder of shards. The figures corner and
marginals can show several runs together.

Figures: ` + strings.Join(report.Figures(), ", ") + ".",
		Example: `  temper report regression.run
  temper report regression.run --figure corner --param sigma --param 'beta[2]' -o corner.pdf
  temper report old.run new.run --figure corner --labels paper.toml -o both.pdf`,
		RunE: func(c *cobra.Command, args []string) error {
			name := "report.html"
			if job.Figure != "" {
				name = job.Figure + ".svg"
			}
			job.path = cmp.Or(job.path, filepath.Join(args[0], name))
			if err := job.write(c, args); err != nil {
				return err
			}
			_, err := fmt.Fprintln(c.OutOrStdout(), job.path)
			return err
		},
	}
	flags := command.Flags()
	flags.StringVarP(&job.path, "output", "o", "", "write to `PATH`; a figure's must end in .svg, .png or .pdf")
	flags.StringVar(&job.Figure, "figure", "", "write only the figure with this `NAME` (default path: DIR/NAME.svg)")
	flags.StringArrayVar(&job.Names, "param", nil, "draw the variable or entry with this `NAME`; may be repeated")
	flags.StringVar(&job.labels, "labels", "", labelsHelp)
	flags.StringArrayVar(&job.Legend, "legend", nil, "call a run by this `NAME` in a figure of several; give it once for each")
	flags.BoolVar(&job.source.Plugins, "plugins", false, "start the model's plugin, if it has one, to check the fit")
	completeFlag(command, "figure", report.Figures())
	return command
}

func (job reportJob) write(c *cobra.Command, dirs []string) (err error) {
	path := job.path
	job.Format = strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if job.Figure == "" && job.Format != "html" && job.Format != "htm" {
		return framework.Invalid("", "%s: the page's file must end in .html; for an image, add --figure NAME", path)
	}
	if err := job.Check(len(dirs)); err != nil {
		return err
	}
	var runs []*store.Run
	for _, dir := range dirs {
		run, err := shards.Open(dir)
		if err != nil {
			return err
		}
		defer run.Close()
		runs = append(runs, run)
	}
	if job.Labels, err = labelsOf(c, job.labels, runs...); err != nil {
		return err
	}
	r, err := report.New(job.Options, runs...)
	if err != nil {
		return err
	}
	if job.source.Run = runs[0]; r.Draws > 0 && (job.Figure == "" || job.Figure == "fit") {
		sampled, err := responses.Sample(c.Context(), job.source, report.FitValues, report.FitDraws)
		switch {
		case errors.Is(err, run.ErrPlugin):
			r.NoFit = "the model runs as a plugin; to let the report start it, add --plugins"
		case err != nil && job.Figure == "" && !job.source.Plugins && runs[0].Record.Identity["model.data"] == "":
			// There is nothing to fit.
		case err != nil: // the rest of the page needs neither the model nor the data
			r.NoFit = strings.TrimSuffix(err.Error(), ".")
		default:
			r.CheckFit(sampled)
		}
	}
	var file bytes.Buffer
	if err := r.Write(&file); err != nil {
		return err
	}
	showNotices(c, r.Notices)
	if err := renameio.WriteFile(path, file.Bytes(), 0o666, renameio.WithTempDir(filepath.Dir(path))); err != nil {
		return fmt.Errorf("cannot write %s (%w); choose another place with -o", path, cmp.Or(errors.Unwrap(err), err))
	}
	return nil
}
