package formula_test

import (
	"fmt"
	"strings"
	"testing"

	"temper.example/temper/framework"
	"temper.example/temper/models/formula"
)

// Every column has three values, as every vector has, so a guess from lengths would show.
func indexedBy(t *testing.T, likelihood string, keep ...string) (string, error) {
	model, err := formula.Entry.New(framework.ModelSetup{
		Options: framework.Options{"likelihood": likelihood, "keep": append([]string{}, keep...)},
		Data:    table(t, "y,n,site,twin,crop,early,late\n1,3,a,c,oat,a,b\n2,1,b,a,rye,b,c\n3,2,c,b,wheat,a,b\n"),
		Params:  framework.Params{framework.Real("s"), framework.Real("u", 3), framework.Real("v", 3), framework.Real("M", 3, 3)},
	})
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(fmt.Sprint(model.Spec().IndexedBy), "map"), nil
}

func TestEntriesAreNamedOnlyWhereTheFormulaSaysSo(t *testing.T) {
	for mean, want := range map[string]string{
		"u[site] + v":                         "[u:[site]]",
		"u[site] + v[crop]":                   "[u:[site] v:[crop]]",
		"(s + exp(u) * where(v, 1, 2))[site]": "[u:[site] v:[site]]",
		"u[site] - u[1] + sum(u[2:])":         "[u:[site]]",
		"u[site] - u[twin]":                   "[u:[site]]",
		"u[early] - u[site]":                  "[u:[site]]",
		"M[site, crop]":                       "[M:[site crop]]",
		"M[site, 1]":                          "[M:[site ]]",
		"M[2][crop]":                          "[M:[ crop]]",
		"M[:, 2][crop]":                       "[M:[crop ]]",
		"(M + u)[site, crop]":                 "[M:[site crop] u:[crop]]",
		"(M @ u)[site]":                       "[M:[site ]]",
		"(u @ M)[site]":                       "[M:[ site]]",
		"transpose(M)[site, 1]":               "[M:[ site]]",
		"columns(u, v)[site, 1]":              "[u:[site] v:[site]]",
		"u[n]":                                "[]",
		"u[early]":                            "[]",
		"u[site] + u[crop]":                   "[]",
		"(u * v)[site] + v[n]":                "[]",
		"u[[3, 1, 2]][site]":                  "[]",
		"cumsum(u)[site]":                     "[]",
		"concat(u[2:], 0)[site]":              "[]",
		"u * (site == 'a')":                   "[]",
	} {
		if got, err := indexedBy(t, "y ~ normal("+mean+", 1)"); got != want {
			t.Errorf("%s: got %s, %v; want %s", mean, got, err, want)
		}
	}
	got, err := indexedBy(t, "level = s * u; gain = exp(level); fit = level[site]; y ~ normal(fit, 1); crop ~ categorical_logit(v)", "gain", "fit")
	if want := "[gain:[site] u:[site] v:[crop]]"; got != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestColumnsThatNumberACategoryDifferentlyCannotShareAVector(t *testing.T) {
	if _, err := indexedBy(t, "y ~ normal(u[site] - u[late], 1)"); err == nil || !strings.Contains(err.Error(), `"b" is category 1 of "late" but 2 of "site"`) {
		t.Errorf("got %v", err)
	}
}
