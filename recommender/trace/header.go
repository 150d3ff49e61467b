package trace

import (
	"bufio"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// column is one of the columns that Read knows: numbers, then names, then time.
type column int

const (
	colMemory column = iota
	colCPU
	colOOMLimit
	colCPURequest
	colMemoryRequest
	colCPULimit
	colMemoryLimit
	colRSS
	colNodeCPU
	colNodeMemory
	colUptime
	colWholeRun
	colNamespace
	colKind
	colWorkload
	colPod
	colContainer
	colNode
	colNodeClass
	colNodeFamily
	colRevision
	colTime
	columnCount

	numberCount = colNamespace
)

func (c column) String() string {
	return [columnCount]string{
		"memory", "cpu", "oom_limit", "cpu_request", "memory_request", "cpu_limit", "memory_limit", "memory_rss",
		"node_cpu", "node_memory", "uptime", "whole_run",
		"namespace", "kind", "workload", "pod", "container", "node", "node_class", "node_family", "revision", "time",
	}[c]
}

func (c column) inCores() bool {
	return c == colCPU || c == colCPURequest || c == colCPULimit || c == colNodeCPU
}

const (
	// maxTitleLines is how far down the header may be.
	maxTitleLines = 100
	separators    = ",;\t|"
)

// header says where the columns are.
type header struct {
	line      int
	separator rune
	cells     []string
	// index is each known column's place among the cells.
	index   map[column]int
	ignored []string
	// repeated is a known column's name that appears twice.
	repeated string
}

// findHeader reads past any title, up to and including the header.
func findHeader(text *bufio.Reader) (*header, error) {
	var best *header
	for line := 1; line <= maxTitleLines; line++ {
		content, err := text.ReadString('\n')
		if err != nil && !errors.Is(err, io.EOF) {
			return nil, atLine(line, err)
		}
		content = strings.TrimLeft(content, "\ufeff")
		for _, separator := range separators {
			candidate := parseHeader(content, separator, line)
			if candidate.check() == nil {
				return candidate, nil
			}
			if len(candidate.cells) > 0 && (best == nil || candidate.likeness() > best.likeness()) {
				best = candidate
			}
		}
		if err != nil {
			break
		}
	}
	if best == nil {
		return nil, errors.New("the file is empty")
	}
	return nil, best.check()
}

func parseHeader(content string, separator rune, line int) *header {
	h := &header{line: line, separator: separator, index: map[column]int{}}
	if strings.TrimSpace(content) == "" {
		return h
	}
	reader := newCSVReader(strings.NewReader(content), separator)
	reader.LazyQuotes = true
	h.cells, _ = reader.Read() // A line that is not CSV has no cells, so it is no header.
	for i, cell := range h.cells {
		switch col, known := columnNamed(cell); {
		case known && h.has(col):
			h.repeated = col.String()
		case known:
			h.index[col] = i
		case trim(cell) != "":
			h.ignored = append(h.ignored, trim(cell))
		}
	}
	return h
}

func newCSVReader(r io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(r)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord = separator, -1, true
	reader.TrimLeadingSpace = separator != '\t' // It would swallow empty cells between tabs.
	return reader
}

// columnNamed matches "Node Class" and "nodeClass" as well as "node_class".
func columnNamed(name string) (column, bool) {
	name = foldName(name)
	for col := range columnCount {
		if before, after, _ := strings.Cut(col.String(), "_"); name == before+after {
			return col, true
		}
	}
	return 0, false
}

func isUnknown(name string) bool {
	_, known := columnNamed(name)
	return !known
}

func foldName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || strings.ContainsRune("_-\ufeff", r) {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func (h *header) has(col column) bool {
	_, found := h.index[col]
	return found
}

// spaced reports whether the header has nothing but spaces between its names.
func (h *header) spaced() bool {
	if len(h.cells) != 1 || strings.ContainsAny(h.cells[0], separators) {
		return false
	}
	return len(slices.DeleteFunc(strings.Fields(h.cells[0]), isUnknown)) > 1
}

// likeness ranks the lines that fall short of a header, to complain of the nearest.
func (h *header) likeness() int {
	if h.spaced() {
		return 1
	}
	return len(h.index)
}

// check says all that is wrong with the header at once.
func (h *header) check() error {
	var fault, remedy string
	line := strings.Join(h.cells, string(h.separator))
	switch lacking := h.lacking(); {
	case len(h.index) == 0 && (strings.Contains(line, "\x00") || !utf8.ValidString(line)):
		return errors.New("this is neither CSV text nor gzip")
	case h.spaced():
		fault = "only spaces part the columns"
		remedy = "; put commas, semicolons or tabs between them"
	case len(lacking) > 0:
		fault = "missing column " + strings.Join(lacking, " and ")
		remedy = h.layoutRemedy()
	case h.repeated != "":
		fault = fmt.Sprintf("column %q appears twice", h.repeated)
	default:
		return nil
	}
	return atLine(h.line, fmt.Errorf("%s in the header %.200q%s", fault, line, remedy))
}

// lacking names the required columns that the header does not have.
func (h *header) lacking() (names []string) {
	for _, col := range []column{colTime, colWorkload} {
		if !h.has(col) {
			names = append(names, fmt.Sprintf("%q", col))
		}
	}
	if !h.hasUsage() {
		names = append(names, `"cpu" or "memory"`)
	}
	return names
}

func (h *header) hasUsage() bool { return h.has(colCPU) || h.has(colMemory) || h.has(colOOMLimit) }

func (h *header) layoutRemedy() string {
	remedy := "; want a header like time,namespace,workload,pod,container,cpu,memory"
	if len(h.ignored) > 0 {
		remedy += fmt.Sprintf(", so rename the unknown columns (%.200s)", strings.Join(h.ignored, ", "))
	}
	if !h.hasUsage() {
		remedy += "; a unit goes with each value, as in 250m or 300Mi, and not with the name"
	}
	if !h.hasUsage() && len(h.ignored) > 0 {
		remedy += "; if there is a column for each container, reshape the table to one row for each container and time"
	}
	return remedy
}

// fits reports whether a row has a cell for every named column, and no more.
func (h *header) fits(cells []string) bool {
	switch width := len(h.cells); {
	case len(cells) < width:
		return blank(h.cells[len(cells):])
	case len(cells) > width:
		// Between commas, the surplus may come from an unquoted decimal comma.
		return h.separator != ',' && blank(cells[width:])
	}
	return true
}

// repeats reports whether a row is the header again, as in joined files.
func (h *header) repeats(cells []string) bool {
	return slices.EqualFunc(h.cells, cells, func(a, b string) bool { return foldName(a) == foldName(b) })
}
