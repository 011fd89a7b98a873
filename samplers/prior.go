package samplers

import (
	"errors"
	"slices"

	"temper.example/temper/framework"
)

// drawPrior replaces the chosen parameters of x with a draw from their prior. The Hastings ratio of
// a draw of all of them, which is whole, cancels the prior's and is not computed.
func drawPrior(model framework.Model, rng *framework.Stream, x []float64, chosen []bool) (logHastings float64, whole bool, err error) {
	if sampler, ok := model.(framework.PriorSampler); ok && !slices.Contains(chosen, false) {
		return 0, true, sampler.DrawPrior(rng, x)
	}
	if sampler, ok := model.(framework.BlockPriorSampler); ok {
		logHastings, err = sampler.RedrawPrior(rng, x, chosen)
		return logHastings, false, err
	}
	return 0, false, errors.ErrUnsupported
}

func canDrawPrior(model framework.Model, chosen []bool) (bool, error) {
	rng, x := framework.NewStream(0), make([]float64, model.Spec().Params.Size())
	if err := newStarter(model).candidate(rng, x, false); err != nil {
		return false, err
	}
	_, _, err := drawPrior(model, rng, x, chosen)
	if errors.Is(err, errors.ErrUnsupported) {
		return false, nil
	}
	return err == nil, err
}

func (d *design) drawsPriorAt(temperature int) bool {
	return d.priorMoves != nil && temperature == len(d.ladderDesign.betas)-1
}

// onEdge reports a point that stands for all the prior's mass beyond the last floating-point number
// before a bound. That lump has no density, so only beta = 0 may enter or leave it; at other
// temperatures such a point waits for a swap. The posterior and the evidence then count it in full.
func (d *design) onEdge(p *framework.Point) bool { return d.lumpy && d.spec.Params.OnEdge(p.X) }

// findLumps tries whether the prior's draws pile up at a bound.
func (d *design) findLumps(model framework.Model) error {
	const mostDraws, mostValues = 2000, 200_000
	rng, x := framework.NewStream(0), make([]float64, d.spec.Params.Size())
	if err := newStarter(model).candidate(rng, x, false); err != nil {
		return err
	}
	for range min(mostDraws, 1+mostValues/len(x)) {
		if _, _, err := drawPrior(model, rng, x, d.priorMoves[0].chosen); err != nil {
			return err
		}
		if d.lumpy = d.spec.Params.OnEdge(x); d.lumpy {
			break
		}
	}
	return nil
}
