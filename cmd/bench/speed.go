package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
)

func findConfigs(paths []string) (configs []string) {
	for _, path := range paths {
		if strings.HasSuffix(path, ".toml") {
			configs = append(configs, path)
		}
		for _, pattern := range []string{"*.toml", "*/*.toml"} {
			found, _ := filepath.Glob(filepath.Join(path, pattern))
			configs = append(configs, found...)
		}
	}
	return configs
}

// speed prints effective draws a second, and for each model call. The figure is the smallest bulk ESS
// over everything in the posterior, as the median over seeds.
func speed(temper string, seeds int, configs []string) error {
	if len(configs) == 0 || seeds < 1 {
		return errors.New("name at least one config, or a folder of them, and at least one seed")
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', tabwriter.AlignRight)
	fmt.Fprintln(table, "config\tseconds\tESS\tESS/s\tESS/1000 calls\tconverged\t")
	for _, config := range configs {
		var seconds, ess, perSecond, perCall []float64
		converged := 0
		for seed := 1; seed <= seeds; seed++ {
			r, err := measure(temper, config, seed)
			if err != nil {
				return errors.Join(table.Flush(), fmt.Errorf("%s: %w", config, err))
			}
			seconds, ess = append(seconds, r.seconds), append(ess, r.ess)
			perSecond, perCall = append(perSecond, r.ess/r.seconds), append(perCall, 1000*r.ess/r.Evaluations)
			if r.Converged {
				converged++
			}
		}
		fmt.Fprintf(table, "%s\t%.3f\t%.0f\t%.0f\t%.1f\t%d of %d\t\n", config, median(seconds), median(ess), median(perSecond), median(perCall), converged, seeds)
	}
	return table.Flush()
}

// summary is what `temper summary --json` says of a run.
type summary struct {
	Params map[string]struct {
		ESS *float64 `json:"ess_bulk"`
	}
	Evaluations float64
	Converged   bool
}

func summarise(temper, run string) (s summary, err error) {
	output, err := exec.Command(temper, "summary", run, "--json").Output()
	if err == nil {
		err = json.Unmarshal(output, &s)
	}
	return s, err
}

type result struct {
	summary
	seconds, ess float64
}

func measure(temper, config string, seed int) (r result, err error) {
	scratch, err := os.MkdirTemp("", "temper-bench")
	if err != nil {
		return r, err
	}
	defer os.RemoveAll(scratch)
	began := time.Now()
	output, err := exec.Command(temper, "run", config, "-o", scratch, "--workers", "1", "--set", fmt.Sprint("seed=", seed)).CombinedOutput()
	if r.seconds = time.Since(began).Seconds(); err != nil {
		return r, fmt.Errorf("%w\n%s", err, output)
	}
	r.summary, err = summarise(temper, scratch)
	r.ess = math.Inf(1)
	for _, p := range r.Params {
		if p.ESS != nil {
			r.ess = min(r.ess, *p.ESS)
		}
	}
	return r, err
}

func median(values []float64) float64 {
	slices.Sort(values)
	return (values[len(values)/2] + values[(len(values)-1)/2]) / 2
}
