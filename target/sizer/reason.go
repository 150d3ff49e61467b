package sizer

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
)

// Reason says why the sizer does something to a pod, or does not.
type Reason struct {
	Cause Cause
	// Container and Resource are empty for a reason about the whole pod or container.
	Container string
	Resource  corev1.ResourceName
	// Object names the autoscaler, for CauseAutoscaler.
	Object string
}

// String returns a line such as "app: cpu: the pod was resized a short while ago".
func (r Reason) String() string {
	parts := []string{r.Container, string(r.Resource), strings.TrimSpace(explanations[r.Cause] + " " + r.Object)}
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ": ")
}

// Cause is the kind of a [Reason]. Its value suits an event's reason or a metric's label.
type Cause string

// Causes that leave a pod as it is, with no change waiting.
const (
	CauseMode       Cause = "Mode"
	CausePaused     Cause = "Paused"
	CauseKueue      Cause = "Kueue"
	CauseStaticPod  Cause = "StaticPod"
	CauseFinished   Cause = "Finished"
	CauseNotPlaced  Cause = "NotPlaced"
	CauseNearEnough Cause = "NearEnough"
	CauseRaiseOnly  Cause = "RaiseOnly"
	CauseAutoscaler Cause = "Autoscaler"
	CauseRefused    Cause = "Refused"
)

// Causes that hold a change back, wholly or in part.
const (
	CauseContainerDown    Cause = "ContainerDown"
	CauseStarting         Cause = "Starting"
	CauseCoolDown         Cause = "CoolDown"
	CauseLargestStep      Cause = "LargestStep"
	CauseInFlight         Cause = "InFlight"
	CauseWorkloadCap      Cause = "WorkloadCap"
	CauseClusterCap       Cause = "ClusterCap"
	CauseRestartUnderWay  Cause = "RestartUnderWay"
	CauseDisruptionBudget Cause = "DisruptionBudget"
	CauseNotWorthRestart  Cause = "NotWorthRestart"
	CauseResizedByHand    Cause = "ResizedByHand"
	CauseSetback          Cause = "Setback"
)

// Causes of a change other than to the targets.
const (
	CauseBoost         Cause = "Boost"
	CauseBoostEnded    Cause = "BoostEnded"
	CauseReverted      Cause = "Reverted"
	CauseWithdrawn     Cause = "Withdrawn"
	CauseRestored      Cause = "Restored"
	CauseNodeLabelled  Cause = "NodeLabelled"
	CauseUnschedulable Cause = "Unschedulable"
)

// Causes of an [ActionNewPod].
const (
	CauseNotInPlace       Cause = "NotInPlace"
	CauseKillsGoOn        Cause = "KillsGoOn"
	CauseKilledAgain      Cause = "KilledAgain"
	CauseFailsAfterCut    Cause = "FailsAfterCut"
	CauseUnderProvisioned Cause = "UnderProvisioned"
)

// Causes that keep a pod from being evicted in mode auto, beside those that hold a restart back.
const (
	CauseDoNotDisrupt    Cause = "DoNotDisrupt"
	CauseNotReplaceable  Cause = "NotReplaceable"
	CauseOnlyReadyPod    Cause = "OnlyReadyPod"
	CauseOthersNotReady  Cause = "OthersNotReady"
	CauseNoRoomForNewPod Cause = "NoRoomForNewPod"
	CauseNodeHasIdleCPU  Cause = "NodeHasIdleCPU"
	CauseReplacedLately  Cause = "ReplacedLately"
)

var explanations = map[Cause]string{
	CauseMode:       "the mode allows no change",
	CausePaused:     "all changes are paused",
	CauseKueue:      "Kueue manages the pod, so it is never resized or raised",
	CauseStaticPod:  "a static pod changes only through its manifest on the node",
	CauseFinished:   "the pod has finished or is being deleted",
	CauseNotPlaced:  "the scheduler has yet to place the pod",
	CauseNearEnough: "near enough",
	CauseRaiseOnly:  "the history is enough to raise it, but not to lower it",
	CauseAutoscaler: "another request would change the replicas of the HorizontalPodAutoscaler",
	CauseRefused:    "the API server refused the workload's sized pods",

	CauseContainerDown:    "a container that is not running is never resized",
	CauseStarting:         "nothing is taken from a pod that is not ready",
	CauseCoolDown:         "the pod was resized a short while ago",
	CauseLargestStep:      "the change is made in several steps",
	CauseInFlight:         "the last resize does not show yet",
	CauseWorkloadCap:      "other pods of the workload are being resized",
	CauseClusterCap:       "too many pods of the cluster are being resized",
	CauseRestartUnderWay:  "another pod is restarting or being replaced",
	CauseDisruptionBudget: "a disruption budget allows no restart or eviction now",
	CauseNotWorthRestart:  "a container is restarted only to give it more, never to shrink it",
	CauseResizedByHand:    "somebody else has resized the pod",
	CauseSetback:          "such a change failed lately",

	CauseBoost:         "boosted until the pod is ready",
	CauseBoostEnded:    "the pod is ready, and gives its boost back",
	CauseReverted:      "a failure followed a cut, which is undone",
	CauseWithdrawn:     "the node cannot carry out this part of the last resize, which is withdrawn",
	CauseRestored:      "the pod gets its template's size back",
	CauseNodeLabelled:  "the pod was sized before its node's class was known",
	CauseUnschedulable: "the scheduler cannot place the pod",

	CauseNotInPlace:       "only a new pod can get this size",
	CauseKillsGoOn:        "it is killed over and over, and a new pod would get more memory",
	CauseKilledAgain:      "it was killed again after its limit was raised, so the resize may not have reached it",
	CauseFailsAfterCut:    "it keeps failing with less than its template gives, and a new pod would get more",
	CauseUnderProvisioned: "it has less than it needs",

	CauseDoNotDisrupt:    "the pod is marked not to be disrupted",
	CauseNotReplaceable:  "only the pods of a Deployment, ReplicaSet, StatefulSet or DaemonSet are evicted",
	CauseOnlyReadyPod:    "a workload's only ready pod is never evicted",
	CauseOthersNotReady:  "other pods of the workload are not ready",
	CauseNodeHasIdleCPU:  "its node has idle CPU, which it can use meanwhile",
	CauseNoRoomForNewPod: "a new pod would find no room on this node, and has no priority to preempt",
	CauseReplacedLately:  "the pod is too new to be replaced",
}
