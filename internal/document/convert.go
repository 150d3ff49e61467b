package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// maxDepth is that of the YAML and JSON parsers, which an alias to its own anchor would pass.
const maxDepth = 10_000

var errAliases = errors.New("its YAML aliases repeat too much")

// JSON returns root as JSON. It refuses a repeated field, and aliases that make
// it larger than any Kubernetes object.
func JSON(root *yaml.Node) ([]byte, error) {
	c := converter{left: 2 * MaxObjectSize, line: func(line int) int { return line }}
	err := c.value(root, 0)
	return c.out, err
}

// converter writes JSON straight from nodes. Decoding them first would expand
// aliases without regard to their length, and fail on a number as a key.
type converter struct {
	out []byte
	// left is how much more text may be visited.
	left int
	// line gives the file's line for the parser's.
	line func(int) int
}

func (c *converter) visit(node *yaml.Node, depth int) error {
	c.left -= 1 + len(node.Value)
	if c.left < 0 || depth > maxDepth {
		return errAliases
	}
	return nil
}

func (c *converter) value(node *yaml.Node, depth int) error {
	if err := c.visit(node, depth); err != nil {
		return err
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.value(node.Alias, depth+1)
	case yaml.MappingNode:
		c.out = append(c.out, '{')
		err := c.fields(node, map[string]*yaml.Node{}, depth)
		c.out = append(c.out, '}')
		return err
	case yaml.SequenceNode:
		c.out = append(c.out, '[')
		for _, item := range node.Content {
			c.separate()
			if err := c.value(item, depth+1); err != nil {
				return err
			}
		}
		c.out = append(c.out, ']')
		return nil
	default:
		return c.scalar(node)
	}
}

// fields writes a mapping's own fields, and then those that "<<" merges in.
// written has the mapping that each field came from.
func (c *converter) fields(mapping *yaml.Node, written map[string]*yaml.Node, depth int) error {
	var merged []*yaml.Node
	for i := 0; i < len(mapping.Content); i += 2 {
		key, value := mapping.Content[i], mapping.Content[i+1]
		if err := c.visit(key, depth); err != nil {
			return err
		}
		switch from := written[key.Value]; {
		case key.Kind != yaml.ScalarNode:
			return fmt.Errorf("line %d: a field's name must be text", c.line(key.Line))
		case key.Tag == "!!merge":
			merged = append(merged, value)
		case from == mapping:
			return fmt.Errorf("line %d: duplicate field %.100q", c.line(key.Line), key.Value)
		case from == nil:
			written[key.Value] = mapping
			c.separate()
			c.text(key.Value)
			c.out = append(c.out, ':')
			if err := c.value(value, depth+1); err != nil {
				return err
			}
		}
	}
	return c.merge(merged, written, depth+1)
}

func (c *converter) merge(sources []*yaml.Node, written map[string]*yaml.Node, depth int) error {
	for _, source := range sources {
		err := c.visit(source, depth)
		switch {
		case err != nil:
		case source.Kind == yaml.AliasNode:
			again := *source.Alias // A copy, so that merging it twice repeats no field.
			err = c.merge([]*yaml.Node{&again}, written, depth+1)
		case source.Kind == yaml.SequenceNode:
			err = c.merge(source.Content, written, depth+1)
		case source.Kind == yaml.MappingNode:
			err = c.fields(source, written, depth)
		default:
			err = fmt.Errorf("line %d: << wants fields to merge", c.line(source.Line))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *converter) scalar(node *yaml.Node) error {
	switch node.ShortTag() {
	case "!!null":
		c.out = append(c.out, "null"...)
	case "!!bool", "!!int", "!!float":
		var value any
		if err := node.Decode(&value); err != nil {
			return fmt.Errorf("line %d: %w", c.line(node.Line), err)
		}
		encoded, err := json.Marshal(value)
		if err != nil {
			return fmt.Errorf("line %d: %.40s is not a finite number", c.line(node.Line), node.Value)
		}
		c.out = append(c.out, encoded...)
	default:
		c.text(node.Value)
	}
	return nil
}

func (c *converter) text(value string) {
	if !strings.ContainsFunc(value, func(r rune) bool { return r < ' ' || r > '~' || r == '"' || r == '\\' }) {
		c.out = append(append(append(c.out, '"'), value...), '"')
		return
	}
	quoted, _ := json.Marshal(value) // Any string has a JSON form.
	c.out = append(c.out, quoted...)
}

func (c *converter) separate() {
	if last := c.out[len(c.out)-1]; last != '{' && last != '[' {
		c.out = append(c.out, ',')
	}
}
