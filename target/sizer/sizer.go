package sizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	policyv1 "k8s.io/api/policy/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// The errors that say why a pod is left as it is.
var (
	// ErrNotOptedIn means a pod whose mode is off or not set, or a bare pod that has no name yet.
	ErrNotOptedIn = errors.New("the pod has not opted in")
	// ErrInvalidAnnotation means a mode or a policy that cannot be read, where the sizer knows no earlier one.
	ErrInvalidAnnotation = errors.New("invalid annotation")
	// ErrOwnerNotFound means an owner that is gone, or newer than the cache.
	ErrOwnerNotFound = target.ErrOwnerNotFound
	// ErrNodeNotFound means a node that is gone, or newer than the cache.
	ErrNodeNotFound = errors.New("node not found")
	// ErrAutoscalerUnknown means that the HorizontalPodAutoscalers cannot be
	// listed, so that a new request might change the number of replicas.
	ErrAutoscalerUnknown = errors.New("the workload's autoscaler cannot be looked up")
	// ErrNoTurn means that [Sizer.Send] wrote nothing, because other resizes
	// began, or the sizer was paused, after the decision was made.
	ErrNoTurn = errors.New("the resize must wait for its turn")
)

// Recommender is what a [Sizer] learns with. A [recommender.Recommender] is one.
type Recommender = target.Recommender

// Config sets up a [Sizer]. The zero value works, and is safe to apply.
type Config struct {
	// Recommender keeps the history. Nil means a new one, in memory, whose idle history the sizer expires.
	Recommender Recommender
	// Cluster is where owners, nodes and the like are read. Nil means an empty one that is Partial.
	Cluster Cluster
	// Partial says that Cluster lacks objects that exist, as a dump may. A pod
	// is then sized without its node, or without its workload's own object.
	Partial bool
	// ReadNamespaces says that Cluster serves Namespaces, whose annotations then hold for their workloads.
	ReadNamespaces bool
	// SystemNamespaces is those, beside kube-* and openshift-*, that get no mode from a [ClusterPolicy] unless it names them.
	SystemNamespaces []string
	// Classifier, GroupBy and RoleBy are those of a [target.Resolver].
	Classifier recommender.Classifier
	GroupBy    []string
	RoleBy     []string
	Brakes     Brakes
	// LastGood, if not nil, returns the settings that a workload had before its annotations became
	// invalid, for a caller that keeps them across restarts. Without a Policy, those that this sizer saw count.
	LastGood func(ctx context.Context, workload recommender.Workload) Settings
	// Evict creates an eviction, and returns the API server's error. Only mode auto needs it.
	Evict func(ctx context.Context, eviction *policyv1.Eviction) error
}

// Brakes bounds how fast running pods are changed.
type Brakes struct {
	// CoolDown is the least time from a pod's resize to its next rise. A fall
	// waits four times as long, and a kill not at all. Zero means 30 minutes.
	CoolDown time.Duration
	// MaxStep is the largest factor by which one resize moves a request. A step
	// of 100m or 128Mi is always allowed. Zero means 4.
	MaxStep float64
	// MaxPerWorkload and MaxPerCluster cap the resizes that have been sent and
	// are not done yet. Zero means 2 and 50.
	MaxPerWorkload, MaxPerCluster int
	// Hold is for how long a resize made by hand stands, a shrink is watched, and
	// a change that failed is not tried again. The last doubles with each failure.
	// Zero means 24 hours.
	Hold time.Duration
}

func (b Brakes) withDefaults() (Brakes, error) {
	b.CoolDown = cmp.Or(b.CoolDown, 30*time.Minute)
	b.MaxStep = cmp.Or(b.MaxStep, 4)
	b.MaxPerWorkload = cmp.Or(b.MaxPerWorkload, 2)
	b.MaxPerCluster = cmp.Or(b.MaxPerCluster, 50)
	b.Hold = cmp.Or(b.Hold, 24*time.Hour)
	switch {
	case min(b.CoolDown, b.Hold) < 0 || min(b.MaxPerWorkload, b.MaxPerCluster) < 0:
		return b, fmt.Errorf("%w: a duration or a cap in Brakes is negative", recommender.ErrInvalidValue)
	case max(b.CoolDown, b.Hold) > 365*24*time.Hour:
		return b, fmt.Errorf("%w: a duration in Brakes is over a year", recommender.ErrInvalidValue)
	case !(b.MaxStep >= 1.2):
		return b, fmt.Errorf("%w: Brakes.MaxStep is %v, want a factor of 1.2 or more", recommender.ErrInvalidValue, b.MaxStep)
	}
	return b, nil
}

// Sizer sizes the pods of one cluster. It is safe for concurrent use. Any number
// of processes may admit pods, but only one at a time should send resizes.
type Sizer struct {
	config   Config
	resolver target.Resolver
	policies parsedPolicies
	// clusterPolicy is nil if there is none.
	clusterPolicy atomic.Pointer[ClusterPolicy]
	// own is nil unless the sizer made its recommender.
	own *recommender.Recommender
	// day is the latest that has been observed, counted from 1970.
	day, daysPassed atomic.Int64

	notes   notes
	pending pending.Set
	// adopted is true once the changes that an earlier process left pending have been looked for.
	adopted atomic.Bool
	paused  atomic.Bool
}

// New fails only for invalid [Brakes].
func New(config Config) (*Sizer, error) {
	var err error
	if config.Brakes, err = config.Brakes.withDefaults(); err != nil {
		return nil, err
	}
	var own *recommender.Recommender
	if config.Recommender == nil {
		if own, err = recommender.New(recommender.Config{}); err != nil {
			return nil, err
		}
		config.Recommender = own
	}
	if config.Cluster == nil {
		config.Cluster, config.Partial = new(Snapshot), true
	}
	brakes := &config.Brakes
	s := &Sizer{config: config, own: own, pending: pending.Set{MaxPerWorkload: brakes.MaxPerWorkload, MaxPerCluster: brakes.MaxPerCluster, Patience: brakes.CoolDown}}
	s.resolver = target.Resolver{Owner: s.ownerMeta, Node: s.node, Nodes: s.nodes, Classifier: config.Classifier, GroupBy: config.GroupBy, RoleBy: config.RoleBy}
	return s, nil
}

// SetPaused stops or resumes every change, to new pods as to running ones.
// Observing and warnings go on.
func (s *Sizer) SetPaused(paused bool) { s.paused.Store(paused) }
