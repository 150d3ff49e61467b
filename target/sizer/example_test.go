package sizer_test

import (
	"context"
	"fmt"
	"log"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	batchv1 "k8s.io/api/batch/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
	"github.com/podfit/podfit/target/sizer/sizertest"
)

var monday = time.Date(2026, time.March, 2, 0, 0, 0, 0, time.UTC)

func Example() {
	ctx := context.Background()
	web := sizertest.Deployment("web", sizer.ModeInPlace, sizertest.Container("app", "cpu=500m memory=1Gi", ""))
	pod := web.Pod("web-a")
	sizertest.Start(pod, "n1", monday)
	cluster := new(sizer.Snapshot) // in a controller, its cache
	cluster.Set(append(web.Objects, pod, sizertest.Node("n1", "m.large", "cpu=4 memory=16Gi"))...)

	s, err := sizer.New(sizer.Config{Cluster: cluster})
	if err != nil {
		log.Fatal(err)
	}
	subject, err := s.Resolve(ctx, pod)
	if err != nil {
		log.Fatal(err)
	}
	usage := sizer.NewUsage("app", sizertest.Resources("cpu=200m memory=400Mi"))
	now := monday
	for range 8 * 24 * 60 {
		now = now.Add(time.Minute)
		if err := subject.Observe(now, time.Minute, usage); err != nil {
			log.Fatal(err)
		}
	}

	decision, err := subject.Decide(ctx, now, usage)
	if err != nil {
		log.Fatal(err)
	}
	err = s.Send(ctx, &decision, func(_ context.Context, subresource string, _ []byte) error {
		fmt.Printf("patch the pod, subresource %q\n", subresource)
		return nil
	})
	fmt.Println(decision.Action, err)
	// Output:
	// patch the pod, subresource "resize"
	// patch the pod, subresource ""
	// Resize <nil>
}

// withHistory returns a recommender that has seen a workload use 400Mi on small nodes and 1600Mi on large ones.
func withHistory(workload recommender.Workload) *recommender.Recommender {
	rec, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	for class, cores := range map[string]float64{"small": 4, "large": 16} {
		c := recommender.Container{Workload: workload, Name: "app", Pod: class, Node: recommender.Node{Class: class, CPU: cores, Memory: cores * (4 << 30)}}
		for hour := range 8 * 24 {
			at := monday.Add(time.Duration(hour) * time.Hour)
			sample := recommender.Sample{Time: at, Window: time.Hour, Memory: recommender.Measured(cores * (100 << 20)), WholeRun: workload.Kind == "Job"}
			if err := rec.Observe(c, sample); err != nil {
				log.Fatal(err)
			}
		}
	}
	return rec
}

func ExampleSizer_ResolveTemplate() {
	ctx := context.Background()
	s, err := sizer.New(sizer.Config{Recommender: withHistory(recommender.Workload{Namespace: "shop", Kind: "Job", Name: "etl"})})
	if err != nil {
		log.Fatal(err)
	}
	job := &batchv1.Job{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "etl"}}
	job.Spec.Template.Spec.Containers = []corev1.Container{sizertest.Container("app", "memory=100Mi", "")}

	subject, err := s.ResolveTemplate(ctx, sizer.Template{
		APIVersion: "batch/v1", Kind: "Job", Object: job.ObjectMeta, Pod: &job.Spec.Template,
		Settings: sizer.Settings{Mode: sizer.ModeCreate},
		Flavors: []sizer.Flavor{{
			Labels:   map[string]string{corev1.LabelInstanceTypeStable: "large"},
			Capacity: sizertest.Resources("cpu=16 memory=64Gi"),
		}},
	})
	if err != nil {
		log.Fatal(err)
	}
	decision, err := subject.Admit(ctx, monday)
	if err != nil {
		log.Fatal(err)
	}
	decision.Apply(&job.Spec.Template.ObjectMeta, &job.Spec.Template.Spec)
	request := job.Spec.Template.Spec.Containers[0].Resources.Requests.Memory()
	fmt.Printf("about %.0fGi\n", request.AsApproximateFloat64()/(1<<30))
	// Output: about 2Gi
}

func ExampleSizer_Daemons() {
	s, err := sizer.New(sizer.Config{Recommender: withHistory(recommender.Workload{Namespace: "default", Kind: "DaemonSet", Name: "logs"})})
	if err != nil {
		log.Fatal(err)
	}
	logs := sizertest.DaemonSet("logs", sizer.ModeCreate, sizertest.Container("app", "memory=8Gi", "")).Objects[0].(*appsv1.DaemonSet)

	daemons, err := s.Daemons(context.Background(), monday, []appsv1.DaemonSet{*logs}, sizer.Settings{})
	if err != nil {
		log.Fatal(err)
	}
	for _, pod := range daemons.On(sizertest.Node("", "large", "cpu=16 memory=64Gi")) {
		fmt.Printf("%s takes about %.0fGi\n", pod.Workload, pod.Memory/(1<<30))
	}
	// Output: default/DaemonSet/logs takes about 2Gi
}
