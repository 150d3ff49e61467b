package fit

import (
	"encoding/json"
	"strconv"

	corev1 "k8s.io/api/core/v1"
)

func (s side) String() string { return [...]string{"request", "limit"}[s] }

// edit sets one request or limit.
type edit struct {
	container string
	init      bool // whether it is listed under initContainers
	index     int  // in that list
	resource  corev1.ResourceName
	side      side
	unit      unit
	from, to  amount
	// A JSON patch cannot add to an object that is missing.
	noResources, noList bool
}

func (p *problem) newEdit(r *podResource, index int, side side, container string, now *corev1.ResourceRequirements) edit {
	c, inits := &r.containers[index], len(p.pod.Spec.InitContainers)
	e := edit{
		container: container, init: index < inits, index: index,
		resource: r.name, side: side, unit: r.unit, from: c.original[side], to: c.value[side],
		noResources: len(now.Requests)+len(now.Limits)+len(now.Claims) == 0,
		noList:      len(*side.list(now)) == 0,
	}
	if !e.init {
		e.index -= inits
	}
	return e
}

func (s side) list(resources *corev1.ResourceRequirements) *corev1.ResourceList {
	if s == limit {
		return &resources.Limits
	}
	return &resources.Requests
}

func (e *edit) apply(resources *corev1.ResourceRequirements) {
	list := e.side.list(resources)
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[e.resource] = e.unit.quantity(e.to)
}

// Patch returns the changes as a JSON patch (RFC 6902) for the pod or template
// that was fitted, or nil if there are none. A resize's patch fails on another
// pod of the same name.
func (r *Result) Patch() []byte { return r.PatchAt("") }

// PatchAt is Patch for an object that holds the template at the given JSON
// pointer, such as "/spec/template" in a Deployment.
func (r *Result) PatchAt(pointer string) []byte {
	if !r.Changed() {
		return nil
	}
	var operations []operation
	if r.uid != "" {
		operations = append(operations, operation{"test", pointer + "/metadata/uid", quote(string(r.uid))})
	}
	for _, e := range r.edits {
		path := pointer + "/spec/containers/"
		if e.init {
			path = pointer + "/spec/initContainers/"
		}
		path += strconv.Itoa(e.index) + "/resources"
		if e.noResources {
			operations = append(operations, operation{"add", path, json.RawMessage("{}")})
		}
		path += "/" + e.side.String() + "s"
		if e.noList {
			operations = append(operations, operation{"add", path, json.RawMessage("{}")})
		}
		operations = append(operations, operation{"add", path + "/" + string(e.resource), quote(new(e.unit.quantity(e.to)).String())})
	}
	patch, _ := json.Marshal(operations) // strings always encode
	return patch
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

func quote(text string) json.RawMessage {
	quoted, _ := json.Marshal(text) // strings always encode
	return quoted
}
