// Package framework defines the three parts of a run and the values that pass between them.
//
// A [Model] gives densities at a [Point]. A [Proposal] moves one block of parameters and leaves its
// [Target] invariant; most are a [Jump] under [Metropolis]. A [Sampler] advances chains. Each is
// described by an entry that a [Registry] holds, which is how configs and plugins name them.
//
// All randomness comes from a [Stream] and all state passes through an [Archive], so that a run can
// stop anywhere and resume to the same bits.
package framework
