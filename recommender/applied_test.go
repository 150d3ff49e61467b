package recommender_test

import (
	"cmp"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/podfit/podfit/recommender"
)

type resources = recommender.Resources

func guaranteed(cores, bytes float64) resources {
	return resources{CPURequest: cores, CPULimit: cores, MemoryRequest: bytes, MemoryLimit: bytes}
}

// tick is the time between an applied workload's samples.
const tick = 15 * time.Minute

// applied is a synthetic workload that is given each answer, and whose usage may react.
type applied struct {
	*recommender.Recommender
	t      *testing.T
	now    time.Duration
	node   recommender.Node
	policy *policy
	pods   []*appliedPod
	// need is what a pod would use. It is killed if that is over its memory limit.
	need func(p *appliedPod) (cores, bytes float64)
	// edit, if not nil, may change each sample.
	edit func(p *appliedPod, s *recommender.Sample)

	kills, resizes int
	// most is the highest of each size that the first pod has had.
	most resources
}

type appliedPod struct {
	used                       float64
	name, revision             string
	template, has, startedWith resources
	started                    time.Duration
}

func apply(t *testing.T, template resources, need func(p *appliedPod) (cores, bytes float64)) *applied {
	w := &applied{Recommender: newRecommender(t, recommender.Config{}), t: t, need: need}
	w.pods = append(w.pods, w.create("v1", template))
	return w
}

func constant(cores, bytes float64) func(*appliedPod) (float64, float64) {
	return func(*appliedPod) (float64, float64) { return cores, bytes }
}

func (w *applied) create(revision string, template resources) *appliedPod {
	p := &appliedPod{name: fmt.Sprint(revision, w.now, len(w.pods)), revision: revision, template: template, has: template, started: w.now}
	w.resize(p, true)
	p.startedWith = p.has
	return p
}

// release replaces the first pod. A zero template stays as it was.
func (w *applied) release(revision string, template resources) {
	w.pods[0] = w.create(revision, cmp.Or(template, w.pods[0].template))
}

func (w *applied) container(p *appliedPod) recommender.Container {
	return on(named(web, p.name), w.node)
}

func (w *applied) ask(p *appliedPod) recommender.Recommendation {
	got, err := w.Ask(recommender.Query{Container: w.container(p), Template: p.template, Revision: p.revision, Policy: w.policy})
	if err != nil {
		w.t.Fatal(err)
	}
	requireOrdered(w.t, got)
	return got
}

func (w *applied) answer() recommender.Recommendation { return w.ask(w.pods[0]) }

func (w *applied) has() resources { return w.pods[0].has }

// resize does as the docs tell a caller to. A limit never falls under the template's, and a Guaranteed pod stays so.
func (w *applied) resize(p *appliedPod, isNew bool) {
	size := func(e recommender.Estimate, request, limit *float64, templateRequest, templateLimit float64) {
		if e.Status != recommender.StatusReady {
			return
		}
		if isNew || *request < e.Lower || *request > e.Upper {
			*request = e.Target
		}
		if e.RaiseOnly {
			*request = max(*request, templateRequest)
		}
		if templateLimit == 0 {
			return
		}
		*limit = max(templateLimit, e.Limit)
		if templateRequest == templateLimit {
			*limit = max(*limit, *request)
			*request = *limit
		}
		*request = min(*request, *limit)
	}
	got, before := w.ask(p), p.has
	size(got.CPU, &p.has.CPURequest, &p.has.CPULimit, p.template.CPURequest, p.template.CPULimit)
	size(got.Memory, &p.has.MemoryRequest, &p.has.MemoryLimit, p.template.MemoryRequest, p.template.MemoryLimit)
	if !isNew && p.has.MemoryLimit < min(before.MemoryLimit, 1.1*p.used) {
		p.has = before // no limit falls near to what is in use
	}
	if !isNew && p.has != before {
		w.resizes++
	}
}

func (w *applied) sampleOf(p *appliedPod) recommender.Sample {
	return recommender.Sample{
		Time: monday.Add(w.now), Window: tick, Uptime: w.now - p.started, Revision: p.revision, Template: p.template,
		CPURequest: p.has.CPURequest, CPULimit: p.has.CPULimit, MemoryRequest: p.has.MemoryRequest, MemoryLimit: p.has.MemoryLimit,
	}
}

// fail reports that a pod has failed, and starts it again with what it is then given.
func (w *applied) fail(p *appliedPod) {
	s := w.sampleOf(p)
	s.Failed = true
	require.NoError(w.t, w.Observe(w.container(p), s))
	w.resize(p, false)
	p.started, p.startedWith = w.now, p.has
}

func (w *applied) run(length time.Duration) {
	for end := w.now + length; w.now < end; {
		w.now += tick
		for _, p := range w.pods {
			w.observe(p)
		}
		has, most := w.has(), &w.most
		most.CPURequest, most.CPULimit = max(most.CPURequest, has.CPURequest), max(most.CPULimit, has.CPULimit)
		most.MemoryRequest, most.MemoryLimit = max(most.MemoryRequest, has.MemoryRequest), max(most.MemoryLimit, has.MemoryLimit)
	}
}

func (w *applied) observe(p *appliedPod) {
	s := w.sampleOf(p)
	cores, bytes := w.need(p)
	if limit := p.has.MemoryLimit; limit > 0 && bytes > limit {
		w.kills++
		require.NoError(w.t, w.ObserveOOM(w.container(p), recommender.OOMKill{Time: s.Time, Limit: limit, Revision: p.revision, Template: p.template}))
		w.fail(p)
		return
	}
	s.CPU, s.Memory = recommender.Measured(min(cores, cmp.Or(p.has.CPULimit, cores))), recommender.Measured(bytes)
	if p.used = bytes; w.edit != nil {
		w.edit(p, &s)
	}
	if err := w.Observe(w.container(p), s); err != nil {
		w.t.Fatal(err)
	}
	w.resize(p, false)
}

// releaseEvery runs with a new revision after each period, and keeps the template.
func (w *applied) releaseEvery(period, length time.Duration) {
	for end := w.now + length; w.now < end; {
		w.run(period)
		w.release(fmt.Sprint("at ", w.now), resources{})
	}
}

func (w *applied) days() float64 { return float64(w.now) / float64(day) }
