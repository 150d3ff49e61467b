// Package workloadstatus holds what the controller writes on a workload, and podfit status reads.
package workloadstatus

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Annotation holds a [Status] as JSON.
const Annotation = "podfit.io/status"

// Status is what the controller knows of one workload.
type Status struct {
	Updated metav1.Time `json:"updated,omitzero"`
	Mode    sizer.Mode  `json:"mode"`
	// Policy is the one in force. With Mode, it stands in for annotations that cannot be read.
	Policy *recommender.Policy `json:"policy,omitempty"`
	Paused bool                `json:"paused,omitempty"`
	Pods   int                 `json:"pods"`
	// ReadyAt is about when there will be enough history to lower a request; zero if there is, or it is not known.
	ReadyAt metav1.Time `json:"readyAt,omitzero"`
	// Template, Requested and Recommended are totals over the pods, and Saved is the first less the second.
	// Recommended is what new pods would get, and lacks a resource of which there is no history.
	Template    corev1.ResourceList `json:"template"`
	Requested   corev1.ResourceList `json:"requested"`
	Recommended corev1.ResourceList `json:"recommended"`
	Saved       corev1.ResourceList `json:"saved"`
	Warnings    []PodWarning        `json:"warnings,omitempty"`
	Targets     []ClassTargets      `json:"targets,omitempty"`
}

// PodWarning names the first of the pods that have the warning, or none for one about the controller.
type PodWarning struct {
	sizer.Warning
	Pod string `json:"pod"`
}

// ClassTargets is the targets of one pod of a role, on a class of node.
type ClassTargets struct {
	Role       string                  `json:"role,omitempty"`
	Class      string                  `json:"class,omitempty"`
	Pod        string                  `json:"pod"`
	Containers []sizer.ContainerStatus `json:"containers"`
}
