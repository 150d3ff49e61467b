package sizer

import (
	"cmp"
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
)

// fitTargets fits the pod to its targets as they are.
func (r *review) fitTargets(ctx context.Context) (result fit.Result, err error) {
	options := &r.options
	// A quota must keep room for the replicas that are missing, and for one more.
	options.Peers = 1 + max(0, int(r.owner.want-r.owner.have))
	options.KeepQoS = keepsQoS(r.state.Containers, r.d.Advice.Policy) || r.pod.Status.QOSClass == corev1.PodQOSGuaranteed
	options.Template = r.template
	options.Usage = r.memoryInUse()
	if r.pod.Spec.NodeName != "" {
		// Neighbours only hold back growth, and most pods want no change, so most need not read them.
		result, err = fit.Resize(r.pod, r.d.Advice, *options)
	}
	if err == nil && (r.pod.Spec.NodeName == "" || result.Worthwhile) {
		if options.Reserved, err = r.reserved(ctx); err == nil {
			result, err = fit.Resize(r.pod, r.d.Advice, *options)
		}
	}
	r.d.Constraints, r.unbraked = result.Reasons, result.Containers
	return result, err
}

func (r *review) templateSpec() *corev1.PodSpec {
	spec := &corev1.PodSpec{Containers: make([]corev1.Container, 0, len(r.state.Containers))}
	for container := range podspec.Containers(&r.pod.Spec) {
		from := container
		if r.owner.template != nil { // mostly it has the very size, which spares a copy
			from = cmp.Or(podspec.Find(r.owner.template, container.Name), container)
		}
		record := r.state.Containers[container.Name]
		original := record.template(container.Name, &from.Resources)
		spec.Containers = append(spec.Containers, corev1.Container{Name: original.Name, Resources: original.Resources})
	}
	return spec
}

// memoryInUse leaves out the containers whose limit cannot fall, which are most.
func (r *review) memoryInUse() map[string]corev1.ResourceList {
	var inUse map[string]corev1.ResourceList
	for _, usage := range r.usage {
		container := podspec.Find(&r.pod.Spec, usage.Container)
		if container == nil || !usage.Memory.Valid || !(usage.Memory.Value >= 0) {
			continue
		}
		has, mode := sizeOf(&container.Resources)[memory], r.Policy.ForContainer(usage.Container).Memory.Limit
		if has.request != has.limit && mode != recommender.LimitRatio && mode != recommender.LimitRequest {
			continue
		}
		if inUse == nil {
			inUse = map[string]corev1.ResourceList{}
		}
		inUse[usage.Container] = with(nil, memory, *memory.quantity(memory.amount(usage.Memory.Value)))
	}
	return inUse
}

// resize decides on the given resources, unless a container is down or other resizes come first.
func (r *review) resize(ctx context.Context, containers []fit.Container, reasons ...Reason) error {
	f := r.newFlight()
	for c := range changes(r.pod, containers) {
		if f.placed && !isRunning(r.status(c.container.Name)) {
			r.hold(Reason{Cause: CauseContainerDown, Container: c.container.Name}, 0)
			return nil
		}
		for k := range kinds {
			f.restarts = f.restarts || f.placed && c.from[k] != c.to[k] && restartsFor(c.container, k)
		}
	}
	cause, err := r.sizer.whyWait(ctx, f)
	if cause != "" || err != nil {
		r.holdForTurn(cause)
		return err
	}
	r.commit(f, containers, reasons)
	return nil
}

// resizeUnlessRefused is resize for a size that fit has not checked, and that comes before
// the pod's other resizes. After a refusal it leaves the decision to those for a cool-down.
func (r *review) resizeUnlessRefused(ctx context.Context, refusedAt *time.Time, containers []fit.Container, reasons []Reason) (decided bool, err error) {
	if r.within(*refusedAt, r.brakes.CoolDown) {
		for _, reason := range reasons {
			reason.Cause = CauseSetback
			r.hold(reason, refusedAt.Add(r.brakes.CoolDown).Sub(r.now))
		}
		return false, nil
	}
	*refusedAt = r.now
	r.d.stateIfRefused = r.state.String()
	*refusedAt = time.Time{}
	return true, r.resize(ctx, containers, reasons...)
}

func (r *review) holdForTurn(cause Cause) {
	wait := retrySoon
	if cause == CauseClusterCap {
		wait = 0 // every pod of the cluster may be waiting, and must not all ask again so soon
	}
	r.hold(Reason{Cause: cause}, wait)
}

// commit makes the decision a resize, and notes it in the state.
func (r *review) commit(f *flight, containers []fit.Container, reasons []Reason) {
	for c := range changes(r.pod, containers) {
		record := r.state.Containers[c.container.Name]
		for k := range kinds {
			if c.from[k] != c.to[k] {
				record.Previous[k], record.ChangedAt[k] = c.from[k], f.at
				record.set(k, c.to[k])
			}
		}
		if from, to := c.from[memory], c.to[memory]; from != to {
			record.Unproven = from.limit > 0 && to.limit > from.limit && killedSince(r.status(c.container.Name), r.now.Add(-provenAfter))
		}
		r.state.Containers[c.container.Name] = record
	}
	f.restarting = f.restarts || r.state.Restarting
	r.state.ResizedAt, r.state.Restarting, r.state.Restored = f.at, f.restarting, r.Mode == ModeRestore
	r.stateChanged = true
	r.d.setContainers(layered(r.pod, containers))
	r.d.Reasons = append(r.d.Reasons, reasons...)
	r.d.Restarts, r.d.flight = f.restarts, f
}
