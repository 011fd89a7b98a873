package stan

import (
	"fmt"
	"io"
	"math"
	"slices"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/trace"
	"temper.example/temper/framework/stanlang"
)

// program is a Stan program compiled for a [machine]. Once it has its data it never changes.
type program struct {
	*stanlang.Program
	blocks    [stanlang.GeneratedQuantities + 1]statementCode // each ends by checking its variables
	variables [stanlang.GeneratedQuantities + 1][]*variable
	library   library
	sites     []stanlang.Pos
	functions map[variant]*function
	data      []slot // a frame that holds the data and the transformed data
	mayDraw   bool   // it calls a function that draws at random
	mayStop   bool   // it has a fatal_error

	prints [stanlang.GeneratedQuantities + 1]bool
	// namesTarget says that it calls target(), and readsTarget that it does so other than in a message.
	namesTarget, readsTarget bool

	// For compiling:
	block        stanlang.Block
	scope        scope
	droppedTerms map[string]*stanlang.Function
	inMessage    bool
	added        map[*stanlang.Expr]bool // what goes straight into the target
	stated       map[*stanlang.Expr]bool // the densities after a ~
}

func compile(tree *stanlang.Program) (p *program, err error) {
	library := libraryFor(tree.Calls)
	if err := tree.Check(library); err != nil {
		return nil, err
	}
	p = &program{
		Program: tree, library: library, droppedTerms: map[string]*stanlang.Function{}, functions: map[variant]*function{},
		added: map[*stanlang.Expr]bool{}, stated: map[*stanlang.Expr]bool{},
		scope: scope{unnormalised: true, varying: map[*stanlang.Variable][]bool{}, locals: true},
	}
	p.site(tree.Pos)
	refusal := p.newMachine(trace.New(nil)).try(func() {
		for b := stanlang.Data; b <= stanlang.GeneratedQuantities; b++ {
			p.compileBlock(b)
		}
		if p.namesTarget {
			p.noteDeclaredJacobian()
		}
	})
	if refusal != nil {
		return nil, refusal.Error
	}
	return p, nil
}

func (p *program) compileBlock(b stanlang.Block) {
	p.block = b
	body := p.sequence(p.Blocks[b])
	p.blocks[b] = func(m *machine) flow {
		body(m)
		for _, v := range p.variables[b] {
			v.check(m, v.get(m))
		}
		return onward
	}
	for _, d := range p.Declarations(b) {
		if b != stanlang.Model {
			p.variables[b] = append(p.variables[b], p.split(d, d.Name, d.Sized, nil)...)
		}
	}
}

// read takes in the data, and runs the transformed data block.
func (p *program) read(data *framework.Data, rng *framework.Stream, output io.Writer) error {
	m := p.newMachine(trace.New(nil))
	m.rng, m.output = rng, output
	failure := m.try(func() {
		for _, v := range p.variables[stanlang.Data] {
			found := m.find(data, v)
			v.set(m, found)
			v.check(m, found)
		}
		p.blocks[stanlang.TransformedData](m)
	})
	if failure != nil {
		return failure.Error
	}
	p.data = m.frame
	return nil
}

// find returns the data for a variable. Names must match exactly, since Stan programs often have both n and N.
func (m *machine) find(data *framework.Data, v *variable) value {
	dims := v.sizes(m)
	size, at := m.count(dims...), slices.Index(data.Names(), v.Name)
	switch {
	case at < 0 && size == 0:
		return m.zeros(dims...)
	case data == nil:
		refuse(v.Pos, "the program needs the data %s; give a JSON file that holds it, with --data or data in [model]", v.Name)
	case at < 0 && len(dims) == 0 && m.program.impliedSize(data, v) >= 0:
		return m.scalar(float64(m.program.impliedSize(data, v)))
	case at < 0:
		refuse(v.Pos, "%s has no %q; %s", data.Source, v.Name, framework.Suggest(v.Name, data.Names()))
	}
	a := data.Arrays[at]
	if a.WithNaN != nil {
		a = &framework.Array{Variable: a.Variable, Values: a.WithNaN}
	}
	if a.NotNumbers != "" && (a.Values == nil || a.Levels == nil || v.Type.Base != stanlang.Int) {
		refuse(v.Pos, "%w", a.NumbersError())
	}
	if !slices.Equal(a.Shape, dims) && (size != len(a.Values) || size > 1) {
		refuse(v.Pos, "%s is declared as %s, but %s gives %s", v.Name, describeSizes(dims), data.Source, describeSizes(a.Shape))
	}
	for i := 0; v.Type.Base == stanlang.Int && i < size; i++ {
		if x := a.Values[i]; x != math.Trunc(x) || x < math.MinInt32 || x > math.MaxInt32 {
			refuse(v.Pos, "%s is %v, which is not an int", data.Place(a, i), x)
		}
	}
	return m.shaped(a.Values, dims...)
}

// impliedSize returns the length of the table's columns that are declared with the size v, which the table lacks.
// It is -1 if there are none, or if another size would be the same only because a table's columns are all of one length.
func (p *program) impliedSize(data *framework.Data, v *variable) int {
	size, names := -1, data.Names()
	sizedBy := map[int][]string{}
	for _, column := range p.variables[stanlang.Data] {
		at, sizes := slices.Index(names, column.Name), column.Sized.Sizes
		if len(data.Lines) == 0 || at < 0 || len(sizes) != 1 || sizes[0].Form != stanlang.Name || len(data.Arrays[at].Shape) != 1 {
			continue
		}
		length := data.Arrays[at].Shape[0]
		sizedBy[length] = append(sizedBy[length], sizes[0].Name)
		if size < 0 && sizes[0].Name == v.Name {
			size = length
		}
	}
	if slices.ContainsFunc(sizedBy[size], func(name string) bool { return name != v.Name }) {
		return -1
	}
	return size
}

func describeSizes(dims []int) string {
	if len(dims) == 0 {
		return "one number"
	}
	return fmt.Sprintf("an array of size %v", dims)
}
