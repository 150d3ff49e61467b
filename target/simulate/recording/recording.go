// Package recording turns recorded usage into a scenario for package simulate.
package recording

import (
	"cmp"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/target/simulate"
)

const (
	stepLength = 5 * time.Minute
	day        = 24 * time.Hour
	// assumedRunTime is the length of a job's run whose sample states none.
	assumedRunTime = 30 * time.Minute
)

// Recording is a [recommender.Observer] that keeps the usage it is given, in any order, to
// make a [simulate.Scenario] of it. It holds about 30 bytes for each container and five minutes.
// The zero value is empty. It is not safe for concurrent use.
type Recording struct {
	workloads map[recommender.Workload]*recordedWorkload
	nodes     map[string]*recordedNode
	declared  []simulate.Workload
}

// tick numbers the steps since 1970. A sample belongs to the step in which, or at whose end, it was taken.
type tick int32

func tickOf(t time.Time) tick {
	const seconds = int64(stepLength / time.Second)
	return tick((t.Unix() + seconds - 1) / seconds)
}

func (t tick) duration() time.Duration { return time.Duration(t) * stepLength }

type recordedWorkload struct {
	key        recommender.Workload
	containers map[string]*recordedContainer
	pods       map[string]*recordedPod
	hasRuns    bool
}

type recordedContainer struct {
	// template is the first sizes that a sample stated, at statedAt.
	template recommender.Resources
	statedAt time.Time
	// cpu and memory are the highest readings.
	cpu, memory recommender.Reading
}

type recordedPod struct {
	node recommender.Node
	// runTime is set for a whole run of a job, and timed if its sample said so.
	runTime   time.Duration
	timed     bool
	points    map[string][]point
	revisions map[string][]revisionAt
}

// point is one container's usage in one step. A value that was not measured is negative.
type point struct {
	at tick
	// cpu is the mean of cpuSamples samples.
	cpu, cpuSamples, memory float32
	// killedAt is the limit at which it was killed, or zero.
	killedAt float32
}

type revisionAt struct {
	at   tick
	text string
}

type recordedNode struct {
	recommender.Node
	first, last tick
}

// Observe implements [recommender.Observer].
func (r *Recording) Observe(c recommender.Container, s recommender.Sample) error {
	if err := checkRecorded(s.Time, s.CPU.Value, s.Memory.Value); err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	if s.WholeRun {
		c.Pod += "@" + strconv.FormatInt(s.Time.Unix(), 10) // runs may share a name, or have none
	}
	at := tickOf(s.Time)
	w, pod := r.find(&c, at)
	w.containers[c.Name].note(&s)
	if s.WholeRun {
		stated := cmp.Or(s.Uptime, s.Window)
		w.hasRuns, pod.runTime, pod.timed = true, cmp.Or(stated, assumedRunTime), stated > 0
	}
	next := point{at: at, cpu: -1, memory: -1}
	if s.CPU.Valid {
		next.cpu, next.cpuSamples = float32(s.CPU.Value), 1
	}
	if s.Memory.Valid {
		next.memory = float32(s.Memory.Value)
	}
	pod.points[c.Name] = appendPoint(pod.points[c.Name], next)
	if known := pod.revisions[c.Name]; s.Revision != "" && (len(known) == 0 || known[len(known)-1].text != s.Revision || known[len(known)-1].at > at) {
		pod.revisions[c.Name] = append(known, revisionAt{at, s.Revision})
	}
	return nil
}

// ObserveOOM implements [recommender.Observer]. The scenario's container then needs a little more than that limit, for a moment.
func (r *Recording) ObserveOOM(c recommender.Container, kill recommender.OOMKill) error {
	if err := checkRecorded(kill.Time, 0, kill.Limit); err != nil {
		return fmt.Errorf("%s: %w", c, err)
	}
	at := tickOf(kill.Time)
	_, pod := r.find(&c, at)
	pod.points[c.Name] = appendPoint(pod.points[c.Name], point{at: at, cpu: -1, memory: -1, killedAt: float32(kill.Limit)})
	return nil
}

// Declare says what is known of a workload from its manifest: its containers with their templates,
// and if it has them its policy, annotations, budget and autoscaler. Its containers need no Need. A recorded
// workload without a namespace or a kind is matched by the rest. One that was not recorded keeps its Replicas and its size.
func (r *Recording) Declare(w simulate.Workload) { r.declared = append(r.declared, w) }

func checkRecorded(at time.Time, cores, bytes float64) error {
	isAmount := func(value float64) bool { return value >= 0 && value <= 1<<50 }
	if year := at.Year(); year < 1970 || year > 2200 || !isAmount(cores) || !isAmount(bytes) {
		return fmt.Errorf("%w: %v cores and %v bytes at %v", recommender.ErrInvalidValue, cores, bytes, at)
	}
	return nil
}

// find adds what it does not find.
func (r *Recording) find(c *recommender.Container, at tick) (*recordedWorkload, *recordedPod) {
	if r.workloads == nil {
		r.workloads, r.nodes = map[recommender.Workload]*recordedWorkload{}, map[string]*recordedNode{}
	}
	w := r.workloads[c.Workload]
	if w == nil {
		w = &recordedWorkload{key: c.Workload, containers: map[string]*recordedContainer{}, pods: map[string]*recordedPod{}}
		r.workloads[c.Workload] = w
	}
	if w.containers[c.Name] == nil {
		w.containers[c.Name] = new(recordedContainer)
	}
	name := c.Pod
	if name == "" && c.Workload.Kind == string(simulate.DaemonSet) {
		name = c.Node.Name
	}
	pod := w.pods[name]
	if pod == nil {
		pod = &recordedPod{points: map[string][]point{}, revisions: map[string][]revisionAt{}}
		w.pods[name] = pod
	}
	pod.node = cmp.Or(pod.node, c.Node)
	if n := r.nodes[c.Node.Name]; n != nil {
		n.first, n.last = min(n.first, at), max(n.last, at)
	} else if c.Node.Name != "" {
		r.nodes[c.Node.Name] = &recordedNode{c.Node, at, at}
	}
	return w, pod
}

func (c *recordedContainer) note(s *recommender.Sample) {
	// The API server takes a missing request to be the limit.
	stated := recommender.Resources{
		CPURequest: cmp.Or(s.CPURequest, s.CPULimit), CPULimit: s.CPULimit, MemoryRequest: cmp.Or(s.MemoryRequest, s.MemoryLimit), MemoryLimit: s.MemoryLimit,
	}
	if stated != (recommender.Resources{}) && (c.statedAt.IsZero() || s.Time.Before(c.statedAt)) {
		c.template, c.statedAt = stated, s.Time
	}
	if s.CPU.Valid {
		c.cpu = recommender.Measured(math.Max(c.cpu.Value, s.CPU.Value))
	}
	if s.Memory.Valid {
		c.memory = recommender.Measured(math.Max(c.memory.Value, s.Memory.Value))
	}
}

// appendPoint merges a point into the last one, if they are of the same step.
func appendPoint(points []point, next point) []point {
	if len(points) == 0 || points[len(points)-1].at != next.at {
		return append(points, next)
	}
	last := &points[len(points)-1]
	if samples := last.cpuSamples + next.cpuSamples; samples > 0 {
		last.cpu, last.cpuSamples = (last.cpu*last.cpuSamples+next.cpu*next.cpuSamples)/samples, samples
	}
	last.memory, last.killedAt = max(last.memory, next.memory), max(last.killedAt, next.killedAt)
	return points
}
