package target_test

import (
	"context"
	"fmt"
	"log"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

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
