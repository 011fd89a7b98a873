// Temper samples Bayesian posteriors. Run `temper --help` for its commands.
package main

import "temper.example/temper/cmd/cli"

func main() { cli.Main(cli.Builtins()) }
