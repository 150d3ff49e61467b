package sizer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

const (
	// ModeAnnotation holds a [Mode]. The workload's counts before the pod's,
	// because it can change without a rollout.
	ModeAnnotation = "podfit.io/mode"
	// PolicyAnnotation holds what [ParsePolicy] reads, and is found in the same way.
	PolicyAnnotation = "podfit.io/policy"
	// CreationAnnotation says in words what [Subject.Admit] changed, and why. A
	// pod has no name then to put an event on.
	CreationAnnotation = "podfit.io/at-creation"
	// StateAnnotation is what the sizer remembers of a pod.
	StateAnnotation = podstate.Annotation
)

// Mode is how much may be done to a workload's pods.
type Mode string

const (
	// ModeOff keeps no history and changes nothing, as does no mode at all.
	ModeOff Mode = "off"
	// ModeReport keeps history, and gives targets and warnings.
	ModeReport Mode = "report"
	// ModeCreate also sizes new pods. It resizes one only if the scheduler cannot
	// place it, to end its start-up boost, or once its node's class is known.
	ModeCreate Mode = "create"
	// ModeInPlace also resizes running pods.
	ModeInPlace Mode = "in-place"
	// ModeAuto also evicts a pod where only a new one can get its size. It needs [Config.Evict].
	ModeAuto Mode = "auto"
	// ModeRestore is ModeReport, but gives running pods their template's size back.
	ModeRestore Mode = "restore"
)

func (m Mode) sizes() bool   { return m == ModeCreate || m.resizes() }
func (m Mode) resizes() bool { return m == ModeInPlace || m == ModeAuto }

// Settings takes the place of the annotations. A zero field leaves its annotation in force.
type Settings struct {
	Mode Mode
	// Policy replaces the recommender's too. It must not be changed afterwards.
	Policy *recommender.Policy
	// Replicas is for an operator that makes an evicted pod again. Without it, mode auto evicts no pod of a custom kind.
	Replicas *Replicas
}

// Replicas counts a workload's pods.
type Replicas struct{ Wanted, Ready int32 }

// Subject is a pod that has opted in. It is not safe for concurrent use.
//
// It may be kept for as long as the pod's node, owner and settings stay the same,
// which makes observing much cheaper; see [Subject.Update].
type Subject struct {
	// Settings is what holds for the pod. Its Policy is not nil, and is shared.
	Settings
	Target target.Target

	sizer *Sizer
	pod   *corev1.Pod
	owner owner
	// ownPolicy is false where the policy is the recommender's, which is cheaper to work under.
	ownPolicy bool
	// invalidSettings is why the last good settings stand in for the annotations, or nil.
	invalidSettings error
	// isTemplate marks a size that has to last for all the pods to come.
	isTemplate bool
	// samplers and past are worked out on demand, and kept until the pod changes.
	samplers    []sampler
	past        *past
	recommender withPolicy
}

// Resolve finds a pod's workload, nodes, mode and policy. The pod's namespace must
// be set, and it is not copied. The error may wrap [ErrNotOptedIn],
// [ErrInvalidAnnotation], [ErrOwnerNotFound] or [ErrNodeNotFound]. At admission
// the last two are worth trying again for a moment, since a cache lags.
func (s *Sizer) Resolve(ctx context.Context, pod *corev1.Pod) (*Subject, error) {
	return s.ResolveWith(ctx, pod, Settings{})
}

// ResolveWith is [Sizer.Resolve] for a caller that has the settings from
// elsewhere, such as its own custom resource.
func (s *Sizer) ResolveWith(ctx context.Context, pod *corev1.Pod, settings Settings) (*Subject, error) {
	p := &Subject{Settings: settings, sizer: s, pod: pod}
	var err error
	p.Target, err = s.resolver.ResolveIf(ctx, pod, func(workload recommender.Workload) (err error) {
		if p.owner, err = s.workloadOwner(ctx, objectOf(workload, pod)); err != nil {
			return err
		}
		if r := settings.Replicas; r != nil {
			p.owner.want, p.owner.have, p.owner.ready, p.owner.replacesPods = r.Wanted, r.Ready, r.Ready, true
		}
		return p.readSettings(ctx, workload)
	})
	if err != nil {
		return nil, namelessIsNotOptedIn(err)
	}
	return p, nil
}

// Update tells a subject that was kept of a newer version of its pod, or that
// the pod was changed in place.
func (p *Subject) Update(pod *corev1.Pod) {
	p.pod, p.samplers, p.past = pod, p.samplers[:0], nil
}

func namelessIsNotOptedIn(err error) error {
	if errors.Is(err, target.ErrNoWorkload) {
		return fmt.Errorf("%w: %w", ErrNotOptedIn, err)
	}
	return err
}

// objectOf returns the object that holds a workload's annotations and template. For
// a group or a role, that is the pod's own StatefulSet or Job, and for a custom kind its ReplicaSet.
func objectOf(workload recommender.Workload, pod *corev1.Pod) recommender.Workload {
	ref := metav1.GetControllerOfNoCopy(pod)
	if ref == nil || workload.Kind == "CronJob" || workload.Kind == "Deployment" || (ref.Kind != "StatefulSet" && ref.Kind != "Job" && ref.Kind != "ReplicaSet") {
		return workload
	}
	group, _, _ := strings.Cut(ref.APIVersion, "/")
	return recommender.NewWorkload(pod.Namespace, group, ref.Kind, ref.Name)
}

func (s *Sizer) workloadOwner(ctx context.Context, workload recommender.Workload) (owner, error) {
	o, err := s.owner(ctx, workload)
	switch {
	case err == nil:
		return o, nil
	case !apierrors.IsNotFound(err):
		return o, fmt.Errorf("%s: %w", workload, err)
	case s.config.Partial:
		return unknownOwner(), nil
	}
	return o, fmt.Errorf("%s: %w", workload, ErrOwnerNotFound)
}

func (p *Subject) annotation(key string) string {
	return cmp.Or(p.owner.meta.Annotations[key], p.pod.Annotations[key])
}

// readSettings falls back on the last good ones, so that a typo does not take away what a workload has been given.
func (p *Subject) readSettings(ctx context.Context, workload recommender.Workload) error {
	given, notes := p.Policy, &p.sizer.notes
	err := p.readAnnotations(workload)
	if err == nil {
		notes.update(workload, func(n *note) { n.settings = p.Settings })
	}
	if !errors.Is(err, ErrInvalidAnnotation) {
		return err
	}
	var last Settings
	if p.sizer.config.LastGood != nil {
		last = p.sizer.config.LastGood(ctx, workload)
	}
	if last.Policy == nil {
		last = notes.get(workload).settings
	}
	if last.Policy == nil || !last.Mode.valid() {
		return err
	}
	// No more is done than before. Whoever mistyped the mode may have meant to stop changes to running pods.
	if !p.Mode.valid() {
		p.Mode = ModeCreate
	}
	if slices.Index(byReach, p.Mode) > slices.Index(byReach, last.Mode) {
		p.Mode = last.Mode
	}
	p.Policy, p.ownPolicy, p.invalidSettings = cmp.Or(given, last.Policy), true, err
	return nil
}

// byReach lists the modes by how far they may take a pod from its template.
var byReach = []Mode{ModeRestore, ModeReport, ModeCreate, ModeInPlace, ModeAuto}

func (m Mode) valid() bool { return slices.Contains(byReach, m) }

func (p *Subject) readAnnotations(workload recommender.Workload) error {
	switch p.Mode = cmp.Or(p.Mode, Mode(p.annotation(ModeAnnotation))); {
	case p.Mode == "" || p.Mode == ModeOff:
		return ErrNotOptedIn
	case !p.Mode.valid():
		return fmt.Errorf("%w: %s is %.40q, want report, create, in-place, auto, restore or off", ErrInvalidAnnotation, ModeAnnotation, p.Mode)
	}
	if p.Policy != nil {
		p.ownPolicy = true
		return p.Policy.Validate()
	}
	if p.Policy = p.sizer.config.Recommender.Policy(workload); p.Policy == nil {
		p.Policy = new(recommender.Policy)
	}
	if text := p.annotation(PolicyAnnotation); text != "" {
		own, err := p.sizer.policies.parse(text, p.Policy)
		if err != nil {
			return fmt.Errorf("%w: %s: %w", ErrInvalidAnnotation, PolicyAnnotation, err)
		}
		p.Policy, p.ownPolicy = own, true
	}
	return nil
}

// isPinned reports whether the pod's successor would have to run on the same node.
func (p *Subject) isPinned() bool {
	return p.Target.Workload.Kind == "DaemonSet" || (p.owner.template != nil && p.owner.template.Spec.NodeName != "")
}
