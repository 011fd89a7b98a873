package pluginhost

import (
	"errors"
	"fmt"
	"time"

	"google.golang.org/protobuf/proto"

	"temper.example/temper/framework"
	"temper.example/temper/plugins/protocol"
	"temper.example/temper/plugins/protocol/wire"
)

// remoteModel stands in for a plugin's model.
type remoteModel struct {
	instance
	worker  *worker
	opening *protocol.OpenModel
	offered *protocol.Spec
	spec    framework.Spec
	can     framework.Abilities
	// size and derivedSize are those of a point's X and Derived.
	size, derivedSize int
	single            [1]*framework.Point
}

// build opens the model in the worker's present process.
func (m *remoteModel) build() error {
	w := m.worker
	reply, err := w.exchange(&protocol.Request{OpenModel: m.opening}, w.plugin.source.startTimeout)
	switch {
	case err != nil:
		return err
	case reply.Spec == nil:
		return w.misshapen(errors.New("no spec for its model"))
	case m.offered == nil:
		m.offered = reply.Spec
	case !proto.Equal(m.offered, reply.Spec):
		return fmt.Errorf("%s describes its model differently after a restart; its parameters and derived values must not change",
			w.plugin.source)
	}
	return nil
}

func (m *remoteModel) Spec() framework.Spec { return m.spec }

func (m *remoteModel) Abilities() framework.Abilities { return m.can }

func (m *remoteModel) Evaluate(p *framework.Point) error {
	m.single[0] = p
	return m.EvaluateBatch(m.single[:])
}

// takesWhole reports whether a batch is one call, as it is for a vectorised model or a pool.
func (m *remoteModel) takesWhole() bool {
	return m.offered.Vectorized || m.worker.plugin.source.Pooled()
}

func (m *remoteModel) EvaluateBatch(points []*framework.Point) error {
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	for len(points) > 0 {
		// A timeout and recycling count calls.
		n := len(points)
		switch {
		case m.takesWhole():
			m.worker.spend(1)
		case m.worker.plugin.source.timeout > 0:
			n = m.worker.spend(1)
		default:
			n = m.worker.spend(n)
		}
		if err := m.evaluateOrRecover(points[:n]); err != nil {
			return err
		}
		points = points[n:]
	}
	return nil
}

func (m *remoteModel) evaluateOrRecover(points []*framework.Point) error {
	if len(points) == 1 {
		return m.evaluateAlone(points[0])
	}
	err := m.tryTogether(points)
	lost, isLost := errors.AsType[*lostCall](err)
	if isLost && m.takesWhole() {
		m.worker.reportRestart(lost)
		err = m.tryTogether(points)
		lost, isLost = errors.AsType[*lostCall](err)
	}
	failure, isFailure := errors.AsType[*wire.Failure](err)
	switch {
	case isLost && m.worker.plugin.source.Pooled(): // one point at a time would leave all but one worker idle
		lost.times = 2
		return lost
	case isLost:
		m.worker.reportRestart(lost)
	case !isFailure, failure.Point == 0 && m.worker.plugin.source.Pooled(): // the pool has failed, and no point
		return err
	case failure.Point >= 1 && failure.Point <= len(points):
		return framework.FailedAt(m, points[failure.Point-1], err)
	}
	// One at a time, the points make progress between crashes, and the one at fault shows itself.
	for _, p := range points {
		if err := m.evaluateAlone(p); err != nil {
			return err
		}
	}
	if isFailure {
		return fmt.Errorf("the model failed on a batch of %d points, though on none of them alone: %w", len(points), err)
	}
	return nil
}

func (m *remoteModel) tryTogether(points []*framework.Point) error {
	reply, err := m.worker.attempt(&m.instance, m.encode(points), m.worker.plugin.source.timeout)
	if err != nil {
		return err
	}
	return m.decode(reply.Frame.Words, points)
}

func (m *remoteModel) evaluateAlone(p *framework.Point) error {
	points := []*framework.Point{p}
	reply, err := m.worker.call(&m.instance, m.encode(points))
	if err == nil {
		err = m.decode(reply.Frame.Words, points)
	}
	if err == nil || errors.Is(err, ErrClosed) {
		return err
	}
	return framework.FailedAt(m, p, err)
}

func (m *remoteModel) encode(points []*framework.Point) *protocol.Request {
	words := append(m.begin(protocol.Operation_EVALUATE), float64(len(points)))
	pooled := m.worker.plugin.source.Pooled()
	for _, p := range points {
		wants := wire.WantGradient*wire.Flag(p.WantGradient) + wire.WantDerived*wire.Flag(p.WantDerived)
		if m.spec.RandomDerived {
			wants += wire.SeedUnit * float64(p.Seed)
		}
		words = append(words, wants+followsFlag*wire.Flag(pooled && p.Follows))
	}
	for _, p := range points {
		words = append(words, p.X[:m.size]...)
	}
	m.request.Frame.Words = words
	return m.request
}

func (m *remoteModel) decode(words []float64, points []*framework.Point) error {
	r, hasPrior := wire.Reader{Words: words}, m.spec.Prior != framework.NoPrior
	for i, logLike := range r.Take(len(points)) {
		points[i].LogLike = logLike
	}
	if hasPrior {
		for i, logPrior := range r.Take(len(points)) {
			points[i].LogPrior = logPrior
		}
	}
	for _, p := range points {
		if p.WantGradient {
			r.Fill(p.LikeGradient[:m.size])
			if hasPrior {
				r.Fill(p.PriorGradient[:m.size])
			}
		}
		if p.WantDerived && m.derivedSize > 0 {
			r.Fill(p.Derived[:m.derivedSize])
		}
	}
	return m.worker.finish(&r)
}

func (m *remoteModel) Start(rng *framework.Stream, x []float64) error {
	_, err := m.draw(protocol.Operation_START, rng, x, nil)
	return err
}

func (m *remoteModel) DrawPrior(rng *framework.Stream, x []float64) error {
	_, err := m.draw(protocol.Operation_DRAW_PRIOR, rng, x, nil)
	return err
}

func (m *remoteModel) RedrawPrior(rng *framework.Stream, x []float64, chosen []bool) (float64, error) {
	return m.draw(protocol.Operation_REDRAW_PRIOR, rng, x, chosen)
}

func (m *remoteModel) draw(operation protocol.Operation, rng *framework.Stream, x []float64, chosen []bool) (logHastings float64, err error) {
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	words := append(wire.AppendStream(m.begin(operation), rng), x...)
	err = m.exchange(append(words, wire.Map(chosen, wire.Flag)...), func(r *wire.Reader) {
		r.Stream(rng)
		logHastings = r.Float()
		r.Fill(x)
	})
	return logHastings, err
}

// exchange sends a frame, and has read take the whole of the reply.
func (m *remoteModel) exchange(words []float64, read func(*wire.Reader)) error {
	m.request.Frame.Words = words
	reply, err := m.worker.call(&m.instance, m.request)
	if err != nil {
		return err
	}
	r := wire.Reader{Words: reply.Frame.Words}
	read(&r)
	return m.worker.finish(&r)
}

func (m *remoteModel) Responses() ([]framework.Response, error) {
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	reply, err := m.worker.call(&m.instance, &protocol.Request{Responses: &protocol.Instance{Id: m.id}})
	return wire.Map(reply.GetResponses().GetResponses(), wire.DecodeResponse), err
}

func (m *remoteModel) Simulate(rng *framework.Stream, x, values []float64) error {
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	m.worker.spend(1)
	return m.exchange(append(wire.AppendStream(m.begin(protocol.Operation_SIMULATE), rng), x...), func(r *wire.Reader) {
		r.Stream(rng)
		r.Fill(values)
	})
}

// Explain is empty if the plugin has nothing to say, or has failed.
func (m *remoteModel) Explain(x []float64) string {
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	reply, _ := m.worker.call(&m.instance, &protocol.Request{Explain: &protocol.Probe{Id: m.id, X: x}})
	return reply.GetExplanation()
}

// Close lets the plugin free the model. The process stays, for the worker's other instances.
func (m *remoteModel) Close() error {
	w := m.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	if m.home == nil || m.home != w.connection {
		return nil
	}
	m.home = nil
	_, err := w.exchange(&protocol.Request{CloseModel: &protocol.Instance{Id: m.id}}, closeLimit)
	if _, isFailure := errors.AsType[*wire.Failure](err); isFailure && !errors.Is(err, errors.ErrUnsupported) {
		return err
	}
	return nil
}

// closeLimit keeps a model that hangs as it closes from holding up the end of a run.
const closeLimit = 10 * time.Second
