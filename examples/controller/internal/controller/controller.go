// Package controller is a complete controller on top of podfit.
//
// Every replica loads the cluster's policy and history, and answers the webhook (policy.go, admit.go).
// The leader also samples and saves (history.go, sample.go), resizes and evicts (resize.go) and
// reports (report.go, publish.go). Package sizer makes every decision, and
// reads the cluster through a cache (cluster.go).
package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"runtime/debug"
	"strings"
	"sync/atomic"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	metricsclient "k8s.io/metrics/pkg/client/clientset/versioned/typed/metrics/v1beta1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/controller/priorityqueue"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/storage"
	"github.com/podfit/podfit/target/sizer"
)

type controller struct {
	options
	manager    manager.Manager
	cluster    *cluster
	metricsAPI rest.Interface
	reporter   *reporter

	rec       *recommender.Recommender
	sizer     *sizer.Sizer
	workloads workloads
	store     storage.Store
	// sourceName is that of the Prometheus, from the first backfill on.
	sourceName string
	// handedOver is true of a pod that another program sizes. It is sampled as in
	// mode report, whatever its annotations say.
	handedOver func(context.Context, *corev1.Pod) bool
	// caughtUp is closed when a new leader has loaded what the last one saved.
	caughtUp     chan struct{}
	leadingSince time.Time
	pods         pods
	reviews      priorityqueue.PriorityQueue[reconcile.Request]
	policy       *policyLoader
	publisher    publisher
	// round counts the sample intervals since this replica began to lead.
	round atomic.Int64
	// missedSamples counts the latest sample intervals in which the metrics API gave no list.
	missedSamples atomic.Int64
	refusedResets *cache.Expiring
}

// Main runs the controller with the process's arguments until it is signalled.
func Main() {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(50) // most of the heap is the cache, and by default garbage may grow as large
	}
	slog.SetDefault(slog.New(slog.NewTextHandler(os.Stderr, nil)))
	logger := logr.FromSlogHandler(slog.Default().Handler())
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
	if err := run(ctrl.SetupSignalHandler(), os.Args[1:]); err != nil {
		slog.Error("stopped", "err", err)
		os.Exit(1)
	}
}

func run(ctx context.Context, args []string) error {
	o, err := parseOptions(args)
	if err != nil {
		return err
	}
	c, err := newController(ctx, o)
	if err != nil {
		return err
	}
	// A recovered panic would refuse the pod, whereas a failed call is ignored.
	hooks := c.manager.GetWebhookServer()
	hooks.Register("/size-pod", &admission.Webhook{Handler: admission.HandlerFunc(c.admit), RecoverPanic: new(false)})
	metrics.Registry.MustRegister(podOutcomes, admissionWarnings, failures, collector{c})
	err = errors.Join(
		c.manager.Add(onEveryReplica{c.policy.follow}),
		c.manager.Add(onEveryReplica{c.follow}),
		c.manager.Add(manager.RunnableFunc(c.lead)),
		c.manager.AddHealthzCheck("ping", healthz.Ping),
		c.manager.AddReadyzCheck("webhook", hooks.StartedChecker()),
		c.manager.AddReadyzCheck("history", c.checkLoaded),
	)
	if err != nil {
		return err
	}
	slog.Info("watching pods that opt in", "annotation", sizer.ModeAnnotation, "namespaces", cmp.Or(strings.Join(o.namespaces, ","), "all"),
		"storage", o.storage, "minHistory", o.minHistory, "backfill", o.prometheusURL != "")
	return c.manager.Start(ctx)
}

func newController(ctx context.Context, o options) (*controller, error) {
	config, err := ctrl.GetConfig()
	if err != nil {
		return nil, err
	}
	config.UserAgent = "podfit" // which the API server takes for the field manager
	clientset, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	store, err := o.openStore(ctx, clientset)
	if err != nil {
		return nil, err
	}
	c := &controller{options: o, reporter: newReporter(clientset), publisher: newPublisher(), caughtUp: make(chan struct{}), refusedResets: cache.NewExpiring()}
	c.handedOver = func(context.Context, *corev1.Pod) bool { return false }
	c.store = store
	metricsAPI, err := metricsclient.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	c.metricsAPI = metricsAPI.RESTClient()
	c.rec, err = recommender.New(recommender.Config{
		Store: store, Policy: o.defaultPolicy(), Now: time.Now, SaveInterval: o.saveInterval,
		OnError: func(err error) { logFailure("storing history", err) },
	})
	if err != nil {
		return nil, err
	}
	c.manager, err = manager.New(config, manager.Options{
		Cache:                  cacheOptions(&o),
		NewCache:               newCache,
		WebhookServer:          webhook.NewServer(webhook.Options{Host: o.webhookHost, Port: o.webhookPort, CertDir: o.certDir}),
		Metrics:                server.Options{BindAddress: o.metricsAddress},
		HealthProbeBindAddress: o.healthAddress,
		LeaderElection:         o.leaderElect, LeaderElectionID: "podfit", LeaderElectionNamespace: o.ownNamespace,
		LeaderElectionReleaseOnCancel: true,
	})
	if err != nil {
		return nil, err
	}
	if c.cluster, err = newCluster(ctx, c.manager); err != nil {
		return nil, err
	}
	c.sizer, err = sizer.New(sizer.Config{
		Recommender: c.rec, Cluster: c.cluster, Classifier: o.classifier(), GroupBy: o.groupBy, RoleBy: o.roleBy, Brakes: o.brakes,
		ReadNamespaces: true, SystemNamespaces: []string{o.ownNamespace},
		Evict: evictThrough(clientset), LastGood: c.lastGoodSettings,
	})
	if err == nil && o.prometheusURL != "" {
		_, err = c.newSource(ctx, nil) // a bad URL or matcher shows now, not at the first backfill
	}
	if err != nil {
		return nil, err
	}
	c.policy = newPolicyLoader(clientset, o.ownNamespace, c.sizer, c.reporter)
	return c, c.setUpVPA(ctx)
}

func (c *controller) checkLoaded(*http.Request) error {
	for what, loaded := range map[string]<-chan struct{}{"history": c.rec.Loaded(), "the cluster's policy": c.policy.loaded} {
		select {
		case <-loaded:
		default:
			return fmt.Errorf("%s is not loaded yet", what)
		}
	}
	return nil
}

type onEveryReplica struct{ manager.RunnableFunc }

func (onEveryReplica) NeedLeaderElection() bool { return false }
