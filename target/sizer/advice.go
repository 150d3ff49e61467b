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
)

// asker is the [target.Recommender] of one pod, with what the sizer adds to each question.
type asker struct {
	Recommender
	subject *Subject
	policy  *recommender.Policy
	query   target.Query
}

func (p *Subject) newAsker(ctx context.Context, now time.Time, template *corev1.PodSpec) (*asker, error) {
	policy, err := p.policyWithAutoscaler(ctx)
	if err != nil {
		return nil, err
	}
	a := &asker{p.sizer.config.Recommender, p, policy, target.Query{Template: template}}
	if p.ownPolicy || policy != p.Policy {
		a.query.Policy = policy
	}
	if p.followsClock() {
		a.query.Time = now
	}
	return a, nil
}

func (a *asker) advice(t *target.Target) (target.Advice, error) {
	return t.Ask(a, a.subject.pod, a.query)
}

func (a *asker) Policy(recommender.Workload) *recommender.Policy { return a.policy }

// Recommend completes the interface. [target.Target.Ask] prefers Ask.
func (a *asker) Recommend(c recommender.Container) recommender.Recommendation {
	answer, _ := a.Ask(recommender.Query{Container: c}) // only a policy, a template or a time can be invalid
	return answer
}

// followsClock reports whether the policy asks for that, and the pod can be raised again in time.
func (p *Subject) followsClock() (follows bool) {
	if p.Mode != ModeInPlace {
		return false
	}
	for container, role := range podspec.Containers(&p.pod.Spec) {
		if role != podspec.Init && isTrue(p.Policy.ForContainer(container.Name).CPU.FollowClock) {
			if follows = p.canResizeCPU(container.Name); !follows {
				break
			}
		}
	}
	return follows
}

func isTrue(flag *bool) bool { return flag != nil && *flag }

// canResizeCPU reports whether a container's CPU can be changed later, in place and without a restart.
func (p *Subject) canResizeCPU(name string) bool {
	if p.isTemplate || p.Target.Unchangeable != nil || p.managedByKueue() || !p.resizable() {
		return false
	}
	for container, role := range podspec.Containers(&p.pod.Spec) {
		if container.Name == name {
			return role != podspec.Init && !restartsFor(container, cpu)
		}
	}
	return false
}

func (p *Subject) resizable() bool {
	spec := &p.pod.Spec
	return (spec.Resources == nil || len(spec.Resources.Requests)+len(spec.Resources.Limits) == 0) &&
		cmp.Or(p.Target.OS, spec.NodeSelector[corev1.LabelOSStable]) != string(corev1.Windows) && (spec.OS == nil || spec.OS.Name != corev1.Windows) &&
		!slices.ContainsFunc(p.pod.Status.ContainerStatuses, func(status corev1.ContainerStatus) bool {
			return status.State.Running != nil && status.Resources == nil
		})
}

func restartsFor(container *corev1.Container, k kind) bool {
	return slices.Contains(container.ResizePolicy, corev1.ContainerResizePolicy{ResourceName: k.name(), RestartPolicy: corev1.RestartContainer})
}

// managedByKueue reports whether Kueue counts the pod against a quota. It deletes
// a pod that differs from what it admitted, and a Job's would go around the quota.
func (p *Subject) managedByKueue() bool {
	const queue = "kueue.x-k8s.io/queue-name"
	labels := p.pod.Labels
	return labels["kueue.x-k8s.io/managed"] == "true" ||
		cmp.Or(labels[queue], labels["kueue.x-k8s.io/podset"], p.pod.Annotations["kueue.x-k8s.io/workload"], p.owner.meta.Labels[queue]) != ""
}
