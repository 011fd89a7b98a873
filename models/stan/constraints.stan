// Stan's maps from free numbers onto its constrained vectors and matrices, and back. Each _jacobian function is
// also the _constrain one, and all of them also take arrays.
functions {
  vector positive_ordered_jacobian(vector y) {
    jacobian += y;
    return cumulative_sum(exp(y));
  }
  vector positive_ordered_unconstrain(vector x) { return size(x) == 0 ? x : log(x - append_row(0, x[ : size(x) - 1])); }

  vector ordered_jacobian(vector y) { return size(y) == 0 ? y : y[1] + append_row(0, positive_ordered_jacobian(y[2 : ])); }
  vector ordered_unconstrain(vector x) { return size(x) == 0 ? x : append_row(x[1], log(x[2 : ] - x[ : size(x) - 1])); }

  vector unit_vector_jacobian(vector y) {
    jacobian += -dot_self(y) / 2;
    return y / norm2(y);
  }
  vector unit_vector_unconstrain(vector x) { return x; }

  // The coordinates are those of Helmert's basis.
  vector sum_to_zero_jacobian(vector y) {
    vector[size(y)] k = linspaced_vector(size(y), 1, max(size(y), 1)), w = y ./ sqrt(k .* (k + 1));
    return append_row(reverse(cumulative_sum(reverse(w))), 0) - append_row(0, k .* w);
  }
  vector sum_to_zero_unconstrain(vector x) {
    vector[size(x) - 1] k = linspaced_vector(size(x) - 1, 1, max(size(x) - 1, 1));
    return (cumulative_sum(x[ : size(k)]) - k .* x[2 : ]) ./ sqrt(k .* (k + 1));
  }
  matrix sum_to_zero_jacobian(matrix y) {
    matrix[rows(y) + 1, cols(y) + 1] x;
    for (j in 1:cols(y)) x[ : , j] = sum_to_zero_jacobian(y[ : , j]);
    for (i in 1:rows(x)) x[i] = sum_to_zero_jacobian(x[i, : cols(y)]')';
    x = append_row(x[2 : ], x[1]); // Stan has the first row and column last
    return append_col(x[ : , 2 : ], x[ : , 1]);
  }
  matrix sum_to_zero_unconstrain(matrix x) {
    int M = rows(x) - 1, N = cols(x) - 1;
    matrix[M + 1, N] y;
    for (i in 1:M + 1) y[i] = sum_to_zero_unconstrain(append_col(x[i, N + 1], x[i, : N])')';
    for (j in 1:N) y[ : M, j] = sum_to_zero_unconstrain(append_row(y[M + 1, j], y[ : M, j]));
    return y[ : M];
  }

  vector simplex_jacobian(vector y) {
    vector[size(y) + 1] logs = log_softmax(sum_to_zero_jacobian(y));
    jacobian += sum(logs) + log(size(logs)) / 2;
    return exp(logs);
  }
  vector simplex_unconstrain(vector x) { return sum_to_zero_unconstrain(log(x)); }

  matrix stochastic_column_jacobian(matrix y) {
    matrix[rows(y) + 1, cols(y)] x;
    for (j in 1:cols(y)) x[ : , j] = simplex_jacobian(y[ : , j]);
    return x;
  }
  matrix stochastic_column_unconstrain(matrix x) {
    matrix[rows(x) - 1, cols(x)] y;
    for (j in 1:cols(x)) y[ : , j] = simplex_unconstrain(x[ : , j]);
    return y;
  }
  matrix stochastic_row_jacobian(matrix y) { return stochastic_column_jacobian(y')'; }
  matrix stochastic_row_unconstrain(matrix x) { return stochastic_column_unconstrain(x')'; }

  // The coordinates go row by row, with the logarithms of the diagonal.
  matrix cholesky_factor_cov_jacobian(vector y, int M, int N) {
    vector[M * N - choose(N, 2)] free = y;
    matrix[M, N] L = rep_matrix(0, M, N);
    int k = 0;
    if (M < N) reject("a Cholesky factor cannot have more columns than rows");
    for (i in 1:M) for (j in 1:min(i, N)) {
      k += 1;
      L[i, j] = i == j ? exp(free[k]) : free[k];
      if (i == j) jacobian += free[k];
    }
    return L;
  }
  vector cholesky_factor_cov_unconstrain(matrix L) {
    vector[size(L) - choose(cols(L), 2)] y;
    int k = 0;
    for (i in 1:rows(L)) for (j in 1:min(i, cols(L))) {
      k += 1;
      y[k] = i == j ? log(L[i, j]) : L[i, j];
    }
    return y;
  }

  matrix cov_matrix_jacobian(vector y, int K) {
    matrix[K, K] L = cholesky_factor_cov_jacobian(y, K, K);
    for (k in 1:K) jacobian += log(2) + (K - k + 1) * log(L[k, k]);
    return tcrossprod(L);
  }
  vector cov_matrix_unconstrain(matrix S) { return cholesky_factor_cov_unconstrain(cholesky_decompose(S)); }

  // The coordinates are the atanh of partial correlations (Lewandowski, Kurowicka and Joe 2009), row by row.
  matrix cholesky_factor_corr_jacobian(vector y, int K) {
    vector[choose(K, 2)] partial = tanh(y);
    matrix[K, K] L = rep_matrix(0, K, K);
    for (i in 1:K) {
      real left = 1;
      for (j in 1:i - 1) {
        real z = partial[choose(i - 1, 2) + j];
        jacobian += log1m(z^2) + log(left) / 2;
        L[i, j] = z * sqrt(left);
        left *= 1 - z^2;
      }
      L[i, i] = sqrt(left);
    }
    return L;
  }
  vector cholesky_factor_corr_unconstrain(matrix L) {
    vector[choose(rows(L), 2)] y;
    for (i in 2:rows(L)) for (j in 1:i - 1) y[choose(i - 1, 2) + j] = atanh(L[i, j] / norm2(L[i, j : i]));
    return y;
  }

  // The same coordinates, column by column.
  matrix corr_matrix_jacobian(vector y, int K) {
    vector[choose(K, 2)] by_column = y, by_row;
    matrix[K, K] L;
    for (j in 1:K) for (i in j + 1:K) by_row[choose(i - 1, 2) + j] = by_column[(j - 1) * K - choose(j + 1, 2) + i];
    L = cholesky_factor_corr_jacobian(by_row, K);
    for (k in 2:K) jacobian += (K - k) * log(L[k, k]);
    return tcrossprod(L);
  }
  vector corr_matrix_unconstrain(matrix R) {
    int K = rows(R);
    vector[choose(K, 2)] by_row = cholesky_factor_corr_unconstrain(cholesky_decompose(R)), by_column;
    for (j in 1:K) for (i in j + 1:K) by_column[(j - 1) * K - choose(j + 1, 2) + i] = by_row[choose(i - 1, 2) + j];
    return by_column;
  }
}
