package stan

import (
	"math"
	"testing"
)

// The values are mpmath's. Ordinary ones, and gradients, are in testdata/reference/families.stan.
func TestSpecialFunctionsAtExtremes(t *testing.T) {
	for call, want := range map[string]float64{
		"owens_t(0.01, 500)":                                 0.24800532180003,
		"owens_t(25, 0.9)":                                   1.5283483531913e-138,
		"owens_t(7, 30)":                                     6.3990627194292e-13,
		"owens_t(0.001, 1e-09)":                              1.5915486351444e-10,
		"log_modified_bessel_first_kind(0.5, 1e-200)":        -230.48430065205,
		"log_modified_bessel_first_kind(3.5, 90000.0)":       89993.377212325,
		"log_modified_bessel_first_kind(700.5, 200000.0)":    199991.75127333,
		"log_modified_bessel_first_kind(4000, 3)":            -27559.403549803,
		"log_modified_bessel_first_kind(1, 1000000000000.0)": 999999999985.27,
		"modified_bessel_first_kind(-3, -600.0)":             -6.1003424464039e+258,
		"modified_bessel_second_kind(0, 1e-200)":             460.63295011447,
		"modified_bessel_second_kind(1, 600.0)":              1.3569579181128e-262,
		"modified_bessel_second_kind(-60, 0.3)":              1.8851783336427e+129,
		"modified_bessel_second_kind(2, 1.5)":                0.58365596325665,
		"lambert_w0(-0.36787944)":                            -0.99992019848415,
		"lambert_w0(-0.3)":                                   -0.48940222718021,
		"lambert_w0(-0.2)":                                   -0.25917110181907,
		"lambert_w0(1e-200)":                                 1e-200,
		"lambert_w0(1e+300)":                                 684.24720862976,
		"lambert_wm1(-0.36787)":                              -1.0071814889511,
		"lambert_wm1(-0.26)":                                 -2.0789241929503,
		"lambert_wm1(-0.24)":                                 -2.2284003533887,
		"lambert_wm1(-1e-307)":                               -713.46375518618,
		"trigamma(-2.3)":                                     14.725912160961,
		"trigamma(1e-09)":                                    1e+18,
		"trigamma(1000000000.0)":                             1.0000000005e-09,
		"std_normal_log_qf(-1e-20)":                          9.2623400897984,
		"std_normal_log_qf(-701.0)":                          -37.321863981173,
		"std_normal_log_qf(-1000000000000.0)":                -1414213.5623624,
		"inv_inc_beta(2.5, 4, 1e-100)":                       3.4371873209636e-41,
		"inv_inc_beta(0.01, 3, 0.3)":                         1.1571293730901e-53,
		"hypergeometric_2F1(1.5, 2.25, 3.5, 0.9)":            6.21998739093013,
		"hypergeometric_2F1(1.5, 2.25, 3.5, -40)":            0.0113294769166916,
		"hypergeometric_2F1(-3, 2, 0.5, 4)":                  -482.2,
		"hypergeometric_3F2({1, 2, 0.5}, [3, 4], 0.7)":       1.0706374803034,
		"hypergeometric_pFq([0.5], {1.5, 2}, -3)":            0.626098365328368,
		"hypergeometric_1F0(2, 0.5)":                         4,
	} {
		m := mustLoad(t, oneParameter+"generated quantities { real y = "+call+"; }", "")
		if got := evaluate(t, m, 0).Derived[0]; !(math.Abs(got/want-1) < 1e-11) {
			t.Errorf("%s is %v; want %v", call, got, want)
		}
	}
}

func TestHypergeometricSeriesHasASlope(t *testing.T) {
	m := mustLoad(t, oneParameter+"model { target += hypergeometric_2F1(x, 2.25, 3.5, -40); }", "")
	if got := evaluate(t, m, 1.5).LikeGradient[0]; !near(got, -0.030251916290646, 1e-11) {
		t.Errorf("the slope is %v", got)
	}
}
