package worker

import (
	"context"
	"errors"
	"fmt"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	metricsv1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/podfit/podfit/target/sizer"
)

// ownerLabel names a pod's Worker.
const ownerLabel = "example.podfit.io/worker"

// nodeIndex finds the pods on a node.
const nodeIndex = "spec.nodeName"

type reconciler struct {
	client.Client
	interval time.Duration
	server   client.Reader
	sizer    *sizer.Sizer
}

// Run keeps the pods of all Workers until ctx ends. Its lease and its history are in the namespace.
func Run(ctx context.Context, config *rest.Config, namespace string, interval time.Duration) error {
	kinds := runtime.NewScheme()
	addToScheme(kinds)
	if err := errors.Join(scheme.AddToScheme(kinds), metricsv1.AddToScheme(kinds)); err != nil {
		return err
	}
	m, err := ctrl.NewManager(config, ctrl.Options{
		Scheme: kinds, Metrics: server.Options{BindAddress: "0"},
		LeaderElection: true, LeaderElectionID: "workers", LeaderElectionNamespace: namespace,
	})
	if err != nil {
		return err
	}
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return err
	}
	r := &reconciler{Client: m.GetClient(), server: m.GetAPIReader(), interval: interval}
	err = errors.Join(
		r.startSizer(ctx, m, clientset.CoreV1().ConfigMaps(namespace)),
		m.GetCache().IndexField(ctx, &corev1.Pod{}, nodeIndex, func(pod client.Object) []string { return []string{pod.(*corev1.Pod).Spec.NodeName} }),
		ctrl.NewControllerManagedBy(m).For(&Worker{}, builder.WithPredicates(predicate.GenerationChangedPredicate{})).Owns(&corev1.Pod{}).
			WithOptions(controller.Options{SkipNameValidation: new(true)}).Complete(reconcile.AsReconciler(r.Client, r)),
	)
	if err != nil {
		return err
	}
	return m.Start(ctx)
}

// Reconcile goes on after an error, since pods must be there even while they cannot be sized.
func (r *reconciler) Reconcile(ctx context.Context, w *Worker) (ctrl.Result, error) {
	var pods corev1.PodList
	if err := r.List(ctx, &pods, podsOf(w)...); err != nil {
		return ctrl.Result{}, err
	}
	missing := map[string]bool{}
	for i := range w.Spec.Replicas {
		missing[fmt.Sprint(w.Name, "-", i)] = true
	}
	before := client.MergeFrom(w.DeepCopy())
	w.Status.ReadyReplicas = countReady(pods.Items)
	metrics, err := r.podMetrics(ctx, w)
	errs := []error{err}
	for i := range pods.Items {
		if pod := &pods.Items[i]; missing[pod.Name] {
			delete(missing, pod.Name)
			errs = append(errs, r.resize(ctx, w, pod, metrics[pod.Name]))
		} else {
			errs = append(errs, client.IgnoreNotFound(r.Delete(ctx, pod)))
		}
	}
	for name := range missing {
		pod := newPod(w, name)
		errs = append(errs, r.sizeNew(ctx, w, pod), client.IgnoreAlreadyExists(r.Create(ctx, pod)))
	}
	if err := errors.Join(append(errs, r.Status().Patch(ctx, w, before))...); err != nil {
		ctrl.LoggerFrom(ctx).Error(err, "trying again at the next interval")
	}
	return ctrl.Result{RequeueAfter: r.interval}, nil
}

func countReady(pods []corev1.Pod) (ready int32) {
	for i := range pods {
		for _, condition := range pods[i].Status.Conditions {
			if condition.Type == corev1.PodReady && condition.Status == corev1.ConditionTrue && pods[i].DeletionTimestamp == nil {
				ready++
			}
		}
	}
	return ready
}

// podMetrics is by pod name. The metrics API cannot be watched, and so not cached.
func (r *reconciler) podMetrics(ctx context.Context, w *Worker) (map[string]metricsv1.PodMetrics, error) {
	var list metricsv1.PodMetricsList
	err := r.server.List(ctx, &list, podsOf(w)...)
	byPod := map[string]metricsv1.PodMetrics{}
	for _, metrics := range list.Items {
		byPod[metrics.Name] = metrics
	}
	return byPod, err
}

func podsOf(w *Worker) []client.ListOption {
	return []client.ListOption{client.InNamespace(w.Namespace), client.MatchingLabels{ownerLabel: w.Name}}
}

func newPod(w *Worker, name string) *corev1.Pod {
	return &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: w.Namespace, Name: name, Labels: map[string]string{ownerLabel: w.Name},
			OwnerReferences: []metav1.OwnerReference{*metav1.NewControllerRef(w, groupVersion.WithKind("Worker"))},
		},
		Spec: corev1.PodSpec{
			NodeSelector: w.Spec.NodeSelector,
			Containers:   []corev1.Container{{Name: "app", Image: w.Spec.Image, Resources: corev1.ResourceRequirements{Requests: w.Spec.Requests.DeepCopy()}}},
		},
	}
}
