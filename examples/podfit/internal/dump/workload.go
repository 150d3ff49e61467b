package dump

import (
	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	workloadkinds "github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Workload is an object that has a pod template.
type Workload struct {
	Key    recommender.Workload
	Object sizer.Object
}

// isWorkload is false for a ReplicaSet or a Job that another object controls.
func isWorkload(kind string, o sizer.Object) bool {
	return podspec.Template(o) != nil && (metav1.GetControllerOfNoCopy(o) == nil || !workloadkinds.Is(kind, workloadkinds.Intermediary))
}

// Template returns the workload as the sizer takes it. Its pod must not be changed.
func (w Workload) Template() sizer.Template {
	var replicas *int32
	switch o := w.Object.(type) {
	case *appsv1.Deployment:
		replicas = o.Spec.Replicas
	case *appsv1.ReplicaSet:
		replicas = o.Spec.Replicas
	case *appsv1.StatefulSet:
		replicas = o.Spec.Replicas
	case *appsv1.DaemonSet:
		replicas = &o.Status.DesiredNumberScheduled
	case *batchv1.Job:
		replicas = o.Spec.Parallelism
	case *batchv1.CronJob:
		replicas = o.Spec.JobTemplate.Spec.Parallelism
	}
	t := sizer.Template{
		APIVersion: kindNamed(w.Key.Kind).apiVersion, Kind: w.Key.Kind, Pod: podspec.Template(w.Object),
		Object: metav1.ObjectMeta{
			Namespace: w.Key.Namespace, Name: w.Key.Name,
			Labels: w.Object.GetLabels(), Annotations: w.Object.GetAnnotations(), OwnerReferences: w.Object.GetOwnerReferences(),
		},
	}
	if t.Replicas = 1; replicas != nil {
		t.Replicas = *replicas
	}
	return t
}
