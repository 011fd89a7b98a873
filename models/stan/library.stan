// The built-in functions that are most simply written in Stan itself.
functions {
  real trace_dot(matrix A, matrix B) { return sum(A .* B'); }

  // The series itself (DLMF 16.2.1). A sum that is slow to settle, or that loses half its digits, is a rejection.
  real hypergeometric_pFq(vector a, vector b, real z) {
    real term = 1, total = 1, magnitude = 1;
    for (k in 0:100000) {
      real ratio = prod(a + k) / prod(b + k) * z / (k + 1);
      term *= ratio;
      total += term;
      magnitude += abs(term);
      if (ratio == 0 || abs(term) < 1e-17 * magnitude && abs(ratio) < 1 && k > -min(b)) {
        if (magnitude > 1e8 * abs(total)) reject("the terms of this hypergeometric series cancel");
        return total;
      }
      if (!(magnitude < 1e300)) break;
    }
    reject("this hypergeometric series does not converge");
  }
  real hypergeometric_3F2(vector a, vector b, real z) {
    vector[3] above = a;
    vector[2] below = b;
    return hypergeometric_pFq(above, below, z);
  }
  real hypergeometric_2F1(real a, real b, real c, real z) { // below 0, by Pfaff's transformation (DLMF 15.8.1)
    if (z < 0) return (1 - z)^-a * hypergeometric_pFq([a, c - b]', [c]', z / (z - 1));
    return hypergeometric_pFq([a, b]', [c]', z);
  }
  real hypergeometric_1F0(real a, real z) {
    if (!(abs(z) < 1)) reject("hypergeometric_1F0 needs a z between -1 and 1");
    return (1 - z)^-a;
  }

  // Row i is normal, with the kernel matrix over w[i] as its covariance.
  real multi_gp_cholesky_lpdf(matrix y, matrix L, vector w) {
    array[rows(y)] row_vector[cols(y)] scaled;
    matrix[rows(y), cols(y)] all = diag_pre_multiply(sqrt(w), y);
    for (i in 1:rows(y)) scaled[i] = all[i];
    return multi_normal_cholesky_lpdf(scaled | zeros_vector(cols(y)), L) + cols(y) * sum(log(w)) / 2;
  }
  real multi_gp_lpdf(matrix y, matrix S, vector w) { return multi_gp_cholesky_lpdf(y | cholesky_decompose(S), w); }

  real lkj_cov_lpdf(matrix S, vector mu, vector sigma, real eta) {
    return lognormal_lupdf(sqrt(diagonal(S)) | mu, sigma) + lkj_corr_lupdf(quad_form_diag(S, inv_sqrt(diagonal(S))) | eta);
  }

  // The Kalman filter, an observation at a time (Durbin and Koopman 2012, section 6.4).
  real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, vector V, matrix W, vector m0, matrix C0) {
    matrix[rows(G), rows(y)] design = F;
    vector[rows(y)] noise = V;
    vector[rows(G)] m = m0;
    matrix[rows(G), rows(G)] C = C0;
    real total = 0;
    if (min(V) < 0) reject("the variances of the observations cannot be negative");
    for (t in 1:cols(y)) {
      m = G * m;
      C = quad_form_sym(C, G') + W;
      for (j in 1:rows(y)) {
        vector[rows(G)] shared = C * design[ : , j];
        real spread = dot_product(design[ : , j], shared) + noise[j], error = y[j, t] - dot_product(design[ : , j], m);
        total -= (log(2 * pi() * spread) + square(error) / spread) / 2;
        m += shared * (error / spread);
        C -= shared * shared' / spread;
      }
    }
    return total;
  }
  real gaussian_dlm_obs_lpdf(matrix y, matrix F, matrix G, matrix V, matrix W, vector m0, matrix C0) {
    matrix[rows(y), rows(y)] L = cholesky_decompose(V);
    return gaussian_dlm_obs_lpdf(mdivide_left_tri_low(L, y) | mdivide_left_tri_low(L, F')', G, ones_vector(rows(y)), W, m0, C0)
      - cols(y) * sum(log(diagonal(L)));
  }
}
