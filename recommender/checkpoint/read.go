package checkpoint

import (
	"errors"
	"fmt"
	"io"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/internal/textfile"
)

// maxKept is the most JSON of VerticalPodAutoscalers and checkpoints, in bytes.
const maxKept = 256 << 20

// Read returns the checkpoints in a dump, in its order, less those without any
// history. The dump is one or more objects or lists; other kinds are ignored,
// but for the workloads that an operator's resource owns. A checkpoint of such a
// resource is returned once for each of them that has its container.
// It is an error if it holds no checkpoint, or one that makes no sense.
func Read(dump io.Reader) ([]Checkpoint, error) {
	objects, err := readObjects(dump)
	if err != nil {
		return nil, err
	}
	targets, err := targetsOf(objects)
	if err != nil {
		return nil, err
	}
	var checkpoints []Checkpoint
	owners, found := ownersOf(objects), false
	for _, o := range objects {
		if o.checkpoint == nil {
			continue
		}
		found = true
		if c := *o.checkpoint; len(c.Summary.CPU)+len(c.Summary.MemoryPeaks) > 0 {
			vpa := targets[vpaName{c.Namespace, c.VPA}]
			c.Bounds = vpa.bounds
			checkpoints = append(checkpoints, owners.place(c, vpa.workload)...)
		}
	}
	if !found {
		return nil, errors.New("the dump holds no " + kindCheckpoint)
	}
	return checkpoints, nil
}

func targetsOf(objects []object) (map[vpaName]target, error) {
	targets := map[vpaName]target{}
	for _, o := range objects {
		if o.target == nil {
			continue
		}
		vpa, workload := o.target.vpa, o.target.workload
		if earlier, seen := targets[vpa]; seen && earlier.workload != workload {
			return nil, fmt.Errorf("%s %s/%s appears with two targets, %s and %s", kindVPA, vpa.namespace, vpa.name, earlier.workload, workload)
		}
		targets[vpa] = *o.target
	}
	return targets, nil
}

func readObjects(dump io.Reader) ([]object, error) {
	text, err := textfile.NewReader(dump)
	if err != nil {
		return nil, err
	}
	var objects []object
	kept := 0
	err = document.Objects(text, func(from document.Object) error {
		o, err := decodeObject(&from)
		if o == (object{}) {
			return err
		}
		if o.owned == nil || len(o.owned.owners) > 0 {
			kept += len(from.JSON)
		}
		if kept > maxKept {
			return fmt.Errorf("the checkpoints are over %d MiB; dump fewer namespaces at a time", maxKept>>20)
		}
		objects = append(objects, o)
		return nil
	})
	return objects, err
}
