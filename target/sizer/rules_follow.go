package sizer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// The rules that take a pod to its targets.

// makeSchedulable needs few brakes, since nothing runs yet. A pod for which no node comes gives up what it has over its template.
func makeSchedulable(f *facts) proposal {
	if f.pod.Spec.NodeName != "" {
		return proposal{}
	}
	switch scheduled := podspec.Condition(f.pod, corev1.PodScheduled); {
	case scheduled == nil || scheduled.Reason != corev1.PodReasonUnschedulable:
		return noChange(Reason{Cause: CauseNotPlaced})
	case f.byHandFor() > 0:
		return noChange(Reason{Cause: CauseResizedByHand})
	}
	result := f.fitted()
	if f.waitsLongForNode() {
		var bounds []fit.Bound
		for m := range f.moves(nil) {
			bounds = append(bounds, fit.Bound{Container: m.spec.Name, Resource: m.resource.Name(), Most: m.state.Template[m.resource].Request.Value()})
		}
		result = f.fitWithin(bounds)
	}
	return f.proposeFit(result, Reason{Cause: CauseUnschedulable})
}

// proposeFit proposes a resize that is worth making, or else what is left to do without one.
func (f *facts) proposeFit(result *fit.Result, reasons ...Reason) proposal {
	if !result.Worthwhile {
		return f.withoutResize(result)
	}
	return resizeTo(sizesWith(f.pod, result.Containers), reasons...)
}

// awaitsCorrection reports whether the pod was sized without its node's class, which is known by now.
func (f *facts) awaitsCorrection() bool {
	return f.state.Unlabelled && f.advice.Target.Allocatable != nil && f.byHandFor() == 0 && f.classIsKnown()
}

// correctClass resizes such a pod once, in any mode that sizes. The correction skips most brakes, so it
// waits until the pod is ready and no change is blocked. Until then the pod follows its targets as any other.
func correctClass(f *facts) proposal {
	if !f.awaitsCorrection() || !podspec.Ready(f.pod) {
		return proposal{}
	}
	for r := range podspec.Resources {
		if f.blockedFor(r, podstate.Rise)+f.blockedFor(r, podstate.Fall) > 0 {
			return proposal{}
		}
	}
	result, braked := f.fitted(), proposal{}
	if result.Worthwhile {
		result, braked = f.brake(result, spareRestart)
	}
	p := f.proposeFit(result, Reason{Cause: CauseNodeLabelled})
	if p.action != ActionNewPod && p.retryAfter == 0 {
		p.remember = func(s *podstate.State) { s.Unlabelled = false }
	}
	p.reasons = slices.Concat(braked.reasons, p.reasons)
	return p
}

// followsTargets reports whether the pod is resized whenever that is worth it.
func (f *facts) followsTargets() bool { return f.mode.resizes() || f.awaitsCorrection() }

// nearEnough leaves a pod whose values are all within their ranges. Most are, and need no solve.
func nearEnough(f *facts) proposal {
	policy := f.subject.Policy
	if state, _ := podspec.StateOfResize(f.pod); state != "" || !f.followsTargets() || policy.PodMinCPU != nil || policy.PodMinMemory != nil {
		return proposal{}
	}
	p := noChange()
	for i := range f.containers {
		c := &f.containers[i]
		own := policy.ForContainer(c.spec.Name)
		for r := range podspec.Resources {
			e := estimateOf(c.advice, r)
			switch target := r.Amount(e.Target); {
			case e.Status != recommender.StatusReady:
			case !c.inRange(r, policyOf(&own, r)):
				return proposal{}
			case c.has[r].Request > r.Amount(e.Upper):
				p.reasons = append(p.reasons, c.reason(CauseRaiseOnly, r))
			case c.has[r].Request < target || c.has[r].Request >= target+readableStep[r]:
				p.reasons = append(p.reasons, Reason{Cause: CauseNearEnough})
			}
		}
	}
	return p
}

// readableStep is what people round each resource to.
var readableStep = [podspec.Resources]podspec.Amount{podspec.Millicore, podspec.Mebibyte}

func (c *container) inRange(r podspec.Resource, policy *recommender.ResourcePolicy) bool {
	has, e := c.has[r], estimateOf(c.advice, r)
	switch {
	case has.Request < r.Amount(e.Lower) || (has.Request > r.Amount(e.Upper) && !e.RaiseOnly):
	case isTrue(policy.MaxTemplate) && has.Request > c.state.Template[r].Request:
	case policy.Limit == recommender.LimitRequest && has.Limit != has.Request:
	case has.Limit > 0 && (e.OOMFloor > 0 || c.leastLimit[r] > has.Limit || (r == memory && r.Amount(e.StartupPeak) > has.Limit)):
	case has.Limit > max(c.state.Template[r].Limit, has.Request) && policy.Limit != recommender.LimitRatio: // it may come down again
	default:
		return true
	}
	return false
}

// followTargets is the ordinary resize.
func followTargets(f *facts) proposal {
	if !f.followsTargets() || !f.fitted().Worthwhile {
		return proposal{}
	}
	return resizeTo(sizesWith(f.pod, f.fitted().Containers))
}
