package formula

import (
	"math"

	"temper.example/temper/framework"
)

// replica draws one observation anew.
type replica struct {
	framework.Response
	draw  framework.Predict
	lower float64 // of an angle
}

// prepareReplicas does its work when that is first wanted.
func (m *instance) prepareReplicas() error {
	if m.replicas != nil {
		return nil
	}
	l, err := m.build()
	if err != nil {
		return err
	}
	replicas, err := l.Replicas(m.setup.LeaveOneOut)
	prepared := make([]replica, len(replicas))
	for i := 0; i < len(replicas) && err == nil; i++ {
		prepared[i] = replica{Response: replicas[i].Response, lower: replicas[i].Lower}
		prepared[i].draw, err = predictNumbers(l, replicas[i].Forecast)
	}
	if err == nil {
		m.replicas = prepared
	}
	return err
}

// Responses has an entry for each statement with ~.
func (m *instance) Responses() (responses []framework.Response, err error) {
	err = m.prepareReplicas()
	for _, r := range m.replicas {
		responses = append(responses, r.Response)
	}
	return responses, err
}

func (m *instance) Simulate(rng *framework.Stream, x, values []float64) error {
	err := m.prepareReplicas()
	for _, r := range m.replicas {
		drawn := values[:r.Size()]
		r.draw(rng, x, nil, drawn)
		for i := 0; r.Period > 0 && i < len(drawn); i++ {
			drawn[i] -= r.Period * math.Floor((drawn[i]-r.lower)/r.Period)
		}
		values = values[len(drawn):]
	}
	return err
}

// Undrawn names a term of the likelihood that Simulate leaves out.
func (f *formula) Undrawn() error {
	l, err := f.build()
	if err != nil {
		return err
	}
	return l.Undrawn()
}
