package sizer_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/target/sizer"
)

func utilization(percent int32) autoscalingv2.MetricTarget {
	return autoscalingv2.MetricTarget{Type: autoscalingv2.UtilizationMetricType, AverageUtilization: &percent}
}

func ofPod(name corev1.ResourceName, percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{Resource: &autoscalingv2.ResourceMetricSource{Name: name, Target: utilization(percent)}}
}

func ofContainer(container string, percent int32) autoscalingv2.MetricSpec {
	return autoscalingv2.MetricSpec{ContainerResource: &autoscalingv2.ContainerResourceMetricSource{Name: corev1.ResourceCPU, Container: container, Target: utilization(percent)}}
}

// autoscale adds an HPA from 2 to 10 replicas.
func (w *world) autoscale(replicas int32, metrics ...autoscalingv2.MetricSpec) {
	w.cluster.Set(&autoscalingv2.HorizontalPodAutoscaler{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "scale"},
		Spec: autoscalingv2.HorizontalPodAutoscalerSpec{
			ScaleTargetRef: autoscalingv2.CrossVersionObjectReference{Kind: "StatefulSet", Name: "db"},
			MinReplicas:    new(int32(2)), MaxReplicas: 10, Metrics: metrics,
		},
		Status: autoscalingv2.HorizontalPodAutoscalerStatus{CurrentReplicas: replicas},
	})
}

func TestARequestThatAnAutoscalerMeasuresAgainstLeavesItsReplicasAlone(t *testing.T) {
	const optIn = "cpu: {hpaTargetPercent: 70}"
	onCPU := ofPod(corev1.ResourceCPU, 70)
	byValue := autoscalingv2.MetricSpec{Resource: &autoscalingv2.ResourceMetricSource{Name: corev1.ResourceCPU}}
	for name, c := range map[string]struct {
		metric   autoscalingv2.MetricSpec
		replicas int32
		cores    float64
		policy   string
		want     string
	}{
		"it is not lowered":             {onCPU, 2, 0.5, "", "1/0 512Mi/0"},
		"nor raised":                    {onCPU, 9, 2, "", "1/0 512Mi/0"},
		"but at the maximum":            {onCPU, 10, 2, "", "2/0 512Mi/0"},
		"memory":                        {ofPod(corev1.ResourceMemory, 80), 2, 0.5, "", "500m/0 1Gi/0"},
		"the container's own target":    {ofContainer("app", 70), 2, 0.5, "", "1/0 512Mi/0"},
		"another container's":           {ofContainer("proxy", 70), 2, 0.5, "", "500m/0 512Mi/0"},
		"a target that is no share":     {byValue, 2, 0.5, "", "500m/0 512Mi/0"},
		"opted in, at the minimum":      {onCPU, 2, 0.5, optIn, "500m/0 512Mi/0"},
		"opted in, above the minimum":   {onCPU, 3, 0.5, optIn, "1/0 512Mi/0"},
		"opted in, and used to the rim": {onCPU, 5, 2, optIn, "1/0 512Mi/0"},
	} {
		w := newWorld(t, wanting(c.cores, 512), app("cpu=1 memory=1Gi", ""))
		w.set.Annotations[sizer.PolicyAnnotation] = c.policy
		w.autoscale(c.replicas, c.metric)
		created, running := w.newPod(), w.run()
		w.admit(created)
		w.reconcile(running)
		assert.Equal(t, [2]string{c.want, c.want}, [2]string{sizeOf(created), sizeOf(running)}, name)
	}
}

func TestAPodThatWasCutGoesBackWhenAnAutoscalerComes(t *testing.T) {
	w := newWorld(t, wanting(0.5, 0), app("cpu=1", ""))
	pod := w.newPod()
	w.admit(pod)
	w.autoscale(2)
	assert.Contains(t, w.reconcile(w.start(pod)).String(), "HorizontalPodAutoscaler scale")
	assert.Equal(t, "1/0 0/0", sizeOf(pod))
}

func TestNoRequestIsAddedThatWouldSetAnAutoscalerGoing(t *testing.T) {
	w := newWorld(t, wanting(0.5, 512), app("memory=1Gi", ""))
	w.autoscale(2)
	pod := w.newPod()
	w.admit(pod)
	assert.Equal(t, "0/0 512Mi/0", sizeOf(pod))
}

func TestOfSeveralTargetsTheLowestCounts(t *testing.T) {
	rec := wanting(0.5, 0)
	w := newWorld(t, rec, app("cpu=1", ""))
	w.set.Annotations[sizer.PolicyAnnotation] = "cpu: {hpaTargetPercent: 70}"
	w.autoscale(2, ofContainer("app", 40), ofPod(corev1.ResourceCPU, 80))
	w.admit(w.newPod())
	assert.EqualValues(t, 40, rec.asked.Policy.ForContainer("app").CPU.HPATargetPercent)
}
