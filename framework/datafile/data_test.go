package datafile

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"temper.example/temper/framework"
	"temper.example/temper/internal/testenv"
)

func parse(name, text string) (*framework.Data, error) {
	s := source{name: name, content: strings.NewReader(text), size: int64(len(text))}
	return Settings{}.readSource(s, nil, func(*framework.Data) error { return nil })
}

func numbers(name, text, column string) ([]float64, error) {
	d, err := parse(name, text)
	if err != nil {
		return nil, err
	}
	a, err := d.Numbers(column)
	if err != nil {
		return nil, err
	}
	return a.Values, nil
}

func utf16(text string) string {
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	return encoded
}

// Each holds x = 1.5, -2, 1234.25.
var savedFiles = map[string]string{
	"clean":                   "x,y\n1.5,1\n-2,2\n1234.25,3\n",
	"byte-order mark":         "\ufeffx,y\r\n1.5,1\r\n-2,2\r\n1234.25,3",
	"carriage returns":        "x,y\r1.5,1\r-2,2\r1234.25,3\r",
	"UTF-16":                  utf16("x\ty\r\n1.5\t1\r\n-2\t2\r\n1234.25\t3\r\n"),
	"decimal commas":          "x;y\n1,5;1,5\n-2,0;2,5\n1234,25;3,5\n",
	"comma in a name":         "x;mass, kg\n1,5;1\n-2,0;2\n1.234,25;3\n",
	"quoted commas":           "x,y\n\"1,5\",1\n-2,2\n\"1234,25\",3\n",
	"grouped":                 "x,y\n1.5,1\n\u22122,2\n\"1,234.25\",3\n",
	"grouped by spaces":       "x;y\n1,5;1\n-2;2\n1\u00a0234,25;3\n",
	"spaces and quotes":       " \"x\" , y\n \"1.5\" , 1\n -2 ,2\n1.23425E+03,3 \n",
	"title":                   "Trial 7\n\nx,y\n1.5,1\n-2,2\n1234.25,3\n",
	"padded title":            "Trial 7,,\n,,\nx,y,z\n1.5,1,1\n,,\n-2,2,1\n1234.25,3,1\n,,\n",
	"title with commas":       "Trial 7, day 2, final\nx;y\n1,5;1,5\n-2,0;2,5\n1234,25;3,5\n",
	"wide title":              "Trial 7, day 2, final\nx,y\n1.5,1\n-2,2\n1234.25,3\n",
	"metadata":                "Source,lab\nRows,3\n\nx,y\n1.5,1\n-2,2\n1234.25,3\n",
	"comments":                "# made, by hand\nx,y\n1.5,1\n# day 2\n-2,2\n1234.25,3\n",
	"NumPy":                   "# x,y\n1.5,1\n-2,2\n1234.25,3\n",
	"pandas":                  ",x\n0,1.5\n1,-2\n2,1234.25\n",
	"unnamed column":          "x,,g\n1.5,1,a\n-2,2,b\n1234.25,3,c\n",
	"separator line":          "sep=;\nx;y\n1.5;1\n-2;2\n1234.25;3\n",
	"spare separators":        "x,y\n1.5,1,\n-2,2,\n1234.25,3,\n",
	"letter case":             "X,y\n1.5,1\n-2,2\n1234.25,3\n",
	"one column":              "Trial 7\nx\n1,5\n-2\n\n# day 2\n1234,25\n\n",
	"one column, spaced":      "x\n\n1.5\n\n-2\n\n1234.25\n",
	"unused columns":          "note,x,note\na;b,1.5,\"two\nlines\"\n5\" nail;,-2,\xe9\x00\n\"big\" one;,1234.25,\n",
	"spaces":                  "x y tel\n1.5 1 k\n  -2   2 k\n1234.25\t3 k\n",
	"savetxt":                 "# Trial 7, day 2\n# x y\n1.5e+00 1\n-2.0e+00 2\n1.23425e+03 3\n# the end\n",
	"savetxt, one column":     "# x\n1.5\n-2\n1234.25\n",
	"savetxt with commas":     "# x y\n1.5,1\n#7,7\n-2,2\n1234.25,3\n",
	"names with commas":       "# x, y\n1.5 1\n-2 2\n1234.25 3\n",
	"tight mark":              "#x,y\n1.5,1\n-2,2\n1234.25,3\n",
	"catalogue":               "#name x y\n# - (km/s) (km/s)\n#--- - -\ns1  1.5  1 # faint\n\"s 2\"  -2  2\ns3  1.23425D+03  3\n",
	"Source Extractor":        "#   1 NUMBER  Running number\n#   2 X  Position [pixel]\n1 1.5\n2 -2\n3 1234.25\n",
	"title over spaces":       "Trial seven of the spring\n\nx y\n--- ---\n1.5 1\n-2 2\n1234.25 3\n",
	"aligned by tabs":         "x\t\ty\n1.5\t\t1\n-2\t\t2\n1234.25\t3\n",
	"spaces in labels":        "site name\tx\nSite 1\t1.5\nSite 2\t-2\nSite 3\t1234.25\n",
	"units and a rule":        "x\ty\nkm\ts\n---\t---\n1.5\t1\n-2\t2\n1234.25\t3\n",
	"Markdown":                "| x | y |\n|---|---|\n| 1.5 | 1 |\n| -2 | 2 |\n| 1234.25 | 3 |\n",
	"write.table":             "\"g\" \"x\"\n\"3\" \"a b\" 1.5\n\"1\" \"c\" -2\n\"2\" \"d\" 1234.25\n",
	"write.table of a vector": "\"x\"\n\"1\" 1.5\n\"2\" -2\n\"3\" 1234.25\n",
	"write.table, unquoted":   "x\ty\nMazda RX4\t1.5\t1\nFiat 128\t-2\t2\nVolvo\t1234.25\t3\n",
	"write.table, semicolons": "\"g\";\"x\"\n\"1\";\"A\";1,5\n\"2\";\"B\";-2\n\"3\";\"C\";1234,25\n",
	"grouped, one column":     "x\n1,5\n-2\n1 234,25\n",
	"footer":                  "g,x\na,1.5\nb,-2\nc,1234.25\n,\nLegend,\nSource: a survey\n",
	"total and average":       "g,x\na,1.5\nb,-2\nc,1234.25\nGrand Total:,1233.75\nAverage,411.25\n",
	"mean and SD":             "x,g\n1.5,a\n-2,b\n1234.25,c\n411.25,Mean\n712.7,S.D.\n3,n\n",
	"total on top":            "g,x\nTotal,1233.75\na,1.5\nb,-2\nc,1234.25\n",
	"labels like summaries":   "g,x\nAverage,1.5\nND,-2\nSD,1234.25\n",
	"ditto marks":             "g,x\nwet,1.5\n\",-2\n\",1234.25\n",
	"one ditto mark":          "x,g\n1.5,wet\n-2,\"\n1234.25,dry\n",
	"ditto marks in spaces":   "g x h\nwet 1.5 a\n\" -2 \"\n\" 1234.25 b\n",
	"units":                   "g,x\n,m/s\na,1.5\nb,-2\nc,1234.25\n",
	"units in a comment":      "# x y\n# km s\n# Made today\n1.5 1\n-2 2\n1234.25 3\n",
	"IPAC":                    "\\epoch = 2000\n|  x  | y  |\n| real | int |\n  1.5  1\n  -2  2\n 1234.25  3\n",
	"tabs and a space":        "x\ty z\n1.5\t1\t1\n-2\t2\t2\n1234.25\t3\t3\n",
	"prose in a cell":         "x,why\n1.5,\"first, 1, then\n2, 3\"\n-2,\n1234.25,\n",
	"JSON":                    `{"note": {"a": [1, "b"]}, "ragged": [[1], []], "x": [1.5, -2, 1.23425e3]}`,
	"JSON in UTF-16":          utf16("{\r\n\"x\": [\"1.5\", -2, 1234.25]\r\n}\r\n"),
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	for name, text := range savedFiles {
		if x, err := numbers("d.csv", text, "x"); err != nil || !slices.Equal(x, []float64{1.5, -2, 1234.25}) {
			t.Errorf("%s: x = %v, %v", name, x, err)
		}
	}
}

var faultyFiles = []struct{ text, want string }{
	{"", "d.csv: the file is empty"},
	{"x,y\n", "d.csv:1: there are no rows"},
	{"1.5,2\n3.5,4\n5,6.5\n", "no header names its columns (it has 2)"},
	{"PK\x03\x04\x14\x00\x06\x00\x08\x00", "an Excel workbook"},
	{"\x01\x00\x02\x00\x00\x00", "not a text file"},
	{"\x93NUMPY\x01\x00", "a NumPy .npy file"},
	{"\x1f\x8b\x08\x00", "compressed with gzip"},
	{"SIMPLE  =                    T", "a FITS file"},
	{"# data\n\"N\" <-\n  5\n\"x\" <-\nc(1, 2, 3,\n4, 5)\n", "R's dump format"},
	{"1.5 2\n3.5 4\n", "no header names its columns (it has 2)"},
	{"1.5\n2\n", "no header names"},
	{"x y\n1 2\n3\n4 5\n6 7\n", "d.csv:3: this row has 1 cells"},
	{"x y\n1.5 2 0.1\n3.5 4 0.1\n", "this row has 3 cells"},
	{"x,y\n1,5,2\n3,5,4\n", "this row has 3 cells"},
	{"t x\n2020-01-01 10:00:00 1\n2020-01-02 10:00:00 2\n", "this row has 3 cells"},
	{"a,b\n1,2\n", `read as the columns "a", "b", with data from line 2 on`},
	{"g,x\na,1\n\"b,2\nc\",3\nd,4\n", "d.csv:3: a quote opens"},
	{"g,x\na,1\nb,2\n\nc,\nd,4\n", `d.csv:5: row 3, column "x" is empty`},
	{"g,x\na,1\nb,2\nc,\n", `d.csv:4: row 3, column "x" is empty`},
	{"x\n01/02/2024\n", "write a date as 2024-01-31"},
	{"x\n1\n2\nabout 0.6909\n", "write a plain number"},
	{"x\n2024-01-31\n2024-02-30\n", `row 2, column "x" holds "2024-02-30"`},
	{"x\n2024-01-31T10:00:00Z\n2024-01-31T11:00:00\n", "with no zone"},
	{"x,y\n1,2\n\n,3\n", `d.csv:4: row 2, column "x" is empty`},
	{"x\n1\n\"\"\n2\n", `d.csv:3: row 2, column "x" is empty`},
	{"x\n1\n\n2\n", `d.csv:3: row 2, column "x" is empty`},
	{"x\r\n\r\n1\r\n2\r\n", `d.csv:2: row 1, column "x" is empty`},
	{"x\nNA\n1\n", `row 1, column "x" holds "NA", a missing value`},
	{"y,x\n\"a\nb\",1\nc,2 kg\n", `d.csv:4: row 2, column "x" holds "2 kg"`},
	{"x,y\nlow,low\n1,2\n3,4\n", `d.csv:2: row 1, column "x" holds "low"`},
	{"x\nSite 1\nSite 2\n", `row 1, column "x" holds "Site 1"`},
	{"1.5 2 a\n3.5 4 b\n", "if it has no header"},
	{"x,y,z\n-,-,\n1,2,3\n3,4,5\n", `d.csv:2: row 1, column "x" holds "-"`},
	{"x,y\n1,2\n1e999,2\n", "not a finite number"},
	{"x,y\n1,2\n0x10,2\n", "not a finite number"},
	{"x,y\n\"1,234\",1\n12,2\n", `holds "1,234", where the comma may be`},
	{"x;y\n1,234;1\n12;2\n", `holds "1,234", where the comma may be`},
	{"x;y\n1.234;1,5\n12;2\n", `holds "1.234", where the point may be`},
	{"x;y\n1.234;1\n12;2\n", `holds "1.234", where the point may be`},
	{"x\ty\n1,234\t1,5\n0.5\t2\n", `holds "1,234", where the comma may be`},
	{"x;y\n1.5;1\n2,5;2\n", "use one decimal mark"},
	{"x,y\n1,2\n3\n4,5\n", "d.csv:3: this row has 1 cells"},
	{"x,y,note\n1,2,\n1,234,5,\n3,4,\n", "d.csv:3: this row has 4 cells"},
	{"x,y\n1,2\n\nx,y,z\n1,2,3\n4,5,6\n", "d.csv:5: this row has 3 cells"},
	{"x,y\n1,a\n2,\"b\n3,c\n", "d.csv:3: a quote opens"},
	{"x,y\n1,a\n2,\"b\n3,\"c\n4,d\n", "d.csv:3: a quote opens"},
	{"g,x\na,1\nb,2\nTotal,7\n", `d.csv:4: the row "Total" may be a summary`},
	{"g,x\na,1\nb,2\nc,3\nMean,2\nCV,50\n", `d.csv:5: the row "Mean" may be a summary`},
	{"g,x\na,1\nb,2\nc,3\nMean,2\nSD,7\n", `d.csv:6: the row "SD" may be a summary`},
	{"g,x\na,1\nb,2\nc,3\n,6\n", "d.csv:5: the last row is the sum"},
	{"x,y\n1,4\n2,1\n3,3\n6,8\n", "d.csv:5: the last row is the sum"},
	{"g,x\na,1\nb,2\n\ng,x\nc,3\n", `d.csv:5: row 3, column "x" holds "x"`},
	{"x,x\n1,2\n", `has "x" more than once`},
	{`{"x": [[1, 2], [3, null]]}`, `x[2,2] holds "null", a missing value`},
	{`{"x": [1, NaN]}`, `x[2] holds "NaN"`},
	{`{"x": [[1, 2], [3]]}`, "not a number or a rectangular array"},
	{`{"x": [1, []]}`, "not a number or a rectangular array"},
	{`{"x": ["1,234"]}`, "not a finite number"},
	{"{\n\"x\": [1, 2,]}", "d.csv:2: at character 12 the JSON needs a value"},
	{`{"x": [1, 2`, "but the file ends"},
	{`{"x": 1} {"x": 2}`, "needs the end of the file"},
	{`{"x": ` + strings.Repeat("[", 1000), "32 levels"},
	{"x,y\n" + strings.Repeat("1,2\n", 3) + strings.Repeat(",", maxArrays+1), "limit of 100000 cells"},
}

func TestFaultsNameTheirPlaceAndCause(t *testing.T) {
	for _, c := range faultyFiles {
		x, err := numbers("d.csv", c.text, "x")
		if _, ok := errors.AsType[*framework.InputError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%.60q gave %v, %v; want %q", c.text, x, err, c.want)
		}
	}
	for _, path := range []string{t.TempDir(), filepath.Join(t.TempDir(), "absent.csv")} {
		if _, err := Read(path); err == nil || !strings.Contains(err.Error(), "cannot read the data file "+path) {
			t.Errorf("%s gave %v", path, err)
		}
	}
}

func TestOtherCellsSettleTheDecimalMark(t *testing.T) {
	for _, text := range []string{"x;y\n1,234;0,5\n", "x;y\n1.234;0.5\n", "x,y\n1.234,5\n", "x;y\n1,234;1\n0,125;2\n"} {
		if x, err := numbers("d.csv", text, "x"); err != nil || x[0] != 1.234 {
			t.Errorf("%q gave %v, %v", text, x, err)
		}
	}
}

func TestNamesWithSpacesAndAccents(t *testing.T) {
	for _, name := range []string{"Größe  netto", "größe_netto"} {
		if _, err := numbers("d.csv", "Gro\u0308ße\u00a0netto,y\n1,2\n", name); err != nil {
			t.Error(err)
		}
	}
	if _, err := numbers("d.csv", "Gr\xf6\xdfe,y\n1,2\n", "größe"); err == nil || !strings.Contains(err.Error(), "save the file as UTF-8") {
		t.Errorf("Latin-1 gave %v", err)
	}
	if _, err := numbers("d.csv", "Ab,aB\n1,2\n", "ab"); err == nil || !strings.Contains(err.Error(), "ambiguous") {
		t.Errorf("two fits gave %v", err)
	}
}

func TestCategories(t *testing.T) {
	for _, c := range []struct{ text, want string }{
		{"g,y\nb,1\n\"a \"\"1\"\"\",2\n b ,3\n", `[a "1" b] [2 1 2]`},
		{"g,y\né,1\ne\u0301,2\n", "[é] [1 1]"},
		{"g,y\n07,1\nb,2\na,3\n", "[07 a b] [1 3 2]"},
		{"g,y\nTRUE,1\nfalse,2\n", "[] [1 0]"},
		{`{"g": ["b", "\u0061", "b"]}`, "[a b] [2 1 2]"},
		{"g,y\na,1\n,2\n", `row 2, column "g" is empty`},
		{"g,y\nNorth,1\nnorth,2\n", `row 2, column "g" holds "north", and an earlier row holds "North"`},
		{"g,y\n1O,1\n2,2\n3,3\n", `row 1, column "g" holds "1O"`},
		{"g,y\n2,1\n1O,2\n3,3\n", `row 2, column "g" holds "1O"`},
		{"g,y\n\xe9,1\n", "not UTF-8"},
	} {
		d, err := parse("d.csv", c.text)
		if err != nil {
			t.Fatalf("%q: %v", c.text, err)
		}
		a := d.Arrays[0]
		if got := fmt.Sprint(a.Levels, a.Values, a.NotCategories); !strings.Contains(got, c.want) {
			t.Errorf("%q gave %s; want %s", c.text, got, c.want)
		}
		if a.NotCategories != "" && a.NotNumbers != a.NotCategories {
			t.Errorf("%q: a formula would be told only that %s", c.text, a.NotNumbers)
		}
	}
}

// The padding moves every kind of token across the edge of the first window.
func TestJSONIsTheSameAcrossWindows(t *testing.T) {
	const rest = `"na\u006de": [-1.25e-3, "2.5", true, -Infinity], "kind": ["é", "b\"c"],` + "\r\n" + `"é": [1 2]}`
	whole := strings.Replace(rest, "1 2", "1, 2", 1)
	want, err := parse("d.json", "{"+whole)
	if err != nil {
		t.Fatal(err)
	}
	for _, edge := range []int{sampleBytes, sampleBytes - ample} {
		for shift := range len(rest) + 2 {
			start := "{" + strings.Repeat("\n", edge-shift)
			if got, err := parse("d.json", start+whole); err != nil || !reflect.DeepEqual(got, want) {
				t.Fatalf("shift %d: %+v, %v", shift, got, err)
			}
			place := fmt.Sprintf(`d.json:%d: at character 9 the JSON needs a comma or ], but it has "2]}"`, edge-shift+2)
			if _, err := parse("d.json", start+rest); err == nil || !strings.Contains(err.Error(), place) {
				t.Fatalf("shift %d: %v, want %s", shift, err, place)
			}
		}
	}
	if _, err := parse("d.json", `{"a": "`+strings.Repeat("x", maxRowBytes)); err == nil || !strings.Contains(err.Error(), "character 7 the JSON needs a value within the limit of 16 MB") {
		t.Errorf("an endless string: %v", err)
	}
}

func TestJSONShapes(t *testing.T) {
	d, err := parse("d.json", `{"n": 3, "m": [[1, 2, 3], [4, 5, 6]], "none": [], "far": ["-Inf", Infinity, true]}`)
	if err != nil {
		t.Fatal(err)
	}
	got := ""
	for _, a := range d.Arrays {
		got += fmt.Sprint(a.Name, a.Shape, a.Values, a.NotNumbers)
	}
	if want := "n[] [3]m[2 3] [1 2 3 4 5 6]none[0] []far[3] [-Inf +Inf 1]"; got != want {
		t.Errorf("got %s; want %s", got, want)
	}
}

func TestNumbersRoundAsStrconvDoes(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for range 100_000 {
		text := strconv.FormatFloat(rng.NormFloat64()*math.Pow(10, float64(rng.IntN(40)-20)), "ffe"[rng.IntN(3)], rng.IntN(24)-1, 64)
		want, _ := strconv.ParseFloat(text, 64)
		if got, length, _ := scanNumber([]byte(text), '.'); math.Float64bits(got) != math.Float64bits(want) || length != len(text) {
			t.Fatalf("%s gave %v from %d bytes", text, got, length)
		}
	}
}

// simulate writes a table whose first two columns are text with the given number of labels.
func simulate(t testing.TB, rows, columns, labels int) (path string) {
	rng := rand.New(rand.NewPCG(3, 4))
	text := []byte("id,note")
	for j := range columns {
		text = fmt.Appendf(text, ",x%d", j)
	}
	for i := range rows {
		text = fmt.Appendf(text, "\r\nid%d,\"a,\n%d\"", i%labels, i%labels)
		for range columns {
			text = strconv.AppendFloat(append(text, ','), rng.NormFloat64(), 'g', -1, 64)
		}
	}
	path = filepath.Join(t.TempDir(), "big.csv")
	if err := os.WriteFile(path, text, 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestLongTablesKeepEveryRowAndMakeLittleGarbage(t *testing.T) {
	const rows, columns = 20_000, 20
	path := simulate(t, rows, columns, 7)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	d, err := Read(path)
	runtime.ReadMemStats(&after)
	if err != nil {
		t.Fatal(err)
	}
	if len(d.Lines) != rows || d.Lines[rows-1] != 2*rows || len(d.Arrays[0].Levels) != 7 {
		t.Errorf("%d rows, the last on line %d", len(d.Lines), d.Lines[len(d.Lines)-1])
	}
	if count := after.Mallocs - before.Mallocs; count > rows/2 {
		t.Errorf("%d allocations", count)
	}
}

func FuzzRead(f *testing.F) {
	for _, text := range savedFiles {
		f.Add([]byte(text))
	}
	for _, c := range faultyFiles {
		f.Add([]byte(c.text[:min(len(c.text), 200)]))
	}
	f.Fuzz(func(t *testing.T, text []byte) {
		d, err := parse("d", string(text))
		if err != nil {
			if _, ok := errors.AsType[*framework.InputError](err); !ok {
				t.Fatalf("%v is not an input error", err)
			}
			return
		}
		for _, a := range d.Arrays {
			if a.NotCategories != "" {
				continue
			}
			if len(a.Values) != a.Size() || d.Lines != nil && len(d.Lines) != a.Size() {
				t.Fatalf("%s has %d values for the shape %v", a.Name, len(a.Values), a.Shape)
			}
			for _, x := range a.Values {
				if math.IsNaN(x) || a.NotNumbers != "" && (x < 1 || int(x) > len(a.Levels)) {
					t.Fatalf("%s holds %v", a.Name, x)
				}
			}
		}
	})
}

func benchmarkRead(b *testing.B, path string) {
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Read(path); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkJSON(b *testing.B) {
	benchmarkRead(b, testenv.Shared(b, "suite", "diamonds", "data.json"))
}

func BenchmarkMillionRows(b *testing.B) { benchmarkRead(b, simulate(b, 1_000_000, 20, 1_000_000)) }
