package trace

import (
	"bufio"
	"cmp"
	"container/heap"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// batchSize is how many rows are sorted in memory at a time.
const batchSize = 1 << 16

// sorter is an external merge sort. Each full batch goes to a temporary file
// as one sorted run.
type sorter struct {
	batchSize int
	batch     []row
	order     []*row
	file      *os.File
	size      int64
	runs      []run
}

type run struct {
	offset, size  int64
	firstUnixNano int64
}

func (s *sorter) add(r row) error {
	if s.batch = append(s.batch, r); len(s.batch) < s.batchSize {
		return nil
	}
	return s.spill()
}

func (s *sorter) sortedBatch() []*row {
	s.order = s.order[:0]
	for i := range s.batch {
		s.order = append(s.order, &s.batch[i])
	}
	slices.SortFunc(s.order, (*row).compare)
	return s.order
}

func (s *sorter) spill() (err error) {
	if len(s.batch) == 0 {
		return nil
	}
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "podfit-trace-"); err != nil {
			return tempFileError(err)
		}
		// Where an open file can be removed, not even a kill leaves it behind.
		_ = os.Remove(s.file.Name())
	}
	rows, out := s.sortedBatch(), bufio.NewWriterSize(s.file, bufferSize)
	next := run{offset: s.size, firstUnixNano: rows[0].unixNano}
	for _, r := range rows {
		n, _ := out.Write(r.appendTo(out.AvailableBuffer())) // Flush reports any error.
		next.size += int64(n)
	}
	s.runs, s.size, s.batch = append(s.runs, next), s.size+next.size, s.batch[:0]
	return tempFileError(out.Flush())
}

func (s *sorter) close() {
	if s.file != nil {
		_ = s.file.Close()
		_ = os.Remove(s.file.Name())
	}
}

// each visits the rows in order, and stops at visit's first error.
func (s *sorter) each(visit func(*row) error) error {
	if s.file != nil {
		if err := s.spill(); err != nil {
			return err
		}
		s.batch, s.order = nil, nil
		return s.merge(visit)
	}
	for _, r := range s.sortedBatch() {
		if err := visit(r); err != nil {
			return err
		}
	}
	return nil
}

// merge opens a run only once its time has come, so a sorted trace of any
// length has one or two open.
func (s *sorter) merge(visit func(*row) error) error {
	waiting := s.runs
	slices.SortFunc(waiting, func(a, b run) int { return cmp.Compare(a.firstUnixNano, b.firstUnixNano) })
	var open cursors
	for len(open)+len(waiting) > 0 {
		if len(waiting) > 0 && (len(open) == 0 || waiting[0].firstUnixNano <= open[0].head.unixNano) {
			next := &cursor{from: bufio.NewReaderSize(io.NewSectionReader(s.file, waiting[0].offset, waiting[0].size), bufferSize)}
			if err := next.advance(); err != nil {
				return tempFileError(err)
			}
			heap.Push(&open, next)
			waiting = waiting[1:]
			continue
		}
		if err := visit(&open[0].head); err != nil {
			return err
		}
		switch err := open[0].advance(); {
		case err == nil:
			heap.Fix(&open, 0)
		case errors.Is(err, io.EOF):
			heap.Pop(&open)
		default:
			return tempFileError(err)
		}
	}
	return nil
}

func tempFileError(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("a long trace needs room in a temporary directory: %w", err)
}

// cursor is the next row of a run.
type cursor struct {
	from *bufio.Reader
	head row
}

func (c *cursor) advance() error {
	encoded, err := c.from.Peek(2)
	if err == nil {
		encoded, err = c.from.Peek(int(binary.LittleEndian.Uint16(encoded)))
	}
	if err != nil {
		return err
	}
	c.head.decode(encoded)
	_, err = c.from.Discard(len(encoded))
	return err
}

// cursors is a heap with the oldest row on top.
type cursors []*cursor

func (c cursors) Len() int           { return len(c) }
func (c cursors) Less(i, j int) bool { return c[i].head.compare(&c[j].head) < 0 }
func (c cursors) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *cursors) Push(x any)        { *c = append(*c, x.(*cursor)) }

func (c *cursors) Pop() any {
	last := (*c)[len(*c)-1]
	*c = (*c)[:len(*c)-1]
	return last
}
