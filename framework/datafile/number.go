package datafile

import (
	"bytes"
	"math"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/text/width"
)

var powersOfTen = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19,
}

// scanNumber reads the finite decimal number that starts text, with point as its decimal mark. It
// returns the number's length, which is 0 if there is none, and the mark's offset, or -1.
//
// Where the digits and the power of ten are both exact in a float64, one division rounds correctly
// (Clinger 1990). That covers most data at a third of the cost of strconv, which takes the rest.
func scanNumber(text []byte, point byte) (x float64, length, mark int) {
	i, mark, digits := 0, -1, uint64(0)
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		i++
	}
	start := i
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		digits = 10*digits + uint64(text[i]-'0')
	}
	count, decimals := i-start, 0
	if i < len(text) && text[i] == point {
		mark = i
		for i++; i < len(text) && text[i]-'0' <= 9; i++ {
			digits = 10*digits + uint64(text[i]-'0')
		}
		decimals = i - mark - 1
	}
	count += decimals
	if count == 0 {
		return 0, 0, -1
	}
	end := i
	if i < len(text) && text[i]|0x20 == 'e' {
		for end++; end < len(text) && (text[end]-'0' <= 9 || text[end] == '-' || text[end] == '+'); {
			end++
		}
	}
	if end == i && count < len(powersOfTen) && digits <= 1<<53 {
		x = float64(int64(digits)) / powersOfTen[decimals]
		if text[0] == '-' {
			x = -x
		}
		return x, end, mark
	}
	var room [32]byte
	plain := append(room[:0], text[:end]...)
	if mark >= 0 {
		plain[mark] = '.'
	}
	x, err := strconv.ParseFloat(string(plain), 64)
	if err != nil {
		return 0, 0, -1
	}
	return x, end, mark
}

// spelling is what a number's text shows of the file's decimal mark.
type spelling int

const (
	notNumber  spelling = iota
	unmarked            // 12
	point               // 1.5, or 1,234.5
	comma               // 1,5, or 1.234,5
	maybePoint          // 1.234, where the mark may group thousands
	maybeComma          // 1,234
	spellings
)

// parseCell reads a cell as a number, taking a lone point or comma as the decimal mark.
func parseCell(cell []byte) (float64, spelling) {
	x, length, mark := scanNumber(cell, '.')
	sure, unsure := point, maybePoint
	if length < len(cell) && cell[length] == ',' {
		x, length, mark = scanNumber(cell, ',')
		sure, unsure = comma, maybeComma
	}
	switch {
	case length == 0 || length < len(cell):
		return parseOddCell(cell)
	case mark < 0:
		return x, unmarked
	case length-mark == 4 && couldGroup(cell, mark):
		return x, unsure
	}
	return x, sure
}

func couldGroup(cell []byte, mark int) bool {
	whole := bytes.TrimLeft(cell[:mark], "+-")
	return len(whole) >= 1 && len(whole) <= 3 && whole[0] != '0' && !bytes.ContainsAny(cell[mark:], "eE")
}

// grouped matches numbers whose thousands are marked in a way that can mean nothing else.
var grouped = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^[-+]?[1-9]\d{0,2}(?:` +
		`((?:,\d{3})+\.\d+|(?:,\d{3}){2,}|(?:[ ']\d{3})+\.\d+)|` +
		`((?:\.\d{3})+,\d+|(?:\.\d{3}){2,}|(?:[ ']\d{3})+,\d+)|` +
		`(?:[ ']\d{3})+)$`)
})

var typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "\u2019", "'")

// parseOddCell reads truth values, typeset signs and digits, and grouped thousands.
func parseOddCell(cell []byte) (float64, spelling) {
	const longest = 64
	switch {
	case bytes.EqualFold(cell, []byte("true")):
		return 1, unmarked
	case bytes.EqualFold(cell, []byte("false")):
		return 0, unmarked
	case isFortran(cell):
		return parseCell(bytes.Replace(bytes.ToUpper(cell), []byte("D"), []byte("E"), 1))
	case len(cell) > longest ||
		bytes.ContainsFunc(cell, func(r rune) bool { return r > '9' && r < 0x80 && r|0x20 != 'e' || r == '/' }):
		return 0, notNumber
	}
	if bytes.ContainsFunc(cell, func(r rune) bool { return r >= 0x80 }) {
		if plain := typography.Replace(width.Fold.String(string(cell))); plain != string(cell) {
			return parseCell([]byte(plain))
		}
	}
	if !bytes.ContainsAny(cell, ",. '") {
		return 0, notNumber
	}
	match := grouped().FindSubmatch(cell)
	if match == nil {
		return 0, notNumber
	}
	spelt, mark, separators := unmarked, byte('.'), " ',"
	if match[1] != nil {
		spelt = point
	} else if match[2] != nil {
		spelt, mark, separators = comma, ',', " '."
	}
	x, _, _ := scanNumber(bytes.Map(func(r rune) rune {
		if strings.ContainsRune(separators, r) {
			return -1
		}
		return r
	}, cell), mark)
	return x, spelt
}

// isFortran reports whether a cell may be a number with a D for its exponent, as in 1.5D+03.
func isFortran(cell []byte) bool {
	_, length, mark := scanNumber(cell, '.')
	return mark >= 0 && length+2 < len(cell) && cell[length]|0x20 == 'd' && (cell[length+1] == '+' || cell[length+1] == '-')
}

func isNumber(cell []byte) bool {
	_, spelt := parseCell(cell)
	return spelt != notNumber
}

// isMissing reports whether a cell is what spreadsheets and statistics programs write for no value.
func isMissing(cell []byte) bool {
	const longest = len("#value!")
	if len(cell) > longest {
		return false
	}
	if string(cell) == "NaT" { // Nat is a name
		return true
	}
	switch strings.ToLower(string(cell)) {
	case "", ".", "?", "na", "n/a", "nan", "<na>", "null", "#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!":
		return true
	}
	return false
}

// infinity reads the spellings of infinity that Stan's JSON allows.
func infinity(text []byte) (x float64, ok bool) {
	if !bytes.ContainsAny(text, "fF") {
		return 0, false
	}
	x, err := strconv.ParseFloat(string(text), 64)
	return x, err == nil && math.IsInf(x, 0)
}

// notNumberAt is the fault of a cell that should be a number.
func notNumberAt(index int, cell []byte) *fault {
	why := "holds " + quote(cell) + ", which is not a finite number; write a plain number such as -1234.5, with no unit"
	switch {
	case len(cell) == 0:
		why = "is empty; fill it in"
	case isMissing(cell):
		why = "holds " + quote(cell) + ", a missing value; fill it in"
	case looksLikeDate(cell) && !isTime(cell):
		why = "holds " + quote(cell) + ", which is not a number or an ISO date; write a date as 2024-01-31"
	}
	return &fault{index: index, why: why, isGap: isMissing(cell)}
}
