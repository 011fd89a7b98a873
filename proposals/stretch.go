package proposals

import (
	"math"

	"temper.example/temper/framework"
)

type stretchOptions struct {
	A float64 `option:"a" above:"1" help:"The longest stretch."`
}

// Stretch is the affine-invariant move of an ensemble.
var Stretch = framework.DefineProposal("stretch",
	"Goodman and Weare's stretch move, as in emcee. It needs the ensemble sampler, with two walkers or more for each coordinate.",
	framework.Needs{Peers: true, Continuous: true}, stretchOptions{A: 2},
	func(o stretchOptions, s framework.ProposalSetup) (framework.Proposal, error) {
		return framework.Metropolis(&stretch{longest: o.A, peers: s.Peers, coordinates: s.Coordinates}), nil
	}).WithWarmup(1000, 200)

// stretch moves along the line through a peer: x' = peer + z (x - peer), with z drawn ∝ 1/√z on
// [1/a, a] and a Hastings ratio of z^(n-1) (Goodman and Weare 2010).
type stretch struct {
	longest     float64
	peers       int
	coordinates []framework.Coordinate
}

func (j *stretch) Propose(s *framework.Step, from, to []float64) (float64, error) {
	if err := s.Target.Peer(s.Rand.IntN(j.peers), to); err != nil {
		return 0, err
	}
	root := 1 + (j.longest-1)*s.Rand.Float64()
	z := root * root / j.longest
	for i := range to {
		c := &j.coordinates[i]
		offset := z * c.Difference(from[i], to[i])
		if c.Periodic && math.Abs(offset) >= (c.Upper-c.Lower)/2 {
			return math.Inf(-1), nil // past the peer's antipode, from where the way back is another line
		}
		to[i] += offset
	}
	return float64(len(to)-1) * math.Log(z), nil
}

func (*stretch) State(*framework.Archive) {}
