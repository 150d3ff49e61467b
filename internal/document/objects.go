package document

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"
)

const (
	// MaxSize is the most text that [Objects] reads, in bytes.
	MaxSize = 1 << 30
	// MaxObjectSize is the most text of one object. The API server takes no more than 3 MiB.
	MaxObjectSize = 4 << 20
	// maxWaiting is the most JSON that may wait for its list's kind.
	maxWaiting = 256 << 20
	// maxListDepth is how deeply lists may hold lists.
	maxListDepth = 4

	byteOrderMark = "\ufeff"
	fence         = "```"
	wantDump      = "want the output of kubectl get with -o json or -o yaml"
)

var (
	// ErrTooLarge means a dump of over [MaxSize].
	ErrTooLarge = fmt.Errorf("it is over %d GiB; dump fewer namespaces at a time", MaxSize>>30)

	errObjectTooLarge = fmt.Errorf("an object is over %d MiB; %s", MaxObjectSize>>20, wantDump)
	errNotObject      = errors.New("it is not a Kubernetes object; " + wantDump)

	// jsonStart leaves out YAML's flow style. Its group is what comes before the JSON.
	jsonStart = regexp.MustCompile(`^(\x{feff}*(?:` + fence + `.*)?\s*)\{\s*(?:["/]|$)`)
)

// Object is one Kubernetes object that is not a list.
type Object struct {
	// APIVersion and Kind come from the list, such as a PodList, where the object has none.
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace string `json:"namespace"`
		Name      string `json:"name"`
	} `json:"metadata"`
	// JSON is the whole object.
	JSON []byte `json:"-"`
}

// Objects calls visit for each object in text, which holds lists, typed lists
// or single objects in any number of documents. It holds one object at a time,
// but for the items of a typed list, which wait for the list's kind.
func Objects(text io.Reader, visit func(Object) error) error {
	r := &reader{visit: visit, meter: meter{from: text}}
	r.meter.renew()
	r.text = bufio.NewReaderSize(&r.meter, 64<<10)
	start, _ := r.text.Peek(r.text.Size()) // The meter repeats its error.
	var err error
	if found := jsonStart.FindSubmatch(start); found != nil {
		lines := bytes.Count(found[1], []byte("\n"))
		_, _ = r.text.Discard(len(found[1]))
		err = r.readJSON(lines)
	} else {
		err = r.readYAML()
	}
	if err == nil && r.documents == 0 {
		return fmt.Errorf("%w; %s", ErrEmpty, wantDump)
	}
	return err
}

// reader is one call of Objects.
type reader struct {
	visit     func(Object) error
	meter     meter
	text      *bufio.Reader
	documents int
	// converted is how much YAML has been made JSON, with its aliases expanded.
	converted int

	// items counts those of the current document, and waiting is those without a kind.
	items       int
	waiting     []waitingItem
	waitingSize int
}

type waitingItem struct {
	raw          []byte
	number, line int
}

// item takes one item of the current document. Its line is zero if unknown.
func (r *reader) item(raw []byte, line int) error {
	r.items++
	object, err := parseObject(raw)
	if err == nil && object.Kind != "" && object.APIVersion != "" {
		return locate(r.object(&object, 1), r.items, line)
	}
	r.waiting = append(r.waiting, waitingItem{raw, r.items, line})
	r.waitingSize += cap(raw) + 64
	if r.waitingSize > maxWaiting {
		return fmt.Errorf("over %d MiB of items have no kind; %s", maxWaiting>>20, wantDump)
	}
	return nil
}

// document ends the current document, of which raw is all but the items that came apart.
func (r *reader) document(raw []byte, line int) error {
	waiting := r.waiting
	r.documents++
	r.items, r.waiting, r.waitingSize = 0, nil, 0
	object, err := parseObject(raw)
	if err == nil {
		err = r.object(&object, 0)
	}
	if err != nil || !object.isList() {
		return locate(err, 0, line)
	}
	for _, item := range waiting {
		if err := r.itemOf(&object, item.raw, 1); err != nil {
			return locate(err, item.number, item.line)
		}
	}
	return nil
}

func (r *reader) itemOf(list *Object, raw []byte, depth int) error {
	object, err := parseObject(raw)
	if err != nil {
		return err
	}
	object.APIVersion = cmp.Or(object.APIVersion, list.APIVersion)
	object.Kind = cmp.Or(object.Kind, list.Kind[:len(list.Kind)-len("List")])
	return r.object(&object, depth)
}

func (r *reader) object(object *Object, depth int) error {
	switch {
	case object.Kind == "":
		return errors.New("an object has no kind; is the file cut short?")
	case !object.isList():
		return r.visit(*object)
	case depth == maxListDepth:
		return fmt.Errorf("lists are nested more than %d deep", maxListDepth)
	}
	var list struct {
		Items []json.RawMessage `json:"items"`
	}
	if err := json.Unmarshal(object.JSON, &list); err != nil {
		return fmt.Errorf("the items of a %s are not a list", object.Kind)
	}
	for i, raw := range list.Items {
		if err := r.itemOf(object, raw, depth+1); err != nil {
			return locate(err, i+1, 0)
		}
	}
	return nil
}

func (o *Object) isList() bool {
	return strings.HasSuffix(o.Kind, "List") || strings.EqualFold(o.Kind, "List")
}

func parseObject(raw []byte) (Object, error) {
	object := Object{JSON: raw}
	if raw[0] != '{' {
		return object, errNotObject
	}
	err := json.Unmarshal(raw, &object)
	return object, err
}

// locate puts before err any line past the first, or else any number of an item.
func locate(err error, item, line int) error {
	switch {
	case err != nil && line > 1:
		return fmt.Errorf("line %d: %w", line, err)
	case err != nil && item > 0:
		return fmt.Errorf("item %d: %w", item, err)
	}
	return err
}

// meter holds the text to its limits, since neither parser has any.
type meter struct {
	from io.Reader
	// size is the bytes read so far, and limit the size at which the current object is too large.
	size, limit int
	// err is any error but the end of the text.
	err error
}

func (m *meter) renew() { m.limit = m.size + MaxObjectSize }

func (m *meter) Read(p []byte) (int, error) {
	switch {
	case m.err != nil:
	case m.size > MaxSize:
		m.err = ErrTooLarge
	case m.size > m.limit:
		m.err = errObjectTooLarge
	default:
		n, err := m.from.Read(p)
		m.size += n
		if !errors.Is(err, io.EOF) {
			m.err = err
		}
		return n, err
	}
	return 0, m.err
}
