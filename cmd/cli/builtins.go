package cli

import (
	"temper.example/temper/framework"
)

// Builtins returns a registry of every built-in model, proposal and sampler.
func Builtins() *framework.Registry {
	registry := &framework.Registry{}
	return registry
}
