package policyfile

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/podfit/podfit/internal/document"
	"github.com/podfit/podfit/internal/quantity"
)

// No policy comes near these limits. They keep a hostile file cheap.
const (
	maxDepth     = 12
	maxFields    = 64
	maxFieldName = 64
	maxValues    = 200_000
)

var listIndex = regexp.MustCompile(`\[\d+\]`)

// parsed is YAML or JSON text as JSON, with the line of each field.
type parsed struct {
	json []byte
	// lines is by path, such as "workloads[0].policy.cpu".
	lines  map[string]int
	values int
}

func parseDocument(content []byte) (*parsed, error) {
	root, err := document.One(content)
	if err != nil {
		return nil, err
	}
	doc := &parsed{lines: map[string]int{}}
	if err := doc.check(root, "", 0); err != nil {
		return nil, err
	}
	doc.json, err = document.JSON(root)
	return doc, err
}

// check notes where each field is, and refuses what is unsafe to decode.
func (d *parsed) check(node *yaml.Node, path string, depth int) error {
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

func (d *parsed) checkFields(node *yaml.Node, path string, depth int) error {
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

func (d *parsed) checkScalar(node *yaml.Node, path string) error {
	switch {
	case holdsFlag(path) && node.Style == 0:
		// Kubernetes reads YAML 1.1, where yes, no, on and off are flags.
		if flag := false; node.Tag == "!!str" && node.Decode(&flag) == nil {
			node.Tag, node.Value = "!!bool", strconv.FormatBool(flag)
		}
	case node.Tag == "!!null" || !holdsQuantity(path):
	case !quantity.Valid(node.Value) || node.Tag == "!!binary":
		return d.blame(path, fmt.Errorf("%s is %.40q; want a quantity such as 250m or 1.5Gi", path, node.Value))
	}
	return nil
}

func holdsQuantity(path string) bool { return endsIn(path, "min", "max", "podMinCPU", "podMinMemory") }

func holdsFlag(path string) bool {
	return endsIn(path, "controlled", "maxTemplate", "lowerLimit", "followClock", "startupBoost")
}

func endsIn(path string, fields ...string) bool {
	return slices.Contains(fields, path[strings.LastIndexByte(path, '.')+1:])
}

// blame adds a field's line to err. A path without list indexes, as JSON's
// type errors have, serves where it fits one field only.
func (d *parsed) blame(path string, err error) error {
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
