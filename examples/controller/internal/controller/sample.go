package controller

import (
	"cmp"
	"context"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/target"
)

// usageByPod is what each container used at the last sample.
type usageByPod map[client.ObjectKey]map[string]corev1.ResourceList

// sample observes every pod that has opted in, with one request to the metrics API for each watched namespace.
func (c *controller) sample(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	namespaces := c.namespaces
	if len(namespaces) == 0 {
		namespaces = []string{metav1.NamespaceAll}
	}
	usage := usageByPod{}
	for _, namespace := range namespaces {
		var refused error
		err := visitPodMetrics(ctx, c.podMetrics, namespace, func(metrics *metricsv1.PodMetrics) {
			refused = cmp.Or(refused, c.observe(ctx, metrics, usage))
		})
		logFailure("sampling", cmp.Or(err, refused))
	}
	c.usage.Store(&usage)
}

func (c *controller) observe(ctx context.Context, metrics *metricsv1.PodMetrics, usage usageByPod) (err error) {
	key, pod := client.ObjectKeyFromObject(metrics), new(corev1.Pod)
	if err := c.cluster.Get(ctx, key, pod); err != nil {
		return client.IgnoreNotFound(err)
	}
	s, _ := c.subject(ctx, pod) // Reconcile reports the error
	if s == nil {
		return nil
	}
	// The API's window is some seconds, but the sample stands for the whole interval.
	window := max(metrics.Window.Duration, c.sampleInterval)
	usage[key] = map[string]corev1.ResourceList{}
	for _, container := range metrics.Containers {
		usage[key][container.Name] = container.Usage
		sample := target.NewSample(pod, container.Name, metrics.Timestamp.Time, window, container.Usage)
		err = cmp.Or(err, c.rec.Observe(s.advice.Target.Container(pod, container.Name), sample))
	}
	return err
}

// observeKills returns the pod's subject, with advice that allows for its OOM kills.
func (c *controller) observeKills(ctx context.Context, pod *corev1.Pod) (*subject, error) {
	s, err := c.subject(ctx, pod)
	if s == nil {
		return nil, err
	}
	logFailure("observing OOM kills", s.advice.Target.ObserveOOMKills(c.rec, pod))
	return c.subject(ctx, pod)
}
