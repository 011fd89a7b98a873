// Package models holds the built-in models: a Gaussian, test densities, and, in its subpackages,
// formulas and neural networks.
package models

import (
	"temper.example/temper/framework"
	"temper.example/temper/models/formula"
	"temper.example/temper/models/network"
)

// Register adds every built-in model to a registry.
func Register(r *framework.Registry) {
	r.Models.Add(formula.Entry, network.Entry, Gaussian, Funnel, Rosenbrock, EggBox, Shells)
}
