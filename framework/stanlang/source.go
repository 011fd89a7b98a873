// Package stanlang reads programs in the Stan language, as of version 2.39 and with the older way
// to declare arrays. [Parse] builds the syntax tree and [Program.Check] gives it names and types.
// Package models/stan runs the result.
package stanlang

import (
	"errors"
	"fmt"
	"strings"
	"unicode"
)

// The limits on a program's text.
const (
	MaxBytes    = 4 << 20 // in all its files together
	MaxIncludes = 200     // #include lines that are followed
	MaxNesting  = 2000    // levels of brackets, blocks, operators or array dimensions
)

// File is the text of a program, or of a file that it includes.
type File struct{ Name, Text string }

// Pos is a place in a file.
type Pos struct {
	File   *File
	Offset int
}

// At returns p, so that all that embeds a Pos can be asked for it.
func (p Pos) At() Pos { return p }

// String gives the place as file:line:column, counting from 1.
func (p Pos) String() string {
	before, _ := p.line()
	return fmt.Sprintf("%s:%d:%d", p.File.Name, strings.Count(p.File.Text[:p.Offset], "\n")+1, len(before)+1)
}

// line returns the text of the line on each side of p.
func (p Pos) line() (before, after []rune) {
	text := p.File.Text
	rest, _, _ := strings.Cut(text[p.Offset:], "\n")
	return []rune(text[strings.LastIndexByte(text[:p.Offset], '\n')+1 : p.Offset]), []rune(strings.TrimRight(rest, "\r"))
}

// Error is a fault at a place in a program.
type Error struct {
	Pos
	Message string
	cause   error
}

func (e *Error) Unwrap() error { return e.cause }

// Errorf returns an error at p.
func (p Pos) Errorf(format string, args ...any) *Error {
	err := fmt.Errorf(format, args...)
	return &Error{p, err.Error(), errors.Unwrap(err)}
}

// Error shows the place, the message, the line and a caret.
func (e *Error) Error() string {
	const reach = 80
	before, after := e.line()
	before, after = before[max(0, len(before)-reach):], after[:min(len(after), reach)]
	shown := strings.Map(func(r rune) rune {
		if !unicode.IsGraphic(r) {
			return ' '
		}
		return r
	}, string(before)+string(after))
	return fmt.Sprintf("%v: %s\n    %s\n    %s^", e.Pos, e.Message, shown, strings.Repeat(" ", len(before)))
}

// fail unwinds to [catch]. Both stay inside this package.
func fail(p Pos, format string, args ...any) { panic(p.Errorf(format, args...)) }

func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case *Error:
		*err = r
	default:
		panic(r)
	}
}
