package trace_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/trace"
)

var tanh = trace.Unary(ad.Tanh, math.Tanh)

// randomProgram adds up results of operations on earlier ones. Its few sites feed each other in every way.
func randomProgram(t *trace.Tracer, seed int, x []float64) *trace.Total {
	rng, total := rand.New(rand.NewPCG(uint64(seed), 0)), &trace.Total{}
	width, sites := []int{1, 3, 40, 200}[seed%4], 1+seed%7
	columns := [][]float64{make([]float64, width), make([]float64, width)}
	for i := range width {
		columns[0][i], columns[1][i] = x[rng.IntN(len(x))], float64(rng.IntN(3))
	}
	for range 5 + rng.IntN(40) {
		t.Site = rng.IntN(sites)
		kind, shuffled, next := rng.IntN(7), rng.IntN(4) == 0, make([]float64, width)
		a, b, c := columns[len(columns)-1], columns[rng.IntN(len(columns))], columns[rng.IntN(len(columns))]
		for i := range next {
			u, v := a[i], b[i]
			if shuffled {
				v = columns[rng.IntN(len(columns))][rng.IntN(width)]
			}
			switch kind {
			case 0:
				next[i] = t.Apply(trace.Sub, u, v)
			case 1:
				next[i] = t.Apply(tanh, t.Apply(trace.Mul, u, v))
			case 2:
				next[i] = t.LogSumExp([]float64{u, v, c[i]}[:2+i%2])
			case 3:
				next[i] = t.Apply(tanh, t.Dot([]float64{u, v, c[0]}, x[:3]))
			case 4:
				next[i] = t.Apply(trace.Where, t.Apply(trace.Less, 0.123, u), t.Apply(trace.Log, u), v)
			case 5:
				next[i] = t.Apply(trace.Div, t.Sum(b[:i+1]), float64(-1-i))
			default:
				next[i] = t.Apply(trace.Add, u, x[0])
				t.AddTo(total, t.Apply(trace.Sub, v, next[i]))
			}
		}
		columns = append(columns, next)
	}
	t.AddTo(total, t.Sum(columns[len(columns)-1]))
	return total
}

// linearProgram is a recurrence of a few linear operations, which may end part of the way through a turn.
func linearProgram(t *trace.Tracer, seed int, x []float64) *trace.Total {
	rng, total, state := rand.New(rand.NewPCG(uint64(seed), 1)), &trace.Total{}, x[0]
	kinds := rng.Perm(5)[:1+seed%4]
	for i := range 30 + seed {
		t.Site = i % len(kinds)
		other := []float64{x[1], x[2+i%3], 1 + float64(i)/100}[(seed+t.Site)%3]
		switch kinds[t.Site] {
		case 0:
			state = t.Apply(trace.Add, other, state)
		case 1:
			state = t.Apply(trace.Sub, other, state)
		case 2:
			state = t.Apply(trace.Mul, state, other)
		case 3:
			state = t.Apply(trace.Div, state, 1.25)
		default:
			state = t.Apply(trace.Neg, state)
		}
		if t.Site = 9; i%7 > 1 {
			t.AddTo(total, t.Apply(tanh, t.Apply(trace.Div, state, 9)))
		}
	}
	return total
}

// markovProgram is the forward algorithm, with states that are far apart and some moves that are impossible.
func markovProgram(t *trace.Tracer, seed int, x []float64) *trace.Total {
	rng, total, states := rand.New(rand.NewPCG(uint64(seed), 2)), &trace.Total{}, 2+seed%3
	alpha := slices.Clone(x[:states])
	for step := range 20 + 5*seed {
		next, y := make([]float64, states), []float64{0.01, 1, 300}[seed/3%3]*rng.Float64()
		for j := range next {
			t.Site = 0
			emission, terms := t.Apply(trace.Mul, x[j], y), make([]float64, states)
			for i := range terms {
				move := x[(i+2*j)%len(x)]
				if seed%2 == 1 && i > j {
					move = math.Inf(-1)
				}
				t.Site = 1
				terms[i] = t.Apply(trace.Add, alpha[i], move)
			}
			t.Site = 2
			next[j] = t.Apply(trace.Add, t.LogSumExp(terms), emission)
		}
		if alpha = next; step%11 == 3 {
			t.Site = 3
			t.AddTo(total, t.Apply(trace.Mul, alpha[0], 1e-3))
		}
	}
	t.Site = 4
	t.AddTo(total, t.LogSumExp(alpha))
	return total
}

// mixtureProgram has a running sum at the same site as its terms.
func mixtureProgram(t *trace.Tracer, seed int, x []float64) *trace.Total {
	total, running := &trace.Total{}, 0.0
	for i := range 30 + seed {
		terms := []float64{t.Apply(trace.Add, x[i%5], float64(i)/50), t.Apply(trace.Add, x[0], x[i%(1+seed%5)])}
		running = t.Apply(trace.Add, running, t.Apply(tanh, t.LogSumExp(terms)))
	}
	t.Site = 1
	t.AddTo(total, t.Apply(trace.Sqrt, running))
	return total
}

func TestGraphAndTapeAgreeWithPlainArithmetic(t *testing.T) {
	t.Run("any", func(t *testing.T) { compare(t, randomProgram) })
	t.Run("linear", func(t *testing.T) { compare(t, linearProgram) })
	t.Run("markov", func(t *testing.T) { compare(t, markovProgram) })
	t.Run("mixture", func(t *testing.T) { compare(t, mixtureProgram) })
}

func compare(t *testing.T, randomProgram func(t *trace.Tracer, seed int, x []float64) *trace.Total) {
	point := []float64{0.3, -0.7, 1.1, 0.6, -0.2}
	plain := func(seed int) float64 { return randomProgram(trace.New(nil), seed, point).Plain() }
	for seed := range 56 {
		g := ad.NewGraph()
		input, recorder := g.Input(len(point)), trace.New(g)
		total := randomProgram(recorder, seed, recorder.Input(input))
		y := g.Const(total.Plain())
		for _, term := range recorder.Terms(total)[0] {
			y = y.Add(ad.Sum(term.Value))
		}
		y = ad.Optimise(y)
		program, err := g.Compile([]ad.Value{input}, []ad.Value{y, ad.Gradient(y, input)[0]})
		if err != nil {
			t.Fatalf("program %d: %v", seed, err)
		}
		machine := program.NewMachine()
		copy(machine.Input, point)
		got := machine.Run(0)

		follower := trace.New(nil)
		tape := trace.NewTape(follower, slices.Repeat([]bool{true}, len(point)), func(x []float64) []float64 {
			return []float64{randomProgram(follower, seed, x).Plain()}
		})
		tape.Run(make([]float64, len(point)))
		tape.Run(point)
		gradient := tape.Pullback([]float64{1})

		near := func(a, b, tolerance float64) bool { return math.Abs(a-b) <= tolerance*(1+math.Abs(b)) }
		if want := plain(seed); !near(got[0][0], want, 1e-10) {
			t.Errorf("program %d gives %v, want %v", seed, got[0][0], want)
		}
		for i, x := range point {
			const step = 1e-6
			point[i] = x + step
			above := plain(seed)
			point[i] = x - step
			want := (above - plain(seed)) / (2 * step)
			if point[i] = x; !near(gradient[i], want, 1e-4) || !near(got[1][i], gradient[i], 1e-9) {
				t.Errorf("program %d: slope %d is %v in the graph and %v on the tape, want %v", seed, i, got[1][i], gradient[i], want)
			}
		}
	}
}
