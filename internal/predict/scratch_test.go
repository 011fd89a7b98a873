package predict

import "testing"

func TestScratchTransposesAcrossBlocks(t *testing.T) {
	const size, draws = 1500, 1000
	s, err := newScratch(size)
	if err != nil {
		t.Fatal(err)
	}
	defer s.file.Close()
	mean, draw := make([]float64, size), make([]float64, size)
	for d := range draws {
		for i := range size {
			mean[i], draw[i] = float64(i*draws+d), -float64(i*draws+d)
		}
		if err := s.add(mean, draw); err != nil {
			t.Fatal(err)
		}
	}
	next := 0.0
	err = s.each(func(means, draws []float64) error {
		for d := range means {
			if means[d] != next || draws[d] != -next {
				t.Fatalf("got %v and %v; want ±%v", means[d], draws[d], next)
			}
			next++
		}
		return nil
	})
	if err != nil || next != size*draws {
		t.Errorf("%v values came back, and %v", next, err)
	}
}
