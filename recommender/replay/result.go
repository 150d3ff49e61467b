package replay

import (
	"cmp"
	"slices"

	"github.com/podfit/podfit/recommender"
)

// Result is the outcome of a replay.
type Result struct {
	// Score is over all workloads together, so the large ones dominate Reserved.
	Score
	// Median shows whether the small workloads pay for that score.
	Median Median `json:"medianReserved"`
	// Workloads is those with scored samples, sorted by namespace, kind and name.
	Workloads []WorkloadScore `json:"workloads"`
}

// Median is the median workload's [Figures.Reserved], among those with usage.
type Median struct {
	CPU    float64 `json:"cpu"`
	Memory float64 `json:"memory"`
}

// WorkloadScore is one workload's part of a [Result].
type WorkloadScore struct {
	Workload recommender.Workload `json:"workload"`
	Score
}

// Score holds the figures for each resource. Those without samples are zero,
// and left out of JSON.
type Score struct {
	// CPU's Over is the share of samples above the request.
	CPU Figures `json:"cpu,omitzero"`
	// Memory's Over is the share of container-days with any sample above the
	// request, since one is enough for an eviction.
	Memory Figures `json:"memory,omitzero"`
	// Cold is memory in the clock hour in which a node class first appears in
	// the history. Its Over is the share of samples above the request.
	Cold Figures `json:"cold,omitzero"`
}

// Figures says how well requests fitted usage. Lower is better for all.
type Figures struct {
	// Samples is how many samples were scored.
	Samples int64 `json:"samples"`
	// Reserved is the sum of requests over the sum of usage; zero without usage.
	Reserved float64 `json:"reserved"`
	// Over is how often usage exceeded the request, from 0 to 1; see [Score].
	Over float64 `json:"over"`
	// Short is the share of all usage that lay above the request, from 0 to 1.
	// Where Over says how often a request fell short, this says by how much.
	Short float64 `json:"short"`
	// Changes is the changes of request per container-day, which is a UTC day
	// on which a container has a scored sample. It is zero for [Score.Cold].
	Changes float64 `json:"changes"`
}

func newResult(workloads map[recommender.Workload]*workload) Result {
	result := Result{Workloads: []WorkloadScore{}}
	for name, w := range workloads {
		if w.cpu.samples+w.memory.samples > 0 {
			result.Workloads = append(result.Workloads, WorkloadScore{Workload: name, Score: w.score()})
		}
	}
	slices.SortFunc(result.Workloads, func(a, b WorkloadScore) int {
		return cmp.Or(
			cmp.Compare(a.Workload.Namespace, b.Workload.Namespace),
			cmp.Compare(a.Workload.Kind, b.Workload.Kind),
			cmp.Compare(a.Workload.Name, b.Workload.Name),
		)
	})

	// Summing in sorted order makes the rounding the same in every run.
	var total workload
	var cpu, memory []float64
	for _, scored := range result.Workloads {
		w := workloads[scored.Workload]
		total.cpu.add(&w.cpu)
		total.memory.add(&w.memory)
		total.cold.add(&w.cold)
		if w.cpu.used > 0 {
			cpu = append(cpu, scored.CPU.Reserved)
		}
		if w.memory.used > 0 {
			memory = append(memory, scored.Memory.Reserved)
		}
	}
	result.Score = total.score()
	result.Median = Median{CPU: median(cpu), Memory: median(memory)}
	return result
}

func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return (values[(len(values)-1)/2] + values[len(values)/2]) / 2
}
