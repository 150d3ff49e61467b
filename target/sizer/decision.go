package sizer

import (
	"maps"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer/internal/pending"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

// Action is what should be done to a pod.
type Action string

const (
	// ActionNone leaves the pod's resources as they are.
	ActionNone Action = ""
	// ActionResize gives it [Decision.Containers], at its creation or in place.
	ActionResize Action = "Resize"
	// ActionNewPod means that only a new pod can get what it needs. It is a request
	// to a person, and in mode auto the reasons say why the pod is not evicted.
	ActionNewPod Action = "NewPod"
	// ActionEvict replaces the pod now. It is given in mode auto only.
	ActionEvict Action = "Evict"
)

// Decision is what should be done to one pod, and why. The zero value changes nothing.
type Decision struct {
	Action Action
	// Containers has every container's resources, init containers first, changed
	// or not. It is nil unless the action is ActionResize.
	Containers []fit.Container
	// Restarts is true if the resize restarts a container.
	Restarts bool
	// Annotations is what to set on the pod. There may be some with any action.
	// For a new pod, Apply and Patch add the [CreationAnnotation].
	Annotations map[string]string

	// Advice is the targets, before any constraint or brake. An autoscaler has had its say in them.
	Advice target.Advice
	// Reasons is the sizer's own, and Constraints those of package fit.
	Reasons     []Reason
	Constraints []fit.Reason
	// Warnings is what needs a person. They are given in every mode.
	Warnings []Warning
	// RetryAfter is when a brake may have let go; zero if none holds, or it is not known.
	RetryAfter time.Duration

	pod     *corev1.Pod
	records []podstate.Container
	// createdFrom is the pod before any sizing, for a decision that writes the CreationAnnotation.
	createdFrom *corev1.Pod
	// admits is true for a decision of Admit.
	admits bool
	// noBoost is true if the pod shows that its workload should get no boost.
	noBoost bool
	// starved is true if a busy node holds one of the pod's containers to its CPU request.
	starved bool
	// claim is set for a resize or an eviction of a pod that exists.
	claim *pending.Claim
	// stateIfRefused is the StateAnnotation to write if the API server refuses the resize, or "".
	stateIfRefused string
}

// Has reports whether one of the reasons has the cause.
func (d *Decision) Has(cause Cause) bool {
	return slices.ContainsFunc(d.Reasons, func(r Reason) bool { return r.Cause == cause })
}

// changes lists the containers whose size in the decision differs from that in a pod.
func (d *Decision) changes(from *corev1.Pod) (changes []podspec.Change) {
	for i := range d.Containers {
		if c := podspec.NewChange(&from.Spec, i, d.Containers[i].Resources); podspec.SizeOf(&c.From) != podspec.SizeOf(&c.To) {
			changes = append(changes, c)
		}
	}
	return changes
}

// Apply writes the decision into the pod or template that it was made for, or a
// copy. Take [Decision.Patch] and the text first, since they compare with the pod.
func (d *Decision) Apply(meta *metav1.ObjectMeta, spec *corev1.PodSpec) {
	if len(d.Annotations) > 0 {
		annotations := map[string]string{}
		maps.Copy(annotations, meta.Annotations)
		maps.Copy(annotations, d.allAnnotations())
		meta.Annotations = annotations
	}
	for _, c := range d.Containers {
		if container := podspec.Find(spec, c.Name); container != nil {
			container.Resources = *c.Resources.DeepCopy()
		}
	}
}

func (d *Decision) allAnnotations() map[string]string {
	if d.createdFrom == nil {
		return d.Annotations
	}
	all := map[string]string{CreationAnnotation: d.text(d.createdFrom)}
	maps.Copy(all, d.Annotations)
	return all
}

// String lists the changes, the reasons and the targets, for an event or a log line.
func (d Decision) String() string { return d.text(d.pod) }

func (d *Decision) text(from *corev1.Pod) string {
	var parts []string
	for _, c := range d.changes(from) {
		parts = append(parts, c.Describe()...)
	}
	if d.Action == ActionEvict {
		parts = append(parts, "evicted")
	} else if len(parts) == 0 {
		parts = append(parts, "no change")
	}
	for _, reason := range d.Reasons {
		parts = append(parts, reason.String())
	}
	for _, reason := range d.Constraints {
		if reason.Cause != fit.CauseRounded {
			parts = append(parts, reason.String())
		}
	}
	return strings.Join(parts, "; ") + ". Targets: " + d.Advice.String()
}

// Patch returns what [Subject.Admit] decided as a JSON patch (RFC 6902), annotations
// included, or nil if there is nothing to write. For a pod that exists, use [Sizer.Send].
func (d *Decision) Patch() []byte { return d.PatchAt("") }

// PatchAt is Patch for an object that holds the template at the given JSON
// pointer, such as "/spec/template" in a Job.
func (d *Decision) PatchAt(pointer string) []byte {
	return append(d.resourcePatch(pointer), d.annotationPatch(pointer)...).JSON()
}

func (d *Decision) resourcePatch(pointer string) (patch podspec.Patch) {
	for _, c := range d.changes(d.pod) {
		patch = append(patch, c.Patch(pointer)...)
	}
	return patch
}

func (d *Decision) annotationPatch(pointer string) (patch podspec.Patch) {
	if len(d.Annotations) == 0 {
		return nil
	}
	path := pointer + "/metadata"
	if pointer != "" && d.pod.Name == "" && len(d.pod.Labels)+len(d.pod.Annotations) == 0 {
		patch = append(patch, podspec.NewOperation("add", path, struct{}{}))
	}
	if len(d.pod.Annotations) == 0 {
		patch = append(patch, podspec.NewOperation("add", path+"/annotations", struct{}{}))
	}
	annotations := d.allAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		patch = append(patch, podspec.NewOperation("add", path+"/annotations/"+strings.ReplaceAll(key, "/", "~1"), annotations[key]))
	}
	return patch
}
