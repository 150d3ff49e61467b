package checkpoint

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/internal/kinds"
	"github.com/podfit/podfit/internal/podkey"
	"github.com/podfit/podfit/recommender"
)

const (
	kindVPA        = "VerticalPodAutoscaler"
	kindCheckpoint = "VerticalPodAutoscalerCheckpoint"
	maxNameBytes   = 253
)

// object has at most one field set: none for a kind of no interest.
type object struct {
	checkpoint *Checkpoint
	target     *target
	owned      *owned
}

func decodeObject(from *document.Object) (o object, err error) {
	switch {
	case from.Kind == kindCheckpoint:
		o.checkpoint, err = decodeCheckpoint(from)
	case from.Kind == kindVPA:
		o.target, err = decodeTarget(from)
	case kinds.Is(from.Kind, kinds.Declared):
		o.owned, err = decodeOwned(from)
	case strings.EqualFold(from.Kind, kindCheckpoint) || strings.EqualFold(from.Kind, kindVPA):
		err = fmt.Errorf("the kinds are written %s and %s", kindVPA, kindCheckpoint)
	}
	if err != nil {
		return o, fmt.Errorf("%s %.253s/%.253s: %w", from.Kind, from.Metadata.Namespace, from.Metadata.Name, err)
	}
	return o, nil
}

type vpaName struct{ namespace, name string }

// target is the workload of one VerticalPodAutoscaler.
type target struct {
	vpa      vpaName
	workload recommender.Workload
	bounds   Bounds
}

// decodeTarget returns nil for an object that names no workload.
func decodeTarget(from *document.Object) (*target, error) {
	var vpa struct {
		Spec struct {
			TargetRef      reference `json:"targetRef"`
			ResourcePolicy struct {
				ContainerPolicies []containerPolicy `json:"containerPolicies"`
			} `json:"resourcePolicy"`
		} `json:"spec"`
	}
	if err := json.Unmarshal(from.JSON, &vpa); err != nil {
		return nil, err
	}
	ref := &vpa.Spec.TargetRef
	if ref.Kind == "" || ref.Name == "" {
		return nil, nil
	}
	if err := cmp.Or(checkNames(from), checkName("spec.targetRef.kind", ref.Kind), checkName("spec.targetRef.name", ref.Name)); err != nil {
		return nil, err
	}
	return &target{vpaName{from.Metadata.Namespace, from.Metadata.Name}, ref.in(from.Metadata.Namespace), boundsOf(vpa.Spec.ResourcePolicy.ContainerPolicies)}, nil
}

// reference is a targetRef or an owner reference.
type reference struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Name       string `json:"name"`
}

func (r *reference) in(namespace string) recommender.Workload {
	return podkey.VPATarget(namespace, fmt.Sprintf("%.253s", r.APIVersion), r.Kind, r.Name)
}

func checkNames(from *document.Object) error {
	return cmp.Or(checkName("metadata.namespace", from.Metadata.Namespace), checkName("metadata.name", from.Metadata.Name))
}

func checkName(field, name string) error {
	switch {
	case name == "":
		return fmt.Errorf("%s is missing", field)
	case len(name) > maxNameBytes:
		return fmt.Errorf("%s is over %d bytes long", field, maxNameBytes)
	}
	return nil
}
