package sizer

import (
	"encoding/json"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// state is the content of a pod's StateAnnotation.
type state struct {
	Containers map[string]record `json:"containers,omitempty"`
	// ResizedAt is when the last resize was sent, and Restarted whether it restarts a container.
	ResizedAt time.Time `json:"resizedAt,omitzero"`
	Restarted bool      `json:"restarted,omitempty"`
	// ByHandAt is when somebody else was last found to have resized the pod.
	ByHandAt time.Time `json:"byHandAt,omitzero"`
	// Setbacks counts the changes that had to be undone.
	Setbacks int `json:"setbacks,omitempty"`
	// CPU and Memory say until when such a change is not tried again.
	CPU    wait `json:"cpu,omitzero"`
	Memory wait `json:"memory,omitzero"`
	// Restored means that the last resize gave the template's size back.
	Restored bool `json:"restored,omitempty"`
	// Unlabelled means that the pod was admitted before its node had a class label.
	Unlabelled bool `json:"unlabelled,omitempty"`
}

// record is one container's part of a state.
type record struct {
	// Template is what the container had before the sizer changed it, and Given what it should have now.
	Template size `json:"template"`
	Given    size `json:"given"`
	// Previous is what each resource had before its last change, if that is still watched.
	Previous size `json:"previous,omitzero"`
	// Steady is what is left of Given once its start-up boost has ended.
	Steady size `json:"steady,omitzero"`
	// Unproven means that the memory limit was raised after a kill, and that
	// nothing shows yet that the container really has the new one.
	Unproven bool `json:"unproven,omitempty"`
}

func (r *record) boosted() bool { return r.Steady != size{} }

type wait struct {
	NoRiseUntil time.Time `json:"noRiseUntil,omitzero"`
	NoFallUntil time.Time `json:"noFallUntil,omitzero"`
}

func (s *state) wait(k kind) *wait { return [...]*wait{&s.CPU, &s.Memory}[k] }

// readState takes an annotation that cannot be read for none. A resized pod then
// counts as resized by hand, which is the safe side.
func readState(pod *corev1.Pod) (s state) {
	if text := pod.Annotations[StateAnnotation]; text != "" && json.Unmarshal([]byte(text), &s) != nil {
		return state{}
	}
	return s
}

func (s *state) String() string {
	text, _ := json.Marshal(s) // every field encodes
	return string(text)
}

// records returns a record for each container of a pod that exists, where its state may lack some.
func (p *Subject) records(known map[string]record, limitRanges []corev1.LimitRange) map[string]record {
	if known == nil {
		known = map[string]record{}
	}
	untouched := p.pod.Generation == 1 && p.pod.Annotations[CreationAnnotation] == ""
	for container := range podspec.Containers(&p.pod.Spec) {
		if _, found := known[container.Name]; found {
			continue
		}
		has := sizeOf(&container.Resources)
		r := record{Template: has, Given: has}
		// An untouched pod shows its own template, where its owner may have a newer one.
		if p.owner.template != nil && !untouched {
			if original := podspec.Find(p.owner.template, container.Name); original != nil && sizeOf(&original.Resources) != has {
				resources := original.Resources.DeepCopy()
				addDefaults(resources, limitRanges)
				r.Template = sizeOf(resources)
			}
		}
		known[container.Name] = r
	}
	return known
}
