package stanlang

import "slices"

// Block is a part of a program.
type Block int

// The blocks, in the order in which they must come.
const (
	Functions Block = iota
	Data
	TransformedData
	Parameters
	TransformedParameters
	Model
	GeneratedQuantities
)

var blockNames = [...]string{
	"functions", "data", "transformed data", "parameters", "transformed parameters", "model", "generated quantities",
}

func (b Block) String() string { return blockNames[b] }

// Program is a whole Stan program.
type Program struct {
	Pos
	Functions []*Function
	Blocks    [GeneratedQuantities + 1][]Statement
	// Digest identifies the text, with what it includes, but for its spaces and comments.
	Digest string
	// Calls has every word that comes before a round bracket, and so every function and distribution that is used.
	Calls []string
	// Slots counts the variables outside functions. Check sets it.
	Slots int
}

// Declarations lists the variables declared at the top of a block.
func (p *Program) Declarations(b Block) (list []*Declaration) {
	for _, s := range p.Blocks[b] {
		if d, ok := s.(*Declaration); ok {
			list = append(list, d)
		}
	}
	return list
}

// Function is a function that the program defines.
type Function struct {
	Pos
	Name    string
	Result  Type
	Params  []*Variable
	Body    Statement // nil if the function is only announced
	Nesting int       // the most levels in its body
	Slots   int       // its variables, parameters first
}

// Variable is a declared variable, a function's parameter or a loop's counter.
type Variable struct {
	Pos
	Name string
	Type Type
	// Slot numbers the variable among those of its function, or of the blocks.
	Slot int

	block    Block
	fixed    bool // it cannot be assigned to
	dataOnly bool // it cannot depend on a parameter
}

// Sized is a type as declared, with its sizes and constraint.
type Sized struct {
	Pos
	// Word is the type's name, such as "real" or "simplex".
	Word string
	// Sizes has one for each index, those of arrays first. A square matrix has its side twice.
	Sizes                            []*Expr
	Lower, Upper, Offset, Multiplier *Expr
	Parts                            []*Sized // of a tuple
	Type                             Type
}

// Constrained reports whether s limits its values or says how to scale them.
func (s *Sized) Constrained() bool {
	for _, part := range s.Parts {
		if part.Constrained() {
			return true
		}
	}
	return s.Word != baseNames[s.Type.Base] || s.Lower != nil || s.Upper != nil || s.Offset != nil || s.Multiplier != nil
}

// Statement is one of the types below.
type Statement interface{ At() Pos }

// The statements.
type (
	// Declaration makes a variable.
	Declaration struct {
		*Variable
		Sized *Sized
		Value *Expr // or nil
	}
	// Assignment sets a variable or part of one. For x += y, the right side is x + y.
	Assignment struct {
		Pos
		Left, Right *Expr
		operator    string
	}
	// Increment adds the sum of a value to the target.
	Increment struct {
		Pos
		Value    *Expr
		Jacobian bool
	}
	// Tilde is a distribution statement.
	Tilde struct {
		Pos
		// Density is the call of the log density, whose first argument is the left side.
		Density *Expr
		// Lower and Upper are the bounds of a truncation. For a distribution that the program defines,
		// LogMass is the log probability between them.
		Lower, Upper, LogMass *Expr
	}
	// For counts from First to Last, or with no Last goes through the entries of First.
	For struct {
		*Variable
		First, Last *Expr
		Body        Statement
	}
	// While repeats its body.
	While struct {
		Pos
		Condition *Expr
		Body      Statement
	}
	// If chooses. Else may be nil.
	If struct {
		Pos
		Condition  *Expr
		Then, Else Statement
	}
	// Group is statements in braces.
	Group struct {
		Pos
		Body []Statement
	}
	// Jump is break, continue or return.
	Jump struct {
		Pos
		Word  string
		Value *Expr // or nil
	}
	// Message is print, reject or fatal_error.
	Message struct {
		Pos
		Word string
		Args []*Expr
	}
	// Effect calls a function that gives nothing.
	Effect struct{ *Expr }
)

// Form is a kind of expression.
type Form int

// The forms. An operator is a call of the function that Stan names for it, such as add.
const (
	Number       Form = iota
	String            // its text is Name
	Name              // of a Variable, or of a Function that is passed to another
	Call              // of Name, which is Function if the program defines it
	Conditional       // Args[0] ? Args[1] : Args[2]
	And               // Args[0] && Args[1]
	Or                // Args[0] || Args[1]
	Indexed           // Args[0][Indices]
	Member            // Args[0].Number
	ArrayLiteral      // {Args}
	RowLiteral        // [Args]
	TupleLiteral      // (Args)
)

// Expr is an expression. Check sets its Type, Variable and Function.
type Expr struct {
	Pos
	Form     Form
	Name     string
	Number   float64
	Args     []*Expr
	Indices  []Index
	Type     Type
	Variable *Variable
	Function *Function
	Varies   bool // it is real, and may depend on a parameter

	operator string // as written
	bar      bool   // a | follows the first argument
}

// Has reports whether e, or any expression in it, is as wanted. e may be nil.
func (e *Expr) Has(wanted func(*Expr) bool) bool {
	return e != nil && (wanted(e) || slices.ContainsFunc(e.Args, func(a *Expr) bool { return a.Has(wanted) }) ||
		slices.ContainsFunc(e.Indices, func(i Index) bool { return i.has(wanted) }))
}

// Draws reports whether e is a call that draws at random.
func (e *Expr) Draws() bool { return e.Form == Call && hasSuffix(e.Name, "_rng") }

// Index is an int or an array of ints in At, or else a range whose ends may be nil.
type Index struct{ At, From, To *Expr }

func (i Index) has(wanted func(*Expr) bool) bool {
	return i.At.Has(wanted) || i.From.Has(wanted) || i.To.Has(wanted)
}

// Single reports whether i picks one entry, and so drops a dimension.
func (i Index) Single() bool { return i.At != nil && i.At.Type.Arrays == 0 }
