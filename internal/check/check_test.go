package check

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/internal/run"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// bell is a standard normal likelihood that a test can tamper with.
type bell func(*framework.Point)

func (bell) Spec() framework.Spec {
	return framework.Spec{Params: framework.Params{framework.Real("x")}, Gradient: true}
}

func (tamper bell) Evaluate(p *framework.Point) error {
	if p.LogLike = -p.X[0] * p.X[0] / 2; p.WantGradient {
		p.LikeGradient[0] = -p.X[0]
	}
	tamper(p)
	return nil
}

func TestCheck(t *testing.T) {
	config := filepath.Join(t.TempDir(), "fit.toml")
	if err := os.WriteFile(config, []byte("seed = 1\nchains = 2\nmodel.name = 'bell'\nparams.x = 'normal(0, 10)'"), 0o644); err != nil {
		t.Fatal(err)
	}
	var plan strings.Builder
	check := func(model bell, sets ...string) error {
		registry := &framework.Registry{}
		proposals.Register(registry)
		samplers.Register(registry)
		registry.Models.Add(framework.DefineModel("bell", "", struct{}{}, func(struct{}, framework.ModelSetup) (framework.Model, error) {
			return model, nil
		}))
		return Run(t.Context(), run.Job{Registry: registry, Config: config, Set: sets, Workers: 1}, &plan)
	}
	if err := check(func(*framework.Point) {}, "sampler.name=parallel-tempering", "proposal.name=nuts"); err != nil || !strings.Contains(plan.String(), "after a pilot") {
		t.Errorf("%v\n%s", err, &plan)
	}
	last := 0.0
	if err := check(func(p *framework.Point) { p.LogLike, last = p.LogLike+last, p.X[0] }); !strings.Contains(fmt.Sprint(err), "repeatability") {
		t.Errorf("a model with a memory gives %v", err)
	}
	if err := check(func(p *framework.Point) { p.LogLike *= 2 }); !strings.Contains(fmt.Sprint(err), "gradient") {
		t.Errorf("a wrong gradient gives %v", err)
	}
	if entries, _ := os.ReadDir(filepath.Dir(config)); len(entries) != 1 {
		t.Errorf("the folder holds %v", entries)
	}
}
