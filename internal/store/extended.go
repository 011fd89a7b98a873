package store

import (
	"context"
	"slices"
	"strings"

	"temper.example/temper/framework"
	"temper.example/temper/internal/store/hdf5"
)

// Group is one of ArviZ's groups, to add to a copy of a run's output.
type Group struct {
	Name string
	// ByDraw says that each array has the axes chain and draw before its own.
	ByDraw bool
	Arrays []*Array
}

// Array is a dataset of a [Group].
type Array struct {
	Name string
	Type framework.ValueType
	Axes []Axis
	// Values, or for a vector Texts, fill an array that does not go by draw.
	Values []float64
	Texts  []string
	// Labels names the values 0, 1 and so on, if they are classes.
	Labels []string

	offset int64
}

// Axis is a dimension, whose entries are labelled by Names, or else by Numbers, or else from 1. Those of one name are one.
type Axis struct {
	Name    string
	Size    int
	Names   []string
	Numbers []float64
}

// Put writes some of an array's values at a draw, from an entry on, and overwrites them. It is safe for concurrent use.
type Put func(a *Array, series, row, entry int, values []float64) error

// extension is what a copy has that posterior.nc lacks.
type extension struct {
	groups []Group
	// fixed holds the arrays whose numbers are known at once.
	fixed []*Array
}

func (e *extension) replaces(group string) bool {
	return e != nil && slices.ContainsFunc(e.groups, func(g Group) bool { return g.Name == group })
}

// AxesOf describes the axes of a parameter or derived value, as posterior.nc has them but with the names of any categories.
func (r *Run) AxesOf(c framework.Column) []Axis {
	axes := NumberedAxes(c.Variable)
	for i := range axes {
		axes[i].Names = r.Record.Labels.along(c, i)
	}
	return axes
}

// NumberedAxes gives a variable the axes that ArviZ would.
func NumberedAxes(v framework.Variable) (axes []Axis) {
	for i, size := range v.Shape {
		axes = append(axes, Axis{Name: axisName(v.Name, i), Size: size})
	}
	return axes
}

// WriteExtended is [Run.WriteNetCDF] with more groups, which fill completes, and with categories labelled by their names.
func (r *Run) WriteExtended(ctx context.Context, path string, step int, groups []Group, fill func(Put) error) error {
	e := &extension{groups: groups}
	return r.writeCopy(ctx, path, step, e, func(file *assembly) error {
		for _, a := range e.fixed {
			if err := file.out.write(encode(a.Type, slices.Clone(a.Values)), a.offset); err != nil {
				return err
			}
		}
		return fill(func(a *Array, series, row, entry int, values []float64) error {
			place := series*file.phases[1].Rows + row
			for _, axis := range a.Axes {
				place *= axis.Size
			}
			return file.out.write(encode(a.Type, values), a.offset+int64(storedSize(a.Type)*(place+entry)))
		})
	})
}

func (l *posteriorLayout) addGroup(group hdf5.Object, g Group, rows int) {
	taken := namespace{}
	var scales []*hdf5.Scale
	var extent []int
	if g.ByDraw {
		taken = namespace{chainAxis: true, drawAxis: true}
		scales, extent = l.drawAxes(group, rows), []int{l.record.Series(), rows}
	}
	claim := func(name string) string { return taken.claim(strings.ReplaceAll(name, "/", "_")) }
	all, known := slices.Clone(scales), map[string]*hdf5.Scale{}
	for _, a := range g.Arrays {
		own, shape, name := slices.Clone(scales), slices.Clone(extent), claim(reserved(a.Name))
		for _, axis := range a.Axes {
			if known[axis.Name] == nil {
				known[axis.Name] = l.addAxis(group, claim(axis.Name), axis)
				all = append(all, known[axis.Name])
			}
			own, shape = append(own, known[axis.Name]), append(shape, axis.Size)
		}
		describe := func(d hdf5.Object) {
			if len(own) > 0 {
				d.Attach(own)
			}
			setLabels(d, a.Labels)
		}
		if a.Texts != nil {
			group.Strings(name, a.Texts, describe)
			continue
		}
		a.offset = group.Dataset(name, datatypeOf(a.Type), shape, describe)
		if a.Values != nil {
			l.extension.fixed = append(l.extension.fixed, a)
		}
	}
	group.Complete(all)
}

// reserved keeps the names that ArviZ takes for the axes of draws from an array of any group, so that all groups agree.
func reserved(name string) string {
	if name == chainAxis || name == drawAxis || name == "." {
		return name + "_"
	}
	return name
}

func (l *posteriorLayout) addAxis(group hdf5.Object, name string, axis Axis) (s *hdf5.Scale) {
	if axis.Numbers == nil {
		return l.axis(group, name, 1, 1, axis.Size, axis.Names...)
	}
	labels := &Array{Type: framework.IntValues, Values: axis.Numbers}
	labels.offset = group.Dataset(name, hdf5.Int64, []int{axis.Size}, func(d hdf5.Object) { s = d.MakeScale(name) })
	l.extension.fixed = append(l.extension.fixed, labels)
	return s
}
