package plugins

import (
	"errors"

	"temper.example/temper/framework"
	"temper.example/temper/plugins/protocol"
	"temper.example/temper/plugins/protocol/wire"
)

// servedModel answers the frames for one instance of a model.
type servedModel struct {
	model  framework.Model
	spec   framework.Spec
	can    framework.Abilities
	points []*framework.Point
	x      []float64
	chosen []bool
	stream *framework.Stream
	data   *framework.Data
	// simulated has room for all the responses, once they have been asked for.
	simulated []float64
	chains    servedChains // empty until the host hands some over
}

func (s *session) openModel(open *protocol.OpenModel) (*protocol.Reply, error) {
	entry, err := s.registry.Models.Find("model", open.Name)
	if err != nil {
		return nil, err
	}
	setup := wire.DecodeModelSetup(open)
	model, err := entry.New(setup)
	if err != nil {
		return nil, err
	}
	spec := model.Spec()
	served := &servedModel{
		model: model, spec: spec, data: setup.Data, can: framework.AbilitiesOf(model),
		x: make([]float64, spec.Params.Size()), chosen: make([]bool, len(spec.Params)), stream: framework.NewStream(0),
	}
	s.models[int(open.Id)] = served
	encoded := wire.EncodeSpec(spec)
	encoded.Vectorized, encoded.Starts = served.can.Batcher != nil, served.can.Starter != nil
	encoded.DrawsPrior, encoded.RedrawsPrior = served.can.PriorSampler != nil, served.can.BlockPriorSampler != nil
	encoded.Observes, encoded.Simulates = served.can.Observer != nil, served.can.Simulator != nil
	return &protocol.Reply{Spec: encoded}, nil
}

func (m *servedModel) evaluate(request, reply []float64) ([]float64, error) {
	n, d := int(request[0]), len(m.x)
	if err := wire.CheckLength(request, 1+n+n*d); err != nil {
		return reply, err
	}
	for len(m.points) < n {
		m.points = append(m.points, framework.NewPoint(m.spec))
	}
	points, wants, values := m.points[:n], request[1:1+n], request[1+n:]
	for i, p := range points {
		want := int(wants[i])
		p.WantGradient, p.WantDerived, p.LogPrior, p.LogLike = want&wire.WantGradient != 0, want&wire.WantDerived != 0, 0, 0
		p.Seed = uint32(want / wire.SeedUnit)
		copy(p.X, values[i*d:])
	}
	if failed, err := m.run(points); err != nil {
		if at, ok := errors.AsType[*framework.PointError](err); ok {
			err = at.Err // the host names the point
		}
		return reply, &wire.Failure{Message: err.Error(), Point: failed}
	}
	return m.appendAnswers(reply, points), nil
}

// run evaluates the points. With an error it gives the place of the one at fault, from 1, if it can.
func (m *servedModel) run(points []*framework.Point) (failed int, err error) {
	defer framework.CatchPanic(&err)
	if m.can.Batcher != nil {
		return 0, m.can.Batcher.EvaluateBatch(points)
	}
	for _, p := range points {
		failed++
		if err := m.model.Evaluate(p); err != nil {
			return failed, err
		}
	}
	return 0, nil
}

func (m *servedModel) appendAnswers(reply []float64, points []*framework.Point) []float64 {
	hasPrior := m.spec.Prior != framework.NoPrior
	for _, p := range points {
		reply = append(reply, p.LogLike)
	}
	if hasPrior {
		for _, p := range points {
			reply = append(reply, p.LogPrior)
		}
	}
	for _, p := range points {
		if p.WantGradient {
			reply = append(reply, p.LikeGradient...)
			if hasPrior {
				reply = append(reply, p.PriorGradient...)
			}
		}
		if p.WantDerived && len(p.Derived) > 0 {
			reply = append(reply, p.Derived...)
		}
	}
	return reply
}

// draw answers the operations that fill a point at random. The host sends only those that the spec offers.
func (m *servedModel) draw(operation protocol.Operation, request wire.Reader, reply []float64) (_ []float64, err error) {
	request.Stream(m.stream)
	request.Fill(m.x)
	var logHastings float64
	switch operation {
	case protocol.Operation_START:
		err = m.can.Starter.Start(m.stream, m.x)
	case protocol.Operation_DRAW_PRIOR:
		err = m.can.PriorSampler.DrawPrior(m.stream, m.x)
	default:
		for i := range m.chosen {
			m.chosen[i] = request.Bool()
		}
		logHastings, err = m.can.BlockPriorSampler.RedrawPrior(m.stream, m.x, m.chosen)
	}
	reply = append(wire.AppendStream(reply, m.stream), logHastings)
	return append(reply, m.x...), err
}

func (m *servedModel) responses() (*protocol.Reply, error) {
	if m.can.Observer == nil {
		return nil, errors.ErrUnsupported
	}
	responses, err := m.can.Observer.Responses()
	return &protocol.Reply{Responses: &protocol.Responses{Responses: wire.Map(responses, wire.EncodeResponse)}}, err
}

func (m *servedModel) simulate(request wire.Reader, reply []float64) ([]float64, error) {
	request.Stream(m.stream)
	request.Fill(m.x)
	if m.simulated == nil {
		responses, err := framework.ResponsesOf(m.model, m.data)
		if err != nil {
			return reply, err
		}
		for _, r := range responses {
			m.simulated = append(m.simulated, r.Observed...)
		}
	}
	err := m.can.Simulator.Simulate(m.stream, m.x, m.simulated)
	return append(wire.AppendStream(reply, m.stream), m.simulated...), err
}

// link answers for a parameter whose bounds, or whose offset and multiplier, depend on others.
func (m *servedModel) link(operation protocol.Operation, request wire.Reader, reply []float64) ([]float64, error) {
	param := m.spec.Params[request.Int()]
	var link framework.MovingBounds = param.Scaling
	if param.Moving != nil {
		link = param.Moving
	}
	x, first, second := request.Take(len(m.x)), request.Take(param.Size()), request.Take(param.Size())
	if operation == protocol.Operation_LINK {
		link.At(x, first, second)
		return append(append(reply, first...), second...), nil
	}
	gradient := request.Take(len(m.x))
	link.Pull(x, first, second, gradient)
	return append(reply, gradient...), nil
}
