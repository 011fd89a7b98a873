package run

import (
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper.example/temper/framework"
)

func TestARunWithNoLimitGivesUpAtOneDraw(t *testing.T) {
	apart := func(p *framework.Point) { p.LogLike = -50 * math.Pow(math.Abs(p.X[0])-5, 2) }
	for name, c := range map[string]struct {
		tamper func(*framework.Point)
		std    string
		most   int
	}{"stuck": {nil, "1e30", 10_000}, "apart": {apart, "0.2", 10_000}, "crawling": {nil, "1e-4", 160_000}} {
		f := newFixture(t)
		const text = "seed = 1\nchains = 6\nwarmup = 300\nstop.ess = 500\nmodel.name = 'bowl'\nparams.x = 'normal(0, 3)'"
		if err := os.WriteFile(filepath.Join(f.folder, "fit.toml"), []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
		job := func(dir string, sets ...string) Job {
			return f.job(&bowl{tamper: c.tamper}, dir, append(sets, "proposal.name=normal", "proposal.std="+c.std)...)
		}
		whole, _ := f.run(job("whole"))
		if !strings.HasPrefix(whole.Reason, "gave up") || whole.Draws > c.most {
			t.Errorf("%s: %s", name, whole.Reason)
		}
		if name != "apart" {
			continue
		}
		f.run(job("parts", "draws=5000"))
		for range 2 {
			if again, _ := f.run(job("parts")); again.Draws != whole.Draws {
				t.Errorf("a resumed run gave up at %d draws, and an unbroken one at %d", again.Draws, whole.Draws)
			}
		}
		if more, _ := f.run(job("whole", "draws=20000")); more.Draws != 20_000 {
			t.Errorf("a stated limit gives %d draws", more.Draws)
		}
	}
}

// The verdict asks for an ESS of 100, however low the target.
func TestARunOnTargetGoesOnUntilItConverges(t *testing.T) {
	f := newFixture(t)
	var summary strings.Builder
	job := f.job(&bowl{}, "run", "stop.ess=10", "stop.rhat=1.3", "draws=100000", "proposal.name=normal", "proposal.std=0.4")
	job.Summary = &summary
	if r, _ := f.run(job); !strings.HasPrefix(r.Reason, "reached") || !strings.Contains(summary.String(), "\nConverged") {
		t.Error(&summary)
	}
}
