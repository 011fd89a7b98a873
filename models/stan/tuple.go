package stan

import (
	"fmt"
	"slices"

	"temper.example/temper/framework/stanlang"
)

// An array of tuples is kept as a tuple of arrays: it has the sizes of the array and no numbers, and the
// sizes of each of its parts begin with those. Whatever indexes it does the same to each part.

func memberName(tuple string, i int) string { return fmt.Sprintf("%s.%d", tuple, i+1) }

// member is the declared type of one member of all the tuples of an array.
func member(tuples *stanlang.Sized, i int) *stanlang.Sized {
	s := *tuples.Parts[i]
	s.Sizes, s.Type.Arrays = slices.Concat(tuples.Sizes, s.Sizes), s.Type.Arrays+tuples.Type.Arrays
	return &s
}

// leaves visits the arrays of numbers in a value.
func (v value) leaves(name string, visit func(name string, leaf value)) {
	if v.parts == nil {
		visit(name, v)
	}
	for i, part := range v.parts {
		part.leaves(memberName(name, i), visit)
	}
}

// eachPart makes the parts of a value from those of another.
func (v value) eachPart(f func(i int, part value) value) []value {
	if v.parts == nil {
		return nil
	}
	parts := make([]value, len(v.parts))
	for i, part := range v.parts {
		parts[i] = f(i, part)
	}
	return parts
}

// variable is one that is declared at the top of a block, or if that is a tuple, one of the arrays in it.
type variable struct {
	stanlang.Pos
	Name  string
	Type  stanlang.Type
	Sized *stanlang.Sized
	slot  int
	path  []step // from the tuple

	sizes   func(*machine) []int
	limits  func(m *machine, dims []int) (lower, upper value)
	scaling func(m *machine, dims []int) (offset, multiplier value)
	check   func(*machine, value)
}

// step leads to a member of an array of tuples of some rank.
type step struct{ rank, member int }

// split lists the variables of a declaration.
func (p *program) split(d *stanlang.Declaration, name string, s *stanlang.Sized, path []step) (list []*variable) {
	for i := range s.Parts {
		list = append(list, p.split(d, memberName(name, i), member(s, i), append(slices.Clip(path), step{s.Type.Arrays, i}))...)
	}
	if list == nil {
		list = []*variable{{d.Pos, name, s.Type, s, d.Slot, path, p.sizes(s), p.limits(s), p.scaling(s), p.validation(name, s)}}
	}
	return list
}

func (v *variable) get(m *machine) value {
	if v.path == nil {
		return m.frame[v.slot].value(m, v.Type)
	}
	found := m.frame[v.slot].v
	for _, s := range v.path {
		found = found.parts[s.member]
	}
	return found
}

// set binds the variable to a value. The members of a tuple are set in order.
func (v *variable) set(m *machine, to value) {
	if v.path == nil {
		m.bind(&m.frame[v.slot], v.Type, to)
		return
	}
	place := &m.frame[v.slot].v
	for _, s := range v.path {
		if s.member == len(place.parts) {
			place.parts = append(place.parts, value{})
		}
		place.Dims, place = to.Dims[:s.rank], &place.parts[s.member]
	}
	*place = to
}
