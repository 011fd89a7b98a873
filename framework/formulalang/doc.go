// Package formulalang parses the formulas of models and priors, and builds them on an autodiff graph.
//
// A [Scope] gives an [Expr] its value. A [Likelihood] is statements built in a scope: the files named likelihood_* work
// out what they observe, and those named predict_* rewrite them for new rows and groups. axes.go and categories.go follow
// what each entry of a vector stands for.
//
// The parser is its own because a grammar library takes most of a millisecond to start, and cannot say what a user meant.
package formulalang
