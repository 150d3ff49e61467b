package sizer

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/fit"
)

// state is the content of a pod's StateAnnotation.
type state struct {
	Containers map[string]record
	// ResizedAt is when the last resize was sent.
	ResizedAt time.Time
	// Restarting means that a resize restarts a container, and that the pod has not been seen back from that.
	Restarting bool
	// ByHandAt is when somebody else was last found to have resized the pod.
	ByHandAt time.Time
	// RevertRefusedAt and BoostEndRefusedAt are when the API server last refused such a
	// resize. They are apart so that a boost that cannot end delays no revert.
	RevertRefusedAt, BoostEndRefusedAt time.Time
	// Setbacks counts the changes that had to be undone.
	Setbacks int
	// CPU and Memory say until when such a change is not tried again.
	CPU    wait
	Memory wait
	// Restored means that the last resize gave the template's size back.
	Restored bool
	// Unlabelled means that the pod was admitted before its node had a class label.
	Unlabelled bool
}

// record is one container's part of a state.
type record struct {
	// Template is what the container had before the sizer changed it, and Given what it should have now.
	Template size
	Given    size
	// ZeroRequest marks a template's request that is written as 0, and so gets no default.
	ZeroRequest [kinds]bool
	// Previous is what each resource had before its last change, if that is still watched.
	Previous size
	// ChangedAt is when that change was sent. It is zero for one made at the pod's creation.
	ChangedAt [kinds]time.Time
	// Steady is what is left of Given once its start-up boost has ended.
	Steady size
	// Unproven means that the memory limit was raised after a kill, and that
	// nothing shows yet that the container really has the new one.
	Unproven bool
}

// newRecord takes a container's resources for its template's.
func newRecord(resources *corev1.ResourceRequirements) record {
	r := record{Template: sizeOf(resources)}
	r.Given = r.Template
	for k := range kinds {
		if r.Template[k].request == 0 {
			_, r.ZeroRequest[k] = resources.Requests[k.name()]
		}
	}
	return r
}

// template returns a container as it was before the sizer changed it.
func (r *record) template(name string, has *corev1.ResourceRequirements) fit.Container {
	c := r.Template.onto(name, has)
	for k := range kinds {
		// onto has made a list of its own wherever a value went to zero.
		if r.Template[k].limit == 0 && k.in(has.Limits) > 0 {
			delete(c.Resources.Limits, k.name())
		}
		if r.Template[k].request == 0 && k.in(has.Requests) > 0 && !r.ZeroRequest[k] {
			delete(c.Resources.Requests, k.name())
		}
	}
	return c
}

func (r *record) boosted() bool { return r.Steady != size{} }

// set takes a resource's new value. The boost ends with any change of CPU, since
// giving it back would undo that change.
func (r *record) set(k kind, to pair) {
	r.Given[k] = to
	if k == cpu && r.boosted() {
		r.Steady = size{}
		r.stopWatching(cpu)
	}
}

// stopWatching keeps a resource's last change from being undone.
func (r *record) stopWatching(k kind) {
	r.Previous[k], r.ChangedAt[k] = pair{}, time.Time{}
	r.Unproven = r.Unproven && k != memory
}

type wait struct {
	NoRiseUntil time.Time
	NoFallUntil time.Time
}

func (s *state) wait(k kind) *wait { return [...]*wait{&s.CPU, &s.Memory}[k] }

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
		r := newRecord(&container.Resources)
		// An untouched pod shows its own template, where its owner may have a newer one.
		if p.owner.template != nil && !untouched {
			if original := podspec.Find(p.owner.template, container.Name); original != nil && sizeOf(&original.Resources) != r.Given {
				r.Template = sizeOf(new(withDefaults(original.Resources, limitRanges)))
			}
		}
		known[container.Name] = r
	}
	return known
}
