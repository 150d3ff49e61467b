package sizer

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
)

// query returns what the sizer adds to each question about the pod.
func (p *Subject) query(ctx context.Context, now time.Time, template *corev1.PodSpec) (target.Query, error) {
	query := target.Query{Template: template}
	policy, err := p.policyWithAutoscaler(ctx)
	if p.ownPolicy || policy != p.Policy {
		query.Policy = policy
	}
	if p.followsClock() {
		query.Time = now
	}
	return query, err
}

// followsClock reports whether the policy asks for that, and the pod can be raised again in time.
func (p *Subject) followsClock() (follows bool) {
	if p.Mode != ModeInPlace {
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
	labels := p.pod.Labels
	return labels["kueue.x-k8s.io/managed"] == "true" ||
		cmp.Or(labels[queue], labels["kueue.x-k8s.io/podset"], p.pod.Annotations["kueue.x-k8s.io/workload"], p.owner.meta.Labels[queue]) != ""
}
