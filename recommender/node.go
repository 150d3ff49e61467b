package recommender

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// Node is where a pod runs or would run. What is not known stays zero.
type Node struct {
	// Name is empty for a node that is not chosen yet, or does not exist.
	Name string
	// Class is shared by nodes on which a container needs the same. Without one, a node is classed by its size.
	Class string
	// ClassLabels is the label keys that defined Class, joined by commas, and
	// empty for the default ones. The same name from other labels is another class.
	ClassLabels string
	// Family is shared by classes of like hardware, such as "gpu" or "arm64", and
	// empty for ordinary ones. A class without history is predicted from its family.
	Family string
	// CPU is the node's capacity in cores.
	CPU float64
	// Memory is the node's capacity in bytes.
	Memory float64
}

// Classifier sorts nodes into classes. The zero value goes by instance type,
// and by size for a node that has none.
type Classifier struct {
	// Labels is the node labels whose values, joined by commas, name the class.
	// A node that has none of them is classed by size.
	Labels []string
}

// Keys returns the label keys that Node asks for to name a class.
func (c Classifier) Keys() []string {
	if len(c.Labels) > 0 {
		return slices.Clone(c.Labels)
	}
	return []string{instanceTypeLabel, betaInstanceTypeLabel}
}

const (
	instanceTypeLabel     = "node.kubernetes.io/instance-type"
	betaInstanceTypeLabel = "beta.kubernetes.io/instance-type"
)

const archLabel = "kubernetes.io/arch"

// gpuLabels are those that NVIDIA's operator, GKE, EKS, Karpenter and AKS put on a node with a GPU.
var gpuLabels = [...]string{
	"nvidia.com/gpu.product", "cloud.google.com/gke-accelerator", "k8s.amazonaws.com/accelerator",
	"karpenter.k8s.aws/instance-gpu-name", "kubernetes.azure.com/accelerator",
}

// FamilyKeys returns the label keys that Node asks for to name a family. A node may lack them all.
func (Classifier) FamilyKeys() []string { return append([]string{archLabel}, gpuLabels[:]...) }

func familyByLabels(label func(key string) string) string {
	for _, key := range gpuLabels {
		if label(key) != "" {
			return "gpu"
		}
	}
	if arch := label(archLabel); arch != "amd64" {
		return arch
	}
	return ""
}

// Node describes a node of the given capacity. label returns the value of one
// of its labels, or "". A nil label stands for a node without any. Class stays
// empty where neither the labels nor the size are known.
func (c Classifier) Node(name string, label func(key string) string, cores, bytes float64) Node {
	node := Node{Name: name, CPU: cores, Memory: bytes}
	if label != nil {
		node.Class, node.ClassLabels = c.classByLabels(label)
		node.Family = familyByLabels(label)
	}
	if node.Class == "" && cores > 0 && bytes > 0 {
		node.Class = classBySize(cores, bytes)
	}
	return node
}

func (c Classifier) classByLabels(label func(key string) string) (class, definedBy string) {
	if len(c.Labels) == 0 || len(c.Labels) == 1 && c.Labels[0] == instanceTypeLabel {
		if class = label(instanceTypeLabel); class == "" {
			class = label(betaInstanceTypeLabel)
		}
		return class, ""
	}
	values := make([]string, len(c.Labels))
	for i, key := range c.Labels {
		values[i] = label(key)
	}
	if strings.Join(values, "") == "" {
		return "", ""
	}
	return strings.Join(values, ","), strings.Join(c.Labels, ",")
}

// classBySize returns a name such as "4cpu-16Gi". Nodes of one type differ by
// some MiB of capacity, so memory is rounded to whole GiB.
func classBySize(cores, bytes float64) string {
	cpu, memory := strconv.FormatFloat(cores, 'f', -1, 64)+"cpu", strconv.FormatFloat(max(1, math.Round(bytes/(1<<30))), 'f', 0, 64)+"Gi"
	switch {
	case bytes == 0:
		return cpu
	case cores == 0:
		return memory
	}
	return cpu + "-" + memory
}
