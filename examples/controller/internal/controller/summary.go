package controller

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target/sizer"
)

// maxClasses bounds the node classes whose targets a summary lists.
const maxClasses = 12

var (
	resourceNames = [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
	scales        = [...]resource.Scale{resource.Milli, 0}
)

// summary is the content of a workload's statusAnnotation.
type summary struct {
	Updated metav1.Time `json:"updated,omitzero"`
	Mode    sizer.Mode  `json:"mode"`
	Paused  bool        `json:"paused,omitempty"`
	Pods    int         `json:"pods"`
	// Template, Requested and Recommended are totals over the pods, and Saved is the first less the second.
	Template    corev1.ResourceList `json:"template"`
	Requested   corev1.ResourceList `json:"requested"`
	Recommended corev1.ResourceList `json:"recommended"`
	Saved       corev1.ResourceList `json:"saved"`
	Warnings    []podWarning        `json:"warnings,omitempty"`
	Targets     []classTargets      `json:"targets,omitempty"`

	total sizes
}

// podWarning names the first of the pods that have the warning.
type podWarning struct {
	sizer.Warning
	Pod string `json:"pod"`
}

// classTargets is the targets of one pod on a class of node.
type classTargets struct {
	Class      string                  `json:"class,omitempty"`
	Pod        string                  `json:"pod"`
	Containers []sizer.ContainerStatus `json:"containers"`
}

// summarize keeps the last targets of a workload that has no pod now, as a CronJob between runs.
func (w *workload) summarize() *summary {
	s := &summary{Mode: w.Mode, Pods: len(w.pods)}
	inUse := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		pod := w.pods[name]
		s.total.add(pod.sizes)
		inUse[pod.class] = true
		for _, warning := range pod.warnings {
			if !s.warnsOf(warning) {
				s.Warnings = append(s.Warnings, podWarning{warning, name})
			}
		}
	}
	for _, class := range slices.Sorted(maps.Keys(w.targets)) {
		if len(w.pods) > 0 && !inUse[class] {
			delete(w.targets, class)
		} else if len(s.Targets) < maxClasses {
			s.Targets = append(s.Targets, w.targets[class])
		}
	}
	s.Template, s.Requested, s.Recommended = s.total.template.list(), s.total.requested.list(), s.total.recommended.list()
	s.Saved = s.total.template.less(s.total.requested).list()
	return s
}

func (s *summary) warnsOf(warning sizer.Warning) bool {
	return slices.ContainsFunc(s.Warnings, func(w podWarning) bool { return w.Warning == warning })
}

func amountsOf(list corev1.ResourceList) amounts {
	return amounts{list.Cpu().MilliValue(), list.Memory().Value()}
}

// list gives memory in whole MiB, which people can read.
func (a amounts) list() corev1.ResourceList {
	return corev1.ResourceList{
		corev1.ResourceCPU:    *resource.NewMilliQuantity(a[0], resource.DecimalSI),
		corev1.ResourceMemory: *resource.NewQuantity(a[1]/(1<<20)<<20, resource.BinarySI),
	}
}
