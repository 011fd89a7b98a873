package stan

import (
	"fmt"
	"math"
	"testing"
)

// inLoop has a matrix A whose pivots lie in other rows from turn to turn, and one S that is positive definite.
const inLoop = `parameters { real x, y; }
model {
  int K = %d;
  real state = 0;
  for (n in 1:20) {
    matrix[K, K] A;
    for (i in 1:K) for (j in 1:K) A[i, j] = K > 1 && i + j == 2 * K ? 0 : sin(n * i * i + 3 * i * j * j + x * j) + state / 50;
    matrix[K, K] S = add_diag(A * A', 1);
    vector[K] b = linspaced_vector(K, 1, 2) * y;
    real term = %s;
    state = %d * atan(term);
    target += atan(term);
  }
}`

func TestSmallMatricesInLoopsMatchWholeOnes(t *testing.T) {
	for _, term := range []string{
		`sum(A \ b)`, "sum(S / A)", "sum(b' * inverse(A))", "determinant(A)", "log_determinant(A)",
		"sum(cholesky_decompose(S) * b)", "sum(mdivide_left_tri_low(S, A))", "sum(mdivide_left_spd(S, b))", "log_determinant_spd(S)",
	} {
		for size := 1; size <= 4; size++ {
			for recurs := range 2 {
				t.Run(fmt.Sprint(term, size, recurs), func(t *testing.T) {
					m := mustLoad(t, fmt.Sprintf(inLoop, size, term, recurs), "")
					if matchPlainArithmetic(t, m, 0.4, 0.7); m.spec.Discontinuous != nil {
						t.Errorf("the density is said to jump with %v", m.spec.Discontinuous)
					}
				})
			}
		}
	}
}

func TestSmallCholeskyRejectsAsAWholeOneDoes(t *testing.T) {
	m := mustLoad(t, "parameters { real x, y; } model { for (n in 1:20) target += cholesky_decompose([[n, x], [y, 1]])[1, 1]; }", "")
	for x, valid := range map[[2]float64]bool{{0.5, 0.5}: true, {0.5, 0.6}: false, {1, 1}: false, {2, 2}: false} {
		if p := evaluate(t, m, x[:]...); math.IsNaN(p.LogLike) == valid {
			t.Errorf("at %v the log likelihood is %v", x, p.LogLike)
		}
	}
}

func TestAMatrixForEachRowMatchesWholeOnes(t *testing.T) {
	const program = `parameters { real x, y; }
model {
  int K = %d;
  for (n in 1:%d) {
    vector[K] obs = sin(linspaced_vector(K, n, 2 * n)), mu = linspaced_vector(K, 1, 2) * y;
    matrix[K, K] S = add_diag(rep_matrix(x, K, K), exp(y * cos(obs)));
    target += %s;
  }
}`
	for _, term := range []string{
		"multi_normal_lpdf(obs | mu, S)", "multi_normal_lpdf(obs * x | mu * n, S)", "multi_normal_cholesky_lpdf(obs' | zeros_vector(K), S)",
		"multi_student_t_lpdf(obs | 3 + x, mu, S)", "multi_student_t_cholesky_lpdf(mu | 3 + n, obs, S)",
		"multi_normal_lpdf(ones_vector(K) | mu, S)", "multi_normal_lpdf(obs | mu, add_diag(rep_matrix(x * x, K, K), y))",
		"log_mix(0.3, multi_normal_lpdf(obs | mu, S), multi_student_t_lpdf(obs | 4, -mu, S))",
	} {
		for _, size := range []int{1, 2, 4} {
			for _, rows := range []int{17, 16 + size, 200} {
				t.Run(fmt.Sprint(term, size, rows), func(t *testing.T) {
					m := mustLoad(t, fmt.Sprintf(program, size, rows, term), "")
					matchPlainArithmetic(t, m, 0.4, 0.7)
				})
			}
		}
	}
}

func TestAMatrixForEachRowRejectsInAMixture(t *testing.T) {
	for _, term := range []string{"multi_normal_lpdf([0, 0] | [0, 0], [[40 - n, x], [x, 1]])", "multi_student_t_lpdf([0, 0] | 4 - x, [0, 0], [[n, 0], [0, x]])"} {
		m := mustLoad(t, oneParameter+"model { for (n in 1:30) target += log_sum_exp(0, "+term+"); }", "")
		for x, valid := range map[float64]bool{1: true, 4.1: false} {
			if p := evaluate(t, m, x); p.LogLike > math.Inf(-1) != valid {
				t.Errorf("%s at %v gives %v", term, x, p.LogLike)
			}
		}
	}
}

func TestManySmallCovariancesAreChecked(t *testing.T) {
	m := mustLoad(t, oneParameter+"transformed parameters { array[30] cov_matrix[2] S; for (n in 1:30) S[n] = [[40 - n, x], [x, 1]]; }", "")
	for x, valid := range map[float64]bool{3: true, 3.2: false} {
		if p := evaluate(t, m, x); math.IsNaN(p.LogLike) == valid {
			t.Errorf("at %v the log likelihood is %v", x, p.LogLike)
		}
	}
}
