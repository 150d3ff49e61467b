package controller

import (
	"fmt"
	"log/slog"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/internal/podspec"
	"github.com/podfit/podfit/target/sizer"
)

const reasonNeedsNewPod, reasonRecommended = "NeedsNewPod", "Recommended"

// news is what an event says.
type news struct {
	isWarning    bool
	reason, note string
}

func warning(reason, note string) news { return news{isWarning: true, reason: reason, note: note} }

func resized(d *sizer.Decision) news {
	if d.Has(sizer.CauseReverted) {
		return warning("Reverted", d.String())
	}
	return news{reason: "Resized", note: d.String()}
}

// evicted is not called Evicted, which is a kubelet's reason for a node under pressure.
func evicted(pod *corev1.Pod, d *sizer.Decision) news {
	return news{reason: "EvictedToResize", note: fmt.Sprintf("pod %s: %v", pod.Name, d)}
}

func failed(d *sizer.Decision, err error) news {
	if d.Action == sizer.ActionEvict {
		return warning("EvictionFailed", err.Error())
	}
	return warning("ResizeFailed", err.Error())
}

// standing says why a pod does not get its targets. It is zero for one that is near enough to them.
// Targets alone are news only where there is no status to show them.
func standing(mode sizer.Mode, d *sizer.Decision, summary *podSummary, hasStatus bool) news {
	switch {
	case d.Action == sizer.ActionNewPod:
		return news{slices.ContainsFunc(d.Reasons, isFailure) || d.Has(sizer.CauseUnderProvisioned), reasonNeedsNewPod, d.String()}
	case !summary.outOfRange:
	case d.Advice.Target.Unchangeable != nil:
		return news{reason: reasonRecommended, note: fmt.Sprintf("%v; %v", d.Advice, d.Advice.Target.Unchangeable)}
	case onlyRecommends(mode), d.Has(sizer.CauseNotPlaced):
		if !hasStatus {
			return news{reason: reasonRecommended, note: d.Advice.String()}
		}
	case !d.Has(sizer.CauseInFlight) && !d.Has(sizer.CauseCoolDown): // else the last event was a resize
		return news{reason: "NotResized", note: d.String()}
	}
	return news{}
}

// onlyRecommends is true of a mode that does not take running pods to their targets.
func onlyRecommends(mode sizer.Mode) bool { return mode != sizer.ModeInPlace && mode != sizer.ModeAuto }

// isFailure is true of a reason for a new pod whose container fails until it gets one.
func isFailure(r sizer.Reason) bool {
	return r.Cause == sizer.CauseKillsGoOn || r.Cause == sizer.CauseKilledAgain || r.Cause == sizer.CauseFailsAfterCut
}

// reporter turns what happens into events, counts and log lines.
type reporter struct{ events record.EventRecorder }

// newReporter uses core events. The newer API's recorder drops a note that differs from the one before.
func newReporter(clientset kubernetes.Interface) *reporter {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		// Changing recommendations must not use up the pod's allowance for news of a resize.
		SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: clientset.CoreV1().Events("")})
	return &reporter{broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "podfit"})}
}

func (r *reporter) emit(object client.Object, n news) {
	eventType := corev1.EventTypeNormal
	if n.isWarning {
		eventType = corev1.EventTypeWarning
	}
	r.events.Event(object, eventType, n.reason, n.note)
	kind := "object"
	if _, isPod := object.(*corev1.Pod); isPod {
		kind = "pod"
		podOutcomes.WithLabelValues(n.reason).Inc()
	} else if podspec.Template(object) != nil {
		kind = "workload"
	}
	if n.reason != reasonRecommended && n.reason != "NotResized" {
		slog.Info(n.reason, "namespace", object.GetNamespace(), kind, object.GetName(), "note", n.note)
	}
}
