package plugins_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper.example/temper/internal/testenv"
)

func TestBuiltInsServeAsPlugins(t *testing.T) {
	const served = `=["temper", "plugin", "serve"]`
	text := func(proposal string) string {
		return `seed = 1
warmup = 30
draws = 30
[model]
name = "formula"
data = "data.csv"
likelihood = "level = mu + shift\ny ~ normal(level[site], sigma)"
keep = ["level"]
[params]
mu = "normal(0, 5)"
shift = { prior = "normal(0, 1)", size = 2 }
sigma = "half_normal(1)"
[sampler]
name = "parallel-tempering"
temperatures = 3
[[proposal]]
name = "hamiltonian"
` + proposal
	}
	p := newProject(t, map[string]string{"data.csv": "site,y\na,1\nb,2.5\na,0.5\n", "in.toml": text(""), "out.toml": text("plugin" + served)})
	p.run(0, "run", "in.toml")
	p.run(0, "run", "out.toml", "--set", "model.plugin"+served, "--workers", "7")
	p.sameDraws("in.run", "out.run")
	p.env = append(p.env, "TEMPER_PLUGIN_LANE=off")
	p.run(0, "run", "out.toml", "--set", "model.plugin"+served, "-o", "grpc.run")
	p.sameDraws("in.run", "grpc.run")
	contains(t, p.run(2, "plugin", "serve"), "is a plugin")
}

func TestScaffoldsRunAsTheyAre(t *testing.T) {
	means := map[string]map[string]float64{"model": {"mu": 5}, "proposal": {"x": 1, "y": -0.5}}
	for _, language := range []string{"go", "python"} {
		for kind, mean := range means {
			t.Run(language+"/"+kind, func(t *testing.T) {
				p := newProject(t, nil)
				p.run(0, "plugin", "new", "--lang", language, "--kind", kind, "new one")
				contains(t, p.run(2, "plugin", "new", "new one"), "not empty")
				if language == "go" {
					build := p.command("sh", "-c", "cd 'new one' && go build -ldflags=-w && go vet .")
					build.Env = append(build.Env, "GOPROXY=off")
					if output, err := build.CombinedOutput(); err != nil {
						t.Fatalf("%v\n%s", err, output)
					}
					contains(t, p.run(0, "plugin", "test", "new one/new-one"), "checks passed")
					if kind == "model" {
						contains(t, p.run(0, "check", "new one/run.toml"), "runs the chains itself")
					}
				}
				contains(t, p.run(0, "plugin", "test", "new one"), "checks passed")
				p.run(0, "run", "new one/run.toml", "--set", "chains=1", "-o", "out")
				p.near("out", 0.3, mean)
			})
		}
	}
}

func TestPluginTestCatchesMistakes(t *testing.T) {
	const forgetful = "    def get_state(self) -> None: ...\n\n    def set_state(self, state: None) -> None: ...\n\n    def tuning("
	for name, c := range map[string]struct{ kind, object, right, wrong, verdict string }{
		"gradient": {"model", "Measurements", "- len(z)) / sigma", "- len(z))", "FAILED   gradient"},
		"Hastings": {"proposal", "DriftingNormal", "backward) / 2", "backward) * 0", "check the Hastings ratio"},
		"state":    {"proposal", "DriftingNormal", "    def tuning(", forgetful, "every field that changes"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newProject(t, nil)
			p.run(0, "plugin", "new", "--kind", c.kind, ".")
			file := c.kind + ".py"
			p.write(file, strings.Replace(p.read(file), c.right, c.wrong, 1))
			contains(t, p.run(1, "plugin", "test", file+":"+c.object), c.verdict)
		})
	}
}

func TestAScriptServesSeveralModels(t *testing.T) {
	p := newProject(t, map[string]string{
		"both.py":  "import temper\ndef near(x): return -x * x / 2\ntemper.serve(near, far=lambda x: near(x - 3))\n",
		"run.toml": "seed = 1\n[model]\nplugin = ['python3', '-B', 'both.py']\nname = 'far'\n[params]\nx = 'uniform(-9, 9)'\n",
	})
	p.env = append(p.env, "PYTHONPATH="+filepath.Join(testenv.Root(), "plugins", "python"))
	p.run(0, "run", "run.toml", "--workers", "1")
	p.near("run.run", 0.3, map[string]float64{"x": 3})
}

func TestNodeExample(t *testing.T) {
	dir := filepath.Join(testenv.Root(), "examples", "node")
	if _, err := os.Stat(filepath.Join(dir, "node_modules")); err != nil {
		testenv.Missing(t, "examples/node/node_modules, which `npm install` there makes,")
	}
	p := newProject(t, nil)
	p.run(0, "run", filepath.Join(dir, "run.toml"), "-o", "out", "--workers", "1", "--set", "chains=2", "--set", "draws=500")
	p.near("out", 0.3, map[string]float64{"x[1]": 3, "x[2]": 3})
}
