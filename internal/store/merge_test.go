package store

import (
	"os"
	"path/filepath"
	"testing"
)

func shardOf(r Record, first, chains int) Record {
	r.FirstChain, r.Chains = first, chains
	return r
}

func TestMergeGivesTheSingleRun(t *testing.T) {
	r, out := recordOf(5, 2, 10, 40), filepath.Join(t.TempDir(), "all")
	a, b, c := finished(t, shardOf(r, 0, 2), 15), finished(t, shardOf(r, 2, 1), never), finished(t, shardOf(r, 3, 2), 7)
	checkDraws(t, open(t, c, a, b), 50)
	notices, err := Merge(t.Context(), out, false, c, a, b)
	if must(t, err); notices != nil {
		t.Errorf("the notices are %q", notices)
	}
	checkFinished(t, out, r)

	r.Draws = 60
	w := resume(t, out)
	must(t, finish(w, r, 25))
	must(t, w.Close())
	checkFinished(t, out, r)
	_, err = Merge(t.Context(), out, false, a, b, c)
	checkRefused(t, err, "more draws than the shards")
}

func TestShardsUnderTheirRun(t *testing.T) {
	dir := t.TempDir()
	for _, draws := range []int{20, 35} {
		r := recordOf(2, 1, 0, draws)
		for i := range 2 {
			part := shardOf(r, i, 1)
			var w *Writer
			if draws == 20 {
				w = begin(t, ShardDir(dir, i+1, 2), part)
			} else {
				w = resume(t, ShardDir(dir, i+1, 2))
			}
			must(t, finish(w, part, 10))
			must(t, w.Close())
			want := Finished
			if draws == 20 && i == 0 {
				want = Stopped
			}
			if run := open(t, dir); draws == 20 && (run.Status.State != want || run.Series() != i+1) {
				t.Errorf("after shard %d the run is %+v with %d series", i+1, run.Status, run.Series())
			}
		}
		checkDraws(t, open(t, dir), draws)
		_, err := Merge(t.Context(), dir, false, dir)
		must(t, err)
		checkFinished(t, dir, r)
	}
}

func TestMergeRefuses(t *testing.T) {
	r := recordOf(3, 1, 0, 20)
	first, rest := finished(t, shardOf(r, 0, 1), never), shardOf(r, 1, 2)
	changed := func(change func(*Record)) string {
		other := rest
		change(&other)
		return finished(t, other, never)
	}
	for words, dirs := range map[string][]string{
		"none holds chains 2 to 3": {first},
		"both hold chain 1":        {first, first, finished(t, rest, never)},
		"differ in seed":           {first, changed(func(r *Record) { r.Seed++ })},
		"differ in model.data":     {first, changed(func(r *Record) { r.Identity = map[string]string{"model.data": "x"} })},
		"differ in draws":          {first, changed(func(r *Record) { r.Draws++ })},
		"their parameters":         {first, changed(func(r *Record) { r.Plan = recordOf(3, 2, 0, 20).Plan })},
		"has not finished":         {first, stopped(t, rest, 10, 10)},
		"holds no temper run":      {first, t.TempDir()},
	} {
		out := filepath.Join(t.TempDir(), "all")
		_, err := Merge(t.Context(), out, false, dirs...)
		if checkRefused(t, err, words); exists(out, "") {
			t.Errorf("%s: the directory was made", words)
		}
	}
	second, foreign := finished(t, rest, never), t.TempDir()
	must(t, os.WriteFile(filepath.Join(foreign, "notes"), nil, 0o644))
	for words, out := range map[string]string{
		"is one of the shards": first,
		"is not a temper run":  foreign,
		"holds another run":    finished(t, recordOf(4, 1, 0, 5), never),
	} {
		_, err := Merge(t.Context(), out, false, first, second)
		checkRefused(t, err, words)
	}
}

func TestMergeOfChangedPluginsNeedsConsent(t *testing.T) {
	a, b := shardOf(recordOf(2, 1, 0, 5), 0, 1), shardOf(recordOf(2, 1, 0, 5), 1, 1)
	a.Hashes["model"], b.Hashes["model"] = "old", "new"
	dirs, out := []string{finished(t, a, never), finished(t, b, never)}, t.TempDir()
	_, err := Merge(t.Context(), out, false, dirs...)
	checkRefused(t, err, "different code for model")
	_, err = Merge(t.Context(), out, true, dirs...)
	must(t, err)
}
