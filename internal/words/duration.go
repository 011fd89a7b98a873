package words

import (
	"strconv"
	"strings"
	"time"
)

// DurationForm describes what [ParseDuration] reads, for messages.
const DurationForm = `a time above zero with its unit, such as "90s", "30m", "23h" or "2d"`

// ParseDuration reads a time as Go writes one, or with spaces, or with days in front.
func ParseDuration(text string) (time.Duration, bool) {
	text = strings.ReplaceAll(text, " ", "")
	if number, rest, ok := strings.Cut(text, "d"); ok {
		days, err := strconv.ParseFloat(number, 64)
		if err != nil {
			return 0, false
		}
		text = strconv.FormatFloat(24*days, 'f', -1, 64) + "h" + rest
	}
	d, err := time.ParseDuration(text)
	return d, err == nil && d > 0
}
