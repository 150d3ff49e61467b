package controller

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/internal/workloadstatus"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// publishRest is the sample intervals that a status waits for new numbers alone, so that a round of resizes is one write.
	publishRest = 10
	// writesPerSecond leaves the Deployment controller most of its 20 requests a second. It copies each annotation to a ReplicaSet.
	writesPerSecond, writeBurst = 5, 10
)

// publisher is what publish keeps between its passes.
type publisher struct {
	pace   flowcontrol.RateLimiter
	paused bool
}

func newPublisher() publisher {
	return publisher{pace: flowcontrol.NewTokenBucketRateLimiter(writesPerSecond, writeBurst)}
}

// statusWrite replaces the summary on a workload's object. Without a new one, it removes the old.
type statusWrite struct {
	owner    client.Object
	old, new *summary
	urgency  urgency
}

// publish writes the most urgent statuses first, and leaves to the next pass what its pace has no time for.
func (c *controller) publish(ctx context.Context) {
	if paused := c.paused(ctx); paused != c.publisher.paused {
		c.publisher.paused = paused
		c.workloads.markChanged(c.workloads.list()...)
	}
	type waiting struct {
		workload recommender.Workload
		urgency  urgency
		since    time.Time
	}
	var due []waiting
	for _, workload := range c.workloads.takeChanged() {
		if write := c.dueWrite(ctx, workload); write.urgency != notDue {
			due = append(due, waiting{workload, write.urgency, write.old.Updated.Time})
		}
	}
	slices.SortFunc(due, func(a, b waiting) int { return cmp.Or(cmp.Compare(b.urgency, a.urgency), a.since.Compare(b.since)) })
	start := time.Now()
	for _, next := range due {
		if time.Since(start) > c.sampleInterval {
			c.workloads.markChanged(next.workload)
		} else if write := c.dueWrite(ctx, next.workload); write.urgency != notDue {
			if err := c.writeAndTell(ctx, &write); err != nil {
				c.workloads.markChanged(next.workload)
				logFailure("publishing", err)
			}
		}
	}
}

// dueWrite compares with the object, so that a new leader repeats nothing.
func (c *controller) dueWrite(ctx context.Context, workload recommender.Workload) statusWrite {
	owner, _ := c.cluster.owner(ctx, workload)
	if owner == nil {
		return statusWrite{}
	}
	write := statusWrite{owner: owner, old: new(publishedSummary(owner))}
	var optedOut bool
	if write.new, optedOut = c.summary(ctx, workload, time.Now().Add(-c.sampleInterval/2)); write.new != nil {
		write.urgency = write.new.urgencyAfter(write.old)
	} else if optedOut && owner.GetAnnotations()[workloadstatus.Annotation] != "" {
		write.urgency = newSettings
	}
	if write.urgency == newNumbers && time.Since(write.old.Updated.Time).Abs() < publishRest*c.sampleInterval {
		c.workloads.markChanged(workload)
		return statusWrite{}
	}
	return write
}

// findLeftBehind finds the statuses of workloads that opted out while they had no pod, or podfit no leader.
func (c *controller) findLeftBehind(ctx context.Context, roundBegan time.Time) {
	for kind, object := range ownerKinds {
		versions, _, _ := scheme.Scheme.ObjectKinds(object) // the kinds are built in
		list, _ := scheme.Scheme.New(versions[0].GroupVersion().WithKind(kind + "List"))
		logFailure("publishing", c.cluster.cache.List(ctx, list.(client.ObjectList)))
		_ = meta.EachListItem(list, func(item runtime.Object) error {
			owner := item.(client.Object)
			if owner.GetAnnotations()[workloadstatus.Annotation] == "" || metav1.GetControllerOfNoCopy(owner) != nil {
				return nil
			}
			if _, err := c.sizer.ResolveTemplate(ctx, templateOf(kind, owner)); errors.Is(err, sizer.ErrNotOptedIn) {
				c.workloads.optOutIfUnseenSince(roundBegan, recommender.Workload{Namespace: owner.GetNamespace(), Kind: kind, Name: owner.GetName()})
			}
			return nil
		})
	}
}

func templateOf(kind string, owner client.Object) sizer.Template {
	return sizer.Template{Kind: kind, Pod: podspec.Template(owner), Object: metav1.ObjectMeta{
		Namespace: owner.GetNamespace(), Name: owner.GetName(), Annotations: owner.GetAnnotations(), OwnerReferences: owner.GetOwnerReferences(),
	}}
}

// publishedSummary is zero if there is none, or it cannot be read.
func publishedSummary(owner client.Object) (s summary) {
	if json.Unmarshal([]byte(owner.GetAnnotations()[workloadstatus.Annotation]), &s) != nil {
		return summary{}
	}
	return s
}

func (c *controller) writeAndTell(ctx context.Context, write *statusWrite) error {
	if err := c.publisher.pace.Wait(ctx); err != nil {
		return err
	}
	s := write.new
	if s == nil {
		return c.writeStatus(ctx, write.owner, nil)
	}
	s.Updated = metav1.Now()
	if err := c.writeStatus(ctx, write.owner, new(s.String())); err != nil {
		return err
	}
	for _, w := range s.warningsNotIn(write.old) {
		note := w.String()
		if w.Pod != "" {
			note += " (pod " + w.Pod + ")"
		}
		c.reporter.emit(write.owner, warning(string(w.Kind), note))
	}
	if onlyRecommends(s.Mode) && len(s.Recommended) > 0 && s.hasTargetsNotIn(write.old) {
		c.reporter.emit(write.owner, news{reason: reasonRecommended, note: s.advice})
	}
	return nil
}

func (s *summary) String() string {
	text, _ := json.Marshal(s) // every field encodes
	return string(text)
}

// writeStatus sets the annotation, or removes it for nil. It goes through the
// status subresource, which gives no right over the spec and starts no new generation.
func (c *controller) writeStatus(ctx context.Context, owner client.Object, text *string) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	value, _ := json.Marshal(text) // a string always encodes
	patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%s}}}`, workloadstatus.Annotation, value)
	return client.IgnoreNotFound(c.manager.GetClient().Status().Patch(ctx, owner.DeepCopyObject().(client.Object), client.RawPatch(types.MergePatchType, patch)))
}
