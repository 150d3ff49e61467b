package simulate

import (
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/sizer"
)

// Workload is pods of one template, and their controller. Name and Containers are required.
type Workload struct {
	// An empty Namespace means "simulation".
	Namespace, Name string
	// Kind is Deployment if empty.
	Kind       Kind
	Containers []Container
	// Labels and Annotations are those of the pod template.
	Labels, Annotations map[string]string

	// Mode, if not empty, replaces [Options.Mode], unless that is off.
	Mode sizer.Mode
	// Policy is the [sizer.PolicyAnnotation], which is laid over the recommender's policy.
	Policy string
	// OptInAt is until when its mode is off.
	OptInAt time.Duration
	// Edits change the mode and the policy after that, oldest first.
	Edits []Edit

	// Replicas is the number of pods at the start. Zero means one, or the Autoscaler's least.
	Replicas int
	// Autoscaler, if not nil, changes that number.
	Autoscaler *Autoscaler
	// Spans, in place of replicas, gives each pod its own time, oldest first. A CronJob's are its runs.
	Spans []Span
	// Lifetime is after how long a pod is replaced. Zero means never.
	Lifetime time.Duration
	// Releases replace the pods, a quarter of them each step. The first revision is "v1".
	Releases []Release
	// MaxUnavailable, if not nil, gives the workload a PodDisruptionBudget.
	MaxUnavailable *int
}

// Kind is the kind of a workload's controller.
type Kind string

const (
	// Deployment has a ReplicaSet for each revision of its template.
	Deployment Kind = "Deployment"
	// StatefulSet gives a pod's successor the same name.
	StatefulSet Kind = "StatefulSet"
	// DaemonSet runs one pod on each node, and preempts other pods to do so.
	DaemonSet Kind = "DaemonSet"
	// CronJob makes a Job for each [Span]. A pod must run for the span's length to
	// succeed. One that fails is followed by a new one, six times at most.
	CronJob Kind = "CronJob"
)

// Container is one container of a workload's pods. Need is required.
type Container struct {
	// An empty Name means "app".
	Name string
	// Template is its size before any sizing.
	Template recommender.Resources
	// Need says what it would use if nothing held it back. It is called once a step,
	// and again after a restart or a resize within the step.
	Need func(Moment) Need
	// StartCPU is the CPU time that a start takes. Its probe kills a container
	// that does not get as much in 30 seconds.
	StartCPU time.Duration
	// Reads is what its environment takes from a resourceFieldRef, such as "limits.memory".
	Reads []string
	// MemoryVolume is the bytes of a memory-backed emptyDir, which its first run fills. After
	// a restart they are missing from its working set, but still count against its limit and node.
	MemoryVolume float64
	// NoCPUSamples and NoMemorySamples hide that usage from the sizer, as where a recording lacks it.
	NoCPUSamples, NoMemorySamples bool
}

// Span is the time of one pod.
type Span struct {
	From, Until time.Duration
	// Revision, if not empty, is released with this pod, and leaves the others as they are.
	Revision string
}

// Release is a change of the pod template. A template that has run before makes it a rollback.
type Release struct {
	At time.Duration
	// Revision is the containers' image. Empty means no change.
	Revision string
	// Templates has the new sizes, by container name. The others keep theirs.
	Templates map[string]recommender.Resources
	// Canaries, unless zero, stops the rollout after so many replicas, until the next release.
	Canaries int
}

// Edit is a change of a workload's annotations, which replaces no pod. An empty field changes nothing.
type Edit struct {
	At   time.Duration
	Mode sizer.Mode
	// Policy is not checked, so that a typo can be simulated.
	Policy string
}

// Autoscaler is a Horizontal Pod Autoscaler. Of its metrics, the one that gives the most replicas wins.
type Autoscaler struct {
	MinReplicas, MaxReplicas int
	// TargetPercent, unless zero, is short for a metric of the whole pod's CPU.
	TargetPercent int32
	Metrics       []Metric
	// Tolerance is by what share usage may miss a target before the replicas change. Zero means 0.1.
	Tolerance float64
}

// Metric is the usage that an [Autoscaler] aims for, as a share of the requests.
type Metric struct {
	// Resource is cpu or memory.
	Resource corev1.ResourceName
	// Container is empty for the whole pod.
	Container     string
	TargetPercent int32
}
