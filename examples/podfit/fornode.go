package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/podfit/podfit/internal/quantity"
	"github.com/podfit/podfit/recommender"
)

// forNodeFlag is --for-node.
type forNodeFlag []recommender.Node

func (f *forNodeFlag) Set(text string) error {
	// A class that several labels define has commas of its own.
	parts := strings.Split(text, ",")
	last := len(parts) - 1
	if last < 2 {
		return errors.New("want CLASS,CPU,MEMORY[,FAMILY], such as big,96,192Gi or g5,96,192Gi,gpu")
	}
	var node recommender.Node
	if last > 2 && endsInFamily(parts[last-1], parts[last]) {
		node.Family = strings.TrimSpace(parts[last])
		last--
	}
	node.Class = strings.TrimSpace(strings.Join(parts[:last-1], ","))
	node.CPU, node.Memory = quantity.Value(parts[last-1]), quantity.Value(parts[last])
	switch {
	case node.Class == "" || len(node.Class) > 253:
		return errors.New("the class needs a name of 1 to 253 bytes")
	case len(node.Family) > 253:
		return errors.New("the family's name is over 253 bytes")
	case node.CPU <= 0 || node.CPU > 1e5:
		return fmt.Errorf("CPU %q is not a node's cores, such as 96", parts[last-1])
	case node.Memory < leastNodeMemory || node.Memory > 1<<50:
		return fmt.Errorf("memory %q is not a node's memory with its unit, such as 192Gi", parts[last])
	}
	for _, earlier := range *f {
		if earlier.Class == node.Class && earlier != node {
			return fmt.Errorf("the class %q has been given another size or family", node.Class)
		}
	}
	*f = append(*f, node)
	return nil
}

// leastNodeMemory is far above any node's cores, so it tells the two fields apart.
const leastNodeMemory = 1 << 20

// endsInFamily reports whether the last two fields are MEMORY,FAMILY rather than CPU,MEMORY.
func endsInFamily(beforeLast, last string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(last))
	return quantity.Value(beforeLast) >= leastNodeMemory || unicode.IsLetter(first)
}

// warnOfUnknownFamilies names each that no class has, since a misspelt one gives an answer too.
func warnOfUnknownFamilies(console *console, asked []recommender.Node, series []recommender.Series) {
	for _, node := range asked {
		if node.Family != "" && !slices.ContainsFunc(series, func(s recommender.Series) bool { return s.Container.Node.Family == node.Family }) {
			console.warn("--for-node: no history is of the family %q, so %s is taken for an ordinary node", node.Family, node.Class)
		}
	}
}

func (*forNodeFlag) String() string { return "" }

func (*forNodeFlag) Type() string { return "node" }
