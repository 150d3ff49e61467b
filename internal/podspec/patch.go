package podspec

import (
	"encoding/json"
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Change gives one container other resources.
type Change struct {
	Container string
	From, To  corev1.ResourceRequirements
	// list and index are the container's place in the spec.
	list  string
	index int
}

// NewChange takes the container's place in the order of [Containers].
func NewChange(spec *corev1.PodSpec, index int, to corev1.ResourceRequirements) Change {
	list, containers := "initContainers", spec.InitContainers
	if index >= len(containers) {
		list, containers, index = "containers", spec.Containers, index-len(containers)
	}
	return Change{containers[index].Name, containers[index].Resources, to, list, index}
}

// Apply writes the change into the spec that it was made for, or a copy.
func (c *Change) Apply(spec *corev1.PodSpec) {
	if container := Find(spec, c.Container); container != nil {
		container.Resources = *c.To.DeepCopy()
	}
}

// Describe returns a phrase such as "app: cpu request none -> 20m" for each value that changes.
func (c *Change) Describe() (phrases []string) {
	from, to := SizeOf(&c.From), SizeOf(&c.To)
	for r := range Resources {
		text := func(a Amount) string {
			if a == 0 {
				return "none"
			}
			return r.Quantity(a).String()
		}
		describe := func(side string, from, to Amount) {
			if from != to {
				phrases = append(phrases, fmt.Sprintf("%s: %s %s %s -> %s", c.Container, r.Name(), side, text(from), text(to)))
			}
		}
		describe("request", from[r].Request, to[r].Request)
		describe("limit", from[r].Limit, to[r].Limit)
	}
	return phrases
}

// Patch is a JSON patch (RFC 6902).
type Patch []Operation

// Operation is one step of a [Patch].
type Operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

// NewOperation encodes the value. An empty struct gives an empty object, and a nil pointer null.
func NewOperation[T string | int64 | struct{} | *struct{} | resource.Quantity](op, path string, value T) Operation {
	raw, _ := json.Marshal(value) // these types always encode
	return Operation{op, path, raw}
}

// Patch returns the change for the pod or template at the given JSON pointer.
func (c *Change) Patch(pointer string) (patch Patch) {
	path := fmt.Sprintf("%s/spec/%s/%d/resources", pointer, c.list, c.index)
	// A JSON patch cannot add to an object that is missing.
	if len(c.From.Requests)+len(c.From.Limits)+len(c.From.Claims) == 0 {
		patch = append(patch, NewOperation("add", path, struct{}{}))
	}
	return patch.setList(path+"/requests", c.From.Requests, c.To.Requests).setList(path+"/limits", c.From.Limits, c.To.Limits)
}

func (p Patch) setList(path string, from, to corev1.ResourceList) Patch {
	if len(from) == 0 && len(to) > 0 {
		p = append(p, NewOperation("add", path, struct{}{}))
	}
	for r := range Resources {
		_, had := from[r.Name()]
		switch value, has := to[r.Name()]; {
		case has && (!had || r.In(from) != r.In(to)):
			p = append(p, NewOperation("add", path+"/"+string(r.Name()), value))
		case had && !has:
			p = append(p, Operation{Op: "remove", Path: path + "/" + string(r.Name())})
		}
	}
	return p
}

// JSON returns nil for an empty patch.
func (p Patch) JSON() []byte {
	if len(p) == 0 {
		return nil
	}
	text, _ := json.Marshal(p) // strings and valid JSON always encode
	return text
}
