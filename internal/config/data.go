package config

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"temper.example/temper/framework"
	"temper.example/temper/framework/datafile"
)

type dataKeys struct {
	Columns    []string            `option:"columns"`
	Missing    string              `option:"missing" choices:"error,drop,impute"`
	Categories map[string]any      `option:"categories"`
	Join       []map[string]string `option:"join"`
}

// ReadData reads the data, or gives nil if the config names none, and passes it to build, which is
// to make the priors and the model; see [datafile.Settings.Read]. An error of build's is returned as it is.
func (c *Config) ReadData(build func(*framework.Data) error) (*framework.Data, error) {
	if c.Data == "" {
		return nil, build(nil)
	}
	var buildErr error
	d, err := c.Reading.Read(c.Path(c.Data), func(d *framework.Data) error {
		buildErr = build(d)
		return buildErr
	})
	if fault, ok := errors.AsType[*framework.InputError](err); ok && len(fault.Key) == 0 && !errors.Is(err, buildErr) {
		err = framework.Within(err, "model", "data")
	}
	return d, err
}

func (c *Config) decodeData() error {
	var keys dataKeys
	if err := c.closed("data", &keys); err != nil {
		return err
	}
	if len(c.table("data")) > 0 && c.Data == "" {
		return framework.Invalid("data", `[data] says how to read a file, and there is none; add data = "FILE" to [model]`)
	}
	c.Reading = datafile.Settings{Columns: keys.Columns, DropMissing: keys.Missing == "drop", Categories: map[string][]string{}}
	c.Reading.ImputeMissing = keys.Missing == "impute"
	for _, column := range slices.Sorted(maps.Keys(keys.Categories)) {
		labels, ok := categoryOrder(keys.Categories[column])
		if !ok {
			return framework.Within(framework.Invalid(column,
				`the categories of %s must be "sorted", or a list of their names in order, not %s`,
				column, brief(keys.Categories[column])), "data", "categories")
		}
		c.Reading.Categories[column] = labels
	}
	for _, join := range keys.Join {
		if len(join) != 2 || join["file"] == "" || join["on"] == "" {
			return framework.Within(framework.Invalid("join",
				`a join names a file and the column that it shares with the data, as in { file = "counties.csv", on = "county" }`), "data")
		}
		c.Reading.Joins = append(c.Reading.Joins, datafile.Join{File: c.Path(join["file"]), On: join["on"]})
	}
	return nil
}

// categoryOrder reads a list of texts or numbers. It gives nil for "sorted".
func categoryOrder(value any) (labels []string, ok bool) {
	list, _ := value.([]any)
	for _, item := range list {
		switch item := item.(type) {
		case float64:
			labels = append(labels, strconv.FormatFloat(item, 'f', -1, 64))
		case string, int64, bool:
			labels = append(labels, fmt.Sprint(item))
		default:
			return nil, false
		}
	}
	return labels, labels != nil || value == "sorted"
}
