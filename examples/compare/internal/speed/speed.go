// Package speed times podfit and VPA on the same synthetic input, turn by turn.
package speed

import (
	"context"
	"fmt"
	"slices"
)

// Options sizes a run.
type Options struct {
	// Only is the one key to measure; empty for all.
	Only string
	// Workloads have 10 pods each, of one container.
	Workloads int
	// Classes is the number of node classes. VPA takes no nodes, so only with
	// zero do both sides get the same input and do the same job.
	Classes int
	// Shuffle makes observe and observeHandle go round the containers in a fixed
	// random order, in place of workload by workload.
	Shuffle bool
	// Rounds is how many timings stand behind each median.
	Rounds int
	// OnStep, unless nil, is told what is about to be measured.
	OnStep func(step string)
}

type bench struct {
	Options
	cluster *cluster
	// clusterHeap outlives the cluster; nil until one has been built.
	clusterHeap *figure
}

type measurement struct {
	key, work string
	run       func(*bench, context.Context) (figure, error)
}

const heapKey = "heap"

var measurements = []measurement{
	{"add", "one sample into one histogram", (*bench).add},
	{"observe", "CPU and memory by key, against ClusterState.AddSample", (*bench).observe},
	{"observeHandle", "the same through kept handles; VPA as above", (*bench).observeHandle},
	{"recommend", "one container, after a new sample", (*bench).recommend},
	{"encode", "saving one container's history, against checkpoint plus JSON", (*bench).encode},
	{heapKey, "all containers after 8 days of hourly samples; measured once", (*bench).heap},
}

// Keys returns the names of what can be measured.
func Keys() []string {
	keys := make([]string, len(measurements))
	for i, m := range measurements {
		keys[i] = m.key
	}
	return keys
}

// Run measures both sides.
func Run(ctx context.Context, options Options) (Report, error) {
	switch {
	case options.Only != "" && !slices.Contains(Keys(), options.Only):
		return Report{}, fmt.Errorf("unknown key %q; want one of %q", options.Only, Keys())
	case options.Workloads < 1 || options.Rounds < 1 || options.Classes < 0:
		return Report{}, fmt.Errorf("%d workloads, %d rounds and %d classes; want at least 1, 1 and 0", options.Workloads, options.Rounds, options.Classes)
	}
	b, report := &bench{Options: options}, Report{options: options}
	for _, m := range measurements {
		if options.Only != "" && options.Only != m.key {
			continue
		}
		if options.OnStep != nil {
			options.OnStep("measuring " + m.key)
		}
		result, err := m.run(b, ctx)
		if err != nil {
			return Report{}, fmt.Errorf("%s: %w", m.key, err)
		}
		result.key, result.work = m.key, m.work
		report.figures = append(report.figures, result)
	}
	return report, nil
}
