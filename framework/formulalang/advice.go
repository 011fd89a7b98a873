package formulalang

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"

	"temper.example/temper/framework"
	"temper.example/temper/framework/autodiff/dist"
)

// absent holds names that people bring from R and Stan, for which the nearest name would mislead.
var absent = []struct{ names, advice string }{
	{"bs ns s rcs", `write spline(x, 10) @ w, where w = { prior = "random_walk(0, tau)", size = 10 }`},
	{"te t2", "spline(x, k) has one variable; for a surface write row_sums((spline(x, k) @ W) * spline(z, k)), with a k by k matrix W"},
	{"gp", "write hsgp(x, amplitude, length, z), where z is a vector of standard normals"},
	{"gp_exp_quad_cov cov_exp_quad", "write exp_quad_cov(x, amplitude, length)"},
	{"ar ar1 AR arma", "index a parameter by time, as in level[t], and give it the prior autoregressive(mean, rho, scale)"},
	{"rw rw1 gaussian_random_walk GaussianRandomWalk", "write random_walk(start, scale)"},
	{"mo", "write concat(0, cumsum(shares))[x], where shares has a dirichlet prior"},
	{"mi", `set missing = "impute" under [data], and give the column a statement of its own, such as x ~ normal(m, s)`},
	{"me", `make the true values a parameter with size = "len(x)", use it as the predictor, and add x ~ normal(true_x, sd)`},
	{"cens censored Censored Surv", censoringAdvice},
	{"trunc truncated Truncated", "write T[lower, upper] after the distribution"},
	{"trials", "write binomial(trials, p)"},
	{"se", "write normal(mean, sqrt(se ^ 2 + sigma ^ 2)), or normal(mean, se)"},
	{"weights weighted", weightsAdvice},
	{"mm", "write (u[g1] + u[g2]) / 2, and give both columns one list under [data] categories"},
	{"mixture Mixture NormalMixture", "a mixture describes data: " + mixtureAdvice},
	{"acat sratio cratio hurdle_cumulative", "work out a matrix with a column for each class, and write categorical(P)"},
	{"geometric", "write neg_binomial_2(mean, 1)"},
	{"discrete_range", "write discrete_uniform(lower, upper)"},
	{"inv_cloglog", "write -expm1(-exp(x))"},
	{"log2", "write log(x) / log(2)"},
	{"round", "write floor(x + 0.5)"},
	{"gaussian", "write normal(mean, sd)"},
	{"std_normal", "write normal(0, 1)"},
	{"student", "write student_t(nu, mean, scale)"},
	{"double_exponential", "write laplace(mean, scale)"},
	{"negbinomial negative_binomial", "write neg_binomial_2(mean, phi)"},
	{"Beta", "write beta_proportion(mean, precision), or beta(a, b)"},
	{"exgaussian", "write exp_mod_normal(mu, sigma, rate)"},
	{"asym_laplace", "write skew_double_exponential(location, scale, tau)"},
	{"normal_id_glm bernoulli_logit_glm poisson_log_glm neg_binomial_2_log_glm categorical_logit_glm ordered_logistic_glm",
		"write the linear predictor out, as in bernoulli_logit(a + X @ b), which is as quick"},
	{"diag_pre_multiply", "write diag(v) @ M"},
	{"diag_post_multiply", "write M @ diag(v)"},
	{"quad_form_diag", "write diag(v) @ M @ diag(v)"},
	{"multiply_lower_tri_self_transpose tcrossprod", "write L @ transpose(L)"},
	{"cholesky_decompose chol", "write cholesky(M), which gives the lower factor"},
	{"diag_matrix diagonal", "write diag(x)"},
	{"t", "write transpose(M)"},
	{"dot_product", "write a @ b"},
	{"rows_dot_product rowSums", "write row_sums(A * B), or row_sums(A)"},
	{"cumulative_sum", "write cumsum(x)"},
	{"rep_vector rep_row_vector rep_array rep_matrix", "write rep(x, n)"},
	{"append_row", "write concat(a, b)"},
	{"plogis expit sigmoid", "write logistic(x)"},
	{"qlogis", "write logit(p)"},
	{"pnorm", "write Phi(x)"},
	{"log1p_exp", "write softplus(x)"},
	{"log_mix", "write log_add_exp(log(p) + a, log1p(-p) + b)"},
	{"fabs", "write abs(x)"},
	{"fmin fmax pmin pmax", "write min(a, b) or max(a, b)"},
	{"ode_rk45 ode_bdf ode_adams ode_ckrk integrate_ode_rk45 integrate_ode_bdf ode odeint solve_ivp integrate_1d algebra_solver solve_newton",
		programAdvice},
	{"poly I", "write the powers out, as in b[1] * x + b[2] * x ^ 2"},
	{"factor as.factor C", `index a vector by the column, as in u[g], where u has size = "levels(g)"`},
	{"scale", "write (x - mean(x)) / sd(x)"},
	{"offset", "add the offset as it is"},
	{"ifelse if_else", "write where(condition, a, b)"},
	{"c", "write a list as [1, 2, 3]"},
	{"cbind mvbind append_col", "write columns(a, b)"},
	{"length size rows nrow num_elements", "write len(x)"},
	{"lkj_corr", "write lkj(eta)"},
	{"lkj_corr_cholesky", "write lkj_cholesky(eta)"},
	{"cumulative", "write ordered_logistic(eta, cutpoints) or ordered_probit, for an ordered vector of cutpoints"},
	{"zero_inflated_neg_binomial zero_inflated_negbinomial", "write zero_inflated_neg_binomial_2(p_zero, mean, phi)"},
	{"hurdle_neg_binomial hurdle_negbinomial", "write hurdle_neg_binomial_2(p_zero, mean, phi)"},
}

const (
	censoringAdvice = "censoring follows the distribution, as in t ~ weibull(k, s) right_censored(event == 0); " +
		"there are also left_censored(condition) and interval_censored(upper)"
	programAdvice = "formulas work on whole vectors, and have no loops, blocks or differential equations; " +
		`for those, write a Stan program and set stan = "model.stan" under [model]`
)

// foreignWord gives advice on a word that starts a statement of Stan's, R's or Python's, and else "".
func foreignWord(before []token, word, rest string) string {
	if len(before) > 0 && before[len(before)-1].kind != tokenBreak {
		return ""
	}
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(rest, " \t"))
	if slices.Contains([]string{"for", "while", "if"}, word) && (next == '(' || unicode.IsLetter(next)) {
		return programAdvice + "; to choose between values, write where(condition, a, b)"
	}
	return ""
}

// afterBar gives advice on text that starts as brms's | cens(c) does, and else "".
func afterBar(text string) string {
	if rest, isBar := strings.CutPrefix(text, "|"); isBar {
		name, _, _ := strings.Cut(rest, "(")
		return adviceOn(strings.TrimSpace(name))
	}
	return ""
}

func adviceOn(name string) string {
	for _, a := range absent {
		if slices.Contains(strings.Fields(a.names), name) {
			return a.advice
		}
	}
	return ""
}

// instead ends a message about a function or a distribution that does not exist.
func instead(name string, valid []string) string {
	if advice := adviceOn(strings.TrimSuffix(strings.TrimSuffix(name, "_lpdf"), "_lpmf")); advice != "" {
		return advice
	}
	if cut := strings.LastIndexByte(name, '_'); cut > 0 && dist.Find(name[:cut]) != nil {
		switch family := name[:cut]; name[cut+1:] {
		case "lupdf", "lupmf":
			return "write " + family + "_lpdf"
		case "cdf":
			return "write exp(" + family + "_lcdf(...))"
		case "rng":
			return "a formula draws nothing itself; `temper predict` draws from each statement with ~"
		}
	}
	const mostSlips, longest = 2, 60
	isNear := func(v string) bool {
		return levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(v)) <= mostSlips
	}
	if len(name) < longest && slices.ContainsFunc(valid, isNear) {
		return framework.Suggest(name, valid)
	}
	return "`temper list` shows the distributions, and `temper list formula` the functions"
}

func familyNames(suffix string) (names []string) {
	for _, f := range dist.All() {
		names = append(names, f.Name+suffix)
	}
	return names
}
