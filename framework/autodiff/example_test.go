package autodiff_test

import (
	"fmt"
	"log"

	"temper.example/temper/framework"
	ad "temper.example/temper/framework/autodiff"
	"temper.example/temper/framework/autodiff/dist"
)

// A straight line with unknown noise. The author writes the densities, and no derivative.
func ExampleModel() {
	m := ad.NewModel()
	x, y := m.Vector([]float64{1, 2, 3}), m.Vector([]float64{2.1, 3.9, 6.2})
	slope := m.Param(framework.Real("slope"))
	sigma := m.Param(framework.Real("sigma").Above(0))
	m.AddLogPrior(framework.NormalisedPrior, dist.Normal.LogDensity(slope, m.Const(0), m.Const(10)))
	m.AddLogPrior(framework.NormalisedPrior, dist.Exponential.LogDensity(sigma, m.Const(1)))
	m.AddLogLike(dist.Normal.LogDensity(y, slope.Mul(x), sigma))
	m.Keep("fitted", slope.Mul(x))
	model, err := m.Build()
	if err != nil {
		log.Fatal(err)
	}

	p := framework.NewPoint(model.Spec())
	p.X, p.WantGradient, p.WantDerived = []float64{2, 1}, true, true
	if err := model.Evaluate(p); err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%.3f %.3f\n%.3f %.3f\n%v\n", p.LogPrior, p.PriorGradient, p.LogLike, p.LikeGradient, p.Derived)
	// Output:
	// -4.242 [-0.020 -1.000]
	// -2.787 [0.500 -2.940]
	// [2 4 6]
}

// A recurrence is an ordinary loop. One that is linear is quicker still as a [autodiff.Recurrence].
func ExampleGradient() {
	g := ad.NewGraph()
	rate := g.Input()
	population := g.Const(0.5)
	for range 2 {
		population = rate.Mul(population).Mul(g.Const(1).Sub(population))
	}
	program, err := g.Compile([]ad.Value{rate}, []ad.Value{population}, ad.Gradient(population, rate))
	if err != nil {
		log.Fatal(err)
	}

	m := program.NewMachine()
	m.Input[0] = 3
	fmt.Println(m.Run(0)[0], m.Run(1)[0])
	// Output: [0.5625] [-0.1875]
}

func ExampleFunction() {
	cube := &ad.Function{
		Eval:    func(x []float64) float64 { return x[0] * x[0] * x[0] },
		Partial: func(_ ad.Value, x []ad.Value, _ int) ad.Value { return ad.Square(x[0]).Scale(3) },
	}
	g := ad.NewGraph()
	x := g.Input(2)
	program, err := g.Compile([]ad.Value{x}, ad.Gradient(ad.Sum(cube.Of(x)), x))
	if err != nil {
		log.Fatal(err)
	}

	m := program.NewMachine()
	copy(m.Input, []float64{1, 2})
	fmt.Println(m.Run(0)[0])
	// Output: [3 12]
}
