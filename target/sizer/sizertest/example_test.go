package sizertest_test

import (
	"context"
	"fmt"
	"log"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
	"github.com/podfit/podfit/target/sizer/sizertest"
)

func Example() {
	ctx, now := context.Background(), time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)
	web := sizertest.Deployment("web", sizer.ModeInPlace, sizertest.Container("app", "cpu=1 memory=1Gi", "memory=2Gi"))
	cluster := new(sizer.Snapshot)
	cluster.Set(append(web.Objects, sizertest.Node("n1", "m.large", "cpu=4 memory=16Gi"))...)
	rec := &sizertest.Recommender{Answers: map[string]recommender.Recommendation{"app": sizertest.Answer("cpu=200m memory=400Mi")}}
	s, err := sizer.New(sizer.Config{Recommender: rec, Cluster: cluster})
	if err != nil {
		log.Fatal(err)
	}

	pod := web.Pod("web-a")
	subject, err := s.Resolve(ctx, pod)
	if err != nil {
		log.Fatal(err)
	}
	decision, err := subject.Admit(ctx, now)
	if err != nil {
		log.Fatal(err)
	}
	decision.Apply(&pod.ObjectMeta, &pod.Spec)
	requests := pod.Spec.Containers[0].Resources.Requests
	fmt.Println(requests.Cpu(), requests.Memory())

	sizertest.Start(pod, "n1", now)
	sizertest.Kill(pod, "app", now.Add(time.Hour))
	subject.Update(pod)
	if err := subject.ObserveStatus(); err != nil {
		log.Fatal(err)
	}
	_, kills := rec.Observed()
	fmt.Printf("killed at %.0fGi\n", kills[0].Limit/(1<<30))
	// Output:
	// 200m 400Mi
	// killed at 2Gi
}
