// Package nodetypes reads a table of the types of node that a provisioner may add.
package nodetypes

import (
	"bytes"
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/podfit/podfit/internal/textfile"
	"github.com/podfit/podfit/target/simulate"
)

const maxSize = 16 << 20

// Type is one row. Its Price is zero if the table has none.
type Type struct {
	simulate.Node
	// Special marks one with a GPU, or of another architecture than amd64.
	Special bool
}

// Read takes CSV with the columns node_class, node_cpu and node_memory, and optionally
// allocatable_cpu, allocatable_memory, pods, arch, gpu and usd_per_hour. It also returns the unknown columns.
func Read(r io.Reader) (types []Type, ignored []string, err error) {
	text, err := textfile.ReadAll(r, maxSize)
	if err != nil {
		return nil, nil, err
	}
	table, header, err := findHeader(text)
	if err != nil {
		return nil, nil, err
	}
	for {
		cells, err := table.Read()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, nil, err
		}
		if strings.TrimSpace(strings.Join(cells, "")) == "" || slices.Equal(fold(cells), header) {
			continue
		}
		t, err := parseRow(header, cells, table.Comma)
		if err == nil {
			types, err = add(types, t)
		}
		if err != nil {
			line, _ := table.FieldPos(0)
			return nil, nil, fmt.Errorf("line %d: %w", line, err)
		}
	}
	if len(types) == 0 {
		return nil, nil, errors.New("there are no rows below the header")
	}
	return types, slices.DeleteFunc(header, func(name string) bool { return name == "" || slices.Contains(columns(), name) }), nil
}

// columns begins with the three that are required.
func columns() []string {
	return []string{"node_class", "node_cpu", "node_memory", "allocatable_cpu", "allocatable_memory", "pods", "arch", "gpu", "usd_per_hour"}
}

// findHeader returns a reader that has passed the header, and anything above it.
func findHeader(text []byte) (*csv.Reader, []string, error) {
	for _, separator := range ",;\t|" {
		table := csv.NewReader(bytes.NewReader(text))
		table.Comma, table.FieldsPerRecord, table.LazyQuotes, table.TrimLeadingSpace = separator, -1, true, separator != '\t'
		for cells, err := table.Read(); err == nil; cells, err = table.Read() {
			if header := fold(cells); len(header) > 1 && slices.Contains(header, "node_class") {
				return table, header, checkHeader(header)
			}
		}
	}
	return nil, nil, errors.New("no line is a header with the columns node_class, node_cpu and node_memory")
}

func fold(cells []string) (names []string) {
	for _, cell := range cells {
		names = append(names, strings.Join(strings.Fields(strings.ToLower(strings.ReplaceAll(cell, "-", " "))), "_"))
	}
	return names
}

func checkHeader(header []string) error {
	for i, name := range columns() {
		switch at := slices.Index(header, name); {
		case at < 0 && i < 3:
			return fmt.Errorf("the header lacks the column %s", name)
		case at >= 0 && slices.Contains(header[at+1:], name):
			return fmt.Errorf("the header has the column %s twice", name)
		}
	}
	return nil
}

func add(types []Type, t Type) ([]Type, error) {
	switch i := slices.IndexFunc(types, func(other Type) bool { return other.Class == t.Class }); {
	case i < 0:
		return append(types, t), nil
	case types[i] != t:
		return nil, fmt.Errorf("the class %s has other values on an earlier line", t.Class)
	}
	return types, nil
}

func parseRow(header, cells []string, separator rune) (Type, error) {
	if len(cells) < len(header) || strings.TrimSpace(strings.Join(cells[len(header):], "")) != "" {
		return Type{}, fmt.Errorf("the row has %d fields but the header has %d", len(cells), len(header))
	}
	r := row{header: header, cells: cells, decimalComma: separator != ','}
	cores, bytes := r.number("node_cpu"), r.number("node_memory")
	t := Type{Node: simulate.Node{
		Class: r.text("node_class"), CPU: cmp.Or(r.number("allocatable_cpu"), cores), Memory: cmp.Or(r.number("allocatable_memory"), bytes),
		Price: r.number("usd_per_hour"),
	}}
	pods := r.number("pods")
	t.SystemCPU, t.SystemMemory, t.Pods = cores-t.CPU, bytes-t.Memory, int(min(pods, math.MaxInt32))
	t.Special = r.number("gpu") > 0 || !slices.Contains([]string{"", "amd64", "x86_64"}, strings.ToLower(r.text("arch")))
	switch {
	case r.err != nil:
		return t, r.err
	case t.Class == "" || cores == 0:
		return t, errors.New("a type needs a node_class, and a node_cpu above zero")
	case t.Memory < 1<<20:
		return t, fmt.Errorf("%s has %v bytes of memory; write bytes, or a quantity such as 16Gi", t.Class, t.Memory)
	case t.SystemCPU < 0 || t.SystemMemory < 0:
		return t, fmt.Errorf("%s has more allocatable than its node_cpu or node_memory", t.Class)
	case pods != math.Trunc(pods):
		return t, fmt.Errorf("%s has room for %v pods, want a whole number", t.Class, pods)
	}
	return t, nil
}

// Ordinary returns the types that any pod can run on, or all of them if there are none.
func Ordinary(types []Type) (nodes []simulate.Node) {
	allSpecial := !slices.ContainsFunc(types, func(t Type) bool { return !t.Special })
	for _, t := range types {
		if !t.Special || allSpecial {
			nodes = append(nodes, t.Node)
		}
	}
	return nodes
}
