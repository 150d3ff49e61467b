package sizer

import (
	"context"
	"errors"
	"fmt"

	policyv1 "k8s.io/api/policy/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer/internal/pending"
)

// Patcher applies a JSON patch to a pod, or to the named subresource of it if that is not "".
// It returns the API server's error, wrapped or not, so that a refusal can be told from a timeout.
type Patcher func(ctx context.Context, subresource string, patch []byte) error

// Send carries out what [Subject.Decide] decided: it counts the resize against
// the caps, sends it, and then writes the annotations, which a resize cannot carry.
// It does nothing where there is nothing to write, so call it with every decision.
// An eviction goes through [Config.Evict]. The error may be [ErrNoTurn].
//
// A simulation passes a nil patcher, which only counts, and then calls [Decision.Apply] or deletes the pod.
func (s *Sizer) Send(ctx context.Context, d *Decision, patch Patcher) error {
	switch {
	case d.admits:
		return fmt.Errorf("%w: Send takes a decision of Decide; write one of Admit with Patch or Apply", recommender.ErrInvalidValue)
	case d.Action == ActionEvict:
		return s.evict(ctx, d, patch == nil)
	case d.noBoost:
		s.notes.update(d.claim.Workload, func(n *note) { n.noBoost = true })
	}
	if d.claim != nil {
		replaced, err := s.reserve(ctx, d.claim)
		if err != nil {
			return err
		}
		if patch == nil {
			return nil
		}
		// The generation turns down a resize that was worked out from an older spec.
		if err := patch(ctx, "resize", append(d.guards(d.pod.Generation), d.resourcePatch("")...).JSON()); err != nil {
			s.noteFailure(ctx, d, patch, replaced, err)
			return fmt.Errorf("resize: %w", err)
		}
	}
	return d.annotate(ctx, patch, 0)
}

func (s *Sizer) evict(ctx context.Context, d *Decision, onlyCount bool) error {
	if s.config.Evict == nil && !onlyCount {
		return fmt.Errorf("%w: mode auto needs Config.Evict", recommender.ErrInvalidValue)
	}
	replaced, err := s.reserve(ctx, d.claim)
	if err != nil {
		return err
	}
	if !onlyCount {
		eviction := &policyv1.Eviction{ObjectMeta: metav1.ObjectMeta{Namespace: d.pod.Namespace, Name: d.pod.Name}}
		if d.pod.UID != "" {
			eviction.DeleteOptions = metav1.NewPreconditionDeleteOptions(string(d.pod.UID))
		}
		if err = s.config.Evict(ctx, eviction); err != nil {
			err = fmt.Errorf("evict: %w", err)
		}
	}
	if isRefusal(err) {
		s.pending.Replace(&d.claim.Change, replaced)
		return err
	}
	s.notes.update(d.claim.Workload, func(n *note) {
		if rounds := n.rounds(d.starved); isReplacement(d.pod.CreationTimestamp.Time, rounds) {
			rounds.step(d.claim.At, s.config.Brakes.CoolDown)
		}
	})
	return err
}

// reserve counts a change, unless it must wait after all.
func (s *Sizer) reserve(ctx context.Context, claim *pending.Claim) (replaced *pending.Change, err error) {
	cause, err := s.whyWait(ctx, claim)
	if s.paused.Load() {
		cause = CausePaused
	}
	if cause == "" && err == nil {
		var obstacle pending.Obstacle
		replaced, obstacle = s.pending.Reserve(claim)
		cause = obstacleCauses[obstacle]
	}
	if cause != "" {
		return nil, fmt.Errorf("%w: %s", ErrNoTurn, explanations[cause])
	}
	return replaced, err
}

func (d *Decision) annotate(ctx context.Context, patch Patcher, generation int64) error {
	if len(d.Annotations) == 0 || patch == nil {
		return nil
	}
	operations := d.guards(generation)
	if len(d.pod.Annotations) == 0 {
		// Adding the empty object would wipe an annotation that the cache has yet to show.
		operations = append(operations, podspec.NewOperation[*struct{}]("test", "/metadata/annotations", nil))
	}
	if err := patch(ctx, "", append(operations, d.annotationPatch("")...).JSON()); err != nil {
		return fmt.Errorf("write %s: %w", StateAnnotation, err)
	}
	return nil
}

// noteFailure takes the error of a resize.
func (s *Sizer) noteFailure(ctx context.Context, d *Decision, patch Patcher, replaced *pending.Change, err error) {
	if !isRefusal(err) {
		inDoubt := d.claim.Change
		inDoubt.InDoubt = sizesWith(d.pod, d.Containers)
		s.pending.Replace(&d.claim.Change, &inDoubt)
		return
	}
	s.pending.Replace(&d.claim.Change, replaced)
	// A conflict or a rate limit passes by itself.
	if apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) {
		return
	}
	// This fails too if the resize was refused for an old generation. Without the note it is simply sent again.
	refusal := Decision{pod: d.pod, Annotations: map[string]string{StateAnnotation: d.stateIfRefused}}
	_ = refusal.annotate(ctx, patch, d.pod.Generation)
}

// isRefusal reports whether an error shows that nothing was written.
func isRefusal(err error) bool {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return false
	}
	code := answer.Status().Code
	return code >= 400 && code < 500 && code != 408 // a timeout
}

// guards makes a patch fail on another pod of the same name, and on another generation unless that is zero.
func (d *Decision) guards(generation int64) (patch podspec.Patch) {
	if d.pod.UID != "" {
		patch = append(patch, podspec.NewOperation("test", "/metadata/uid", string(d.pod.UID)))
	}
	if generation != 0 {
		patch = append(patch, podspec.NewOperation("test", "/metadata/generation", generation))
	}
	return patch
}
