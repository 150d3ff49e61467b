package fit_test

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
	"github.com/podfit/podfit/target/fit"
)

// Sizing a pod in a webhook is three calls: resolve, recommend and fit.
func Example() {
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace:       "shop",
			OwnerReferences: []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "StatefulSet", Name: "db", Controller: new(true)}},
		},
		Spec: corev1.PodSpec{Containers: []corev1.Container{{
			Name: "postgres",
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{"memory": resource.MustParse("256Mi")},
				Limits:   corev1.ResourceList{"memory": resource.MustParse("512Mi")},
			},
		}}},
	}
	rec, err := recommender.New(recommender.Config{})
	if err != nil {
		log.Fatal(err)
	}
	db := recommender.Container{Workload: recommender.NewWorkload("shop", "apps", "StatefulSet", "db"), Name: "postgres"}
	for minute := range 600 {
		at := time.Date(2026, 1, 5, 0, minute, 0, 0, time.UTC)
		if err := rec.Observe(db, recommender.Sample{Time: at, Memory: recommender.Measured(700 << 20)}); err != nil {
			log.Fatal(err)
		}
	}

	var resolver target.Resolver
	resolved, err := resolver.Resolve(context.Background(), pod)
	if err != nil {
		log.Fatal(err)
	}
	advice := resolved.Recommend(rec, pod)
	result, err := fit.Pod(pod, advice, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}

	fmt.Println(string(result.Patch()))
	for _, reason := range result.Reasons {
		fmt.Println(reason.Resource, reason.Cause)
	}
	// Output:
	// [{"op":"add","path":"/spec/containers/0/resources/requests/memory","value":"512Mi"}]
	// cpu NoData
	// memory Limit
}

func ExampleResize() {
	limits := corev1.ResourceList{"cpu": resource.MustParse("1"), "memory": resource.MustParse("1Gi")}
	pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{
		{Name: "app", Resources: corev1.ResourceRequirements{Requests: limits, Limits: limits}},
	}}}
	advice := target.Advice{Containers: []target.ContainerAdvice{{Name: "app", Recommendation: recommender.Recommendation{
		CPU:    recommender.Estimate{Status: recommender.StatusReady, Lower: 0.2, Target: 0.25, Upper: 0.3},
		Memory: recommender.Estimate{Status: recommender.StatusReady, Lower: 1800 << 20, Target: 2 << 30, Upper: 3 << 30},
	}}}}

	result, err := fit.Resize(pod, advice, fit.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Worthwhile, result)
	// Output:
	// true app: memory request 1Gi -> 2Gi; app: memory limit 1Gi -> 2Gi; app: cpu request is 1, not 250m: the pod must keep its QoS class
}
