package target_test

import (
	"context"
	"fmt"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
)

func Example() {
	// A controller would read this from its informer cache.
	jobs := map[string]*metav1.ObjectMeta{"backup-29969522": {
		OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "CronJob", Name: "backup", Controller: new(true)}},
	}}
	resolver := target.Resolver{
		Owner: func(_ context.Context, _ string, ref metav1.OwnerReference) (*metav1.ObjectMeta, error) {
			return jobs[ref.Name], nil
		},
	}

	resolved, err := resolver.Resolve(context.Background(), &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       "shop",
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "batch/v1", Kind: "Job", Name: "backup-29969522", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{NodeSelector: map[string]string{"node.kubernetes.io/instance-type": "m.large"}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(resolved.Workload, "on", resolved.Node().Class)
	// Output: shop/CronJob/backup on m.large
}

func ExampleNewSample() {
	rec, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "tool"},
		Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "app", Image: "tool:1.4"}}},
	}
	resolved, err := new(target.Resolver).Resolve(context.Background(), pod)
	if err != nil {
		log.Fatal(err)
	}

	// These come from the metrics API, for each container.
	at, usage := time.Date(2026, 1, 5, 9, 0, 0, 0, time.UTC), corev1.ResourceList{"cpu": resource.MustParse("120m")}
	sample := target.NewSample(pod, "app", at, time.Minute, usage)
	if err := rec.Observe(resolved.Container(pod, "app"), sample); err != nil {
		log.Fatal(err)
	}
	if err := resolved.ObserveOOMKills(rec, pod); err != nil {
		log.Fatal(err)
	}
	fmt.Println(rec.Workloads(), sample.Revision)
	// Output: [shop/Pod/tool] tool:1.4
}
