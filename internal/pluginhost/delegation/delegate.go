package delegation

import (
	"bytes"
	"cmp"
	"context"
	"slices"
	"sync"
	"time"

	"temper.example/temper/framework"
	"temper.example/temper/internal/pluginhost"
	"temper.example/temper/plugins/protocol"
	"temper.example/temper/plugins/protocol/wire"
)

// Past slowCall, a call's crossing of a few microseconds is not worth the stretch that each crash would cost.
// The limit is a tenth of that if it would leave workers idle, since a chain inside a plugin can use only one.
const slowCall = 200 * time.Microsecond

// share is the parts from one place up to another, which one worker's process advances.
type share struct {
	*pluginhost.Executor
	chains   []byte // a wire.Chains
	from, to int
}

// delegate advances a sampler or a pilot in a plugin's processes. The true state stays here, and goes
// out and back with each request. Whatever goes wrong over there, the same iterations are made here
// call by call, where faults are placed and survived. So the clock may choose the side.
type delegate struct {
	parts       []framework.Stateful
	chains      []framework.Chain // nil for a pilot
	here        func(ctx context.Context, n int) (done bool, err error)
	evaluations func() int
	shares      []share
	slowCall    time.Duration

	// quick says that the last evaluations were not slow, and refused that the plugin cannot repeat these chains.
	quick, refused bool
	stretches      int // offered to the plugin
}

func (d *delegate) advance(ctx context.Context, n int) (done bool, err error) {
	began, before := time.Now(), d.evaluations()
	defer func() {
		calls := d.evaluations() - before
		d.quick = calls > 0 && time.Since(began)*time.Duration(len(d.shares))/time.Duration(calls) < d.slowCall
	}()
	if n <= 0 || !d.quick || d.refused {
		return d.here(ctx, n)
	}
	// Checks thin out: they open stretches 1, 2, 4, 8 and so on.
	d.stretches++
	if d.stretches&(d.stretches-1) == 0 {
		done, err = d.check(ctx)
		n--
		if done || err != nil || n == 0 {
			return done, err
		}
	}
	reply, failure := d.ask(ctx, n)
	if reply == nil {
		// An error stops the run even if it does not come again, but here it is told better.
		done, err = d.here(ctx, n)
		return done, cmp.Or(err, failure)
	}
	for i, chain := range d.chains {
		chain.AppendHistory(framework.History{Warmup: reply.Warmup[i].Words, Draws: reply.Draws[i].Words})
	}
	return reply.Done, wire.LoadAll(d.parts, reply.States)
}

// check makes one iteration on both sides. If any bit of the state differs, the work stays here from
// then on. That finds what no version shows: an edited SDK, other compiler flags, a replaced proposal.
func (d *delegate) check(ctx context.Context) (done bool, err error) {
	reply, failure := d.ask(ctx, 1)
	done, err = d.here(ctx, 1)
	if err != nil || reply == nil {
		d.refused = true
		return done, cmp.Or(err, failure)
	}
	states, err := wire.SaveAll(d.parts)
	if err == nil && !slices.EqualFunc(states, reply.States, bytes.Equal) {
		d.refused = true
		d.shares[0].Warn("a plugin's own samplers take other steps than temper's, so each call will cross to it")
	}
	return done, err
}

// ask joins the shares' replies. It gives none if one died, refused or failed.
func (d *delegate) ask(ctx context.Context, n int) (*protocol.Advanced, error) {
	states, err := wire.SaveAll(d.parts)
	if err != nil || ctx.Err() != nil || d.refused {
		return nil, err
	}
	replies, lost, faults := make([]*protocol.Advanced, len(d.shares)), make([]bool, len(d.shares)), make([]error, len(d.shares))
	began := time.Now()
	var asking sync.WaitGroup
	for i, e := range d.shares {
		asking.Go(func() { replies[i], lost[i], faults[i] = e.Advance(e.chains, states[e.from:e.to], n) })
	}
	asking.Wait()
	framework.AddTiming(ctx, framework.Timing{Elsewhere: time.Since(began)})
	all := &protocol.Advanced{Done: replies[0].GetDone()}
	for i, reply := range replies {
		if reply == nil {
			d.refused, err = d.refused || !lost[i], cmp.Or(err, faults[i])
		} else {
			all.States = append(all.States, reply.States...)
			all.Warmup, all.Draws = append(all.Warmup, reply.Warmup...), append(all.Draws, reply.Draws...)
		}
	}
	if len(all.States) != len(states) {
		return nil, err
	}
	return all, nil
}
