package cli

import (
	"temper.example/temper/framework"
	"temper.example/temper/models"
	"temper.example/temper/proposals"
	"temper.example/temper/samplers"
)

// Builtins returns a registry of every built-in model, proposal and sampler.
func Builtins() *framework.Registry {
	registry := &framework.Registry{}
	models.Register(registry)
	proposals.Register(registry)
	samplers.Register(registry)
	return registry
}
