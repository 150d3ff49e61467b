package sizer

import (
	"context"
	"errors"
	"fmt"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer/internal/podstate"
)

const (
	// ModeAnnotation holds a [Mode]. The workload's counts before the pod's,
	// because it can change without a rollout, and either before the namespace's.
	ModeAnnotation = "podfit.io/mode"
	// PolicyAnnotation holds what [ParsePolicy] reads, and is found in the same way. A namespace's lies under the others.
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

// Settings is what the caller knows of a pod. A zero field leaves its annotation in force.
type Settings struct {
	Mode Mode
	// Policy is laid over the annotation's, and that over the recommender's. It must not be changed afterwards.
	Policy *recommender.Policy
	// Group names the pod's workload, as "Group/NAME" in its namespace, in place of its owner and of [Config.GroupBy].
	Group string
	// Role names the pod's role within its workload, in place of [Config.RoleBy]. Each role has its own history.
	Role string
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
	// given is the settings as the caller stated them.
	given Settings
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
	p := &Subject{Settings: settings, given: settings, sizer: s, pod: pod}
	resolver := s.resolverFor(settings)
	var err error
	p.Target, err = resolver.ResolveIf(ctx, pod, func(workload recommender.Workload) (err error) {
		if p.owner, err = s.ownerOf(ctx, pod, workload); err != nil {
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
// the pod was changed in place. A pod whose labels name another role moves to that.
func (p *Subject) Update(pod *corev1.Pod) {
	p.pod, p.samplers, p.past = pod, p.samplers[:0], nil
	if config := &p.sizer.config; len(config.RoleBy)+len(config.GroupBy) > 0 && !p.isTemplate {
		if moved, err := p.sizer.ResolveWith(context.Background(), pod, p.given); err == nil { // the cluster is a cache
			*p = *moved
		}
	}
}

func namelessIsNotOptedIn(err error) error {
	if errors.Is(err, target.ErrNoWorkload) {
		return fmt.Errorf("%w: %w", ErrNotOptedIn, err)
	}
	return err
}

func (p *Subject) isJob() bool {
	return kinds.IsJob(p.Target.Workload.Kind, string(p.pod.Spec.RestartPolicy))
}

// isPinned reports whether the pod's successor would have to run on the same node.
func (p *Subject) isPinned() bool {
	owners := p.Target.Owners
	return (len(owners) > 0 && ownerKey(p.pod, &owners[0]).Kind == "DaemonSet") || (p.owner.template != nil && p.owner.template.Spec.NodeName != "")
}
