package document

import (
	"bufio"
	"bytes"
	"fmt"
	"regexp"
	"slices"
)

// The tags of the documents that a splitter cuts out of a list.
const (
	itemTag = "!item"
	restTag = "!rest"
)

var (
	topLevelKey       = regexp.MustCompile(`^[A-Za-z]+:`)
	itemsKey          = regexp.MustCompile(`^["']?items["']?:\s*(#.*\s*)?$`)
	strayNoBreakSpace = regexp.MustCompile(`(^[ -]*|:)\x{a0}`)
)

// place is where a line lies in its document.
type place int

const (
	outsideItems place = iota
	beforeItems
	inBlockItems
	// inFlowItems is for the style that "kubectl get -o kyaml" prints.
	inFlowItems
)

// splitter makes a document of each item of a list, and of the fields after
// them, because the YAML parser holds a whole document in memory. It also adds
// the "---" that is missing where one output of kubectl was appended to another.
type splitter struct {
	// whole leaves the text as it is.
	whole bool

	from *bufio.Reader
	out  bytes.Buffer
	// err is from's.
	err  error
	line int
	// added is the lines of the output that the input does not have.
	added []int
	// hint names the first character that looks right and is not.
	hint string

	// start is the document's first key, or "{".
	start []byte
	place place
	// indent is that of the dash before each item.
	indent int
}

func (s *splitter) Read(p []byte) (int, error) {
	for s.out.Len() < len(p) && s.err == nil {
		var line []byte
		line, s.err = s.from.ReadBytes('\n')
		s.line++
		s.noteHint(line)
		if !s.whole {
			line = s.split(bytes.TrimPrefix(line, []byte(byteOrderMark)))
		}
		s.out.Write(line)
	}
	if s.out.Len() == 0 {
		return 0, s.err
	}
	return s.out.Read(p)
}

// split starts a document where line calls for one, and returns what is to stand for line.
func (s *splitter) split(line []byte) []byte {
	begins := func(prefix string) bool { return bytes.HasPrefix(line, []byte(prefix)) }
	switch content := bytes.TrimSpace(line); {
	case len(content) == 0 || content[0] == '#':
	case begins(fence):
		return []byte("\n")
	case begins("---"), begins("..."):
		s.start, s.place = nil, outsideItems
	case string(s.start) == "{":
		return s.splitFlow(line)
	case s.start == nil && begins("{"):
		s.start = []byte("{")
	default:
		s.splitBlock(line)
	}
	return line
}

func (s *splitter) splitBlock(line []byte) {
	indent := len(line) - len(bytes.TrimLeft(line, " "))
	isEntry := line[indent] == '-' && (len(line) == indent+1 || line[indent+1] <= ' ')
	switch {
	case isEntry && (s.place == beforeItems || s.place == inBlockItems && indent == s.indent):
		s.place, s.indent = inBlockItems, indent
		s.add("--- " + itemTag)
		return
	case indent > 0 || line[0] == '\t':
		if s.place == beforeItems {
			s.place = outsideItems
		}
		return
	case s.start == nil:
		s.start = topLevelKey.Find(line)
	case bytes.HasPrefix(line, s.start):
		s.add("---")
	case s.place == inBlockItems:
		s.add("--- " + restTag)
	}
	s.place = outsideItems
	if itemsKey.Match(line) {
		s.place = beforeItems
	}
}

func (s *splitter) splitFlow(line []byte) []byte {
	rest, closes := bytes.CutPrefix(line, []byte("  }]"))
	switch {
	case string(line) == "  items: [{\n":
		s.place = inFlowItems
		s.add("}")
	case s.place == inFlowItems && string(line) == "  }, {\n":
		s.add("}]")
	case s.place == inFlowItems && closes:
		s.place = outsideItems
		s.add("}]")
		return append([]byte("--- "+restTag+" {"), bytes.TrimPrefix(rest, []byte(","))...)
	default:
		return line
	}
	return []byte("--- " + itemTag + " [{\n")
}

func (s *splitter) add(line string) {
	s.added = append(s.added, s.line+len(s.added))
	s.out.WriteString(line + "\n")
}

// inputLine returns the line of the input for one of the output.
func (s *splitter) inputLine(line int) int {
	added, _ := slices.BinarySearch(s.added, line)
	return line - added
}

func (s *splitter) noteHint(line []byte) {
	switch {
	case s.hint != "":
	case bytes.HasPrefix(line, []byte("\t")):
		s.hint = fmt.Sprintf("line %d begins with a tab; YAML indents with spaces, never tabs", s.line)
	case bytes.Contains(line, []byte("\u00a0")) && strayNoBreakSpace.Match(line):
		s.hint = fmt.Sprintf("line %d has a no-break space; type a plain one", s.line)
	}
}

// explain adds the hint to err.
func (s *splitter) explain(err error) error {
	if err == nil || s.hint == "" {
		return err
	}
	return fmt.Errorf("%w (%s)", err, s.hint)
}
