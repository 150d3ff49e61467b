package plan

import (
	"slices"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// notePolicy keeps a pod's policy if it has keyBy or followClock, which act while usage is
// observed. Where a workload's pods differ, as in a rollout, the first such pod counts.
func (h *history) notePolicy(subject *sizer.Subject) {
	w, policy := subject.Target.Workload, subject.Policy
	follows := followsClock(&policy.CPU) ||
		slices.ContainsFunc(policy.Containers, func(c recommender.ContainerPolicy) bool { return followsClock(&c.CPU) })
	if h.own[w] == nil && (follows || policy.KeyBy != "") {
		// The base states the defaults, or another pod would inherit this one's.
		defaults := &recommender.Policy{KeyBy: recommender.LevelNode, CPU: recommender.ResourcePolicy{FollowClock: new(false)}}
		h.base[w], h.own[w] = new(h.Policy(w).Over(defaults)), new(recommender.Policy)
		// The clock is for all containers, since a trace may not name them.
		h.own[w].KeyBy, h.own[w].CPU.FollowClock = policy.KeyBy, &follows
	}
}

func followsClock(cpu *recommender.ResourcePolicy) bool {
	return cpu.FollowClock != nil && *cpu.FollowClock
}

// observeUnderOwnPolicies gives the recommender the policies that were noted. A trace may lack the
// namespace or the kind, so a policy is set for those shorter names too, where they fit no other workload.
func (h *history) observeUnderOwnPolicies() error {
	fits, seen := map[recommender.Workload]int{}, map[recommender.Workload]bool{}
	for _, c := range h.wanted {
		if !seen[c.workload] {
			seen[c.workload] = true
			for _, scope := range scopesOf(c.workload) {
				fits[scope]++
			}
		}
	}
	for w, policy := range h.own {
		for _, scope := range scopesOf(w) {
			if fits[scope] > 1 {
				continue
			}
			if err := h.SetPolicy(scope, policy); err != nil {
				return err
			}
		}
	}
	return nil
}

func scopesOf(w recommender.Workload) [4]recommender.Workload {
	return [...]recommender.Workload{w, {Namespace: w.Namespace, Name: w.Name}, {Kind: w.Kind, Name: w.Name}, {Name: w.Name}}
}

// Policy returns a copy of the workload's policy before any annotation, so that one pod's does not reach another.
func (h *history) Policy(w recommender.Workload) *recommender.Policy {
	if base := h.base[w]; base != nil {
		return base.DeepCopy()
	}
	return h.Recommender.Policy(w)
}
