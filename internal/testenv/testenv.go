// Package testenv finds what tests need from outside their package: built programs, the shared
// reference material, and outside tools. What is absent skips a test, or fails it under CI.
package testenv

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/gofrs/flock"
)

// Root is the top folder of the checkout.
func Root() string { return root }

// A test starts in its package's folder, and may leave it later.
var root = func() string {
	dir, _ := os.Getwd()
	for ; dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
		if _, err := os.Stat(filepath.Join(dir, "sdk.go")); err == nil {
			break
		}
	}
	return dir
}()

// Missing skips the test, or fails it when CI is set.
func Missing(t testing.TB, what string) {
	t.Helper()
	if os.Getenv("CI") != "" {
		t.Fatalf("%s is missing", what)
	}
	t.Skipf("%s is missing", what)
}

// Shared returns a path under the folder of reference material beside the checkout.
func Shared(t testing.TB, path ...string) string {
	t.Helper()
	full := filepath.Join(Root(), "..", "shared", filepath.Join(path...))
	if _, err := os.Stat(full); err != nil {
		Missing(t, full)
	}
	return full
}

// Program returns the path of a program on PATH.
func Program(t testing.TB, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		Missing(t, name)
	}
	return path
}

// OnLoopback returns a program that runs its arguments with no network but loopback, for what would listen on every address.
func OnLoopback(t testing.TB) string {
	t.Helper()
	script := filepath.Join(Root(), "scripts", "on-loopback")
	if exec.Command(script, "true").Run() != nil {
		Missing(t, "a way to make a network namespace")
	}
	return script
}

// Python returns an interpreter that has the given top-level modules: the one that `make test`
// installs, or else the system's.
func Python(t testing.TB, modules ...string) string {
	t.Helper()
	const check = "import importlib.util as u, sys; sys.exit(not all(map(u.find_spec, sys.argv[1:])))"
	cache, _ := os.UserCacheDir()
	for _, name := range []string{filepath.Join(cache, "temper", "python", "bin", "python"), "/usr/bin/python3", "python3"} {
		path, err := exec.LookPath(name)
		if err == nil && exec.Command(path, append([]string{"-c", check}, modules...)...).Run() == nil {
			return path
		}
	}
	Missing(t, "a Python with "+strings.Join(modules, ", "))
	return ""
}

var built sync.Map

// Build compiles the main package in a folder of the checkout, such as "cmd/temper", and returns
// the program's path. All test packages share the result, since linking is slow.
func Build(t testing.TB, folder string) string {
	t.Helper()
	program := filepath.Join(Root(), ".cache", "test-bin", folder, filepath.Base(folder))
	once, _ := built.LoadOrStore(folder, sync.OnceValues(func() ([]byte, error) {
		if err := os.MkdirAll(filepath.Dir(program), 0o755); err != nil {
			return nil, err
		}
		lock := flock.New(program + ".lock")
		if err := lock.Lock(); err != nil {
			return nil, err
		}
		defer lock.Close()
		build := exec.Command("go", "build", "-ldflags=-w", "-o", program, ".")
		build.Dir = filepath.Join(Root(), folder)
		return build.CombinedOutput()
	}))
	if output, err := once.(func() ([]byte, error))(); err != nil {
		t.Fatalf("building %s: %v\n%s", folder, err, output)
	}
	return program
}
