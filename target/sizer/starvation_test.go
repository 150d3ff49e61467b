package sizer_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// cutPods returns two pods that have 2 cores in their template, and were admitted for a use of 0.2.
func cutPods(t *testing.T) (w *world, first, second *corev1.Pod) {
	w = newWorld(t, learning(t), app("cpu=2", ""))
	w.set.Annotations[sizer.PolicyAnnotation] = "minHistorySeconds: 3600"
	old := w.run()
	w.observe(old, day, usingCPU(0.2))
	w.cluster.Delete(old)
	first, second = w.newPod(), w.newPod()
	w.admit(first)
	w.admit(second)
	require.Less(t, coresOf(first), 0.4)
	return w, w.start(first), w.start(second)
}

func coresOf(pod *corev1.Pod) float64 {
	return pod.Spec.Containers[0].Resources.Requests.Cpu().AsApproximateFloat64()
}

func TestOnlyALastingUseOfTheWholeRequestOnABusyNodeIsStarvation(t *testing.T) {
	for name, c := range map[string]struct {
		share   float64
		nodeCPU recommender.Reading
		length  time.Duration
		free    string
		starved bool
	}{
		"busy node":                    {1, recommender.Measured(7.9), 15 * time.Minute, "cpu=4", true},
		"a spike":                      {1, recommender.Measured(7.9), 5 * time.Minute, "cpu=4", false},
		"under its request":            {0.9, recommender.Measured(7.9), 15 * time.Minute, "cpu=4", false},
		"idle CPU on a full node":      {1.1, recommender.Measured(5), 15 * time.Minute, "cpu=700m", false},
		"no node usage, and it's full": {1, recommender.Reading{}, 15 * time.Minute, "cpu=700m", true},
		"no node usage, and room":      {1, recommender.Reading{}, 15 * time.Minute, "cpu=4", false},
	} {
		w, pod, _ := cutPods(t)
		w.crowd(c.free)
		usage := usingCPU(c.share * coresOf(pod))
		usage.NodeCPU = c.nodeCPU
		w.observe(pod, c.length, usage)
		assert.Equal(t, c.starved, w.decide(pod, usage).Advice.Containers[0].CPU.Starved, name)
	}
}

func TestAStarvedPodAndNewOnesGetTheTemplateAndTheOthersStay(t *testing.T) {
	w, starved, calm := cutPods(t)
	had, usage := coresOf(calm), usingCPU(coresOf(starved))
	usage.NodeCPU = recommender.Measured(8)
	w.observe(starved, 15*time.Minute, usage)

	w.reconcile(starved, usage)
	w.reconcile(calm, usingCPU(0.2))
	successor := w.newPod()
	w.admit(successor)
	assert.Equal(t, [3]float64{2, 2, had}, [3]float64{coresOf(starved), coresOf(successor), coresOf(calm)})

	w.observe(starved, 3*time.Hour, usingCPU(0.2))
	assert.Equal(t, sizer.ActionNone, w.reconcile(starved, usingCPU(0.2)).Action)
	w.observe(starved, 2*time.Hour, usingCPU(0.2))
	assert.Equal(t, sizer.ActionResize, w.reconcile(starved, usingCPU(0.2)).Action)
}
