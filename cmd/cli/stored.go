package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"temper.example/temper/framework"
	"temper.example/temper/internal/config"
	"temper.example/temper/internal/diagnostics"
	"temper.example/temper/internal/store"
	"temper.example/temper/internal/summary"
)

func summarise(dirs ...string) (*summary.Summary, error) {
	run, err := store.Open(dirs...)
	if err != nil {
		return nil, err
	}
	defer run.Close()
	return summary.Of(run, diagnostics.Thorough)
}

// openWithDraws opens a run that has kept some draws, and shows its notices.
func openWithDraws(c *cobra.Command, dir string) (*store.Run, error) {
	run, err := store.Open(dir)
	if err != nil {
		return nil, err
	}
	showNotices(c, run.Notices)
	if run.Rows(store.Kept) == 0 {
		defer run.Close()
		return nil, framework.Invalid("", "%s has no draws yet; try again once a checkpoint has followed its warm-up", dir)
	}
	return run, nil
}

// inputsOf lists a run's config, data and plugins, where the record last saw them.
func inputsOf(record store.Record) []string {
	inputs := []string{record.ConfigPath}
	if c, err := config.Parse(record.ConfigPath, filepath.Dir(record.ConfigPath), record.Config, nil); err == nil {
		for _, file := range append(c.Files(), c.Data) {
			inputs = append(inputs, c.Path(file))
		}
	}
	return inputs
}

func showNotices(c *cobra.Command, notices []string) {
	for _, notice := range notices {
		fmt.Fprintln(c.ErrOrStderr(), "temper:", notice)
	}
}
