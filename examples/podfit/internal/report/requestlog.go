package report

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/prometheus"
)

const (
	// A pod's step is the time between its last two entries, within these bounds.
	firstStep, longestStep = time.Minute, time.Hour
	// leastSilence lets the series of one export end some minutes apart.
	leastSilence = 15 * time.Minute
)

// RequestLog finds the current requests in a history of them, in which pods
// come and go. The zero value is empty.
type RequestLog struct {
	pods map[podContainer]*lastRequest
}

type podContainer struct {
	name
	pod string
}

type lastRequest struct {
	Workload    recommender.Workload `json:"workload"`
	Container   string               `json:"container,omitempty"`
	Pod         string               `json:"pod,omitempty"`
	Class       string               `json:"class,omitempty"`
	At          time.Time            `json:"at"`
	Step        time.Duration        `json:"step"`
	CPU         *float64             `json:"cpu,omitempty"`
	Memory      *float64             `json:"memory,omitempty"`
	CPULimit    float64              `json:"cpuLimit,omitempty"`
	MemoryLimit float64              `json:"memoryLimit,omitempty"`
	Sidecar     bool                 `json:"sidecar,omitempty"`
}

func (r *lastRequest) key() podContainer { return podContainer{name{r.Workload, r.Container}, r.Pod} }

// Observe notes what a container requested at a time, unless it knows of a later one.
func (l *RequestLog) Observe(c recommender.Container, at time.Time, cpu, memory recommender.Reading) {
	if last := l.advance(c, at); last != nil {
		last.CPU, last.Memory = cmp.Or(valueOf(cpu), last.CPU), cmp.Or(valueOf(memory), last.Memory)
	}
}

// ObserveSample notes the request and the limit of each resource of which a sample states either.
func (l *RequestLog) ObserveSample(c recommender.Container, s *recommender.Sample) {
	if s.CPURequest+s.CPULimit+s.MemoryRequest+s.MemoryLimit == 0 {
		return
	}
	if last := l.advance(c, s.Time); last != nil {
		restate(&last.CPU, &last.CPULimit, s.CPURequest, s.CPULimit)
		restate(&last.Memory, &last.MemoryLimit, s.MemoryRequest, s.MemoryLimit)
	}
}

func restate(request **float64, limit *float64, newRequest, newLimit float64) {
	if newRequest > 0 && (*request == nil || **request != newRequest) {
		*request = new(newRequest)
	}
	if newRequest+newLimit > 0 {
		*limit = newLimit
	}
}

// advance returns a container's entry as of a time, or nil if it is of a later one.
func (l *RequestLog) advance(c recommender.Container, at time.Time) *lastRequest {
	last := l.pods[podContainer{nameOf(c), c.Pod}]
	switch {
	case last == nil:
		last = &lastRequest{Workload: c.Workload, Container: c.Name, Pod: c.Pod, Step: firstStep}
		l.put(last)
	case at.Before(last.At):
		return nil
	case at.After(last.At):
		last.Step = min(at.Sub(last.At), longestStep)
	}
	last.Class, last.At = c.Node.Class, at.UTC()
	return last
}

func (l *RequestLog) put(r *lastRequest) {
	if l.pods == nil {
		l.pods = map[podContainer]*lastRequest{}
	}
	l.pods[r.key()] = r
}

// Replace takes a list of all running pods in place of what was known earlier of their containers.
func (l *RequestLog) Replace(containers []prometheus.RunningContainer, at time.Time) {
	running := new(RequestLog)
	for _, c := range containers {
		last := running.advance(c.Container, at)
		last.CPU, last.Memory, last.CPULimit, last.MemoryLimit, last.Sidecar = valueOf(c.CPURequest), valueOf(c.MemoryRequest), c.CPULimit, c.MemoryLimit, c.Init
	}
	listed, known := running.newest(), l.newest()
	maps.DeleteFunc(l.pods, func(key podContainer, _ *lastRequest) bool { return !listed[key.name].Before(known[key.name]) })
	for key, last := range running.pods {
		if !last.At.Before(known[key.name]) {
			l.put(last)
		}
	}
}

// Trim dates no entry after asOf, so that a wrong time hides no later entry.
// It drops the pods that have long been replaced, and all entries from before cutoff.
func (l *RequestLog) Trim(cutoff, asOf time.Time) {
	for _, last := range l.pods {
		if last.At.After(asOf) {
			last.At = asOf.UTC()
		}
	}
	newest := l.newest()
	maps.DeleteFunc(l.pods, func(key podContainer, last *lastRequest) bool {
		return last.At.Before(cutoff) || newest[key.name].Sub(last.At) > 2*longestStep
	})
}

func (l *RequestLog) newest() map[name]time.Time {
	newest := map[name]time.Time{}
	for key, last := range l.pods {
		if last.At.After(newest[key.name]) {
			newest[key.name] = last.At
		}
	}
	return newest
}

// Current returns the requests of the pods that ran at each container's newest
// entry. A pod has gone if half as long again as its step has passed. A container
// has ended if its series too has been silent for two steps at the present time.
func (l *RequestLog) Current(series []recommender.Series, present time.Time) Current {
	newest, active := l.newest(), map[name]time.Time{}
	for _, s := range series {
		if s.Level == recommender.LevelWorkload {
			active[nameOf(s.Container)] = s.LastSeen
		}
	}
	entries := slices.DeleteFunc(l.sorted(), func(last *lastRequest) bool { return newest[last.key().name].Sub(last.At) >= last.Step*3/2 })
	running := map[name]bool{}
	for _, last := range entries {
		n := last.key().name
		silence := min(present.Sub(active[n]), present.Sub(newest[n]))
		running[n] = running[n] || silence <= max(leastSilence, 2*last.Step)
	}
	var current Current
	for _, last := range entries {
		c := recommender.Container{Workload: last.Workload, Name: last.Container, Pod: last.Pod, Node: recommender.Node{Class: last.Class}}
		cpu, memory := readingOf(last.CPU), readingOf(last.Memory)
		current = append(current, Running{c, Requests{
			Pods: 1, CPU: cpu, Memory: memory, Sidecar: last.Sidecar, Ended: !running[nameOf(c)],
			Largest: recommender.Resources{CPURequest: cpu.Value, CPULimit: last.CPULimit, MemoryRequest: memory.Value, MemoryLimit: last.MemoryLimit},
		}})
	}
	return current
}

// sorted keeps sums and saved bytes the same in every run.
func (l *RequestLog) sorted() []*lastRequest {
	return slices.SortedFunc(maps.Values(l.pods), func(a, b *lastRequest) int {
		return cmp.Or(a.key().compare(b.key().name), cmp.Compare(a.Pod, b.Pod))
	})
}

// MarshalJSON writes a list of entries.
func (l *RequestLog) MarshalJSON() ([]byte, error) { return json.Marshal(l.sorted()) }

// UnmarshalJSON adds a list of entries.
func (l *RequestLog) UnmarshalJSON(data []byte) error {
	var entries []lastRequest
	err := json.Unmarshal(data, &entries)
	for i := range entries {
		l.put(&entries[i])
	}
	return err
}

func valueOf(r recommender.Reading) *float64 {
	if !r.Valid {
		return nil
	}
	return &r.Value
}

func readingOf(value *float64) recommender.Reading {
	if value == nil {
		return recommender.Reading{}
	}
	return recommender.Measured(*value)
}
