package fit

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
)

// Reason says why a value differs from its target, or why something was left alone.
type Reason struct {
	Cause Cause
	// Container and Resource are empty for a reason about the whole pod.
	Container string
	Resource  corev1.ResourceName
	// Limit is true if the reason is about the limit, not the request.
	Limit bool
	// Wanted is the value without this cause, and Got the value with it. Either
	// is nil if there is none.
	Wanted, Got *resource.Quantity
}

// String returns a line such as "app: memory request is 512Mi, not 728Mi: a
// request may not exceed its limit".
func (r Reason) String() string {
	subject, what := string(r.Resource), "request"
	if r.Container != "" {
		subject = r.Container + ": " + subject
	}
	if r.Limit {
		what = "limit"
	}
	switch {
	case r.Resource == "":
		return r.Cause.explanation()
	case r.Wanted != nil && r.Got != nil:
		// Quantity.String writes to its receiver.
		subject += fmt.Sprintf(" %s is %s, not %s", what, new(*r.Got), new(*r.Wanted))
	case r.Wanted != nil:
		subject += fmt.Sprintf(" %s is not set to %s", what, new(*r.Wanted))
	case r.Got != nil:
		subject += fmt.Sprintf(" %s is %s", what, new(*r.Got))
	case r.Container != "":
		subject += " is left as it is"
	}
	return subject + ": " + r.Cause.explanation()
}

// Cause is the kind of a [Reason]. Its value suits an event's reason or a metric's label.
type Cause string

// Causes that leave one resource of one container as it is.
const (
	CauseNoData              Cause = "NoData"
	CauseInsufficientData    Cause = "InsufficientData"
	CauseUncontrolled        Cause = "Uncontrolled"
	CauseHeld                Cause = "Held"
	CauseZeroLimit           Cause = "ZeroLimit"
	CauseOutOfRange          Cause = "OutOfRange"
	CauseContainerDown       Cause = "ContainerDown"
	CauseInitContainerResize Cause = "InitContainerResize"
)

// Causes that tell of trouble with one resource of one container.
const (
	CauseResizeMissed       Cause = "ResizeMissed"
	CauseLargeInitContainer Cause = "LargeInitContainer"
)

// Causes that move a value away from its target.
const (
	CauseRounded         Cause = "Rounded"
	CausePolicyMin       Cause = "PolicyMin"
	CausePolicyMax       Cause = "PolicyMax"
	CausePodMin          Cause = "PodMin"
	CauseTemplate        Cause = "Template"
	CauseLimit           Cause = "Limit"
	CauseLimitNotLowered Cause = "LimitNotLowered"
	CauseOOM             Cause = "OOM"
	CauseMemoryNeeded    Cause = "MemoryNeeded"
	CauseMemoryInUse     Cause = "MemoryInUse"
	CauseUsageUnknown    Cause = "UsageUnknown"
	CauseLimitRangeMin   Cause = "LimitRangeMin"
	CauseLimitRangeMax   Cause = "LimitRangeMax"
	CauseLimitRangeRatio Cause = "LimitRangeRatio"
	CauseQuota           Cause = "Quota"
	CausePodResources    Cause = "PodResources"
	CauseNode            Cause = "Node"
	CauseQoS             Cause = "QoS"
	CauseRaiseOnly       Cause = "RaiseOnly"
	CauseCeiling         Cause = "Ceiling"
	CauseStartup         Cause = "Startup"
	CauseFollowsBound    Cause = "FollowsBound"
	CauseWholeCores      Cause = "WholeCores"
	CauseGrowth          Cause = "Growth"
	CauseSetback         Cause = "Setback"
	CauseNewTemplate     Cause = "NewTemplate"
	CauseStartUnseen     Cause = "StartUnseen"
	CauseFieldRef        Cause = "FieldRef"
	CauseMemoryVolume    Cause = "MemoryVolume"
	CauseWithdrawn       Cause = "Withdrawn"
)

// Causes that concern the whole pod.
const (
	CauseStaticPod          Cause = "StaticPod"
	CauseFinished           Cause = "Finished"
	CauseBestEffort         Cause = "BestEffort"
	CauseNotGuaranteed      Cause = "NotGuaranteed"
	CauseTooLargeForNode    Cause = "TooLargeForNode"
	CausePodLevelResize     Cause = "PodLevelResize"
	CauseLimitRangeDefaults Cause = "LimitRangeDefaults"
	CauseResizeUnsupported  Cause = "ResizeUnsupported"
	CauseResizeError        Cause = "ResizeError"
	CauseResizeDeferred     Cause = "ResizeDeferred"
	CauseResizeInfeasible   Cause = "ResizeInfeasible"
	CauseUnsettled          Cause = "Unsettled"
)

var explanations = map[Cause]string{
	CauseNoData:              "there is no history",
	CauseInsufficientData:    "there is too little history",
	CauseUncontrolled:        "the policy does not control it",
	CauseHeld:                "the caller holds it",
	CauseZeroLimit:           "its limit is zero",
	CauseOutOfRange:          "its value is too large to be real",
	CauseContainerDown:       "a resize may not take effect while the container is down",
	CauseInitContainerResize: "an init container changes only in a new pod",
	CauseResizeMissed:        "kills go on after a resize that may not have taken effect",
	CauseLargeInitContainer:  "this init container is not sized, and holds up the pod's total",

	CauseRounded:         "rounded up",
	CausePolicyMin:       "the policy sets a minimum",
	CausePolicyMax:       "the policy sets a maximum",
	CausePodMin:          "the policy sets a minimum for the pod",
	CauseTemplate:        "the policy allows no more than the template requests",
	CauseLimit:           "a request may not exceed its limit",
	CauseLimitNotLowered: "the policy does not allow a lower limit",
	CauseOOM:             "the container ran out of memory",
	CauseMemoryNeeded:    "the container could not live under a lower limit",
	CauseMemoryInUse:     "the limit must stay above the memory in use",
	CauseUsageUnknown:    "the memory in use is not known, so the limit is not lowered",
	CauseLimitRangeMin:   "a LimitRange sets a minimum",
	CauseLimitRangeMax:   "a LimitRange sets a maximum",
	CauseLimitRangeRatio: "a LimitRange bounds the ratio of limit to request",
	CauseQuota:           "a ResourceQuota allows this pod no more",
	CausePodResources:    "the pod-level resources allow no more",
	CauseNode:            "the node has no more room",
	CauseQoS:             "the pod must keep its QoS class",
	CauseRaiseOnly:       "the history is enough to raise it, but not to lower it",
	CauseCeiling:         "the container needs more than its ceiling allows",
	CauseStartup:         "the container needs that much to start",
	CauseFollowsBound:    "the container fills whatever memory it is given",
	CauseWholeCores:      "a Guaranteed container keeps whole cores",
	CauseGrowth:          "the limit stays ahead of what the container has needed",
	CauseSetback:         "a pod failed with less than its template",
	CauseNewTemplate:     "the template has lately changed",
	CauseStartUnseen:     "no start of the container has been seen",
	CauseFieldRef:        "the pod reads this value through resourceFieldRef",
	CauseMemoryVolume:    "a volume in memory needs room",
	CauseWithdrawn:       "the kubelet cannot make this part of the last resize",

	CauseStaticPod:          "a static pod changes only through its manifest on the node",
	CauseFinished:           "the pod has finished or is being deleted",
	CauseBestEffort:         "any request would take the pod out of the BestEffort class",
	CauseNotGuaranteed:      "the pod becomes Burstable instead of Guaranteed",
	CauseTooLargeForNode:    "the pod cannot be made small enough for the node",
	CausePodLevelResize:     "a pod with pod-level resources cannot be resized",
	CauseLimitRangeDefaults: "a resize would add the defaults of a LimitRange that is newer than the pod",
	CauseResizeUnsupported:  "the pod's node cannot resize it",
	CauseResizeError:        "the last resize failed, and the kubelet will try again",
	CauseResizeDeferred:     "the last resize is waiting for room on the node",
	CauseResizeInfeasible:   "the node cannot grant the last resize",
	CauseUnsettled:          "the constraints pull against each other",
}

func (c Cause) explanation() string {
	if text, known := explanations[c]; known {
		return text
	}
	return string(c)
}

// onlyInPlace reports whether a new pod would be free of the cause.
func (c Cause) onlyInPlace() bool {
	switch c {
	case CauseQoS, CauseBestEffort, CausePodLevelResize, CauseLimitRangeDefaults, CauseResizeUnsupported,
		CauseResizeInfeasible, CauseContainerDown, CauseInitContainerResize:
		return true
	default:
		return false
	}
}
