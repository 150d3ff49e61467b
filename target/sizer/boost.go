package sizer

import (
	"context"
	"slices"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

const (
	// pinned is the share of its CPU limit from which a container counts as held back by it.
	pinned = 0.9
	// startHeadroom multiplies the peak of starts that a limit would hold back. Such
	// a start shows only the least that it needs, so each boost learns from the last.
	startHeadroom = 3
)

// boost is a new pod's size while it starts. The zero value is none.
type boost struct {
	containers []fit.Container
	steady     map[string]size
	reasons    []Reason
}

// boost fits the pod once more, for the CPU of its starts, so that every constraint holds for that too.
func (a *admission) boost(f *fitted) boost {
	if !slices.ContainsFunc(f.steady.Containers, func(c fit.Container) bool { return a.boosts(c.Name) }) {
		return boost{}
	}
	pod := withResources(a.pod, f.containers(a.pod)...)
	b := boost{steady: map[string]size{}}
	advice := f.advice
	advice.Containers = slices.Clone(advice.Containers)
	advice.Policy = a.policy.DeepCopy()
	for i := range advice.Containers {
		c := &advice.Containers[i]
		steady := sizeOf(&podspec.Find(&pod.Spec, c.Name).Resources)
		request, limitMode := startingCPU(&c.CPU, steady[cpu])
		c.Recommendation = recommender.Recommendation{}
		if request > valueOf(steady[cpu].request) && a.boosts(c.Name) {
			c.CPU = recommender.Estimate{Status: recommender.StatusReady, Lower: request, Target: request, Upper: 2 * request}
			own := &containerPolicy(advice.Policy, c.Name).CPU
			own.Limit, own.LowerLimit, own.MaxTemplate = limitMode, new(false), new(false)
			b.steady[c.Name] = steady
		}
	}
	options := a.options
	options.KeepQoS = true // a resize could not undo a change of class
	result, err := fit.Pod(pod, advice, options)
	if err != nil {
		return boost{}
	}
	for _, c := range result.Containers {
		if steady, wanted := b.steady[c.Name]; wanted && sizeOf(&c.Resources)[cpu].request > steady[cpu].request {
			b.containers = append(b.containers, c)
			b.reasons = append(b.reasons, Reason{CauseBoost, c.Name, cpu.name()})
		}
	}
	return b
}

func (a *admission) boosts(container string) bool {
	return isTrue(a.policy.ForContainer(container).CPU.StartupBoost) && a.subject.canResizeCPU(container)
}

// startingCPU returns the request in cores for a start, or zero, and what the limit is to do.
func startingCPU(e *recommender.Estimate, steady pair) (float64, recommender.LimitMode) {
	switch {
	case e.Status != recommender.StatusReady || steady.request == 0:
		return 0, ""
	case steady.limit > 0 && e.StartupPeak >= pinned*valueOf(steady.limit):
		return startHeadroom * e.StartupPeak, recommender.LimitRequest
	case e.StartupPeak > e.Upper:
		return e.StartupPeak, recommender.LimitKeep
	}
	return 0, ""
}

// endBoost gives the start-up boost back once the pod is ready.
func (r *review) endBoost(ctx context.Context) (bool, error) {
	var containers []fit.Container
	var reasons []Reason
	for container := range podspec.Containers(&r.pod.Spec) {
		record := r.state.Containers[container.Name]
		if !record.boosted() || !isReady(r.pod) {
			continue
		}
		to := record.Given
		if to[cpu] = record.Steady[cpu]; to == record.Given {
			record.Steady, r.stateChanged = size{}, true
			r.state.Containers[container.Name] = record
			continue
		}
		containers = append(containers, to.onto(container.Name, &container.Resources))
		reasons = append(reasons, Reason{CauseBoostEnded, container.Name, cpu.name()})
	}
	if len(containers) == 0 || !r.resizable() || !r.keepsClass(containers) {
		return false, nil
	}
	return r.resizeUnlessRefused(ctx, &r.state.BoostEndRefusedAt, containers, reasons)
}
