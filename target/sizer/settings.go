package sizer

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

// readSettings lays each source of a mode and a policy over the wider ones.
func (p *Subject) readSettings(ctx context.Context, workload recommender.Workload) error {
	given := p.Settings
	if given.Policy != nil {
		if err := given.Policy.Validate(); err != nil {
			return err
		}
	}
	namespace, err := p.sizer.namespaceAnnotations(ctx, workload.Namespace)
	if err != nil {
		return err
	}
	cluster := p.sizer.clusterSettings(workload)
	p.Mode = cmp.Or(given.Mode, Mode(p.annotation(ModeAnnotation)), cluster.named.Mode, Mode(namespace[ModeAnnotation]), cluster.wide.Mode)
	if p.Mode == "" || p.Mode == ModeOff {
		return ErrNotOptedIn
	}
	ofNamespace, errOfNamespace := p.sizer.policies.parse(namespace[PolicyAnnotation])
	ofWorkload, errOfWorkload := p.sizer.policies.parse(p.annotation(PolicyAnnotation))
	switch err = policyfile.CheckMode(ModeAnnotation, string(p.Mode)); {
	case err != nil:
	case errOfWorkload != nil:
		err = fmt.Errorf("%s: %w", PolicyAnnotation, errOfWorkload)
	case errOfNamespace != nil:
		err = fmt.Errorf("the namespace's %s: %w", PolicyAnnotation, errOfNamespace)
	}
	if err == nil {
		p.Policy = cmp.Or(p.sizer.config.Recommender.Policy(workload), new(recommender.Policy))
		p.layPolicies(cluster.wide.Policy, ofNamespace, cluster.named.Policy, ofWorkload)
	} else if err = p.useLastGood(ctx, workload, fmt.Errorf("%w: %w", ErrInvalidAnnotation, err)); err != nil {
		return err
	}
	p.layPolicies(given.Policy)
	if cluster.final {
		p.Policy = within(p.Policy, new(cluster.named.Policy.Over(cluster.wide.Policy)))
	}
	if p.invalidSettings == nil {
		p.sizer.notes.update(workload, func(n *note) { n.settings = p.Settings })
	}
	return nil
}

func (p *Subject) annotation(key string) string {
	return cmp.Or(p.owner.meta.Annotations[key], p.pod.Annotations[key])
}

// namespaceAnnotations fails for one that is newer than the cache, since it may have opted out.
func (s *Sizer) namespaceAnnotations(ctx context.Context, name string) (map[string]string, error) {
	if !s.config.ReadNamespaces {
		return nil, nil
	}
	namespace := new(corev1.Namespace)
	err := s.config.Cluster.Get(ctx, "", name, namespace)
	if apierrors.IsNotFound(err) {
		if err = ErrOwnerNotFound; s.config.Partial {
			return nil, nil
		}
	}
	if err != nil {
		return nil, fmt.Errorf("namespace %s: %w", name, err)
	}
	return namespace.Annotations, nil
}

// layPolicies lays each that is not nil over the subject's.
func (p *Subject) layPolicies(policies ...*recommender.Policy) {
	for _, own := range policies {
		if own != nil {
			p.Policy, p.ownPolicy = new(own.Over(p.Policy)), true
		}
	}
}

// useLastGood keeps a typo from taking away what a workload has been given. It returns invalid if it knows no settings.
func (p *Subject) useLastGood(ctx context.Context, workload recommender.Workload, invalid error) error {
	var last Settings
	if p.sizer.config.LastGood != nil {
		last = p.sizer.config.LastGood(ctx, workload)
	}
	if last.Policy == nil {
		last = p.sizer.notes.get(workload).settings
	}
	if last.Policy == nil || !last.Mode.valid() {
		return invalid
	}
	// No more is done than before. Whoever mistyped the mode may have meant to stop changes to running pods.
	if !p.Mode.valid() {
		p.Mode = ModeCreate
	}
	if slices.Index(byReach, p.Mode) > slices.Index(byReach, last.Mode) {
		p.Mode = last.Mode
	}
	p.Policy, p.ownPolicy, p.invalidSettings = last.Policy, true, invalid
	return nil
}

// byReach lists the modes by how far they may take a pod from its template.
var byReach = []Mode{ModeRestore, ModeReport, ModeCreate, ModeInPlace, ModeAuto}

func (m Mode) valid() bool { return slices.Contains(byReach, m) }
