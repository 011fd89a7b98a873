// The terms of each log density that Stan's library leaves out of its unnormalised form, for one outcome.
// A term of these sums is left out if its own type is data, as an int's or a size's always is. Where Stan ties a term
// to an argument that it does not need, `with` names that one too. Arguments that no term needs may be left off the end.
// The functions before the first empty line serve all the others.
functions {
  real with(real term, real other) { return term; }
  real log_root_two_pi() { return log(2 * pi()) / 2; }
  real log_root_determinant(matrix L) { return sum(log(diagonal(L))); }
  real log_arrangements(vector n) { return lgamma(sum(n) + 1) - sum(lgamma(n + 1)); }
  real student_constant(int k, real nu) { return lgamma((nu + k) / 2) - lgamma(nu / 2) - k * log(nu) / 2; }

  real std_normal_terms(real y) { return -log_root_two_pi(); }
  real normal_terms(real y, real mu, real sigma) { return -log_root_two_pi() - log(sigma); }
  real lognormal_terms(real y, real mu, real sigma) { return -log(y) - log(sigma); }
  real skew_normal_terms(real y, real mu, real sigma, real alpha) { return -log_root_two_pi() - log(sigma) - square((y - mu) / sigma) / 2; }
  real exp_mod_normal_terms(real y, real mu, real sigma, real rate) { return log(rate) - log(2); }
  real student_t_terms(real y, real nu, real mu, real sigma) {
    return lgamma((nu + 1) / 2) - lgamma(nu / 2) - log(nu) / 2 - log(pi()) / 2 - log(sigma);
  }
  real cauchy_terms(real y, real mu, real sigma) { return -log(pi()) - log(sigma); }
  real logistic_terms(real y, real mu, real sigma) { return -log(sigma); }
  real gumbel_terms(real y, real mu, real sigma) { return -log(sigma); }
  real double_exponential_terms(real y, real mu, real sigma) { return -log(2) - log(sigma); }
  real skew_double_exponential_terms(real y, real mu, real sigma, real tau) { return log(2) - log(sigma) + log(tau) + log1m(tau); }
  real von_mises_terms(real y, real mu, real kappa) { return -log(2 * pi()) - log_modified_bessel_first_kind(0, kappa); }
  real uniform_terms(real y, real low, real high) { return -log(high - low); }

  real exponential_terms(real y, real rate) { return log(rate); }
  real gamma_terms(real y, real a, real b) { return a * log(b) - lgamma(a) + (a - 1) * log(y) - b * y; }
  real inv_gamma_terms(real y, real a, real b) { return a * log(b) - lgamma(a) - (a + 1) * log(y) - b / y; }
  real chi_square_terms(real y, real nu) { return -nu / 2 * log(2) - lgamma(nu / 2) - y / 2; }
  real inv_chi_square_terms(real y, real nu) { return -nu / 2 * log(2) - lgamma(nu / 2) - 0.5 / y; }
  real scaled_inv_chi_square_terms(real y, real nu, real s) {
    return nu / 2 * log(nu / 2) - lgamma(nu / 2) + nu * log(s) - (nu / 2 + 1) * log(y);
  }
  real weibull_terms(real y, real a, real sigma) { return log(a) + lmultiply(a - 1, y) - a * log(sigma); }
  real frechet_terms(real y, real a, real sigma) { return log(a) - (a + 1) * log(y) + a * log(sigma); }
  real rayleigh_terms(real y, real sigma) { return log(y) - 2 * log(sigma); }
  real loglogistic_terms(real y, real a, real b) { return with(log(b), a) - b * log(a); }
  real pareto_terms(real y, real least, real a) { return log(a) - (a + 1) * log(y) + a * log(least); }
  real pareto_type_2_terms(real y, real mu, real scale, real a) { return log(a) - log(scale); }
  real beta_terms(real y, real a, real b) { return lgamma(a + b) - lgamma(a) - lgamma(b) + lmultiply(a - 1, y) + lmultiply(b - 1, 1 - y); }
  real beta_proportion_terms(real y, real mu, real kappa) { return lgamma(kappa) - lgamma(mu * kappa) - lgamma((1 - mu) * kappa); }

  real binomial_terms(int n, int trials, real p) { return lchoose(trials, n); }
  real binomial_logit_terms(int n, int trials, real eta) { return lchoose(trials, n); }
  real binomial_logit_glm_terms(int n, int trials, real eta) { return lchoose(trials, n); }
  real beta_binomial_terms(int n, int trials, real a, real b) { return lchoose(trials, n); }
  real poisson_terms(int n, real mu) { return -lgamma(n + 1); }
  real poisson_log_terms(int n, real eta) { return -lgamma(n + 1); }
  real poisson_log_glm_terms(int n, real eta) { return -lgamma(n + 1); }
  real neg_binomial_terms(int n, real a, real b) { return lchoose(n + a - 1, n); }
  real neg_binomial_2_terms(int n, real mu, real phi) { return lchoose(n + phi - 1, n) + lmultiply(n, mu); }
  real neg_binomial_2_log_terms(int n, real eta, real phi) { return lchoose(n + phi - 1, n) + n * eta; }
  real neg_binomial_2_log_glm_terms(int n, real eta, real phi) { return log_rising_factorial(phi, n) + phi * log(phi) - lgamma(n + 1) + n * eta; }
  real normal_id_glm_terms(real y, real eta, real sigma) { return -log_root_two_pi() - log(sigma); }
  real beta_neg_binomial_terms(int n, real r, real a, real b) { return -lgamma(n + 1); }
  real yule_simon_terms(int n, real a) { return lgamma(n); }

  real multinomial_terms(array[] int n, vector p) { return log_arrangements(to_vector(n)); }
  real multinomial_logit_terms(array[] int n, vector eta) { return log_arrangements(to_vector(n)); }
  real dirichlet_multinomial_terms(array[] int n, vector a) { return log(max(sum(n), 1)) - sum(log(fmax(n, 1))); }
  real dirichlet_terms(vector p, vector a) { return lgamma(sum(a)) - sum(lgamma(a)); }

  real multi_normal_terms(vector y, vector mu, matrix S) { return -size(y) * log_root_two_pi() - log_determinant_spd(S) / 2; }
  real multi_normal_prec_terms(vector y, vector mu, matrix P) { return -size(y) * log_root_two_pi() + log_determinant_spd(P) / 2; }
  real multi_normal_cholesky_terms(vector y, vector mu, matrix L) { return -size(y) * log_root_two_pi() - log_root_determinant(L); }
  real multi_student_t_terms(vector y, real nu, vector mu, matrix S) {
    return student_constant(size(y), nu) - size(y) * log(pi()) / 2 - log_determinant_spd(S) / 2;
  }
  real multi_student_t_cholesky_terms(vector y, real nu, vector mu, matrix L) {
    return student_constant(size(y), nu) - size(y) * log(pi()) / 2 - log_root_determinant(L);
  }
  real multi_gp_terms(matrix y, matrix S, vector w) {
    return -size(y) * log_root_two_pi() - rows(y) * log_determinant_spd(S) / 2 + cols(y) * sum(log(w)) / 2;
  }
  real multi_gp_cholesky_terms(matrix y, matrix L, vector w) {
    return -size(y) * log_root_two_pi() - rows(y) * log_root_determinant(L) + cols(y) * sum(log(w)) / 2;
  }
  real gaussian_dlm_obs_terms(matrix y) { return -size(y) * log_root_two_pi(); }

  real lkj_corr_terms(matrix R, real eta) { return lkj_corr_lpdf(identity_matrix(rows(R)) | eta); }
  real lkj_corr_cholesky_terms(matrix L, real eta) { return lkj_corr_lpdf(identity_matrix(rows(L)) | eta); }
  real wishart_terms(matrix W, real nu, matrix S) {
    return -nu * rows(W) * log(2) / 2 - lmgamma(rows(W), nu / 2) - nu * log_determinant_spd(S) / 2
      - trace(mdivide_left_spd(S, W)) / 2 + (nu - rows(W) - 1) * log_determinant_spd(W) / 2;
  }
  real inv_wishart_terms(matrix W, real nu, matrix S) {
    return -with(nu * rows(W) * log(2) / 2, S[1, 1]) - lmgamma(rows(W), nu / 2) + nu * log_determinant_spd(S) / 2
      - trace(mdivide_left_spd(W, S)) / 2;
  }
  real wishart_cholesky_terms(matrix L, real nu) { return rows(L) * log(2) * (1 - nu / 2) - lmgamma(rows(L), nu / 2); }
  real inv_wishart_cholesky_terms(matrix L, real nu) { return rows(L) * log(2) * (1 - nu / 2) - lmgamma(rows(L), nu / 2); }
}
