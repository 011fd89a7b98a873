package optimize

import (
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/proposals/linalg"
)

// Approach brings a chain in from a start far out, on the model's gradient. Trajectories would shed only
// about a nat a coordinate in each iteration, and rounding in a huge log density can pass for an energy
// error and freeze the step size.
//
// It must not reach the top, which in a hierarchy may be the neck of a funnel. So it stops when a
// window of iterations gains little for the number of coordinates, and goes back to where that began.
func Approach(t framework.Target, coordinates []framework.Coordinate) error {
	enough := float64(leastGain + leastGainEach*len(coordinates))
	var history scaledHistory
	var path []iterate
	for iteration := 0; ; iteration++ {
		x, logDensity := t.Current()
		here := iterate{x: slices.Clone(x), gradient: make([]float64, len(x)), logDensity: logDensity}
		if err := t.Gradient(here.gradient); err != nil {
			return err
		}
		if iteration > 0 {
			history.learn(coordinates, path[len(path)-1], here, UsualMemory)
			path[len(path)-1].gradient = nil
		}
		path = append(slices.Delete(path, 0, max(0, len(path)-gainWindow)), here)
		if iteration == mostIterations || len(path) > gainWindow && logDensity-path[0].logDensity < enough {
			return moveTo(t, path[0].x)
		}
		moved, err := ascend(t, here, history.direction(here.gradient, history.precondition))
		switch {
		case err != nil:
			return err
		case !moved && history.moves != nil:
			history = scaledHistory{} // try the plain gradient
		case !moved:
			first := slices.IndexFunc(path, func(p iterate) bool { return p.logDensity >= logDensity-enough })
			return moveTo(t, path[first].x)
		}
	}
}

// ascend moves a chain by a line search.
func ascend(t framework.Target, from iterate, direction []float64) (moved bool, err error) {
	line, point := newLineSearch(from.logDensity, math.Inf(1)), make([]float64, len(direction))
	for {
		vec.AddScaled(point, from.x, line.length, direction)
		logDensity, err := t.Try(point, nil)
		if err != nil {
			return false, err
		}
		higher, more := line.tell(logDensity)
		if higher {
			t.Accept()
		}
		if !more {
			return line.moved(), nil
		}
	}
}

// scaledHistory also sums the squares of its moves and gradient differences, which give the Fisher diagonal.
type scaledHistory struct {
	lbfgsHistory
	moveSquares, gradDiffSquares []float64
}

func (h *scaledHistory) learn(coordinates []framework.Coordinate, from, to iterate, memory int) {
	if !h.add(coordinates, from, to, memory) {
		return
	}
	move, gradDiff := h.moves[len(h.moves)-1], h.gradDiffs[len(h.moves)-1]
	if h.moveSquares == nil {
		h.moveSquares, h.gradDiffSquares = make([]float64, len(move)), make([]float64, len(move))
	}
	curvature := vec.Dot(move, gradDiff)
	for i := range move {
		h.moveSquares[i] = fading*h.moveSquares[i] + move[i]*move[i]/curvature
		h.gradDiffSquares[i] = fading*h.gradDiffSquares[i] + gradDiff[i]*gradDiff[i]/curvature
	}
}

// precondition multiplies by the Fisher diagonal, sized to match the newest move.
func (h *scaledHistory) precondition(d []float64) {
	if h.moves == nil {
		vec.Scale(d, 1/max(slices.Max(d), -slices.Min(d)), d)
		return
	}
	newest, weighted := len(h.moves)-1, 0.0
	for i, gradDiff := range h.gradDiffs[newest] {
		scale := linalg.Clamp(math.Sqrt((h.moveSquares[i] + linalg.Tiny) / (h.gradDiffSquares[i] + linalg.Tiny)))
		d[i] *= scale
		weighted += gradDiff * scale * gradDiff
	}
	vec.Scale(d, vec.Dot(h.moves[newest], h.gradDiffs[newest])/weighted, d)
}
