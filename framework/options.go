package framework

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

// Options are the settings of a model, proposal or sampler, under their config names. Values are
// numbers, strings, booleans, and slices and string-keyed maps of them.
type Options map[string]any

// Option documents one setting.
type Option struct {
	Name, Type, Default, Help string
}

// Decode copies the options into the struct that dst points to, whose other fields keep their
// defaults. Fields are tagged `option:"name" help:"..."`, and embedded structs are searched too.
// A field may be a bool, int, float64, string or any, a pointer to one (nil when absent), or a
// slice or map of them. A single value fills a slice of one. Further tags narrow what is valid:
// `choices:"a,b"` for strings; `min:"0"`, `max:"1"`, `above:"0"` and `below:"1"` for numbers.
func (o Options) Decode(dst any) error {
	target := reflect.ValueOf(dst).Elem()
	fields := optionFields(target.Type())
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Tag.Get("option")
	}
	for _, key := range slices.Sorted(maps.Keys(o)) {
		i := slices.Index(names, key)
		if i < 0 {
			return Invalid(key, "unknown key %q; %s", key, Suggest(key, names))
		}
		if want := assign(target.FieldByIndex(fields[i].Index), reflect.ValueOf(o[key]), fields[i].Tag); want != "" {
			return Invalid(key, "%s must be %s, not %s", key, want, showValue(o[key]))
		}
	}
	return nil
}

// DescribeOptions documents the tagged fields of a struct of defaults; see [Options.Decode].
func DescribeOptions(defaults any) []Option {
	value := reflect.ValueOf(defaults)
	var options []Option
	for _, f := range optionFields(value.Type()) {
		option := Option{Name: f.Tag.Get("option"), Type: typeName(f.Type, f.Tag), Help: f.Tag.Get("help")}
		if field := value.FieldByIndex(f.Index); !field.IsZero() || f.Type.Kind() == reflect.Bool {
			option.Default = showValue(reflect.Indirect(field).Interface())
		}
		options = append(options, option)
	}
	return options
}

func optionFields(t reflect.Type) []reflect.StructField {
	return slices.DeleteFunc(reflect.VisibleFields(t), func(f reflect.StructField) bool { return f.Tag.Get("option") == "" })
}

// assign stores src in dst, or else returns what src should have been.
func assign(dst, src reflect.Value, tag reflect.StructTag) (want string) {
	if src.Kind() == reflect.Interface {
		src = src.Elem()
	}
	if src.IsValid() && tryAssign(dst, src, tag) {
		return ""
	}
	return typeName(dst.Type(), tag)
}

func tryAssign(dst, src reflect.Value, tag reflect.StructTag) bool {
	switch dst.Kind() {
	case reflect.Pointer:
		dst.Set(reflect.New(dst.Type().Elem()))
		return tryAssign(dst.Elem(), src, tag)
	case reflect.Slice:
		if src.Kind() != reflect.Slice {
			src = reflect.ValueOf([]any{src.Interface()})
		}
		dst.Set(reflect.MakeSlice(dst.Type(), src.Len(), src.Len()))
		for i := range src.Len() {
			if assign(dst.Index(i), src.Index(i), tag) != "" {
				return false
			}
		}
		return true
	case reflect.Map:
		return assignMap(dst, src, tag)
	case reflect.Int, reflect.Int64, reflect.Float64:
		return assignNumber(dst, src, tag)
	case reflect.String:
		choices := tag.Get("choices")
		if src.Kind() != reflect.String || choices != "" && !slices.Contains(strings.Split(choices, ","), src.String()) {
			return false
		}
	}
	if !src.Type().AssignableTo(dst.Type()) {
		return false
	}
	dst.Set(src)
	return true
}

func assignMap(dst, src reflect.Value, tag reflect.StructTag) bool {
	if src.Kind() != reflect.Map || src.Type().Key() != dst.Type().Key() {
		return false
	}
	dst.Set(reflect.MakeMap(dst.Type()))
	for key, value := range src.Seq2() {
		item := reflect.New(dst.Type().Elem()).Elem()
		if assign(item, value, tag) != "" {
			return false
		}
		dst.SetMapIndex(key, item)
	}
	return true
}

var numberLimits = []struct {
	tag, words string
	holds      func(x, limit float64) bool
}{
	{"min", "at least", func(x, limit float64) bool { return x >= limit }},
	{"above", "above", func(x, limit float64) bool { return x > limit }},
	{"max", "at most", func(x, limit float64) bool { return x <= limit }},
	{"below", "below", func(x, limit float64) bool { return x < limit }},
}

func assignNumber(dst, src reflect.Value, tag reflect.StructTag) bool {
	if !src.CanInt() && !src.CanFloat() {
		return false
	}
	x := src.Convert(reflect.TypeFor[float64]()).Float()
	if math.IsNaN(x) || math.IsInf(x, 0) || dst.CanInt() && src.CanFloat() && (x != math.Trunc(x) || math.Abs(x) > 1<<53) {
		return false
	}
	for _, l := range numberLimits {
		if limit, err := strconv.ParseFloat(tag.Get(l.tag), 64); err == nil && !l.holds(x, limit) {
			return false
		}
	}
	dst.Set(src.Convert(dst.Type()))
	return true
}

func typeName(t reflect.Type, tag reflect.StructTag) string {
	switch t.Kind() {
	case reflect.Pointer:
		return typeName(t.Elem(), tag)
	case reflect.Slice:
		return "a list, each " + typeName(t.Elem(), tag)
	case reflect.Map:
		return "a table, each value " + typeName(t.Elem(), tag)
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		if choices := tag.Get("choices"); choices != "" {
			return `one of "` + strings.ReplaceAll(choices, ",", `", "`) + `"`
		}
		return "a string"
	case reflect.Int, reflect.Int64:
		return "a whole number" + limitWords(tag)
	case reflect.Float64:
		return "a number" + limitWords(tag)
	}
	return "any value"
}

func limitWords(tag reflect.StructTag) string {
	var limits []string
	for _, l := range numberLimits {
		if limit := tag.Get(l.tag); limit != "" {
			limits = append(limits, l.words+" "+limit)
		}
	}
	if limits == nil {
		return ""
	}
	return " (" + strings.Join(limits, ", ") + ")"
}

// showValue writes a value roughly as TOML would, cut short if it is long.
func showValue(value any) string {
	const longest = 60
	switch v := reflect.ValueOf(value); v.Kind() {
	case reflect.String:
		return fmt.Sprintf("%.*q", longest, value)
	case reflect.Map:
		return "a table"
	case reflect.Slice:
		var items []string
		for i := range v.Len() {
			if i == 8 {
				items = append(items, "...")
				break
			}
			items = append(items, showValue(v.Index(i).Interface()))
		}
		return "[" + strings.Join(items, ", ") + "]"
	}
	return fmt.Sprint(value)
}
