package components

import (
	"io"
	"sync"

	"temper.example/temper/framework"
	"temper.example/temper/framework/priors"
)

// Instances makes each worker's model when it is first wanted. It is safe for concurrent use.
type Instances struct {
	Entry framework.ModelEntry
	Setup framework.ModelSetup
	// Priors is nil without [params].
	Priors *priors.Priors
	// priorOnly leaves the likelihood out.
	priorOnly bool

	newLikelihood func(worker int) (framework.Model, error)

	mutex   sync.Mutex
	makers  map[int]func() instance
	closers []io.Closer
	closed  bool
}

// instance is one worker's model, with and without the priors of [params].
type instance struct {
	model, likelihood framework.Model
	err               error
}

// Reset frees any instances, none of which may be in use, and builds new ones from Setup and Priors as they now are.
func (in *Instances) Reset() {
	in.Close()
	in.mutex.Lock()
	defer in.mutex.Unlock()
	in.newLikelihood, in.makers, in.closed = in.Entry.Instances(in.Setup), map[int]func() instance{}, false
}

// Model returns a worker's model, with its priors.
func (in *Instances) Model(worker int) (framework.Model, error) {
	made := in.instance(worker)
	return made.model, made.err
}

// Likelihood returns a worker's model without the priors of [params], or nil if it cannot be built.
func (in *Instances) Likelihood(worker int) framework.Model { return in.instance(worker).likelihood }

// First returns the first worker's model, which must have been built.
func (in *Instances) First() framework.Model { return in.instance(0).model }

// Spec describes that model.
func (in *Instances) Spec() framework.Spec { return in.First().Spec() }

func (in *Instances) instance(worker int) instance {
	in.mutex.Lock()
	maker := in.makers[worker]
	if maker == nil {
		maker = sync.OnceValue(func() (made instance) {
			made.err = in.build(worker, &made)
			return made
		})
		in.makers[worker] = maker
	}
	in.mutex.Unlock()
	return maker()
}

func (in *Instances) build(worker int, made *instance) (err error) {
	defer framework.CatchPanic(&err)
	made.likelihood, err = in.newLikelihood(worker)
	if err != nil {
		return placeUnder(err, "model")
	}
	if closer, ok := made.likelihood.(io.Closer); ok {
		in.mutex.Lock()
		in.closers = append(in.closers, closer)
		late := in.closed
		in.mutex.Unlock()
		if late {
			defer in.Close()
		}
	}
	if in.priorOnly {
		if made.likelihood, err = withoutLikelihood(made.likelihood); err != nil {
			return err
		}
	}
	made.model = made.likelihood
	if in.Priors != nil {
		made.model, err = in.Priors.Wrap(made.likelihood)
	}
	return err
}

// Prepare starts on the first n instances together, since a plugin may take long to start.
func (in *Instances) Prepare(n int) {
	for worker := 1; worker < n; worker++ {
		go in.instance(worker)
	}
}

// Close frees the instances, none of which may be in use.
func (in *Instances) Close() {
	in.mutex.Lock()
	defer in.mutex.Unlock()
	var group sync.WaitGroup
	for _, closer := range in.closers {
		// The draws are safe by now, so a fault here changes nothing.
		group.Go(func() {
			defer framework.CatchPanic(new(error))
			_ = closer.Close()
		})
	}
	group.Wait()
	in.closers, in.closed = nil, true
}
