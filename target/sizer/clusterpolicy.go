package sizer

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/policyfile"
	"github.com/podfit/podfit/recommender"
)

// ClusterPolicy is a policy file: the mode and policy of a cluster's workloads, under their annotations.
// Make one with [ParseClusterPolicy].
type ClusterPolicy policyfile.File

// ParseClusterPolicy reads the file of the command line's --policy. Its error names the line and the field.
func ParseClusterPolicy(content []byte) (*ClusterPolicy, error) {
	file, err := policyfile.Parse(content)
	return (*ClusterPolicy)(file), err
}

// SetClusterPolicy holds for the pods that are resolved from now on. Nil means none.
func (s *Sizer) SetClusterPolicy(policy *ClusterPolicy) { s.clusterPolicy.Store(policy) }

// clusterSettings is what a [ClusterPolicy] says of one workload.
type clusterSettings struct {
	// named is from the entries that have its name, which count for more than its namespace's annotations. wide is from the rest.
	wide, named Settings
	final       bool
}

func (s *Sizer) clusterSettings(workload recommender.Workload) clusterSettings {
	file := (*policyfile.File)(s.clusterPolicy.Load())
	if file == nil {
		return clusterSettings{}
	}
	c, system := clusterSettings{wide: Settings{Policy: &file.Policy}, final: file.Final}, s.isSystem(workload.Namespace)
	if !system {
		c.wide.Mode = Mode(file.Mode)
	}
	for _, entry := range file.Matching(workload) {
		layer := &c.wide
		if entry.Name != "" {
			layer = &c.named
		}
		if layer.Policy = new(entry.Policy.Over(layer.Policy)); !system || entry.Namespace != "" {
			layer.Mode = cmp.Or(Mode(entry.Mode), layer.Mode)
		}
	}
	return c
}

func (s *Sizer) isSystem(namespace string) bool {
	return strings.HasPrefix(namespace, "kube-") || strings.HasPrefix(namespace, "openshift-") || slices.Contains(s.config.SystemNamespaces, namespace)
}

// within returns a policy whose bounds are nowhere wider than the final ones.
func within(stated, final *recommender.Policy) *recommender.Policy {
	policy := *stated
	policy.CPU, policy.Memory = resourceWithin(stated.CPU, &final.CPU), resourceWithin(stated.Memory, &final.Memory)
	policy.PodMinCPU = clamp(stated.PodMinCPU, final.PodMinCPU, nil)
	policy.PodMinMemory = clamp(stated.PodMinMemory, final.PodMinMemory, nil)
	policy.Containers = nil
	for _, container := range stated.Over(final).Containers {
		own, bounds := stated.ForContainer(container.Name), final.ForContainer(container.Name)
		own.CPU, own.Memory = resourceWithin(own.CPU, &bounds.CPU), resourceWithin(own.Memory, &bounds.Memory)
		policy.Containers = append(policy.Containers, own)
	}
	return &policy
}

func resourceWithin(own recommender.ResourcePolicy, final *recommender.ResourcePolicy) recommender.ResourcePolicy {
	own.Min, own.Max = clamp(cmp.Or(own.Min, final.Min), final.Min, final.Max), clamp(cmp.Or(own.Max, final.Max), final.Min, final.Max)
	if final.MaxNodePercent > 0 {
		own.MaxNodePercent = min(cmp.Or(own.MaxNodePercent, 100), final.MaxNodePercent)
	}
	if isTrue(final.MaxTemplate) {
		own.MaxTemplate = final.MaxTemplate
	}
	return own
}

// clamp takes nil for no value, or for no bound.
func clamp(value, least, most *resource.Quantity) *resource.Quantity {
	// Cmp may write to both of its quantities, which are shared.
	less := func(a, b *resource.Quantity) bool {
		return a != nil && b != nil && new(a.DeepCopy()).Cmp(b.DeepCopy()) < 0
	}
	if less(value, least) {
		return least
	} else if less(most, value) {
		return most
	}
	return value
}
