// Package config reads a run's TOML file, applies --set, and turns faults into places in that file.
// It knows the config's own keys; the options of models, proposals and samplers pass through it.
package config

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"temper.example/temper/framework"
	"temper.example/temper/framework/datafile"
)

// The limits on a config file.
const (
	maxBytes   = 16 << 20
	maxNesting = 16
)

// Config is a run's description, with --set applied and defaults filled in.
type Config struct {
	// Name is the file as messages show it, File its absolute path, and Dir the folder of that.
	Name, File, Dir string

	// Seed is nil if one is to be drawn.
	Seed   *int64
	Chains int
	// Warmup may be framework.AutoWarmup.
	Warmup int
	// Draws is MaxDraws if only a target ends the run.
	Draws int
	// PriorOnly leaves the likelihood out.
	PriorOnly bool

	Model Part
	// Data is the data file as written, or empty.
	Data string
	// Reading is the [data] table.
	Reading   datafile.Settings
	Params    []Param
	Sampler   Part
	Proposals []Proposal

	// Prior is the table [prior], which the priors package reads.
	Prior      map[string]any
	Stop       Stop
	Checkpoint Interval
	Output     Output
	Labels     Labels

	*document
	overrides []override
}

// Part names a model, proposal or sampler. Options holds every key that is not the table's own.
type Part struct {
	Name    string
	Options framework.Options
}

// Param is one entry of [params].
type Param struct {
	Name  string
	Value any
}

// Proposal is one [[proposal]] table.
type Proposal struct {
	Part
	Params []string
	Weight float64
	Every  int
	Joint  string
}

// File is the path of the table of a tabulated prior, or "".
func (p Param) File() string {
	table, _ := p.Value.(map[string]any)
	path, _ := table["file"].(string)
	return path
}

// Stop holds the rules that end a run early. ESS, LogZ and Time are zero where there is no such rule.
type Stop struct {
	ESS, RHat float64
	// LogZ bounds the error of the evidence. It always comes with an ESS.
	LogZ float64
	Time time.Duration
}

// Interval is a time, or else a number of iterations.
type Interval struct {
	Time       time.Duration
	Iterations int
}

// Output says what a run stores and logs.
type Output struct {
	Thin        int  `option:"thin" min:"1" max:"1000000"`
	Warmup      bool `option:"warmup"`
	Hot         bool `option:"hot"`
	Pointwise   bool `option:"pointwise"`
	TensorBoard bool `option:"tensorboard"`
	LogEvery    int  `option:"log_every" min:"0"`
}

// Read reads a config file, or takes a Stan program as one. Each of sets is a KEY=VALUE from the command line.
func Read(path string, sets []string) (*Config, error) {
	text, err := readText(path)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, framework.Invalid("", "cannot read the config %s: %v; name a TOML file, or write one with `temper init`",
			path, pathErr.Err)
	} else if err != nil {
		return nil, err
	}
	file, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, file, text, sets)
}

func readText(path string) (string, error) {
	if isStanProgram(path) {
		return stanConfig(path), nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(unicode.UTF8.NewDecoder())), maxBytes+1))
	if len(text) > maxBytes {
		return "", framework.Invalid("", "%s is over %d MB, the limit for a config; put large arrays in a data file",
			path, maxBytes>>20)
	}
	return string(text), err
}

// Parse is [Read] for a config that is already text. file must be absolute, and need not exist.
func Parse(name, file, text string, sets []string) (*Config, error) {
	c, err := parseTree(name, file, text)
	if err != nil {
		return nil, err
	}
	for _, set := range sets {
		if err := c.apply(set); err != nil {
			return nil, framework.Invalid("", "--set %s: %v", abridge(set), err)
		}
	}
	if err := c.decode(); err != nil {
		return nil, c.Explain(err)
	}
	return c, nil
}

func parseTree(name, file, text string) (*Config, error) {
	d, fault := parseTOML(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text))
	c := &Config{Name: name, File: file, Dir: filepath.Dir(file), document: d}
	if fault != nil {
		return nil, c.faultAt(fault.at, fault.message)
	}
	return c, nil
}
