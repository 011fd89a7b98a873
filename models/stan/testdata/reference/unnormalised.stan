// What Stan drops depends on the types that it gives to each call of a function.
functions {
  real part_lpdf(real y, data real width, real mu, real s) {
    real local = 2;
    return log_sum_exp({normal_lupdf(y | mu, s), normal_lupdf(y | 0, local), normal_lupdf(y | mu, width), gamma_lupdf(s | 2, 3)});
  }
  real outer_lpdf(real y, real mu) { return part_lupdf(y | 3, mu, 0.5) + exp(part_lpdf(y | 3, mu, 0.5)); }
  real pair_lpdf(real y, tuple(real, real) pair) { return normal_lupdf(y | pair.1, pair.2); }
  real slice_lpmf(array[] int counts, int first, int last, real rate, real spread) { return neg_binomial_2_lupmf(counts | rate, spread); }
  void either_lp(real x, real s) {
    if (x > 0) {
      x ~ normal(0, s);
      return;
    }
    for (width in {2.0, 3.0}) x ~ cauchy(0, width);
  }
}
transformed data {
  array[3] int counts = {4, 0, 7};
}
parameters {
  vector[4] x;
}
model {
  real s = exp(x[4]);
  int k = x[2] > 0;
  x ~ std_normal();
  if (x[1] > 0) counts ~ poisson(s); else counts ~ neg_binomial_2(s, 3);
  if (x[3] > 0) 0.5 ~ normal(0, 4);
  k ~ bernoulli(0.1);
  3 * k ~ poisson(s);
  either_lp(x[2], 5);
  either_lp(x[3], s);
  x[1] ~ part(3, 0, s);
  1.5 ~ part(3, x[1], 4);
  target += x[2] * outer_lupdf(1.5 | x[1]) + x[3] * outer_lpdf(1.5 | x[1]);
  target += x[1] * pair_lupdf(1.5 | (x[2], 3.0)) + x[2] * pair_lupdf(1.5 | (0.5, s));
  target += x[3] * reduce_sum(slice_lupmf, counts, 1, s, 2.5) + x[1] * reduce_sum(slice_lpmf, counts, 1, s, 2.5);
}
