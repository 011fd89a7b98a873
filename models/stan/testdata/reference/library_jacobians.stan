parameters {
  vector[6] y;
}
transformed parameters {
  matrix[2, 3] square = to_matrix(y, 2, 3);
  matrix[4, 4] factor = cholesky_factor_corr_jacobian(y, 4), correlation = corr_matrix_jacobian(y, 4);
  matrix[3, 3] covariance = cov_matrix_jacobian(y, 3), by_column = stochastic_column_jacobian(square);
  matrix[3, 2] tall = cholesky_factor_cov_jacobian(y[:5], 3, 2);
  matrix[2, 4] by_row = stochastic_row_jacobian(square);
  matrix[3, 4] centred = sum_to_zero_jacobian(square);
  array[2] vector[4] shares = simplex_jacobian({y[:3], y[4:]});
  array[1, 2] matrix[2, 2] quiet = cov_matrix_constrain({{y[:3], y[4:]}}, 2);
}
model {
  matrix[2, 2] G = [[0.9, y[1] / 4], [0, 0.7]];
  target += gaussian_dlm_obs_lpdf(square | tall[2:], G, exp(y[:2]), quiet[1, 1], y[3:4], quiet[1, 2]);
  target += gaussian_dlm_obs_lpdf(square | tall[2:], G, quiet[1, 2], quiet[1, 1], y[3:4], diag_matrix([2, 3]'));
  target += lkj_cov_lpdf(covariance | y[:3], exp(y[4:]), 2.5) + trace_dot(square, tall);
}
generated quantities {
  array[3] vector[6] free = {cholesky_factor_corr_unconstrain(factor), corr_matrix_unconstrain(correlation), cov_matrix_unconstrain(covariance)};
  vector[5] free_tall = cholesky_factor_cov_unconstrain(tall);
  array[3] matrix[2, 3] free_square = {stochastic_column_unconstrain(by_column), stochastic_row_unconstrain(by_row), sum_to_zero_unconstrain(centred)};
  array[2] vector[3] free_shares = simplex_unconstrain(shares);
}
