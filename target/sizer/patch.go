package sizer

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// Patch returns what [Subject.Admit] decided as a JSON patch (RFC 6902), annotations
// included, or nil if there is nothing to write. For a pod that exists, use [Sizer.Send].
func (d *Decision) Patch() []byte { return d.PatchAt("") }

// PatchAt is Patch for an object that holds the template at the given JSON
// pointer, such as "/spec/template" in a Job.
func (d *Decision) PatchAt(pointer string) []byte {
	return encode(append(d.resourceOperations(pointer), d.annotationOperations(pointer)...))
}

// Patcher applies a JSON patch to a pod, or to the named subresource of it if that is not "".
// It returns the API server's error, wrapped or not, so that a refusal can be told from a timeout.
type Patcher func(ctx context.Context, subresource string, patch []byte) error

// Send carries out what [Subject.Decide] decided: it counts the resize against
// the caps, sends it, and then writes the annotations, which a resize cannot carry.
// It does nothing where there is nothing to write, so call it with every decision.
// The error may be [ErrNoTurn].
//
// A simulation passes a nil patcher, which only counts, and then calls [Decision.Apply].
func (s *Sizer) Send(ctx context.Context, d *Decision, patch Patcher) error {
	if d.flight != nil {
		if err := s.takeOff(ctx, d.flight); err != nil {
			return err
		}
	}
	if patch == nil {
		return nil
	}
	if d.flight != nil {
		// The generation turns down a resize that was worked out from an older spec.
		operations := d.guards(d.pod.Generation)
		if err := patch(ctx, "resize", encode(append(operations, d.resourceOperations("")...))); err != nil {
			s.noteFailure(ctx, d, patch, err)
			return fmt.Errorf("resize: %w", err)
		}
	}
	return d.annotate(ctx, patch, 0)
}

func (d *Decision) annotate(ctx context.Context, patch Patcher, generation int64) error {
	if len(d.Annotations) == 0 {
		return nil
	}
	operations := d.guards(generation)
	if len(d.pod.Annotations) == 0 {
		// Adding the empty object would wipe an annotation that the cache has yet to show.
		operations = append(operations, operation{"test", "/metadata/annotations", json.RawMessage("null")})
	}
	if err := patch(ctx, "", encode(append(operations, d.annotationOperations("")...))); err != nil {
		return fmt.Errorf("write %s: %w", StateAnnotation, err)
	}
	return nil
}

// noteFailure takes the error of a resize.
func (s *Sizer) noteFailure(ctx context.Context, d *Decision, patch Patcher, err error) {
	if !isRefusal(err) {
		s.flights.markUnconfirmed(d.flight, d.Containers)
		return
	}
	s.flights.cancel(d.flight)
	// A conflict or a rate limit passes by itself.
	if d.stateIfRefused == "" || apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) {
		return
	}
	// This fails too if the resize was refused for an old generation. Without the note it is simply sent again.
	note := Decision{pod: d.pod, Annotations: map[string]string{StateAnnotation: d.stateIfRefused}}
	_ = note.annotate(ctx, patch, d.pod.Generation)
}

// isRefusal reports whether an error shows that nothing was written.
func isRefusal(err error) bool {
	var answer apierrors.APIStatus
	if !errors.As(err, &answer) {
		return false
	}
	code := answer.Status().Code
	return code >= 400 && code < 500 && code != 408 // a timeout
}

type operation struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value"`
}

func newOperation[T string | int64 | struct{} | corev1.ResourceList](op, path string, value T) operation {
	raw, _ := json.Marshal(value) // these types always encode
	return operation{op, path, raw}
}

func encode(operations []operation) []byte {
	if len(operations) == 0 {
		return nil
	}
	patch, _ := json.Marshal(operations) // strings and valid JSON always encode
	return patch
}

// guards makes a patch fail on another pod of the same name, and on another generation unless that is zero.
func (d *Decision) guards(generation int64) (operations []operation) {
	if d.pod.UID != "" {
		operations = append(operations, newOperation("test", "/metadata/uid", string(d.pod.UID)))
	}
	if generation != 0 {
		operations = append(operations, newOperation("test", "/metadata/generation", generation))
	}
	return operations
}

func (d *Decision) resourceOperations(pointer string) (operations []operation) {
	for c := range changes(d.pod, d.Containers) {
		list, index := "initContainers", c.index
		if inits := len(d.pod.Spec.InitContainers); index >= inits {
			list, index = "containers", index-inits
		}
		path := fmt.Sprintf("%s/spec/%s/%d/resources", pointer, list, index)
		from, to := &c.container.Resources, &d.Containers[c.index].Resources
		if len(from.Requests)+len(from.Limits)+len(from.Claims) == 0 {
			operations = append(operations, newOperation("add", path, struct{}{}))
		}
		if len(from.Requests)+len(to.Requests) > 0 {
			operations = append(operations, newOperation("add", path+"/requests", to.Requests))
		}
		if len(from.Limits)+len(to.Limits) > 0 {
			operations = append(operations, newOperation("add", path+"/limits", to.Limits))
		}
	}
	return operations
}

func (d *Decision) annotationOperations(pointer string) (operations []operation) {
	if len(d.Annotations) == 0 {
		return nil
	}
	path := pointer + "/metadata"
	if pointer != "" && d.pod.Name == "" && len(d.pod.Labels)+len(d.pod.Annotations) == 0 {
		operations = append(operations, newOperation("add", path, struct{}{}))
	}
	if len(d.pod.Annotations) == 0 {
		operations = append(operations, newOperation("add", path+"/annotations", struct{}{}))
	}
	annotations := d.allAnnotations()
	for _, key := range slices.Sorted(maps.Keys(annotations)) {
		operations = append(operations, newOperation("add", path+"/annotations/"+strings.ReplaceAll(key, "/", "~1"), annotations[key]))
	}
	return operations
}
