// Package cluster runs recorded workloads through the cluster simulator, under
// their templates, VPA, KRR's rule and podfit.
package cluster

import (
	"context"
	"fmt"
	"math"
	"sort"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/podfit/podfit/examples/compare/internal/rival"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/sizer"
)

// Equal harm is at most this much unserved CPU, and so many kills and evictions for each pod and day.
const (
	harmlessUnserved = 0.0002
	harmlessKills    = 0.001
)

// The figures leave out a week, for which podfit's savings wait. On a
// recording that is too short for that, they wait for a day, and two are left out.
const (
	warmup, longRecording  = 7 * day, 10 * day
	shortWait, shortWarmup = day, 2 * day
)

// Options says how much is compared.
type Options struct {
	NodeTypes map[string]simulate.Node
	Seeds     int
	// Policy is podfit's.
	Policy recommender.Policy
	// Brief leaves out KRR's rule and the sweep.
	Brief bool
	// Cache is used, and added to. It must not be nil.
	Cache Cache
}

// Comparison is one trace on one type of node.
type Comparison struct {
	Trace string `json:"trace"`
	Node  string `json:"node"`
	// Short means that podfit waited for a day instead of a week.
	Short bool `json:"short"`
	// Sizers has the templates first, and podfit last.
	Sizers []Sized `json:"sizers"`
}

// Sized is how one way of sizing fared.
type Sized struct {
	Sizer string `json:"sizer"`
	// Figures is at its defaults, as the mean over the seeds.
	Figures
	// LeastNodeHours and MostNodeHours are those of any one seed.
	LeastNodeHours float64 `json:"leastNodeHours"`
	MostNodeHours  float64 `json:"mostNodeHours"`
	// EqualHarm is nil if there was no sweep, or no factor was harmless.
	EqualHarm *EqualHarm `json:"equalHarm"`
}

// EqualHarm is the cheapest harmless run of a sweep, under the first seed.
type EqualHarm struct {
	// Factor multiplies every answer.
	Factor float64 `json:"factor"`
	Figures
}

// Figures is the part of a [simulate.Result] that is compared.
type Figures struct {
	NodeHours        float64 `json:"nodeHours"`
	Cost             float64 `json:"cost"`
	CPUUnserved      float64 `json:"cpuUnserved"`
	WorstCPUUnserved float64 `json:"worstCPUUnserved"`
	Kills            float64 `json:"kills"`
	Evictions        float64 `json:"evictions"`
	Moves            float64 `json:"moves"`
	NewPods          float64 `json:"newPods"`
	PendingHours     float64 `json:"pendingHours"`
	// CPUReserved and MemoryReserved are means over time, in cores and bytes.
	CPUReserved    float64 `json:"cpuReserved"`
	MemoryReserved float64 `json:"memoryReserved"`
	Binds          string  `json:"binds"`
}

// add counts a result with the given weight.
func (f *Figures) add(r *simulate.Result, weight float64) {
	f.NodeHours += weight * r.NodeHours
	f.Cost += weight * r.Cost
	f.CPUUnserved += weight * r.CPUUnserved
	if worst := r.MostUnserved(); worst != nil {
		f.WorstCPUUnserved += weight * worst.CPUUnserved
	}
	f.Kills += weight * float64(r.Kills)
	f.Evictions += weight * float64(r.Evictions)
	f.Moves += weight * float64(r.Moves)
	f.NewPods += weight * float64(r.NewPods)
	f.PendingHours += weight * r.Pending.Hours()
	f.CPUReserved += weight * r.CPU.Reserved
	f.MemoryReserved += weight * r.Memory.Reserved
	f.Binds = r.Requested.Binding()
}

// contender makes a recommender without history. It is nil for the templates.
type contender struct {
	name string
	make func() (sizer.Recommender, error)
}

func (o *Options) contenders(short bool) []contender {
	policy := o.Policy
	if short {
		policy.MinHistorySeconds = int32(shortWait / time.Second)
	}
	all := []contender{{name: "template"}, {"VPA", func() (sizer.Recommender, error) { return rival.NewAppliedVPA(), nil }}}
	if !o.Brief {
		all = append(all, contender{"KRR", func() (sizer.Recommender, error) { return rival.NewAppliedKRR(), nil }})
	}
	return append(all, contender{"podfit", func() (sizer.Recommender, error) { return recommender.New(recommender.Config{Policy: policy}) }})
}

// Compare returns a comparison for each of the trace's types of node. Only the first has a sweep.
func Compare(ctx context.Context, t *Trace, options *Options) ([]Comparison, error) {
	scenarios, err := t.scenarios(ctx, options.NodeTypes)
	if err != nil {
		return nil, err
	}
	all, rivals := make([]Comparison, len(scenarios)), map[string]*Sized{}
	runs, ctx := errgroup.WithContext(ctx)
	for i := range scenarios {
		s := &scenarios[i]
		short := s.Duration < longRecording
		if s.Warmup = warmup; short {
			s.Warmup = shortWarmup
		}
		contenders, sweep := options.contenders(short), i == 0 && !options.Brief
		all[i] = Comparison{Trace: t.Name, Node: t.Nodes[i], Short: short, Sizers: make([]Sized, len(contenders))}
		for j, who := range contenders {
			sized, cached := &all[i].Sizers[j], false
			if j < len(contenders)-1 {
				key := fmt.Sprintln(who.name, t.Files, t.Scale, t.Replicas, t.CPUOnly, s.NodeTypes, options.Seeds, sweep)
				*sized, cached = options.Cache[key]
				rivals[key] = sized
			}
			if !cached {
				runs.Go(func() (err error) {
					*sized, err = who.size(ctx, s, options.Seeds, sweep)
					return err
				})
			}
		}
	}
	if err := runs.Wait(); err != nil {
		return nil, err
	}
	for key, sized := range rivals {
		options.Cache[key] = *sized
	}
	return all, nil
}

func (c *contender) size(ctx context.Context, s *simulate.Scenario, seeds int, sweep bool) (Sized, error) {
	sized, first := Sized{Sizer: c.name}, trial{}
	for seed := range seeds {
		t, err := c.run(ctx, s, uint64(seed), 1)
		if err != nil {
			return Sized{}, err
		}
		if seed == 0 {
			first, sized.LeastNodeHours = t, t.NodeHours
		}
		sized.add(&t.Result, 1/float64(seeds))
		sized.LeastNodeHours, sized.MostNodeHours = min(sized.LeastNodeHours, t.NodeHours), max(sized.MostNodeHours, t.NodeHours)
	}
	var err error
	if c.make != nil && sweep {
		sized.EqualHarm, err = c.sweep(ctx, s, &first)
	}
	return sized, err
}

// trial is one run.
type trial struct {
	simulate.Result
	harmless bool
}

func (c *contender) run(ctx context.Context, s *simulate.Scenario, seed uint64, factor float64) (t trial, err error) {
	options := simulate.Options{Seed: seed, Mode: sizer.ModeOff}
	if c.make != nil {
		if options.Recommender, err = c.make(); err != nil {
			return t, err
		}
		if options.Mode = sizer.ModeAuto; factor != 1 {
			options.Recommender = simulate.Scaled{Recommender: options.Recommender, CPU: factor, Memory: factor}
		}
	}
	t.Result, err = simulate.Run(ctx, *s, options)
	t.harmless = t.CPUUnserved <= harmlessUnserved && float64(t.Kills+t.Evictions) <= harmlessKills*t.PodHours/24
	return t, err
}

// sweep bisects for the least factor that is harmless, among 15 that lie an eighth apart: 0.44 to 2.28.
func (c *contender) sweep(ctx context.Context, s *simulate.Scenario, atDefault *trial) (best *EqualHarm, err error) {
	const eachWay, spacing = 7, 1.125
	sort.Search(2*eachWay+1, func(i int) bool {
		t, factor := *atDefault, math.Pow(spacing, float64(i-eachWay))
		if factor != 1 && err == nil {
			t, err = c.run(ctx, s, 0, factor)
		}
		if t.harmless && (best == nil || t.NodeHours < best.NodeHours) {
			best = &EqualHarm{Factor: factor}
			best.add(&t.Result, 1)
		}
		return t.harmless
	})
	return best, err
}
