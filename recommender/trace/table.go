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

	"github.com/podfit/podfit/internal/textfile"
)

const (
	// maxRowSize is the longest row, in bytes.
	maxRowSize = 1 << 20
	bufferSize = 32 << 10
)

var errRowTooLong = errors.New("the row is over 1 MiB long; is a quote left open?")

// table yields the rows of data below the header.
type table struct {
	header *header
	text   *textfile.Reader
	// budget is renewed for each row, because csv.Reader has no limit of its own.
	budget *budgetReader
	csv    *csv.Reader
	line   int
}

func openTable(r io.Reader) (*table, error) {
	decoded, err := textfile.NewReader(r)
	if errors.Is(err, textfile.ErrZip) {
		return nil, fmt.Errorf("%w; save the table as CSV", err)
	}
	if err != nil {
		return nil, err
	}
	t := &table{text: decoded, budget: &budgetReader{from: decoded}}
	t.budget.renew()
	buffered := bufio.NewReaderSize(t.budget, bufferSize)
	if t.header, err = findHeader(buffered); err != nil {
		return nil, t.blame(err)
	}
	t.csv, t.line = newCSVReader(buffered, t.header.separator), t.header.line
	return t, nil
}

// next returns a row's cells, valid until the next call, and its line.
func (t *table) next() (cells []string, line int, err error) {
	for {
		t.budget.renew()
		if cells, err = t.csv.Read(); err != nil {
			return nil, 0, t.explain(err)
		}
		line, _ = t.csv.FieldPos(0)
		t.line = t.header.line + line
		switch {
		case blank(cells), len(cells) == 1 && trim(cells[0]) == "```":
		case t.header.fits(cells):
			return cells, t.line, nil
		default:
			return nil, 0, t.blame(atLine(t.line, t.widthError(cells)))
		}
	}
}

func (t *table) widthError(cells []string) error {
	hint := "is the file cut short?"
	if len(cells) > len(t.header.cells) {
		hint = fmt.Sprintf("a value that holds %q needs quotes", t.header.separator)
	}
	return fmt.Errorf("the row has %d fields but the header has %d; %s", len(cells), len(t.header.cells), hint)
}

func (t *table) explain(err error) error {
	if errors.Is(err, io.EOF) {
		return err
	}
	if syntax, ok := errors.AsType[*csv.ParseError](err); ok {
		return t.blame(atLine(t.header.line+syntax.StartLine, syntax.Err))
	}
	return atLine(t.line+1, err)
}

// blame returns err, unless the gzip stream turns out to be damaged: then that
// is the cause, and the bad row only its symptom.
func (t *table) blame(err error) error {
	if t.text.Compressed() {
		if _, damage := io.CopyN(io.Discard, t.text, maxRowSize); errors.Is(damage, textfile.ErrGzip) {
			return atLine(t.line, damage)
		}
	}
	return err
}

func blank(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}

// trim drops spaces, and the NULs that pad fixed-width exports.
func trim(cell string) string {
	if cell == "" || isVisibleASCII(cell[0]) && isVisibleASCII(cell[len(cell)-1]) {
		return cell
	}
	return strings.TrimFunc(cell, func(r rune) bool { return r == 0 || unicode.IsSpace(r) })
}

func isVisibleASCII(b byte) bool {
	return ' ' < b && b <= '~'
}

type budgetReader struct {
	from io.Reader
	left int
}

func (b *budgetReader) renew() { b.left = maxRowSize }

func (b *budgetReader) Read(p []byte) (int, error) {
	if b.left == 0 {
		return 0, errRowTooLong
	}
	n, err := b.from.Read(p[:min(len(p), b.left)])
	b.left -= n
	return n, err
}
