package datafile

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"temper.example/temper/framework"
)

func write(t *testing.T, name, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
	return path
}

// use stands for a model that needs the named columns, and describes them as it gets them.
func use(d *framework.Data, names string) (string, error) {
	var text string
	for name := range strings.FieldsSeq(names) {
		a, _ := d.Find(name)
		if a == nil || a.Levels == nil || a.Days != nil {
			var err error
			if a, err = d.Numbers(name); err != nil {
				return "", err
			}
		}
		text += fmt.Sprint(name, a.Values)
		if a.Levels != nil {
			text += fmt.Sprint(a.Levels, a.OrderStated)
		}
		text += a.Per + " "
	}
	return text + strings.Join(d.Notes, "; "), nil
}

func TestSettings(t *testing.T) {
	counties := []Join{{write(t, "counties.csv", "county,u,state\nWells,3,N\nSpare,NA,\nAda,1,S\nKent,2,N\nYork,NA,S\n"), "county"}}
	states := Join{write(t, "states.txt", "# state tax\nS 0.1\nN 0.2\n"), "state"}
	ids := []Join{{write(t, "ids.csv", "id,u\n010,5\n009,4\n"), "id"}}
	twice := []Join{{write(t, "twice.csv", "id,u\n9,5\n9,4\n"), "id"}}
	drop, xy := Settings{DropMissing: true}, Settings{Columns: []string{"x", "y"}}
	listed := func(labels ...string) Settings { return Settings{Categories: map[string][]string{"g": labels}} }
	const visits = "county,y\nKent,1\nAda,2\nWells,3\nAda,4\n"
	for _, c := range []struct {
		settings          Settings
		text, names, want string
	}{
		{Settings{}, "t\n1970-01-02\n2020-03-01\n2020/03/01 12:00\n", "t", "t[1 18322 18322.5]"},
		{Settings{}, "t,y\n1970-01-01T06:00:00Z,1\n1970-01-01 06:00:00.0-06:00,2\n", "t", "t[0.25 0.5]"},
		{Settings{}, "t y\n06:00:00 1\n18:00:00 2\n", "t", "t[0.25 0.75]"},
		{Settings{}, `{"t": ["1969-12-31", "1970-02"]}`, "t", "t[-1 31]"},
		{Settings{}, "T,,\n\"a, b\",,\n,,\n,1999,2000\nN,70,71\nS,60,61\n,,\nLegend,,\n", "2000", "2000[71 61] d.csv: left out the notes below the table, from line 8"},
		{Settings{}, "g,y\na,1\nb,2\nA total,3\nc,4\nd,6\nB total,10\nTotal,13\n", "y", "y[1 2 4 6] d.csv: left out the totals or other summaries on lines 4, 7, 8"},
		{Settings{}, "g,y\nPoor,1\nGood,3\nAverage,2\nGood,5\nPoor,1\nAverage,4\n", "y", "y[1 3 2 5 1 4]"},
		{Settings{}, "sex,y\nTotal,3\nF,1\nM,2\nTotal,9\nF,4\nM,5\n", "y", "y[1 2 4 5] d.csv: left out"},
		{Settings{}, "film,y\nAli,1990\nRay,2000\nTotal Eclipse,1995\nTotal Eclipse,1995\nWilde,1997\n", "y", "y[1990 2000 1995 1995 1997]"},
		{Settings{FirstEdition: true}, "g,y\na,1\nb,3\nAverage,2\n", "y", "y[1 3 2] d.csv: the totals or other summaries on line 4 are fitted"},
		{Settings{}, "x,y\n1,NA\n", "y", `set missing = "drop"`},

		{xy, "1 2\n3 4\n", "x y", "x[1 3] y[2 4]"},
		{xy, "a,NA\nb,4\n", "x", "x[1 2][a b]"},
		{xy, "Trial\nleft;right\n1,5;2\n3;4\n", "x y", "x[1.5 3] y[2 4]"},
		{xy, "y,x\n1,2\n", "x", "x[2]"},
		{xy, "1 2 3\n4 5 6\n", "x", "rows have 3 cells, and columns has 2"},
		{xy, "1\n3 4\n5 6\n", "x", "d.csv:1: this row has 1 cells"},
		{Settings{Columns: []string{"y"}}, "1.5\n2\n", "y", "y[1.5 2]"},

		{drop, "x,y,z\nNA,1,1\n2,2,\n3,--,3\n4,4,4\n", "x y", `x[2 4] y[2 4] d.csv: dropped 2 of 4 rows for missing values in "x", "y" (lines 2, 4)`},
		{drop, "g,y\na,NA\nNone,2\n,3\nc,4\n", "g y", "g[1 2][None c] false y[2 4]"},
		{drop, "t,y\n1970-01-02,1\nNaT,2\n", "t y", "t[1] y[1]"},
		{drop, "g,y\na,1\nb,NA\nc,2\nTotal,3\n", "y", "y[1 2] "},
		{drop, "x,y\n1,NA\n2,2 kg\n3,3\n", "y", `holds "2 kg"`},
		{drop, "y\n1\n\n\n4\n5\n\n", "y", `y[1 4 5] d.csv: dropped 2 of 5 rows for missing values in "y" (lines 3, 4)`},
		{Settings{FirstEdition: true}, "y\n1\n\n3\n", "y", "y[1 3] "},
		{drop, "x,y\nNA,1\n2,2\n3,2 kg\n", "x y", `d.csv:4: row 3, column "y"`},
		{drop, "x,y\n1,NA\nNA,2\n", "x y", "none is left"},

		{listed(), "g\n372\n99\n372\n1000\n", "g", "g[2 1 2 3][99 372 1000] true"},
		{listed(), `{"g": [372, 99]}`, "g", "g[2 1][99 372] true"},
		{listed(), "g\n9007199254740993\n9007199254740992\n", "g", "g[2 1]"},
		{listed(), "g\n7\n007\n", "g", "spell them alike"},
		{listed("low", "medium", "high"), "g\nhigh\nlow\n", "g", "g[3 1][low medium high] true"},
		{listed("10", "0.5"), "g\n0.50\n10.0\n", "g", "g[2 1]"},
		{listed("NA", "Total", "EU"), "g,y\nEU,1\nNA,2\nTotal,3\n", "g", "g[3 1 2]"},
		{listed("low", "high"), "g\nlow\nhihg\n", "g", `d.csv:3: row 2, column "g" holds "hihg", which [data] categories does not list`},
		{listed("a", "a"), "g\na\n", "g", `"a" twice`},
		{listed(), "h\n1\n", "h", `d.csv has no "g"`},

		{Settings{Joins: counties}, visits, "county u", "county[3 2 1 2][Wells Ada Kent] true u[3 1 2]county"},
		{Settings{Joins: counties, Categories: map[string][]string{"county": nil}}, visits, "u", "u[1 2 3]county"},
		{Settings{Joins: counties}, "county\nKent\nWells\nAda\n", "county u", "county[1 2 3][Kent Wells Ada] true u[2 3 1]"},
		{Settings{Joins: append(counties, states)}, visits, "state tax", "state[2 1 2][S N] truecounty tax[0.1 0.2]state"},
		{Settings{Joins: counties}, `{"county": ["Kent", "Ada", "Ada"]}`, "u", "u[1 2]county"},
		{Settings{Joins: counties}, visits + "Bath,5\n", "u", `counties.csv has no row for the county "Bath"`},
		{Settings{Joins: counties}, visits + "York,5\n", "u", `counties.csv:6: row 4, column "u" holds "NA"`},
		{Settings{Joins: counties, DropMissing: true}, visits + "Bath,5\nYork,6\n,7\n", "u y", "u[3 1 2]county y[1 2 3 4] d.csv: dropped 3 of 7"},
		{Settings{Joins: ids}, "id\n9\n10\n9\n", "id u", "id[2 1 2][10 9] true u[5 4]id"},
		{Settings{Joins: twice}, "id\n9\n", "u", `twice.csv:3: "9" has a row already`},
		{Settings{Joins: ids}, "id,u\n9,1\n", "u", `has "u" more than once`},
	} {
		var got string
		_, err := c.settings.Read(write(t, "d.csv", c.text), func(d *framework.Data) (err error) {
			got, err = use(d, c.names)
			return err
		})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%q gave\n%s; want\n%s", c.text, got, c.want)
		}
	}
}

func TestAGapInNewRowsIsNotSentToTheSettings(t *testing.T) {
	_, err := Settings{ImputeMissing: true}.ReadNew(write(t, "new.csv", "x,y\n1,2\nNA,3\n"), nil, func(d *framework.Data) error {
		_, err := d.Numbers("x")
		return err
	})
	if err == nil || !strings.HasSuffix(err.Error(), "fill it in, or remove the row") {
		t.Errorf("got %v", err)
	}
}

func TestNewRowsKeepTheNumbersOfAJoin(t *testing.T) {
	s := Settings{Columns: []string{"county", "y"}, Joins: []Join{{write(t, "c.csv", "county,u\nWells,3\nAda,1\nKent,2\n"), "county"}}}
	trained, err := s.Read(write(t, "d.txt", "Kent 1\nAda 2\nWells 3\nAda 4\n"), func(*framework.Data) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	path := write(t, "new.csv", "county\nKent\n")
	d, err := s.ReadNew(path, trained, func(*framework.Data) error { return nil })
	if err != nil {
		t.Fatal(err)
	}
	if got, err := use(d, "county u"); got != "county[3][Wells Ada Kent] true u[3 1 2]county " {
		t.Errorf("got %q, %v", got, err)
	}
	cells, err := s.OpenCells(path, d)
	if err != nil {
		t.Fatal(err)
	}
	defer cells.Close()
	if row, err := cells.Row(0); fmt.Sprint(row) != "[Kent 2]" {
		t.Errorf("the row is %q, %v", row, err)
	}
}

func TestManyTimestampsAreStillNumbers(t *testing.T) {
	text := []byte("t\n")
	for i := range maxCategories + 1 {
		text = fmt.Appendf(text, "1970-01-01T12:00:00.%06d\n", i)
	}
	if days, err := numbers("d.csv", string(text), "t"); err != nil || len(days) != maxCategories+1 || days[0] != 0.5 || days[1] <= 0.5 {
		t.Errorf("%d days, %v", len(days), err)
	}
}

func FuzzSettings(f *testing.F) {
	for _, text := range savedFiles {
		f.Add(text, "g,u\na,1\nb,NA\nc,2020-01-01\n", uint8(len(text)))
	}
	f.Fuzz(func(t *testing.T, text, other string, choice uint8) {
		s := Settings{DropMissing: choice&1 > 0}
		if choice&2 > 0 {
			s.Columns = []string{"g", "x"}
		}
		if choice&4 > 0 {
			s.Categories = map[string][]string{"g": [][]string{nil, {"b", "a", "1"}}[choice>>7]}
		}
		if choice&8 > 0 {
			s.Joins = []Join{{write(t, "other", other), "g"}}
		}
		_, err := s.Read(write(t, "d", text), func(d *framework.Data) error {
			_, err := use(d, "x u g")
			return err
		})
		if _, ok := errors.AsType[*framework.InputError](err); err != nil && !ok {
			t.Fatalf("%v is not an input error", err)
		}
	})
}
