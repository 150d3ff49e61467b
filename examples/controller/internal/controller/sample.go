package controller

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/target/sizer"
)

// usageByPod is what each container used at the last sample.
type usageByPod map[client.ObjectKey][]sizer.Usage

// sample observes every pod that has opted in, with one request to the metrics API for each watched namespace.
func (c *controller) sample(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, max(requestTimeout, c.sampleInterval))
	defer cancel()
	namespaces := c.namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	usage, answered := usageByPod{}, false
	for _, namespace := range namespaces {
		var refused error
		err := visitPodMetrics(ctx, c.podMetrics, namespace, func(metrics *metricsv1.PodMetrics) {
			refused = cmp.Or(refused, c.observe(ctx, metrics, usage))
		})
		answered = answered || err == nil
		logFailure("sampling", cmp.Or(err, refused))
	}
	if answered {
		c.missedSamples.Store(0)
	} else {
		c.missedSamples.Add(1)
	}
	c.usage.Store(&usage)
}

func (c *controller) observe(ctx context.Context, metrics *metricsv1.PodMetrics, latest usageByPod) error {
	var pod corev1.Pod
	if err := c.cluster.Get(ctx, metrics.Namespace, metrics.Name, &pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	subject, _ := c.resolve(ctx, &pod) // Reconcile reports the error
	if subject == nil {
		return nil
	}
	usage := make([]sizer.Usage, len(metrics.Containers))
	for i, container := range metrics.Containers {
		usage[i] = sizer.NewUsage(container.Name, container.Usage)
	}
	latest[client.ObjectKeyFromObject(&pod)] = usage
	// The API's window is some seconds, but the sample stands for the whole interval.
	return subject.Observe(metrics.Timestamp.Time, max(metrics.Window.Duration, c.sampleInterval), usage...)
}
