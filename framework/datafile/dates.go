package datafile

import (
	"bytes"
	"strings"
	"time"

	"temper.example/temper/framework"
)

// timeForm is a spelling of ISO 8601. Forms of different kinds cannot be put on one scale.
type timeForm struct{ layout, kind string }

const (
	localTime = "a date or time with no zone"
	zonedTime = "a time with a zone"
	timeOfDay = "a time with no date"
)

// The commonest come first. time.Parse also takes a fraction after the seconds.
var timeForms = []timeForm{
	{"2006-01-02", localTime},
	{"2006-01-02T15:04:05", localTime},
	{"2006-01-02T15:04:05Z07:00", zonedTime},
	{"2006-01-02T15:04", localTime},
	{"2006-01-02T15:04:05Z0700", zonedTime},
	{"2006-01-02T15:04:05Z07", zonedTime},
	{"2006-01-02T15:04Z07:00", zonedTime},
	{"2006-01", localTime},
	{"15:04:05", timeOfDay},
}

var timeSpelling = strings.NewReplacer(" UTC", "Z", " +", "+", " -", "-", " ", "T", "/", "-")

// parseTime gives the days since 1970-01-01 00:00 UTC, or since midnight for a time with no date.
// It tries the form at the index likely first, and returns the index of the one that fits, or -1.
func parseTime(cell []byte, likely int) (days float64, form int) {
	const shortest, longest, secondsInDay = len("2006-01"), 40, 86400
	if len(cell) < shortest || len(cell) > longest || cell[0]-'0' > 9 {
		return 0, -1
	}
	text := timeSpelling.Replace(string(cell))
	for i := range timeForms {
		form = (likely + i) % len(timeForms)
		t, err := time.Parse(timeForms[form].layout, text)
		if err != nil {
			continue
		}
		if timeForms[form].kind == timeOfDay {
			t = t.AddDate(1970, 0, 0)
		}
		return (float64(t.Unix()) + float64(t.Nanosecond())/1e9) / secondsInDay, form
	}
	return 0, -1
}

func isTime(cell []byte) bool {
	_, form := parseTime(cell, 0)
	return form >= 0
}

// dates gathers a column of text as days, for as long as it holds dates.
type dates struct {
	days  []float64
	form  int
	fault *fault
}

func (d *dates) add(cell []byte, index int) {
	if index != len(d.days) {
		return
	}
	days, form := parseTime(cell, d.form)
	switch {
	case form < 0 && isMissing(cell):
	case form < 0:
		d.fault = faultAt(index, "holds %s, which is not a date like those above; write it as 2024-01-31 or 2024-01-31 14:05:00", quote(cell))
	case index > 0 && timeForms[form].kind != timeForms[d.form].kind:
		d.fault = faultAt(index, "holds %s, %s, and the row above holds %s; write them alike",
			quote(cell), timeForms[form].kind, timeForms[d.form].kind)
	default:
		d.days, d.form = append(d.days, days), form
	}
}

// finish gives an array of text its days, or a better reason why it is not numbers.
func (d *dates) finish(data *framework.Data, a *framework.Array) {
	switch {
	case len(d.days) == 0:
	case len(d.days) == a.Size():
		a.Days = &framework.Array{Variable: a.Variable, Values: d.days}
	case d.fault != nil && a.NotCategories == "":
		a.NotNumbers = d.fault.explain(data, a)
	}
}

// looksLikeDate reports whether a cell starts as 01/02/2024 or 1 Feb 2024 does.
func looksLikeDate(cell []byte) bool {
	if last := cell[bytes.LastIndexByte(cell, ' ')+1:]; isNumber(last) && bytes.Count(last, []byte(".")) == 1 {
		return false // as in "about 0.6909"
	}
	parts := bytes.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("/-., ", r) })
	return len(parts) >= 3 && (isNumber(parts[0]) || isNumber(parts[1]) && len(parts[2]) == 4) && isNumber(parts[2])
}
