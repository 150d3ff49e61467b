package sizer

import (
	"cmp"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
)

const (
	// pinned is the share of its CPU limit from which a container counts as held back by it.
	pinned = 0.9
	// startHeadroom multiplies the peak of starts that a limit would hold back. Such
	// a start shows only the least that it needs, so each boost learns from the last.
	startHeadroom = 3
)

// boost fits the pod once more, for the CPU of its starts, so that every constraint holds for that too.
func (a *admission) boost(sized *sizedPod) {
	var starting []target.ContainerAdvice
	var policy *recommender.Policy
	for i := range sized.containers {
		container := sized.containers[i].spec
		if !isTrue(a.subject.Policy.ForContainer(container.Name).CPU.StartupBoost) || !a.canTakeBoostBack(&sized.containers[i]) {
			continue
		}
		steady := podspec.SizeOf(&sized.steady[i].Resources)[cpu]
		if request, limitMode := startingCPU(&sized.containers[i].advice.CPU, steady); request > steady.Request.Value() {
			start := recommender.Estimate{Status: recommender.StatusReady, Lower: request, Target: request, Upper: 2 * request}
			starting = append(starting, target.ContainerAdvice{Name: container.Name, Recommendation: recommender.Recommendation{CPU: start}})
			policy = cmp.Or(policy, a.subject.Policy.DeepCopy())
			own := &containerPolicy(policy, container.Name).CPU
			own.Limit, own.LowerLimit, own.MaxTemplate = limitMode, new(false), new(false)
		}
	}
	if starting == nil {
		return
	}
	options := a.options
	options.KeepQoS = true // a resize could not undo a change of class
	result, err := fit.Pod(withResources(a.pod, sized.steady...), target.Advice{Target: sized.advice.Target, Policy: policy, Containers: starting}, options)
	if err != nil {
		return
	}
	sized.created = slices.Clone(sized.steady)
	for i, c := range a.containers(sized.steady, result.Containers) {
		if cpu.In(c.Resources.Requests) > cpu.In(sized.steady[i].Resources.Requests) {
			sized.created[i] = c
			sized.reasons = append(sized.reasons, sized.containers[i].reason(CauseBoost, cpu))
		}
	}
}

// canTakeBoostBack is false where a static CPU manager may refuse to: for whole cores in a
// Guaranteed pod, and for a workload to which that has happened.
func (a *admission) canTakeBoostBack(c *container) bool {
	p := a.subject
	exclusive := c.has[cpu].Request%podspec.Core == 0 && podspec.QoSClass(podspec.Sizes(&a.pod.Spec)...) == corev1.PodQOSGuaranteed
	return p.canResizeCPU(c.spec, c.role) && !exclusive && !p.sizer.notes.get(podkey.WithoutRole(p.Target.Workload)).noBoost
}

// startingCPU returns the request in cores for a start, or zero, and what the limit is to do.
func startingCPU(e *recommender.Estimate, steady podspec.Pair) (float64, recommender.LimitMode) {
	switch {
	case e.Status != recommender.StatusReady || steady.Request == 0:
		return 0, ""
	case steady.Limit > 0 && e.StartupPeak >= pinned*steady.Limit.Value():
		return startHeadroom * e.StartupPeak, recommender.LimitRequest
	case e.StartupPeak > e.Upper:
		return e.StartupPeak, recommender.LimitKeep
	}
	return 0, ""
}
