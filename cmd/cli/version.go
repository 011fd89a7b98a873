package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"

	"temper.example/temper/internal/store"
	"temper.example/temper/internal/store/hdf5"
	"temper.example/temper/internal/version"
)

func versionCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "version",
		Short:   "Identify this build",
		Long:    "Print temper's version and commit, the run format that it writes, and what it was built with.",
		Example: "  temper version",
		RunE: func(c *cobra.Command, _ []string) error {
			library, err := hdf5.Version()
			if err != nil {
				return err
			}
			_, err = fmt.Fprintf(c.OutOrStdout(), "temper %s\nrun format %d, HDF5 %s, %s %s/%s\n",
				version.String(), store.Format, library, runtime.Version(), runtime.GOOS, runtime.GOARCH)
			return err
		},
	}
}
