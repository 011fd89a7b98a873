package diagnostics

import (
	"fmt"
	"testing"
)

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

func BenchmarkScreen(b *testing.B) {
	for _, shape := range [][2]int{{12, 1300}, {4, 8000}, {12, 100_000}} {
		b.Run(fmt.Sprint(shape[0], "x", shape[1]), func(b *testing.B) {
			rows := rowsOf(sticky(autoregress(1, shape[0], shape[1], 0.6, plain), 0.75))
			var s screen
			for b.Loop() {
				if _, _, err := s.estimate(rows, Spans{{scalar, 0, 1}}, shape[1], min(shape[0]*shape[1]/16, 1<<14)); err != nil {
					b.Fatal(err)
				}
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*shape[0]*shape[1]), "ns/draw")
		})
	}
}
