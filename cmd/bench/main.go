// Bench times temper: its effective draws a second on folders of configs, or how the time and memory of
// each command grow with the job. Every command is a whole process on one core.
package main

import (
	"flag"
	"fmt"
	"os"
)

const usage = `usage: bench [-temper PROGRAM] [-seeds N] FOLDER|CONFIG...
       bench [-temper PROGRAM] [-model PROGRAM] [-factor N] -growth PATTERN
A folder stands for its *.toml and */*.toml.`

func main() {
	var g growth
	flag.StringVar(&g.temper, "temper", "temper", "the program to time")
	flag.StringVar(&g.model, "model", "bench-model", "the program built from cmd/bench/model")
	flag.IntVar(&g.factor, "factor", 10, "how many times larger a grown job is")
	pattern := flag.String("growth", "", "measure the cells whose name, COMMAND/WAY/SIZE, matches this regular expression")
	seeds := flag.Int("seeds", 3, "runs of each config")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, usage)
		flag.PrintDefaults()
	}
	flag.Parse()
	err := pinToOneCore()
	if err == nil && *pattern != "" {
		err = g.print(*pattern)
	} else if err == nil {
		err = speed(g.temper, *seeds, findConfigs(flag.Args()))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}
