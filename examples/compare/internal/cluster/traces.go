package cluster

import (
	"cmp"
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
)

const day = 24 * time.Hour

// Trace is the recording of one cluster.
type Trace struct {
	Name  string
	Files []string
	// CPUScale and MemoryScale multiply the usage, where the recorded pods would fit no node or fill none. Zero means 1.
	CPUScale, MemoryScale float64
}

// RealTraces returns those of the data folder. Package accuracy has their credits.
func RealTraces(folder string) []Trace {
	files := func(names ...string) (paths []string) {
		for _, name := range names {
			paths = append(paths, filepath.Join(folder, name+".csv.gz"))
		}
		return paths
	}
	return []Trace{
		{Name: "vms", Files: files("vms")},
		{Name: "azure", Files: files("azure")},
		{Name: "openshift", Files: files("openshift-apps", "openshift-daemons")},
		{Name: "crane", Files: files("crane"), CPUScale: 1.0 / 128},
		{Name: "containers", Files: files("containers"), CPUScale: 64, MemoryScale: 32},
		{Name: "builds", Files: files("builds"), MemoryScale: 1.0 / 8},
	}
}

// scaledRecording multiplies what it is given.
type scaledRecording struct {
	simulate.Recording
	cpu, memory float64
}

func (r *scaledRecording) Observe(c recommender.Container, s recommender.Sample) error {
	s.CPU.Value, s.Memory.Value = r.cpu*s.CPU.Value, r.memory*s.Memory.Value
	return r.Recording.Observe(c, s)
}

func (t *Trace) record(ctx context.Context) (*simulate.Recording, error) {
	recording := &scaledRecording{cpu: cmp.Or(t.CPUScale, 1), memory: cmp.Or(t.MemoryScale, 1)}
	for _, path := range t.Files {
		file, err := os.Open(path)
		if err != nil {
			return nil, err
		}
		_, err = trace.Read(ctx, file, recording, trace.Options{Name: path})
		file.Close()
		if err != nil {
			return nil, err
		}
	}
	return &recording.Recording, nil
}

// ReadNodeTypes returns the named types from a file.
func ReadNodeTypes(path string, names []string) (nodes []simulate.Node, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	types, _, err := nodetypes.Read(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, name := range names {
		i := slices.IndexFunc(types, func(t nodetypes.Type) bool { return t.Class == name })
		if i < 0 {
			return nil, fmt.Errorf("%s has no type %q", path, name)
		}
		nodes = append(nodes, types[i].Node)
	}
	return nodes, nil
}
