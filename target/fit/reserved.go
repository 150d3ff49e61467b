package fit

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// Reserved returns the CPU and memory that a node's pods request, for
// [Options.Reserved]. It leaves out finished pods and the pod that is being
// fitted, and counts init containers, sidecars, overhead and resizes as the scheduler does.
func Reserved(onNode []corev1.Pod, fitted *corev1.Pod) corev1.ResourceList {
	reserved := corev1.ResourceList{}
	for name, u := range map[corev1.ResourceName]unit{corev1.ResourceCPU: millicore, corev1.ResourceMemory: wholeByte} {
		var total amount
		for i := range onNode {
			pod := &onNode[i]
			if !finished(pod) && (fitted == nil || pod.Name != fitted.Name || pod.Namespace != fitted.Namespace) {
				total = total.plus(reservedBy(pod, name))
			}
		}
		reserved[name] = u.quantity(u.up(total))
	}
	return reserved
}

func reservedBy(pod *corev1.Pod, name corev1.ResourceName) amount {
	r := podResource{podLevel: pairIn(pod.Spec.Resources, name), overhead: amountIn(pod.Spec.Overhead, name, absent)}
	for container, role := range podspec.Containers(&pod.Spec) {
		c := containerResource{role: role, value: r.withDefaults(pairIn(&container.Resources, name), true), inStatus: pair{absent, absent}}
		if status := podspec.Status(&pod.Status, container.Name); status != nil {
			c.inStatus = pairIn(status.Resources, name)
		}
		r.containers = append(r.containers, c)
	}
	state, _ := resizeState(pod)
	return r.chargedNow(request, state)
}
