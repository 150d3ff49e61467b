package checkpoint

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/podfit/podfit/recommender"
)

const (
	kindVPA        = "VerticalPodAutoscaler"
	kindCheckpoint = "VerticalPodAutoscalerCheckpoint"
	maxNameBytes   = 253
)

// decodeFunc decodes one piece of JSON or YAML.
type decodeFunc = func(into any) error

func decodeJSON(data []byte) decodeFunc {
	return func(into any) error { return json.Unmarshal(data, into) }
}

// header is what all kinds share. The rest is decoded once the kind is known.
type header struct {
	Kind     string `json:"kind" yaml:"kind"`
	Metadata struct {
		Namespace string `json:"namespace" yaml:"namespace"`
		Name      string `json:"name" yaml:"name"`
	} `json:"metadata" yaml:"metadata"`
}

func decodeHeader(decode decodeFunc) (header, error) {
	var h header
	if err := decode(&h); err != nil {
		return h, fmt.Errorf("not a Kubernetes object as kubectl prints it with -o json or -o yaml: %w", err)
	}
	if h.Kind == "" {
		return h, errors.New("an object has no kind")
	}
	return h, nil
}

func (h *header) isList() bool {
	return h.Kind == "List" || h.Kind == kindVPA+"List" || h.Kind == kindCheckpoint+"List"
}

// document is a list's items, or one object.
type document []object

func (d *document) UnmarshalJSON(data []byte) error { return d.UnmarshalYAML(decodeJSON(data)) }

func (d *document) UnmarshalYAML(decode decodeFunc) error {
	h, err := decodeHeader(decode)
	if err != nil {
		return err
	}
	if !h.isList() {
		*d = make(document, 1)
		return (*d)[0].UnmarshalYAML(decode)
	}
	var list struct {
		Items []object `json:"items" yaml:"items"`
	}
	err = decode(&list)
	*d = list.Items
	return err
}

// object has at most one field set: none for a kind of no interest.
type object struct {
	checkpoint *Checkpoint
	target     *target
}

func (o *object) UnmarshalJSON(data []byte) error { return o.UnmarshalYAML(decodeJSON(data)) }

func (o *object) UnmarshalYAML(decode decodeFunc) error {
	h, err := decodeHeader(decode)
	switch {
	case err != nil:
		return err
	case h.isList():
		return errors.New("a list holds another list")
	case h.Kind == kindCheckpoint:
		o.checkpoint, err = decodeCheckpoint(&h, decode)
	case h.Kind == kindVPA:
		o.target, err = decodeTarget(&h, decode)
	}
	if err != nil {
		return fmt.Errorf("%s %.253s/%.253s: %w", h.Kind, h.Metadata.Namespace, h.Metadata.Name, err)
	}
	return nil
}

type vpaName struct{ namespace, name string }

// target is the workload of one VerticalPodAutoscaler.
type target struct {
	vpa      vpaName
	workload recommender.Workload
}

// decodeTarget returns nil for an object that names no workload.
func decodeTarget(h *header, decode decodeFunc) (*target, error) {
	var vpa struct {
		Spec struct {
			TargetRef struct {
				APIVersion string `json:"apiVersion" yaml:"apiVersion"`
				Kind       string `json:"kind" yaml:"kind"`
				Name       string `json:"name" yaml:"name"`
			} `json:"targetRef" yaml:"targetRef"`
		} `json:"spec" yaml:"spec"`
	}
	if err := decode(&vpa); err != nil {
		return nil, err
	}
	ref := &vpa.Spec.TargetRef
	if ref.Kind == "" || ref.Name == "" {
		return nil, nil
	}
	if err := cmp.Or(h.checkNames(), checkName("spec.targetRef.kind", ref.Kind), checkName("spec.targetRef.name", ref.Name)); err != nil {
		return nil, err
	}
	// A custom group has a dot. VPA finds a built-in kind whichever group is
	// named, so references such as extensions/v1beta1 are still in use.
	group, _, _ := strings.Cut(fmt.Sprintf("%.253s", ref.APIVersion), "/")
	if !strings.Contains(group, ".") {
		group = ""
	}
	return &target{
		vpa:      vpaName{h.Metadata.Namespace, h.Metadata.Name},
		workload: recommender.NewWorkload(h.Metadata.Namespace, group, ref.Kind, ref.Name),
	}, nil
}

func (h *header) checkNames() error {
	return cmp.Or(checkName("metadata.namespace", h.Metadata.Namespace), checkName("metadata.name", h.Metadata.Name))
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
