package simulate

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Options says how a scenario's pods are sized. The zero value resizes them in
// place, under the default policy.
type Options struct {
	// Recommender should have no history of the workload. Nil means one with a zero Config.
	Recommender sizer.Recommender
	// Mode is [sizer.ModeCreate] for sizes that apply at the next start, or
	// [sizer.ModeOff] for the template as it is. Empty means [sizer.ModeInPlace].
	Mode   sizer.Mode
	Brakes sizer.Brakes
	Seed   uint64
	// OnStep, if not nil, is called for each pod that is on a node, after each step.
	OnStep func(PodStep)
}

// PodStep is how one step went for one pod.
type PodStep struct {
	// Elapsed is the step's end.
	Elapsed time.Duration
	Replica int
	// Size is what the pod's status shows.
	Size recommender.Resources
	// CPU and Memory are what was used, in cores and bytes; zero if the container is down.
	CPU, Memory float64
	// Throttled means that it needed more CPU than it got.
	Throttled bool
	Kills     int
}

// Result is how a scenario went.
type Result struct {
	// CPU is in cores and Memory in bytes.
	CPU, Memory Totals
	// Kills counts OOM kills, and Resizes the resizes that were sent.
	Kills, Resizes int
	// NewPods counts the pods that were replaced because the sizer asked for it.
	NewPods int
	// Throttled is the share of the pods' time in which they needed more CPU than they
	// got, and Down the share in which they did not run. Both are from 0 to 1.
	Throttled, Down float64
	// TimeToSettle is when a size last changed: by a resize, or by a tenth or more in a new pod.
	TimeToSettle time.Duration
	// Warnings is the kinds that the sizer gave at any time, sorted.
	Warnings []sizer.WarningKind
}

// Totals is one resource's part of a [Result].
type Totals struct {
	// Reserved and Used are the requests and the usage of all pods together, as means over time.
	Reserved, Used float64
	// HighestLimit is the highest that any pod had; zero if none had one.
	HighestLimit float64
}

// Run simulates a scenario. The error wraps [ErrInvalidScenario], or is the
// sizer's, the recommender's or the context's.
func Run(ctx context.Context, scenario Scenario, options Options) (Result, error) {
	scenario, err := scenario.complete()
	if err == nil {
		w := &world{Scenario: scenario, options: options}
		if err = w.run(ctx); err == nil {
			return w.summarise(), nil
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
	// policy is the one that the sizer last asked under; nil for the recommender's own.
	policy *recommender.Policy

	// from and to are the ends of the current step.
	from, to time.Duration
	nodes    []node
	// pods is by replica. A DaemonSet's is by node, with nil for one that does not exist.
	pods []*pod
	// created counts all pods so far, and scheduled those that are on a node.
	created, scheduled int
	revision           string
	// fullyUsedAt is when the autoscaler last wanted all the replicas.
	fullyUsedAt time.Duration
	// lastSize is the size that was last given on each class of node.
	lastSize map[string]recommender.Resources

	// result holds sums over the steps until it is summarised.
	result   Result
	podSteps int
}

// clock returns a time of the scenario as a date.
func clock(elapsed time.Duration) time.Time {
	const monday = 1767571200 // 5 January 2026
	return time.Unix(monday, int64(elapsed)).UTC()
}

func (w *world) run(ctx context.Context) (err error) {
	w.options.Mode = cmp.Or(w.options.Mode, sizer.ModeInPlace)
	if w.options.Recommender == nil {
		if w.options.Recommender, err = recommender.New(recommender.Config{}); err != nil {
			return err
		}
	}
	w.sizer, err = sizer.New(sizer.Config{Recommender: w.options.Recommender, Cluster: &w.cluster, Brakes: w.options.Brakes})
	if err != nil {
		return err
	}
	w.lastSize = map[string]recommender.Resources{}
	w.createNodes()
	w.createWorkload()
	for w.to+w.Step <= w.Duration {
		w.from, w.to = w.to, w.to+w.Step
		if err := w.step(ctx); err != nil {
			return fmt.Errorf("after %v: %w", w.from, err)
		}
	}
	return nil
}

func (w *world) step(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	w.joinAndLeave()
	w.release()
	if err := w.reconcile(ctx); err != nil {
		return err
	}
	if err := w.moveNeighbours(); err != nil {
		return err
	}
	for _, p := range w.pods {
		if p == nil {
			continue
		}
		if err := w.runPod(ctx, p); err != nil {
			return err
		}
		w.count(p)
	}
	// Only now have all pods been observed up to the same time.
	if err := w.reviewPods(ctx); err != nil {
		return err
	}
	w.autoscale()
	return nil
}

func (w *world) count(p *pod) {
	r, step := &w.result, &p.step
	w.podSteps++
	if !p.sampled {
		r.Down++
	}
	if p.node == nil {
		return
	}
	if step.Throttled {
		r.Throttled++
	}
	r.Kills += step.Kills
	r.CPU.add(step.Size.CPURequest, step.Size.CPULimit, step.CPU)
	r.Memory.add(step.Size.MemoryRequest, step.Size.MemoryLimit, step.Memory)
	if w.options.OnStep != nil {
		w.options.OnStep(*step)
	}
}

func (t *Totals) add(request, limit, used float64) {
	t.Reserved += request
	t.Used += used
	if limit > t.HighestLimit {
		t.HighestLimit = limit
	}
}

func (w *world) summarise() Result {
	r, steps := w.result, float64(w.Duration/w.Step)
	for _, t := range []*Totals{&r.CPU, &r.Memory} {
		t.Reserved /= steps
		t.Used /= steps
	}
	r.Throttled /= float64(max(w.podSteps, 1))
	r.Down /= float64(max(w.podSteps, 1))
	slices.Sort(r.Warnings)
	return r
}
