package plugins

import (
	"errors"
	"io"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/plugins/protocol"
	"temper.example/temper/plugins/protocol/wire"
)

// session holds the instances that the host has opened, and answers its requests.
type session struct {
	registry  framework.Registry
	models    map[int]*servedModel
	proposals map[int]*servedProposal
	frame     protocol.Frame
	framed    protocol.Reply
}

// answer returns a reply that holds until the next one.
func (s *session) answer(request *protocol.Request) *protocol.Reply {
	reply, err := s.dispatch(request)
	if err != nil {
		return &protocol.Reply{Failure: wire.EncodeError(err)}
	}
	return reply
}

func (s *session) dispatch(r *protocol.Request) (reply *protocol.Reply, err error) {
	defer framework.CatchPanic(&err)
	switch {
	case r.Frame != nil:
		s.framed.Frame = &s.frame
		s.frame.Words, err = s.operate(wire.Reader{Words: r.Frame.Words}, s.frame.Words[:0])
		return &s.framed, err
	case r.Describe != nil:
		return &protocol.Reply{Description: &protocol.Description{
			Models:          wire.Map(s.registry.Models, wire.EncodeModelEntry),
			Proposals:       wire.Map(s.registry.Proposals, wire.EncodeProposalEntry),
			SamplersVersion: wire.SamplersVersion,
		}}, nil
	case r.OpenModel != nil:
		return s.openModel(r.OpenModel)
	case r.Advance != nil:
		advanced, err := s.models[int(r.Advance.Id)].advance(r.Advance)
		return &protocol.Reply{Advanced: advanced}, err
	case r.Explain != nil:
		if explainer := s.models[int(r.Explain.Id)].can.Explainer; explainer != nil {
			return &protocol.Reply{Explanation: strings.ToValidUTF8(explainer.Explain(r.Explain.X), "?")}, nil
		}
	case r.Responses != nil:
		return s.models[int(r.Responses.Id)].responses()
	case r.CloseModel != nil:
		return &protocol.Reply{}, s.closeModel(int(r.CloseModel.Id))
	case r.OpenProposal != nil:
		return s.openProposal(r.OpenProposal)
	case r.Save != nil:
		state, err := framework.Save(s.proposals[int(r.Save.Id)].proposal)
		return &protocol.Reply{State: &protocol.State{Content: state}}, err
	case r.Tuning != nil:
		return &protocol.Reply{Tuning: s.proposals[int(r.Tuning.Id)].tuning()}, nil
	}
	return nil, errors.ErrUnsupported
}

// operate answers a frame by appending to reply.
func (s *session) operate(request wire.Reader, reply []float64) ([]float64, error) {
	operation, id := protocol.Operation(request.Int()), request.Int()
	switch operation {
	case protocol.Operation_EVALUATE:
		return s.models[id].evaluate(request.Words[2:], reply)
	case protocol.Operation_START, protocol.Operation_DRAW_PRIOR, protocol.Operation_REDRAW_PRIOR:
		return s.models[id].draw(operation, request, reply)
	case protocol.Operation_LINK, protocol.Operation_LINK_GRADIENT:
		return s.models[id].link(operation, request, reply)
	case protocol.Operation_SIMULATE:
		return s.models[id].simulate(request, reply)
	case protocol.Operation_STEP, protocol.Operation_PROPOSE, protocol.Operation_ADAPT, protocol.Operation_RESUME:
		return s.proposals[id].advance(operation, request, reply)
	}
	return reply, errors.ErrUnsupported
}

func (s *session) closeModel(id int) error {
	closer, ok := s.models[id].model.(io.Closer)
	delete(s.models, id)
	if !ok {
		return nil
	}
	return closer.Close()
}

func (s *session) close() (err error) {
	for id := range s.models {
		err = errors.Join(err, s.closeModel(id))
	}
	return err
}
