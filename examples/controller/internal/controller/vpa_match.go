package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target"
	"github.com/podfit/podfit/target/sizer"
)

var errUnsupported = errors.New("invalid spec")

// ownersOf returns an object's controller, that one's, and so on up to one whose kind is not cached.
func (a vpaAdapter) ownersOf(ctx context.Context, object client.Object) (owners []recommender.Workload) {
	for object != nil {
		ref := metav1.GetControllerOfNoCopy(object)
		if ref == nil {
			break
		}
		owner := podkey.VPATarget(object.GetNamespace(), ref.APIVersion, ref.Kind, ref.Name)
		if slices.Contains(owners, owner) {
			break
		}
		owners = append(owners, owner)
		object, _ = a.cluster.owner(ctx, owner)
	}
	return owners
}

// podsByOwner has, for any owner, the newest pod of each workload beneath it. An
// operator's resource may own several StatefulSets.
type podsByOwner map[recommender.Workload]map[recommender.Workload]*corev1.Pod

func (a vpaAdapter) newestPods(ctx context.Context, namespace string) (podsByOwner, error) {
	var pods corev1.PodList
	if err := a.cluster.cache.List(ctx, &pods, client.InNamespace(namespace)); err != nil {
		return nil, err
	}
	byOwner := podsByOwner{}
	for i := range pods.Items {
		pod := &pods.Items[i]
		owners := a.ownersOf(ctx, pod)
		for level, owner := range owners {
			workload := owner
			if ownerKinds[owner.Kind] == nil && level > 0 {
				workload = owners[level-1]
			}
			if byOwner[owner] == nil {
				byOwner[owner] = map[recommender.Workload]*corev1.Pod{}
			}
			if known := byOwner[owner][workload]; known == nil || isNewer(pod, known) {
				byOwner[owner][workload] = pod
			}
		}
	}
	return byOwner, nil
}

func isNewer(a, b *corev1.Pod) bool {
	return a.CreationTimestamp.After(b.CreationTimestamp.Time) || a.CreationTimestamp.Equal(&b.CreationTimestamp) && a.Name > b.Name
}

// member is one workload beneath an object's target.
type member struct {
	*sizer.Subject
	spec   *corev1.PodSpec
	advice target.Advice
}

// membersOf goes by the target's template where it has no pod, as a CronJob has none between its runs.
func (a vpaAdapter) membersOf(ctx context.Context, v *vpa, pods map[recommender.Workload]*corev1.Pod) ([]member, error) {
	if err := v.checkPolicies(); err != nil {
		return nil, err
	}
	owner, gone := a.cluster.owner(ctx, v.target)
	switch above := a.ownersOf(ctx, owner); {
	case v.target.Kind == "" || v.target.Name == "":
		return nil, fmt.Errorf("%w: targetRef needs a kind and a name", errUnsupported)
	case gone:
		return nil, fmt.Errorf("%w: the target %s does not exist", errUnsupported, v.target)
	case len(above) > 0 && ownerKinds[above[0].Kind] != nil:
		return nil, fmt.Errorf("%w: targetRef must name %s, which controls %s", errUnsupported, above[0], v.target)
	case len(pods) == 0 && owner == nil:
		return nil, a.checkKind(&v.Spec.TargetRef)
	case len(pods) == 0:
		template := templateOf(v.target.Kind, owner)
		m, err := newMember(&template.Pod.Spec, func(settings sizer.Settings) (*sizer.Subject, error) {
			template.Settings = settings
			return a.sizer.ResolveTemplate(ctx, template)
		})
		if err != nil {
			return nil, err
		}
		return []member{m}, nil
	}
	var members []member
	for _, pod := range pods {
		m, err := newMember(&pod.Spec, func(settings sizer.Settings) (*sizer.Subject, error) { return a.sizer.ResolveWith(ctx, pod, settings) })
		if err != nil {
			return nil, err
		}
		members = append(members, m)
	}
	return members, nil
}

// newMember keeps the workload's policy, but asks for one size, since VPA gives all pods the same.
func newMember(spec *corev1.PodSpec, resolve func(sizer.Settings) (*sizer.Subject, error)) (member, error) {
	subject, err := resolve(sizer.Settings{Mode: sizer.ModeReport})
	if err != nil {
		return member{}, err
	}
	policy := *subject.Policy
	policy.KeyBy = recommender.LevelWorkload
	subject, err = resolve(sizer.Settings{Mode: sizer.ModeReport, Policy: &policy})
	return member{Subject: subject, spec: spec}, err
}

func (m *member) advise(ctx context.Context, now time.Time) error {
	decision, err := m.Decide(ctx, now)
	m.advice = decision.Advice
	return err
}

func (a vpaAdapter) checkKind(ref *metav1.TypeMeta) error {
	_, err := a.manager.GetRESTMapper().RESTMapping(ref.GroupVersionKind().GroupKind())
	if meta.IsNoMatchError(err) {
		return fmt.Errorf("%w: the cluster has no kind %q in %q", errUnsupported, ref.Kind, ref.APIVersion)
	}
	return err
}
