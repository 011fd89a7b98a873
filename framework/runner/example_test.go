package runner_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"temper.example/temper/cmd/cli"
	"temper.example/temper/framework/runner"
)

func ExampleRun() {
	folder, err := os.MkdirTemp("", "temper")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	job := runner.Job{Registry: cli.Builtins(), Config: filepath.Join(folder, "fit.toml")}
	const config = `
draws = 100
model = { name = "gaussian", mean = [2.0] }
params.x = "normal(0, 10)"
`
	if err := os.WriteFile(job.Config, []byte(config), 0o644); err != nil {
		fmt.Println(err)
		return
	}
	// The second run extends the chains of the first.
	for _, job.Set = range [][]string{nil, {"draws=250"}} {
		result, err := runner.Run(context.Background(), job)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%s: %d chains %s\n", filepath.Base(result.Dir), len(result.Tallies), result.Reason)
	}
	// Output:
	// fit.run: 4 chains took all 100 draws
	// fit.run: 4 chains took all 250 draws
}
