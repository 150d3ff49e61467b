package simulate

import (
	"math"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	namespace     = "simulation"
	containerName = "app"
)

func resourceList(cores, bytes float64) corev1.ResourceList {
	list := corev1.ResourceList{}
	if cores > 0 {
		list[corev1.ResourceCPU] = *resource.NewMilliQuantity(max(1, int64(math.Round(1000*cores))), resource.DecimalSI)
	}
	if bytes > 0 {
		list[corev1.ResourceMemory] = *resource.NewQuantity(int64(bytes), resource.BinarySI)
	}
	return list
}

func sizeOf(r *corev1.ResourceRequirements) recommender.Resources {
	return recommender.Resources{
		CPURequest: float64(r.Requests.Cpu().MilliValue()) / 1000, CPULimit: float64(r.Limits.Cpu().MilliValue()) / 1000,
		MemoryRequest: float64(r.Requests.Memory().Value()), MemoryLimit: float64(r.Limits.Memory().Value()),
	}
}

func qosClass(size recommender.Resources) corev1.PodQOSClass {
	switch {
	case size == recommender.Resources{}:
		return corev1.PodQOSBestEffort
	case min(size.CPULimit, size.MemoryLimit) > 0 && size.CPURequest == size.CPULimit && size.MemoryRequest == size.MemoryLimit:
		return corev1.PodQOSGuaranteed
	}
	return corev1.PodQOSBurstable
}

func nodeObject(name string, n *Node) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name}
	if n.Class != "" {
		labels[corev1.LabelInstanceTypeStable] = n.Class
	}
	capacity := resourceList(n.CPU, n.Memory)
	return &corev1.Node{
		ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels},
		Status:     corev1.NodeStatus{Capacity: capacity, Allocatable: capacity},
	}
}

// neighbourObject is one pod that stands for all the others on a node.
func neighbourObject(node string, cores float64) *corev1.Pod {
	container := corev1.Container{Name: containerName, Resources: corev1.ResourceRequirements{Requests: resourceList(cores, 0)}}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "neighbours", Name: node},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{container}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

func (w *world) podSpec() corev1.PodSpec {
	t := &w.Template
	resources := corev1.ResourceRequirements{
		Requests: resourceList(t.CPURequest, t.MemoryRequest),
		Limits:   resourceList(t.CPULimit, t.MemoryLimit),
	}
	return corev1.PodSpec{Containers: []corev1.Container{{Name: containerName, Image: w.revision, Resources: resources}}}
}

func (w *world) controlledBy(kind string) []metav1.OwnerReference {
	return []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: kind, Name: w.Name, UID: types.UID(kind), Controller: new(true)}}
}

// ownerObjects returns the workload as it is now. One ReplicaSet stands for those of all revisions.
func (w *world) ownerObjects() []sizer.Object {
	meta := func(kind string) metav1.ObjectMeta {
		annotations := map[string]string{sizer.ModeAnnotation: string(w.options.Mode), sizer.PolicyAnnotation: w.Policy}
		return metav1.ObjectMeta{Namespace: namespace, Name: w.Name, UID: types.UID(kind), Annotations: annotations}
	}
	template := corev1.PodTemplateSpec{Spec: w.podSpec()}
	if w.DaemonSet {
		return []sizer.Object{&appsv1.DaemonSet{ObjectMeta: meta("DaemonSet"), Spec: appsv1.DaemonSetSpec{Template: template}}}
	}
	replicaSet := &appsv1.ReplicaSet{ObjectMeta: meta("ReplicaSet")}
	replicaSet.OwnerReferences = w.controlledBy("Deployment")
	objects := []sizer.Object{replicaSet, &appsv1.Deployment{
		ObjectMeta: meta("Deployment"),
		Spec:       appsv1.DeploymentSpec{Replicas: new(int32(w.Replicas)), Template: template},
		Status:     appsv1.DeploymentStatus{Replicas: int32(w.Replicas)},
	}}
	if w.Autoscaler != nil {
		objects = append(objects, w.autoscalerObject())
	}
	return objects
}

func (w *world) autoscalerObject() *autoscalingv2.HorizontalPodAutoscaler {
	a := w.Autoscaler
	target := autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: new(a.TargetPercent)}
	return &autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: w.Name},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{APIVersion: "apps/v1", Kind: "Deployment", Name: w.Name},
			MinReplicas:    new(int32(a.MinReplicas)),
			MaxReplicas:    int32(a.MaxReplicas),
			Metrics: []autoscalingv2.MetricSpec{{
				Type:     autoscalingv2.ResourceMetricSourceType,
				Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU, Target: target},
			}},
		},
	}
}

func (w *world) podObject(name string, replica int) *corev1.Pod {
	object := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: namespace, Name: name, UID: types.UID(name), Generation: 1,
			CreationTimestamp: metav1.NewTime(clock(w.from)),
			OwnerReferences:   w.controlledBy("ReplicaSet"),
			ManagedFields:     []metav1.ManagedFieldsEntry{{Manager: "kube-controller-manager"}},
		},
		Spec: w.podSpec(),
	}
	if w.DaemonSet {
		object.OwnerReferences = w.controlledBy("DaemonSet")
		onNode := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{w.nodes[replica].object.Name}}
		object.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{onNode}}},
			},
		}}
	}
	return object
}
