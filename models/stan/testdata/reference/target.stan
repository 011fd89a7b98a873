// target() holds the Jacobians of the declared constraints.
functions {
  real so_far_lp(real share) { return share * target(); }
}
parameters {
  real<lower=1> a;
  vector<lower=-1, upper=a>[2] b;
  real<upper=0> c;
  real<offset=b[1], multiplier=a> d;
  ordered[3] e;
  array[2] positive_ordered[2] f;
  simplex[3] g;
  sum_to_zero_matrix[2, 3] h;
  row_stochastic_matrix[2, 3] i;
  column_stochastic_matrix[3, 2] j;
  cholesky_factor_corr[4] k;
  cholesky_factor_cov[3, 2] l;
  corr_matrix[4] m;
  cov_matrix[3] n;
}
transformed parameters {
  jacobian += d / 3;
}
model {
  b ~ normal(c, 3);
  target += target() * sin(d);
  e ~ gumbel(1, 2);
  target += so_far_lp(cos(c));
}
