package sizer_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
	"github.com/podfit/podfit/target/sizer/sizertest"
)

// runBuild sizes a build's pod, runs it, and tries again while it is killed.
func runBuild(ctx context.Context, s *sizer.Sizer, c *fakeCluster) error {
	settings := sizer.Settings{Mode: sizer.ModeCreate, Group: "build", Policy: &recommender.Policy{
		Memory: recommender.ResourcePolicy{Limit: recommender.LimitRequest},
	}}
	for range 3 {
		pod := c.newPod() // from the template, with restartPolicy: Never
		subject, err := s.ResolveWith(ctx, pod, settings)
		if err != nil {
			return err
		}
		decision, err := subject.Admit(ctx, c.now)
		if err != nil {
			return err
		}
		decision.Apply(&pod.ObjectMeta, &pod.Spec)

		peak := c.runToEnd(pod)

		if subject, err = s.ResolveWith(ctx, pod, settings); err != nil { // it has a node by now
			return err
		}
		usage := sizer.Usage{Container: "main", Memory: recommender.Measured(peak), WholeRun: true}
		err = errors.Join(subject.ObserveStatus(), subject.Observe(c.now, 0, usage))
		if err != nil || pod.Status.Phase == corev1.PodSucceeded {
			return err
		}
	}
	return errors.New("failed three times")
}

// Builds with a template of 2Gi. The fifth needs far more, and the one after it starts from that.
func Example_job() {
	s, err := sizer.New(sizer.Config{})
	if err != nil {
		log.Fatal(err)
	}
	c := &fakeCluster{now: time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)}
	for _, c.needMi = range []float64{500, 480, 510, 490, 7000, 7000} {
		if err := runBuild(context.Background(), s, c); err != nil {
			log.Fatal(err)
		}
	}
	// Output:
	// needs 500Mi, has 2Gi: Succeeded
	// needs 480Mi, has 2Gi: Succeeded
	// needs 510Mi, has 2Gi: Succeeded
	// needs 490Mi, has 776Mi: Succeeded
	// needs 7000Mi, has 712Mi: Failed
	// needs 7000Mi, has 2Gi: Failed
	// needs 7000Mi, has 8Gi: Succeeded
	// needs 7000Mi, has 8Gi: Succeeded
}

// fakeCluster stands for the API server and a kubelet.
type fakeCluster struct {
	now    time.Time
	needMi float64
	pods   int
}

func (c *fakeCluster) newPod() *corev1.Pod {
	c.pods++
	pod := sizertest.Pod(fmt.Sprint("build-", c.pods), sizertest.Container("main", "memory=2Gi", "memory=2Gi"))
	pod.Spec.RestartPolicy = corev1.RestartPolicyNever
	return pod
}

// runToEnd returns the run's peak in bytes, as its cgroup's memory.peak has it.
func (c *fakeCluster) runToEnd(pod *corev1.Pod) float64 {
	sizertest.Start(pod, "node-1", c.now)
	c.now = c.now.Add(10 * time.Minute)
	need, limit := c.needMi*(1<<20), pod.Spec.Containers[0].Resources.Limits.Memory()
	if need > limit.AsApproximateFloat64() {
		sizertest.Kill(pod, "main", c.now)
	} else {
		sizertest.Finish(pod, c.now)
	}
	fmt.Printf("needs %.0fMi, has %s: %s\n", c.needMi, limit, pod.Status.Phase)
	return min(need, limit.AsApproximateFloat64())
}
