package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// jsonDecoder takes a stream of objects apart, down to the items of each.
type jsonDecoder struct {
	*json.Decoder
	reader *reader
	// lines counts the line ends that the decoder has taken in.
	lines lineCounter
}

type lineCounter int

func (c *lineCounter) Write(p []byte) (int, error) {
	*c += lineCounter(bytes.Count(p, []byte("\n")))
	return len(p), nil
}

func (r *reader) readJSON(linesBefore int) error {
	d := &jsonDecoder{reader: r, lines: lineCounter(linesBefore)}
	d.Decoder = json.NewDecoder(io.TeeReader(r.text, &d.lines))
	for {
		r.meter.renew()
		token, err := d.Token()
		switch {
		case errors.Is(err, io.EOF), err != nil && bytes.HasPrefix(d.unread(), []byte(fence[:1])):
			return nil
		case err == nil && token != json.Delim('{'):
			return errNotObject
		case err == nil:
			err = d.document()
		}
		if err != nil {
			return d.explain(err)
		}
	}
}

// document reads an object whose opening brace has been read.
func (d *jsonDecoder) document() error {
	fields := map[string]json.RawMessage{}
	for d.More() {
		token, err := d.Token()
		if err != nil {
			return err
		}
		name, _ := token.(string)
		if name == "items" {
			err = d.items()
		} else {
			fields[name], err = d.value()
		}
		if err != nil {
			return err
		}
	}
	if _, err := d.Token(); err != nil {
		return err
	}
	raw, err := json.Marshal(fields)
	if err != nil {
		return err
	}
	return d.reader.document(raw, 0)
}

// items skips a field of that name that is no list.
func (d *jsonDecoder) items() error {
	opening, err := d.Token()
	if _, nested := opening.(json.Delim); !nested {
		return err
	}
	for d.More() {
		d.reader.meter.renew()
		if opening == json.Delim('{') {
			if _, err := d.Token(); err != nil {
				return err
			}
		}
		raw, err := d.value()
		if err == nil && opening == json.Delim('[') {
			err = d.reader.item(raw, 0)
		}
		if err != nil {
			return err
		}
	}
	_, err = d.Token()
	return err
}

// value drops the indentation, which is over half of what kubectl prints and would be scanned several times.
func (d *jsonDecoder) value() (json.RawMessage, error) {
	var raw json.RawMessage
	if err := d.Decode(&raw); err != nil {
		return nil, err
	}
	var compact bytes.Buffer
	err := json.Compact(&compact, raw)
	return compact.Bytes(), err
}

// unread returns the decoder's buffer from the next value on.
func (d *jsonDecoder) unread() []byte {
	buffered, _ := io.ReadAll(d.Buffered()) // It is in memory.
	return bytes.TrimLeft(buffered, " \t\n")
}

func (d *jsonDecoder) explain(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) && d.reader.meter.err == nil {
		return errors.New("the file is cut short")
	}
	if _, isSyntax := errors.AsType[*json.SyntaxError](err); !isSyntax {
		return err
	}
	// A stream's offsets leave out its tokens, so look for the fault again in the value at hand.
	unread := d.unread()
	if syntax, ok := errors.AsType[*json.SyntaxError](json.Unmarshal(unread, new(json.RawMessage))); ok && syntax.Error() == err.Error() {
		unread = unread[max(0, syntax.Offset-1):]
	}
	return fmt.Errorf("json: line %d: %w", 1+int(d.lines)-bytes.Count(unread, []byte("\n")), err)
}
