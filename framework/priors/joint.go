package priors

import (
	"fmt"
	"math"
	"slices"

	"temper.example/temper/framework/formulalang"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
)

// Joint is the name of the [Declaration] that holds a config's [prior] table: what ties parameters together.
// The prior is the product of their own, times exp(extra), where all the constraints hold.
const Joint = "[prior]"

type jointTable struct {
	Constraints any `option:"constraints"`
	Extra       any `option:"extra"`
}

// joint is a compiled [Joint] declaration.
type joint struct {
	param // for the parameters that it reads
	// tied lists the free parameters that it reads and their ancestors, by place. drawable says that all can be drawn.
	tied     []int
	drawable bool
	hasExtra bool
	// program gives the log of each constraint, and then any extra term. complaints says what it means if one is -Inf.
	program    *ad.Program
	complaints []string
	// share is that of the draws from the parameters' own priors that meet the constraints.
	share float64
}

// addJoint follows the last parameter.
func (b *builder) addJoint(value any) error {
	var t jointTable
	options, _ := value.(map[string]any)
	if err := framework.Options(options).Decode(&t); err != nil {
		return err
	}
	texts, isList := t.Constraints.([]any)
	if !isList && t.Constraints != nil {
		texts = []any{t.Constraints}
	}
	j, g := &joint{hasExtra: t.Extra != nil}, b.Graph
	var terms []ad.Value
	var mentions []mention
	for i, text := range append(slices.Clip(texts), t.Extra) {
		if text == nil {
			continue
		}
		f := field{key: []string{"constraints"}, listed: isList}
		if i == len(texts) {
			f = field{key: []string{"extra"}}
		}
		term, err := b.jointTerm(&f, text, i < len(texts))
		if err != nil {
			return err
		}
		complaint := fmt.Sprintf("the constraint %.100q does not hold", text)
		if i == len(texts) {
			complaint = "the extra term of [prior] is -Inf or undefined"
		}
		terms, j.complaints, mentions = append(terms, term), append(j.complaints, complaint), append(mentions, b.mentionsIn(f)...)
	}
	if terms == nil || b.inputs == nil {
		return nil
	}
	b.link(&j.param, mentions)
	b.priors.tie(j)
	own, inputs, values := ad.Subgraph(b.parents, terms)
	var err error
	if j.program, err = own.Compile(inputs, values); err != nil {
		return framework.Invalid("", "%v", err)
	}
	b.priors.joint, b.insides = j, append(b.insides, terms...)
	total := g.Const(0)
	for _, term := range terms {
		total = total.Add(term)
	}
	_, highest := total.Range()
	logMass, err := b.priors.normalise(highest < math.Inf(1))
	b.joint = total.Shift(-logMass)
	return err
}

// jointTerm gives a constraint as 0 or -Inf, or else the sum of the extra term.
func (b *builder) jointTerm(f *field, value any, constraint bool) (term ad.Value, err error) {
	text, isText := value.(string)
	if !isText {
		return term, f.fail("expected a formula in quotes, not %v", value)
	}
	if f.Expr, err = formulalang.ParseValue(text); err == nil {
		term, err = b.Eval(f.Expr)
	}
	switch {
	case err != nil && f.listed:
		return term, f.fail("in %.100q: %v", text, err)
	case err != nil:
		return term, f.blame(err)
	case !constraint:
		return ad.Sum(term), nil
	case !b.IsCondition(f.Expr):
		return term, f.fail(`%.100q is not a comparison, such as "m1 > m2"`, text)
	}
	return ad.Sum(ad.Where(term, b.Graph.Const(0), b.Graph.Const(math.Inf(-1)))), nil
}

func (p *Priors) tie(j *joint) {
	seen := make([]bool, len(p.all))
	j.drawable = true
	for next := slices.Clone(j.parents); len(next) > 0; next = next[1:] {
		if param := p.all[next[0]]; !seen[next[0]] && param.fixed == nil {
			seen[next[0]], next = true, append(next, param.parents...)
			j.tied, j.drawable = append(j.tied, param.place), j.drawable && param.draw != nil
		}
	}
	slices.Sort(j.tied)
}

// ties reports whether free parameter i is one of those tied. j may be nil.
func (j *joint) ties(i int) bool {
	if j == nil {
		return false
	}
	_, found := slices.BinarySearch(j.tied, i)
	return found
}

// jointTerms returns the first term that rules x out, or else -1 and the sum of them all.
func (m *model) jointTerms(x []float64) (broken int, sum float64) {
	j := m.priors.joint
	if m.joint == nil {
		m.joint = j.program.NewMachine()
	}
	read(m.joint.Input, x, j.reads)
	for i, term := range m.joint.Run(0) {
		if !(term[0] > math.Inf(-1)) {
			return i, math.Inf(-1)
		}
		sum += term[0]
	}
	return -1, sum
}

// tryTied draws the tied parameters from their own priors, and returns the log of the factor that joins them.
func (m *model) tryTied(rng *framework.Stream, x []float64) (logWeight float64) {
	for _, i := range m.priors.joint.tied {
		if !m.draw(rng, x, i) {
			return math.Inf(-1)
		}
	}
	_, logWeight = m.jointTerms(x)
	return logWeight
}

// drawTied draws them until they meet the constraints.
func (m *model) drawTied(rng *framework.Stream, x []float64) error {
	attempts := max(int(100/m.priors.joint.share), 100_000)
	for range attempts {
		if m.tryTied(rng, x) > math.Inf(-1) {
			return nil
		}
	}
	return framework.Invalid("prior", "none of %d draws from the priors met both the constraints and the model's bounds", attempts)
}

// normalise finds the log of the mean of the joining factor, from a fixed set of draws. bounded says that
// the factor is known to have an upper bound.
func (p *Priors) normalise(bounded bool) (logMass float64, err error) {
	const (
		// Draws are made in rounds until the error is small beside that of any sampler, or the numbers run out.
		goal, round, mostNumbers = 0.002, 20_000, 4_000_000
		fewestHits               = 100
		// One draw with more than this share of the sum shows that the error cannot be trusted.
		heaviest = 0.005
	)
	j := p.joint
	unknown := func(note string) (float64, error) {
		if bounded {
			p.weaken(framework.UnnormalisedPrior, note)
		} else {
			p.weaken(framework.ImproperPrior, note)
		}
		return 0, nil
	}
	if !j.drawable {
		return unknown("[prior] uses a parameter whose prior cannot be drawn from")
	}
	size := 1
	for _, i := range j.tied {
		size += p.free[i].Size()
	}
	m, rng, x := p.alone(), framework.NewStream(0), make([]float64, p.size)
	draws, hits, most := 0, 0, max(mostNumbers/size, 2*fewestHits)
	// The sums are in units of the greatest weight so far.
	top, sum, squares, relativeError := math.Inf(-1), 0.0, 0.0, math.Inf(1)
	for ; draws < most && (draws%round > 0 || !(relativeError <= goal)); draws++ {
		if logWeight := m.tryTied(rng, x); logWeight > top {
			scale := math.Exp(top - logWeight)
			top, sum, squares, hits = logWeight, sum*scale+1, squares*scale*scale+1, hits+1
		} else if logWeight > math.Inf(-1) {
			weight := math.Exp(logWeight - top)
			sum, squares, hits = sum+weight, squares+weight*weight, hits+1
		}
		relativeError = math.Sqrt(max(squares/(sum*sum)-1/float64(draws+1), 0))
	}
	j.share = float64(hits) / float64(draws)
	switch {
	case hits < fewestHits:
		reason := "the priors are undefined"
		if broken, _ := m.jointTerms(x); broken >= 0 {
			reason = j.complaints[broken]
		}
		return 0, framework.Invalid("", "[prior] leaves almost nothing: only %d of %d draws from [params] were allowed, and at the last %s; "+
			"mend it, or write it into the parameters' own priors and bounds", hits, draws, reason)
	case j.hasExtra && !(1/sum <= heaviest && top < math.Inf(1)):
		return unknown("the extra term of [prior] is too far from the priors of [params] to be normalised; bring those nearer to it")
	}
	p.logMassError = relativeError
	return top + math.Log(sum/float64(draws)), nil
}
