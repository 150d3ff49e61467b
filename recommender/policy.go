package recommender

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/resource"
)

// Policy says how to size a workload. The zero value is the default. It holds
// no floats and has a deep copy, so it can sit in a custom resource. Where
// several apply, they combine by [Policy.Over].
type Policy struct {
	// KeyBy is the most specific level at which history is kept and used.
	// Empty means LevelNode.
	KeyBy Level `json:"keyBy,omitempty"`
	// MinHistorySeconds is for how long, to within half an hour, a container must
	// have been observed in any pod before its answers are ready. For a job it is the time
	// that three runs or more have spanned. Zero means seven days, or three runs, until which
	// an answer is ready but [Estimate.RaiseOnly].
	// +kubebuilder:validation:Minimum=0
	MinHistorySeconds int32 `json:"minHistorySeconds,omitempty"`
	// CPU and Memory apply to every container.
	CPU    ResourcePolicy `json:"cpu,omitzero"`
	Memory ResourcePolicy `json:"memory,omitzero"`
	// Containers overrides them by container name, field by field.
	// +listType=map
	// +listMapKey=name
	Containers []ContainerPolicy `json:"containers,omitempty"`
	// PodMinCPU and PodMinMemory are the least that the sized containers of one
	// pod request together. Package fit applies them.
	PodMinCPU    *resource.Quantity `json:"podMinCPU,omitempty"`
	PodMinMemory *resource.Quantity `json:"podMinMemory,omitempty"`
}

// ContainerPolicy is the part of a [Policy] for one container.
type ContainerPolicy struct {
	// +kubebuilder:validation:MinLength=1
	Name   string         `json:"name"`
	CPU    ResourcePolicy `json:"cpu,omitzero"`
	Memory ResourcePolicy `json:"memory,omitzero"`
}

// ResourcePolicy is the part of a [Policy] for CPU or for memory.
type ResourcePolicy struct {
	// Controlled is false to leave the resource alone. Nil means true.
	Controlled *bool `json:"controlled,omitempty"`
	// Min and Max bound the request.
	Min *resource.Quantity `json:"min,omitempty"`
	Max *resource.Quantity `json:"max,omitempty"`
	// MaxNodePercent bounds the request by a share of the node's capacity,
	// from 1 to 100. Zero means 100.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	MaxNodePercent int32 `json:"maxNodePercent,omitempty"`
	// MaxTemplate, if true, bounds the request by the one in the pod's
	// template. Package fit applies it.
	MaxTemplate *bool `json:"maxTemplate,omitempty"`
	// Risk trades slack against overruns. Empty means RiskNormal.
	Risk Risk `json:"risk,omitempty"`
	// Percentile, from 1 to 100, replaces the default estimator with a plain
	// percentile of CPU usage or of daily memory peaks. With a MarginPercent of
	// 15, a Percentile of 90 is the Vertical Pod Autoscaler's rule.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=100
	Percentile int32 `json:"percentile,omitempty"`
	// MarginPercent, from 0 to 1000, is added to what either estimator gives.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	MarginPercent int32 `json:"marginPercent,omitempty"`
	// HPATargetPercent, from 1 to 1000, is the utilisation that a Horizontal Pod
	// Autoscaler aims for. The request then puts a pod's usage in the busy hours at
	// that share, without a margin, so that the two do not chase each other. Zero means no HPA.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=1000
	HPATargetPercent int32 `json:"hpaTargetPercent,omitempty"`
	// Limit is what package fit does with the limit. Empty means LimitAuto.
	Limit LimitMode `json:"limit,omitempty"`
	// LowerLimit says whether LimitRatio and LimitRequest may lower a limit.
	// Nil means true for memory, and false for CPU, where a low limit can keep
	// a container from starting. To hold a Guaranteed pod's class under LimitAuto,
	// a memory limit is lowered only if this is true.
	LowerLimit *bool `json:"lowerLimit,omitempty"`
	// FollowClock, if true, lets the request follow the time of day, for a caller
	// that gives the time. It is for CPU only, and has no effect beside a Percentile or
	// an HPATargetPercent. The hours are learned only from usage that is observed under it.
	FollowClock *bool `json:"followClock,omitempty"`
	// StartupBoost, if true, gives a new pod the CPU that its starts have needed
	// until it is Ready. It is for CPU only. Package sizer applies it.
	StartupBoost *bool `json:"startupBoost,omitempty"`
}

// Level is one of the levels at which history is kept.
// +kubebuilder:validation:Enum=workload;class;node;pod
type Level string

const (
	// LevelWorkload is all the pods of a workload.
	LevelWorkload Level = "workload"
	// LevelClass is its pods on one class of node.
	LevelClass Level = "class"
	// LevelNode is its pods on one node, for DaemonSets and static pods only.
	LevelNode Level = "node"
	// LevelPod is its pods of one name, for StatefulSets only. It is kept only where a policy asks for it.
	LevelPod Level = "pod"
)

// Risk is how readily usage may exceed the request.
// +kubebuilder:validation:Enum=low;normal;high
type Risk string

const (
	// RiskLow reserves more, to run over less often.
	RiskLow Risk = "low"
	// RiskNormal is the default.
	RiskNormal Risk = "normal"
	// RiskHigh reserves less, and runs over more often.
	RiskHigh Risk = "high"
)

// LimitMode is what becomes of a limit when its request changes.
// +kubebuilder:validation:Enum=auto;keep;ratio;request
type LimitMode string

const (
	// LimitAuto keeps the limit, but raises a memory limit after an OOM kill.
	LimitAuto LimitMode = "auto"
	// LimitKeep never changes the limit.
	LimitKeep LimitMode = "keep"
	// LimitRatio keeps the ratio of limit to request.
	LimitRatio LimitMode = "ratio"
	// LimitRequest sets the limit to the request.
	LimitRequest LimitMode = "request"
)

// DeepCopy returns a copy that shares no memory with p.
func (p *Policy) DeepCopy() *Policy {
	if p == nil {
		return nil
	}
	out := new(Policy)
	p.DeepCopyInto(out)
	return out
}

// DeepCopyInto is DeepCopy in the form that generated code calls.
func (p *Policy) DeepCopyInto(out *Policy) {
	*out = *p
	out.PodMinCPU, out.PodMinMemory = copyQuantity(p.PodMinCPU), copyQuantity(p.PodMinMemory)
	out.CPU, out.Memory = p.CPU.deepCopy(), p.Memory.deepCopy()
	out.Containers = slices.Clone(p.Containers)
	for i := range out.Containers {
		own := &out.Containers[i]
		own.CPU, own.Memory = own.CPU.deepCopy(), own.Memory.deepCopy()
	}
}

func (p *ResourcePolicy) deepCopy() ResourcePolicy {
	out := *p
	out.Min, out.Max = copyQuantity(p.Min), copyQuantity(p.Max)
	out.Controlled, out.MaxTemplate, out.LowerLimit = copyBool(p.Controlled), copyBool(p.MaxTemplate), copyBool(p.LowerLimit)
	out.FollowClock, out.StartupBoost = copyBool(p.FollowClock), copyBool(p.StartupBoost)
	return out
}

func copyQuantity(q *resource.Quantity) *resource.Quantity {
	if q == nil {
		return nil
	}
	return new(q.DeepCopy())
}

func copyBool(b *bool) *bool {
	if b == nil {
		return nil
	}
	return new(*b)
}
