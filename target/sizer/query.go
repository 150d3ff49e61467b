package sizer

import (
	"cmp"
	"context"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// question is what the sizer adds to each call of Ask about one pod.
type question struct {
	target.Query
	autoscalers autoscalers
}

func (p *Subject) question(ctx context.Context, now time.Time, template *corev1.PodSpec) (q question, err error) {
	q.Template = template
	if p.ownPolicy {
		q.Policy = p.Policy
	}
	if q.autoscalers, err = p.autoscalers(ctx); q.autoscalers != nil {
		if policy := q.autoscalers.lowerTargets(p.Policy, &p.pod.Spec); policy != p.Policy {
			q.Policy = policy
		}
	}
	if p.followsClock() {
		q.Time = now
	}
	return q, err
}

// withPolicy is a recommender for one subject, which has its policy at hand and needs no copy.
type withPolicy struct {
	Recommender
	policy *recommender.Policy
}

func (w *withPolicy) Policy(recommender.Workload) *recommender.Policy { return w.policy }

// advised is a pod's containers with their targets.
type advised struct {
	advice     target.Advice
	containers []container
	// reasons names the targets that an autoscaler has moved.
	reasons []Reason
}

// ask gets the targets of a pod, whose state has each of its containers.
func (p *Subject) ask(q *question, t *target.Target, pod *corev1.Pod, state *podstate.State, usage []Usage, reuse []container) (a advised, err error) {
	p.recommender = withPolicy{p.sizer.config.Recommender, p.Policy}
	if a.advice, err = t.Ask(&p.recommender, pod, q.Query); err != nil {
		return a, err
	}
	a.containers = slices.Grow(reuse[:0], len(state.Containers))
	for spec, role := range podspec.Containers(&pod.Spec) {
		a.containers = append(a.containers, container{
			spec: spec, role: role, status: podspec.Status(&pod.Status, spec.Name), has: podspec.SizeOf(&spec.Resources),
			usage: usageOf(usage, spec.Name), advice: adviceFor(&a.advice, spec.Name), state: &state.Containers[len(a.containers)],
		})
		c := &a.containers[len(a.containers)-1]
		if q.autoscalers != nil {
			a.reasons = append(a.reasons, p.keepReplicas(q.autoscalers, c)...)
		}
		if least := memoryLimitFor(&c.advice.Memory); least > 0 && p.Policy.ForContainer(spec.Name).Memory.Limit != recommender.LimitKeep {
			c.leastLimit[memory] = least
		}
		for r := range podspec.Resources {
			if e := estimateOf(c.advice, r); e.Setback || e.NewTemplate {
				c.leastLimit[r] = max(c.leastLimit[r], c.state.Template[r].Limit)
			}
		}
	}
	return a, nil
}

// memoryLimitFor returns the least that kills, starts and growth call for.
func memoryLimitFor(e *recommender.Estimate) podspec.Amount {
	return memory.Amount(max(e.Limit, e.OOMFloor, e.OOMLimit))
}

// followsClock reports whether the policy asks for that, and the pod can be raised again in time.
func (p *Subject) followsClock() (follows bool) {
	if !p.Mode.resizes() {
		return false
	}
	for container, role := range podspec.Containers(&p.pod.Spec) {
		if role != podspec.Init && isTrue(p.Policy.ForContainer(container.Name).CPU.FollowClock) {
			if follows = p.canResizeCPU(container, role); !follows {
				break
			}
		}
	}
	return follows
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// canResizeCPU reports whether a container's CPU can be changed later, in place and without a restart.
func (p *Subject) canResizeCPU(container *corev1.Container, role podspec.Role) bool {
	return role != podspec.Init && !podspec.RestartsFor(container, cpu) && podspec.Resizable(p.pod, p.Target.OS) &&
		!p.isTemplate && p.Target.Unchangeable == nil && !p.managedByKueue()
}

// managedByKueue reports whether Kueue counts the pod against a quota. It deletes
// a pod that differs from what it admitted, and a Job's would go around the quota.
func (p *Subject) managedByKueue() bool {
	const queue = "kueue.x-k8s.io/queue-name"
	return p.pod.Labels["kueue.x-k8s.io/managed"] == "true" || cmp.Or(p.pod.Labels[queue], p.owner.meta.Labels[queue]) != "" || p.admittedByKueue()
}

// admittedByKueue reports whether Kueue has counted the pod by its Job's template already.
func (p *Subject) admittedByKueue() bool {
	return !p.isTemplate && cmp.Or(p.pod.Labels["kueue.x-k8s.io/podset"], p.pod.Annotations["kueue.x-k8s.io/workload"]) != ""
}
