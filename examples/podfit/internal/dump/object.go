package dump

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	k8sjson "sigs.k8s.io/json"
)

// header is what every object and list begins with.
type header struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	Items []json.RawMessage `json:"items"`
}

// add reads one object or list. The items of a typed list, such as a PodList,
// take their kind from it.
func (o *Objects) add(raw []byte, list header, depth int) error {
	if len(raw) == 0 || raw[0] != '{' {
		return errors.New("it is not a Kubernetes object; want the output of kubectl get -o yaml or -o json")
	}
	var h header
	if err := k8sjson.UnmarshalCaseSensitivePreserveInts(raw, &h); err != nil {
		return err
	}
	h.APIVersion = cmp.Or(h.APIVersion, list.APIVersion)
	h.Kind = cmp.Or(h.Kind, strings.TrimSuffix(list.Kind, "List"))
	switch {
	case h.Kind == "":
		return errors.New("it has no kind; is the file cut short?")
	case !strings.HasSuffix(h.Kind, "List"):
		return o.addObject(raw, &h)
	case depth == maxListDepth:
		return fmt.Errorf("lists are nested more than %d deep", maxListDepth)
	}
	for i, item := range h.Items {
		if err := o.add(item, h, depth+1); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

func (o *Objects) addObject(raw []byte, h *header) error {
	switch h.APIVersion + " " + h.Kind {
	case "v1 Pod":
		return decode(&o.pods, raw, h)
	case "v1 Node":
		return decode(&o.nodes, raw, h)
	case "v1 LimitRange":
		return decode(&o.limitRanges, raw, h)
	case "v1 ResourceQuota":
		return decode(&o.quotas, raw, h)
	case "apps/v1 ReplicaSet", "batch/v1 Job":
		return decode(&o.owners, raw, h)
	}
	switch {
	case h.APIVersion == "":
		return fmt.Errorf("%s %s has no apiVersion", h.Kind, h.Metadata.Name)
	case h.Kind == strings.ToLower(h.Kind):
		return fmt.Errorf("%s %s: a kind is written with capitals, as in ReplicaSet", h.Kind, h.Metadata.Name)
	}
	return nil
}

func decode[T any, P interface {
	*T
	metav1.Object
}](into *map[key]T, raw []byte, h *header) error {
	if h.Metadata.Name == "" {
		return fmt.Errorf("a %s has no name", h.Kind)
	}
	k := key{h.Kind, cmp.Or(h.Metadata.Namespace, metav1.NamespaceDefault), h.Metadata.Name}
	if h.Kind == "Node" {
		k.namespace = ""
	}
	var object T
	if err := unmarshal(raw, &object); err != nil {
		return fmt.Errorf("%s %s: %w", h.Kind, k.name, err)
	}
	P(&object).SetNamespace(k.namespace)
	if *into == nil {
		*into = map[key]T{}
	}
	(*into)[k] = object
	return nil
}
