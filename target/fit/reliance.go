package fit

import (
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/internal/podspec"
)

// reliance is what a pod's spec counts on of one resource of one container.
type reliance struct {
	// read is true for a value that a process is told through resourceFieldRef, and may size itself by.
	read [2]bool
	// volumes is what its volumes in memory can hold. A sample misses what an earlier run wrote there.
	volumes amount
}

func readReliance(spec *corev1.PodSpec, container *corev1.Container, name corev1.ResourceName) (on reliance) {
	for whose, value := range podspec.FieldRefs(spec) {
		if list, resource, _ := strings.Cut(value, "."); whose == container.Name && resource == string(name) {
			on.read[request] = on.read[request] || list == "requests"
			on.read[limit] = on.read[limit] || list == "limits"
		}
	}
	if name == corev1.ResourceMemory {
		on.volumes = amount(podspec.MemoryVolumes(spec, container))
	}
	return on
}

// keepWhatIsReliedOn raises the floors of a container's values.
func (c *containerResource) keepWhatIsReliedOn() {
	if c.relies.read[request] {
		c.requestFloor.raiseTo(c.current[request], CauseFieldRef)
	}
	if c.relies.read[limit] {
		c.limitFloor = bound{unbounded, CauseFieldRef}
	}
	if c.relies.volumes > 0 {
		needed := wholeByte.readableUp(c.target.plus(c.relies.volumes))
		c.requestFloor.raiseTo(min(needed, c.template[request]), CauseMemoryVolume)
		c.limitFloor.raiseTo(min(needed, c.template[limit].or(unbounded)), CauseMemoryVolume)
	}
}
