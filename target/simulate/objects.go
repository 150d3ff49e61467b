package simulate

import (
	"maps"
	"strconv"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
)

// workloadLabel is what a workload's selectors match.
const workloadLabel = "podfit.io/simulated"

func resourceList(cores, bytes float64) corev1.ResourceList {
	list := corev1.ResourceList{}
	if cores > 0 {
		list[corev1.ResourceCPU] = *resource.NewMilliQuantity(millicores(cores), resource.DecimalSI)
	}
	if bytes > 0 {
		list[corev1.ResourceMemory] = *resource.NewQuantity(int64(bytes), resource.BinarySI)
	}
	return list
}

func sizeOf(r *corev1.ResourceRequirements) recommender.Resources {
	size := podspec.SizeOf(r)
	cpu, memory := size[podspec.CPU], size[podspec.Memory]
	return recommender.Resources{
		CPURequest: cpu.Request.Value(), CPULimit: cpu.Limit.Value(), MemoryRequest: memory.Request.Value(), MemoryLimit: memory.Limit.Value(),
	}
}

func nodeObject(name string, n *Node) *corev1.Node {
	labels := map[string]string{corev1.LabelHostname: name}
	if n.Class != "" {
		labels[corev1.LabelInstanceTypeStable] = n.Class
	}
	status := corev1.NodeStatus{Capacity: resourceList(n.CPU+n.SystemCPU, n.Memory+n.SystemMemory), Allocatable: resourceList(n.CPU, n.Memory)}
	pods := *resource.NewQuantity(int64(n.Pods), resource.DecimalSI)
	status.Capacity[corev1.ResourcePods], status.Allocatable[corev1.ResourcePods] = pods, pods
	status.Conditions = []corev1.NodeCondition{{Type: corev1.NodeReady, Status: corev1.ConditionTrue}}
	return &corev1.Node{ObjectMeta: metav1.ObjectMeta{Name: name, Labels: labels}, Status: status}
}

// neighbourObject is one pod that stands for all the others on a node.
func neighbourObject(node string, requests room) *corev1.Pod {
	resources := corev1.ResourceRequirements{Requests: resourceList(requests.cores(), float64(requests.bytes))}
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "neighbours", Name: node},
		Spec:       corev1.PodSpec{NodeName: node, Containers: []corev1.Container{{Name: defaultName, Resources: resources}}},
		Status:     corev1.PodStatus{Phase: corev1.PodRunning},
	}
}

func (o *owner) selector() *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: map[string]string{workloadLabel: strconv.Itoa(o.index)}}
}

func (o *owner) podTemplate(r *revision) corev1.PodTemplateSpec {
	t := corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: o.selector().MatchLabels, Annotations: maps.Clone(o.Annotations)}}
	maps.Copy(t.Labels, o.Labels)
	if t.Spec.RestartPolicy = corev1.RestartPolicyAlways; o.Kind == CronJob {
		t.Spec.RestartPolicy = corev1.RestartPolicyNever
	}
	if o.Kind == DaemonSet {
		t.Spec.PriorityClassName = "daemons"
	}
	for i, size := range r.sizes {
		c := &o.Containers[i]
		object := corev1.Container{Name: c.Name, Image: r.image, Resources: corev1.ResourceRequirements{
			Requests: resourceList(size.CPURequest, size.MemoryRequest),
			Limits:   resourceList(size.CPULimit, size.MemoryLimit),
		}}
		for _, field := range c.Reads {
			from := &corev1.EnvVarSource{ResourceFieldRef: &corev1.ResourceFieldSelector{Resource: field}}
			object.Env = append(object.Env, corev1.EnvVar{Name: strings.ToUpper(strings.ReplaceAll(field, ".", "_")), ValueFrom: from})
		}
		if c.MemoryVolume > 0 {
			dir := &corev1.EmptyDirVolumeSource{Medium: corev1.StorageMediumMemory, SizeLimit: resource.NewQuantity(int64(c.MemoryVolume), resource.BinarySI)}
			t.Spec.Volumes = append(t.Spec.Volumes, corev1.Volume{Name: c.Name, VolumeSource: corev1.VolumeSource{EmptyDir: dir}})
			object.VolumeMounts = []corev1.VolumeMount{{Name: c.Name, MountPath: "/data"}}
		}
		t.Spec.Containers = append(t.Spec.Containers, object)
	}
	return t
}

// podObject returns a pod as a webhook sees it: without a UID or a status, and mostly without a name.
func podObject(o *owner, s *slot, r *revision) *corev1.Pod {
	template := o.podTemplate(r)
	object := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	object.Namespace, object.OwnerReferences = o.Namespace, o.controlledBy(string(o.Kind), o.Name)
	switch o.Kind {
	case Deployment:
		object.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = r.hash()
		object.OwnerReferences = o.controlledBy("ReplicaSet", o.replicaSetName(r))
	case CronJob:
		object.OwnerReferences = o.controlledBy("Job", s.job.Name)
	case StatefulSet:
		object.Labels[appsv1.ControllerRevisionHashLabelKey] = r.hash()
		object.Name = o.Name + "-" + strconv.Itoa(s.replica)
	case DaemonSet:
		object.Labels[appsv1.ControllerRevisionHashLabelKey] = r.hash()
		onNode := corev1.NodeSelectorRequirement{Key: metav1.ObjectNameField, Operator: corev1.NodeSelectorOpIn, Values: []string{s.node.object.Name}}
		object.Spec.Affinity = &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
			RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchFields: []corev1.NodeSelectorRequirement{onNode}}},
			},
		}}
	}
	// The workload's number keeps apart the pods of two kinds that share a name.
	object.GenerateName = object.OwnerReferences[0].Name + "-" + strconv.Itoa(o.index) + "x"
	return object
}
