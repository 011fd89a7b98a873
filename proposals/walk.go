package proposals

import (
	"errors"
	"math"

	"temper.example/temper/framework"
)

// Widths are kept where their squares and reciprocals stay finite.
const tinyWidth, hugeWidth = 1e-150, 1e150

func clampWidth(x float64) float64 { return max(tinyWidth, min(x, hugeWidth)) }

// width is the size of a walk's steps, which a rule tunes and a shape reads: scale times either a
// standard deviation for each coordinate or, if factor is set, a full covariance.
type width struct {
	coordinates []framework.Coordinate
	scale       float64
	std         []float64
	factor      triangle
}

// shape draws a candidate and returns its log Hastings ratio.
type shape interface {
	propose(w *width, rng *framework.Stream, from, to []float64) float64
}

// rule tunes a width after each step of the warm-up.
type rule interface {
	adapt(w *width, s *framework.Step, x []float64)
	framework.Stateful
}

// walk is a random-walk jump.
type walk struct {
	width
	shape shape
	rule  rule // nil if the width is fixed
}

func (w *walk) Propose(s *framework.Step, from, to []float64) (float64, error) {
	if normal, ok := w.shape.(normalShape); ok { // the usual shape is spared two calls
		return normal.propose(&w.width, s.Rand, from, to), nil
	}
	return w.shape.propose(&w.width, s.Rand, from, to), nil
}

func (w *walk) Adapt(s *framework.Step, x []float64) error {
	s.Outcome.StepSize = w.size(0)
	if w.rule != nil {
		w.rule.adapt(&w.width, s, x)
	}
	return nil
}

// size is the standard deviation of a step along coordinate i.
func (w *width) size(i int) float64 {
	if w.factor != nil {
		return w.scale * w.factor.std(i)
	}
	return w.scale * w.std[i]
}

func (w *walk) Tuning() map[string][]float64 {
	std := make([]float64, len(w.coordinates))
	for i := range std {
		std[i] = w.size(i)
	}
	return map[string][]float64{"std": std}
}

var errStepSize = errors.New("a step size must be a finite number above 0")

// SetStepSize scales every step so that the first coordinate's has the given standard deviation.
func (w *walk) SetStepSize(size float64) error {
	if size <= 0 || !isFinite(size) {
		return errStepSize
	}
	w.scale *= size / w.size(0)
	return nil
}

func (w *walk) State(a *framework.Archive) {
	a.Float(&w.scale)
	if w.rule != nil { // a fixed width is the config's, also in a run started from another
		a.Floats(w.std, w.factor)
		w.rule.State(a)
	}
}

// widthOptions give a walk's fixed or first width.
type widthOptions struct {
	Std []float64   `option:"std" above:"0" help:"Standard deviation of a step: one number, or one for each coordinate."`
	Cov [][]float64 `option:"cov" help:"Covariance of a step, in place of std."`
}

// newWidth reads the options; guess gives a coordinate's width if they are absent.
func (o widthOptions) newWidth(coordinates []framework.Coordinate, full bool, guess func(i int) float64) (w width, err error) {
	n := len(coordinates)
	w = width{coordinates: coordinates, scale: 1}
	switch {
	case o.Cov != nil && o.Std != nil:
		return w, framework.Invalid("cov", "std and cov both give the size of a step; remove one")
	case o.Cov != nil:
		_, w.factor, err = readMatrix("cov", o.Cov, n)
		return w, err
	case o.Std != nil:
		if w.std, err = perCoordinate("std", o.Std, n); err != nil {
			return w, err
		}
	default:
		w.std = make([]float64, n)
		for i := range w.std {
			w.std[i] = guess(i)
		}
	}
	if full {
		w.std, w.factor = nil, diagonalTriangle(w.std)
	}
	return w, nil
}

// optimalScale is the best size of a walk's step, in standard deviations of an n-dimensional
// Gaussian (Roberts, Gelman and Gilks 1997).
func optimalScale(n int) float64 { return 2.38 / math.Sqrt(float64(n)) }

// optimalAcceptance falls from 0.44 in one dimension to 0.234 in many.
func optimalAcceptance(n int) float64 { return 0.234 + 0.206/float64(n) }

// narrowestIntegerStep keeps a tuned step from rounding to zero every time, which would strand an integer.
const narrowestIntegerStep = 0.3

// displace turns the steps in to into a candidate. An integer's step is blurred and rounded, both
// of which keep it symmetric.
func displace(coordinates []framework.Coordinate, rng *framework.Stream, from, to []float64) {
	for i := range to {
		if coordinates[i].Integer {
			to[i] = math.Round(to[i] + narrowestIntegerStep*rng.NormFloat64())
		}
		to[i] += from[i]
	}
}

func fillNormal(rng *framework.Stream, z []float64) {
	for i := range z {
		z[i] = rng.NormFloat64()
	}
}
