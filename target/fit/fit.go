package fit

import (
	"errors"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/target"
)

// ErrUnsatisfiable means that the API server would refuse the pod both as it is
// and as fitted. The error names the constraint, and the [Result] that comes
// with it changes nothing.
var ErrUnsatisfiable = errors.New("the constraints cannot be met")

// Options is what surrounds a pod. All of it is optional.
type Options struct {
	// LimitRanges and Quotas are those of the pod's namespace. Any that belong
	// to another namespace are ignored.
	LimitRanges []corev1.LimitRange
	Quotas      []corev1.ResourceQuota
	// Peers is how many other pods must still find room in the quotas, such as a
	// template's other replicas. The pod grows to an equal share at most.
	//
	// A DaemonSet creates its pods faster than a quota's status counts them. So
	// with zero Peers its pod is created with no more of a quota than its template
	// takes, and a resize leaves room for one more pod of the new size.
	Peers int
	// Reserved is what other pods take of the node's allocatable; see [Reserved].
	Reserved corev1.ResourceList
	// KeepQoS holds the QoS class at creation too, as a resize must. Without it, a pod
	// stays Guaranteed only if it has whole cores or pod-level resources. Give [Resize]
	// the same value, so that it knows what a new pod would get.
	KeepQoS bool
	// Usage is what each container uses now, by name. A resize lowers a running
	// container's memory limit only if it is listed, and stays a tenth above it.
	Usage map[string]corev1.ResourceList
	// Template is the pod's spec before any sizing. It holds the requests that a policy's
	// MaxTemplate refers to, the whole cores to keep, and the limits to go back to. Nil means the pod's own, so that
	// under MaxTemplate a resize only shrinks.
	Template *corev1.PodSpec
	// RaisedByHand keeps a limit that is above the template's from going back to it.
	RaisedByHand bool
	// Bounds is what the caller allows, such as one step of a larger change.
	Bounds []Bound
}

// Bound narrows what one resource of one container gets. All constraints still hold.
type Bound struct {
	Container string
	Resource  corev1.ResourceName
	// Hold leaves the resource as it is, and RaiseOnly lowers neither its request nor its limit.
	Hold, RaiseOnly bool
	// Least and Most bound the target, in cores or bytes. Zero means no bound.
	Least, Most float64
}

// Pod fits a pod that is being created.
func Pod(pod *corev1.Pod, advice target.Advice, opts Options) (Result, error) {
	p := newProblem(pod, &advice, &opts, false)
	defer p.release()
	return p.fit()
}

// Template fits a pod template. It allows for the defaults that the template's
// pods will get, and writes none of them unless it has to.
func Template(template *corev1.PodTemplateSpec, advice target.Advice, opts Options) (Result, error) {
	return Pod(&corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}, advice, opts)
}

// Resize fits a pod that exists, running or pending. The result's patch is for
// the pod's "resize" subresource.
func Resize(pod *corev1.Pod, advice target.Advice, opts Options) (Result, error) {
	p := newProblem(pod, &advice, &opts, true)
	defer p.release()
	result, err := p.fit()
	if pod.UID != "" && result.Changed() {
		result.uid = pod.UID
	}
	result.ResizeState = ResizeState(p.state)
	if cause := result.ResizeState.cause(); cause != "" {
		result.Reasons = append(result.Reasons, Reason{Cause: cause})
	}
	result.Reasons = p.appendMissedResizes(result.Reasons)
	result.NeedsNewPod = p.needsNewPod(&result)
	return result, err
}
