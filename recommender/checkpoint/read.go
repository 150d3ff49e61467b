package checkpoint

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"go.yaml.in/yaml/v2"

	"github.com/podfit/podfit/internal/textfile"
	"github.com/podfit/podfit/recommender"
)

const (
	maxJSONBytes = 256 << 20
	// Parsing YAML takes many times its size in memory.
	maxYAMLBytes = 64 << 20
)

// Read returns the checkpoints in a dump, in its order, less those without any
// history. The dump is one or more objects or lists; other kinds are ignored.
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
	found := false
	for _, o := range objects {
		if o.checkpoint == nil {
			continue
		}
		found = true
		if c := *o.checkpoint; len(c.Summary.CPU)+len(c.Summary.MemoryPeaks) > 0 {
			c.Workload = targets[vpaName{c.Namespace, c.VPA}]
			checkpoints = append(checkpoints, c)
		}
	}
	if !found {
		return nil, errors.New("the dump holds no " + kindCheckpoint)
	}
	return checkpoints, nil
}

func targetsOf(objects []object) (map[vpaName]recommender.Workload, error) {
	targets := map[vpaName]recommender.Workload{}
	for _, o := range objects {
		if o.target == nil {
			continue
		}
		vpa, workload := o.target.vpa, o.target.workload
		if earlier, seen := targets[vpa]; seen && earlier != workload {
			return nil, fmt.Errorf("%s %s/%s appears with two targets, %s and %s", kindVPA, vpa.namespace, vpa.name, earlier, workload)
		}
		targets[vpa] = workload
	}
	return targets, nil
}

func readObjects(dump io.Reader) ([]object, error) {
	data, err := textfile.ReadAll(dump, maxJSONBytes)
	if err != nil {
		return nil, fmt.Errorf("reading the dump: %w", err)
	}
	decode, err := decoderFor(data)
	if err != nil {
		return nil, err
	}
	var objects []object
	for {
		var next document
		switch err := decode(&next); {
		case errors.Is(err, io.EOF):
			return objects, nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			return nil, fmt.Errorf("the dump is cut short: %w", err)
		case err != nil:
			return nil, textfile.Explain(err, data)
		}
		objects = append(objects, next...)
	}
}

// decoderFor returns a function that decodes the next document. YAML is not
// turned into JSON first, because that would expand every alias in it.
func decoderFor(data []byte) (decodeFunc, error) {
	switch {
	case textfile.IsJSON(data):
		return json.NewDecoder(bytes.NewReader(data)).Decode, nil
	case len(data) > maxYAMLBytes:
		return nil, fmt.Errorf("the dump is over %d MiB of YAML; use -o json", maxYAMLBytes>>20)
	}
	return yaml.NewDecoder(bytes.NewReader(textfile.SeparateYAML(data))).Decode, nil
}
