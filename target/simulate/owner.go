package simulate

import (
	"cmp"
	"context"
	"slices"
	"time"

	batchv1 "k8s.io/api/batch/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	// rolloutSteps is over how many steps a release replaces the pods.
	rolloutSteps = 4
	// backoffLimit is how often a Job replaces a pod that failed, by default.
	backoffLimit = 6
)

// owner is a [Workload] during a run, and plays its controller.
type owner struct {
	Workload
	index int
	// slots has an entry for each pod that is wanted now.
	slots []*slot
	// spansBegun and created count the spans and the pods so far.
	spansBegun, created int
	// pods counts those that exist, of which some are on nodes, and some of those ready.
	pods, scheduled, ready int32
	// refusal is admission's last answer, for as long as a pod is missing.
	refusal error

	revisions []*revision
	// latest is the template's revision. Replicas beyond the canaries, if there are any, stay on stable.
	latest, stable *revision
	canaries       int
	// edited means that an [Edit] has changed its annotations.
	edited bool

	// stale means that the owner's objects lag behind, and version counts their updates.
	stale   bool
	version int
	// fullyUsedAt is when its autoscaler last wanted all the replicas.
	fullyUsedAt time.Duration
	// lastSizes is the containers' sizes that were last given on each class of node.
	lastSizes   map[string][]recommender.Resources
	step, total tally
}

// slot is the place of one pod and its successors.
type slot struct {
	replica int
	// pod is nil if it was refused.
	pod *pod
	// until is when the slot goes.
	until time.Duration
	// node is set in a DaemonSet, and revision for a span that names one.
	node     *node
	revision *revision
	// job, runTime and failures are for a CronJob.
	job      *batchv1.Job
	runTime  time.Duration
	failures int
}

// revision is one version of a pod template.
type revision struct {
	number int
	image  string
	sizes  []recommender.Resources
}

func (w *world) addOwner(index int) {
	o := &owner{Workload: w.Workloads[index], index: index, lastSizes: map[string][]recommender.Resources{}}
	o.setMode(w.options.Mode, cmp.Or(o.Mode, w.options.Mode))
	if o.OptInAt > 0 {
		o.Edits, o.Mode = slices.Concat([]Edit{{At: o.OptInAt, Mode: o.Mode}}, o.Edits), sizer.ModeOff
	}
	w.setTemplate(o, "v1", o.templates()[0])
	w.owners = append(w.owners, o)
	if o.Kind == DaemonSet {
		w.daemons = append(w.daemons, o)
	}
}

func (o *owner) setMode(ofRun, own sizer.Mode) {
	if o.Mode = own; ofRun == sizer.ModeOff {
		o.Mode = ofRun
	}
}

func (w *world) setTemplate(o *owner, image string, sizes []recommender.Resources) {
	i := slices.IndexFunc(o.revisions, func(r *revision) bool { return r.image == image && slices.Equal(r.sizes, sizes) })
	if i < 0 {
		i = len(o.revisions)
		o.revisions = append(o.revisions, &revision{number: i + 1, image: image, sizes: sizes})
		if o.Kind == Deployment {
			w.write(o.replicaSetObject(o.revisions[i]))
		}
	}
	o.latest, o.stale = o.revisions[i], true
}

func (o *owner) revisionOf(s *slot) *revision {
	if o.canaries > 0 && s.replica >= o.canaries {
		return o.stable
	}
	return cmp.Or(s.revision, o.latest)
}

func (w *world) reconcileOwners(ctx context.Context) error {
	for _, o := range w.owners {
		w.release(o)
		if err := w.edit(ctx, o); err != nil {
			return err
		}
		w.addSlots(o)
		if err := w.reconcile(ctx, o); err != nil {
			return err
		}
	}
	return nil
}

// release starts the rollouts that are due.
func (w *world) release(o *owner) {
	for ; len(o.Releases) > 0 && o.Releases[0].At < w.to; o.Releases = o.Releases[1:] {
		release := &o.Releases[0]
		if o.canaries == 0 {
			o.stable = o.latest
		}
		o.canaries = release.Canaries
		w.setTemplate(o, cmp.Or(release.Revision, o.latest.image), o.sizesAfter(release, o.latest.sizes))
		for i, s := range o.slots {
			if s.job == nil && s.pod != nil && s.pod.revision != o.revisionOf(s) {
				s.pod.endsAt = min(s.pod.endsAt, w.from+time.Duration(i%rolloutSteps)*w.Step)
			}
		}
	}
}

func (w *world) edit(ctx context.Context, o *owner) error {
	for ; len(o.Edits) > 0 && o.Edits[0].At < w.to; o.Edits = o.Edits[1:] {
		o.setMode(w.options.Mode, cmp.Or(o.Edits[0].Mode, o.Mode))
		o.Policy, o.edited, o.stale = cmp.Or(o.Edits[0].Policy, o.Policy), true, true
		for _, s := range o.slots {
			if s.pod == nil {
				continue
			}
			s.pod.reviewAt = w.from
			if err := w.resolve(ctx, s.pod); err != nil {
				return err
			}
		}
	}
	return nil
}

// addSlots follows the spans or the number of replicas. A DaemonSet's slots come with the nodes.
func (w *world) addSlots(o *owner) {
	for len(o.slots) < o.Replicas {
		o.addSlot(&slot{replica: len(o.slots), until: never})
	}
	for ; o.spansBegun < len(o.Spans) && o.Spans[o.spansBegun].From < w.to; o.spansBegun++ {
		span := &o.Spans[o.spansBegun]
		// Even the shortest lasts for a step.
		s := &slot{replica: o.spansBegun, until: max(span.Until, w.to)}
		if span.Revision != "" {
			w.setTemplate(o, span.Revision, o.latest.sizes)
			s.revision = o.latest
		}
		if o.Kind == CronJob {
			s.until, s.runTime, s.revision = never, span.Until-span.From, o.latest
			s.job = w.jobObject(o, s)
			w.write(s.job)
		}
		o.addSlot(s)
	}
}

func (o *owner) addSlot(s *slot) { o.slots, o.stale = append(o.slots, s), true }

// reconcile deletes the pods whose time is up, and creates those that are missing.
func (w *world) reconcile(ctx context.Context, o *owner) error {
	changed := false
	for _, s := range o.slots {
		if p := s.pod; p != nil && min(p.endsAt, s.until) <= w.from {
			if err := w.endPod(p); err != nil {
				return err
			}
		}
		changed = changed || s.pod == nil
	}
	if !changed && !o.stale {
		return nil
	}
	o.slots = slices.DeleteFunc(o.slots, func(s *slot) bool {
		gone := s.until <= w.from
		if gone && s.job != nil {
			w.cluster.Delete(s.job)
		}
		return gone
	})
	o.stale = true
	w.publishOwner(o)
	for _, s := range o.slots {
		if s.pod == nil {
			if err := w.createPod(ctx, o, s); err != nil {
				return err
			}
		}
	}
	if int(o.pods) == len(o.slots) {
		o.refusal = nil
	}
	o.stale = true
	return nil
}

// endPod deletes a pod at the end of its time. For a Job's, that is its success or its failure.
func (w *world) endPod(p *pod) error {
	if s := p.slot; s.job != nil {
		succeeded := !p.finished() && p.node != nil && w.from >= p.containers[0].startedAt+s.runTime
		if succeeded {
			w.succeed(p)
		} else {
			s.failures++
		}
		if succeeded || s.failures > backoffLimit {
			s.until = w.from
		}
	}
	w.deletePod(p)
	if p.subject == nil {
		return nil
	}
	return p.subject.ObserveStatus()
}
