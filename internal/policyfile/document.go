package policyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/quantity"
)

// No policy comes near these limits. They keep a hostile file cheap.
const (
	maxDepth     = 12
	maxFields    = 64
	maxFieldName = 64
	maxValues    = 200_000
)

var (
	milliBytes = regexp.MustCompile(`^\d{1,6}m$`)
	jsonString = regexp.MustCompile(`"([^"\\]|\\.)*"`)
	listIndex  = regexp.MustCompile(`\[\d+\]`)
)

// document is a YAML or JSON file as JSON, with the line of each field.
type document struct {
	json []byte
	// lines is by path, such as "workloads[0].policy.cpu".
	lines  map[string]int
	values int
}

func parseDocument(content []byte) (*document, error) {
	decoder := yaml.NewDecoder(bytes.NewReader(withYAMLEscapes(content)))
	var root, second yaml.Node
	switch err := decoder.Decode(&root); {
	case errors.Is(err, io.EOF):
		return nil, errors.New("the file is empty; write {} for the default policy")
	case err != nil && bytes.Contains(content, []byte("\n\t")):
		return nil, fmt.Errorf("not YAML or JSON (YAML indents with spaces, never tabs): %w", err)
	case err != nil:
		return nil, fmt.Errorf("not YAML or JSON: %w", err)
	case root.Content[0].Kind != yaml.MappingNode:
		return nil, fmt.Errorf(`line %d: want fields, such as "cpu:" and "memory:"`, root.Line)
	}
	switch err := decoder.Decode(&second); {
	case errors.Is(err, io.EOF):
	case err != nil:
		return nil, err
	case second.Content[0].Tag != "!!null" || !errors.Is(decoder.Decode(new(yaml.Node)), io.EOF):
		return nil, fmt.Errorf("line %d: a second document begins; want one", second.Line)
	}

	doc := &document{lines: map[string]int{}}
	if err := doc.check(root.Content[0], "", 0); err != nil {
		return nil, err
	}
	var tree any
	err := root.Decode(&tree)
	if err == nil {
		doc.json, err = json.Marshal(tree)
	}
	return doc, err
}

// withYAMLEscapes respells JSON's strings, since YAML has no surrogate pairs.
func withYAMLEscapes(content []byte) []byte {
	if !json.Valid(content) {
		return content
	}
	return jsonString.ReplaceAllFunc(content, func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text) // The whole is valid.
		return strconv.AppendQuoteToASCII(nil, text)
	})
}

// check notes where each field is, and refuses what is unsafe to decode.
func (d *document) check(node *yaml.Node, path string, depth int) error {
	d.values += 1 + len(node.Value)/maxFieldName // An alias can repeat a long text.
	switch {
	case depth > maxDepth || d.values > maxValues || node.Kind == yaml.MappingNode && len(node.Content) > 2*maxFields:
		return fmt.Errorf("line %d: too deep or too large for a policy", node.Line)
	case node.Kind == yaml.AliasNode:
		return d.check(node.Alias, path, depth+1)
	case node.Kind != yaml.ScalarNode && holdsQuantity(path):
		return d.blame(path, fmt.Errorf("%s wants a quantity such as 250m or 1.5Gi", path))
	case node.Kind == yaml.MappingNode:
		return d.checkFields(node, path, depth)
	case node.Kind == yaml.ScalarNode:
		return d.checkScalar(node, path)
	}
	for i, item := range node.Content {
		itemPath := fmt.Sprintf("%s[%d]", path, i)
		d.lines[itemPath] = item.Line
		if err := d.check(item, itemPath, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) checkFields(node *yaml.Node, path string, depth int) error {
	seen := map[string]bool{}
	for i := 0; i < len(node.Content); i += 2 {
		key, value := node.Content[i], node.Content[i+1]
		field := strings.TrimPrefix(path+"."+key.Value, ".")
		switch {
		case seen[key.Value]:
			return fmt.Errorf("line %d: duplicate field %q", key.Line, field)
		case key.Tag == "!!merge":
			field = path
		case key.Kind != yaml.ScalarNode || key.Tag != "!!str" || len(key.Value) > maxFieldName:
			return fmt.Errorf("line %d: unknown field %.100q", key.Line, field)
		default:
			d.lines[field] = key.Line
		}
		seen[key.Value] = true
		if err := d.check(value, field, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (d *document) checkScalar(node *yaml.Node, path string) error {
	switch {
	case node.Tag == "!!null" || !holdsQuantity(path):
	case !quantity.Valid(node.Value) || node.Tag == "!!binary":
		return d.blame(path, fmt.Errorf("%s is %.40q; want a quantity such as 250m or 1.5Gi", path, node.Value))
	case strings.Contains(strings.ToLower(path), "memory") && milliBytes.MatchString(node.Value):
		return d.blame(path, fmt.Errorf(`%s is %s, in thousandths of a byte; write "Mi" for mebibytes`, path, node.Value))
	}
	return nil
}

func holdsQuantity(path string) bool {
	name := path[strings.LastIndexByte(path, '.')+1:]
	return name == "min" || name == "max" || name == "podMinCPU" || name == "podMinMemory"
}

// blame adds a field's line to err. A path without list indexes, as JSON's
// type errors have, serves where it fits one field only.
func (d *document) blame(path string, err error) error {
	line, found := d.lines[path]
	if !found {
		fits := 0
		for field, fieldLine := range d.lines {
			if listIndex.ReplaceAllString(field, "") == path {
				line, fits = fieldLine, fits+1
			}
		}
		found = fits == 1
	}
	if !found {
		return err
	}
	return fmt.Errorf("line %d: %w", line, err)
}
