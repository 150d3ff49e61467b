package plan

import (
	"context"

	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/examples/podfit/internal/dump"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// addTemplates plans for the template of each workload that has no pod among the objects.
func (p *Planner) addTemplates(ctx context.Context, workloads []dump.Workload) {
	hasPods := map[recommender.Workload]bool{}
	for _, pod := range p.pods {
		if owner := metav1.GetControllerOfNoCopy(pod.Pod); owner != nil {
			hasPods[recommender.Workload{Namespace: pod.Namespace, Kind: owner.Kind, Name: owner.Name}] = true
		}
		if pod.err == nil {
			hasPods[pod.subject.Target.Workload] = true
		}
	}
	for _, w := range workloads {
		job, isJob := w.Object.(*batchv1.Job)
		if hasPods[w.Key] || !p.includes(w.Key.Namespace) || (isJob && job.Status.StartTime != nil) {
			continue
		}
		template := w.Template()
		template.Settings.Mode = sizer.ModeCreate
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: w.Key.Namespace}, Spec: template.Pod.Spec}
		pod.OwnerReferences = []metav1.OwnerReference{{Kind: w.Key.Kind, Name: w.Key.Name, Controller: new(true)}}
		p.cluster.planning = pod
		subject, err := p.sizer.ResolveTemplate(ctx, template)
		p.add(pod, subject, err)
	}
}
