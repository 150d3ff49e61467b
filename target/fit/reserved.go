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
	for r := range podspec.Resources {
		var total podspec.Amount
		for i := range onNode {
			pod := &onNode[i]
			if !podspec.Finished(pod) && (fitted == nil || pod.Name != fitted.Name || pod.Namespace != fitted.Namespace) {
				total = min(total+podspec.Request(pod, r.Name()), podspec.Unbounded)
			}
		}
		reserved[r.Name()] = *r.Quantity(total.RoundUp(r.Unit()))
	}
	return reserved
}
