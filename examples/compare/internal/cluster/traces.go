package cluster

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/podfit/podfit/internal/nodetypes"
	"github.com/podfit/podfit/recommender"
	"github.com/podfit/podfit/recommender/trace"
	"github.com/podfit/podfit/target/simulate"
	"github.com/podfit/podfit/target/simulate/recording"
)

const day = 24 * time.Hour

// Trace is the recording of one cluster.
type Trace struct {
	Name  string
	Files []string
	// Nodes names the types of node to build a cluster of, one at a time.
	Nodes []string
	// Scale multiplies the usage, where the recorded pods would fit no node or fill none.
	Scale float64
	// Replicas is how many pods stand for each recorded one. In a cluster
	// of two or three nodes, rounding up to whole nodes would decide the comparison.
	Replicas int
	// CPUOnly leaves memory out.
	CPUOnly bool
}

// NewTrace returns one that is simulated as it was recorded, on nodes of 8 cores and of 16.
func NewTrace(name string, files ...string) Trace {
	return Trace{Name: name, Files: files, Nodes: []string{"m6i.2xlarge", "m6i.4xlarge"}, Scale: 1, Replicas: 1}
}

// RealTraces returns those of the data folder, each enough for about ten of its smaller nodes. Package accuracy has their credits.
func RealTraces(folder string) []Trace {
	path := func(name string) string { return filepath.Join(folder, name+".csv.gz") }
	scaled := func(name string, scale float64, replicas int) Trace {
		t := NewTrace(name, path(name))
		t.Scale, t.Replicas = scale, replicas
		return t
	}
	openshift := NewTrace("openshift", path("openshift-apps"), path("openshift-daemons"))
	openshift.Nodes = []string{"m6i.4xlarge", "m6i.8xlarge"} // some of its pods use ten cores
	return []Trace{scaled("vms", 1, 1), scaled("azure", 1, 4), openshift, scaled("crane", 1.0/256, 8), scaled("containers", 16, 8), scaled("builds", 1.0/16, 1)}
}

// adapted is a recording with a trace's Scale and CPUOnly.
type adapted struct {
	recording.Recording
	trace *Trace
}

func (a *adapted) Observe(c recommender.Container, s recommender.Sample) error {
	s.CPU.Value, s.Memory.Value = a.trace.Scale*s.CPU.Value, a.trace.Scale*s.Memory.Value
	if a.trace.CPUOnly {
		s.Memory, s.MemoryRequest, s.MemoryLimit = recommender.Reading{}, 0, 0
	}
	return a.Recording.Observe(c, s)
}

// replicate has several pods do what each of the workload's did.
func replicate(w *simulate.Workload, replicas int) {
	var spans []simulate.Span
	for _, span := range w.Spans {
		spans = append(spans, slices.Repeat([]simulate.Span{span}, replicas)...)
	}
	w.Spans = spans
	for i := range w.Containers {
		need := w.Containers[i].Need
		w.Containers[i].Need = func(m simulate.Moment) simulate.Need {
			m.Replica /= replicas
			return need(m)
		}
	}
}

// scenarios returns one for each of the trace's types of node.
func (t *Trace) scenarios(ctx context.Context, types map[string]simulate.Node) (all []simulate.Scenario, err error) {
	for _, name := range t.Nodes {
		if _, known := types[name]; !known {
			return nil, fmt.Errorf("there is no type of node %q; --node chooses among those of --node-types", name)
		}
	}
	recorded, err := t.record(ctx)
	if err != nil {
		return nil, err
	}
	for _, name := range t.Nodes {
		s, _, err := recorded.Scenario([]simulate.Node{types[name]})
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Name, err)
		}
		for i := range s.Workloads {
			replicate(&s.Workloads[i], t.Replicas)
		}
		s.Name = t.Name
		all = append(all, s)
	}
	return all, nil
}

func (t *Trace) record(ctx context.Context) (*recording.Recording, error) {
	recorded := &adapted{trace: t}
	for _, path := range t.Files {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		_, err = trace.Read(ctx, file, recorded, trace.Options{Name: path})
		file.Close()
		if err != nil {
			return nil, err
		}
	}
	return &recorded.Recording, nil
}

// ReadNodeTypes returns the types in a file, by name.
func ReadNodeTypes(path string) (map[string]simulate.Node, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	types, _, err := nodetypes.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	byName := map[string]simulate.Node{}
	for _, t := range types {
		byName[t.Class] = t.Node
	}
	return byName, nil
}
