package hmc

import (
	"math"
	"math/bits"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
)

type nutsOptions struct {
	MaxDepth int `option:"max_depth" min:"1" max:"20" help:"A trajectory doubles at most this many times."`
	kernelOptions
}

// NUTS is the no-U-turn sampler.
var NUTS = framework.DefineProposal("nuts",
	"The no-U-turn sampler, with a metric learned from draws and gradients. It is the default for a model with a gradient.",
	framework.Needs{Free: true, Gradient: true}, nutsOptions{MaxDepth: maxDepth, kernelOptions: defaultKernel},
	func(o nutsOptions, s framework.ProposalSetup) (framework.Proposal, error) {
		d, err := newKernel(o.kernelOptions, s.Coordinates)
		n := &nuts{kernel: d, maxDepth: o.MaxDepth}
		for i, c := range s.Coordinates {
			if c.Periodic {
				n.angles = append(n.angles, i)
			}
		}
		return n, err
	}).WithWarmup(nutsWarmup, nutsWarmupEach)

// nuts is Hoffman and Gelman's sampler (arXiv 1111.4246) in the multinomial form of Betancourt
// (arXiv 1701.02434): a trajectory doubles in a random direction until it turns back on itself, and a
// point is drawn from it in proportion to exp(-energy), with a bias towards the newer half.
//
// A new half is built leaf by leaf without recursion. The U-turn tests need only the first and last
// leaves of its unfinished subtrees: leaf n is kept in firsts[number of 1 bits] if n is even, and in
// lasts[number of trailing 1 bits] if it is odd, and nothing overwrites it while it is needed.
type nuts struct {
	*kernel
	maxDepth int
	minDepth int // shallower trees are not tested for U-turns
	angles   []int

	// Weights are exp(logWeight - shift); the shift rises only when they would overflow.
	shift, oldWeight, newWeight float64
	held                        struct{ logDensity, logWeight float64 }
}

func (n *nuts) Step(s *framework.Step) error {
	stepSize, err := n.begin(s)
	defer n.release()
	if err != nil {
		return err
	}
	n.probe.set(&n.origin)
	n.shift, n.oldWeight, n.minDepth = 0, 1, n.drawMinDepth(s.Rand)
	for turned := false; !turned && !n.deepEnoughToLearn(s); {
		if s.Outcome.Depth == n.maxDepth {
			s.Outcome.Saturated = true
			break
		}
		near, far, step := &n.probe, &n.origin, stepSize
		if s.Rand.Uint64()&1 == 0 {
			near, far, step = far, near, -step
		}
		last, whole, err := n.buildHalf(s, near, step)
		if err != nil {
			return err
		}
		if !whole {
			break
		}
		if n.newWeight >= n.oldWeight || s.Rand.Float64()*n.oldWeight < n.newWeight {
			s.Target.AcceptHeld()
			s.Outcome.Accepted, s.Outcome.Energy, s.Outcome.Potential = true, n.energy-n.held.logWeight, -n.held.logDensity
		}
		n.oldWeight += n.newWeight
		s.Outcome.Depth++
		if s.Outcome.Depth >= n.minDepth {
			turned = n.turned(far.phasePoint, last, step) ||
				s.Outcome.Depth > 1 && (n.turned(far.phasePoint, n.firsts[0], step) || n.turned(near.phasePoint, last, step))
		}
		near.phasePoint.set(last)
	}
	return n.finish(s, stepSize, n.leapfrogs)
}

// deepEnoughToLearn ends the first trees of a warm-up early. Under a metric that has yet to find the correlations
// they would run to the limit, and the gradients of a short tree reveal those just as well.
func (n *nuts) deepEnoughToLearn(s *framework.Step) bool {
	return n.adapter != nil && s.Adapting() && s.Outcome.Depth >= firstDepth+depthsInWarmup*s.Index/s.Warmup
}

// drawMinDepth makes trajectories long enough for the slowest coordinate. Where the metric cannot
// whiten the target, as with the scale of a hierarchy, the many quick coordinates turn long before
// that one has moved, and it would diffuse.
func (n *nuts) drawMinDepth(rng *framework.Stream) int {
	if n.adapter == nil || n.adapter.maxScaleRatio == 0 {
		return 1
	}
	length := leastLength * n.adapter.maxScaleRatio * min(n.adapter.maxScaleRatio, mostUnderrating)
	depth := math.Log2(1 + length/n.stepSize)
	return max(1, int(min(depth+rng.Float64(), float64(n.maxDepth-1))))
}

// buildHalf runs on from one end for as many leaves as the trajectory has, holding one of them in
// proportion to its weight. The half is not whole if it diverges or a subtree of it turns.
func (n *nuts) buildHalf(s *framework.Step, end *trajectoryEnd, step float64) (last *phasePoint, whole bool, err error) {
	depth := s.Outcome.Depth
	for len(n.firsts) <= depth {
		n.firsts, n.lasts = append(n.firsts, newPhasePoint(len(end.q))), append(n.lasts, newPhasePoint(len(end.q)))
	}
	last, n.newWeight = end.phasePoint, 0
	for leaf := range uint(1) << depth {
		ones, closing := bits.OnesCount(leaf), bits.TrailingZeros(^leaf)
		next := n.firsts[ones]
		if closing > 0 {
			next = n.lasts[closing]
		}
		logDensity, weight, ok, err := n.growLeaf(s, end, last, next, step)
		last = next
		if !ok {
			return last, false, err
		}
		n.newWeight += weight
		if weight == n.newWeight || s.Rand.Float64()*n.newWeight < weight {
			s.Target.Hold()
			n.held.logDensity, n.held.logWeight = logDensity, end.logWeight
		}
		// This leaf closes one subtree for each trailing 1 bit. Two more tests across the halves of
		// each catch a turn that falls between them.
		for level := n.minDepth; level <= closing; level++ {
			first := n.firsts[ones-level]
			if n.turned(first, last, step) ||
				level > 1 && (n.turned(first, n.firsts[ones-level+1], step) || n.turned(n.lasts[level-1], last, step)) {
				return last, false, nil
			}
		}
	}
	return last, true, nil
}

// growLeaf steps to the next leaf and returns its weight, unless the trajectory ends before it.
func (n *nuts) growLeaf(
	s *framework.Step, end *trajectoryEnd, from, to *phasePoint, step float64,
) (logDensity, weight float64, ok bool, err error) {
	logDensity, logWeight, err := n.leapfrog(s.Target, end, from, to, step)
	if err != nil {
		return 0, 0, false, err
	}
	// The step size is judged before any halving, so that halving stays rare.
	weight, ok = framework.QuickExp(logWeight), true
	n.score.add(logWeight, weight)
	n.leapfrogs++
	// On the way in, the energy falls by amounts that no halving would smooth.
	if n.halvings > 0 && exceedsTolerance(end.logWeight, logWeight) && s.Index >= s.Warmup/2 {
		if logDensity, logWeight, ok, err = n.halve(s.Target, end, from, to, step, end.logWeight); err != nil {
			return 0, 0, false, err
		}
		// The trajectory can go on past curvature that even the finest step misses, but the user should hear of it.
		weight, s.Outcome.Diverged = framework.QuickExp(logWeight), s.Outcome.Diverged || exceedsTolerance(end.logWeight, logWeight)
	}
	end.logWeight, s.Outcome.Diverged = logWeight, s.Outcome.Diverged || -logWeight > n.options.MaxEnergyError
	if !ok || n.diverged(logWeight) {
		return 0, 0, false, nil
	}
	const headroom = 300 // exp overflows at 709
	if n.shift > 0 || logWeight > headroom {
		weight = n.shiftedWeight(logWeight)
	}
	return logDensity, weight, true, nil
}

func (n *nuts) shiftedWeight(logWeight float64) float64 {
	if logWeight > n.shift {
		scale := math.Exp(n.shift - logWeight)
		n.shift, n.oldWeight, n.newWeight = logWeight, n.oldWeight*scale, n.newWeight*scale
	}
	return math.Exp(logWeight - n.shift)
}

// turned reports whether either of two leaves, from and then to in the direction of step, is heading
// back towards the other. The displacement dotted with a momentum is the same in any metric's
// whitened space. An angle's is taken the short way round, or a flat one would never turn.
func (n *nuts) turned(from, to *phasePoint, step float64) bool {
	vec.Sub(n.displacement, to.q, from.q)
	for _, i := range n.angles {
		n.displacement[i] = n.coordinates[i].Difference(to.q[i], from.q[i])
	}
	return step*vec.Dot(n.displacement, from.p) < 0 || step*vec.Dot(n.displacement, to.p) < 0
}
