package controller

import (
	"maps"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/target/sizer"
)

// maxClasses bounds the node classes whose targets a summary lists.
const maxClasses = 12

var (
	resourceNames = [...]corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory}
	scales        = [...]resource.Scale{resource.Milli, 0}
)

// summary is a workload's status, with the exact sums behind it.
type summary struct {
	workloadstatus.Status
	total sizes
}

// summarize keeps the last targets of a workload that has no pod now, as a CronJob between runs.
func (w *workload) summarize() *summary {
	s := &summary{Status: workloadstatus.Status{Mode: w.Mode, Pods: len(w.pods)}}
	inUse := map[string]bool{}
	for _, name := range slices.Sorted(maps.Keys(w.pods)) {
		pod := w.pods[name]
		s.total.add(pod.sizes)
		inUse[pod.class] = true
		for _, warning := range pod.warnings {
			if !s.warnsOf(warning) {
				s.Warnings = append(s.Warnings, workloadstatus.PodWarning{Warning: warning, Pod: name})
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
	return slices.ContainsFunc(s.Warnings, func(w workloadstatus.PodWarning) bool { return w.Warning == warning })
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
