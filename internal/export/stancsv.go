package export

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/lazy"
)

// stanStats are CmdStan's columns for its sampler, each with temper's name.
var stanStats = [][2]string{
	{"lp__", "lp"}, {"accept_stat__", "acceptance_rate"}, {"stepsize__", "step_size"}, {"treedepth__", "tree_depth"},
	{"n_leapfrog__", "n_steps"}, {"divergent__", "diverging"}, {"energy__", "energy"},
}

// Readers go by the wording and the spacing of these comments, which are CmdStan's.
const (
	stanHead = `# Written by temper in the format of CmdStan.
# stan_version_major = 2
# stan_version_minor = 39
# stan_version_patch = 0
# model = temper_model
# method = sample
#   sample
#     num_samples = %d
#     num_warmup = %d
#     save_warmup = 0
#     thin = %d
#     algorithm = %s
# id = %d
# random
#   seed = %d
%s
`
	stanHamiltonian = `hmc
#       hmc
#         engine = %s
#           max_depth = %d
#         metric = diag_e`
	stanAdaptation = `# Adaptation terminated
# Step size = %v
# Diagonal elements of inverse mass matrix:
# %s
`
	stanTail = "# \n#  Elapsed Time: 0 seconds (Warm-up)\n" +
		"#                %.3f seconds (Sampling)\n#                %.3[1]f seconds (Total)\n# \n"
)

// writeStanCSV writes a file for each series: ROOT_N.csv for the path ROOT.csv, and otherwise chain_N.csv in a folder.
func writeStanCSV(ctx context.Context, j Job) (string, error) {
	root, named := strings.CutSuffix(j.Path, ".csv")
	if !named {
		if info, err := os.Stat(j.Path); err == nil && !info.IsDir() {
			return "", framework.Invalid("", "%s is not a folder; give -o a folder, or a name that ends in .csv", j.Path)
		}
		root = filepath.Join(j.Path, "chain")
	}
	path := func(id int) string { return fmt.Sprintf("%s_%d.csv", root, id) }
	stray := path(j.Run.Record.TotalChains*j.Run.Record.Walkers() + 1)
	if _, err := os.Stat(stray); err == nil {
		return "", framework.Invalid("", "%s would be read as a further chain; move it, or export under another name", stray)
	}
	table, err := newStanTable(ctx, j)
	if err != nil {
		return "", err
	}
	for series := range j.Run.Series() {
		id := firstSeries(j.Run.Record) + series + 1
		if err := j.replaceText(path(id), func(out *bufio.Writer) error { return table.fill(ctx, out, series, id) }); err != nil {
			return "", err
		}
	}
	return root + "_*.csv", nil
}

// stanTable is what the files of one export share.
type stanTable struct {
	Job
	columns     framework.Columns
	names       []string
	order       []int // for each name, the place of its value among those of the columns
	width       int   // of the columns
	params      int
	hamiltonian bool
	algorithm   string
}

// absent is the place of a sampler's column that the run lacks. Readers need them all, so it is written as 0.
const absent = -1

var tupleMember = lazy.Regexp(`^\w+(\.\d+)+$`)

func newStanTable(ctx context.Context, j Job) (*stanTable, error) {
	t := &stanTable{Job: j, algorithm: "metropolis"}
	for _, stat := range stanStats {
		place := absent
		if c, ok := j.Run.Columns().Find(framework.GroupStats, stat[1]); ok {
			place, t.columns = len(t.columns), append(t.columns, c)
		}
		t.names, t.order = append(t.names, stat[0]), append(t.order, place)
	}
	if t.order[0] == absent {
		return nil, framework.Invalid("", "stan-csv needs the log posterior, and this run's sampler stores no lp; choose another format")
	}
	t.hamiltonian, t.width = len(t.columns) == len(stanStats), len(t.columns)
	variables := inGroups(j.Run.Columns(), framework.GroupPosterior)
	for i, name := range stanNames(variables) {
		t.addVariable(name, variables[i])
	}
	if !t.hamiltonian {
		return t, nil
	}
	engine := "static"
	if slices.ContainsFunc(j.Run.Record.Plan.Moves, func(m framework.PlannedMove) bool { return strings.Contains(m.Name, "nuts") }) {
		engine = "nuts"
	}
	depth, err := depthLimit(ctx, j)
	t.algorithm = fmt.Sprintf(stanHamiltonian, engine, depth)
	return t, err
}

// stanNames gives distinct names that Stan's readers take. A last "__" would mark a column of the sampler's.
func stanNames(variables framework.Columns) []string {
	names := make([]string, len(variables))
	for i, c := range variables {
		names[i] = plain(c.Name)
		if tupleMember().MatchString(c.Name) {
			names[i] = strings.ReplaceAll(c.Name, ".", ":")
		}
		if strings.HasPrefix(names[i], "_") || strings.HasSuffix(names[i], "__") {
			names[i] = "x" + strings.TrimRight(names[i], "_")
		}
	}
	return distinct(names)
}

// addVariable lists a variable's entries as Stan does, with the first index moving fastest.
func (t *stanTable) addVariable(name string, c framework.Column) {
	for entry := range c.Size() {
		label, place := name, 0
		for _, n := range c.Shape {
			label, place, entry = fmt.Sprintf("%s.%d", label, entry%n+1), place*n+entry%n, entry/n
		}
		t.names, t.order = append(t.names, label), append(t.order, t.width+place)
	}
	t.columns, t.width = append(t.columns, c), t.width+c.Size()
	if !c.Derived {
		t.params += c.Size()
	}
}

// depthLimit returns the depth at which trajectories were cut short, or else one that none reached.
func depthLimit(ctx context.Context, j Job) (int, error) {
	depth, _ := j.Run.Columns().Find(framework.GroupStats, "tree_depth")
	cut, ok := j.Run.Columns().Find(framework.GroupStats, "reached_max_treedepth")
	const usual = 10
	deepest, limit := 0, 0
	for series := 0; ok && series < j.Run.Series(); series++ {
		err := j.EachDraw(ctx, series, framework.Columns{depth, cut}, func(_ int, values []float64) error {
			deepest, limit = max(deepest, int(values[0])), max(limit, int(values[0]*values[1]))
			return nil
		})
		if err != nil {
			return 0, err
		}
	}
	return cmp.Or(limit, max(usual, deepest+1)), nil
}

func (t *stanTable) fill(ctx context.Context, out *bufio.Writer, series, id int) error {
	record := t.Run.Record
	thin := record.Thin * t.Step
	fmt.Fprintf(out, stanHead, t.Draws()*thin, record.Plan.Warmup, thin, t.algorithm, id, record.Seed, strings.Join(t.names, ","))
	row := make([]float64, len(t.order))
	err := t.EachDraw(ctx, series, t.columns, func(draw int, values []float64) error {
		for i, place := range t.order {
			if place != absent {
				row[i] = values[place]
			}
		}
		if draw == 0 && t.hamiltonian { // readers need a metric, and temper's is not of Stan's coordinates
			fmt.Fprintf(out, stanAdaptation, row[2], strings.Join(slices.Repeat([]string{"nan"}, t.params), ", "))
		}
		return writeRow(out, appendNumber(out.AvailableBuffer(), row[0]), ',', row[1:])
	})
	fmt.Fprintf(out, stanTail, t.Run.Elapsed/float64(t.Run.Series()))
	return err
}
