package diagnostics

import "testing"

func BenchmarkDescribe(b *testing.B) {
	for _, c := range []struct {
		name           string
		values, length int
		rho, repeat    float64
	}{
		{"10x4x1000", 10, 1000, 0.2, 0},
		{"100x4x1000", 100, 1000, 0.2, 0},
		{"100x4x1000-sticky", 100, 1000, 0.6, 0.75},
		{"2x4x60000", 2, 60000, 0.6, 0.75},
		{"2x4x1000000", 2, 1000000, 0.6, 0.75},
	} {
		b.Run(c.name, func(b *testing.B) {
			values := make([][][]float64, c.values)
			for v := range values {
				values[v] = sticky(autoregress(uint64(v), 4, c.length, c.rho, plain), c.repeat)
			}
			rows, columns := table(values)
			for b.Loop() {
				if _, err := Describe(rows, Posterior(columns), Brisk); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*c.values*4*c.length), "ns/draw")
		})
	}
}
