package centring

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
)

// stage maps some coordinates in place, given the rest. Undone in the opposite order, each sees the rest just as it did.
type stage interface {
	// forward turns its entries from y into x, and returns log |dx/dy|.
	forward(x []float64) (logJacobian float64)
	// inverse turns them back, and returns the same.
	inverse(x []float64) (logJacobian float64)
	// pull turns the gradient of a log density at the point mapped last into that in y of the log density plus log |dx/dy|.
	pull(grad []float64)
}

// mappedTarget is a target in the stages' coordinates.
type mappedTarget struct {
	framework.Target
	stages     []stage
	x          []float64 // the point tried last
	y          []float64 // the current point, if it is known
	logDensity float64
	// known says that y is up to date, and located that the stages were last at the current point.
	known, located bool
}

func (t *mappedTarget) Current() ([]float64, float64) {
	if !t.known {
		t.locate()
	}
	return t.y, t.logDensity
}

func (t *mappedTarget) locate() {
	var x []float64
	x, t.logDensity = t.Target.Current()
	t.logDensity += t.inverse(x, t.y)
	t.known, t.located = true, true
}

func (t *mappedTarget) inverse(x, y []float64) (logJacobian float64) {
	copy(y, x)
	for _, l := range slices.Backward(t.stages) {
		logJacobian += l.inverse(y)
	}
	return logJacobian
}

func (t *mappedTarget) Gradient(grad []float64) error {
	if err := t.Target.Gradient(grad); err != nil {
		return err
	}
	if !t.known || !t.located {
		t.locate()
	}
	t.pull(grad)
	return nil
}

func (t *mappedTarget) pull(grad []float64) {
	for _, l := range slices.Backward(t.stages) {
		l.pull(grad)
	}
}

func (t *mappedTarget) Try(y, grad []float64) (float64, error) {
	t.x, t.located = append(t.x[:0], y...), false
	logJacobian := 0.0
	for _, l := range t.stages {
		logJacobian += l.forward(t.x)
	}
	if !finite(logJacobian) {
		vec.Fill(t.x, math.NaN()) // which the target refuses
	}
	logDensity, err := t.Target.Try(t.x, grad)
	if err != nil || !finite(logDensity) {
		return logDensity, err
	}
	if grad != nil {
		t.pull(grad)
	}
	return logDensity + logJacobian, nil
}

func (t *mappedTarget) Accept() {
	t.Target.Accept()
	t.known = false
}

func (t *mappedTarget) AcceptHeld() {
	t.Target.AcceptHeld()
	t.known = false
}
