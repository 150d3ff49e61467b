package textfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
)

var strayNoBreakSpace = regexp.MustCompile(`(?m)(^[ -]*|:)\x{a0}`)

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
