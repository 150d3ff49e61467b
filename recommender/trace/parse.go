package trace

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/podfit/podfit/recommender"
)

const (
	maxNameSize  = 253
	maxValueSize = 64
	// maxRevisionSize has room for several images with their digests.
	maxRevisionSize = 4096
)

// parser turns cells into rows, and keeps what only the whole file can settle.
type parser struct {
	// index is each column's place in a row, or -1.
	index   [columnCount]int
	now     time.Time
	times   timeParser
	numbers numberParser
	units   unitCheck
	kills   killCheck
	names   []byte
	rows    int
	// measured counts the rows with usage or a kill.
	measured int
}

// suspects counts the cells that show one sign of a fault, and keeps the first.
type suspects struct {
	count, line int
	col         column
	text        string
}

func (s *suspects) add(col column, text string, line int) {
	if s.count++; s.count == 1 {
		s.col, s.text, s.line = col, strings.Clone(text), line
	}
}

func (s *suspects) blame(cause string) error {
	return atLine(s.line, invalid(s.col, s.text, errors.New(cause)))
}

func (s *suspects) doubt(cause string) string {
	return fmt.Sprintf("line %d: %s %q %s (rows like it: %d)", s.line, s.col, s.text, cause, s.count)
}

func invalid(col column, text string, cause error) error {
	return fmt.Errorf("%w: %s %.64q %w", recommender.ErrInvalidValue, col, text, cause)
}

func newParser(h *header, now time.Time) *parser {
	p := &parser{now: now, kills: killCheck{}, numbers: numberParser{semicolons: h.separator == ';'}}
	for col := range columnCount {
		if p.index[col] = h.index[col]; !h.has(col) {
			p.index[col] = -1
		}
	}
	return p
}

func (p *parser) cell(cells []string, col column) string {
	if p.index[col] < 0 {
		return ""
	}
	return trim(cells[p.index[col]])
}

func (p *parser) parse(cells []string, line int) (r row, err error) {
	r.line = line
	if r.unixNano, err = p.parseTime(p.cell(cells, colTime), line); err != nil {
		return r, err
	}
	p.names = p.names[:0]
	for col := colNamespace; col < colTime; col++ {
		name := p.cell(cells, col)
		if err := checkName(col, name); err != nil {
			return r, invalid(col, name, err)
		}
		p.names = append(append(p.names, name...), 0)
	}
	text := string(p.names[:len(p.names)-1])
	split := strings.LastIndexByte(text, 0) + 1
	r.names, r.revision = text[:split], text[split:]
	for col := range numberCount {
		text := p.cell(cells, col)
		if r.numbers[col], err = p.numbers.parse(col, text, line); err != nil {
			return r, invalid(col, text, err)
		}
	}
	p.units.add(&r, func(col column) string { return p.cell(cells, col) })
	if p.index[colOOMLimit] >= 0 {
		p.kills.add(&r, p.cell(cells, colOOMLimit))
	}
	if max(r.numbers[colCPU], r.numbers[colMemory], r.numbers[colOOMLimit]) != missing {
		p.measured++
	}
	p.rows++
	return r, nil
}

func (p *parser) parseTime(text string, line int) (int64, error) {
	at, err := p.times.parse(text, line)
	future := !p.now.IsZero() && at.After(p.now.Add(time.Hour))
	switch {
	case (err != nil || future) && isCompactDate(text):
		return 0, invalid(colTime, text, errCompactDate)
	case err != nil:
		return 0, invalid(colTime, text, err)
	case future:
		return 0, fmt.Errorf("%w: %q is %s, and it is now %s", recommender.ErrFutureTime,
			text, at.UTC().Format(time.RFC3339), p.now.UTC().Format(time.RFC3339))
	}
	return at.UnixNano(), nil
}

func checkName(col column, name string) error {
	most := maxNameSize
	if col == colRevision {
		most = maxRevisionSize
	}
	switch {
	case name == "" && col == colWorkload:
		return errors.New("is empty")
	case name == "":
		return nil
	case len(name) > most:
		return fmt.Errorf("is over %d bytes long", most)
	case !utf8.ValidString(name) || strings.IndexByte(name, 0) >= 0:
		return errors.New("is not UTF-8 text; save the file as UTF-8")
	}
	return nil
}

// finish reports what is doubtful or wrong in the file as a whole, all of it at once.
func (p *parser) finish() (doubts []string, err error) {
	switch {
	case p.rows == 0:
		return nil, errors.New("there are no rows below the header")
	case p.measured == 0:
		return nil, errors.New("no row has a value for cpu, memory or oom_limit")
	}
	doubts, err = p.kills.finish()
	// The unit of a number that has two readings cannot be judged.
	return append(p.units.doubts(), doubts...), errors.Join(p.times.finish(p.rows), cmp.Or(p.numbers.finish(), p.units.finish()), err)
}
