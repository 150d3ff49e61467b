package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

var (
	// jsonStart leaves out YAML's flow style, which "kubectl get -o kyaml" prints.
	jsonStart   = regexp.MustCompile(`^\s*\{\s*("|$)`)
	topLevelKey = regexp.MustCompile(`^[A-Za-z]+:`)
)

// IsJSON reports whether text that is either JSON objects or YAML is JSON.
func IsJSON(text []byte) bool { return jsonStart.Match(text) }

// WithLine adds the line to an error, if it is a JSON syntax error in text.
func WithLine(err error, text []byte) error {
	syntax, ok := errors.AsType[*json.SyntaxError](err)
	if !ok {
		return err
	}
	line := 1 + bytes.Count(text[:min(syntax.Offset, int64(len(text)))], []byte("\n"))
	return fmt.Errorf("json: line %d: %w", line, err)
}

// SeparateYAML adds the "---" that is missing where one output of kubectl was
// appended to another. A parser would keep only the last, without a word.
func SeparateYAML(text []byte) []byte {
	separated := make([]byte, 0, len(text))
	var firstKey []byte
	for line := range bytes.Lines(text) {
		line = bytes.TrimPrefix(line, []byte(byteOrderMark))
		switch {
		case bytes.HasPrefix(line, []byte("---")):
			firstKey = nil
		case firstKey == nil:
			firstKey = topLevelKey.Find(line)
		case bytes.HasPrefix(line, firstKey):
			separated = append(separated, "---\n"...)
		}
		separated = append(separated, line...)
	}
	return separated
}
