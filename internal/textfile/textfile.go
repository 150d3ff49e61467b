// Package textfile reads text as people save it: plain or gzip, UTF-8 or
// UTF-16, with any line ends.
package textfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	bufferSize    = 32 << 10
	byteOrderMark = "\ufeff"
)

// ErrGzip means compressed data that cannot be read to its end.
var ErrGzip = errors.New("the gzip data is truncated or damaged")

// ErrZip means an archive, which a workbook is too.
var ErrZip = errors.New("this is a zip archive or a workbook")

// ReadAll returns the text of r, less any byte order mark or Markdown fence,
// unless it is longer than limit bytes.
func ReadAll(r io.Reader, limit int) ([]byte, error) {
	text, err := NewReader(r)
	if err != nil {
		return nil, err
	}
	content, err := io.ReadAll(io.LimitReader(text, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(content) > limit {
		return nil, fmt.Errorf("the file is over %d MiB", limit>>20)
	}
	return withoutFence(bytes.TrimLeft(content, byteOrderMark)), nil
}

// Reader yields a file's content as UTF-8, with "\n" at the end of each line.
type Reader struct {
	from       io.Reader
	compressed bool
	afterCR    bool
}

// NewReader tells the form of r from its first bytes.
func NewReader(r io.Reader) (*Reader, error) {
	source := bufio.NewReaderSize(r, bufferSize)
	start, err := peek(source)
	t := &Reader{compressed: bytes.HasPrefix(start, []byte("\x1f\x8b"))}
	if t.compressed {
		unzipped, zipErr := gzip.NewReader(source)
		if zipErr != nil {
			return nil, fmt.Errorf("%w: %w", ErrGzip, zipErr)
		}
		source = bufio.NewReaderSize(gzipReader{unzipped}, bufferSize)
		start, err = peek(source)
	}
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(start, []byte("PK\x03\x04")) {
		return nil, ErrZip
	}
	t.from = transform.NewReader(source, unicode.BOMOverride(transform.Nop))
	return t, nil
}

func peek(r *bufio.Reader) ([]byte, error) {
	start, err := r.Peek(4)
	if errors.Is(err, io.EOF) {
		return start, nil
	}
	return start, err
}

// Compressed reports whether the file is gzip.
func (t *Reader) Compressed() bool { return t.compressed }

func (t *Reader) Read(p []byte) (int, error) {
	n, err := t.from.Read(p)
	if !t.afterCR && bytes.IndexByte(p[:n], '\r') < 0 {
		return n, err
	}
	out := p[:0]
	for _, b := range p[:n] {
		if b == '\r' {
			out = append(out, '\n')
		} else if b != '\n' || !t.afterCR {
			out = append(out, b)
		}
		t.afterCR = b == '\r'
	}
	return len(out), err
}

// gzipReader names gzip in its errors, which else say only "unexpected EOF".
type gzipReader struct{ from io.Reader }

func (g gzipReader) Read(p []byte) (int, error) {
	n, err := g.from.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = fmt.Errorf("%w: %w", ErrGzip, err)
	}
	return n, err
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
