package podkey

import (
	"slices"
	"strings"
)

// GPUFamily is the family of a node that has an accelerator.
const GPUFamily = "gpu"

// acceleratorWords each mark an accelerator, as in nvidia.com/mig-1g.5gb or gpu.intel.com/i915.
var acceleratorWords = []string{"gpu", "nvidia", "tpu", "neuron", "neuroncore", "gaudi"}

// IsAccelerator reports whether an extended resource is a GPU or the like. The name may
// be spelt as kube-state-metrics does, with underscores.
func IsAccelerator(resource string) bool {
	for word := range strings.FieldsFuncSeq(resource, func(r rune) bool { return r == '.' || r == '/' || r == '-' || r == '_' }) {
		if slices.Contains(acceleratorWords, word) {
			return true
		}
	}
	return false
}
