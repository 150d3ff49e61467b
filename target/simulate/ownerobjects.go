package simulate

import (
	"strconv"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"

	"github.com/podfit/podfit/target/sizer"
)

// The objects have the parts of a status that the sizer reads.

func (r *revision) hash() string { return "r" + strconv.Itoa(r.number) }

func (o *owner) replicaSetName(r *revision) string { return o.Name + "-" + r.hash() }

func (o *owner) meta(kind, name string) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: o.Namespace, Name: name, UID: types.UID(kind + "/" + o.Namespace + "/" + name)}
}

func (o *owner) controlledBy(kind, name string) []metav1.OwnerReference {
	version := "apps/v1"
	if o.Kind == CronJob {
		version = "batch/v1"
	}
	return []metav1.OwnerReference{{APIVersion: version, Kind: kind, Name: name, UID: o.meta(kind, name).UID, Controller: new(true)}}
}

func (o *owner) desiredHealthy() int32 { return int32(max(0, len(o.slots)-*o.MaxUnavailable)) }

func (o *owner) disruptionsAllowed() int32 { return max(0, o.ready-o.desiredHealthy()) }

// publishOwner shows the sizer the workload's objects as they are now.
func (w *world) publishOwner(o *owner) {
	if !o.stale {
		return
	}
	o.stale = false
	o.version++
	w.write(w.workloadObject(o))
	if o.Autoscaler != nil {
		w.write(o.autoscalerObject())
	}
	if o.MaxUnavailable != nil {
		w.write(o.budgetObject())
	}
}

func (w *world) workloadObject(o *owner) sizer.Object {
	meta, template := o.meta(string(o.Kind), o.Name), o.podTemplate(o.latest)
	meta.Annotations = map[string]string{sizer.ModeAnnotation: string(o.Mode), sizer.PolicyAnnotation: o.Policy}
	meta.CreationTimestamp = w.stamp(0)
	wanted := int32(len(o.slots))
	switch o.Kind {
	case CronJob:
		return &batchv1.CronJob{ObjectMeta: meta, Spec: batchv1.CronJobSpec{JobTemplate: batchv1.JobTemplateSpec{Spec: batchv1.JobSpec{Template: template}}}}
	case DaemonSet:
		return &appsv1.DaemonSet{
			ObjectMeta: meta, Spec: appsv1.DaemonSetSpec{Selector: o.selector(), Template: template},
			Status: appsv1.DaemonSetStatus{DesiredNumberScheduled: wanted, CurrentNumberScheduled: o.pods, NumberReady: o.ready},
		}
	case StatefulSet:
		return &appsv1.StatefulSet{
			ObjectMeta: meta, Spec: appsv1.StatefulSetSpec{Replicas: &wanted, Selector: o.selector(), Template: template},
			Status: appsv1.StatefulSetStatus{Replicas: o.pods, ReadyReplicas: o.ready},
		}
	default:
		status := appsv1.DeploymentStatus{Replicas: o.pods, ReadyReplicas: o.ready}
		if o.refusal != nil {
			status.Conditions = []appsv1.DeploymentCondition{{
				Type: appsv1.DeploymentReplicaFailure, Status: corev1.ConditionTrue, Reason: "FailedCreate", Message: "pods is forbidden: " + o.refusal.Error(),
			}}
		}
		return &appsv1.Deployment{ObjectMeta: meta, Spec: appsv1.DeploymentSpec{Replicas: &wanted, Selector: o.selector(), Template: template}, Status: status}
	}
}

// replicaSetObject only leads from a pod to its Deployment.
func (o *owner) replicaSetObject(r *revision) *appsv1.ReplicaSet {
	set := &appsv1.ReplicaSet{ObjectMeta: o.meta("ReplicaSet", o.replicaSetName(r))}
	set.OwnerReferences = o.controlledBy("Deployment", o.Name)
	return set
}

func (w *world) jobObject(o *owner, s *slot) *batchv1.Job {
	job := &batchv1.Job{ObjectMeta: o.meta("Job", o.Name+"-"+strconv.Itoa(s.replica)), Spec: batchv1.JobSpec{Template: o.podTemplate(s.revision)}}
	job.OwnerReferences, job.CreationTimestamp = o.controlledBy("CronJob", o.Name), w.stamp(w.from)
	return job
}

func (o *owner) autoscalerObject() *autoscalingv2.HorizontalPodAutoscaler {
	a := o.Autoscaler
	object := &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: o.meta("HorizontalPodAutoscaler", o.Name+"-"+strconv.Itoa(o.index)),
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: string(o.Kind), Name: o.Name},
			MinReplicas:    new(int32(a.MinReplicas)),
			MaxReplicas:    int32(a.MaxReplicas),
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: o.pods, DesiredReplicas: int32(o.Replicas)},
	}
	for _, metric := range a.Metrics {
		object.Spec.Metrics = append(object.Spec.Metrics, metric.spec())
	}
	if a.Tolerance != autoscalerTolerance {
		rules := &autoscalingv2.HPAScalingRules{Tolerance: resource.NewMilliQuantity(millicores(a.Tolerance), resource.DecimalSI)}
		object.Spec.Behavior = &autoscalingv2.HorizontalPodAutoscalerBehavior{ScaleUp: rules, ScaleDown: rules}
	}
	return object
}

func (m Metric) spec() autoscalingv2.MetricSpec {
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &m.TargetPercent}
	if m.Container == "" {
		return autoscalingv2.MetricSpec{Type: autoscalingv2.ResourceMetricSourceType, Resource: &autoscalingv2.ResourceMetricSource{Name: m.Resource, Target: target}}
	}
	return autoscalingv2.MetricSpec{
		Type:              autoscalingv2.ContainerResourceMetricSourceType,
		ContainerResource: &autoscalingv2.ContainerResourceMetricSource{Name: m.Resource, Container: m.Container, Target: target},
	}
}

func (o *owner) budgetObject() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: o.meta("PodDisruptionBudget", o.Name+"-"+strconv.Itoa(o.index)),
		Spec:       policyv1.PodDisruptionBudgetSpec{Selector: o.selector(), MaxUnavailable: new(intstr.FromInt(*o.MaxUnavailable))},
		Status:     policyv1.PodDisruptionBudgetStatus{DisruptionsAllowed: o.disruptionsAllowed(), CurrentHealthy: o.ready, DesiredHealthy: o.desiredHealthy()},
	}
}
