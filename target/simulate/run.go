package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// DefaultMode is the mode of [Options] that name none.
const DefaultMode = sizer.ModeAuto

const never = time.Duration(math.MaxInt64)

// Options says how a scenario's pods are sized. The zero value sizes them in
// [DefaultMode], under the default policy.
type Options struct {
	// Recommender should have no history of the workloads. Nil means one with a zero Config.
	Recommender sizer.Recommender
	// Mode is [sizer.ModeOff] for the templates as they are.
	Mode   sizer.Mode
	Brakes sizer.Brakes
	// Seed sets [Moment.Random], and the order in which waiting pods are placed.
	Seed uint64
	// OnStep, if not nil, is called after each step for each container on a node.
	OnStep func(PodStep)
	// OnCluster, if not nil, is called once after each step.
	OnCluster func(ClusterStep)
	// OnDecision, if not nil, is called with each decision of the sizer, before it is carried out.
	OnDecision func(PodDecision)
}

// Run simulates a scenario. The error wraps [ErrInvalidScenario], or is the
// sizer's, the recommender's or the context's.
func Run(ctx context.Context, scenario Scenario, options Options) (Result, error) {
	scenario, err := scenario.complete()
	if err == nil {
		w := &world{Scenario: scenario, options: options}
		if err = w.run(ctx); err == nil {
			return w.result(), nil
		}
	}
	return Result{}, fmt.Errorf("simulate %s: %w", scenario.Name, err)
}

// world is one run. Its times count from the scenario's start.
type world struct {
	Scenario
	options Options
	cluster sizer.Snapshot
	sizer   *sizer.Sizer
	shuffle *rand.Rand

	// from and to are the ends of the current step, and now is the date of to.
	from, to time.Duration
	now      time.Time
	// checks means that a multiple of checkEvery ends in the step.
	checks  bool
	owners  []*owner
	daemons []*owner
	// nodes is those that exist, and pending the pods that are on none.
	nodes   []*node
	pending []*pod
	// launched counts the provisioner's nodes so far, and writes the changes of objects.
	launched, writes int
	bill             bill

	// These are scratch space, so that a step allocates nothing.
	claims []claim
	usage  []sizer.Usage
	quiet  map[likeness]bool
}

func (w *world) date(elapsed time.Duration) time.Time { return w.Start.Add(elapsed) }

func (w *world) stamp(elapsed time.Duration) metav1.Time { return metav1.NewTime(w.date(elapsed)) }

// write shows the sizer a new version of an object.
func (w *world) write(object sizer.Object) {
	w.writes++
	object.SetResourceVersion(strconv.Itoa(w.writes))
	w.cluster.Set(object)
}

// random returns a number from 0 to 1 that depends on the seed, the step and the two indexes alone.
func (w *world) random(group, member int) float64 {
	// Odd multipliers spread neighbouring indexes and steps over the generator's states.
	var random rand.PCG
	random.Seed(w.options.Seed*0x9e3779b97f4a7c15+uint64(member)*0xbf58476d1ce4e5b9+uint64(group)*0xd6e8feb86659fd93, uint64(w.to)*0x94d049bb133111eb)
	return float64(random.Uint64()>>11) / (1 << 53)
}

func (w *world) run(ctx context.Context) (err error) {
	w.options.Mode = cmp.Or(w.options.Mode, DefaultMode)
	if w.options.Recommender == nil {
		if w.options.Recommender, err = recommender.New(recommender.Config{}); err != nil {
			return err
		}
	}
	w.sizer, err = sizer.New(sizer.Config{Recommender: w.options.Recommender, Cluster: &w.cluster, Brakes: w.options.Brakes})
	if err != nil {
		return err
	}
	w.shuffle, w.quiet = rand.New(rand.NewPCG(w.options.Seed, 0)), map[likeness]bool{}
	for i := range w.Workloads {
		w.addOwner(i)
	}
	for w.to+w.Step <= w.Duration {
		w.from, w.to = w.to, w.to+w.Step
		w.now = w.date(w.to)
		w.checks = w.now.Truncate(checkEvery).After(w.date(w.from))
		if err := w.step(ctx); err != nil {
			return fmt.Errorf("after %v: %w", w.from, err)
		}
	}
	return nil
}

func (w *world) step(ctx context.Context) error {
	w.sizer.SetPaused(w.PauseAt > 0 && w.PauseAt < w.to)
	w.joinAndLeave()
	for _, phase := range [...]func(context.Context) error{
		w.reconcileOwners, w.schedule, w.consolidate, w.moveNeighbours, w.runNodes, w.control,
	} {
		if err := cmp.Or(ctx.Err(), phase(ctx)); err != nil {
			return err
		}
	}
	w.account()
	return nil
}
