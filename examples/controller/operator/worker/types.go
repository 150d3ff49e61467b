// Package worker is the custom resource Worker, a set of pods, and its reconciler.
//
// +groupName=example.podfit.io
// +versionName=v1
package worker

import (
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

//go:generate go run sigs.k8s.io/controller-tools/cmd/controller-gen@v0.22.0 object crd paths=. output:dir=.

// Worker keeps some pods of one image running.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
type Worker struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec   Spec   `json:"spec"`
	Status Status `json:"status,omitempty"`
}

// Spec is what a Worker's pods should be.
//
// +kubebuilder:object:generate=true
type Spec struct {
	// +kubebuilder:validation:Minimum=0
	Replicas     int32             `json:"replicas"`
	Image        string            `json:"image"`
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`
	// Requests is what a pod gets until its usage is known.
	Requests corev1.ResourceList `json:"requests"`
	Policy   recommender.Policy  `json:"policy,omitempty"`
}

// Status is what is known of them.
//
// +kubebuilder:object:generate=true
type Status struct {
	ReadyReplicas int32        `json:"readyReplicas,omitempty"`
	Sizing        sizer.Status `json:"sizing,omitempty"`
}

// WorkerList is a list of Workers.
//
// +kubebuilder:object:root=true
type WorkerList struct { //nolint:revive // Kubernetes derives this name from the kind
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []Worker `json:"items"`
}

var groupVersion = schema.GroupVersion{Group: "example.podfit.io", Version: "v1"}

func addToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(groupVersion, &Worker{}, &WorkerList{})
	metav1.AddToGroupVersion(scheme, groupVersion)
}
