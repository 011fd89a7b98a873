package formulalang

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"temper.example/temper/framework"
)

// tree writes an expression with every operation in front of its arguments.
func tree(e *Expr) string {
	switch {
	case e == nil:
		return "_"
	case e.kind == exprNumber:
		return fmt.Sprint(e.number)
	case e.kind == exprName:
		return e.text
	case e.kind == exprText:
		return fmt.Sprintf("%q", e.text)
	}
	parts := []string{e.operation() + map[exprKind]string{exprList: "list", exprIndex: "index", exprRange: "range"}[e.kind]}
	for _, arg := range e.args {
		parts = append(parts, tree(arg))
	}
	return "(" + strings.Join(parts, " ") + ")"
}

func TestPrecedenceAndForms(t *testing.T) {
	for source, want := range map[string]string{
		"a + b * c < d":       "(< (+ a (* b c)) d)",
		"a - b - c / d @ e":   "(- (- a b) (@ (/ c d) e))",
		"-a ^ b ** -c":        "(- (^ a (^ b (- c))))",
		"-a * b":              "(* (- a) b)",
		"f(a, [1, .5e1,])[2]": "(index (f a (list 1 5)) 2)",
		"M[:, 2:][:n]":        "(index (index M (range _ _) (range 2 _)) (range _ n))",
		"`a b` == 'c # d'":    `(== a b "c # d")`,
		"a +\n# why\n b.c":    "(+ a b.c)",
		"gro\u0308ße":         "größe",
	} {
		if e, err := parseExpr(source); err != nil || tree(e) != want {
			t.Errorf("%q is %s, %v; want %s", source, tree(e), err, want)
		}
	}
}

func TestStatements(t *testing.T) {
	statements, err := parse("m = a;; log( y ) ~ normal(m,\n  1) T[, 5]\n\nloglike += b")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	for _, s := range statements {
		got = append(got, fmt.Sprintln(s.kind, s.leftText, "|", s.text, "|", tree(s.right), tree(s.bounds[0]), tree(s.bounds[1])))
	}
	const want = "0 m | m = a | a _ _\n1 log( y ) | log( y ) ~ normal(m, 1) T[, 5] | (normal m 1) _ 5\n2 loglike | loglike += b | b _ _\n"
	if strings.Join(got, "") != want {
		t.Errorf("got %q", got)
	}
}

func FuzzParse(f *testing.F) {
	for _, source := range []string{"y ~ normal(a[1:], 'x') T[0, ]", "m = (", "`", "y ~ T[", strings.Repeat("-", 500), "a = 1 # é\n~"} {
		f.Add(source)
	}
	f.Fuzz(func(t *testing.T, source string) {
		_, err := parse(source)
		if fault, placed := errors.AsType[*framework.InputError](err); err != nil && (!placed || fault.Offset < 1 || fault.Offset > len(source)+1) {
			t.Errorf("%q gave %#v", source, err)
		}
	})
}
