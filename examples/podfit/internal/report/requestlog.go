package report

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/podfit/podfit/recommender"
)

// RequestLog finds the current requests in a history of them, in which pods
// come and go. The zero value is empty.
type RequestLog struct {
	pods map[podContainer]*lastRequest
}

type podContainer struct {
	Group
	pod string
}

type lastRequest struct {
	container   recommender.Container
	at          time.Time
	step        time.Duration
	cpu, memory recommender.Reading
	// order is the pod's place among those seen, which keeps sums repeatable.
	order int
}

// Observe notes what a container requested at a time. Calls come in time order.
func (l *RequestLog) Observe(c recommender.Container, at time.Time, cpu, memory recommender.Reading) {
	if l.pods == nil {
		l.pods = map[podContainer]*lastRequest{}
	}
	key := podContainer{Group{Workload: c.Workload, Container: c.Name}, c.Pod}
	last := l.pods[key]
	if last == nil {
		last = &lastRequest{step: time.Minute, order: len(l.pods)}
		l.pods[key] = last
	} else if at.After(last.at) {
		last.step = min(at.Sub(last.at), time.Hour)
	}
	last.container, last.at, last.cpu, last.memory = c, at, cmp.Or(cpu, last.cpu), cmp.Or(memory, last.memory)
}

// Current returns the requests of the pods that ran at each container's newest
// entry. A pod has gone if half as long again as its usual step has passed.
func (l *RequestLog) Current() Current {
	newest := map[Group]time.Time{}
	for key, last := range l.pods {
		if last.at.After(newest[key.Group]) {
			newest[key.Group] = last.at
		}
	}
	current := Current{}
	for _, key := range slices.SortedFunc(maps.Keys(l.pods), func(a, b podContainer) int { return l.pods[a].order - l.pods[b].order }) {
		if last := l.pods[key]; newest[key.Group].Sub(last.at) < last.step*3/2 {
			current.Add(last.container, last.cpu, last.memory)
		}
	}
	return current
}
