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
	jsonStart         = regexp.MustCompile(`^\s*\{\s*(["/]|$)`)
	strayNoBreakSpace = regexp.MustCompile(`(?m)(^[ -]*|:)\x{a0}`)
	topLevelKey       = regexp.MustCompile(`^[A-Za-z]+:`)
)

// IsJSON reports whether text that is either JSON objects or YAML is JSON.
func IsJSON(text []byte) bool { return jsonStart.Match(text) }

// Explain adds to a parser's error what it leaves out: the line of a JSON syntax
// error in text, or a no-break space, which looks right and is not.
func Explain(err error, text []byte) error {
	lineOf := func(offset int) int { return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		err = fmt.Errorf("json: line %d: %w", lineOf(int(syntax.Offset)), err)
	}
	if found := strayNoBreakSpace.FindIndex(text); found != nil {
		err = fmt.Errorf("%w (line %d has a no-break space; type a plain one)", err, lineOf(found[1]))
	}
	return err
}

// withoutFence drops the Markdown around pasted text, and keeps the numbers of its lines.
func withoutFence(text []byte) []byte {
	const fence = "```"
	body, closed := bytes.CutSuffix(bytes.TrimSpace(text), []byte("\n"+fence))
	if start := bytes.IndexByte(body, '\n'); closed && start >= 0 && bytes.HasPrefix(text, []byte(fence)) {
		return text[start : len(body)+1]
	}
	return text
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
