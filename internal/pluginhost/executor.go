package pluginhost

import (
	"errors"

	"temper.example/temper/framework"
	"temper.example/temper/plugins/protocol"
)

// Executor advances chains, or a pilot, in the process that serves one instance of a model.
type Executor struct {
	model *remoteModel
	// home is the connection in whose process the chains have been built.
	home *connection
}

// NewExecutor gives nil unless the model is served by a plugin that holds a copy of temper's samplers.
func NewExecutor(model framework.Model) *Executor {
	if m, ok := model.(*remoteModel); ok && m.worker.plugin.description.SamplersVersion != "" {
		return &Executor{model: m}
	}
	return nil
}

// SamplersVersion is the one that the plugin declares.
func (e *Executor) SamplersVersion() string { return e.model.worker.plugin.description.SamplersVersion }

// WatchesCalls reports whether the config has a setting that acts on single calls.
func (e *Executor) WatchesCalls() bool {
	source := e.model.worker.plugin.source
	return source.timeout > 0 || source.recycle > 0 || !source.lane
}

// Warn tells the user something about the plugin.
func (e *Executor) Warn(message string) {
	p := e.model.worker.plugin
	p.host.Logger.Warn(message, "plugin", p.source.label)
}

// Advance makes n iterations from some states of the chains that a [wire.Chains] describes. It gives no
// reply if the plugin refuses or fails, or if its process is lost, when the next call starts another.
func (e *Executor) Advance(chains []byte, states [][]byte, n int) (_ *protocol.Advanced, lost bool, err error) {
	w := e.model.worker
	w.mu.Lock()
	defer w.mu.Unlock()
	request := &protocol.Advance{Id: e.model.id, States: states, Iterations: int64(n)}
	if e.home == nil || e.home != w.connection {
		request.Chains = chains
	}
	reply, err := w.attempt(&e.model.instance, &protocol.Request{Advance: request}, 0)
	e.home = w.connection
	if call, ok := errors.AsType[*lostCall](err); ok {
		w.reportRestart(call)
		return nil, true, nil
	}
	return reply.GetAdvanced(), false, err
}
