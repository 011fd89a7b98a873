package wire

import (
	"errors"
	"fmt"
	"reflect"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/framework/vec"
	"temper.example/temper/plugins/protocol"
)

// Map converts each item of a list. An empty list gives nil.
func Map[A, B any](list []A, convert func(A) B) []B {
	if len(list) == 0 {
		return nil
	}
	converted := make([]B, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

// text makes a string fit for protobuf, which refuses all but UTF-8.
func text(s string) string { return strings.ToValidUTF8(s, "\uFFFD") }

// encodeOptions converts options. A value that the protocol has no kind for is an input error.
func encodeOptions(options framework.Options) (*protocol.Table, error) {
	table := &protocol.Table{Entries: make(map[string]*protocol.Value, len(options))}
	for key, option := range options {
		value, err := encodeValue(reflect.ValueOf(option))
		if err != nil {
			return nil, framework.Invalid(key, "%s %v", key, err)
		}
		table.Entries[key] = value
	}
	return table, nil
}

func encodeValue(v reflect.Value) (*protocol.Value, error) {
	if v.Kind() == reflect.Interface {
		v = v.Elem()
	}
	switch {
	case v.Kind() == reflect.Bool:
		return &protocol.Value{Kind: &protocol.Value_Flag{Flag: v.Bool()}}, nil
	case v.CanInt():
		return &protocol.Value{Kind: &protocol.Value_Integer{Integer: v.Int()}}, nil
	case v.CanFloat():
		return &protocol.Value{Kind: &protocol.Value_Number{Number: v.Float()}}, nil
	case v.Kind() == reflect.String:
		return &protocol.Value{Kind: &protocol.Value_Text{Text: text(v.String())}}, nil
	case v.Kind() == reflect.Slice:
		list := &protocol.List{}
		for _, item := range v.Seq2() {
			value, err := encodeValue(item)
			if err != nil {
				return nil, err
			}
			list.Items = append(list.Items, value)
		}
		return &protocol.Value{Kind: &protocol.Value_List{List: list}}, nil
	case v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String:
		table := &protocol.Table{Entries: map[string]*protocol.Value{}}
		for key, item := range v.Seq2() {
			value, err := encodeValue(item)
			if err != nil {
				return nil, err
			}
			table.Entries[key.String()] = value
		}
		return &protocol.Value{Kind: &protocol.Value_Table{Table: table}}, nil
	}
	return nil, fmt.Errorf("holds %v, which a plugin cannot be given; write it as a string", v)
}

// decodeOptions gives options the types that a TOML file's have.
func decodeOptions(table *protocol.Table) map[string]any {
	options := make(map[string]any, len(table.GetEntries()))
	for key, value := range table.GetEntries() {
		options[key] = decodeValue(value)
	}
	return options
}

func decodeValue(value *protocol.Value) any {
	switch v := value.GetKind().(type) {
	case *protocol.Value_Flag:
		return v.Flag
	case *protocol.Value_Integer:
		return v.Integer
	case *protocol.Value_Number:
		return v.Number
	case *protocol.Value_Text:
		return v.Text
	case *protocol.Value_List:
		return Map(v.List.GetItems(), decodeValue)
	}
	return decodeOptions(value.GetTable())
}

func encodeVariable(v framework.Variable) *protocol.Variable {
	return &protocol.Variable{Name: text(v.Name), Shape: Map(v.Shape, func(n int) uint32 { return uint32(n) })}
}

func decodeVariable(v *protocol.Variable) framework.Variable {
	return framework.Variable{Name: v.GetName(), Shape: Map(v.GetShape(), func(n uint32) int { return int(n) })}
}

func encodeParam(p framework.Param) *protocol.Param {
	return &protocol.Param{Variable: encodeVariable(p.Variable), Kind: protocol.Param_Kind(p.Kind), Lower: p.Lower, Upper: p.Upper}
}

func decodeParam(p *protocol.Param) framework.Param {
	return framework.Param{Variable: decodeVariable(p.Variable), Kind: framework.Kind(p.Kind), Lower: p.Lower, Upper: p.Upper}
}

// EncodeSpec converts a spec.
func EncodeSpec(s framework.Spec) *protocol.Spec {
	indexedBy := map[string]*protocol.Indexing{}
	for name, columns := range s.IndexedBy {
		indexedBy[text(name)] = &protocol.Indexing{Columns: Map(columns, text)}
	}
	categories := map[string]*protocol.Names{}
	for column, names := range s.Categories {
		categories[text(column)] = &protocol.Names{Names: Map(names, text)}
	}
	var moving, scaled []uint32
	for i, p := range s.Params {
		if p.Moving != nil {
			moving = append(moving, uint32(i))
		} else if p.Scaling != nil {
			scaled = append(scaled, uint32(i))
		}
	}
	return &protocol.Spec{
		Moving: moving, Scaled: scaled, Unidentified: Map(s.Unidentified, text),
		Approximations: Map(s.Approximations, func(a framework.Approximation) *protocol.Approximation {
			return &protocol.Approximation{Name: text(a.Name), Lower: a.Lower, Upper: a.Upper, RaiseUpper: text(a.Raise), LessenLower: text(a.Lessen)}
		}),
		Params: Map(s.Params, encodeParam), Derived: Map(s.Derived, encodeVariable),
		Pointwise:    Map(s.Pointwise, encodeVariable),
		DeferDerived: s.DeferDerived, Gradient: s.Gradient, Prior: protocol.Spec_Prior(s.Prior), PriorNote: text(s.PriorNote),
		IndexedBy: indexedBy, Discontinuous: Map(s.Discontinuous, text), Warnings: Map(s.Warnings, text),
		Categories: categories, MixedPrior: text(s.MixedPrior), RandomDerived: s.RandomDerived,
	}
}

// DecodeSpec converts a spec, but for its moving and scaled parameters, which need the plugin.
func DecodeSpec(s *protocol.Spec) framework.Spec {
	indexedBy := map[string][]string{}
	for name, indexing := range s.IndexedBy {
		indexedBy[name] = indexing.GetColumns()
	}
	var categories map[string][]string
	for column, names := range s.Categories {
		if categories == nil {
			categories = map[string][]string{}
		}
		categories[column] = names.GetNames()
	}
	return framework.Spec{
		Unidentified: s.Unidentified,
		Approximations: Map(s.Approximations, func(a *protocol.Approximation) framework.Approximation {
			return framework.Approximation{Name: a.Name, Lower: a.Lower, Upper: a.Upper, Raise: a.RaiseUpper, Lessen: a.LessenLower}
		}),
		Params: Map(s.Params, decodeParam), Derived: Map(s.Derived, decodeVariable),
		Pointwise:    Map(s.Pointwise, decodeVariable),
		DeferDerived: s.DeferDerived, Gradient: s.Gradient, Prior: framework.PriorKind(s.Prior), PriorNote: s.PriorNote,
		IndexedBy: indexedBy, Discontinuous: s.Discontinuous, Warnings: s.Warnings,
		Categories: categories, MixedPrior: s.MixedPrior, RandomDerived: s.RandomDerived,
	}
}

// EncodeModelSetup makes the request that opens a model. It shares the data's memory.
func EncodeModelSetup(name string, s framework.ModelSetup) (*protocol.OpenModel, error) {
	options, err := encodeOptions(s.Options)
	return &protocol.OpenModel{
		Name: name, Options: options, Params: Map(s.Params, encodeParam), Data: encodeData(s.Data),
		Dir: text(s.Dir), Pointwise: s.Pointwise, LeaveOneOut: s.LeaveOneOut, Seed: s.Seed, Worker: uint32(s.Worker),
	}, err
}

// DecodeModelSetup inverts [EncodeModelSetup].
func DecodeModelSetup(open *protocol.OpenModel) framework.ModelSetup {
	return framework.ModelSetup{
		Options: decodeOptions(open.Options), Params: Map(open.Params, decodeParam), Data: decodeData(open.Data),
		Dir: open.Dir, Pointwise: open.Pointwise, LeaveOneOut: open.LeaveOneOut, Seed: open.Seed, Worker: int(open.Worker),
	}
}

func encodeData(d *framework.Data) *protocol.Data {
	if d == nil {
		return nil
	}
	return &protocol.Data{Source: text(d.Source), Lines: d.Lines, FirstEdition: d.FirstEdition, Arrays: Map(d.Arrays, encodeArray)}
}

func decodeData(d *protocol.Data) *framework.Data {
	if d == nil {
		return nil
	}
	return &framework.Data{Source: d.Source, Lines: d.Lines, FirstEdition: d.FirstEdition, Arrays: Map(d.Arrays, decodeArray)}
}

func encodeArray(a *framework.Array) *protocol.Array {
	encoded := &protocol.Array{
		Variable: encodeVariable(a.Variable), Values: vec.Bytes(a.Values), Levels: Map(a.Levels, text),
		NotNumbers: text(a.NotNumbers), NotCategories: text(a.NotCategories), OrderStated: a.OrderStated, Per: text(a.Per),
	}
	if a.Days != nil {
		encoded.Days = vec.Bytes(a.Days.Values)
	}
	return encoded
}

func decodeArray(a *protocol.Array) *framework.Array {
	decoded := &framework.Array{
		Variable: decodeVariable(a.Variable), Values: doubles(a.Values), Levels: a.Levels,
		NotNumbers: a.NotNumbers, NotCategories: a.NotCategories, OrderStated: a.OrderStated, Per: a.Per,
	}
	if len(a.Days) > 0 {
		decoded.Days = &framework.Array{Variable: decoded.Variable, Values: doubles(a.Days), Per: a.Per}
	}
	return decoded
}

func doubles(encoded []byte) []float64 {
	values := make([]float64, len(encoded)/8)
	copy(vec.Bytes(values), encoded)
	return values
}

// EncodeProposalSetup makes the request that opens a proposal.
func EncodeProposalSetup(name string, s framework.ProposalSetup) (*protocol.OpenProposal, error) {
	options, err := encodeOptions(s.Options)
	coordinates := Map(s.Coordinates, func(c framework.Coordinate) *protocol.Coordinate {
		return &protocol.Coordinate{
			Name: c.Name, Lower: c.Lower, Upper: c.Upper, Integer: c.Integer, Periodic: c.Periodic,
			Logit: c.Logit, Spread: c.Spread,
		}
	})
	return &protocol.OpenProposal{
		Name: name, Options: options, Coordinates: coordinates, Peers: uint32(s.Peers), Worker: uint32(s.Worker),
	}, err
}

// DecodeProposalSetup inverts [EncodeProposalSetup].
func DecodeProposalSetup(open *protocol.OpenProposal) framework.ProposalSetup {
	coordinates := Map(open.Coordinates, func(c *protocol.Coordinate) framework.Coordinate {
		return framework.Coordinate{
			Name: c.Name, Lower: c.Lower, Upper: c.Upper, Integer: c.Integer, Periodic: c.Periodic,
			Logit: c.Logit, Spread: c.Spread,
		}
	})
	return framework.ProposalSetup{
		Options: decodeOptions(open.Options), Coordinates: coordinates, Peers: int(open.Peers), Worker: int(open.Worker),
	}
}

// EncodeModelEntry describes a model.
func EncodeModelEntry(info framework.ModelEntry) *protocol.Entry {
	return &protocol.Entry{Name: info.Name, Help: info.Help, Options: Map(info.Options, func(o framework.Option) *protocol.Option {
		return &protocol.Option{Name: o.Name, Type: o.Type, Default: o.Default, Help: o.Help}
	})}
}

// DecodeInfo reads what models and proposals have in common.
func DecodeInfo(e *protocol.Entry) framework.Info {
	return framework.Info{Name: e.Name, Help: e.Help, Options: Map(e.Options, func(o *protocol.Option) framework.Option {
		return framework.Option{Name: o.Name, Type: o.Type, Default: o.Default, Help: o.Help}
	})}
}

// EncodeProposalEntry describes a proposal.
func EncodeProposalEntry(p framework.ProposalEntry) *protocol.Entry {
	e, n := EncodeModelEntry(framework.ModelEntry{Info: p.Info}), p.Needs
	e.Needs = &protocol.Needs{Free: n.Free, Gradient: n.Gradient, Continuous: n.Continuous, Peers: n.Peers, Prior: n.Prior}
	e.Warmup, e.WarmupPerCoordinate = uint32(p.Warmup), uint32(p.WarmupPerCoordinate)
	return e
}

// DecodeProposalEntry inverts [EncodeProposalEntry], but for New.
func DecodeProposalEntry(e *protocol.Entry) framework.ProposalEntry {
	n := e.GetNeeds()
	return framework.ProposalEntry{
		Info: DecodeInfo(e),
		Needs: framework.Needs{
			Free: n.GetFree(), Gradient: n.GetGradient(), Continuous: n.GetContinuous(), Peers: n.GetPeers(), Prior: n.GetPrior(),
		},
		Warmup: int(e.Warmup), WarmupPerCoordinate: int(e.WarmupPerCoordinate),
	}
}

// Failure is an error that a plugin reported.
type Failure struct {
	Message     string
	Unsupported bool
	// Point is the place in its batch of the point at fault, counted from 1, or 0.
	Point int
}

func (f *Failure) Error() string { return f.Message }

// Is matches errors.ErrUnsupported if the plugin's own error did.
func (f *Failure) Is(target error) bool { return f.Unsupported && target == errors.ErrUnsupported }

// EncodeError converts an error.
func EncodeError(err error) *protocol.Failure {
	f := &protocol.Failure{Message: text(err.Error()), Unsupported: errors.Is(err, errors.ErrUnsupported)}
	if input, ok := errors.AsType[*framework.InputError](err); ok {
		f.Input, f.Key, f.Offset = true, input.Key, uint32(input.Offset)
		if input.Column != "" {
			f.Key, f.Offset = []string{"data", input.Column}, 0
		}
	}
	if failure, ok := errors.AsType[*Failure](err); ok {
		f.Point = uint32(failure.Point)
	}
	return f
}

// DecodeError gives a [framework.InputError] or a [Failure].
func DecodeError(f *protocol.Failure) error {
	if f.Input && f.Point == 0 {
		input := &framework.InputError{Key: f.Key, Offset: int(f.Offset), Message: f.Message}
		if len(f.Key) == 2 && f.Key[0] == "data" {
			input.Key, input.Column = f.Key[:1], f.Key[1]
		}
		return input
	}
	return &Failure{Message: f.Message, Unsupported: f.Unsupported, Point: int(f.Point)}
}
