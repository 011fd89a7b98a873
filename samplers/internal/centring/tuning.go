package centring

// The survey.
const (
	// It takes two gradients for each effect, so its time grows with the square of the size.
	mostCoordinates = 10_000
	// probeStep leaves a second difference about six digits, and errs by about a millionth.
	probeStep, rounding = 0x1p-10, 1e-13
	// A variance has a power of 1 and a standard deviation of 2. The degrees of freedom of a t stay under leastPower.
	leastPower, mostPower, tolerance = 0.75, 8, 0.05
	// A predictor whose mean is under farMean leaves a ridge that the metric learns.
	farMean = 1000
	// stillRising is in nats for each coordinate, where a chain that has arrived wanders by about one.
	stillRising = 10
	// linkCost is the time of a link, in entries of a vector operation.
	linkCost = 8
)

// The second reading of the effects.
const (
	// faintestPower is the slope of a log precision at which a parameter with a bound may be a scale.
	faintestPower = 0.01
	// fineStep is well within the peak of a Student t at the least scale that is read.
	fineStep = 0x1p-24
	// Under these a slope or a correlation, a change in a gradient, and a gradient itself are put down to rounding.
	faintest, faintestTie, silent = 1e-5, 1e-10, 1e-7
	// flattest is the share of its precision that an entry keeps, once those after it are integrated out.
	flattest = 1e-8
	// A product is tried at trialSites, within trialReach of the base. These are its mean relative errors.
	trialSites, trialReach, exactFit, roughFit = 3, 1.5, 1e-3, 0.05
	// A coordinate that is read under lowBase is a logit.
	lowBase = -2
	// The search for ties is cubic in the parameters that are effects, so past mostTiedParts of them it is left out.
	mostTiedParts = 40
	// At kneeReach, the lesser of two squares is under a millionth of the greater.
	kneeReach = 10
	// The knots reach past 11, and leave exp 2x an error of 0.2%. mostTabulated is in numbers, for each product.
	knots, knotGap, mostTabulated = 97, 0.25, 4_000_000
	deepestFall                   = 60
	// Limits on structure: the effects of a block, the ties of an effect, the order of a recurrence and its kinds of coefficient.
	largestBlock, mostNeighbours, longestLag, mostKinds = 8, 130, 3, 12
	exactRecurrence                                     = 1e-6
	// Levels join up to mostJoined effects. Among more groups a level's funnel is slight, and a dense factor of more costs 0.1 ms.
	mostJoined = 64
	// flatPrior is the log precision that stands for none.
	flatPrior  = -60
	meanSweeps = 100
)

// budget is the products that a factorisation may take: so many, and so many more for each effect.
type budget struct{ fixed, each int }

var (
	// Ties by the data are tried within each of these.
	budgets = []budget{{0, 6}, {3000, 12}}
	// Nothing else mends a centred prior, so its ties may cost more.
	priorBudget = budget{12_000, 200}
)

// Nominal nanoseconds, by which a chain chooses among its maps.
const (
	// A leapfrog step of a quick model, with its share of a run's other work, and what each coordinate adds.
	stepTime, stepTimeEach         = 1500, 15
	scalarTime, rowTime, entryTime = 2.5, 15, 0.4
	shortestRow                    = 6
	// timeWeight is the fall in tension that repays a factor of e in time.
	timeWeight = 2
)

// The curvature of the likelihood is taken at some draws, with about curvatureCalls in all.
const (
	fewestCurvatures, mostCurvatures, curvatureCalls = 2, 12, 150
	// curvatureStep is in widths. The ridge covers its error.
	curvatureStep, ridge = 1e-6, 1e-6
)

// The fits, at these shares of the warm-up. The first may see only one end of a funnel.
const (
	firstDraw, firstFit, lastFit = 0.04, 0.15, 0.35
	// If the last fit chose other maps than the first, or a coupling failed, its draws were of a slow chain, and one more follows.
	extraFit               = 0.55
	fewestDraws, mostDraws = 10, 100
	// The coordinates that shift the data's estimate of an effect are limited by the draws.
	mostPredictors, drawsEachPredictor = 24, 4
	// dependent leaves a predictor six digits.
	dependent = 1e-20
	// shrinkage is in variances of a coefficient.
	shrinkage = 2
	// leastGain, in the log variance of the scales' gradients, about repays the time of the map.
	leastGain = 0.1
)

// Long tails, in free coordinates.
const (
	// A prior may leave one if its slope and curvature are under fastestRate. At slowestRate, 0.2% of it lies past tailReach.
	slowestRate, fastestRate = 0.009, 0.15
	// tailReach is a little short of where an exponential underflows.
	tailReach = 680
	// Draws past tailStart are in a tail. Its wall is taken to be at the farthest draw on the other side, or at farthestWall.
	tailStart, farthestWall = 15, 6
)

// mostSkewed is the size of a parameter. The local scales of a horseshoe lose more time than they gain.
const mostSkewed = 10

// Skewed scales. A map is kept if it leaves skewGain of the unevenness.
var leans, skewPlaces = []float64{-0.75, -0.6, -0.4, -0.2, 0.2, 0.4, 0.6, 0.75}, []float64{-0.5, 0.5, 1.5}

const skewGain = 0.8

// Coupled effects.
const (
	// The map costs mostTerms products for each pair of effects. Five parents leave it a quadratic.
	mostCoupled, mostParents, mostTerms, mostDegree = 40, 5, 21, 5
	// It is tried where the layers leave a misfit over poorFit, and kept if it leaves under goodFit and a share of theirs.
	poorFit, goodFit, keptShare = 1, 0.5, 0.5
	misfitPoints, misfitReach   = 40, 4
	// The sites reach, and tanh levels off at, these multiples of the parents' sds. Trajectories that pass the sites diverge:
	// 5 and 10 give 9 divergences in 12 runs of posteriordb's gp_pois_regr, and these none, for a tenth of its ESS.
	scatter, squashWidth, sitesEachTerm = 6, 7, 3
	// Up to mostLevels intercepts are coupled if the effects' misfit is under closeFit and, over widthSites draws, the logarithm
	// of a width has an sd over unevenWidth. That gains 4 times on a short autoregression and on ten uneven groups.
	mostLevels, widthSites = 4, 10
	closeFit, unevenWidth  = 0.02, 0.3
	// atMode is in squared sds.
	mostNewtonSteps, atMode, newtonDifference = 30, 0.01, 1e-6
)
