package document

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"

	"go.yaml.in/yaml/v3"
)

// maxGrowth is how many times its own size aliases may make a dump.
const maxGrowth = 20

var parserLine = regexp.MustCompile(`^yaml: line (\d+)`)

// yamlDecoder keeps one parser for a whole file, so that an item can use an earlier item's anchor.
type yamlDecoder struct {
	text   *splitter
	parser *yaml.Decoder
}

func newYAMLDecoder(text *splitter) yamlDecoder {
	return yamlDecoder{text, yaml.NewDecoder(text)}
}

// next returns the root of the next document that is not empty, or io.EOF.
func (d yamlDecoder) next() (*yaml.Node, error) {
	for {
		var document yaml.Node
		switch err := d.parser.Decode(&document); {
		case d.text.err != nil && !errors.Is(d.text.err, io.EOF):
			return nil, d.text.err // The parser keeps only its words.
		case err != nil:
			return nil, d.atInputLine(err)
		case document.Content[0].Tag != "!!null":
			return document.Content[0], nil
		}
	}
}

func (d yamlDecoder) atInputLine(err error) error {
	found := parserLine.FindStringSubmatch(err.Error())
	if found == nil {
		return err
	}
	line, _ := strconv.Atoi(found[1])
	return fmt.Errorf("yaml: line %d%s", d.text.inputLine(line), err.Error()[len(found[0]):])
}

func (r *reader) readYAML() error {
	text := &splitter{from: r.text}
	decoder := newYAMLDecoder(text)
	// open is the document so far, less its items. Only the next one shows that it has ended.
	var open *yaml.Node
	for {
		r.meter.renew()
		node, err := decoder.next()
		if open != nil && (errors.Is(err, io.EOF) || err == nil && node.Tag != itemTag && node.Tag != restTag) {
			if err := r.convert(text, open, r.document); err != nil {
				return text.explain(err)
			}
		}
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
		case node.Tag == itemTag && len(node.Content) == 1:
			err = r.convert(text, node.Content[0], r.item)
		case node.Tag == restTag && node.Kind == yaml.MappingNode && open != nil:
			open.Content = append(open.Content, node.Content...)
		default:
			open = node
		}
		if err != nil {
			return text.explain(err)
		}
	}
}

func (r *reader) convert(text *splitter, node *yaml.Node, use func(raw []byte, line int) error) error {
	budget := min(2*MaxObjectSize, maxGrowth*r.meter.size-r.converted)
	c := converter{left: budget, line: text.inputLine}
	if err := c.value(node, 0); err != nil {
		return err
	}
	r.converted += budget - c.left
	return use(c.out, text.inputLine(node.Line))
}
