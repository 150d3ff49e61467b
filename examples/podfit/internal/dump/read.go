package dump

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/yaml"

	"github.com/podfit/podfit/internal/textfile"
)

const (
	maxBytes = 1 << 30
	// maxListDepth is how deeply Lists may hold Lists. Within an object, the YAML
	// and JSON parsers allow 10,000 levels.
	maxListDepth = 4
)

// Read adds the objects of one dump: Lists, typed lists or single objects, in
// any number of documents. After an error it has added nothing.
func (o *Objects) Read(r io.Reader) error {
	var read Objects
	if err := read.readDocuments(r); err != nil {
		return err
	}
	merge(&o.pods, read.pods)
	merge(&o.nodes, read.nodes)
	merge(&o.limitRanges, read.limitRanges)
	merge(&o.quotas, read.quotas)
	merge(&o.owners, read.owners)
	return nil
}

func merge[T any](into *map[key]T, from map[key]T) {
	if *into == nil {
		*into = from
	} else {
		maps.Copy(*into, from)
	}
}

func (o *Objects) readDocuments(r io.Reader) error {
	text, err := textfile.ReadAll(r, maxBytes)
	if err != nil {
		return err
	}
	next := documentsOf(text)
	empty := true
	for number := 1; ; number++ {
		document, err := next()
		switch {
		case errors.Is(err, io.EOF) && empty:
			return errors.New("it is empty; want the output of kubectl get -o yaml or -o json")
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, io.ErrUnexpectedEOF):
			err = errors.New("the file is cut short")
		case err == nil && string(document) != "null":
			empty, err = false, o.add(document, header{}, 0)
		}
		if err != nil && number > 1 {
			err = fmt.Errorf("document %d: %w", number, err)
		}
		if err != nil {
			return textfile.Explain(err, text)
		}
	}
}

// documentsOf returns a function that gives the next document as JSON, or io.EOF.
func documentsOf(text []byte) func() ([]byte, error) {
	if textfile.IsJSON(text) {
		decoder := json.NewDecoder(bytes.NewReader(text))
		return func() ([]byte, error) {
			var document json.RawMessage
			if err := decoder.Decode(&document); err != nil {
				return nil, err
			}
			// Over half of what kubectl prints is indentation, and it is scanned several times.
			var compact bytes.Buffer
			err := json.Compact(&compact, document)
			return compact.Bytes(), err
		}
	}
	reader := utilyaml.NewYAMLReader(bufio.NewReader(bytes.NewReader(textfile.SeparateYAML(text))))
	return func() ([]byte, error) {
		document, err := reader.Read()
		if err == nil {
			err = checkAliases(document)
		}
		if err != nil {
			return nil, err
		}
		return yaml.YAMLToJSON(document)
	}
}
