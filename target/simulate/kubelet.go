package simulate

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

const (
	never = time.Duration(math.MaxInt64)
	// timeToKill is how long a container lives once it needs more memory than it may have.
	timeToKill = 5 * time.Second
	// watchLag is how long the sizer takes to hear of a restart.
	watchLag = time.Second
	// The kubelet restarts a container at once, and then ever later, until it has run for backOffReset.
	firstBackOff, longestBackOff, backOffReset = 10 * time.Second, 5 * time.Minute, 10 * time.Minute
)

// pod is a pod during a run.
type pod struct {
	object   *corev1.Pod
	replica  int
	revision string
	// node is nil while the pod is pending.
	node   *node
	endsAt time.Duration

	// size is what the status shows, and startSize what it showed when the container started.
	size, startSize recommender.Resources
	// memoryLimit is the one in force, which may be lower than the status shows.
	memoryLimit   float64
	resizeLandsAt time.Duration
	deferred      bool

	running bool
	// startedAt is in the future for a container that is down.
	startedAt, backOff time.Duration

	// step is the current one, and sampled whether the container ran at its end.
	step    PodStep
	sampled bool

	// subject is nil in mode off.
	subject     *sizer.Subject
	newPodAsked bool
	queueEntry
}

func (p *pod) wanted() recommender.Resources { return sizeOf(&p.object.Spec.Containers[0].Resources) }

func (p *pod) status() *corev1.ContainerStatus { return &p.object.Status.ContainerStatuses[0] }

// runPod plays the kubelet for one step.
func (w *world) runPod(ctx context.Context, p *pod) error {
	p.step, p.sampled = PodStep{Elapsed: w.to, Replica: p.replica}, false
	if p.node == nil {
		return nil
	}
	if p.deferred {
		w.landResize(p, w.from)
	}
	need, err := w.runUntilSample(ctx, p)
	p.step.Size = p.size
	if err != nil || !p.sampled {
		return err
	}
	cores := min(cmp.Or(p.size.CPULimit, p.node.CPU), p.size.CPURequest+p.node.freeCores())
	p.step.CPU, p.step.Memory, p.step.Throttled = min(need.CPU, max(cores, 0)), need.Memory, need.CPU > cores
	return w.observe(p)
}

// runUntilSample takes the container through the step's kills, restarts and
// resizes, and returns its need if it then runs.
func (w *world) runUntilSample(ctx context.Context, p *pod) (need Need, err error) {
	doomed := p.replica == 0 && slices.ContainsFunc(w.NodeKills, func(at time.Duration) bool { return at >= w.from && at < w.to })
	for at := w.from; err == nil && at < w.to; {
		// next is the container's next start or kill.
		next := p.startedAt
		if p.running {
			if need, err = w.need(p, at); err != nil {
				break
			}
			next = never
			if doomed || max(need.Memory, need.MemoryPeak) > min(cmp.Or(p.memoryLimit, p.node.Memory), p.node.Memory) {
				next = at + timeToKill
			}
		}
		switch {
		case p.resizeLandsAt < w.to && p.resizeLandsAt <= next:
			at = max(at, p.resizeLandsAt)
			w.landResize(p, at)
		case next == never:
			p.sampled = true
			return need, nil
		case next >= w.to:
			return need, nil
		case p.running:
			at, doomed = next, false
			p.kill(at)
			w.publish(p)
			err = w.review(ctx, p, at)
		default:
			p.status().RestartCount++
			p.start(max(at, next))
			w.publish(p)
			at = p.startedAt + watchLag
			err = w.review(ctx, p, at)
		}
	}
	return need, err
}

func (w *world) need(p *pod, at time.Duration) (Need, error) {
	// Odd multipliers spread neighbouring replicas and steps over the generator's states.
	var random rand.PCG
	random.Seed(w.options.Seed*0x9e3779b97f4a7c15+uint64(p.replica)*0xbf58476d1ce4e5b9, uint64(w.to)*0x94d049bb133111eb)
	need := w.Need(Moment{
		Elapsed: at, Uptime: at - p.startedAt,
		Replica: p.replica, Replicas: w.scheduled, Revision: p.revision, Node: p.node.Node,
		Size: p.size, StartSize: p.startSize,
		Random: float64(random.Uint64()>>11) / (1 << 53),
	})
	if !isAmount(need.CPU) || !isAmount(need.Memory) || !isAmount(need.MemoryPeak) {
		return need, fmt.Errorf("%w: Need returned %+v, want cores and bytes from 0 to 2^50", ErrInvalidScenario, need)
	}
	return need, nil
}

func (p *pod) start(at time.Duration) {
	p.running, p.startedAt, p.startSize = true, at, p.size
	p.status().State = corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(clock(at))}}
}

func (p *pod) kill(at time.Duration) {
	p.step.Kills++
	p.status().State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}}
	p.status().LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		Reason: "OOMKilled", ExitCode: 137, StartedAt: metav1.NewTime(clock(p.startedAt)), FinishedAt: metav1.NewTime(clock(at)),
	}
	if at-p.startedAt >= backOffReset {
		p.backOff = 0
	}
	p.running, p.startedAt = false, at+p.backOff
	p.backOff = min(max(2*p.backOff, firstBackOff), longestBackOff)
}

// allocate gives the pod the size that its spec asks for.
func (p *pod) allocate() {
	wanted := p.wanted()
	p.node.allocate(p.size, wanted)
	p.size = wanted
	p.status().Resources = p.object.Spec.Containers[0].Resources.DeepCopy()
}

func (w *world) landResize(p *pod, at time.Duration) {
	p.resizeLandsAt, p.reviewAt = never, at
	p.deferred = !p.node.hasRoom(p.size, p.wanted())
	switch {
	case p.deferred:
	case p.running:
		p.allocate()
		p.memoryLimit = p.size.MemoryLimit
	default:
		// The pod's cgroup keeps its old limit (kubernetes/kubernetes#138760), and the back-off is cleared.
		p.allocate()
		p.memoryLimit = min(p.memoryLimit, p.size.MemoryLimit)
		p.startedAt, p.backOff = at, 0
	}
	w.publish(p)
}

// publish shows the sizer the present state of a pod that is on a node.
func (w *world) publish(p *pod) {
	ready := corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse}
	if p.running {
		ready.Status = corev1.ConditionTrue
	}
	p.status().Ready = p.running
	p.object.Status.Conditions = []corev1.PodCondition{ready}
	if p.deferred {
		p.object.Status.Conditions = append(p.object.Status.Conditions,
			corev1.PodCondition{Type: corev1.PodResizePending, Status: corev1.ConditionTrue, Reason: corev1.PodReasonDeferred})
	}
	if p.subject != nil {
		w.cluster.Set(p.object)
		p.subject.Update(p.object)
	}
}
