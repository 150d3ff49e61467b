package controller

import (
	"cmp"
	"fmt"
	"log/slog"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/fit"
	"github.com/podfit/podfit/target/sizer"
)

const reasonNeedsNewPod = "NeedsNewPod"

// news is what an event says.
type news struct {
	isWarning    bool
	reason, note string
	// gist is the note without the numbers, which drift. Empty means the whole note.
	gist string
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

// standing says why a pod stays as it is.
func standing(mode sizer.Mode, d *sizer.Decision) news {
	n := news{reason: "NotResized", note: d.String(), gist: fmt.Sprint(d.Reasons)}
	for _, constraint := range d.Constraints {
		if constraint.Cause != fit.CauseRounded {
			n.gist += fmt.Sprint(constraint.Cause, constraint.Container, constraint.Resource)
		}
	}
	switch {
	case d.Action == sizer.ActionNewPod:
		n.reason, n.isWarning = reasonNeedsNewPod, slices.ContainsFunc(d.Reasons, isFailure) || d.Has(sizer.CauseUnderProvisioned)
	case d.Advice.Target.Unchangeable != nil:
		n.reason, n.note = "Recommended", fmt.Sprintf("%v; %v", d.Advice, d.Advice.Target.Unchangeable)
	case mode == sizer.ModeReport, d.Has(sizer.CauseMode), d.Has(sizer.CauseNotPlaced):
		n.reason, n.note, n.gist = "Recommended", d.Advice.String(), "targets"
	}
	return n
}

// isFailure is true of a reason for a new pod whose container fails until it gets one.
func isFailure(r sizer.Reason) bool {
	return r.Cause == sizer.CauseKillsGoOn || r.Cause == sizer.CauseKilledAgain || r.Cause == sizer.CauseFailsAfterCut
}

// reporter turns what happens into events, counts and log lines. Only emit is safe for concurrent use.
type reporter struct {
	events record.EventRecorder
	told   map[client.ObjectKey]told
}

// told is what the latest events of a pod have said.
type told struct {
	uid          types.UID
	reason, gist string
	targets      []float64
	warnings     []sizer.Warning
}

// newReporter uses core events. The newer API's recorder drops a note that differs from the one before.
func newReporter(clientset kubernetes.Interface) *reporter {
	broadcaster := record.NewBroadcaster(record.WithCorrelatorOptions(record.CorrelatorOptions{
		// Changing recommendations must not use up the pod's allowance for news of a resize.
		SpamKeyFunc: func(e *corev1.Event) string { return string(e.InvolvedObject.UID) + e.Reason },
	}))
	broadcaster.StartRecordingToSink(&typedcorev1.EventSinkImpl{Interface: clientset.CoreV1().Events("")})
	return &reporter{broadcaster.NewRecorder(scheme.Scheme, corev1.EventSource{Component: "podfit"}), map[client.ObjectKey]told{}}
}

func (r *reporter) emit(object client.Object, n news) {
	eventType := corev1.EventTypeNormal
	if n.isWarning {
		eventType = corev1.EventTypeWarning
	}
	r.events.Event(object, eventType, n.reason, n.note)
	if _, isPod := object.(*corev1.Pod); !isPod {
		slog.Info(n.reason, "namespace", object.GetNamespace(), "workload", object.GetName(), "note", n.note)
		return
	}
	podOutcomes.WithLabelValues(n.reason).Inc()
	if n.reason != "Recommended" && n.reason != "NotResized" {
		slog.Info(n.reason, "namespace", object.GetNamespace(), "pod", object.GetName(), "note", n.note)
	}
}

// update emits only what has changed. A target has changed once the one that was
// told is no longer near enough. The decision may be nil.
func (r *reporter) update(pod *corev1.Pod, d *sizer.Decision, n news) {
	if d == nil {
		d = new(sizer.Decision)
	}
	key := client.ObjectKeyFromObject(pod)
	last := r.told[key]
	if last.uid != pod.UID {
		last = told{}
	}
	for _, w := range d.Warnings {
		if !slices.Contains(last.warnings, w) {
			r.emit(pod, warning(string(w.Kind), w.String()))
		}
	}
	if last.reason == n.reason && last.gist == cmp.Or(n.gist, n.note) && slices.EqualFunc(last.targets, estimates(d), nearEnough) {
		last.warnings = d.Warnings
		r.told[key] = last
		return
	}
	r.emit(pod, n)
	r.remember(pod, d, n)
}

// remember takes the news as told.
func (r *reporter) remember(pod *corev1.Pod, d *sizer.Decision, n news) {
	t := told{uid: pod.UID, reason: n.reason, gist: cmp.Or(n.gist, n.note), warnings: d.Warnings}
	for _, e := range estimates(d) {
		t.targets = append(t.targets, readyTarget(e))
	}
	r.told[client.ObjectKeyFromObject(pod)] = t
}

func (r *reporter) knows(pod *corev1.Pod) bool {
	return r.told[client.ObjectKeyFromObject(pod)].uid == pod.UID
}

func (r *reporter) forget(pod client.ObjectKey) { delete(r.told, pod) }

func estimates(d *sizer.Decision) (all []*recommender.Estimate) {
	for i := range d.Advice.Containers {
		all = append(all, &d.Advice.Containers[i].CPU, &d.Advice.Containers[i].Memory)
	}
	return all
}

func readyTarget(e *recommender.Estimate) float64 {
	if e.Status != recommender.StatusReady {
		return 0
	}
	return e.Target
}

func nearEnough(told float64, e *recommender.Estimate) bool {
	return told == readyTarget(e) || e.Status == recommender.StatusReady && e.Lower <= told && told <= e.Upper
}
