package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	utilyaml "k8s.io/apimachinery/pkg/util/yaml"
)

const (
	// MaxBytes is the most that one file may hold.
	MaxBytes = 1 << 30
	// MaxListDepth is how deeply Lists may hold Lists. Within an object, the YAML
	// and JSON parsers allow 10,000 levels, and bound what aliases expand to.
	MaxListDepth = 4
)

// ReadFiles reads the named files, in order.
func ReadFiles(paths ...string) (*Objects, error) {
	objects := new(Objects)
	for _, path := range paths {
		if err := objects.readFile(path); err != nil {
			return nil, err
		}
	}
	return objects, nil
}

func (o *Objects) readFile(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return o.Read(path, file)
}

// Read adds the objects of one dump: Lists, typed lists or single objects, in
// any number of documents, in UTF-8 or, with a byte order mark, UTF-16. An
// error begins with name, and adds nothing.
func (o *Objects) Read(name string, r io.Reader) error {
	var read Objects
	if err := read.readDocuments(r, MaxBytes); err != nil {
		return fmt.Errorf("%s: %w", name, err)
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

func (o *Objects) readDocuments(r io.Reader, maxBytes int64) error {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(r, unicode.BOMOverride(transform.Nop)), maxBytes+1))
	if err != nil {
		return err
	}
	if int64(len(text)) > maxBytes {
		return fmt.Errorf("it is larger than %d MiB; dump one namespace to a file", maxBytes>>20)
	}
	decoder := utilyaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), 4096)
	empty := true
	for number := 1; ; number++ {
		var document json.RawMessage
		err := decoder.Decode(&document)
		switch {
		case errors.Is(err, io.EOF) && empty:
			return errors.New("it is empty; want the output of kubectl get -o yaml or -o json")
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && len(document) > 0 && string(document) != "null":
			empty, err = false, o.add(document, header{}, 0)
		}
		if err != nil {
			return fmt.Errorf("document %d: %w", number, err)
		}
	}
}
