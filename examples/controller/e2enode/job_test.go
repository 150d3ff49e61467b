package e2enode

import (
	"slices"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
)

// finishRuns starts runs that overlap, to save time, and waits for their end.
func (s scenario) finishRuns(job *batchv1.CronJob, count int) {
	for range count {
		s.run(job)
		time.Sleep(5 * time.Second)
	}
	eventually(s.t, func(c *assert.CollectT) { assert.Empty(c, s.unfinished(c)) })
}

func (s scenario) unfinished(t require.TestingT) []corev1.Pod {
	return slices.DeleteFunc(s.pods(t, s.namespace), func(pod corev1.Pod) bool { return pod.Status.Phase == corev1.PodSucceeded })
}

// metrics-server has one to three readings of each run.
func shortJob(s scenario) {
	job := s.cronJob("create", "cpu=100m memory=256Mi", "-cpu=20 -memory=40 -run-for=40s")
	s.create(job)
	for range 3 {
		s.finishRuns(job, 3)
		time.Sleep(20 * time.Second)
	}
	s.awaitTargets()

	s.run(job)
	eventually(s.t, func(c *assert.CollectT) {
		pods := s.unfinished(c)
		require.Len(c, pods, 1)
		assertBetween(c, 20, s.sizeOf(c, &pods[0]).CPURequest, 60, "the CPU request")
		assertBetween(c, 40, memoryRequest(&pods[0]), 100, "the memory request")
	})
}

func shortJobInPrometheus(s scenario) {
	job := s.cronJob("off", "cpu=100m memory=256Mi", "-cpu=20 -memory=40 -run-for=100s")
	s.create(job)
	s.finishRuns(job, 3)
	// A run counts as ended once another is sampled over three steps of 30 s after it. Without a pause, only some phases of the steps allow that.
	time.Sleep(45 * time.Second)
	s.finishRuns(job, 1)
	s.awaitRecommendation("CronJob", 20, 40)
}
