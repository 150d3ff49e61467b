package checkpoint

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/podfit/podfit/internal/quantity"
	"github.com/podfit/podfit/recommender"
)

// Bounds is the resourcePolicy of a VerticalPodAutoscaler, in podfit's terms. The name "*" stands for any other container.
type Bounds []recommender.ContainerPolicy

// For returns a container's own entry, or else the one for all. VPA does not merge the two.
func (b Bounds) For(container string) recommender.ContainerPolicy {
	for _, name := range []string{container, "*"} {
		if i := slices.IndexFunc(b, func(p recommender.ContainerPolicy) bool { return p.Name == name }); i >= 0 {
			return recommender.ContainerPolicy{Name: container, CPU: b[i].CPU, Memory: b[i].Memory}
		}
	}
	return recommender.ContainerPolicy{Name: container}
}

// containerPolicy is an entry of a resourcePolicy as VPA writes it.
type containerPolicy struct {
	ContainerName string             `json:"containerName"`
	Mode          string             `json:"mode"`
	MinAllowed    map[string]*amount `json:"minAllowed"`
	MaxAllowed    map[string]*amount `json:"maxAllowed"`
	// ControlledResources is nil for both, and empty for none.
	ControlledResources []string `json:"controlledResources"`
	ControlledValues    string   `json:"controlledValues"`
}

type amount resource.Quantity

func (a *amount) UnmarshalJSON(text []byte) error {
	if !quantity.Valid(strings.Trim(string(text), `"`)) {
		return fmt.Errorf("the resourcePolicy has %.40s; want a quantity such as 250m or 1.5Gi", text)
	}
	return json.Unmarshal(text, (*resource.Quantity)(a))
}

// quantity returns nil for zero, which to VPA is no bound.
func (a *amount) quantity() *resource.Quantity {
	if q := (*resource.Quantity)(a); q != nil && q.Sign() > 0 {
		return q
	}
	return nil
}

func boundsOf(policies []containerPolicy) (bounds Bounds) {
	for i := range policies {
		p := &policies[i]
		bounds = append(bounds, recommender.ContainerPolicy{Name: p.ContainerName, CPU: p.forResource("cpu"), Memory: p.forResource("memory")})
	}
	return bounds
}

func (p *containerPolicy) forResource(name string) recommender.ResourcePolicy {
	if p.Mode == "Off" || (p.ControlledResources != nil && !slices.Contains(p.ControlledResources, name)) {
		return recommender.ResourcePolicy{Controlled: new(false)}
	}
	policy := recommender.ResourcePolicy{Min: p.MinAllowed[name].quantity(), Max: p.MaxAllowed[name].quantity()}
	if policy.Min != nil && policy.Max != nil && policy.Min.Cmp(*policy.Max) > 0 {
		policy.Min = policy.Max // VPA applies the maximum last.
	}
	if p.ControlledValues == "RequestsOnly" {
		policy.Limit = recommender.LimitKeep
	}
	return policy
}
