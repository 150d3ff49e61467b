// Package document turns YAML or JSON text into JSON: one small document, such
// as a policy, or the objects of a kubectl dump of any size, one at a time.
package document

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// ErrEmpty means text without any document.
var ErrEmpty = errors.New("it is empty")

var jsonString = regexp.MustCompile(`"([^"\\]|\\.)*"`)

// One returns the mapping that is the only document in text.
func One(text []byte) (*yaml.Node, error) {
	var root *yaml.Node
	decoder := newYAMLDecoder(&splitter{from: bufio.NewReader(bytes.NewReader(withYAMLEscapes(text))), whole: true})
	for {
		switch node, err := decoder.next(); {
		case errors.Is(err, io.EOF) && root == nil:
			return nil, ErrEmpty
		case errors.Is(err, io.EOF):
			return root, nil
		case err != nil:
			return nil, decoder.text.explain(fmt.Errorf("not YAML or JSON: %w", err))
		case root != nil:
			return nil, fmt.Errorf("line %d: a second document begins; want one", node.Line)
		case node.Kind != yaml.MappingNode:
			return nil, decoder.text.explain(fmt.Errorf("line %d: want fields, each a name, a colon and a value", node.Line))
		default:
			root = node
		}
	}
}

// withYAMLEscapes respells JSON's strings, since YAML has no surrogate pairs.
func withYAMLEscapes(text []byte) []byte {
	if !json.Valid(text) {
		return text
	}
	return jsonString.ReplaceAllFunc(text, func(literal []byte) []byte {
		var value string
		_ = json.Unmarshal(literal, &value) // The whole is valid.
		return strconv.AppendQuoteToASCII(nil, value)
	})
}
