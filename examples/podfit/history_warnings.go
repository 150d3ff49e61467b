package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/podfit/podfit/recommender"
)

func warnOfDropped(console *console, dropped recommender.Dropped) {
	if dropped.AboveNode > 0 {
		console.warn("dropped the readings that are well above their node's capacity: %d", dropped.AboveNode)
	}
	if dropped.BeforeReset > 0 {
		console.warn("dropped the samples and kills from before their workload's --reset: %d", dropped.BeforeReset)
	}
	if dropped.KillsWithoutSize > 0 {
		console.warn("dropped the OOM kills that have no limit, and no memory sample of that day or the one before to step up from; "+
			"in a trace, give the limit in oom_limit or add a memory column: %d", dropped.KillsWithoutSize)
	}
	if dropped.Folded > 0 {
		console.warn("dropped %d samples as repeats of pods that have since ended or been pruned; "+
			"if they are new, import all pods of a period in one run", dropped.Folded)
	}
}

// warnOfUnobservedPolicies names the workloads whose policy asks for history that was not kept.
func warnOfUnobservedPolicies(console *console, h *history) {
	hasPods := map[recommender.Workload]bool{}
	for _, s := range h.all {
		if s.Level == recommender.LevelPod {
			hasPods[s.Container.Workload] = true
		}
	}
	var noPods, noClock []string
	for _, s := range h.all {
		if s.Level != recommender.LevelWorkload {
			continue
		}
		// A workload without a kind may well be a StatefulSet.
		w := s.Container.Workload
		if (w.Kind == "" || strings.HasPrefix(w.Kind, "StatefulSet")) && !hasPods[w] && h.Policy(w).KeyBy == recommender.LevelPod {
			noPods = append(noPods, w.String())
		}
		if h.Recommend(s.Container).CPU.NoClockHistory {
			noClock = append(noClock, w.String())
		}
	}
	const remedy = "time that a state already holds is not learnt again, so add newer usage or import into a new state"
	if len(noPods) > 0 {
		console.warn("keyBy: pod has no effect on %s: it needs usage observed under that policy, with the kind StatefulSet and the pods' names; %s",
			someOf(slices.Compact(noPods)), remedy)
	}
	if len(noClock) > 0 {
		console.warn("followClock has no effect on %s: it needs usage observed under that policy; %s", someOf(slices.Compact(noClock)), remedy)
	}
}

// idleNames names the idle containers, and the idle classes of the others.
func idleNames(idle []recommender.Series) []string {
	var names []string
	whole := map[string]bool{}
	for _, s := range idle {
		if s.Level == recommender.LevelWorkload {
			names, whole[s.Container.String()] = append(names, s.Container.String()), true
		}
	}
	for _, s := range idle {
		if s.Level == recommender.LevelClass && !whole[s.Container.String()] {
			names = append(names, fmt.Sprintf("%s on %s", s.Container, s.Container.Node.Class))
		}
	}
	slices.Sort(names)
	return names
}
