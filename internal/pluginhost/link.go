package pluginhost

import (
	"fmt"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/plugins/protocol"
	"temper.example/temper/plugins/protocol/wire"
)

// link stands in for the [framework.MovingBounds] or the [framework.Scaling] of a plugin's parameter.
type link struct {
	model *remoteModel
	param int
}

// addLinks completes the spec.
func (m *remoteModel) addLinks() error {
	for _, i := range slices.Concat(m.offered.Moving, m.offered.Scaled) {
		switch {
		case int(i) >= len(m.spec.Params):
			return m.worker.misshapen(fmt.Errorf("a link for parameter %d of %d, counted from 0", i, len(m.spec.Params)))
		case slices.Contains(m.offered.Moving, i):
			m.spec.Params[i].Moving = link{m, int(i)}
		default:
			m.spec.Params[i].Scaling = link{m, int(i)}
		}
	}
	return nil
}

func (l link) At(x, first, second []float64) {
	l.ask(protocol.Operation_LINK, [][]float64{x[:l.model.size], first, second}, first, second)
}

func (l link) Pull(x, dFirst, dSecond, gradient []float64) {
	gradient = gradient[:l.model.size]
	l.ask(protocol.Operation_LINK_GRADIENT, [][]float64{x[:l.model.size], dFirst, dSecond, gradient}, gradient)
}

// ask panics with a failure, which must stop the run, since neither interface can return one.
func (l link) ask(operation protocol.Operation, sent [][]float64, received ...[]float64) {
	m := l.model
	m.worker.mu.Lock()
	defer m.worker.mu.Unlock()
	words := append(m.begin(operation), float64(l.param))
	for _, part := range sent {
		words = append(words, part...)
	}
	if err := m.exchange(words, func(r *wire.Reader) {
		for _, part := range received {
			r.Fill(part)
		}
	}); err != nil {
		panic(framework.FailedAt(m, &framework.Point{X: sent[0]}, err))
	}
}
